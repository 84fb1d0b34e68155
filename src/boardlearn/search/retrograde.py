"""Retrograde analysis: list every board that can follow a position, and work back from the final ones.

A board's score, for its mover, is 0 for a draw. A win by some points in some plies is
`points * POINT - plies`, and such a loss is the negative of that. So the mover wants the highest score.
"""

from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import NDArray

from boardlearn.search.clock import CLOCK_ADDRESS, read_clock
from boardlearn.search.transpositions import key_of
from boardlearn_envs.jit import inline, kernel, prefetch, stack_array
from boardlearn_envs.rules import (
    MAX_MOVES,
    PLAYING,
    Ints,
    Rules,
    State,
    States,
    legal_moves,
    load,
    move_buffer,
    play,
    status,
    store,
)

Numbers = NDArray[np.int32]

NUMBER_BITS = 24  # of a board's number
POINT = 1 << NUMBER_BITS  # more than any number of plies, since best play passes no board twice
MAX_LINKS = 120_000_000  # moves among the boards that are solved together; each takes 8 bytes meanwhile
ABSENT = -1
_NO_EXIT = -(1 << 62)
_BETWEEN_TICKS = (1 << 12) - 1  # a mask for a count of boards
_board_buffer = stack_array(int64, MAX_MOVES, 4)


