"""The options with which `fit` and `concept` read a table."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from boardlearn.cli.shared import Encoding

if TYPE_CHECKING:
    from boardlearn.tables import Table

LEARNING, READING, OUTPUT = map(Group.create_ordered, ("What to learn", "Reading the table", "The results"))


@Parameter(name="*", group=READING, show_default=False)
@dataclass(frozen=True)
class TableOptions:
    """How to read a table.

    Args:
        ignore: A column to leave out. Repeat it for several.
        header: Whether TABLE's first row names the columns. By default, judged from the cells.
        separator: What separates the cells: a character, tab or space. By default, detected.
        sheet: The workbook's sheet. By default, the first that holds a table.
        drop_incomplete: Leave out the rows that have a missing value, such as an empty cell, NA or #REF!.
    """

    ignore: Annotated[tuple[str, ...], Parameter(metavar="COLUMN")] = ()
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    separator: Annotated[str | None, Parameter(metavar="CHARACTER")] = None
    encoding: Encoding = None
    sheet: Annotated[str | None, Parameter(metavar="NAME")] = None
    drop_incomplete: bool = False

    def read(self, path: Path, like: "Table | None" = None) -> "Table":
        """A second table takes its columns from the one that it is `like`."""
        from boardlearn.tables import read_table

        read = partial(read_table, path, separator=self.separator, encoding=self.encoding, sheet=self.sheet)
        return read(like=like) if like else read(header=self.header, ignore=self.ignore)
