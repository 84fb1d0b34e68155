"""The book's way to choose a move: `max(moves, key=score)`, where equal moves are chosen by lot."""

import numpy as np

from boardlearn.search.agents import Agent
from boardlearn.search.evaluator import score_moves
from boardlearn_envs.kernels.randomness import Stream, below, scramble
from boardlearn_envs.kernels.rules import (
    GROUP,
    MAX_MOVES,
    MOVE_BITS,
    Floats,
    States,
    float_buffer,
    in_groups,
    move_buffer,
)
from boardlearn_jit import inline, select
from boardlearn_jit.bits import shift_down

_LOT_BITS = 12
_LOTS = np.random.PCG64(0).random_raw(MAX_MOVES + GROUP).view(np.int64)  # a random word for each move
_LOWEST_RANK = -(2**63)


@inline
def _rank(score: float, index: int, noise: int) -> int:
    """An integer that orders moves by score, and equal ones by lot. Its low bits are the move's index.

    The greatest of such integers is found with vector instructions, and no branch.
    Scores are cut to about eight digits.
    """
    bits: int = np.float64(score + 0.0).view(np.int64)  # type: ignore[assignment]
    ordered = (bits ^ shift_down(bits >> 63, 1)) >> (_LOT_BITS + MOVE_BITS)
    lot = shift_down(scramble(noise, _LOTS[np.uint64(index)]), 64 - _LOT_BITS)
    return (((ordered << _LOT_BITS) | lot) << MOVE_BITS) | index


@inline
def draw_noise(stream: Stream) -> int:
    """A random odd number, which decides among equal moves."""
    return 2 * below(stream, 1 << 31) + 1


@inline
def best_of(scores: Floats, count: int, noise: int) -> int:
    """The index of the highest of the first `count` scores. The array needs room for a whole last GROUP."""
    best = _LOWEST_RANK
    for i in range(in_groups(count, GROUP)):
        # The score is masked, not the rank: that would make LLVM branch, which costs a tenth of the loop.
        best = max(best, _rank(select(i < count, scores[i], -np.inf), i, noise))
    return best & (MAX_MOVES - 1)


@inline
def greedy(agent: Agent, recent: States, stream: Stream) -> tuple[int, float]:
    rules = agent.rules
    moves, scores = move_buffer(rules.most_moves + GROUP), float_buffer(rules.most_moves + GROUP)
    noise, count = draw_noise(stream), score_moves(agent.value, recent[-1], moves, scores)
    if count == 1:  # returning early lets the processor start on the next board without waiting for Ṽ
        return moves[0], scores[0]
    best = best_of(scores, count, noise)
    return moves[best], scores[best]
