"""Moves that take several actions, as a multiple jump does. Each action is a hop."""

from collections.abc import Callable
from typing import NamedTuple

import numba
from numba import int64

from boardlearn_envs.kernels.rules import NO_MOVE, Ints, Rules, State, legal_moves, play
from boardlearn_envs.kernels.states import are_equal, new_state, put_four
from boardlearn_jit import Interface, address_of, inline, kernel

MAX_HOPS = 64

ACTION = Interface(int64, int64, int64, int64)
PARTWAY = Interface(numba.types.UniTuple(int64, 4), int64, int64, int64)
ORDERS = Interface(int64, int64, numba.types.UniTuple(int64, 2), int64[::1])
_action, _partway, _orders = ACTION.call, PARTWAY.call, ORDERS.call


class Hops(NamedTuple):
    """For a game in which one move can take several actions."""

    action: Callable[[State, int, int], int]
    """`action(state, move, hops)`: the action that follows that many, or −1 if the move is complete."""
    partway: Callable[[State, int, int], State]
    """`partway(state, move, hops)`: the board after that many. On a grid, the last word marks the piece."""
    orders: Callable[[State, tuple[int, int], Ints], int] | None = None
    """`orders(state, (move, hops), moves)`, for actions that may come in other orders than `legal_moves` has.

    For each action that can follow the first `hops` of `move`, it writes a whole move that goes on so. It
    returns their number. Each must lead to the same board as one of the legal moves.
    """


class HopAddresses(NamedTuple):
    """The functions of `Hops` as kernels take them. Zero means that the game has no such function."""

    action: int
    partway: int
    orders: int


@inline
def action_of(hops: HopAddresses, state: Ints, move: int, made: int) -> int:
    if hops.action:
        action: int = _action(hops.action, (address_of(state), move, made))
        return action
    return NO_MOVE if made else move


@inline
def partway(hops: HopAddresses, state: Ints, move: int, made: int, board: Ints) -> None:
    put_four(_partway(hops.partway, (address_of(state), move, made)), board)


@inline
def candidates(rules: Rules, hops: HopAddresses, state: Ints, begun: int, made: int, moves: Ints) -> int:
    """Writes moves among which is a way to go on with each action that is allowed, and gives their number."""
    if not hops.orders:
        return legal_moves(rules, state, moves)
    count: int = _orders(hops.orders, (address_of(state), (begun, made), moves))
    return min(count, len(moves))


@inline
def next_action(hops: HopAddresses, state: Ints, begun: int, made: int, move: int) -> int:
    """The action with which a move goes on, or NO_MOVE unless its first `made` are those of `begun`."""
    for hop in range(made):
        if action_of(hops, state, move, hop) != action_of(hops, state, begun, hop):
            return NO_MOVE
    return action_of(hops, state, move, made)


@inline
def as_listed(rules: Rules, hops: HopAddresses, state: Ints, move: int, moves: Ints) -> int:
    """The legal move that leads to the same board as this order of its actions. `moves` is room."""
    if not hops.orders:
        return move
    goal, after = new_state(len(state)), new_state(len(state))
    play(rules, state, move, goal)
    for listed in moves[: legal_moves(rules, state, moves)]:
        play(rules, state, listed, after)
        if are_equal(after, goal):
            return int(listed)
    raise ValueError("orders() gave a move that leads to a board that no legal move does.")


# The same, for Python.
list_candidates, action_after, listed_move = kernel(candidates), kernel(next_action), kernel(as_listed)


@kernel
def board_after(hops: HopAddresses, state: Ints, move: int, made: int, board: Ints) -> None:
    """Writes the board in the middle of a move, with the mover's colour."""
    partway(hops, state, move, made, board)
    board[-1] = state[-1]
