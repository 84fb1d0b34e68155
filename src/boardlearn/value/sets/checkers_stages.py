"""A network's inputs for checkers: the pieces, with separate columns for each stage, and a few counts."""

import numpy as np

from boardlearn.value.features import Columns, SparseFeatures
from boardlearn.value.sets.board import add_cells, places_of
from boardlearn.value.sets.checkers_patterns import EVEN_ROWS, STEPS, safe_steps
from boardlearn_envs import checkers
from boardlearn_envs.games.checkers.rules import SQUARES, capturable
from boardlearn_envs.kernels.rules import Floats, State
from boardlearn_jit import inline
from boardlearn_jit.bits import popcount

_PLACES = places_of(checkers)
_STAGES = "early", "late", "with kings", "in the ending"
_KINDS = "own men", "opposing men", "own kings", "opposing kings"
_PIECES = {f"{kind} {stage}": 32 for stage in _STAGES for kind in _KINDS}
_LEADS, _SIZES = 7, 13  # from three pieces behind to three ahead; pairs of pieces on the board
_COUNTS = {
    "lead, pieces left and the opposition": _LEADS * _SIZES * 2,
    "own safe steps and pieces threatened": STEPS * 3,
    "opposing safe steps": STEPS,
}
_MATERIAL = sum(_PIECES.values())
_OWN_STEPS = _MATERIAL + _LEADS * _SIZES * 2
_OPPOSING_STEPS = _OWN_STEPS + STEPS * 3


@inline
def _extract(state: State, columns: Columns, values: Floats) -> int:
    own, foes, kings, _ = state
    pieces, empty = popcount(own | foes), SQUARES & ~(own | foes)
    lead = min(max(popcount(own) - popcount(foes), -3), 3) + 3
    opposition = popcount((own | foes) & EVEN_ROWS) & 1  # who must give way, which decides many endings
    columns[0] = _MATERIAL + 2 * (lead * _SIZES + min(pieces // 2, _SIZES - 1)) + opposition
    threats = min(popcount(capturable(foes & kings, foes, own, empty)), 2)
    columns[1] = _OWN_STEPS + 3 * safe_steps(own, own & kings, foes & kings, foes, empty) + threats
    columns[2] = _OPPOSING_STEPS + safe_steps(foes & kings, foes, own, own & kings, empty)
    values[0] = values[1] = values[2] = 1.0

    first = 128 * (2 + (pieces <= 8) if kings else int(pieces <= 12))
    n = add_cells(own & ~kings, _PLACES, first, columns, values, 3)
    n = add_cells(foes & ~kings, _PLACES, first + 32, columns, values, n)
    n = add_cells(own & kings, _PLACES, first + 64, columns, values, n)
    return add_cells(foes & kings, _PLACES, first + 96, columns, values, n)


STAGES = SparseFeatures(
    game=checkers,
    name="stages",
    names=list(_PIECES | _COUNTS),
    blocks=list((_PIECES | _COUNTS).values()),
    extract=_extract,
    most_ones=24 + len(_COUNTS),
)
_COLUMNS = np.arange(len(STAGES), dtype=np.int32)
PIECES = STAGES.sharing(
    "pieces",
    {f"{kind} at any stage": 32 for kind in _KINDS},
    np.where(_COLUMNS < _MATERIAL, _COLUMNS % 128, -1),
)
