"""Plain Python features for kernels: machine code where the compiler is exact, and elsewhere Python."""

import math
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numba

from boardlearn.value.compiled_positions import CompiledFunction
from boardlearn.value.plain import Function, name_of, number_from, shown
from boardlearn_envs import CompileError, Game
from boardlearn_envs.compiler.code import DONE
from boardlearn_envs.compiler.dependencies import Dependencies
from boardlearn_envs.compiler.program import require_it_seldom_gives_up
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.trust import Trust
from boardlearn_envs.kernels.rules import PLAYING, Floats, State, States
from boardlearn_envs.objects.class_game import ClassGame
from boardlearn_jit import inline

Fill = Callable[[State, Floats], None]


class CompiledColumns:
    """Plain functions, compiled so that kernels can call them.

    `fill(state, x)` writes each function's value for one board. If they cannot be compiled, `fill` is None
    and `obstacle` says why.
    """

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
            raise CompileError(f"{function!r:.60} is not a plain function")
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise CompileError("NUMBA_DISABLE_JIT is set")
        code = function.__code__
        place = f"{code.co_filename}, line {code.co_firstlineno}: {function.__name__}()"
        return CompiledFunction(function, self.game, sources, self.turns, place)

    def _in_python(self, function: Function, state: Any) -> float:
        return float(number_from(function, shown(self.game, list(map(int, state)), self.turns)))

    def _compare(self, states: States) -> dict[Any, list[int]]:
        """Runs each compiled function on the states, and returns the statuses of each program.

        Raises a CompileError if the machine code gives an answer that differs from Python's.
        """
        statuses: dict[Any, list[int]] = {}
        if len(self.game.detours_to(states)):
            states = states[[not len(self.game.detours_to(state[None])) for state in states]]
        for function, compiled in zip(self.functions, self._compiled, strict=True):
            answers = list(map(compiled, states))
            statuses[compiled.program] = [status for status, _ in answers]
            for state, (status, number) in zip(states, answers, strict=True):
                if status != DONE:
                    continue
                # Not ==, since a sum of floats over a set depends on its order, which Python leaves open.
                if not math.isclose(number, self._in_python(function, state), abs_tol=1e-12):
                    raise CompileError(f"{compiled.program.place} gives other answers when it is compiled")
        return statuses

    def audit(self, states: States) -> None:
        """Falls back to Python from here on, if it disagrees with the machine code on any of these boards."""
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
        """The function, for kernels. If its machine code gives up, Python gives the result or the error."""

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


@inline
def _nothing(state: State, x: Floats) -> None:
    pass


def _followed_by(earlier: Fill, function: Callable[[State], float], column: int) -> Any:
    def fill(state: State, x: Floats) -> None:
        earlier(state, x)
        x[column] = function(state)

    return inline(fill)
