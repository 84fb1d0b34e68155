"""A learner fitted to a table, with what it takes to read a second table the same way."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boardlearn.learners import NormalEquation
from boardlearn.learners.base import LinearLearner
from boardlearn.learners.design import cost
from boardlearn.learners.inputs import Floats
from boardlearn.regression.features import Category, Number, category, holds_numbers, number
from boardlearn.regression.totals import refuse_totals
from boardlearn.tables import Table
from boardlearn.tables.layout import IDENTIFIER
from boardlearn.tables.numbers import Mark
from boardlearn.tables.table import listed

MAX_ENTRIES = 100_000_000  # of X, which then takes 800 MB
DEPENDENT = 1e-11  # If the earlier features explain all but this share of a feature, the rest is rounding.


class HeldOut(NamedTuple):
    """The error on rows that the learner did not see. R² is None where their targets are all alike."""

    rows: int
    cost: float
    r_squared: float | None


@dataclass(frozen=True)
class Regression:
    table: Table
    target: Number
    inputs: Sequence[Number | Category]
    learner: LinearLearner
    X: Floats
    y: Floats
    unique: bool  # whether no other coefficients fit as well

    @property
    def coefficients(self) -> dict[str, float]:
        names = [feature for column in self.inputs for feature in column.features]
        return dict(zip(names, self.learner.coef_.tolist(), strict=True))

    @property
    def cost(self) -> float:
        """J = Σ (h(x) − y)² / 2m."""
        return cost(self.learner.predict(self.X) - self.y)

    @property
    def r_squared(self) -> float:
        if len(self.y) == 1:  # which a learner scores NaN. Here it counts as any constant target does.
            return float(np.allclose(self.learner.predict(self.X), self.y, rtol=1e-12, atol=0))
        return self.learner.score(self.X, self.y)

    @property
    def like(self) -> Table:
        """The columns that a second table needs: `read_table(path, like=regression.like)`."""
        return self.table.without(self.target.name)

    def predict(self, table: Table) -> Floats:
        return self.learner.predict(_encode(table, self.inputs))

    def complete(self, table: Table) -> Table:
        """A second table without the rows that cannot be predicted for a hole."""
        return table.complete([own.name for own in self.inputs if isinstance(own, Category) and own.declared])

    def held_out(self, table: Table) -> HeldOut | None:
        """The error on those rows of a second table that have the target, if any do."""
        if self.target.name not in table.cells or not holds_numbers(table.cells[self.target.name]):
            return None
        y = self.target.values(table)
        known = np.isfinite(y)
        if not known.any():
            return None
        refuse_totals(table, [*(own.values(table) for own in self.inputs if isinstance(own, Number)), y])
        X, y = _encode(table, self.inputs)[known], y[known]
        r_squared = self.learner.score(X, y) if np.ptp(y) else None
        return HeldOut(len(y), cost(self.learner.predict(X) - y), r_squared)

    def equation(self) -> str:
        terms = [f"{self.target.name} = {self.learner.intercept_:.6g}"]
        terms += [f"{'−' if w < 0 else '+'} {abs(w):.6g} × {name}" for name, w in self.coefficients.items()]
        return (" " if sum(map(len, terms)) < 90 else "\n    ").join(terms)

    def readings(self) -> dict[str, str]:
        """How each column was read."""
        readings = {name: f"left out: {reason}" for name, reason in self.table.left_out.items()}
        readings |= {column.name: str(column) for column in self.inputs}
        return readings | {self.target.name: f"the target, {self.target}"}

    def as_dict(self) -> dict[str, object]:
        return {
            "table": self.table.summary(),
            "columns": self.readings(),
            "target": self.target.name,
            "intercept": self.learner.intercept_,
            "coefficients": self.coefficients,
            "cost": self.cost,
            "r_squared": self.r_squared,
            "unique": self.unique,
            "converged": bool(self.learner.converged_),
        }


def fit_table(
    table: Table,
    target: str | None = None,
    learner: LinearLearner | None = None,
    *,
    categories: Iterable[str] = (),
    decimal: Mark | None = None,
    drop_incomplete: bool = False,
) -> Regression:
    """Fits the target to all other columns. The defaults are the last column and the normal equation."""
    target, declared = table.target(target), set(map(table.find, categories))
    if not holds_numbers(table.cells[target]):
        raise ValueError(
            f"{table.place(0)}: the target, {target}, is {table.cells[target][0]!r} and not a number. "
            "Choose a column of numbers with --target."
        )
    if target in declared:
        raise ValueError(f"{target} is the target, so it cannot be a category. Choose another with --target.")
    if unused := sorted(declared & table.left_out.keys()):
        raise ValueError(f"{table.source}: {unused[0]} is left out, because {table.left_out[unused[0]]}.")
    numbers = {
        name: number(table, name, decimal)
        for name, cells in table.columns.items()
        if name not in declared and holds_numbers(cells)
    }
    # A total counts the incomplete rows too, so it is looked for before they go.
    refuse_totals(table, [column.values(table) for column in numbers.values()])
    output = numbers.pop(target)
    for name in numbers:
        if IDENTIFIER.fullmatch(name):  # such as store_id, whose numbers repeat and so are no index
            raise ValueError(
                f"{table.source}: {name} identifies things, "
                "and is not a quantity. Use --ignore or --category."
            )
    if drop_incomplete:
        table = table.complete(declared)
    inputs = [
        numbers.get(name) or category(table, name, name in declared) for name in table.without(target).names
    ]
    features = [feature for column in inputs for feature in column.features]
    if not features:
        raise ValueError(f"{table.source} has no column to predict {target} from.")
    X, y = _encode(table, inputs), output.encode(table)[:, 0]
    learner = (learner or NormalEquation()).fit(X, y)
    if cause := _why_not_unique(X, features):
        warnings.warn(f"The coefficients are not unique, and others fit as well: {cause}.", stacklevel=2)
    return Regression(table, output, inputs, learner, X, y, unique=not cause)


def _why_not_unique(X: Floats, features: Sequence[str]) -> str | None:
    if len(X) <= len(features):
        return f"{len(X)} rows cannot settle {len(features) + 1} weights"
    # R's diagonal is what is left of each feature once those before it have explained what they can.
    unexplained = np.abs(np.diag(np.linalg.qr(X - X.mean(axis=0), mode="r")))
    dependent = np.flatnonzero(unexplained <= DEPENDENT * np.linalg.norm(X, axis=0))
    names = listed(features[index] for index in dependent.tolist())
    return f"a feature is constant or follows from those before it ({names})" if names else None


def _encode(table: Table, columns: Sequence[Number | Category]) -> Floats:
    widths = {column.name: len(column.features) for column in columns}
    if len(table) * sum(widths.values()) > MAX_ENTRIES:
        widest = max(widths, key=widths.__getitem__)
        raise ValueError(
            f"{table.source} is over the limit of {MAX_ENTRIES:,} rows × features: "
            f"{widest} alone makes {widths[widest]:,} features. Leave it out with --ignore."
        )
    return np.hstack([column.encode(table) for column in columns], dtype=np.float64)
