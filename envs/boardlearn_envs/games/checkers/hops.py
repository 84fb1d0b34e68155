"""A checkers move as a series of actions, each 4 × square + direction.

Squares count from 0 at the mover's own end of the board.
"""

from boardlearn_envs.games.checkers.rules import PATH_START, STEPS, WIDTH
from boardlearn_envs.kernels.rules import NO_MOVE, State
from boardlearn_jit import inline
from boardlearn_jit.bits import lowest_bit

ACTIONS = 32 * 4


@inline
def walk(move: int, hops: int) -> tuple[int, int, int, int]:
    """Follows a capture for some hops.

    Returns the bit where it began, the bit that it has reached, a mask of the pieces taken so far, and the
    direction of the next hop, or NO_MOVE after the last.
    """
    path, left = move >> WIDTH, 0
    while (path >> (2 * left)) >= 2 * PATH_START:
        left += 1
    start = at = (path >> (2 * left)) - PATH_START
    taken = 0
    for _ in range(hops):
        left -= 1
        step = STEPS[(path >> (2 * left)) & 3]
        taken |= 1 << (at + step)
        at += 2 * step
    return start, at, taken, (path >> (2 * left - 2)) & 3 if left else NO_MOVE


@inline
def action(state: State, move: int, hops: int) -> int:
    if move >> WIDTH:
        _, at, _, direction = walk(move, hops)
    else:
        at, to = lowest_bit(move & state[0]), lowest_bit(move & ~state[0])
        direction = NO_MOVE if hops else abs(to - at) - 4 + 2 * (to < at)
    return NO_MOVE if direction == NO_MOVE else 4 * (at - at // 9) + direction


@inline
def partway(state: State, move: int, hops: int) -> State:
    own, foes, kings, _ = state
    start, at, taken, _ = walk(move, hops)
    ends = (1 << start) ^ (1 << at)
    return own ^ ends, foes ^ taken, (kings & ~taken) ^ (ends if (kings >> start) & 1 else 0), 1 << at
