"""Numbers as people write them: 1.234,5 or 1,234.5 or $12 or 170 cm."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Literal

Mark = Literal["point", "comma"]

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
PLAIN = re.compile(r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")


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


def marks_shown(cells: Iterable[str]) -> list[Mark]:
    """The decimal marks of the first numbers that can be read only one way, the commonest first."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    possible = ([mark for mark in DIGITS if value_of(cell, mark) is not None] for cell in marked)
    shown = Counter(islice((marks[0] for marks in possible if len(marks) == 1), 25))
    return [mark for mark, _ in shown.most_common()]


def is_several_numbers(cell: str) -> bool:
    """True of `40 2.5`, but not of `1 200`, which is one number."""
    parts = cell.split()
    return len(parts) > 1 and all(map(PLAIN.fullmatch, parts)) and value_of(cell, "point") is None
