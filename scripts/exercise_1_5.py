"""Exercise 1.5: learn tic-tac-toe against a fixed, hand-written opponent, and plot the share of games won."""

import random
from pathlib import Path

import cyclopts
import numpy as np
from curves import draw

import boardlearn as bl
from boardlearn_envs import Move, Position, tictactoe


class WinOrBlock:
    """Wins if it can. Otherwise it plays any move that does not lose at once."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def choose(self, position: Position) -> Move:
        moves = position.legal_moves()
        safe = [move for move in moves if not self.winning(position.play(move))]
        return self.rng.choice(self.winning(position) or safe or moves)

    def winning(self, position: Position) -> list[Move]:
        return [move for move in position.legal_moves() if position.play(move).outcome() == -1]


def shares_won(features: str, games: int, seed: int) -> list[float]:
    """In each tenth of the training games."""
    won = []

    def critic(traces: bl.Traces, value: bl.Value) -> bl.Examples:
        won.extend((traces.results == -1) & ~traces.learns[traces.ends])
        return bl.SuccessorCritic()(traces, value)

    how = {"generator": "initial", "round_size": 1, "exploration": 0.02, "games": games, "seed": seed}
    bl.train(tictactoe, features=features, opponent=WinOrBlock(seed), critic=critic, **how)
    return [float(np.mean(tenth)) for tenth in np.array_split(won, 10)]


def main(games: int = 1000, seeds: int = 3, picture: Path = Path("exercise_1_5.png")) -> None:
    curves = {
        name: [shares_won(name, games, seed) for seed in range(seeds)] for name in ("lines", "patterns")
    }
    x = np.linspace(games / 10, games, 10).tolist()
    draw(picture, x, curves, xlabel="games played", ylabel="share of games won", ylim=(0, 1))


if __name__ == "__main__":
    cyclopts.run(main)
