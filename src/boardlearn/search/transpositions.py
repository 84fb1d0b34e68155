"""The transposition table: what the engine has found out about boards that it may meet again.

An entry is two words: the board's key, and then its score, depth, best move and bound, packed in that order.
Two entries share a bucket.
"""

from boardlearn.search.memory import NODES, TABLE
from boardlearn_envs.jit import inline
from boardlearn_envs.randomness import mix
from boardlearn_envs.rules import MOVE_BITS, Ints, State

LOWER, UPPER = 1, 2  # what a stored score bounds; both if it is exact
EXACT = LOWER | UPPER

_MOVE_SHIFT, _MOVE_MASK = 2, (2 << MOVE_BITS) - 1  # a move's index is stored plus one, so that 0 means none
_DEPTH_SHIFT, _DEPTH_MASK = _MOVE_SHIFT + MOVE_BITS + 1, 255
_SCORE_SHIFT = _DEPTH_SHIFT + 8

MATE = 1 << (62 - _SCORE_SHIFT)  # the score of a win at the root
DECIDED = MATE - 1024  # beyond this, a score counts the plies to the game's end


@inline
def key_of(state: State) -> int:
    a, b, c, colour = state
    return mix(a ^ 0x243F6A8885A308D3) ^ mix(b ^ 0x13198A2E03707344) ^ mix(c ^ (colour << 62)) ^ colour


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
    """A bucket's first entry keeps the deeper result, but now and then gives way, so old ones wear out."""
    slot = _bucket(memory, key)
    if memory[slot] != key:
        if depth < _depth(memory[slot + 1]) and memory[NODES] & 7:
            slot += 2
        else:
            memory[slot + 2], memory[slot + 3] = memory[slot], memory[slot + 1]
    score += height * _winner(score)  # a win is stored as so many plies from here, not from the root
    memory[slot] = key
    memory[slot + 1] = (score << _SCORE_SHIFT) | (depth << _DEPTH_SHIFT) | ((move + 1) << _MOVE_SHIFT) | bound
