"""Named columns of text that remember where they came from."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

from boardlearn.tables.numbers import Mark

SAMPLE = 200  # rows that the layout is judged from
EMPTY = "it is empty"
ERROR_CELL = re.compile(r"#[^\s#]+[!?]|#N/?[ADV]|#N/[BD]|#{3,}|Err:\d+", re.IGNORECASE)  # #REF!, #WERT!
MISSING = {"", "?", "-", "–", "—", "n/a", "na", "nan", "null"}


def fold(text: str) -> str:
    """What is left of a name or a value without its letter case, stray spaces and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def fold_value(text: str) -> str:
    """Values also fold alike in any width: Ａ is A. Names do not, as x² and x2 may be two columns."""
    return fold(unicodedata.normalize("NFKC", text))


def listed(items: Iterable[str], most: int = 12) -> str:
    items = list(items)
    return ", ".join(items[:most]) + (f", … ({len(items):,} in all)" if len(items) > most else "")


def is_hole(cell: str, literal: bool = False) -> bool:
    """Whether a cell lacks its value. If it is taken literally, NA or a dash is a value like any other."""
    return not cell or bool(ERROR_CELL.fullmatch(cell)) or (not literal and cell.lower() in MISSING)


@dataclass(frozen=True)
class Table:
    """Cells are stripped text, and an empty one is "". There is at least one row."""

    source: str  # the file and its sheet, as messages name them
    cells: dict[str, Sequence[str]]  # every column of the file, in order
    left_out: dict[str, str]  # a column's name, and why
    row_numbers: Sequence[int]  # as a spreadsheet shows them, from 1
    has_header: bool  # without one, the names are "column 1", "column 2", …
    notes: tuple[str, ...]  # how the file was read, a sentence each
    separator: str
    mark: Mark | None  # the decimal mark, if the first rows show just one
    parsed: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """For whoever turns a column into numbers, to do so once."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def names(self) -> list[str]:
        return [name for name in self.cells if name not in self.left_out]

    @property
    def columns(self) -> dict[str, Sequence[str]]:
        return {name: self.cells[name] for name in self.names}

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name, given in any letter case."""
        if name in self.cells:
            return name
        for own in self.cells:
            if fold(own) == fold(name):
                return own
        raise ValueError(f"{self.source} has no column {name}. Its columns are {listed(self.names)}.")

    def target(self, name: str | None) -> str:
        """The named column, or else the last. An empty last column does not pass that role to another."""
        last = [own for own in self.cells if self.left_out.get(own, EMPTY) == EMPTY][-1]
        own = last if name is None else self.find(name)
        if reason := self.left_out.get(own):
            message = f"{self.source}: {own} cannot be the target, as {reason}. Give --target."
            if reason == EMPTY:
                message += " If it holds formulas, open and save the workbook in a spreadsheet."
            raise ValueError(message)
        return own

    def without(self, name: str) -> "Table":
        return replace(self, left_out=self.left_out | {self.find(name): "you asked"})

    def complete(self, literal: Container[str] = ()) -> "Table":
        """Without the rows that have a hole. The columns named in `literal` are taken literally."""
        holes = [[is_hole(cell, name in literal) for cell in cells] for name, cells in self.columns.items()]
        whole = [not any(row) for row in zip(*holes, strict=True)]
        if not any(whole):
            worst = max(zip(map(sum, holes), self.names, strict=True))[1]
            raise ValueError(f"{self.source}: every row has a hole, and {worst} has the most. Use --ignore.")
        return replace(
            self,
            cells={name: list(compress(cells, whole)) for name, cells in self.cells.items()},
            row_numbers=list(compress(self.row_numbers, whole)),
            notes=(*self.notes, f"Incomplete rows left out: {whole.count(False):,}."),
        )

    def values(self, name: str) -> list[str]:
        """A column's distinct values in alphabetical order, each as it is first spelled."""
        cells, values = self.cells[name], dict[str, str]()
        for cell in dict.fromkeys(cells):
            values.setdefault(fold_value(cell), cell)
        for value, cell in values.items():
            if (twin := re.sub(r"\.0*$", "", value)) != value and twin in values:
                raise ValueError(
                    f"{self.place(cells.index(cell))}: {name} is '{cell}' here and '{values[twin]}' "
                    "elsewhere. Spell them alike if they are one value, and further apart if not."
                )
        return [" ".join(values[value].split()) for value in sorted(values)]

    def place(self, index: int) -> str:
        """Where an example is, to begin an error with: `weather.csv, row 7`."""
        return f"{self.source}, row {self.row_numbers[index]}"

    def summary(self) -> str:
        """How the file was read. A command prints this, and then what it made of each column."""
        return " ".join([f"{self.source}: {len(self):,} {'row' if len(self) == 1 else 'rows'}.", *self.notes])
