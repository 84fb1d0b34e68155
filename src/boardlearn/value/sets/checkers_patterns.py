"""Patterns for checkers: windows of men and of kings, and a few counts that no window can see."""

import math

from boardlearn.value.features import MAX_ACTIVE, Columns, SparseFeatures
from boardlearn.value.sets.patterns import Index, add_windows
from boardlearn_envs import checkers
from boardlearn_envs.games.checkers.rules import SQUARES, WIDTH
from boardlearn_envs.kernels.rules import Floats, State
from boardlearn_jit import inline
from boardlearn_jit.bits import lowest_bit, popcount

# Nine overlapping squares of 4 × 4 cells, as the mover sees them.
_WINDOWS = {
    f"{rank} {file}": tuple(
        b for row in checkers.look.grid[top : top + 4] for b in row[left : left + 4] if b is not None
    )
    for rank, top in (("near", 4), ("middle", 2), ("far", 0))
    for file, left in (("left", 0), ("centre", 2), ("right", 4))
}
_INDEX = Index.of([[window] for window in _WINDOWS.values()])
_WINDOW_COUNT, _WINDOW_COLUMNS = _INDEX.windows, _INDEX.size

_LEADS = "behind", "level", "ahead"
_MEN, _KINGS, STEPS = 13, 5, 10  # the values that a count can have; more kings or steps count as the most
EVEN_ROWS = sum(0b1111 << row for row in range(0, WIDTH, 9))


def _windows(name: str) -> dict[str, int]:
    return {f"{name}, {window}": 3**8 for window in _WINDOWS}


_BLOCKS: dict[str, int] = {}


def _place(*blocks: dict[str, int]) -> int:
    """Gives these blocks the next columns, and returns the first."""
    first = sum(_BLOCKS.values())
    for block in blocks:
        _BLOCKS.update(block)
    return first


# Windows of men alone play endings badly. Each later block won its place in matches, those of kings by most.
MEN_AHEAD = _place({"men ahead": 1})
KINGS_AHEAD = _place({"kings ahead": 1})
MATERIAL = _place({"material": _MEN**2 * _KINGS**2 * 2})
MOBILITY = _place({"safe steps": 7 * STEPS**2})
MEN = _place(_windows("men early"), _windows("men late"))
PIECES = _place(_windows("all pieces"))
OWN_KINGS = _place(_windows("own kings and opposing men"))
OPPOSING_KINGS = _place(_windows("own men and opposing kings"))
KINGS = _place(*(_windows(f"kings when {lead}") for lead in _LEADS))
KING_PAIRS = _place({f"pairs of kings when {lead}": WIDTH**2 for lead in _LEADS})


@inline
def safe_steps(up: int, down: int, foes_up: int, foes_down: int, empty: int) -> int:
    """Counts the steps that do not land where a foe stands ready to jump, up to STEPS − 1.

    `up` and `down` are the pieces that can move up the board and down it.
    """
    across_4 = ((foes_up << 4) & (empty >> 4)) | ((foes_down >> 4) & (empty << 4))
    across_5 = ((foes_up << 5) & (empty >> 5)) | ((foes_down >> 5) & (empty << 5))
    return min(
        popcount((up << 4) & empty & ~((foes_down >> 4) | across_5))
        + popcount((up << 5) & empty & ~((foes_down >> 5) | across_4))
        + popcount((down >> 4) & empty & ~((foes_up << 4) | across_5))
        + popcount((down >> 5) & empty & ~((foes_up << 5) | across_4)),
        STEPS - 1,
    )


@inline
def _add_counts(state: State, columns: Columns, values: Floats) -> int:
    own, foes, kings, _ = state
    men, foe_men = popcount(own & ~kings), popcount(foes & ~kings)
    crowned, foe_crowned = popcount(own & kings), popcount(foes & kings)
    columns[0], values[0] = MEN_AHEAD, men - foe_men
    columns[1], values[1] = KINGS_AHEAD, crowned - foe_crowned

    crowns = min(crowned, _KINGS - 1) * _KINGS + min(foe_crowned, _KINGS - 1)
    material = (men * _MEN + foe_men) * _KINGS**2 + crowns
    opposition = popcount((own | foes) & EVEN_ROWS) & 1  # who must give way, which decides many endings
    columns[2], values[2] = MATERIAL + 2 * material + opposition, 1.0

    empty, stage = SQUARES & ~(own | foes), popcount(own | foes) // 4
    steps = safe_steps(own, own & kings, foes & kings, foes, empty)
    foe_steps = safe_steps(foes & kings, foes, own, own & kings, empty)
    columns[3], values[3] = MOBILITY + (stage * STEPS + steps) * STEPS + foe_steps, 1.0
    return 4


@inline
def _add_king_pairs(kings: int, foe_kings: int, first: int, columns: Columns, values: Floats, n: int) -> int:
    """Adds a feature for the squares of each own king with each opposing one, so kings learn to hunt."""
    share = 1 / math.sqrt(popcount(kings) * popcount(foe_kings))
    while kings and n < MAX_ACTIVE - 32:  # only a made-up board, with over 12 kings a side, comes near it
        rest = foe_kings
        while rest:
            columns[n], values[n] = first + lowest_bit(kings) * WIDTH + lowest_bit(rest), share
            n += 1
            rest &= rest - 1
        kings &= kings - 1
    return n


@inline
def _extract(state: State, columns: Columns, values: Floats) -> int:
    own, foes, kings, _ = state
    men, foe_men, crowned, foe_crowned = own & ~kings, foes & ~kings, own & kings, foes & kings
    first = _add_counts(state, columns, values)

    early = popcount(men | foe_men) / 24  # each arrangement of men has two weights, blended as men leave
    n = add_windows(_INDEX, men, foe_men, MEN, early, columns, values, first)
    for i in range(_WINDOW_COUNT):
        columns[n + i], values[n + i] = columns[first + i] + _WINDOW_COLUMNS, 1 - early
    n += _WINDOW_COUNT
    if not kings:
        return n

    lead = 1 + (popcount(own) > popcount(foes)) - (popcount(own) < popcount(foes))
    n = add_windows(_INDEX, own, foes, PIECES, 1.0, columns, values, n)
    n = add_windows(_INDEX, crowned, foe_crowned, KINGS + lead * _WINDOW_COLUMNS, 1.0, columns, values, n)
    if crowned and foe_men:
        n = add_windows(_INDEX, crowned, foe_men, OWN_KINGS, 1.0, columns, values, n)
    if men and foe_crowned:
        n = add_windows(_INDEX, men, foe_crowned, OPPOSING_KINGS, 1.0, columns, values, n)
    if crowned and foe_crowned:
        n = _add_king_pairs(crowned, foe_crowned, KING_PAIRS + lead * WIDTH**2, columns, values, n)
    return n


PATTERNS = SparseFeatures(
    game=checkers,
    name="patterns",
    names=list(_BLOCKS),
    blocks=list(_BLOCKS.values()),
    extract=_extract,
)
