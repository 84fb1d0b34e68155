"""The history heuristic: a move that has lately caused cutoffs on other boards is tried early."""

import numpy as np

from boardlearn.search.memory import HISTORY, HISTORY_BITS
from boardlearn_envs.jit import inline
from boardlearn_envs.jit.bits import shift_down
from boardlearn_envs.randomness import scramble
from boardlearn_envs.rules import Ints, State

_LIMIT = 1 << 14


@inline
def _slot(state: State, move: int) -> np.uint64:
    return np.uint64(HISTORY + shift_down(scramble((move << 1) | state[3]), 64 - HISTORY_BITS))


@inline
def history_score(memory: Ints, state: State, move: int) -> int:
    """It is never negative."""
    score: int = memory[_slot(state, move)]
    return 2 * _LIMIT + score


@inline
def update_history(memory: Ints, state: State, move: int, depth: int, cut_off: bool) -> None:
    """Raises a move that caused a cutoff, and lowers one that was tried in vain. Old results fade."""
    slot, size = _slot(state, move), min(16 * depth * depth, 2000)
    memory[slot] += (size if cut_off else -size) - memory[slot] * size // _LIMIT
