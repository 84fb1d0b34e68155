"""The rules for one board at a time, as Python holds it."""

from typing import Any

from numba import int64

from boardlearn_envs.kernels.rules import (
    Ints,
    Rules,
    chances,
    float_buffer,
    irreversible,
    legal_moves,
    move_buffer,
    move_follows,
    play,
    roll,
    status_after,
)
from boardlearn_envs.kernels.states import State, new_state
from boardlearn_jit import Interface, address_of, inline, struct_type
from boardlearn_jit.instructions import rows_of
from boardlearn_jit.tuples import OBJECT, as_tuple, direct, item, length, mapped, read

MOVE_ORDER = Interface(int64, int64, int64)
_move_order = MOVE_ORDER.call
RULES = struct_type(Rules)


@inline
def _list_in_order(rules: Rules, order: int, state: State, moves: Ints) -> int:
    board = read(state, new_state(length(state)))
    keys = move_buffer(rules.most_moves)
    count = legal_moves(rules, board, moves)
    for i in range(count if order else 0):
        move, key = moves[i], _move_order(order, (address_of(board), moves[i]))
        while i and keys[i - 1] > key:
            moves[i], keys[i] = moves[i - 1], keys[i - 1]
            i -= 1
        moves[i], keys[i] = move, key
    return count


@direct(RULES, int64, OBJECT)
def moves_in(rules: Rules, order: int, state: State) -> tuple[int, ...]:
    """The legal moves, sorted by the key function at the address `order`, or as listed if that is 0."""
    moves = move_buffer(rules.most_moves)
    return as_tuple(moves[: _list_in_order(rules, order, state, moves)])


@direct(RULES, int64, OBJECT, OBJECT)
def mapped_moves_in(rules: Rules, order: int, memo: Any, state: State) -> Any:
    """What the function of a `Memo` gives for each of `moves_in`."""
    moves = move_buffer(rules.most_moves)
    return mapped(memo, moves[: _list_in_order(rules, order, state, moves)])


@direct(RULES, OBJECT)
def chances_in(rules: Rules, state: State) -> tuple[float, ...]:
    probabilities = float_buffer(rules.most_rolls)
    for i in range(len(probabilities)):
        probabilities[i] = 0
    return as_tuple(probabilities[: chances(rules, read(state, new_state(length(state))), probabilities)])


@direct(RULES, OBJECT, int64)
def after_move(rules: Rules, state: State, move: int) -> tuple[State, bool]:
    """The state after a move, and whether the move was irreversible."""
    before, after = read(state, new_state(length(state))), new_state(length(state))
    play(rules, before, move, after)
    is_irreversible = irreversible(rules, before, move)
    return as_tuple(after), is_irreversible


@direct(RULES, OBJECT, int64)
def after_roll(rules: Rules, state: State, number: int) -> tuple[State, bool]:
    """The state after a roll, and whether the side that rolled now moves."""
    before, after = read(state, new_state(length(state))), new_state(length(state))
    roll(rules, before, number, after)
    follows = move_follows(rules, before, after)
    return as_tuple(after), follows


@direct(RULES, OBJECT, OBJECT)
def last_status(rules: Rules, earlier: tuple[State, ...], state: State) -> int:
    """The status of `state` under the draw rules, given the states since the last irreversible move."""
    now, words = length(earlier), length(state)
    recent = rows_of(new_state((now + 1) * words), words)
    for row in range(now + 1):
        read(item(earlier, row) if row < now else state, recent[row])
    return status_after(rules, recent, 0, now)
