"""The features `windows`, for a packed game on a grid: small patterns that share their weights."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from boardlearn.value.features import MAX_ACTIVE, Columns, Entries, SparseFeatures
from boardlearn.value.finding.bitboards import IDENTITY
from boardlearn.value.finding.findings import Findings, Symmetry
from boardlearn.value.sets.board import add_cells
from boardlearn.value.sets.patterns import MAX_CELLS, Cells, Index, Window, add_windows, placements
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import Floats, State
from boardlearn_jit import inline
from boardlearn_jit.bits import popcount

RECTANGLE, DIAGONAL = 6, 4  # cells in a window
MAX_WINDOWS = MAX_ACTIVE - 64 - 1  # leaves room for the third word's bits and for the lead
MARKS = "marks on own pieces", "marks on opposing pieces", "other marks"  # the third word's bits

# By default a run has WORK / cost games, which take a minute or less. A game's cost is its plies × windows.
WORK, MOST_GAMES = 700_000_000, 300_000


def symmetric_windows(game: Game, findings: Findings) -> SparseFeatures:
    """Windows of the grid, the lead in pieces, and the bits of the third word.

    A board and its images under the game's symmetries have the same features. Unless some symmetry swaps the
    colours, each side to move has weights of its own.
    """
    assert findings.bitboard
    found, third_is_cells = findings.bitboard.symmetries, findings.bitboard.third_is_cells
    keeping = [symmetry for symmetry in found if not symmetry.swaps]
    swap = next((symmetry for symmetry in found if symmetry.swaps), None)
    groups = _groups(game, keeping)
    names = [*groups, "lead in pieces", *MARKS]
    blocks = [*(3 ** len(group[0]) for group in groups.values()), 1, *[64] * len(MARKS)]
    entries = partial(_entries, list(groups.values()), keeping, game.cells if third_is_cells else 0)
    cost = max(game.probe.longest, 1) * sum(map(len, groups.values()))
    return SparseFeatures(
        game=game,
        name="windows",
        names=names if swap else [f"{name}, {side} to move" for side in game.sides for name in names],
        blocks=blocks if swap else blocks * 2,
        extract=_for_each_colour(
            entries(IDENTITY, 0), entries(swap, 0) if swap else entries(IDENTITY, sum(blocks))
        ),
        settings={"games": min(round(WORK // cost, -3), MOST_GAMES)},
    )


def _groups(game: Game, keeping: Sequence[Symmetry]) -> dict[str, list[Window]]:
    """Groups of a window and its images, largest windows first. A window within another is left out."""
    windows = {
        name: tuple(bit for row, column in cells if (bit := game.look.grid[row][column]) is not None)
        for name, cells in _shapes(game)
    }
    groups: dict[str, list[Window]] = {}
    taken: list[set[int]] = []
    for name, window in sorted(windows.items(), key=lambda item: -len(item[1])):
        # A window that maps onto itself is listed in each order, so a board and its image get the same sum.
        images = sorted({tuple(symmetry.goes_to[bit] for bit in window) for symmetry in keeping})
        if len(taken) + len(images) <= MAX_WINDOWS and not any(other >= set(window) for other in taken):
            groups[name] = images
            taken += map(set, images)
    return groups


def _shapes(game: Game) -> Iterator[tuple[str, Cells]]:
    """The windows: all of a small board, or else every rectangle of 2 × 3 cells and diagonal of four."""
    rows, columns = len(game.look.grid), len(game.look.grid[0])
    if sum(bit is not None for row in game.look.grid for bit in row) <= MAX_CELLS:
        yield "the whole board", [(r, c) for r in range(rows) for c in range(columns)]
        return
    high, wide = min(rows, 2), min(columns, 2)
    shapes = {
        "rows": [(r, c) for r in range(high) for c in range(RECTANGLE // high)],
        "columns": [(r, c) for r in range(RECTANGLE // wide) for c in range(wide)],
        "falling diagonal": [(i, i) for i in range(DIAGONAL)],
        "rising diagonal": [(i, DIAGONAL - 1 - i) for i in range(DIAGONAL)],
    }
    yield from placements(shapes, rows, columns)


def _entries(
    groups: Sequence[Sequence[Window]], keeping: Sequence[Symmetry], cells: int, view: Symmetry, first: int
) -> Entries:
    """The features of one colour, which sees the board through `view`, in the columns from `first`.

    `cells` has the bits of the third word that turn with the board.
    """
    index = Index.of([[tuple(view.goes_to[bit] for bit in window) for window in group] for group in groups])
    lead, places = first + index.size, np.arange(64, dtype=np.int32)
    if cells:
        places[list(view.goes_to)] = np.min([symmetry.goes_to for symmetry in keeping], axis=0)

    def entries(state: State, columns: Columns, values: Floats) -> int:
        own, foes, third, _ = state
        n = add_windows(index, own, foes, first, 1.0, columns, values, 0)
        columns[n], values[n] = lead, popcount(own) - popcount(foes)
        n = add_cells(third & own & cells, places, lead + 1, columns, values, n + 1)
        n = add_cells(third & foes & cells, places, lead + 1 + 64, columns, values, n)
        return add_cells(third & ~((own | foes) & cells), places, lead + 1 + 2 * 64, columns, values, n)

    return inline(entries)


def _for_each_colour(first: Entries, second: Entries) -> Entries:
    def entries(state: State, columns: Columns, values: Floats) -> int:
        return second(state, columns, values) if state[3] & 1 else first(state, columns, values)

    return inline(entries)
