"""A backgammon board in three words, and how compiled code reads it.

Each side numbers its own places: 0 holds the checkers borne off, 1 to 24 are the points, and 25 is the bar.
So one side's point p is the other's 25 − p. A `Side` keeps the count on every place in binary, as four masks
with a bit for each place. A step changes them with a few operations, and a board is never turned round.

    bits             0–25               26–51                 52–
    first word       the mover's ones   its twos              the one place, if any, with eight or more
    second word      the same for the opponent
    third word       the mover's fours  the opponent's fours  the dice
"""

import functools

from boardlearn_envs.kernels.rules import State
from boardlearn_jit import inline
from boardlearn_jit.bits import lowest_bit, popcount, reverse_bits

Side = tuple[int, int, int, int]
"""Four masks of places: those whose count of checkers has the binary digit 1, 2, 4 and 8 set."""

CHECKERS = 15
OFF, BAR = 0, 25
WIDTH = 26
PLACES = (1 << WIDTH) - 1
POINTS = PLACES & ~((1 << OFF) | (1 << BAR))
HOME = 0b1111110
_NOWHERE = 1 << 31

# The dice are three octal digits: the steps that have been made, the first die, and the second.
UNROLLED, OPENING = 0, 0o007  # both wait for a roll, and the opening one is never a double


@inline
def _unpack(word: int, fours: int) -> Side:
    return (
        word & PLACES,
        (word >> WIDTH) & PLACES,
        fours & PLACES,
        (1 << ((word >> (2 * WIDTH)) & 31)) & PLACES,
    )


@inline
def _pack(side: Side) -> int:
    return side[0] | (side[1] << WIDTH) | (lowest_bit(side[3] | _NOWHERE) << (2 * WIDTH))


@inline
def sides(state: State) -> tuple[Side, Side]:
    """The mover's checkers and the opponent's."""
    return _unpack(state[0], state[2]), _unpack(state[1], state[2] >> WIDTH)


@inline
def dice_of(state: State) -> int:
    return state[2] >> (2 * WIDTH)


@inline
def state_from(own: Side, foes: Side, dice: int, colour: int) -> State:
    return _pack(own), _pack(foes), own[2] | (foes[2] << WIDTH) | (dice << (2 * WIDTH)), colour


@inline
def with_dice(state: State, dice: int) -> State:
    return state[0], state[1], state[2] ^ ((dice_of(state) ^ dice) << (2 * WIDTH)), state[3]


@inline
def occupied(side: Side) -> int:
    """A mask of the points and the bar, where they hold a checker."""
    return (side[0] | side[1] | side[2] | side[3]) & ~(1 << OFF)


@inline
def at_least(side: Side) -> tuple[int, int, int, int]:
    """Masks of the points that hold at least one, two, three and four checkers. Point p is bit p."""
    ones, twos, fours, eights = side
    four = (fours | eights) & POINTS
    two = (twos & POINTS) | four
    return (ones & POINTS) | two, two, (ones & twos & POINTS) | four, four


@inline
def count(side: Side, place: int) -> int:
    """The number of checkers on a place: a point, BAR or OFF."""
    ones, twos, fours, eights = side
    low = ((ones >> place) & 1) + 2 * ((twos >> place) & 1)
    return low + 4 * ((fours >> place) & 1) + 8 * ((eights >> place) & 1)


@inline
def count_in(side: Side, places: int) -> int:
    """The number of checkers on all the places in a mask."""
    ones, twos, fours, eights = side
    low = popcount(ones & places) + 2 * popcount(twos & places)
    return low + 4 * popcount(fours & places) + 8 * popcount(eights & places)


@inline
def on_bar(side: Side) -> int:
    return count(side, BAR)


@inline
def borne_off(side: Side) -> int:
    return count(side, OFF)


@inline
def turned(points: int) -> int:
    """A mask of points, in the other side's numbering."""
    return reverse_bits(points, WIDTH)


@inline
def moved(side: Side, source: int, target: int) -> Side:
    """Moves a checker between two places, each given as a mask. Borrow and carry ripple up together."""
    carry = source | target
    ones = side[0] ^ carry
    carry &= ones ^ target
    twos = side[1] ^ carry
    carry &= twos ^ target
    fours = side[2] ^ carry
    return ones, twos, fours, side[3] ^ (carry & (fours ^ target))


def side_from(counts: list[int]) -> Side:
    """A side from the number of checkers on each place."""
    ones, twos, fours, eights = (sum(((n >> k) & 1) << p for p, n in enumerate(counts)) for k in range(4))
    return ones, twos, fours, eights


def counts(state: State) -> tuple[list[int], list[int]]:
    """For plain Python: the checkers on each of the mover's places, and on each of the opponent's."""
    own, foes = sides(state)
    return list(_counts(own)), list(_counts(foes))


@functools.lru_cache(1024)
def _counts(side: Side) -> bytes:
    # Reading a mask's binary digits as hexadecimal gives each place four bits, enough for its whole count.
    digits = sum(int(f"{mask:b}", 16) << k for k, mask in enumerate(side))
    return bytes((digits >> (4 * place)) & 15 for place in range(WIDTH))


def pieces(state: State) -> tuple[list[int], list[int], list[int]]:
    """The points that each side holds, both in the mover's numbering. There are no kings."""
    own, foes = map(occupied, sides(state))
    points = range(1, BAR)
    return [p for p in points if (own >> p) & 1], [p for p in points if (foes >> (BAR - p)) & 1], []
