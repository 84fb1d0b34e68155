"""English checkers on bitboards.

The mover always plays up the board, so no rule asks for the colour. The gaps at bits 8, 17 and 26 make
every diagonal step a shift by 4 or 5, and turning the board round is a reversal of its 35 bits.

      34  33  32  31        the mover's men are crowned here
    30  29  28  27
      25  24  23  22
    21  20  19  18
      16  15  14  13
    12  11  10   9
       7   6   5   4
     3   2   1   0

A move's low 35 bits are the squares that it changes. Above them a capture keeps its path: a leading 1, six
bits for the square that it leaves, and two for the direction of each jump.
"""

import numpy as np

from boardlearn_envs.kernels.rules import FORCED, LOST, PLAYING, UNCOUNTED, Ints, State
from boardlearn_jit import inline, recursive
from boardlearn_jit.bits import lowest_bit, popcount, reverse_bits

WIDTH = 35
SQUARES = ((1 << WIDTH) - 1) & ~((1 << 8) | (1 << 17) | (1 << 26))
CROWNING_ROW = 0b1111 << 31
STEPS = (4, 5, -4, -5)  # by direction; a man has the first two
PATH_START = 1 << 6
MOST_MOVES = 256

# For each bit of a word from `_steps`, the move that it stands for. The last is for a word with no bit left.
_STEP_AT = np.array([(1 | (1 << step)) << bit for step in (4, 5) for bit in range(32)] + [0], np.int64)


@inline
def turned(bits: int) -> int:
    return reverse_bits(bits, WIDTH)


@inline
def _jumpers(own: int, foes: int, kings: int, empty: int) -> int:
    """The mover's pieces that can capture."""
    up = (((empty >> 4) & foes) >> 4) | (((empty >> 5) & foes) >> 5)
    down = (((empty << 4) & foes) << 4) | (((empty << 5) & foes) << 5)
    return own & (up | (down & kings))


@inline
def capturable(up: int, down: int, prey: int, empty: int) -> int:
    """The pieces in `prey` that can be jumped at once. `up` and `down` are the attackers going each way."""
    from_below = ((up << 4) & (empty >> 4)) | ((up << 5) & (empty >> 5))
    from_above = ((down >> 4) & (empty << 4)) | ((down >> 5) & (empty << 5))
    return prey & (from_below | from_above)


@inline
def _ways(at: int, foes: int, empty: int, king: int) -> int:
    """A bit for each direction in which the piece on bit `at` can jump. A man on the last row has none."""
    up_4, up_5 = (foes >> 4) & (empty >> 8), (foes >> 5) & (empty >> 10)
    down_4, down_5 = (foes << 4) & (empty << 8), (foes << 5) & (empty << 10)
    up = ((up_4 >> at) & 1) | (((up_5 >> at) & 1) << 1)
    down = ((down_4 >> at) & 1) | (((down_5 >> at) & 1) << 1)
    return up | ((down << 2) & -king)


@recursive
def _add_jumps(at: int, move: int, foes: int, empty: int, king: int, moves: Ints, n: int) -> int:
    """Adds every way to finish a capture that has reached bit `at`, from which it can jump."""
    ways = _ways(at, foes, empty, king)
    while ways:
        direction = lowest_bit(ways)
        step = (4 + (direction & 1)) * (1 - (direction & 2))
        over, to = 1 << (at + step), at + 2 * step
        path = ((move >> WIDTH) << 2) | direction
        longer = (move & SQUARES) | over | (path << WIDTH)
        if _ways(to, foes ^ over, empty, king):
            n = _add_jumps(to, longer, foes ^ over, empty, king, moves, n)
        else:
            moves[np.uint64(n)] = longer ^ (1 << to)
            n += 1
        ways &= ways - 1
    return n


@inline
def _add_captures(state: State, jumpers: int, moves: Ints) -> int:
    own, foes, kings, _ = state
    empty, n = SQUARES & ~(own | foes), 0
    while jumpers:
        at = lowest_bit(jumpers)
        move = (1 << at) | ((PATH_START | at) << WIDTH)
        n = _add_jumps(at, move, foes, empty | (1 << at), (kings >> at) & 1, moves, n)
        jumpers &= jumpers - 1
    return n


@inline
def _steps(own: int, foes: int, kings: int) -> tuple[int, int]:
    """The steps up the board and those down it, each as the lower of its two squares.

    Steps of 4 bits are in a word's low half and steps of 5 in its high half, so one loop lists both.
    """
    empty, crowned = SQUARES & ~(own | foes), own & kings
    up = (own & (empty >> 4)) | ((own & (empty >> 5)) << 32)
    down = ((crowned >> 4) & empty) | (((crowned >> 5) & empty) << 32)
    return up, down


@inline
def _add_steps(steps: int, moves: Ints, n: int) -> int:
    """Adds the move for each bit of `steps`, and returns the new number of moves.

    It writes eight at a time and counts only the real ones, which is quicker than a mispredicted loop.
    """
    total = n + popcount(steps)
    while steps:
        for _ in range(8):
            moves[np.uint64(n)] = _STEP_AT[np.uint64(lowest_bit(steps))]
            n += 1
            steps &= steps - 1
    return total


@inline
def legal_moves(state: State, moves: Ints) -> int:
    own, foes, kings, _ = state
    jumpers = _jumpers(own, foes, kings, SQUARES & ~(own | foes))
    if jumpers:
        return _add_captures(state, jumpers, moves)
    up, down = _steps(own, foes, kings)
    return _add_steps(down, moves, _add_steps(up, moves, 0))


@inline
def count_moves(state: State) -> int:
    own, foes, kings, _ = state
    empty, crowned = SQUARES & ~(own | foes), own & kings
    up_4, up_5 = (((own << 4) & foes) << 4) & empty, (((own << 5) & foes) << 5) & empty
    down_4, down_5 = (((crowned >> 4) & foes) >> 4) & empty, (((crowned >> 5) & foes) >> 5) & empty
    landings = up_4 | up_5 | down_4 | down_5
    goes_on = _jumpers(landings, foes, landings if crowned else 0, empty)  # such a capture may branch
    jumps = (up_4 >> 8) | (up_5 << 22), down_4 | (down_5 << 32)  # in two words, as the steps are
    up, down = jumps if landings else _steps(own, foes, kings)
    return UNCOUNTED if goes_on else popcount(up) + popcount(down)


@inline
def play(state: State, move: int) -> State:
    own, foes, kings, colour = state
    ends = move & SQUARES & ~foes
    own, foes = own ^ ends, foes & ~move
    kings = ((kings | (ends if kings & ends else 0)) & (own | foes)) | (own & CROWNING_ROW)
    return turned(foes), turned(own), turned(kings), colour ^ 1


@inline
def status(state: State) -> int:
    """FORCED if the mover must capture, LOST if it has no move, and otherwise PLAYING.

    It calls `capturable`, and not `_jumpers`, so that a Ṽ which counts threats can share the work.
    """
    own, foes, kings, _ = state
    empty, crowned = SQUARES & ~(own | foes), own & kings
    steppers = (own & ((empty >> 4) | (empty >> 5))) | (crowned & ((empty << 4) | (empty << 5)))
    return FORCED if capturable(own, crowned, foes, empty) else PLAYING if steppers else LOST


@inline
def irreversible(state: State, move: int) -> bool:
    own, foes, kings, _ = state
    return (move & (foes | (own & ~kings))) != 0
