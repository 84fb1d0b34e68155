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

from boardlearn_envs.bits import lowest_bit, popcount, reverse_bits
from boardlearn_envs.compiler import inline, recursive
from boardlearn_envs.rules import FORCED, LOST, PLAYING, Ints, State, move_buffer

WIDTH = 35
SQUARES = (1 << WIDTH) - 1 & ~(1 << 8 | 1 << 17 | 1 << 26)
CROWNING_ROW = 0b1111 << 31
STEPS = (4, 5, -4, -5)  # by direction; a man has the first two
PATH_START = 1 << 6


@inline
def turned(bits: int) -> int:
    return reverse_bits(bits, WIDTH)


@inline
def _jumpers(own: int, foes: int, kings: int) -> int:
    """The mover's pieces that can capture."""
    empty = SQUARES & ~(own | foes)
    up = (empty >> 4 & foes) >> 4 | (empty >> 5 & foes) >> 5
    down = (empty << 4 & foes) << 4 | (empty << 5 & foes) << 5
    return own & (up | down & kings)


@recursive
def _add_jumps(
    at: int, changed: int, path: int, foes: int, empty: int, king: int, moves: Ints, n: int
) -> int:
    """Adds every way to finish a capture that has reached `at`. A man has no way on from the last row."""
    up_4, up_5 = (at << 4 & foes) << 4, (at << 5 & foes) << 5
    down_4, down_5 = (at >> 4 & foes) >> 4, (at >> 5 & foes) >> 5
    landings = (up_4 | up_5 | (down_4 | down_5 if king else 0)) & empty
    if not landings:
        moves[n] = changed ^ at | path << WIDTH
        return n + 1
    for direction, to in enumerate((up_4, up_5, down_4, down_5)):
        if to & landings:
            over = min(at, to) << 4 + direction % 2
            n = _add_jumps(to, changed | over, path << 2 | direction, foes ^ over, empty, king, moves, n)
    return n


@inline
def _add_captures(state: State, jumpers: int, moves: Ints) -> int:
    own, foes, kings, _ = state
    empty, n = SQUARES & ~(own | foes), 0
    while jumpers:
        at = jumpers & -jumpers
        n = _add_jumps(at, at, PATH_START | lowest_bit(at), foes, empty | at, at & kings, moves, n)
        jumpers ^= at
    return n


@inline
def _steps(own: int, foes: int, kings: int) -> tuple[int, int]:
    """The steps up the board and those down it, each as the lower of its two squares.

    Steps of 4 bits are in a word's low half and steps of 5 in its high half, so one loop lists both.
    """
    empty, crowned = SQUARES & ~(own | foes), own & kings
    up = own & empty >> 4 | (own & empty >> 5) << 32
    down = crowned >> 4 & empty | (crowned >> 5 & empty) << 32
    return up, down


@inline
def _add_steps(steps: int, moves: Ints, n: int) -> int:
    """Writes eight at a time, and counts only the real ones: that is quicker than a mispredicted loop."""
    total = n + popcount(steps)
    while steps:
        for _ in range(8):
            index = lowest_bit(steps)
            moves[np.uint64(n)] = (1 | 16 << (index >> 5)) << (index & 31)
            n += 1
            steps &= steps - 1
    return total


@inline
def legal_moves(state: State, moves: Ints) -> int:
    own, foes, kings, _ = state
    jumpers = _jumpers(own, foes, kings)
    if jumpers:
        return _add_captures(state, jumpers, moves)
    up, down = _steps(own, foes, kings)
    return _add_steps(down, moves, _add_steps(up, moves, 0))


@inline
def count_moves(state: State) -> int:
    own, foes, kings, _ = state
    jumpers = _jumpers(own, foes, kings)
    if jumpers:
        return _add_captures(state, jumpers, move_buffer())
    up, down = _steps(own, foes, kings)
    return popcount(up) + popcount(down)


@inline
def play(state: State, move: int) -> State:
    own, foes, kings, colour = state
    ends = move & SQUARES & ~foes
    own, foes = own ^ ends, foes & ~move
    kings = (kings | (ends if kings & ends else 0)) & (own | foes) | own & CROWNING_ROW
    return turned(foes), turned(own), turned(kings), colour ^ 1


@inline
def status(state: State) -> int:
    own, foes, kings, _ = state
    up, down = _steps(own, foes, kings)
    return FORCED if _jumpers(own, foes, kings) else PLAYING if up | down else LOST


@inline
def irreversible(state: State, move: int) -> bool:
    own, foes, kings, _ = state
    return move & (foes | own & ~kings) != 0
