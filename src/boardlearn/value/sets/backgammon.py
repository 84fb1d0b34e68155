"""Features of a backgammon board: Tesauro's coding of the bare board, and what players count on it."""

import numpy as np

from boardlearn.value.features import Columns, SparseFeatures
from boardlearn_envs import backgammon
from boardlearn_envs.games.backgammon.board import (
    BAR,
    CHECKERS,
    HOME,
    POINTS,
    Side,
    at_least,
    borne_off,
    count,
    count_in,
    occupied,
    on_bar,
    sides,
    turned,
)
from boardlearn_envs.kernels.rules import Floats, State
from boardlearn_jit import inline
from boardlearn_jit.bits import lowest_bit, popcount

_CHECKERS = {**{f"point {point}": 4 for point in range(1, 25)}, "bar": 1, "borne off": 1}
_SIDE = sum(_CHECKERS.values())


@inline
def _add_checkers(side: Side, first: int, columns: Columns, values: Floats, n: int) -> int:
    """Adds four features for each point: has it at least 1, 2 and 3 checkers, and half of any beyond 3.

    The checkers on the bar, and those borne off, follow.
    """
    held = occupied(side) & POINTS
    while held:
        point = lowest_bit(held)
        checkers = count(side, point)
        for i in range(4):  # all four are written, and only those that apply are counted
            columns[np.uint64(n + i)] = first + 4 * (point - 1) + i
            values[np.uint64(n + i)] = 1.0 if i < 3 else (checkers - 3) / 2
        n += min(checkers, 4)
        held &= held - 1
    n = _add(first + _SIDE - 2, on_bar(side) / 2, columns, values, n)
    return _add(first + _SIDE - 1, borne_off(side) * (1 / CHECKERS), columns, values, n)


@inline
def _add(column: int, x: float, columns: Columns, values: Floats, n: int) -> int:
    columns[np.uint64(n)], values[np.uint64(n)] = column, x
    return n + (x != 0)


@inline
def _board(state: State, columns: Columns, values: Floats) -> int:
    own, foes = sides(state)
    return _add_checkers(foes, _SIDE, columns, values, _add_checkers(own, 0, columns, values, 0))


def _for_both_sides(blocks: dict[str, int], suffix: str = "") -> dict[str, int]:
    return {f"{side} {name}{suffix}": size for side in ("own", "opposing") for name, size in blocks.items()}


def _handset() -> list[float]:
    """A beginner's rules: lead the race, leave no lone checker, make points near home, and bear off."""
    weights = []
    for point in range(1, 25):
        if 4 <= point <= 7 or point in (20, 21):
            made = 8
        elif point > 2:
            made = 4
        else:
            made = 1
        pips, exposed = -0.5 * point, 6 - point / 6
        weights += [pips - exposed, pips + exposed + made, pips, 2 * pips - 1]
    weights += [2 * (-0.5 * BAR - 4), 4 * CHECKERS]
    return [0, *weights, *(-weight for weight in weights)]


BOARD = SparseFeatures(
    game=backgammon,
    name="board",
    names=list(_for_both_sides(_CHECKERS)),
    blocks=list(_for_both_sides(_CHECKERS).values()),
    extract=_board,
    players={"handset": _handset()},
)

_COUNTS = (
    "pips",
    "rearmost checker",
    "pips to break contact",
    "rolls that hit",
    "pips that a hit gains",
    "rolls that free the rearmost",
    "rolls that free a checker sent back",
    "rolls that cannot enter",
    "rolls that stay on the bar",
    "best anchor",
)
_RACE = 2 * (_SIDE + len(_COUNTS))  # the first column for boards on which the sides have passed each other
_PIP_MASKS = tuple(sum(1 << place for place in range(BAR + 1) if (place >> digit) & 1) for digit in range(5))
_AHEAD = 12  # points that a blockade can span


def _escapes() -> Floats:
    """The share of rolls that a checker can play in full, for each mask of closed points ahead of it.

    The nearest point is the lowest bit.
    """
    closed, shares = np.arange(1 << _AHEAD), np.zeros(1 << _AHEAD)
    for a, b in np.ndindex(6, 6):
        blocked = ((closed >> a) & (closed >> b)) | (closed >> (a + b + 1))
        shares += (~blocked & 1) / 36
    return shares


