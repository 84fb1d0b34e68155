"""Which rows are a title or a header, and which columns only number the rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from math import prod
from typing import NamedTuple

from boardlearn.tables.numbers import unit_of
from boardlearn.tables.table import SAMPLE, fold, is_hole

LONGEST_TITLE = 5  # rows, where a title has as many cells as the table
LABELS = {"yes", "no", "true", "false", "positive", "negative", "+", "-", "−"}
INITIALS = {"y", "n", "t", "f"}  # labels in a column, but as likely names above one
INDEX = {"", "id", "unnamed: 0"}
IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|unnamed: 0.*)|.*[a-z](Id|ID)")
COUNTER = re.compile(
    r"#|№|序号|编号|((s|sl|sr|serial|row|example)\W*)?(no|nr|num|number)\.?|index|idx|row|example|instance|obs"
)
NUMBERED = re.compile(r"([^\W\d_]+[-_ #]?|#|)(\d{1,18})(?:[.,]00?)?")


class Row(NamedTuple):
    number: int
    cells: list[str]


def title_length(rows: Sequence[Row]) -> int:
    """How many rows at the top are a title: they hold one text, or an empty row sets them apart."""
    filled = [sum(map(bool, row.cells)) for row in rows[:SAMPLE]]
    counts = Counter(count for count in filled if count > 1)
    usual = max(counts, key=lambda count: (counts[count], count), default=1)
    length = 0
    for index, (number, cells) in enumerate(rows[: len(filled) - 1]):
        first = next(filter(None, cells))
        comment = first.startswith("# ") and len(cells) != len(rows[len(filled) - 1].cells)
        over_an_index = not cells[0] and filled[index] == usual - 1
        if not comment and (filled[index] >= usual or over_an_index or unit_of(first) == ""):
            break
        set_apart = rows[index + 1].number > number + 1
        if comment or set_apart or (filled[index] == 1 and length == index and not _recurs(index, rows)):
            length = index + 1
    for index in range(length + 1, min(LONGEST_TITLE + 1, len(filled) - 1)):
        # Separators split a title too. Then it is known by the header that follows the empty row.
        if rows[index].number > rows[index - 1].number + 1 and filled[:index].count(usual) <= 1:
            columns = list(zip_longest(*(row.cells for row in rows[index:SAMPLE]), fillvalue=""))
            top, below = [cells[0] for cells in columns], [cells[1:] for cells in columns]
            if filled[index] == usual and is_header(top, below):
                return index
    return length


def _recurs(index: int, rows: Sequence[Row]) -> bool:
    cells = rows[index].cells
    below = (zip(cells, row.cells, strict=False) for row in rows[index + 1 : SAMPLE])
    return any(own and fold(own) == fold(other) for pairs in below for own, other in pairs)


def is_header(row: Sequence[str], columns: Sequence[Sequence[str]]) -> bool | None:
    """Whether a row names these columns or is one more example. None if it could be either."""
    unlike = alike = recurring = initials = 0
    chances = []  # that one more example would bring a new word to a column (Good–Turing)
    for cell, column in zip(row, columns, strict=True):
        values = Counter(fold(value) for value in column[:SAMPLE] if value)
        if not values or not cell:
            continue
        unit, count = Counter(unit_of(value) for value in column[:SAMPLE] if value).most_common(1)[0]
        if unit is not None and 2 * count > values.total():
            alike += unit_of(cell) in (unit, "")
            unlike += unit_of(cell) not in (unit, "")
        elif values.keys() <= LABELS | INITIALS:
            alike += fold(cell) in LABELS
            initials += fold(cell) in INITIALS
            unlike += fold(cell) not in LABELS | INITIALS
        else:
            recurring += fold(cell) in values
            chances.append((list(values.values()).count(1) + 1) / (values.total() + 1))
    if initials > 1:
        recurring += initials
    familiar = 2 * recurring >= sum(map(bool, row))
    if unlike:
        return None if alike or (familiar and recurring > unlike) else True
    if list(row) == [str(number) for number in range(len(row))] and len(row) > 1:  # as pandas names them
        return False if all(cell in column for cell, column in zip(row, columns, strict=True)) else None
    if alike or familiar:
        return False
    return True if not recurring and prod(chances) < 0.05 else None


def is_index(name: str | None, cells: Sequence[str], first: bool) -> bool:
    """Whether a column only tells the rows apart. Consecutive numbers under another name are data."""
    index = first and name is not None and fold(name) in INDEX
    identifier = index or IDENTIFIER.fullmatch(name or "")
    counter = COUNTER.fullmatch(fold(name or ""))
    if not (identifier or counter or first):
        return False
    if not (identifier or all(is_hole(cell) or NUMBERED.fullmatch(cell) for cell in cells)):
        return False
    cells = [cell for cell in cells if not is_hole(cell)]
    distinct = len(set(cells)) == len(cells)
    matches = [match for cell in cells if (match := NUMBERED.fullmatch(cell))]
    prefixes, numbers = {fold(match[1]) for match in matches}, [int(match[2]) for match in matches]
    if len(prefixes) != 1 or len(numbers) < len(cells):
        return bool(identifier) and distinct and all(unit_of(cell) is None for cell in cells)
    consecutive = distinct and max(numbers) - min(numbers) == len(numbers) - 1
    # A leading index may have gaps where rows were deleted, and start again where tables were joined.
    steps = sum(after - before == 1 for before, after in pairwise(numbers))
    counts = consecutive or (first and 2 * steps >= len(numbers))
    if prefixes == {""}:
        return bool(index or (identifier and distinct) or (counter and counts))
    return distinct and bool(identifier or (counts and (counter or len(cells) > 2)))
