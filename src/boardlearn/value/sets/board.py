"""The features `board`: what stands on each cell, and nothing else."""

import numpy as np

from boardlearn.value.features import Columns, SparseFeatures
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import Floats, State
from boardlearn_jit import inline
from boardlearn_jit.bits import lowest_bit


@inline
def add_cells(bits: int, places: Columns, first: int, columns: Columns, values: Floats, n: int) -> int:
    """Adds the column `first + places[bit]` for each bit that is set. Returns the new number of entries."""
    while bits:
        columns[np.uint64(n)], values[np.uint64(n)] = first + places[np.uint64(lowest_bit(bits))], 1.0
        n += 1
        bits &= bits - 1
    return n


def places_of(game: Game) -> Columns:
    """For each bit, its cell's place among the grid's bits."""
    bits = sorted(bit for row in game.look.grid for bit in row if bit is not None)
    places = np.zeros(64, np.int32)
    places[bits] = range(len(bits))
    return places


def bare_board(game: Game) -> SparseFeatures:
    """A feature for each kind of piece on each cell.

    Unless the board turns, each side to move has its own features. In a game without a grid, the cells are
    the bits of all the state's words but the last.
    """
    on_grid, has_kings = bool(game.layout), game.look.has_kings
    places = places_of(game) if on_grid else np.arange(64, dtype=np.int32)
    pieces = ("men", "kings") if has_kings else ("pieces",)
    kinds = [f"{side} {kind}" for kind in pieces for side in ("own", "opposing")]
    if not on_grid:
        words = len(game.start) - 1
        kinds = (
            ["first word", "second word", "third word"] if words == 3 else [f"word {i}" for i in range(words)]
        )
    names = kinds if game.look.turns else [f"{kind}, {side} to move" for side in game.sides for kind in kinds]
    cells = int(places.max()) + 1
    for_a_colour = 0 if game.look.turns else len(kinds) * cells

    def bits(state: State, columns: Columns, values: Floats) -> int:
        first, n = (state[-1] & 1) * for_a_colour, 0
        for word in range(len(state) - 1):
            n = add_cells(state[word], places, first + word * cells, columns, values, n)
        return n

    def extract(state: State, columns: Columns, values: Floats) -> int:
        own, foes, third, colour = state
        first, kings = (colour & 1) * for_a_colour, third if has_kings else 0
        n = add_cells(own & ~kings, places, first, columns, values, 0)
        n = add_cells(foes & ~kings, places, first + cells, columns, values, n)
        n = add_cells(own & kings, places, first + 2 * cells, columns, values, n)
        return add_cells(foes & kings, places, first + 3 * cells, columns, values, n)

    return SparseFeatures(
        game=game,
        name="board",
        names=names,
        blocks=[cells] * len(names),
        extract=inline(extract if on_grid else bits),
    )
