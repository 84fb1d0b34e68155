"""The features `shapes`, for a game with a board: every arrangement of the pieces in small windows.

An arrangement has two weights: one for its own place, and one that it shares with the same arrangement
anywhere. Both are also shared with its images under the game's symmetries.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import float32, int32
from numpy.typing import NDArray

from boardlearn.learners.convolution import arrange
from boardlearn.learners.windows import Windows, without_images
from boardlearn.value.features import Columns
from boardlearn.value.finding.boards import Cells, Kinds
from boardlearn.value.finding.findings import Board, Findings, Symmetry
from boardlearn.value.finding.reading import byte_buffer, reading_of
from boardlearn.value.kernels import Kernels
from boardlearn.value.sets.numbers import counted, for_each_side, suited_to
from boardlearn.value.sets.on_a_board import BoardFeatures
from boardlearn.value.sets.patterns import placements
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import Floats, Ints, State, float_buffer, move_buffer
from boardlearn_jit import address_of, inline, reinterpret, stack_space, words_at
from boardlearn_jit.bits import lowest_bit

ARRANGEMENTS = 2500  # the most arrangements that one window may have
BLOCKS = (2, 3), (2, 2)  # rectangular windows. The first that is within ARRANGEMENTS is used.
LINE = 5  # cells in a line, or fewer if the board or ARRANGEMENTS requires it

_numbers, _as_singles = stack_space(int32), reinterpret(float32)


class Lookups(NamedTuple):
    columns: Columns
    """For each side and window, four numbers.

    They are the first column of the window's own weights and the start of their map in `maps`, and then the
    same two for its shared weights.
    """
    maps: Columns
    """Maps, end to end, from an arrangement to its weight's index. Symmetric arrangements share an index."""


def _shapes(board: Board) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    kinds = board.kinds_told_apart
    if board.are_emptied:  # On a board that only fills up, a count of the pieces is just the move number.
        yield "cell", [(0, 0)]
    fitting = (block for block in BLOCKS if kinds ** (block[0] * block[1]) <= ARRANGEMENTS)
    if block := next(fitting, None):
        for high, wide in dict.fromkeys((block, block[::-1])):
            yield f"{high} × {wide} cells", list(np.ndindex(high, wide))
    length = max(n for n in range(2, LINE + 1) if kinds**n <= ARRANGEMENTS and n <= min(board.shape))
    yield f"row of {length}", [(0, i) for i in range(length)]
    yield f"column of {length}", [(i, 0) for i in range(length)]
    yield f"falling diagonal of {length}", [(i, i) for i in range(length)]
    yield f"rising diagonal of {length}", [(i, length - 1 - i) for i in range(length)]


class _Weights:
    """Allots columns of weights to windows. Windows that are images of each other get the same columns."""

    def __init__(self, kinds: int) -> None:
        self.kinds, self.blocks, self.maps = kinds, dict[str, int](), list[Columns]()
        self._known_maps: dict[object, tuple[int, int]] = {}
        self._owners: dict[object, tuple[str, int]] = {}

    def of(self, block: str, owner: object, images: list[list[int]], becomes: Ints) -> tuple[str, int, int]:
        """Where the weights are for the window that has these images.

        Returns the name of its block, its first column in that block, and the start of its map.
        """
        least = min(map(sorted, images))
        orders = sorted({tuple(map(least.index, image)) for image in images if sorted(image) == least})
        if (key := (*orders, *becomes)) not in self._known_maps:
            places = without_images(self.kinds, orders, becomes)
            self._known_maps[key] = sum(map(len, self.maps)), int(places.max()) + 1
            self.maps.append(places)
        first, size = self._known_maps[key]
        if (owner, *least) not in self._owners:
            self._owners[owner, *least] = block, self.blocks.get(block, 0)
            self.blocks[block] = self.blocks.get(block, 0) + size
        return *self._owners[owner, *least], first


