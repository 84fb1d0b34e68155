"""How a column of text becomes features: one for a number, and one-hot for a category."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boardlearn.learners.inputs import LARGEST_NUMBER, Floats
from boardlearn.tables.numbers import DIGITS, PLAIN, Mark, marks_shown, unit_of, value_of
from boardlearn.tables.table import SAMPLE, Table, fold_value, is_hole, listed
from boardlearn.tables.tail import PlainColumn, texts_in

FEW_VALUES = 5  # so many may be a category even in a short table
BEGINS_AS_A_NUMBER = re.compile(r"\W{0,3}\d")
MONTH = re.compile(r"(0?[1-9]|1[0-2])[.,](?:19|20)\d\d|(?:19|20)\d\d[.,](0[1-9]|1[0-2])")
PLAIN_LINES = re.compile(rf"(?:{PLAIN.pattern}\n)*+")
# After these replacements, a cell that looks like a plain number is one, under that decimal mark.
TO_PLAIN: dict[Mark | None, dict[int, int]] = {
    "point": {},
    "comma": str.maketrans(".,", " ."),
    None: str.maketrans(".", " "),
}


@dataclass(frozen=True)
class Number:
    name: str
    unit: str
    mark: Mark | None  # None if the training table does not show it
    mark_is_stated: bool

    @property
    def features(self) -> list[str]:
        return [self.name]

    def encode(self, table: Table) -> Floats:
        values = self.values(table)
        if np.isnan(values).any():
            require_values(table, self.name)
        return values[:, None]

    def values(self, table: Table) -> Floats:
        """The column's numbers, with NaN for a hole."""
        if self not in table.parsed:
            table.parsed[self] = self._parse(table)
        values: Floats = table.parsed[self]
        return values.copy()

    def _parse(self, table: Table) -> Floats:
        cells = table.cells[self.name]
        # A second table takes the first one's mark. If it shows the other, a number must be clear by itself.
        marks = {self.mark, None if self.mark_is_stated else _mark(table, self.name)} - {None}
        mark = marks.pop() if len(marks) == 1 else None
        tail = cells.numbers if isinstance(cells, PlainColumn) and mark == "point" else np.empty(0)
        head = cells[: len(cells) - len(tail)]
        text = "\n".join(head).translate(TO_PLAIN[mark]) + "\n"
        if not self.unit and text.count("\n") == len(head) and PLAIN_LINES.fullmatch(text):  # most columns
            values = np.concatenate([np.fromiter(map(float, text.split()), np.float64), tail])
            if np.abs(values).max() < LARGEST_NUMBER:
                return values
        known = {}
        for cell in dict.fromkeys(cells):
            try:
                known[cell] = np.nan if is_hole(cell) else self._value(cell, mark)
            except ValueError as fault:
                raise ValueError(
                    f"{table.place(cells.index(cell))}: {self.name} is {cell!r}, {fault}"
                ) from None
        return np.array([known[cell] for cell in cells])

    def _value(self, cell: str, mark: Mark | None) -> float:
        readings = {own: value for own in DIGITS if (value := value_of(cell, own)) is not None}
        if not readings:
            raise ValueError(
                "which is not a number. Correct it, or use --category or --ignore on its column."
            )
        if unit_of(cell) != self.unit:
            usual = f"is in {self.unit}" if self.unit else "holds plain numbers, with no unit"
            raise ValueError(f"but its column {usual}. Correct it, or use --category or --ignore.")
        if mark and mark not in readings:
            raise ValueError(f"but its column has a decimal {mark}. Correct it.")
        value, *others = {readings[mark]} if mark else set(readings.values())
        if others:
            raise ValueError(
                f"which could be {readings['point']:g} or {readings['comma']:g}. "
                "Give --decimal point for the first, or --decimal comma for the second."
            )
        if abs(value) >= LARGEST_NUMBER:
            raise ValueError(f"which is over the limit of {LARGEST_NUMBER:g}. Correct it.")
        return value

    def __str__(self) -> str:
        unit = f" in {self.unit}" if self.unit else ""
        return f"a number{unit}{', with a decimal comma' if self.mark == 'comma' else ''}"


