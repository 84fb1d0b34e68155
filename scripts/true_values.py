"""How near is Ṽ to V? Solves an ending, and sets Ṽ(b) beside the true V(b) on the boards that can follow.

As in the book, V(b) is +100 if best play by both sides wins, −100 if it loses, and 0 if it draws.
"""

import itertools

import numpy as np
import running

import boardlearn as bl
from boardlearn.search.solver import Solver
from boardlearn_envs import Position
from boardlearn_envs.kernels.rules import FORCED

FIRST_POSITION = "W:WK23,K27:B12,K28"


def kind(points: int, plies: int | None) -> tuple[int, int, str]:
    """A row's heading, after the numbers that sort the rows from the quickest win to the quickest loss."""
    if plies is None:
        return 0, 0, "drawn"
    low, span = (1, "1 to 10") if plies <= 10 else (11, "11 to 30") if plies <= 30 else (31, "over 30")
    return -points, low * points, f"{'won' if points > 0 else 'lost'} in {span} plies"


def main(
    player: str = "pretrained", game: str | None = None, position: str = FIRST_POSITION, boards: int = 100_000
) -> None:
    value = bl.player(player, game=game).value
    solver = Solver(value.game)
    print(
        f"{position}: a {solver.verdict(value.game.position(position).state)}, among {solver.boards:,} boards"
    )

    states, truth = solver.true_values()
    drawn = np.random.default_rng(0).permutation(len(states))[:boards]
    # A search plays a pending capture out, and so never asks Ṽ about such a board.
    quiet = [row for row in drawn if value.game.statuses(states[row : row + 1])[0] != FORCED]
    states, truth = states[quiet], truth[quiet]
    estimates = value.of_rows(value.features.rows(states))
    kinds = [kind(*solver.verdict(tuple(state))) for state in states.tolist()]

    print(f"\n{'quiet boards':24}{'sampled':>8}{'V':>6}{'mean Ṽ':>9}   middle 80% of Ṽ")
    for (*_, name), group in itertools.groupby(
        sorted(range(len(kinds)), key=kinds.__getitem__), kinds.__getitem__
    ):
        rows = list(group)
        low, high = np.percentile(estimates[rows], [10, 90])
        figures = f"{len(rows):8,}{truth[rows[0]]:+6.0f}{estimates[rows].mean():+9.1f}"
        print(f"{name:24}{figures}   {low:+.0f} to {high:+.0f}")
    errors = np.abs(truth - estimates)
    print(f"\nRoot mean square of V − Ṽ: {np.sqrt(np.mean(errors**2)):.1f}", end=" ")
    print(f"(always guessing 0 gives {np.sqrt(np.mean(truth**2)):.1f})")
    worst = errors.argmax()
    board = Position(value.game, tuple(states[worst].tolist()))
    print(f"Worst: {board}, where V = {truth[worst]:+.0f} and Ṽ = {estimates[worst]:+.1f}")


if __name__ == "__main__":
    running.run(main)
