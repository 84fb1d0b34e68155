"""Features that are plain Python functions of a position: compiled where that agrees with Python."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Real
from types import FunctionType
from typing import Any

import numba
import numpy as np

from boardlearn_envs import CompileError, Game, Move, Position, UserCodeError
from boardlearn_envs.jit import inline
from boardlearn_envs.jit.plain import MOST_REFERRED, Sources
from boardlearn_envs.plain_positions import compiled_on_states
from boardlearn_envs.rules import PLAYING, Floats, State, States

Function = Callable[[Position], float]
Fill = Callable[[State, Floats], None]


def python_columns(game: Game, functions: Sequence[Function], states: States, turns: bool) -> Floats:
    """A column for each function. No function is asked about a finished board, whose row stays zero.

    If the board `turns`, the second colour's boards are shown as if the first were to move on them.
    """
    X = np.zeros((len(states), len(functions)))
    rows = np.flatnonzero(game.statuses(states) >= PLAYING)
    for row, state in zip(rows.tolist(), states[rows].tolist(), strict=True):
        position = _shown(game, state, turns)
        X[row] = [_number_from(function, position) for function in functions]
    return X


def _shown(game: Game, state: Sequence[int], turns: bool) -> Position:
    return Position(game, (*state[:-1], 0) if turns else tuple(state))


def _number_from(function: Function, position: Position) -> float:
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


def compiled_columns(game: Game, functions: Sequence[Function], turns: bool, sources: Sources) -> Fill:
    """The same for one board, for kernels. It raises a CompileError that names the first obstacle."""
    fill, status = _nothing, game.linkable[2]
    for column, function in enumerate(functions):
        fill = _followed_by(fill, _linked(game, function, turns, sources), column)

    def fill_unless_finished(state: State, x: Floats) -> None:
        if status(state) >= PLAYING:
            fill(state, x)

    return inline(fill_unless_finished)


@inline
def _nothing(state: State, x: Floats) -> None:
    pass


def _followed_by(earlier: Fill, function: Callable[[State], float], column: int) -> Any:
    def fill(state: State, x: Floats) -> None:
        earlier(state, x)
        x[column] = function(state)

    return inline(fill)


def _linked(game: Game, function: Function, turns: bool, sources: Sources) -> Any:
    """Where the machine code raises an error, Python is asked, and has the answer or the words."""
    if not isinstance(function, FunctionType):
        raise CompileError(f"{function!r:.60} is no plain function")
    place = f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise CompileError("NUMBA_DISABLE_JIT is set")

    def in_python(state: Any) -> float:
        return float(_number_from(function, _shown(game, list(map(int, state)), turns)))

    compiled, referred = compiled_on_states(function, game, sources, turns, place), 0
    boards = game.probe.boards.view()
    boards.flags.writeable = False
    for state in map(tuple, boards.tolist()) if game.form.words == 4 else boards:
        answer = truth = math.nan
        with suppress(Exception):
            answer = compiled(state)
        with suppress(UserCodeError):
            truth = in_python(state)
        referred += math.isnan(answer) and not math.isnan(truth)
        if not (math.isnan(answer) or math.isclose(answer, truth, rel_tol=1e-9, abs_tol=1e-12)):
            raise CompileError(f"{place}: {function.__name__}() gives other answers when it is compiled")
    if referred > MOST_REFERRED * len(boards):
        raise CompileError(f"{place}: {function.__name__}() often fails when it is compiled")
    return game.form.interface(numba.float64).link(in_python, attempt=compiled)
