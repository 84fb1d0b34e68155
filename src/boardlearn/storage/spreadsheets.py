"""Writing CSV in which a spreadsheet finds only text and numbers, and never a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from boardlearn.storage.atomic import write_atomically

FOR_EXCEL = "utf-8-sig"  # Excel recognises UTF-8 only by the byte order mark
_NUMBER = re.compile(r"[-+]\d+(?:\.\d*)?(?:[eE][-+]?\d+)?")


def as_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """Rows as CSV, with a column for each key that any row has, and floats to six digits."""
    names, text = list(dict.fromkeys(name for row in rows for name in row)), io.StringIO()
    table: list[Sequence[object]] = [names, *([row.get(name) for name in names] for row in rows)]
    cells = ([f"{cell:.6g}" if isinstance(cell, float) else _defused(cell) for cell in row] for row in table)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


def write_csv(path: Path, rows: Iterable[Iterable[str | float]]) -> None:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_defused, row) for row in rows)
    write_atomically(path, text.getvalue().encode(FOR_EXCEL))


def _defused(cell: object) -> object:
    """The cell, with a ' before text that a spreadsheet would run as a formula. A number needs none."""
    begins_so = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if begins_so and not _NUMBER.fullmatch(str(cell)) else cell
