"""The features `board`: what stands on each cell, and nothing else."""

import numpy as np

from boardlearn.value.features import Columns, SparseFeatures
from boardlearn_envs import Game
from boardlearn_envs.jit import inline
from boardlearn_envs.jit.bits import lowest_bit
from boardlearn_envs.rules import Floats, State


@inline
def add_cells(bits: int, places: Columns, first: int, columns: Columns, values: Floats, n: int) -> int:
    """Adds the column `first + places[bit]` for each bit that is set. Gives the new number of entries."""
    while bits:
        columns[np.uint64(n)], values[np.uint64(n)] = first + places[np.uint64(lowest_bit(bits))], 1.0
        n += 1
        bits &= bits - 1
    return n


def places_of(game: Game) -> Columns:
    """For each bit, its cell's place among the grid's bits."""
    bits, places = sorted(bit for row in game.grid for bit in row if bit is not None), np.zeros(64, np.int32)
    places[bits] = range(len(bits))
    return places


def bare_board(game: Game) -> SparseFeatures:
    """A feature for each kind of piece on each cell. Unless the board turns, each side to move has its own.

    In a game without a grid, the cells are the bits of the state's first three words.
    """
    on_grid, has_kings = bool(game.layout), game.has_kings
    places = places_of(game) if on_grid else np.arange(64, dtype=np.int32)
    pieces = ("men", "kings") if has_kings else ("pieces",)
    kinds = [f"{side} {kind}" for kind in pieces for side in ("own", "opposing")]
    kinds = kinds if on_grid else ["first word", "second word", "third word"]
    names = kinds if game.turns else [f"{kind}, {side} to move" for side in game.sides for kind in kinds]
    cells = int(places.max()) + 1
    for_a_colour = 0 if game.turns else len(kinds) * cells

    def extract(state: State, columns: Columns, values: Floats) -> int:
        own, foes, third, colour = state
        first, kings = (colour & 1) * for_a_colour, third if on_grid and has_kings else 0
        n = add_cells(own & ~kings, places, first, columns, values, 0)
        n = add_cells(foes & ~kings, places, first + cells, columns, values, n)
        n = add_cells(own & kings if on_grid else third, places, first + 2 * cells, columns, values, n)
        return add_cells(foes & kings, places, first + 3 * cells, columns, values, n)

    return SparseFeatures(
        game=game,
        name="board",
        names=names,
        blocks=[cells] * len(names),
        extract=inline(extract),
    )
