"""Exercise 1.5: learn tic-tac-toe against a fixed, hand-written opponent, and plot the share of games won."""

import random
from pathlib import Path

import numpy as np
import running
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


def shares_won(features: str, marks: list[int], seed: int) -> list[float]:
    """In the training games from each of these marks to the next."""
    won = []

    def critic(traces: bl.Traces, value: bl.Value) -> bl.Examples:
        won.extend((traces.results == -1) & ~traces.learns[traces.ends])
        return bl.SuccessorCritic()(traces, value)

    how = {"generator": "initial", "round_size": 1, "exploration": 0.02, "games": marks[-1], "seed": seed}
    bl.train(tictactoe, features=features, opponent=WinOrBlock(seed), critic=critic, **how)
    return [float(np.mean(part)) for part in np.split(np.array(won), marks[:-1])]


def main(games: int = 2000, seeds: int = 5, picture: Path = Path("exercise_1_5.png")) -> None:
    marks = sorted(set(np.geomspace(min(4, games), games, 9).round().astype(int).tolist()))
    curves = {
        name: [shares_won(name, marks, seed) for seed in range(seeds)] for name in ("lines", "patterns")
    }
    draw(picture, marks, curves, xscale="log", xlabel="games played", ylabel="share of games won")


if __name__ == "__main__":
    running.run(main)
