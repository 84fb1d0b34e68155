"""Numbers as people write them: 1.234,5 or 1,234.5 or $12 or 170 cm."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from boardlearn.tables.table import Table

Mark = Literal["point", "comma"]

LARGEST = 1e100  # so that J, a sum of squares, is finite
CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?|kr\.?"
WRITTEN = re.compile(
    rf"(?P<sign>[-+−–]?)\s?(?:(?P<currency>{CURRENCY})\s?(?P<late_sign>[-−–])?)?"
    r"(?P<digits>[.,]?\d+(?:[.,'’\s]\d+)*\.?)(?P<exponent>[eE][-+]?\d+)?"
    r"\s*(?P<unit>(?:[^\W\d_]|[%‰°℃℉$€£¥₹₩₽])[^\d,;]*(?:(?<=[mt])\^?[23])?)?"
)
# Thousands come in threes, or in twos and then a three as in India.
DIGITS: dict[Mark, re.Pattern[str]] = {
    "point": re.compile(r"([1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.(\d*))?"),
    "comma": re.compile(r"([1-9]\d{0,2}(?:[.'’\s]\d{3})+|\d*)(?:,(\d+))?"),
}
PLAIN = re.compile(r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")


def unit_of(cell: str) -> str | None:
    """The unit of a number, "" for a plain one, and None for a cell that is no number."""
    match = WRITTEN.fullmatch(cell)
    if not match:
        return None
    unit = f"{match['currency'] or ''}{match['unit'] or ''}"
    return unit.removesuffix("s") if len(unit) > 3 else unit  # 1 year, 2 years


def value_of(cell: str, mark: Mark) -> float | None:
    """The number in a cell, if it is one with this decimal mark."""
    if mark == "point" and PLAIN.fullmatch(cell):
        return float(cell)
    match = WRITTEN.fullmatch(cell)
    digits = match and DIGITS[mark].fullmatch(match["digits"])
    if not (match and digits) or (match["sign"] and match["late_sign"]):
        return None
    whole = "".join(filter(str.isdecimal, digits[1]))
    value = float(f"{whole}.{digits[2] or 0}{match['exponent'] or ''}")
    return -value if match["late_sign"] or match["sign"] not in "+" else value


def read_numbers(
    table: Table, name: str, mark: Mark | None = None, unit: str | None = None
) -> tuple[list[float], Mark, str]:
    """A column's numbers, decimal mark and unit. The last two are found unless given."""
    cells = table.columns[name]
    mark = mark or _mark(table, name)
    pointed = cells if mark == "point" else [cell.replace(".", " ").replace(",", ".") for cell in cells]
    if not unit and all(map(PLAIN.fullmatch, pointed)):  # most columns, and much quicker
        values = list(map(float, pointed))
        if max(map(abs, values)) < LARGEST:
            return values, mark, ""
    units = list(map(unit_of, cells))
    if unit is None:
        counts = Counter(own for own in units if own is not None)
        unit = max(counts, key=lambda own: (counts[own], not own), default="")
    values = []
    for index, (cell, own) in enumerate(zip(cells, units, strict=True)):
        value = value_of(cell, mark)
        if value is None or own != unit or abs(value) >= LARGEST:
            raise ValueError(f"{table.place(index)}: {name} {_fault(cell, mark, unit)}")
        values.append(value)
    return values, mark, unit


def _fault(cell: str, mark: Mark, unit: str) -> str:
    if not cell:
        return "is empty. Fill it in or remove the row."
    if all(value_of(cell, either) is None for either in DIGITS):
        fault = "which is not a number"
    elif unit_of(cell) != unit:
        fault = f"but its column is in {unit}" if unit else "but its column holds plain numbers, with no unit"
    elif value_of(cell, mark) is None:
        fault = f"but its column has a decimal {mark}"
    else:
        fault = f"which is over the limit of {LARGEST:g}"
    return f"is {cell!r}, {fault}. Correct it."


def _mark(table: Table, name: str) -> Mark:
    """A column's own numbers settle its decimal mark. If they are all like 1,234, the other columns do."""
    cells = table.columns[name]
    if shown := _marks_shown(cells):
        return shown.most_common(1)[0][0]
    doubtful = [
        index
        for index, cell in enumerate(cells)
        if ("." in cell or "," in cell) and value_of(cell, "point") != value_of(cell, "comma")
    ]
    if not doubtful:
        return "point"
    marks = {mark for other in table.columns.values() for mark in _marks_shown(other)}
    if len(marks) == 1:
        return marks.pop()
    if not marks and table.separator in (",", " ") and any("." in cells[index] for index in doubtful):
        return "point"  # where the comma is decimal, programs separate cells with something else
    cell = cells[doubtful[0]]
    raise ValueError(
        f"{table.place(doubtful[0])}: {name} is {cell!r}, which could be {value_of(cell, 'point'):g} or "
        f"{value_of(cell, 'comma'):g}. Give --decimal point for the first, or --decimal comma for the second."
    )


def _marks_shown(cells: Iterable[str]) -> Counter[Mark]:
    """How many of the first cells that can be read only one way have each mark."""
    shown: Counter[Mark] = Counter()
    for cell in cells:
        if "." in cell or "," in cell:
            possible = [mark for mark in DIGITS if value_of(cell, mark) is not None]
            if len(possible) == 1:
                shown[possible[0]] += 1
                if shown.total() == 25:
                    break
    return shown
