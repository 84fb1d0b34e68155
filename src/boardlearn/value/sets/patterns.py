"""Patterns: windows of a few cells, with one weight for each arrangement of the pieces in a window."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from boardlearn.value.features import Columns, Entries, SparseFeatures
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import Floats, Ints, State
from boardlearn_jit import inline

Window = tuple[int, ...]  # the bits of its cells
Cells = list[tuple[int, int]]  # rows and columns
MAX_CELLS = 10  # in a window
MAX_WINDOWS = 200


class Index(NamedTuple):
    """Finds every window's arrangement, a number in base 3, with one look-up for each byte of a bitboard."""

    digits: tuple[Ints, ...]
    """For each byte of a bitboard, by its value: what its cells add to each window's arrangement.

    Four windows are packed into each word, with 16 bits for each.
    """
    starts: Columns
    """Each window's first column."""
    windows: int
    size: int
    """The number of columns in all."""

    @classmethod
    def of(cls, groups: Sequence[Sequence[Window]]) -> "Index":
        """The index of these windows. Those in one group are images of one another, and share weights."""
        windows = [window for group in groups for window in group]
        digits = np.zeros((max(map(max, windows)) // 8 + 1, 256, -(-len(windows) // 4)), np.int64)
        for number, window in enumerate(windows):
            for place, bit in enumerate(window):
                worth = 3**place << (16 * (number % 4))
                digits[bit // 8, :, number // 4] += ((np.arange(256) >> (bit % 8)) & 1) * worth
        firsts = np.cumsum([0, *(3 ** len(group[0]) for group in groups)])
        starts = np.resize(np.repeat(firsts[:-1], list(map(len, groups))), 4 * digits.shape[2])
        return cls(tuple(digits), starts.astype(np.int32), len(windows), int(firsts[-1]))


@inline
def add_windows(
    index: Index, ones: int, twos: int, first: int, x: float, columns: Columns, values: Floats, n: int
) -> int:
    """Adds each window's column, counted from `first`, with value x. Returns the new number of entries."""
    for word in range(len(index.starts) // 4):
        numbers = np.uint64(0)
        for byte, digits in enumerate(index.digits):
            numbers += np.uint64(digits[(ones >> (8 * byte)) & 255, word])
            numbers += np.uint64(digits[(twos >> (8 * byte)) & 255, word] << 1)
        for lane in range(4):
            at, number = np.uint64(n + 4 * word + lane), (np.int64(numbers) >> (16 * lane)) & 0xFFFF
            columns[at], values[at] = first + index.starts[4 * word + lane] + number, x
    return n + index.windows


def _by_colour(index: Index) -> Entries:
    def windows(state: State, columns: Columns, values: Floats) -> int:
        own, foes, _, colour = state
        return add_windows(index, own, foes, (colour & 1) * index.size, 1.0, columns, values, 0)

    return inline(windows)


def window_patterns(game: Game, *, mirrored: bool = False) -> SparseFeatures:
    """Windows that suit the game's grid, with separate weights for each side to move.

    If the game is `mirrored`, left to right, then mirror images share their weights.
    """
    groups: dict[str, list[Window]] = {}
    covered: set[frozenset[int]] = set()
    for name, cells in _shapes(len(game.look.grid), len(game.look.grid[0])):
        images = [cells, [(row, -1 - column) for row, column in cells]] if mirrored else [cells]
        group = [
            tuple(bit for r, c in image if (bit := game.look.grid[r][c]) is not None) for image in images
        ]
        if group[0] and frozenset(group[0]) not in covered and len(covered) < MAX_WINDOWS:
            groups[name] = group
            covered.update(map(frozenset, group))
    return SparseFeatures(
        game=game,
        name="patterns",
        names=[f"{name}, {side} to move" for side in game.sides for name in groups],
        blocks=[3 ** len(group[0]) for group in groups.values()] * 2,
        extract=_by_colour(Index.of(list(groups.values()))),
    )


def _shapes(rows: int, columns: int) -> Iterator[tuple[str, Cells]]:
    """The windows: all of a small board, or else every pair of neighbouring lines of four cells."""
    if rows * columns <= MAX_CELLS:
        yield "the whole board", [(r, c) for r in range(rows) for c in range(columns)]
        return
    shapes = {
        "rows": [(r, c) for r in range(min(rows, 2)) for c in range(min(columns, 4))],
        "columns": [(r, c) for r in range(min(rows, 4)) for c in range(min(columns, 2))],
        "falling diagonals": [(r, r + c) for r in range(4) for c in range(2)],
        "rising diagonals": [(r, 3 - r + c) for r in range(4) for c in range(2)],
    }
    yield from placements(shapes, rows, columns)


def placements(shapes: Mapping[str, Cells], rows: int, columns: int) -> Iterator[tuple[str, Cells]]:
    """Each shape at every place where it fits on the grid, with a name that says where."""
    for name, shape in shapes.items():
        height, width = np.max(shape, axis=0)
        for top in range(rows - height):
            for left in range(columns - width):
                yield f"{name} at {top + 1},{left + 1}", [(top + r, left + c) for r, c in shape]
