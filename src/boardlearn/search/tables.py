"""What the engine keeps in its agent's memory: counters, its path, the history table and transpositions.

The history table scores moves by the cutoffs that they lately caused, so that good ones are tried early. The
transposition table has what was found out about boards that may come again. Each of its entries is two words:
the board's key, and a word that packs the score, depth, best move and bound, in that order. Two entries share
a bucket.
"""

import numpy as np

from boardlearn_envs.kernels.randomness import scramble
from boardlearn_envs.kernels.rules import MOVE_BITS, Ints
from boardlearn_jit import inline
from boardlearn_jit.bits import shift_down

MAX_HEIGHT = 120  # plies below the root
PAST = 128  # boards before the root that are checked for repetition
HISTORY_BITS = 12
ESTIMATES_KEPT = 1 << 12

NODES, NEXT_CHECK, LIMIT, STOPPED, ROOT_MOVE, DEPTH = range(1, 7)  # word 0 is every agent's WORK
PATH = 8 + PAST  # PATH + h has the key of the board at height h. The game's past lies before PATH.
HISTORY = PATH + MAX_HEIGHT
ESTIMATES = HISTORY + (1 << HISTORY_BITS)  # a cache of pairs: a board's key, and its Ṽ in grains
TABLE = ESTIMATES + 2 * ESTIMATES_KEPT
_LIMIT = 1 << 14  # a move's history stays within about ± this

LOWER, UPPER = 1, 2  # which kind of bound a stored score is. An exact score is both.
EXACT = LOWER | UPPER

_MOVE_SHIFT, _MOVE_MASK = 2, (2 << MOVE_BITS) - 1  # a move's index is stored plus one, so that 0 means none
_DEPTH_SHIFT, _DEPTH_MASK = _MOVE_SHIFT + MOVE_BITS + 1, 255
_SCORE_SHIFT = _DEPTH_SHIFT + 8

MATE = 1 << (62 - _SCORE_SHIFT)  # the score of a win at the root
DECIDED = MATE - 1024  # beyond this, a score counts the plies to the game's end


def memory_for(nodes: int) -> int:
    """Words for a search of about this many nodes a move: at most 64 MB."""
    return TABLE + (2 << min(max(nodes.bit_length(), 8), 22))


@inline
def _slot(state: Ints, move: int) -> np.uint64:
    return np.uint64(HISTORY + shift_down(scramble((move << 1) | state[-1]), 64 - HISTORY_BITS))


@inline
def history_score(memory: Ints, state: Ints, move: int) -> int:
    """A move's score in the history table, shifted so that it is never negative."""
    score: int = memory[_slot(state, move)]
    return 2 * _LIMIT + score


@inline
def update_history(memory: Ints, state: Ints, move: int, depth: int, cut_off: bool) -> None:
    """Raises a move that caused a cutoff, and lowers one that was tried in vain. Old results fade."""
    slot, size = _slot(state, move), min(16 * depth * depth, 2000)
    memory[slot] += (size if cut_off else -size) - memory[slot] * size // _LIMIT


@inline
def _bucket(memory: Ints, key: int) -> int:
    return TABLE + (key & (len(memory) - TABLE - 4))


@inline
def _winner(score: int) -> int:
    """+1 if the score is a win, −1 if it is a loss, and else 0."""
    return (score > DECIDED) - (score < -DECIDED)


@inline
def _depth(entry: int) -> int:
    return (entry >> _DEPTH_SHIFT) & _DEPTH_MASK


@inline
def probe(memory: Ints, key: int, height: int) -> tuple[int, int, int, int]:
    """The score, its depth, the best move's index or −1, and the bound, which is 0 if the board is new."""
    slot = _bucket(memory, key)
    entry = memory[slot + 1] if memory[slot] == key else memory[slot + 3] if memory[slot + 2] == key else 0
    score, move = entry >> _SCORE_SHIFT, ((entry >> _MOVE_SHIFT) & _MOVE_MASK) - 1
    return score - height * _winner(score), _depth(entry), move, entry & EXACT


@inline
def store(memory: Ints, key: int, height: int, score: int, depth: int, move: int, bound: int) -> None:
    """Stores a search's result in the transposition table.

    A bucket's first entry keeps the deeper result. About one time in eight it is replaced anyway, so that old
    results do not stay for ever.
    """
    slot = _bucket(memory, key)
    if memory[slot] != key:
        if depth < _depth(memory[slot + 1]) and memory[NODES] & 7:
            slot += 2
        else:
            memory[slot + 2], memory[slot + 3] = memory[slot], memory[slot + 1]
    score += height * _winner(score)  # a win is stored as so many plies from here, not from the root
    memory[slot] = key
    memory[slot + 1] = (score << _SCORE_SHIFT) | (depth << _DEPTH_SHIFT) | ((move + 1) << _MOVE_SHIFT) | bound
