"""Small windows on a board, and the arrangements of the pieces in them.

An arrangement is an integer, with a digit for the kind of thing on each of the window's cells. A window's
*number* is its arrangement plus the window's start, so that one table can serve many windows. An *image* is
what a symmetry of the board makes of a cell, a window or an arrangement.
"""

import functools
import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from boardlearn.learners.inputs import Indices

Offsets = tuple[tuple[int, int], ...]

_DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)


class Windows(NamedTuple):
    starts: Indices
    """Each window's first number, which stands for the commonest kind on every cell."""
    offsets: Indices
    links: Indices
    """Pairs of a window that holds a cell, and the place value of the cell's digit in it.

    The pairs for a cell begin at index 2 × `offsets[cell]`.
    """

    @classmethod
    def of(cls, windows: Sequence[Sequence[int]], starts: Any, cells: int, kinds: int) -> "Windows":
        links = sorted(
            (cell, at, kinds**digit) for at, window in enumerate(windows) for digit, cell in enumerate(window)
        )
        offsets = np.searchsorted([cell for cell, _, _ in links], np.arange(cells + 1))
        return cls(*(np.array(one, np.int32).ravel() for one in (starts, offsets, np.array(links)[:, 1:])))


def _digits(kinds: int, cells: int) -> Any:
    """The digits of every arrangement of so many cells, with a row for each arrangement."""
    return np.arange(kinds**cells)[:, None] // kinds ** np.arange(cells) % kinds


def without_images(kinds: int, orders: Iterable[Sequence[int]], becomes: Any = None) -> Indices:
    """An index for each arrangement, counting from 0. Arrangements that are images of each other share one.

    Each of the `orders` says where a symmetry takes each digit. Each kind is first replaced by
    `becomes[kind]`, if that is given.
    """
    table = np.array(list(orders))
    worths = kinds ** np.arange(table.shape[1])
    digits = _digits(kinds, len(worths))
    images = (digits if becomes is None else becomes[digits]) @ worths[table.T]
    return np.unique(images.min(axis=1), return_inverse=True)[1].astype(np.int32)


class Grid(NamedTuple):
    """A board, as a convolutional network knows it."""

    shape: tuple[int, int]
    kinds: int
    """How many things can stand on a cell. The first is the commonest, as an empty cell usually is."""
    symmetries: tuple[tuple[int, ...], ...] = ()
    """Each turn or reflection that leaves h as it is: for each cell, the one that it goes to."""

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    @property
    def columns(self) -> int:
        """The number of X's columns that describe the cells."""
        return self.cells * (self.kinds - 1)


class Centred(NamedTuple):
    """The windows centred on each cell, equally many for each, and the rows of weights that they look up."""

    windows: Windows
    rows: Indices
    """The row of weights for each window's number.

    Row 0 is always zeros, and serves every window that holds only the commonest kind.
    """
    places: Indices
    """For each cell, the first of the two rows that it shares with its images: its biases and its gains."""
    cores: Indices
    """For each row, the index from 1 of the arrangement in its window's core, or 0 if it has none.

    A window's core is its few middle cells. Arrangements with the same core share a further row of weights.
    """


def _shapes(kinds: int) -> list[Offsets]:
    """The windows around a cell. More kinds need smaller ones, or most arrangements would never be seen."""

    def lines(first: int, last: int) -> list[Offsets]:
        return [tuple((i * down, i * right) for i in range(first, last + 1)) for down, right in _DIRECTIONS]

    block = tuple(product((-1, 0, 1), (-1, 0, 1)))
    if kinds <= 3:
        return [*lines(-3, 3), block]
    if kinds <= 5:
        upright, slanted = tuple(at for at in block if 0 in at), tuple(at for at in block if sum(at) % 2 == 0)
        return [*lines(-2, 2), upright, slanted]
    centre = ((0, 0),)
    if kinds <= 10:
        return [*lines(-1, 1), centre]
    return [*lines(0, 1), *lines(-1, 0), centre]


def _core_of(shape: Offsets) -> Offsets:
    """A shape's core: its centre and the centre's neighbours, but never the shape's furthest cells."""
    distances = [down * down + right * right for down, right in shape]
    return tuple(
        at for at, distance in zip(shape, distances, strict=True) if distance < min(max(distances), 3)
    )


class _Tables:
    """Allots rows of weights. Windows, and arrangements, that are images of each other get the same rows."""

    def __init__(self, kinds: int, turns: Sequence[Any], first: int) -> None:
        self.kinds, self.turns, self.end = kinds, turns, first
        self.rows: dict[Offsets, Indices] = {}
        self.of = functools.cache(self._of)

    def _of(self, window: Offsets) -> tuple[Offsets, Offsets]:
        """A window's key in `rows`, and its cells in the order of their digits."""
        images = [[*map(tuple, (np.array(window) @ turn).tolist())] for turn in self.turns]
        least = tuple(min(map(sorted, images)))
        alike = [image for image in images if tuple(sorted(image)) == least]
        digits = [alike[0].index(at) for at in least]
        if least not in self.rows:
            found = without_images(self.kinds, {tuple(least.index(one[i]) for i in digits) for one in alike})
            self.rows[least] = np.where(found, found + self.end - 1, 0)
            self.end += int(found.max())
        return least, tuple(window[i] for i in digits)


@functools.cache
def centred_windows(grid: Grid) -> Centred:
    """The windows around every cell of a grid, and their rows of weights.

    Windows of one shape share their rows, whatever the cell. An edge clips a window to another shape, which
    has rows of its own.
    """
    (height, width), kinds = grid.shape, grid.kinds
    symmetries = np.array([range(grid.cells), *grid.symmetries])
    places = 1 + 2 * np.unique(symmetries.min(axis=0), return_inverse=True)[1]
    corners = np.stack(np.divmod(symmetries[:, [0, width, 1]], width), axis=-1)
    turns = corners[:, 1:] - corners[:, :1]  # where a step down goes, and a step to the right
    tables, of_cores = _Tables(kinds, turns, places.max() + 2), _Tables(kinds, turns, 1)
    windows, keys, cores = [], [], dict[Offsets, Any]()
    for (row, column), shape in product(np.ndindex(grid.shape), _shapes(kinds)):
        inside = tuple((r, c) for r, c in shape if 0 <= row + r < height and 0 <= column + c < width)
        key, window = tables.of(inside)
        windows.append([(row + r) * width + column + c for r, c in window])
        keys.append(key)
        if key not in cores and (core := tuple(at for at in _core_of(shape) if at in inside)):
            core_key, core = of_cores.of(core)
            digits = _digits(kinds, len(window))[:, [window.index(at) for at in core]]
            cores[key] = of_cores.rows[core_key][digits @ kinds ** np.arange(len(core))]
    core_of_row = np.zeros(tables.end, np.int32)
    for key, found in cores.items():
        core_of_row[tables.rows[key]] = found
    firsts = dict(zip(tables.rows, np.cumsum([0, *map(len, tables.rows.values())]), strict=False))
    linked = Windows.of(windows, [firsts[key] for key in keys], grid.cells, kinds)
    rows = np.concatenate([*tables.rows.values()], dtype=np.int32)
    return Centred(linked, rows, places.astype(np.int32), core_of_row)