class Table(NamedTuple):
    """Boards, numbered in the order in which they were found, with their scores."""

    states: States
    scores: Ints
    slots: Numbers
    """A hash table of the boards' numbers, each plus one so that 0 is an empty slot."""

    @classmethod
    def with_room(cls, boards: int) -> "Table":
        slots = np.zeros(1 << (3 * boards // 2).bit_length(), np.int32)
        return cls(np.empty((boards, 4), np.int64), np.empty(boards, np.int64), slots)


class _Links(NamedTuple):
    """For the nth new board, `boards[offsets[n] : offsets[n + 1]]` are its children, or else its parents."""

    offsets: Numbers
    boards: Numbers


def extend(rules: Rules, table: Table, solved: int, root: State) -> int | None:
    """Adds and scores `root` and all that can follow it, in a table whose first `solved` boards have scores.

    Gives the number of boards, or None if they do not fit. The table is then spoiled, as it is by Ctrl-C.
    """
    room = len(table.scores) - solved
    children = _Links(
        np.empty(room + 1, np.int32), np.empty(min(room * rules.most_moves, MAX_LINKS), np.int32)
    )
    count = _explore(rules, table, solved, root, children, CLOCK_ADDRESS)
    if count == ABSENT:
        return None
    scores, new = table.scores[solved:count], count - solved
    unanswered = np.diff(children.offsets[: new + 1]) + (scores != _NO_EXIT)
    parents = _Links(np.zeros(new + 1, np.int32), np.empty(children.offsets[new], np.int32))
    _reverse(children, parents, CLOCK_ADDRESS)
    del children

    exits = np.flatnonzero((scores != _NO_EXIT) & (scores != 0))
    exits |= np.abs(scores[exits]) << NUMBER_BITS
    exits.sort()
    _work_back(parents, exits, unanswered, scores, np.empty(new, np.int32), CLOCK_ADDRESS)
    scores[unanswered > 0] = 0  # neither side can force a win
    return count


@inline
def one_ply_earlier(score: int) -> int:
    """The score of a move that leads to a board with this score."""
    return -score + (score > 0) - (score < 0)


@inline
def _first_slot(table: Table, state: State) -> int:
    return key_of(state) & (len(table.slots) - 1)


@inline
def _find(table: Table, state: State, slot: int) -> int:
    """The slot, from this one on, that holds a board or would hold it."""
    while table.slots[slot] and load(table.states, table.slots[slot] - 1) != state:
        slot = (slot + 1) & (len(table.slots) - 1)
    return slot


@kernel
def number_of(table: Table, state: State) -> int:
    """A board's number, or ABSENT."""
    number: int = table.slots[_find(table, state, _first_slot(table, state))] - 1
    return number


@kernel
def _explore(rules: Rules, table: Table, solved: int, root: State, children: _Links, clock: int) -> int:
    """Adds the new boards breadth first, and links them. Gives the number of boards, or ABSENT if too many.

    A new board's score is for now that of its exit, if it has one: its result if it is final, or else its
    best move to a board that was solved before.
    """
    if solved == len(table.scores):
        return ABSENT
    moves, slots, following = move_buffer(rules.most_moves), move_buffer(rules.most_moves), _board_buffer()
    store(table.states, solved, root)
    table.slots[_find(table, root, _first_slot(table, root))] = solved + 1
    board, count, links, children.offsets[0] = solved, solved + 1, 0, 0
    while board < count:
        if (board & _BETWEEN_TICKS) == 0:
            read_clock(clock)
        state = load(table.states, board)
        condition = status(rules, state)
        best = condition * POINT if condition < PLAYING else _NO_EXIT
        replies = 0 if condition < PLAYING else legal_moves(rules, state, moves)
        # The table is far larger than the cache, so all the moves' boards are fetched at once.
        for i in range(replies):
            store(following, i, play(rules, state, moves[i]))
            slots[i] = _first_slot(table, load(following, i))
            prefetch(table.slots, slots[i])
        for i in range(replies):
            prefetch(table.states, table.slots[slots[i]] - 1)
        for i in range(replies):
            after = load(following, i)
            slot = _find(table, after, slots[i])
            if table.slots[slot] == 0:
                if count == len(table.scores):
                    return ABSENT
                store(table.states, count, after)
                count += 1
                table.slots[slot] = count
            child = table.slots[slot] - 1
            if child < solved:
                best = max(best, one_ply_earlier(table.scores[child]))
            elif links == len(children.boards):
                return ABSENT
            else:
                children.boards[links] = child - solved
                links += 1
        table.scores[board] = best
        board += 1
        children.offsets[board - solved] = links
    return count


@kernel
def _reverse(children: _Links, parents: _Links, clock: int) -> None:
    """A counting sort of the links by the board that they lead to. The parents' offsets begin as zeros."""
    offsets, boards = parents.offsets, len(parents.offsets) - 1
    for link in range(len(parents.boards)):
        if (link & _BETWEEN_TICKS) == 0:
            read_clock(clock)
        offsets[children.boards[link]] += 1
    for board in range(boards):
        offsets[board + 1] += offsets[board]
    for board in range(boards):
        if (board & _BETWEEN_TICKS) == 0:
            read_clock(clock)
        for link in range(children.offsets[board], children.offsets[board + 1]):
            child = children.boards[link]
            offsets[child] -= 1
            parents.boards[offsets[child]] = board


@inline
def _answer(unanswered: Numbers, board: int, score: int) -> bool:
    """Notes the score of one of a board's moves. True if that settles the board, which then has this score.

    Scores come largest in size first. So the first win is the best move, and the last loss is the least bad.
    """
    if unanswered[board] == 0:
        return False
    unanswered[board] = 0 if score > 0 else unanswered[board] - 1
    return bool(unanswered[board] == 0)


@kernel
def _work_back(
    parents: _Links, exits: Ints, unanswered: Numbers, scores: Ints, queue: Numbers, clock: int
) -> None:
    """Scores every board that is won or lost, which leaves none of its moves unanswered.

    Each of the sorted `exits` is the size of a score above a board's number. The queue holds the boards
    that are settled. Each step takes from whichever of the two has the score of larger size.
    """
    head, tail, left = 0, 0, len(exits)
    while head < tail or left:
        if ((head - left) & _BETWEEN_TICKS) == 0:
            read_clock(clock)
        score = one_ply_earlier(scores[queue[head]]) if head < tail else 0
        if left and (exits[left - 1] >> NUMBER_BITS) > abs(score):
            left -= 1
            board = exits[left] & (POINT - 1)
            if _answer(unanswered, board, scores[board]):
                queue[tail] = board
                tail += 1
            continue
        for link in range(parents.offsets[queue[head]], parents.offsets[queue[head] + 1]):
            board = parents.boards[link]
            if _answer(unanswered, board, score):
                scores[board], queue[tail] = score, board
                tail += 1
        head += 1