_ESCAPES = _escapes()


@inline
def _pips(side: Side, places: int) -> int:
    total = 0
    for digit in range(5):
        total += count_in(side, places & _PIP_MASKS[digit]) << digit
    return total


@inline
def _shots(movers: int, waiting: int, landings: int, blots: int) -> tuple[int, int]:
    """Of the 36 rolls: how many can hit a blot, and the sum of the most pips that each sends back.

    The masks are in the victim's numbering, so the hitters move up. `waiting` is the number of hitters on
    their bar, which is place 0.
    """
    first = 1 if waiting else movers
    rolls = gained = 0
    for high in range(1, 7):
        by_high = (first << high) & landings
        for low in range(1, high):
            by_low = (first << low) & landings
            reached = by_high | by_low
            if waiting < 2:
                reached |= ((by_high | (movers if by_high else 0)) << low) | (
                    (by_low | (movers if by_low else 0)) << high
                )
            rolls += 2 * ((reached & blots) != 0)
            gained += 2 * (BAR - lowest_bit((reached & blots) | (1 << BAR)))
        reached = by_high
        for step in range(1, 4):
            reached |= ((reached | movers) << high) & landings if by_high and step >= waiting else 0
        rolls += (reached & blots) != 0
        gained += BAR - lowest_bit((reached & blots) | (1 << BAR))
    return rolls, gained


@inline
def _add_counts(side: Side, other: Side, first: int, columns: Columns, values: Floats, n: int) -> int:
    """Adds the features in _COUNTS for `side`, on a board where the two sides can still hit each other."""
    waiting, (held, closed, _, _) = on_bar(side), at_least(other)
    movers = turned(occupied(side))
    rear, their_rear = lowest_bit(movers), lowest_bit(turned(occupied(other)))
    behind = -1 << their_rear  # places from which a checker has yet to pass the other side's rearmost
    rolls, gained = _shots(movers & POINTS, waiting, POINTS & ~closed, held & ~closed)
    contained = 1.0
    for place in range(6):
        contained = min(contained, _ESCAPES[np.uint64((closed >> (place + 1)) & ((1 << _AHEAD) - 1))])
    shut = popcount(closed & HOME) ** 2 / 36
    counts = (
        _pips(side, -1) / 100,
        (BAR - rear) / BAR,
        (_pips(side, behind) - (their_rear - 1) * count_in(side, behind)) / 100,
        rolls / 18,
        gained / 216,
        1 - _ESCAPES[np.uint64((closed >> (rear + 1)) & ((1 << _AHEAD) - 1))],
        1 - contained,
        shut,
        shut if waiting else 0.0,
        max(0, lowest_bit((at_least(side)[1] & (-1 << 18)) | (1 << 32)) - 17) % 15 / 7,
    )
    for i in range(len(counts)):
        n = _add(first + i, counts[i], columns, values, n)
    return n


@inline
def _contact(state: State, columns: Columns, values: Floats) -> int:
    own, foes = sides(state)
    in_contact = (occupied(own) >> lowest_bit(turned(occupied(foes)) | (1 << (BAR + 1)))) != 0
    first = 0 if in_contact else _RACE
    n = _add_checkers(foes, first + _SIDE, columns, values, _add_checkers(own, first, columns, values, 0))
    if not in_contact:
        n = _add(first + 2 * _SIDE, _pips(own, -1) / 50, columns, values, n)
        return _add(first + 2 * _SIDE + 1, _pips(foes, -1) / 50, columns, values, n)
    n = _add_counts(own, foes, 2 * _SIDE, columns, values, n)
    return _add_counts(foes, own, 2 * _SIDE + len(_COUNTS), columns, values, n)


_BLOCKS = (
    _for_both_sides(_CHECKERS)
    | _for_both_sides(dict.fromkeys(_COUNTS, 1))
    | _for_both_sides(_CHECKERS, " in a race")
    | _for_both_sides({"pips": 1}, " in a race")
)
CONTACT = SparseFeatures(
    game=backgammon,
    name="contact",
    names=list(_BLOCKS),
    blocks=list(_BLOCKS.values()),
    extract=_contact,
)
