"""Writing a CSV that a spreadsheet opens as text and numbers only."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from boardlearn.storage.atomic import write_atomically
from boardlearn.tables.numbers import PLAIN


def write_csv(path: Path, rows: Iterable[Iterable[str | float]]) -> None:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_defused, row) for row in rows)
    write_atomically(path, text.getvalue().encode("utf-8-sig"))  # Excel knows UTF-8 by the mark


def _defused(cell: str | float) -> str | float:
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) and not PLAIN.fullmatch(cell):
        return f"'{cell}"
    return cell
