"""A learner fitted to a table, with what it takes to read a second table the same way."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from boardlearn.learners import NormalEquation
from boardlearn.learners.base import LinearLearner
from boardlearn.tables import Table
from boardlearn.tables.features import Category, Floats, Number, category, holds_numbers, number
from boardlearn.tables.numbers import Mark

MAX_ENTRIES = 100_000_000  # of X, which then takes 800 MB


@dataclass(frozen=True)
class Regression:
    table: Table
    target: Number
    inputs: Sequence[Number | Category]
    decimal: Mark | None
    learner: LinearLearner
    X: Floats
    y: Floats

    @property
    def coefficients(self) -> dict[str, float]:
        names = [feature for column in self.inputs for feature in column.features]
        return dict(zip(names, self.learner.coef_.tolist(), strict=True))

    @property
    def cost(self) -> float:
        """J = Σ (h(x) − y)² / 2m."""
        return float(np.mean((self.learner.predict(self.X) - self.y) ** 2) / 2)

    @property
    def r_squared(self) -> float:
        return self.learner.score(self.X, self.y)

    @property
    def like(self) -> Table:
        """The columns that a second table needs: `read_table(path, like=regression.like)`."""
        return self.table.without(self.target.name)

    def predict(self, table: Table) -> Floats:
        return self.learner.predict(_encode(table, self.inputs, self.decimal))

    def equation(self) -> str:
        terms = [f"{self.target.name} = {self.learner.intercept_:.6g}"]
        terms += [f"{'−' if w < 0 else '+'} {abs(w):.6g} × {name}" for name, w in self.coefficients.items()]
        return (" " if sum(map(len, terms)) < 90 else "\n    ").join(terms)

    def readings(self) -> dict[str, str]:
        """How each column was read."""
        readings = {name: f"left out: {reason}" for name, reason in self.table.left_out.items()}
        readings |= {column.name: str(column) for column in self.inputs}
        return readings | {self.target.name: f"the target, {self.target}"}


def fit_table(
    table: Table,
    target: str | None = None,
    learner: LinearLearner | None = None,
    *,
    categories: Iterable[str] = (),
    decimal: Mark | None = None,
) -> Regression:
    """Fits the target to all other columns. The defaults are the last column and the normal equation."""
    target = table.names[-1] if target is None else table.find(target)
    if not holds_numbers(table.columns[target]):
        raise ValueError(
            f"{table.place(0)}: the target, {target}, is {table.columns[target][0]!r} and not a number. "
            "Choose a column of numbers with --target."
        )
    declared = set(map(table.find, categories))
    if target in declared:
        raise ValueError(f"{target} is the target, so it cannot be a category. Choose another with --target.")
    inputs = [_column(table, name, name in declared, decimal) for name in table.without(target).names]
    if not any(column.features for column in inputs):
        raise ValueError(f"{table.path} has no column to predict {target} from.")
    output = number(table, target, decimal)
    X, y = _encode(table, inputs, decimal), _encode(table, [output], decimal)[:, 0]
    if len(y) <= X.shape[1]:
        message = f"{len(y)} rows cannot settle {X.shape[1] + 1} weights: other equations fit them as well."
        warnings.warn(message, stacklevel=2)
    return Regression(table, output, inputs, decimal, (learner or NormalEquation()).fit(X, y), X, y)


def _column(table: Table, name: str, declared: bool, decimal: Mark | None) -> Number | Category:
    if declared or not holds_numbers(table.columns[name]):
        return category(table, name, declared)
    try:
        return number(table, name, decimal)
    except ValueError as error:
        raise ValueError(f"{error} (If the column is not numbers, use --category or --ignore.)") from None


def _encode(table: Table, columns: Sequence[Number | Category], decimal: Mark | None) -> Floats:
    widths = {column.name: len(column.features) for column in columns}
    if len(table) * sum(widths.values()) > MAX_ENTRIES:
        widest = max(widths, key=widths.__getitem__)
        raise ValueError(
            f"{table.path} is over the limit of {MAX_ENTRIES:,} rows × features: "
            f"{widest} alone makes {widths[widest]:,} features. Leave it out with --ignore."
        )
    return np.hstack([column.encode(table, decimal) for column in columns], dtype=np.float64)