def _windows(game: Game, board: Board, first: int) -> tuple[Windows, Lookups, dict[str, int]]:
    """The board's windows, where their weights are, and the size of each block of weights.

    The windows' arrangements are numbered end to end. The blocks take the columns from `first` on.
    """
    kinds, width, swap = board.kinds_told_apart, board.shape[1], board.swap
    weights, symmetries = _Weights(kinds), [np.array(one.goes_to) for one in board.symmetries]
    same = Symmetry(board.symmetries[0].goes_to, becomes=tuple(range(kinds)))
    named = [
        (name, [row * width + column for row, column in placed])
        for name, shape in _shapes(board)
        for _, placed in placements({name: shape}, *board.shape)
    ]

    def anywhere(window: list[int]) -> list[int]:
        rows, columns = np.divmod(window, width)
        return list(map(int, (rows - rows.min()) * width + columns - columns.min()))

    uses = list[tuple[str, int, int]]()
    for side, seen_by in zip(game.sides, (same, swap or same), strict=True):
        view, becomes = np.array(seen_by.goes_to), np.array(seen_by.becomes)
        whose = "" if swap else f", {side} to move"
        for name, window in named:
            images = [goes_to[view[window]].tolist() for goes_to in symmetries]
            uses.append(weights.of(f"{name} by place{whose}", (whose, 0), images, becomes))
            uses.append(weights.of(f"any {name}{whose}", (whose, 1), list(map(anywhere, images)), becomes))
    firsts = dict(zip(weights.blocks, np.cumsum([first, *weights.blocks.values()]), strict=False))
    starts = np.cumsum([0, *(kinds ** len(window) for _, window in named)])
    windows = Windows.of([window for _, window in named], starts, math.prod(board.shape), kinds)
    columns = np.array([(firsts[block] + column, map_) for block, column, map_ in uses], np.int32)
    return windows, Lookups(columns.reshape(2, -1, 4), np.concatenate(weights.maps)), weights.blocks


