"""Features that are plain Python functions of a position, as Python runs them."""

import math
from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np

from boardlearn_envs import Game, Move, Position, UserCodeError
from boardlearn_envs.kernels.rules import PLAYING, Floats, States

Function = Callable[[Position], float]


def python_columns(game: Game, functions: Sequence[Function], states: States, turns: bool) -> Floats:
    """The functions' values, with a row for each state and a column for each function.

    No function is called on a finished board, whose row stays zero. If the board `turns`, the second colour's
    boards are shown as if the first were to move on them.
    """
    X = np.zeros((len(states), len(functions)))
    rows = np.flatnonzero(game.statuses(states) >= PLAYING)
    for row, state in zip(rows.tolist(), states[rows].tolist(), strict=True):
        position = shown(game, state, turns)
        X[row] = [number_from(function, position) for function in functions]
    return X


def shown(game: Game, state: Sequence[int], turns: bool) -> Position:
    return Position(game, (*state[:-1], 0) if turns else tuple(state))


def number_from(function: Function, position: Position) -> float:
    try:
        number = function(position)
    except Exception as error:
        raise UserCodeError.of(function, position.game.describe(position.state), error) from error
    if not (isinstance(number, int | float | Real | np.bool_) and math.isfinite(number)):
        cause = f"must return a finite number, not {number!r:.60}"
        if isinstance(number, Move):
            cause += ". To choose moves, give an object with choose(position)"
        raise UserCodeError.of(function, position.game.describe(position.state), cause)
    return number


def name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)
