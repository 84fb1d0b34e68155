"""The board that a person is shown. For a class or OpenSpiel's game, it is the one that learning finds."""

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from boardlearn.value.finding.boards import find_cells
from boardlearn.value.finding.reading import reading_of
from boardlearn_envs import Game
from boardlearn_envs.board import Board
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.rules import Ints, States
from boardlearn_envs.objects.referee import OBSERVED
from boardlearn_envs.objects.shown.board import CellBoard
from boardlearn_envs.objects.shown.contents import Plane, random_moves

# Learning does not look for very small or narrow boards. They are still shown, within these limits.
FEWEST_CELLS, LONGEST_ROW = 3, 16


@functools.cache
def board_of(game: Game) -> Board:
    """The board to show for a game. If none is found, it is the game's own, which may be only text."""
    fields = game.rules.fields
    # observe() may show the board from the mover's side, so the attribute `board` makes the better picture.
    if not fields or (fields[0].name == OBSERVED and isinstance(game.board, CellBoard)):
        return game.board
    if not (played := random_moves(game)):
        return game.board
    states = game.rows([game.start, *(move.after for move in played)])
    if found := find_cells(game, reading_of(game), states, guesses=True):
        planes = [_plane_at(np.reshape(places, found.shape), fields) for places in found.planes]
        return CellBoard(game, planes, played)
    if isinstance(game.board, CellBoard):
        return game.board
    boards = (CellBoard(game, planes, played) for field in fields for planes in _small_boards(field, states))
    return next(filter(_is_believable, boards), game.board)


def _plane_at(places: Ints, fields: Sequence[Field]) -> Plane:
    """The plane for these `places`, which index the numbers of all the fields laid end to end."""
    ends = np.cumsum([field.size for field in fields])
    number = int(np.searchsorted(ends, places.min(), side="right"))
    return Plane(fields[number], places - ends[number] + fields[number].size)


def _small_boards(field: Field, states: States) -> Iterator[list[Plane]]:
    """The ways to see a field as a board: as a square, as a row of pits or heaps, or as it is."""
    indexes, side = np.arange(field.size).reshape(field.shape), math.isqrt(field.size)
    numbers = field.view(states)
    if field.size < FEWEST_CELLS or (numbers == numbers[0]).all():
        return
    if indexes.ndim == 1 and side * side == field.size > 4:
        yield [Plane(field, indexes.reshape(side, side))]
    if indexes.ndim <= 2 and max(field.shape) <= LONGEST_ROW:
        yield [Plane(field, np.atleast_2d(indexes))]
    if indexes.ndim == 3:
        yield [Plane(field, plane) for plane in indexes]


def _is_believable(board: CellBoard) -> bool:
    """Whether a guessed board is likely to be real: the moves name its cells, or it is called `board`.

    An observation may hold anything, so it must also have pieces and appear in the game's diagram.
    """
    if board.planes[0].field.name == "observation":
        return bool(board.naming and board.own_diagram and board.owners)
    return bool(board.naming or board.planes[0].field.name == "board")