@inline
def _sum(table: NDArray[np.float32], arranged: Columns) -> float:
    even = odd = 0.0  # Two sums can run in parallel.
    for window in range(1, len(arranged), 2):
        even += table[np.uint32(arranged[window - 1])]
        odd += table[np.uint32(arranged[window])]
    return even + odd + (table[np.uint32(arranged[-1])] if len(arranged) & 1 else 0.0)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Shapes(BoardFeatures):
    """The features `shapes`, with kernels of their own for a linear Ṽ.

    A search looks each window up once, in a table that holds the sum of its two weights. A board's successors
    are much alike, so for each but the first it looks up only the windows that differ.
    """

    windows: Windows
    lookups: Lookups

    def linear(self, weights: Floats) -> tuple[Kernels, Any]:
        own, shared = self._columns
        tables = weights.take(own) + weights.take(shared)
        tables[:, self.windows.starts[:-1]] = 0
        rest = weights[1 : 3 + 2 * sum(self.rest.blocks)].reshape(2, -1).copy()
        rest[:, 0] += weights[0]
        return self._kernels, np.hstack((tables, rest), dtype=np.float32).ravel()

    @cached_property
    def _columns(self) -> list[Ints]:
        """The index of each own weight, and of each shared one, by side and by window's arrangement."""
        starts, (columns, maps) = self.windows.starts, self.lookups
        window = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        number = np.arange(starts[-1]) - starts[window]
        return [1 + columns[:, window, at] + maps[columns[:, window, at + 1] + number] for at in (0, 2)]

    @cached_property
    def _kernels(self) -> Kernels:
        windows, classify, add, reading = self.windows, self.cells.classify, self.rest.add, self.cells.reading
        read, count, words, unpack = reading.read, reading.size, self.game.form.words, self.game.form.unpack
        cells = -(-math.prod(self.cells.board.shape) // 8) * 8
        many, room = len(windows.starts) - 1, self.rest.most + 1
        turn = int(windows.starts[-1])
        size = turn + 1 + sum(self.rest.blocks)

        def look(state: State, table: Any, kinds: Kinds) -> float:
            """Writes each cell's kind. Returns the part of Ṽ that does not come from the windows."""
            numbers, columns, values = move_buffer(count), _numbers(room), float_buffer(room)
            read(state, numbers)
            classify(numbers, kinds)
            total = float(table[turn])
            for k in range(add(numbers, turn + 1, columns, values, 0)):
                total += table[np.uint32(columns[k])] * values[k]
            return total

        looked = inline(look)

        def estimate(state: State, parameters: Ints) -> float:
            table, kinds, arranged = (
                _as_singles(parameters)[state[-1] * size :],
                byte_buffer(cells),
                _numbers(many),
            )
            total = looked(state, table, kinds)
            arrange(windows, kinds, arranged)
            return total + _sum(table, arranged)

        def estimate_all(parent: State, boards: Ints, parameters: Ints, totals: Floats) -> None:
            kinds, before, arranged = byte_buffer(cells), byte_buffer(cells), _numbers(many)
            now, then = words_at(address_of(kinds), cells // 8), words_at(address_of(before), cells // 8)
            now[-1], colour, total = 0, -1, 0.0
            for i in range(len(totals)):
                state = unpack(boards[i * words : (i + 1) * words])
                table = _as_singles(parameters)[state[-1] * size :]
                totals[i] = looked(state, table, kinds)
                if state[-1] != colour:
                    arrange(windows, kinds, arranged)
                    colour, total = state[-1], _sum(table, arranged)
                    for word in range(cells // 8):
                        then[word] = now[word]
                for word in range(cells // 8):
                    while now[word] != then[word]:
                        cell = 8 * word + (lowest_bit(now[word] ^ then[word]) >> 3)
                        change, before[cell] = kinds[cell] - before[cell], kinds[cell]
                        gained = lost = 0.0
                        links = windows.links[2 * windows.offsets[cell] : 2 * windows.offsets[cell + 1]]
                        for link in range(len(links) // 2):
                            window = np.uint32(links[2 * link])
                            old = arranged[window]
                            arranged[window] = new = old + change * links[2 * link + 1]
                            gained, lost = gained + table[np.uint32(new)], lost + table[np.uint32(old)]
                        total += gained - lost
                totals[i] += total

        return Kernels(inline(estimate), inline(estimate_all))


def board_shapes(game: Game, findings: Findings) -> Shapes:
    """Builds the features `shapes`. A window that holds only the commonest kind has no feature.

    Unless some symmetry swaps the sides, each side to move has weights of its own.
    """
    board, reading = findings.board, reading_of(game, findings.parts)
    assert board
    cells, rest = Cells(game, reading, board), counted(game, findings, {*np.ravel(board.planes).tolist()})
    read, count, classify, add = reading.read, reading.size, cells.classify, rest.add
    size = 1 + sum(rest.blocks)
    windows, lookups, blocks = _windows(game, board, 2 * size)
    places, many = math.prod(board.shape), len(windows.starts) - 1

    def entries(state: State, columns: Columns, values: Floats) -> int:
        numbers, kinds, arranged = move_buffer(count), byte_buffer(places), _numbers(many)
        side = state[-1] & 1
        read(state, numbers)
        classify(numbers, kinds)
        arrange(windows, kinds, arranged)
        columns[0], n = side * size, 1
        for window in range(many):
            number, use = arranged[window] - windows.starts[window], lookups.columns[side, window]
            columns[np.uint64(n)] = use[0] + lookups.maps[np.uint32(use[1] + number)]
            columns[np.uint64(n + 1)] = use[2] + lookups.maps[np.uint32(use[3] + number)]
            n += 2 * (number != 0)
        for k in range(n):
            values[k] = 1.0
        return add(numbers, side * size + 1, columns, values, n)

    most = 3 + 2 * many + rest.most
    return Shapes(
        game=game,
        name="shapes",
        names=[*for_each_side(game, rest.names), *blocks],
        blocks=[*[1, *rest.blocks] * 2, *blocks.values()],
        extract=inline(entries),
        most_entries=most,
        usual_entries=most,
        settings=suited_to(game, most),
        cells=cells,
        windows=windows,
        lookups=lookups,
        rest=rest,
    )
