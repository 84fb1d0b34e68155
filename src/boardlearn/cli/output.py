"""How commands print: results go to standard output, progress to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence


def say(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(report: Mapping[str, object]) -> None:
    print(json.dumps(report, indent=2, allow_nan=False))


def columns(rows: Iterable[Sequence[str]], align: str) -> str:
    """Rows as aligned text. `align` has a `<` or a `>` for each column."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True))
        for row in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)
