"""Exercise 1.4: which experiment generator teaches best, given equal numbers of examples?"""

from pathlib import Path

import numpy as np
import running
from curves import draw

import boardlearn as bl
from boardlearn_envs import checkers

GENERATORS = {
    "random legal boards": bl.RandomBoards(),
    "a move that was not played": bl.UnplayedMoves(),
    "random openings (our own)": bl.RandomOpenings(),
}


def scores(generator: object, marks: list[int], seed: int, games: int) -> list[float]:
    """The score after exactly each of these numbers of examples."""
    learner, value, traces, found, seen = bl.LMS(), bl.Value(bl.features_for(checkers)), None, [], 0
    for round_ in bl.rounds(None, size=8, seed=seed):
        traces = bl.SelfPlay(workers=1).play(value, generator.propose(value, traces, round_), round_)
        examples = bl.SuccessorCritic()(traces, value)
        wanted = min(len(examples), marks[len(found)] - seen)
        learner.partial_fit(examples.X[:wanted], examples.y[:wanted])
        value, seen = value.with_weights(learner.intercept_, learner.coef_), seen + wanted
        if seen == marks[len(found)]:
            found.append(bl.match(bl.player(value, search="greedy"), "handset@greedy", games=games).score)
        if len(found) == len(marks):
            break
    return found


def main(
    examples: int = 300_000, seeds: int = 5, games: int = 1000, picture: Path = Path("exercise_1_4.png")
) -> None:
    marks = sorted(set(np.geomspace(100, max(examples, 100), 10).round().astype(int).tolist()))
    curves = {
        name: [scores(g, marks, seed, games) for seed in range(seeds)] for name, g in GENERATORS.items()
    }
    draw(
        picture,
        marks,
        curves,
        xscale="log",
        xlabel="training examples",
        ylabel="greedy score against handset",
    )


if __name__ == "__main__":
    running.run(main)
