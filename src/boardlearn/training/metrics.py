"""What a run measures as it goes."""

import csv
import io
import math
from collections.abc import Sequence

from boardlearn.arena.baselines import level_baselines, level_match
from boardlearn.critics import Examples
from boardlearn.performance.perfect import solution
from boardlearn.performance.workers import Workers
from boardlearn.value import Value

Row = dict[str, float]

TRUE_ERROR = "error against V per board"
MATCH_GAMES = 200  # against each baseline, at each point of the curve
ERROR_GAMES = 128  # E is summed over at least this many games before each point
GROWTH = 1.5  # Learning is fastest at first, so the points are evenly spaced in log(games).


def next_point(games: int) -> int:
    """The number of games at which to measure next."""
    return max(games + 16, math.ceil(games * GROWTH))


class Meter:
    """Gathers E over the games before a point, and plays the baselines at it."""

    def __init__(self, seed: int, workers: Workers) -> None:
        self.seed, self.workers = seed, workers
        self.error, self.examples = 0.0, 0

    def add_error(self, examples: Examples, value: Value) -> None:
        """E = Σ (V_train(b) − Ṽ(b))², for the Ṽ that played the games."""
        if len(examples.y):
            errors = examples.y - value.of_rows(examples.X)
            self.error += float(errors @ errors)
            self.examples += len(errors)

    def measure(self, value: Value) -> Row:
        row = {"examples": self.examples, "E": self.error if self.examples else math.nan}
        row["E per example"] = row["E"] / max(self.examples, 1)
        self.error, self.examples = 0.0, 0
        if truth := solution(value.game):
            row[TRUE_ERROR] = truth.squared_error(value)
        for baseline in level_baselines(value.features)[:2]:
            result = level_match(value, baseline, MATCH_GAMES, self.seed, self.workers)
            low, high = result.score_interval
            row |= {f"score against {baseline}": result.score}
            row |= {f"low against {baseline}": low, f"high against {baseline}": high}
        return row


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(
            x if isinstance(x, int) else "" if math.isnan(x) else f"{x:.6g}" for x in row.values()
        )
    return text.getvalue()
