"""Backgammon's rules, for money play with no cube.

A step moves one checker by one die, and is a byte: 8 × the place that it leaves + the die. A move is up to
four steps, with the first in the lowest byte. A pass has none.
"""

import numpy as np

from boardlearn_envs.games.backgammon.board import (
    BAR,
    CHECKERS,
    HOME,
    OFF,
    OPENING,
    PLACES,
    POINTS,
    UNROLLED,
    Side,
    at_least,
    borne_off,
    count_in,
    dice_of,
    moved,
    occupied,
    sides,
    state_from,
    turned,
    with_dice,
)
from boardlearn_envs.kernels.rules import LOST, PLAYING, Floats, Ints, State
from boardlearn_jit import inline, recursive
from boardlearn_jit.bits import as_word, lowest_bit

PASS = 0
STEP_BITS = 8
MOST_MOVES = 3060  # the ways to share four steps among 15 checkers
GAMMON, BACKGAMMON = 2, 3
FAR_HOME = 0b1111111 << 19  # the opponent's home, and the bar

ROLLS = tuple(8 * high + low for high in range(1, 7) for low in range(1, high + 1))
_DICE = np.array(ROLLS)
_CHANCES = np.array([1 / 36 if dice % 9 == 0 else 2 / 36 for dice in ROLLS])
_OPENING_CHANCES = np.array([0 if dice % 9 == 0 else 2 / 30 for dice in ROLLS])


@inline
def status(state: State) -> int:
    own, foes = sides(state)
    if occupied(foes):
        return PLAYING
    if borne_off(own):
        return LOST
    return -BACKGAMMON if occupied(own) & FAR_HOME else -GAMMON


@inline
def chances(state: State, probabilities: Floats) -> int:
    dice = dice_of(state)
    if dice > OPENING or status(state) != PLAYING:
        return 0
    for number in range(len(ROLLS)):
        probabilities[number] = _OPENING_CHANCES[number] if dice == OPENING else _CHANCES[number]
    return len(ROLLS)


@inline
def roll(state: State, number: int) -> State:
    return with_dice(state, _DICE[number])


@inline
def open_points(foes: Side) -> int:
    """The points on which the mover may land."""
    return POINTS & ~turned(at_least(foes)[1])


@inline
def sources(own: Side, landings: int, die: int) -> int:
    """The places from which a checker can move by this die, given the open points."""
    held = occupied(own)
    able = held & (landings << die)
    if held >> BAR:
        return able & (1 << BAR)
    if held & ~HOME:
        return able
    if held >> die:
        return able | (held & (1 << die))
    held |= held >> 1  # the die is larger than needed, and takes a checker from the highest point
    held |= held >> 2
    held |= held >> 4
    return held ^ (held >> 1)


@inline
def stepped(own: Side, source: int, die: int) -> Side:
    return moved(own, 1 << source, 1 << max(source - die, OFF))


@inline
def step_of(source: int, die: int) -> int:
    return (source << 3) | die


@inline
def _add_steps(begun: int, shift: int, places: int, die: int, moves: Ints, n: int) -> int:
    """Adds the moves that end `begun` with a step from each of these places."""
    while places:
        moves[np.uint64(n)] = begun | (step_of(lowest_bit(places), die) << shift)
        n += 1
        places &= places - 1
    return n


@recursive
def _add_doubles(own: Side, landings: int, die: int, begun: int, left: int, moves: Ints, n: int) -> int:
    """Adds each way to make `left` more steps of a double.

    No step starts from a higher place than the step before it, so no board comes twice.
    """
    shift, highest = 0, BAR
    while begun >> shift:
        highest, shift = begun >> (shift + 3), shift + STEP_BITS
    places = sources(own, landings, die) & ((2 << highest) - 1)
    if left == 1:
        return _add_steps(begun, shift, places, die, moves, n)
    while places:
        source = lowest_bit(places)
        after, longer = stepped(own, source, die), begun | (step_of(source, die) << shift)
        if left == 2:  # most of the work is here, so the last step is added without recursing
            last = sources(after, landings, die) & ((2 << source) - 1)
            n = _add_steps(longer, shift + STEP_BITS, last, die, moves, n)
        else:
            n = _add_doubles(after, landings, die, longer, left - 1, moves, n)
        places &= places - 1
    return n


@inline
def _add_pairs(own: Side, foes: Side, high: int, low: int, moves: Ints) -> int:
    """Adds the moves that use both dice, each resulting board once."""
    landings, clear = open_points(foes), POINTS & ~turned(occupied(foes))
    places = by_high = sources(own, landings, high)
    # If one checker takes both dice, and neither order hits on the way, only the low die first is listed.
    either_way, n = (clear << high) & (clear << low), 0
    while places:
        source = lowest_bit(places)
        second = sources(stepped(own, source, high), landings, low) & ~((either_way & (1 << source)) >> high)
        n = _add_steps(step_of(source, high), STEP_BITS, second, low, moves, n)
        places &= places - 1
    # With the low die first, a move is new only if that step makes the high die's step possible. No move is
    # new if both dice bear off.
    places = sources(own, landings, low) if occupied(own) >> (low + 1) else 0
    while places:
        source = lowest_bit(places)
        second = sources(stepped(own, source, low), landings, high) & ~by_high
        n = _add_steps(step_of(source, low), STEP_BITS, second, high, moves, n)
        places &= places - 1
    return n


@inline
def legal_moves(state: State, moves: Ints) -> int:
    own, foes = sides(state)
    high, low = dice_of(state) >> 3, dice_of(state) & 7
    if high == 0 or occupied(foes) == 0:
        return 0
    n, landings = as_word(0), open_points(foes)
    if high == low:
        for steps in range(4, 0, -1):
            if n == 0:
                n = _add_doubles(own, landings, high, as_word(PASS), steps, moves, n)
    else:
        n = _add_pairs(own, foes, high, low, moves)
        for die in (high, low):
            if n == 0:
                n = _add_steps(PASS, 0, sources(own, landings, die), die, moves, n)
    if n == 0:
        moves[0] = PASS
    return max(n, 1)


@inline
def after_steps(state: State, move: int) -> tuple[Side, Side]:
    """The mover's checkers and the opponent's, after these steps."""
    own, foes = sides(state)
    landed = 0  # in the opponent's numbering
    while move:
        source = (move >> 3) & 31
        target = max(source - (move & 7), OFF)
        own = moved(own, 1 << source, 1 << target)
        landed |= (1 << BAR) >> target
        move >>= STEP_BITS
    hit = landed & foes[0] & POINTS
    while hit:
        foes = moved(foes, hit & -hit, 1 << BAR)
        hit &= hit - 1
    return own, foes


@inline
def play(state: State, move: int) -> State:
    own, foes = after_steps(state, move)
    return state_from(foes, own, UNROLLED, state[3] ^ 1)


@inline
def possible(state: State) -> bool:
    own, foes = sides(state)
    dice = dice_of(state)
    return (
        state == state_from(own, foes, dice, state[3])
        and count_in(own, PLACES) == count_in(foes, PLACES) == CHECKERS
        and occupied(own) != 0
        and (occupied(own) & turned(occupied(foes)) & POINTS) == 0
        and (dice in (UNROLLED, OPENING) or 1 <= (dice & 7) <= (dice >> 3) <= 6)
    )
