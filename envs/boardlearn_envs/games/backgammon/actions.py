"""Backgammon for an environment. An action is one step: 6 × (the place left − 1) + (the die − 1)."""

from boardlearn_envs.games.backgammon.board import BAR, WIDTH, Side, count, dice_of, sides, state_from
from boardlearn_envs.games.backgammon.rules import (
    PASS,
    STEP_BITS,
    after_steps,
    open_points,
    sources,
    step_of,
    stepped,
)
from boardlearn_envs.kernels.rules import NO_MOVE, Bytes, Ints, State
from boardlearn_jit import inline
from boardlearn_jit.bits import lowest_bit

FACES = 6
PASS_ACTION = FACES * BAR
ACTIONS = PASS_ACTION + 1
OBSERVED = 2 * WIDTH + FACES + 1


@inline
def action(state: State, move: int, hops: int) -> int:
    step = (move >> (STEP_BITS * hops)) & 0xFF
    if step:
        return FACES * ((step >> 3) - 1) + (step & 7) - 1
    return NO_MOVE if hops else PASS_ACTION


@inline
def _first_steps(move: int, hops: int) -> int:
    return move & ((1 << (STEP_BITS * hops)) - 1)


@inline
def partway(state: State, move: int, hops: int) -> State:
    """The board after a move's first `hops` steps. The die that was played first becomes its first die."""
    own, foes = after_steps(state, _first_steps(move, hops))
    first, both = move & 7, (dice_of(state) >> 3) + (dice_of(state) & 7)
    return state_from(own, foes, (hops << 6) | (first << 3) | (both - first), state[3])


@inline
def _completed(own: Side, landings: int, move: int, hops: int, die: int, left: int) -> tuple[int, int]:
    """Extends a move by as many steps of this die as can be made, up to `left`. Also returns their number.

    Which checkers take the steps does not change that number, since one step never blocks another.
    """
    for made in range(left):
        places = sources(own, landings, die)
        if places == 0:
            return move, made
        move |= step_of(lowest_bit(places), die) << (STEP_BITS * (hops + made))
        own = stepped(own, lowest_bit(places), die)
    return move, left


@inline
def orders(state: State, under_way: tuple[int, int], moves: Ints) -> int:
    """Writes a whole move for each step that may come next, and returns their number.

    A step is allowed if no other lets more pips be played. That covers both rules: use as many dice as you
    can, and the larger if you can use only one.
    """
    hops = under_way[1]
    begun, high, low = _first_steps(under_way[0], hops), dice_of(state) >> 3, dice_of(state) & 7
    own, foes = after_steps(state, begun)
    landings, left = open_points(foes), (4 if high == low else 2) - hops - 1
    moves[0], n, most = PASS, 1, 0
    for die, other in ((high, low), (low, high)):
        places = 0 if high != low and die == (begun & 7) else sources(own, landings, die)
        while places:
            source = lowest_bit(places)
            longer = begun | (step_of(source, die) << (STEP_BITS * hops))
            move, more = _completed(stepped(own, source, die), landings, longer, hops + 1, other, left)
            pips = die + more * other
            if pips > most:
                n, most = 0, pips
            if pips == most:
                moves[n] = move
                n += 1
            places &= places - 1
        if high == low:
            break
    return n


@inline
def unplayed(dice: int, face: int) -> int:
    """How many more steps the dice allow with this face."""
    made, first, second = dice >> 6, (dice >> 3) & 7, dice & 7
    if first == second:
        return 4 - made if face == first else 0
    return int(face == second or (face == first and made == 0))


def dice_left(state: State) -> list[int]:
    """For plain Python: the die of each step that is still to be made."""
    return [face for face in range(FACES, 0, -1) for _ in range(unplayed(dice_of(state), face))]


@inline
def observe(state: State, viewer: int, seen: Bytes) -> None:
    mover, other = sides(state)
    own, foes = (mover, other) if viewer == state[3] else (other, mover)
    for place in range(WIDTH):
        seen[place], seen[WIDTH + place] = count(own, place), count(foes, place)
    for face in range(FACES):
        seen[2 * WIDTH + face] = unplayed(dice_of(state), face + 1)
    seen[OBSERVED - 1] = viewer
