"""The options with which `fit` and `concept` read a table."""

from typing import Annotated

from cyclopts import Group, Parameter

from boardlearn.cli import shared

LEARNING, READING, OUTPUT = map(Group.create_ordered, ("What to learn", "Reading the table", "The results"))

Ignore = Annotated[
    tuple[str, ...],
    Parameter(
        group=READING,
        metavar="COLUMN",
        show_default=False,
        help="A column to leave out. Repeat it for several.",
    ),
]
Header = Annotated[
    bool | None,
    Parameter(
        group=READING,
        negative="--no-header",
        help="Whether TABLE's first row names the columns. By default, judged from the cells.",
    ),
]
Separator = Annotated[
    str | None,
    Parameter(
        group=READING,
        metavar="CHARACTER",
        help="What separates the cells: a character, tab or space. By default, detected.",
    ),
]
Encoding = Annotated[shared.Encoding, Parameter(group=READING)]
Sheet = Annotated[
    str | None,
    Parameter(
        group=READING, metavar="NAME", help="The workbook's sheet. By default, the first that holds a table."
    ),
]
DropIncomplete = Annotated[
    bool,
    Parameter(
        group=READING,
        show_default=False,
        help="Leave out the rows that have a missing value, such as an empty cell, NA or #REF!.",
    ),
]
