"""The features `cells`, for a game with a board: what stands on each cell, and the numbers beside the board.

They are made for a convolutional network, which finds for itself what the cells are worth together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from boardlearn.learners.windows import Grid
from boardlearn.value.features import Columns
from boardlearn.value.finding.boards import Cells, Kinds
from boardlearn.value.finding.findings import Findings, Symmetry
from boardlearn.value.finding.reading import byte_buffer, reading_of
from boardlearn.value.sets.numbers import counted, suited_to
from boardlearn.value.sets.on_a_board import BoardFeatures
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import Floats, State, move_buffer
from boardlearn_jit import inline

# The examples of about this many recent games are learned again. Older games have training values from too
# weak a Ṽ.
KEPT_GAMES = 80


class Views(NamedTuple):
    """How each side sees the board. Each table has a row for each side."""

    cells: Columns
    kinds: Columns


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CellFeatures(BoardFeatures):
    grid: Grid
    views: Views
    see: Callable[[State, Kinds, Columns, Floats], int]
    """`see(state, kinds, columns, values)` writes each cell's kind, and lists the other features."""


def _settings_for(game: Game) -> dict[str, object]:
    """The settings that suit these features.

    A run's first games teach most, so they come in small rounds and are learned many times.
    """
    usual: dict[str, Any] = suited_to(game, 200)
    largest = max(one["round_size"] for one in (usual, *usual["stages"]))
    stages = [
        {"after": after, "reuse": reuse, "round_size": min(size, largest)}
        for after, reuse, size in ((1024, 8, 16), (4096, 4, 32), (8192, 2, 64), (16_384, 0, 128))
    ]
    games_in_probe = max((game.probe.boards == game.start).all(axis=1).sum(), 1)
    kept = KEPT_GAMES * len(game.probe.boards) // games_in_probe
    return usual | {
        "round_size": 8,
        "replay": int(min(max(round(kept, -3), 1000), 10_000)),
        "reuse": 8,
        "stages": stages,
    }


def board_cells(game: Game, findings: Findings) -> CellFeatures:
    """A feature for each kind of thing on each cell, except the commonest kind.

    If the sides are alike, the second side sees the board as if it were the first.
    """
    board, reading = findings.board, reading_of(game, findings.parts)
    assert board
    cells, rest = Cells(game, reading, board), counted(game, findings, {*np.ravel(board.planes).tolist()})
    read, count, classify, add = reading.read, reading.size, cells.classify, rest.add
    grid = Grid(board.shape, board.kinds_told_apart, tuple(one.goes_to for one in board.symmetries))
    places, turn, size = grid.cells, grid.columns, sum(rest.blocks)
    first = Symmetry(tuple(range(places)), becomes=tuple(range(grid.kinds)))
    second = board.swap or board.likeness or first
    views = Views(
        np.array([first.goes_to, second.goes_to], np.int32),
        np.array([first.becomes, second.becomes], np.int32),
    )

    @inline
    def see(state: State, kinds: Kinds, columns: Columns, values: Floats) -> int:
        numbers, side = move_buffer(count), state[-1] & 1
        read(state, numbers)
        classify(numbers, kinds)
        columns[0], values[0] = turn, 1.0
        return add(numbers, turn + 1 + side * size, columns, values, side)

    def entries(state: State, columns: Columns, values: Floats) -> int:
        kinds, side = byte_buffer(places), state[-1] & 1
        n = see(state, kinds, columns, values)
        for cell in range(places):
            kind = views.kinds[side, np.uint8(kinds[cell])]
            columns[np.uint64(n)], values[np.uint64(n)] = (kind - 1) * places + views.cells[side, cell], 1.0
            n += kind != 0
        return n

    most = 2 + places + rest.most
    beside = [f"{name}, {side} to move" for side in game.sides for name in rest.names]
    return CellFeatures(
        game=game,
        name="cells",
        names=["the cells", f"{game.sides[1]} to move", *beside],
        blocks=[turn, 1, *rest.blocks * 2],
        extract=inline(entries),
        most_entries=most,
        usual_entries=most,
        settings=_settings_for(game),
        cells=cells,
        rest=rest,
        grid=grid,
        views=views,
        see=see,
    )
