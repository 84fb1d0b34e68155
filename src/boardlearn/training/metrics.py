"""What a run measures as it goes."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

from boardlearn.arena.baselines import Yardstick
from boardlearn.critics import Examples
from boardlearn.play.perfect import solution
from boardlearn.value.function import Value

Row = dict[str, int | float | None]

TRUE_ERROR = "error against V per board"
MATCH_GAMES = 200  # against each baseline, at each point of the curve
ERROR_GAMES = 128  # E is summed over the rounds that hold this many games before each point
GROWTH = 1.5  # Learning is fastest at first, so the points are evenly spaced in log(games).


@dataclass
class Errors:
    """E = Σ (V_train(b) − Ṽ(b))², for the Ṽ that played the games."""

    total: float = 0.0
    examples: int = 0

    def add(self, examples: Examples, value: Value) -> None:
        if len(examples.y):
            errors = examples.y - value.of_rows(examples.X)
            self.total += float(errors @ errors)
            self.examples += len(errors)


def next_point(last: Row) -> int:
    """The number of games at which to measure next."""
    games = int(last["games"] or 0)
    return max(games + 16, math.ceil(games * GROWTH))


def measure(value: Value, errors: Errors, yardstick: Yardstick) -> Row:
    row: Row = {"examples": errors.examples, "E": None, "E per example": None}
    if errors.examples:
        row |= {"E": errors.total, "E per example": errors.total / errors.examples}
    if truth := solution(value.game):
        row[TRUE_ERROR] = truth.squared_error(value)
    for baseline in yardstick.baselines[:2]:
        result = yardstick.match(value, baseline, MATCH_GAMES)
        figures = zip(("score", "low", "high"), (result.score, *result.score_interval), strict=True)
        row |= {f"{name} against {baseline}": figure for name, figure in figures}
    return row


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([f"{x:.6g}" if isinstance(x, float) else x for x in row.values()] for row in rows)
    return text.getvalue()
