"""Which experience teaches better, recorded games or self-play? Both give the learner as many examples."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import running
from matplotlib.figure import Figure

import boardlearn as bl
from boardlearn.pdn import RecordedGames
from boardlearn_envs import checkers

CRITICS = {"outcome": bl.OutcomeCritic(), "successor": bl.SuccessorCritic()}
PLIES, OPPONENT = 2, "material@2"


def values(performance, critic, value: bl.Value, counts: list[int], seed: int) -> Iterator[bl.Value]:
    """Ṽ after exactly each of these numbers of examples."""
    learner, generator, rounds, seen = bl.LMS(), bl.RandomOpenings(), bl.rounds(None, seed=seed), 0
    for count in counts:
        while seen < count:
            round_ = next(rounds)
            traces = performance.play(value, generator.propose(value, None, round_), round_)
            examples = critic(traces, value)
            taken = min(len(examples), count - seen)
            learner.partial_fit(examples.X[:taken], examples.y[:taken])
            value, seen = value.with_weights(learner.intercept_, learner.coef_), seen + taken
        yield value


def score(value: bl.Value, games: int, seed: int) -> float:
    return bl.match(bl.player(value, search=PLIES), OPPONENT, game=checkers, games=games, seed=seed).score


def main(
    pdn: Path,
    /,
    *,
    features: str = "six",
    examples: int = 1_000_000,
    seeds: int = 5,
    games: int = 1000,
    out: Path = Path("masters_or_self_play.png"),
) -> None:
    """Learn by LMS from a PDN file and from self-play, and play matches of `games` games along the way."""
    if examples < 100 or seeds < 2 or games < 2 or games % 2:
        raise SystemExit("--examples must be at least 100, --seeds at least 2, and --games even.")
    try:
        blank, recorded = bl.Value(bl.features_for(checkers, features)), RecordedGames(pdn)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Error: {error}") from None
    print(f"{len(recorded):,} recorded games; {len(recorded.left_out):,} left out.")
    teachers = {"recorded games": recorded, "self-play": bl.SelfPlay()}
    counts = [examples // 100, examples // 10, examples]
    print(f"Score at {PLIES} plies against {OPPONENT}: mean ± standard deviation over {seeds} seeds.")
    print(f"{'examples:':>25}" + "".join(f"{count:15,}" for count in counts))
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for critic, teacher in product(CRITICS, teachers):
        runs = (values(teachers[teacher], CRITICS[critic], blank, counts, seed) for seed in range(seeds))
        scores = [[score(value, games, seed) for value in run] for seed, run in enumerate(runs)]
        means, spreads = np.mean(scores, axis=0), np.std(scores, axis=0, ddof=1)
        cells = "".join(f"{mean:8.2f} ± {spread:.2f}" for mean, spread in zip(means, spreads, strict=True))
        print(f"{critic:11}{teacher:14}{cells}")
        style = f"C{list(teachers).index(teacher)}o{'-' if critic == 'outcome' else '--'}"
        axes.errorbar(counts, means, spreads, fmt=style, capsize=3, label=f"{teacher}, {critic} critic")
    axes.axhline(0.5, color="grey", linewidth=0.5)
    axes.set(title=f"Features: {features}. Mean ± standard deviation over {seeds} seeds", xscale="log")
    axes.set(xlabel="training examples", ylabel=f"score against {OPPONENT}")
    figure.legend(loc="outside lower center", ncols=2, handlelength=4)
    figure.savefig(out)
    print(f"Wrote {out}")


if __name__ == "__main__":
    running.run(main)
