"""Named columns of text that remember where they came from."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path


def fold(text: str) -> str:
    """What is left of a name or a value without its letter case, stray spaces and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def listed(items: Iterable[str], most: int = 12) -> str:
    items = list(items)
    return ", ".join(items[:most]) + (f", … ({len(items):,} in all)" if len(items) > most else "")


@dataclass(frozen=True)
class Table:
    """Cells are stripped text, and an empty one is "". There is at least one row."""

    path: Path
    columns: dict[str, Sequence[str]]
    row_numbers: Sequence[int]  # as a spreadsheet shows them, from 1
    has_header: bool  # without one, the names are "column 1", "column 2", …
    left_out: dict[str, str]  # a column's name, and why
    notes: tuple[str, ...]  # how the file was read, a sentence each
    file_order: tuple[str, ...]  # the names in the file, with those left out unless they are empty
    separator: str  # "" for a workbook

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name, given in any letter case."""
        for own in self.columns:
            if fold(own) == fold(name):
                return own
        for own, reason in self.left_out.items():
            if fold(own) == fold(name):
                raise ValueError(f"{self.path}: the column {own} is left out, because {reason}.")
        raise ValueError(f"{self.path} has no column {name}. Its columns are {listed(self.columns)}.")

    def without(self, name: str) -> "Table":
        name = self.find(name)
        return replace(self, columns={own: cells for own, cells in self.columns.items() if own != name})

    def place(self, index: int) -> str:
        """Where an example is, to begin an error with: `weather.csv, row 7`."""
        return f"{self.path}, row {self.row_numbers[index]}"

    def summary(self) -> str:
        """How the file was read. A command prints this, and then what it made of each column."""
        return " ".join([f"{self.path}: {len(self):,} {'row' if len(self) == 1 else 'rows'}.", *self.notes])
