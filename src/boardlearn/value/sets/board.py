"""The features `board`: what stands on each cell, and nothing else."""

import numpy as np

from boardlearn.value.features import Columns, SparseFeatures
from boardlearn_envs import Game
from boardlearn_envs.jit import inline
from boardlearn_envs.jit.bits import lowest_bit
from boardlearn_envs.rules import Floats, State

SETTINGS = {"search": 1, "critic": "lambda", "round_size": 256, "games": 100_000}
NETWORK_SETTINGS = {"search": 1, "critic": "lambda", "round_size": 256, "games": 100_000}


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
    """A feature for each kind of piece on each cell. Unless the board turns, each side to move has its own."""
    places, cells = places_of(game), int(places_of(game).max()) + 1
    has_kings, by_colour = max(map(len, game.symbols)) > 1, not game.turns
    kinds = [
        f"{side} {kind}"
        for kind in (("men", "kings") if has_kings else ("pieces",))
        for side in ("own", "opposing")
    ]
    names = [f"{kind}, {side} to move" for side in game.sides for kind in kinds] if by_colour else kinds
    for_a_colour = len(kinds) * cells * by_colour

    def extract(state: State, columns: Columns, values: Floats) -> int:
        own, foes, kings, colour = state
        first, kings = (colour & 1) * for_a_colour, kings if has_kings else 0
        n = add_cells(own & ~kings, places, first, columns, values, 0)
        n = add_cells(foes & ~kings, places, first + cells, columns, values, n)
        n = add_cells(own & kings, places, first + 2 * cells, columns, values, n)
        return add_cells(foes & kings, places, first + 3 * cells, columns, values, n)

    return SparseFeatures(
        game=game,
        name="board",
        names=names,
        blocks=[cells] * len(names),
        extract=inline(extract),
        settings=SETTINGS,
        network_settings=NETWORK_SETTINGS,
    )
