"""Retrograde analysis: list every board that can follow a position, and work back from the final ones.

A board's score, for its mover, is 0 for a draw. A win by some points in some plies is
`points * POINT - plies`, and such a loss is the negative of that. So the mover wants the highest score.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boardlearn.search.clock import CLOCK_ADDRESS, read_clock_at_times
from boardlearn_envs.kernels.rules import PLAYING, Ints, Rules, States, legal_moves, move_buffer, play, status
from boardlearn_envs.kernels.states import are_equal, copy, key_of, sign
from boardlearn_jit import inline, kernel, prefetch

Numbers = NDArray[np.int32]

NUMBER_BITS = 24  # the bits in a board's number
POINT = 1 << NUMBER_BITS  # more than any number of plies, since best play passes no board twice
MAX_LINKS = 120_000_000  # the most moves among boards solved together. Each takes 8 bytes while solving.
ABSENT = -1
_NO_EXIT = -(1 << 62)


class Table(NamedTuple):
    """Boards, numbered in the order in which they were found, with their scores."""

    states: States
    scores: Ints
    slots: Numbers
    """A hash table of the boards' numbers, each plus one so that 0 is an empty slot."""

    @classmethod
    def with_room(cls, boards: int, words: int) -> "Table":
        slots = np.zeros(1 << (3 * boards // 2).bit_length(), np.int32)
        return cls(np.empty((boards, words), np.int64), np.empty(boards, np.int64), slots)


class _Links(NamedTuple):
    """The children of each new board, or else the parents of each.

    The links of the nth new board are `boards[offsets[n] : offsets[n + 1]]`. A link is twice a board's
    number, plus one if the same side moves on both boards.
    """

    offsets: Numbers
    boards: Numbers


def extend(rules: Rules, table: Table, solved: int, root: Ints) -> int | None:
    """Adds `root` and every board that can follow it to the table, and scores them.

    The table's first `solved` boards already have scores. Returns the new number of boards, or None if they
    do not fit. After None, or after Ctrl-C, the table is spoiled and must not be used.
    """
    room = len(table.scores) - solved
    children = _Links(
        np.empty(room + 1, np.int32), np.empty(min(room * rules.most_moves, MAX_LINKS), np.int32)
    )
    following = np.empty((rules.most_moves, len(root)), np.int64)
    count = _explore(rules, table, solved, root, children, following, CLOCK_ADDRESS)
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
def one_ply_earlier(score: int, side: int) -> int:
    """The score of a move that leads to a board with this score and this `sign`."""
    return side * (score - (score > 0) + (score < 0))


@inline
def _first_slot(table: Table, state: Ints) -> int:
    return key_of(state) & (len(table.slots) - 1)


@inline
def _find(table: Table, state: Ints, slot: int) -> int:
    """The slot, from this one on, that holds a board or would hold it."""
    while table.slots[slot] and not are_equal(table.states[np.uint32(table.slots[slot] - 1)], state):
        slot = (slot + 1) & (len(table.slots) - 1)
    return slot


@kernel
def number_of(table: Table, state: Ints) -> int:
    """A board's number, or ABSENT."""
    number: int = table.slots[_find(table, state, _first_slot(table, state))] - 1
    return number


@kernel
def _explore(
    rules: Rules, table: Table, solved: int, root: Ints, children: _Links, following: States, clock: int
) -> int:
    """Adds the new boards breadth first, and links them. Gives the number of boards, or ABSENT if too many.

    For now, a new board is given the score of its *exit*: its result if it is final, or else the score of its
    best move to a board that was solved earlier. A board with neither gets _NO_EXIT.
    """
    if solved == len(table.scores):
        return ABSENT
    moves, slots = move_buffer(rules.most_moves), move_buffer(rules.most_moves)
    copy(root, table.states[solved])
    table.slots[_find(table, root, _first_slot(table, root))] = solved + 1
    board, count, links, children.offsets[0] = solved, solved + 1, 0, 0
    while board < count:
        read_clock_at_times(clock, board)
        state = table.states[board]
        condition = status(rules, state)
        best = condition * POINT if condition < PLAYING else _NO_EXIT
        replies = 0 if condition < PLAYING else legal_moves(rules, state, moves)
        # The table is far larger than the cache, so all the moves' boards are fetched at once.
        for i in range(replies):
            play(rules, state, moves[i], following[i])
            slots[i] = _first_slot(table, following[i])
            prefetch(table.slots, slots[i])
        for i in range(replies):
            prefetch(table.states, table.slots[slots[i]] - 1)
        for i in range(replies):
            after = following[i]
            slot = _find(table, after, slots[i])
            if table.slots[slot] == 0:
                if count == len(table.scores):
                    return ABSENT
                copy(after, table.states[count])
                count += 1
                table.slots[slot] = count
            child = table.slots[slot] - 1
            if child < solved:
                best = max(best, one_ply_earlier(table.scores[child], sign(state, after)))
            elif links == len(children.boards):
                return ABSENT
            else:
                children.boards[links] = 2 * (child - solved) + (sign(state, after) > 0)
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
        read_clock_at_times(clock, link)
        offsets[children.boards[link] >> 1] += 1
    for board in range(boards):
        offsets[board + 1] += offsets[board]
    for board in range(boards):
        read_clock_at_times(clock, board)
        for link in range(children.offsets[board], children.offsets[board + 1]):
            child = children.boards[link] >> 1
            offsets[child] -= 1
            parents.boards[offsets[child]] = 2 * board + (children.boards[link] & 1)


@inline
def _answer(unanswered: Numbers, board: int, score: int) -> bool:
    """Notes the score of one of a board's moves. True if that settles the board, which then has this score.

    Scores arrive in falling order of absolute value. So the first win is the best move, and the last loss is
    the least bad.
    """
    if unanswered[board] == 0:
        return False
    unanswered[board] = 0 if score > 0 else unanswered[board] - 1
    return bool(unanswered[board] == 0)


@kernel
def _work_back(
    parents: _Links, exits: Ints, unanswered: Numbers, scores: Ints, queue: Numbers, clock: int
) -> None:
    """Scores every board that is won or lost, and sets its count of `unanswered` moves to 0.

    Each of the sorted `exits` packs a score's absolute value above a board's number. The queue holds the
    boards that are settled. Each step takes the next exit or the next queued board, whichever has the larger
    absolute score.
    """
    head, tail, left = 0, 0, len(exits)
    while head < tail or left:
        read_clock_at_times(clock, head - left)
        kept = one_ply_earlier(scores[queue[head]], 1) if head < tail else 0
        if left and (exits[left - 1] >> NUMBER_BITS) > abs(kept):
            left -= 1
            board = exits[left] & (POINT - 1)
            if _answer(unanswered, board, scores[board]):
                queue[tail] = board
                tail += 1
            continue
        for link in range(parents.offsets[queue[head]], parents.offsets[queue[head] + 1]):
            board, score = parents.boards[link] >> 1, kept if parents.boards[link] & 1 else -kept
            if _answer(unanswered, board, score):
                scores[board], queue[tail] = score, board
                tail += 1
        head += 1
