"""LMS, gradient descent and the normal equation learn checkers side by side."""

from pathlib import Path

import running
from curves import draw

import boardlearn as bl
from boardlearn_envs import checkers

LEARNERS = {"LMS": "lms", "gradient descent": "gd", "normal equation": "normal"}


def main(games: int = 20_000, seeds: int = 5, picture: Path = Path("learners.png")) -> None:
    curves = {}
    for name, learner in LEARNERS.items():
        runs = [bl.train(checkers, learner=learner, games=games, seed=seed) for seed in range(seeds)]
        curves[name] = [[row["score against handset@greedy"] for row in run.metrics[1:]] for run in runs]
    x = [row["games"] for row in runs[0].metrics[1:]]
    draw(picture, x, curves, xscale="log", xlabel="games played", ylabel="greedy score against handset")


if __name__ == "__main__":
    running.run(main)
