"""Features that are plain Python functions of a position."""

import math
from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np

from boardlearn_envs import Game, Move, Position, UserCodeError
from boardlearn_envs.rules import PLAYING, Floats, States

Function = Callable[[Position], float]


def names_of(functions: Sequence[Function]) -> list[str]:
    for function in functions:
        if not callable(function):
            raise TypeError(
                f"A feature is a function of a position, given by its bare name, not {function!r}."
            )
    return [getattr(function, "__name__", type(function).__name__) for function in functions]


def columns(game: Game, functions: Sequence[Function], states: States, turns: bool) -> Floats:
    """A column for each function. No function is asked about a finished board, whose row stays zero.

    If the board `turns`, the second colour's boards are shown as if the first were to move on them.
    """
    X = np.zeros((len(states), len(functions)))
    for row, (state, condition) in enumerate(
        zip(states.tolist(), game.statuses(states).tolist(), strict=True)
    ):
        if condition >= PLAYING:
            position = Position(game, (*state[:-1], 0) if turns else tuple(state))
            X[row] = [number_from(function, position) for function in functions]
    return X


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
