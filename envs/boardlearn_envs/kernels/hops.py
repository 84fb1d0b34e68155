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
    """`action(state, move, hops)`: the move's next action after `hops` actions, or −1 if it is complete."""
    partway: Callable[[State, int, int], State]
    """`partway(state, move, hops)`: the board after the move's first `hops` actions.

    On a grid, its last word marks the piece that is moving.
    """
    orders: Callable[[State, tuple[int, int], Ints], int] | None = None
    """`orders(state, (move, hops), moves)`, for a game whose actions may come in several orders.

    It is needed where `legal_moves` does not list every order. For each action that can follow the first
    `hops` of `move`, it writes a whole move that goes on with that action, and it returns the number of these
    moves. Each must lead to the same board as one of the legal moves.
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
    """Writes moves, and gives their number. Each action that may come next continues at least one of them.

    `begun` is the move in progress, of which `made` actions have been taken.
    """
    if not hops.orders:
        return legal_moves(rules, state, moves)
    count: int = _orders(hops.orders, (address_of(state), (begun, made), moves))
    return min(count, len(moves))


@inline
def next_action(hops: HopAddresses, state: Ints, begun: int, made: int, move: int) -> int:
    """The action of `move` after `made` actions, or NO_MOVE if those differ from the actions of `begun`."""
    for hop in range(made):
        if action_of(hops, state, move, hop) != action_of(hops, state, begun, hop):
            return NO_MOVE
    return action_of(hops, state, move, made)


@inline
def as_listed(rules: Rules, hops: HopAddresses, state: Ints, move: int, moves: Ints) -> int:
    """The legal move that leads to the same board as `move`, whose actions may be in another order.

    `moves` is scratch space.
    """
    if not hops.orders:
        return move
    goal, after = new_state(len(state)), new_state(len(state))
    play(rules, state, move, goal)
    for listed in moves[: legal_moves(rules, state, moves)]:
        play(rules, state, listed, after)
        if are_equal(after, goal):
            return int(listed)
    raise ValueError("orders() gave a move that leads to a board that no legal move does.")


# The three functions above, as kernels that Python can call.
list_candidates, action_after, listed_move = kernel(candidates), kernel(next_action), kernel(as_listed)


@kernel
def board_after(hops: HopAddresses, state: Ints, move: int, made: int, board: Ints) -> None:
    """Writes the board in the middle of a move, with the mover's colour."""
    partway(hops, state, move, made, board)
    board[-1] = state[-1]
