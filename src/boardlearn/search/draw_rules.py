"""Checks that a win which the solver found, ignoring the draw rules, comes before any of them applies.

The winner plays only its best moves, so no board comes twice from here on, whatever the defence. Two dangers
remain: the limit on reversible plies, and boards that the game has already had so often that one more visit
is a draw.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from boardlearn.search.clock import CLOCK_ADDRESS, read_clock_at_times
from boardlearn.search.retrograde import ABSENT, POINT, Numbers, Table, number_of, one_ply_earlier
from boardlearn_envs.kernels.rules import (
    MAX_PLIES,
    Ints,
    Rules,
    States,
    irreversible,
    legal_moves,
    move_buffer,
    play,
)
from boardlearn_envs.kernels.states import new_state, sign
from boardlearn_jit import kernel, recursive

_NO_LIMIT = 1 << 30


class Proof(NamedTuple):
    """What is known so far about whether each board's win is safe from the draw rules.

    That depends on `left`, the number of further reversible plies after which the game is drawn.
    """

    enough: Numbers
    """For each board, the least `left` with which its win is known to be safe, or 0 if none is known."""
    too_few: Numbers
    """For each board, the greatest `left` with which its win is known not to be safe."""
    limit: int
    """The value of `left` just after an irreversible move."""
    may_repeat: bool
    clock: int = CLOCK_ADDRESS

    @classmethod
    def after(cls, rules: Rules, table: Table, recent: States) -> "Proof":
        """A new proof for the boards that can follow a position with these `recent` boards."""
        enough, too_few = np.zeros((2, len(table.scores)), np.int32)
        may_repeat = False
        for state, times in Counter(map(tuple, recent.tolist())).items():
            if 0 < rules.repetitions <= times + 1 and (board := number_of(table, np.array(state))) != ABSENT:
                too_few[board], may_repeat = _NO_LIMIT, True
        return cls(enough, too_few, rules.reversible_plies or _NO_LIMIT, may_repeat)


@recursive
def _is_safe(rules: Rules, table: Table, proof: Proof, state: Ints, left: int) -> bool:
    board = number_of(table, state)
    score = table.scores[board]
    plies = -abs(score) % POINT
    if plies == 0:  # a result on the board comes before the draw rules
        return True
    if left <= proof.too_few[board] or plies > MAX_PLIES:
        return False
    # In a game with points, the loser may hold out for longer than `plies` by giving up more points.
    is_in_time = plies <= left and rules.most_points == 1 and not proof.may_repeat
    if is_in_time or 0 < proof.enough[board] <= left:
        return True
    read_clock_at_times(proof.clock, board)

    # The winner needs one best move that is safe, and the loser one move that is not.
    moves, after, is_winner = move_buffer(rules.most_moves), new_state(len(state)), score > 0
    safe = not is_winner
    for i in range(legal_moves(rules, state, moves)):
        play(rules, state, moves[i], after)
        if is_winner and one_ply_earlier(table.scores[number_of(table, after)], sign(state, after)) != score:
            continue
        later = proof.limit if irreversible(rules, state, moves[i]) else left - 1
        safe = _is_safe(rules, table, proof, after, later)
        if safe == is_winner:
            break
    if safe:
        proof.enough[board] = left
    else:
        proof.too_few[board] = left
    return safe


@kernel
def is_safe(rules: Rules, table: Table, proof: Proof, state: Ints, idle: int) -> bool:
    """Whether a won or lost board surely keeps its score, when it is reached by `idle` reversible plies."""
    return _is_safe(rules, table, proof, state, proof.limit - idle)
