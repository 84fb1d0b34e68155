"""How a column of text becomes features: one for a number, and one-hot for a category."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boardlearn.tables.numbers import Mark, read_numbers, unit_of
from boardlearn.tables.table import Table, fold, listed

Floats = NDArray[np.float64]

MISSING = {"", "?", "-", "–", "—", "n/a", "na", "nan", "null", "#n/a"}
BEGINS_AS_A_NUMBER = re.compile(r"\W{0,3}\d")


@dataclass(frozen=True)
class Number:
    name: str
    unit: str
    mark: Mark

    @property
    def features(self) -> list[str]:
        return [self.name]

    def encode(self, table: Table, decimal: Mark | None) -> Floats:
        """A second table has the same unit, but may have been saved with the other decimal mark."""
        return np.array(read_numbers(table, self.name, decimal, self.unit)[0])[:, None]

    def __str__(self) -> str:
        unit = f" in {self.unit}" if self.unit else ""
        return f"a number{unit}{', with a decimal comma' if self.mark == 'comma' else ''}"


@dataclass(frozen=True)
class Category:
    """The first value has no feature: it is the baseline, which makes the coefficients unique."""

    name: str
    values: tuple[str, ...]

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={value}" for value in self.values[1:]]

    def encode(self, table: Table, decimal: Mark | None) -> NDArray[np.bool_]:
        known = {fold(value): code for code, value in enumerate(self.values)}
        cells = table.columns[self.name]
        codes = [known.get(fold(cell)) for cell in cells]
        if None in codes:
            index = codes.index(None)
            fault = f"{cells[index]!r}, which training did not see" if cells[index] else "empty"
            raise ValueError(
                f"{table.place(index)}: {self.name} is {fault}. Use one of {listed(self.values)}."
            )
        return np.asarray(np.equal.outer(np.array(codes), np.arange(1, len(self.values))))

    def __str__(self) -> str:
        return f"a category: {listed([f'{self.values[0]} (the baseline)', *self.values[1:]])}"


def holds_numbers(cells: Sequence[str]) -> bool:
    """Leans toward numbers, so that a mistyped one is an error and never makes its column a category."""
    if any(unit_of(cell) == "" for cell in cells):
        return True
    filled = [cell for cell in cells if fold(cell) not in MISSING]
    numbers = sum(bool(BEGINS_AS_A_NUMBER.match(cell)) or unit_of(cell) is not None for cell in filled)
    return 2 * numbers >= len(filled)


def number(table: Table, name: str, decimal: Mark | None) -> Number:
    _, mark, unit = read_numbers(table, name, decimal)
    return Number(name, unit, mark)


def category(table: Table, name: str, declared: bool) -> Category:
    """Where the user declared the category, NA or ? is a value like any other."""
    spellings: dict[str, str] = {}
    for index, cell in enumerate(table.columns[name]):
        value = fold(cell)
        if not value:
            raise ValueError(f"{table.place(index)}: {name} is empty. Fill it in or remove the row.")
        if value in MISSING and not declared:
            raise ValueError(
                f"{table.place(index)}: {name} is {cell!r}, a missing value. Fill it in or remove the row. "
                "If it is a value like the others, name the column with --category."
            )
        spellings.setdefault(value, " ".join(cell.split()))
    if len(spellings) == len(table) > 1:
        raise ValueError(
            f"{table.path}: {name} has a different text in every row, so nothing can be learned from it. "
            "Leave it out with --ignore."
        )
    return Category(name, tuple(spellings[value] for value in sorted(spellings)))
