"""What the engine remembers, in one array of words: counters, its path, move ordering and transpositions."""

import numpy as np

from boardlearn_envs.jit import inline
from boardlearn_envs.jit.bits import shift_down
from boardlearn_envs.randomness import mix, scramble
from boardlearn_envs.rules import Ints, State

MAX_HEIGHT = 120  # plies below the root
PAST = 128  # boards before the root that are checked for repetition
HISTORY_BITS = 12

MATE = 1 << 43  # the score of a win at the root
DECIDED = MATE - 1024  # beyond this, a score counts the plies to the game's end

NODES, NEXT_CHECK, LIMIT, STOPPED, ROOT_MOVE = range(5)
PATH = 8 + PAST  # the key of the board at each height, with the game's past below it
HISTORY = PATH + MAX_HEIGHT
TABLE = HISTORY + (1 << HISTORY_BITS)

LOWER, UPPER = 1, 2  # what a stored score bounds; both if it is exact
_HISTORY_LIMIT = 1 << 14


def memory_for(nodes: int) -> int:
    """Words for a search of about this many nodes a move: at most 64 MB."""
    return TABLE + (2 << min(max(nodes.bit_length(), 8), 22))


@inline
def key_of(state: State) -> int:
    own, foes, more, colour = state
    return mix(own ^ 0x243F6A8885A308D3) ^ mix(foes ^ 0x13198A2E03707344) ^ mix(more ^ colour << 62) ^ colour


@inline
def _slot(memory: Ints, key: int) -> int:
    """An entry is two words: the key, then score, depth, move and bound. Two entries share a slot."""
    return TABLE + (key & len(memory) - TABLE - 4)


@inline
def _decided_for(score: int) -> int:
    return (score > DECIDED) - (score < -DECIDED)


@inline
def recall(memory: Ints, key: int, height: int) -> tuple[int, int, int, int]:
    """The score, its depth, the best move's index or −1, and the bound, which is 0 if the board is new."""
    slot = _slot(memory, key)
    entry = memory[slot + 1] if memory[slot] == key else memory[slot + 3] if memory[slot + 2] == key else 0
    score = entry >> 19
    return score - height * _decided_for(score), entry >> 11 & 255, (entry >> 2 & 511) - 1, entry & 3


@inline
def remember(memory: Ints, key: int, height: int, score: int, depth: int, move: int, bound: int) -> None:
    """A slot's first entry keeps the deeper result, but now and then gives way, so old ones wear out."""
    slot = _slot(memory, key)
    if memory[slot] != key:
        if depth < (memory[slot + 1] >> 11 & 255) and memory[NODES] & 7:
            slot += 2
        else:
            memory[slot + 2], memory[slot + 3] = memory[slot], memory[slot + 1]
    score += height * _decided_for(score)  # a win is stored as so many plies from here, not from the root
    memory[slot], memory[slot + 1] = key, score << 19 | depth << 11 | move + 1 << 2 | bound


@inline
def _history(state: State, move: int) -> np.uint64:
    return np.uint64(HISTORY + shift_down(scramble(move << 1 | state[3]), 64 - HISTORY_BITS))


@inline
def standing(memory: Ints, state: State, move: int) -> int:
    """How well this move has lately done on any board. It is never negative."""
    history: int = memory[_history(state, move)]
    return 2 * _HISTORY_LIMIT + history


@inline
def credit(memory: Ints, state: State, move: int, depth: int, refuted: bool) -> None:
    """Raises a move that refuted the one before it, and lowers one that did not. Old credit fades."""
    slot, size = _history(state, move), min(16 * depth * depth, 2000)
    memory[slot] += (size if refuted else -size) - memory[slot] * size // _HISTORY_LIMIT
