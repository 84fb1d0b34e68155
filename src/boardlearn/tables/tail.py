"""The rows of a long table below those that settle its layout. NumPy reads their numbers in one call."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boardlearn.tables.numbers import PLAIN
from boardlearn.tables.table import SAMPLE

HEAD = 5 * SAMPLE  # lines that are always split into cells of text


class PlainColumn(Sequence[str]):
    """A column whose cells below the head are all plain numbers. Their text is made only if it is read."""

    def __init__(self, head: list[str], numbers: NDArray[np.float64], read: Callable[[], list[str]]) -> None:
        self.head, self.numbers, self._read = head, numbers, read

    @cached_property
    def _cells(self) -> list[str]:
        return self.head + self._read()

    def __len__(self) -> int:
        return len(self.head) + len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        if isinstance(places, int):
            return (self.head if places < len(self.head) else self._cells)[places]
        is_in_head = places.step > 0 and places.stop <= len(self.head)
        return self.head[places.start : places.stop : places.step] if is_in_head else self._cells[index]

    def __iter__(self) -> Iterator[str]:
        yield from self.head
        yield from self._cells[len(self.head) :]

    def __contains__(self, cell: object) -> bool:
        could_be_a_number = not str(cell)[:1].isalpha()
        return cell in (self._cells if could_be_a_number else self.head)


def texts_in(cells: Sequence[str]) -> Sequence[str]:
    """The first cells of a column, with all of those that may be anything but a plain number."""
    return cells.head if isinstance(cells, PlainColumn) else cells


class Tail(NamedTuple):
    lines: list[str]
    separator: str
    columns: list[NDArray[np.float64] | list[str]]

    def joined(self, position: int, head: list[str]) -> Sequence[str]:
        """The whole of a column, given its cells above the tail."""
        below = self.columns[position]
        if isinstance(below, list):
            return head + below
        return PlainColumn(head, below, partial(self._text, position))

    def _text(self, position: int) -> list[str]:
        return list(map(str.strip, _load(self.lines, self.separator, object, usecols=position)))


def read_tail(lines: list[str], separator: str, head: list[list[str]]) -> Tail | None:
    """The lines below the head, or None unless each is a full row with plain numbers where the head has."""
    sample = head[-SAMPLE:]
    if separator == " " or len(head) != HEAD or len({len(cells) for cells in sample}) > 1:
        return None
    is_plain = [all(PLAIN.fullmatch(cell.strip()) for cell in cells) for cells in zip(*sample, strict=True)]
    # With no numbers, an empty row would pass for an example. An empty last column may not be one at all.
    if not any(is_plain) or not any(cells[-1].strip() for cells in sample):
        return None
    try:
        rows = _load(lines, separator, [("", np.float64 if plain else object) for plain in is_plain])
    except (ValueError, TypeError):
        return None
    columns = [
        rows[name].copy() if plain else list(map(str.strip, rows[name].tolist()))
        for name, plain in zip(rows.dtype.names, is_plain, strict=True)
    ]
    # NumPy skips empty lines, takes nan for a number, and keeps a quote that follows a space.
    is_odd = ('"' in "".join(own) if isinstance(own, list) else not np.isfinite(own).all() for own in columns)
    return None if len(rows) < len(lines) or any(is_odd) else Tail(lines, separator, columns)


def _load(lines: list[str], separator: str, dtype: Any, usecols: int | None = None) -> Any:
    return np.loadtxt(lines, dtype, None, separator, usecols=usecols, ndmin=1, quotechar='"')
