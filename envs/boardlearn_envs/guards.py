"""Holding a user's rules, on every board, to what the kernels take on trust."""

from collections.abc import Callable
from typing import Any, NoReturn

from numba import int64, void

from boardlearn_envs.jit import inline
from boardlearn_envs.rules import PLAYING, Ints, State
from boardlearn_envs.states import Form


def counting_checked(
    form: Form, legal_moves: Any, status: Any, most_moves: int, error: Callable[[State, str], Exception]
) -> Any:
    """A `legal_moves` that raises an `error` for a count that could crash a kernel."""

    def refuse(state: State, count: int) -> NoReturn:
        if count:
            raise error(
                state, f"must return the number of moves that it wrote, up to {most_moves}, not {count}"
            )
        raise error(state, "finds no move, so status() must say LOST, DRAWN or WON. A pass must be a move")

    refusal = form.interface(void, int64).link(refuse)

    def checked(state: State, moves: Ints) -> int:
        count: int = legal_moves(state, moves)
        if not 0 <= count <= len(moves) or (count == 0 and status(state) >= PLAYING):
            refusal(state, count)
        return count

    return inline(checked)
