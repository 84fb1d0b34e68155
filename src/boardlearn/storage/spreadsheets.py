"""Results as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence


def as_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """A column for each key that any row has."""
    names, text = list(dict.fromkeys(name for row in rows for name in row)), io.StringIO()
    table: list[Sequence[object]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in table)
    return text.getvalue()


def _cell(item: object) -> object:
    if isinstance(item, str) and item.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{item}"  # or a spreadsheet would run it as a formula
    return f"{item:.6g}" if isinstance(item, float) else item