@dataclass(frozen=True)
class Category:
    """The first value has no feature: it is the baseline, which makes the coefficients unique."""

    name: str
    values: tuple[str, ...]
    declared: bool  # by the user, so that NA or ? is a value like any other

    @property
    def features(self) -> list[str]:
        return [f"{self.name}={value}" for value in self.values[1:]]

    def encode(self, table: Table) -> NDArray[np.bool_]:
        require_values(table, self.name, self.declared)
        known = {fold_value(value): code for code, value in enumerate(self.values)}
        cells = table.cells[self.name]
        codes = list(map({cell: known.get(fold_value(cell)) for cell in set(cells)}.get, cells))
        if None in codes:
            index = codes.index(None)
            raise ValueError(
                f"{table.place(index)}: {self.name} is {cells[index]!r}, which training did not see. "
                f"Use one of {listed(self.values)}."
            )
        return np.asarray(np.equal.outer(np.array(codes), np.arange(1, len(self.values))))

    def __str__(self) -> str:
        return f"a category: {listed([f'{self.values[0]} (the baseline)', *self.values[1:]])}"


def require_values(table: Table, name: str, literal: bool = False) -> None:
    cells = table.cells[name]
    for cell in dict.fromkeys(cells):
        if is_hole(cell, literal):
            shown = f"{cell!r}, a missing value" if cell else "empty"
            other = "" if is_hole(cell, literal=True) else " If it is a category's value, use --category."
            raise ValueError(
                f"{table.place(cells.index(cell))}: {name} is {shown}. "
                f"Fill it in, or leave such rows out with --drop-incomplete.{other}"
            )


def holds_numbers(cells: Sequence[str]) -> bool:
    """Leans toward numbers, so that a mistyped one is an error and never makes its column a category."""
    if unit_of(cells[0]) == "":
        return True
    filled = {cell: count for cell, count in Counter(cells).items() if not is_hole(cell)}
    numbers = (n for cell, n in filled.items() if BEGINS_AS_A_NUMBER.match(cell) or unit_of(cell) is not None)
    return any(unit_of(cell) == "" for cell in filled) or 2 * sum(numbers) >= sum(filled.values())


def number(table: Table, name: str, decimal: Mark | None) -> Number:
    cells = table.cells[name]
    if not decimal and _are_months(cells):
        raise ValueError(
            f"{table.source}: {name} holds months such as {next(filter(MONTH.fullmatch, cells))}, and a date "
            "is not a number. Use --ignore or --category, or give --decimal if they are decimals."
        )
    units = Counter(unit for cell in cells[:SAMPLE] if (unit := unit_of(cell)) is not None)
    unit = max(units, key=lambda own: (units[own], not own), default="")
    return Number(name, unit, decimal or _mark(table, name), mark_is_stated=bool(decimal))


def _mark(table: Table, name: str) -> Mark | None:
    """A column's own numbers settle its decimal mark. If they are all like 1,234, the other columns do."""
    cells = table.cells[name]
    if shown := marks_shown(texts_in(cells)):
        return shown[0]
    # Where the comma is decimal, programs separate cells with something else.
    by_separator = table.separator in ", " and not any("," in cell for cell in texts_in(cells))
    usual = table.mark or ("point" if by_separator else None)
    if usual != "point" and isinstance(cells, PlainColumn):  # its tail can show only a point
        return next(iter(marks_shown(cells)), usual)
    return usual


def _are_months(cells: Sequence[str]) -> bool:
    """Like 10.2023 or 2023.10. Rates such as 1.1987 and 1.2013 are not, as their "month" never changes."""
    filled = [cell for cell in cells[:SAMPLE] if not is_hole(cell)]
    months = [match[1] or match[2] for match in map(MONTH.fullmatch, filled) if match]
    return 2 * len(months) > len(filled) and (len(set(months)) > 1 or months[0].startswith("0"))


def category(table: Table, name: str, declared: bool) -> Category:
    require_values(table, name, declared)
    values = table.values(name)
    if len(values) == len(table) > 1:
        raise ValueError(
            f"{table.source}: {name} has a different text in every row, so nothing can be learned from it. "
            "Leave it out with --ignore."
        )
    if len(values) > max(len(table) / 2, FEW_VALUES) and not declared:
        raise ValueError(
            f"{table.source}: {name} has {len(values):,} different texts in {len(table):,} rows, so it "
            "looks like names. Leave it out with --ignore, or insist with --category."
        )
    return Category(name, tuple(values), declared)
