"""Self-play training with the book's four modules wired by hand."""

from pathlib import Path

import running

import boardlearn as bl
from boardlearn_envs import checkers


def main(games: int = 50_000, seed: int = 0, out: Path | None = None) -> None:
    generator, performance = bl.RandomOpenings(), bl.SelfPlay(exploration=0.1)
    critic, learner = bl.SuccessorCritic(), bl.LMS()
    value, traces = bl.Value(bl.features_for(checkers, "six")), None

    for round_ in bl.rounds(games, seed=seed):
        starts = generator.propose(value, traces, round_)
        traces = performance.play(value, starts, round_)
        examples = critic(traces, value)
        learner.partial_fit(examples.X, examples.y)
        value = value.with_weights(learner.intercept_, learner.coef_)

    print(f"One of the last examples is {examples[20]}, for\n{examples[20].board!r}\n\n{value}")
    if out:
        bl.save(value, out)


if __name__ == "__main__":
    running.run(main)
