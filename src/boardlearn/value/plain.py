"""Features that are plain Python functions of a position: compiled where the compiler is exact for them."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from types import FunctionType
from typing import Any

import numba
import numpy as np

from boardlearn.value.compiled_positions import CompiledFunction
from boardlearn_envs import CompileError, Game, Move, Position, UserCodeError
from boardlearn_envs.compiler.code import DONE
from boardlearn_envs.compiler.dependencies import Dependencies
from boardlearn_envs.compiler.program import require_it_seldom_gives_up
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.kernels.rules import PLAYING, Floats, State, States
from boardlearn_envs.objects.class_game import ClassGame
from boardlearn_jit import inline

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


class CompiledColumns:
    """The same for one board, for kernels. `fill` is None if there is an `obstacle`."""

    def __init__(self, game: Game, functions: Sequence[Function], turns: bool, sources: Sources) -> None:
        self.game, self.functions, self.turns = game, functions, turns
        self.fill: Fill | None = None
        self.obstacle: str | None = None
        # A feature may call the methods of its game's class.
        code = (*functions, game.referee.rules) if isinstance(game, ClassGame) else tuple(functions)
        self.trust = Trust(" or ".join(map(name_of, functions)), Dependencies(code))
        try:
            self._compiled = [self._compile(function, sources) for function in functions]
            require_it_seldom_gives_up(self._compare(game.probe.boards))
            self.trust.grant()
            self.fill = self._linked()
        except CompileError as error:
            self.obstacle = str(error).removesuffix(".")

    def _compile(self, function: Function, sources: Sources) -> CompiledFunction:
        if not isinstance(function, FunctionType):
            raise CompileError(f"{function!r:.60} is no plain function")
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise CompileError("NUMBA_DISABLE_JIT is set")
        place = (
            f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}: {function.__name__}()"
        )
        return CompiledFunction(function, self.game, sources, self.turns, place)

    def _in_python(self, function: Function, state: Any) -> float:
        return float(_number_from(function, _shown(self.game, list(map(int, state)), self.turns)))

    def _compare(self, states: States) -> dict[Any, list[int]]:
        """Each program's statuses. Python is asked wherever the machine code has an answer."""
        statuses: dict[Any, list[int]] = {}
        if len(self.game.detours_to(states)):
            states = states[[not len(self.game.detours_to(state[None])) for state in states]]
        for function, compiled in zip(self.functions, self._compiled, strict=True):
            answers = list(map(compiled, states))
            statuses[compiled.program] = [status for status, _ in answers]
            for state, (status, number) in zip(states, answers, strict=True):
                # Floats that are added over a set round by its order, which Python leaves open.
                if status == DONE and not math.isclose(
                    number, self._in_python(function, state), abs_tol=1e-12
                ):
                    raise CompileError(f"{compiled.program.place} gives other answers when it is compiled")
        return statuses

    def audit(self, states: States) -> None:
        """Has Python take over, if it values any of these boards otherwise."""
        try:
            if self.trust.holds:
                self._compare(states[self.game.statuses(states) >= PLAYING])
        except CompileError as error:
            self.trust.withdraw(str(error))

    def _linked(self) -> Fill:
        fill, status = _nothing, self.game.linked.functions[2]
        for column, (function, compiled) in enumerate(zip(self.functions, self._compiled, strict=True)):
            fill = _followed_by(fill, self._or_python(function, compiled), column)

        def fill_unless_finished(state: State, x: Floats) -> None:
            if status(state) >= PLAYING:
                fill(state, x)

        return inline(fill_unless_finished)

    def _or_python(self, function: Function, compiled: CompiledFunction) -> Callable[[State], float]:
        """Where the machine code gives up, Python is asked, and has the answer or the error."""

        def in_python(state: Any) -> float:
            number = self._in_python(function, state)
            if self.trust.holds:  # Python may have changed a constant
                self.trust.notice_changes()
            return number

        native, python = compiled.for_kernels(), self.game.form.interface(numba.float64).link(in_python)

        def number_of(state: State) -> float:
            status, number = native(state)
            return number if status == DONE else python(state)

        return inline(number_of)


def name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)


@inline
def _nothing(state: State, x: Floats) -> None:
    pass


def _followed_by(earlier: Fill, function: Callable[[State], float], column: int) -> Any:
    def fill(state: State, x: Floats) -> None:
        earlier(state, x)
        x[column] = function(state)

    return inline(fill)
