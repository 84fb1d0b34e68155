"""How the second side can see the board as the first does, so that what one learns serves the other.

This view need not be a symmetry of the rules, since a network is also told whose move it is.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from boardlearn.value.finding.findings import Symmetry
from boardlearn_envs.kernels.rules import States

LEAST_OVERLAP = 0.6


def likeness(kinds: Any, states: States, turns: Iterable[Symmetry]) -> Symmetry | None:
    """The turn or reflection, with a pairing of kinds, under which the two sides' moves are most alike.

    Moves are alike if they put the same kinds on the same cells. Returns None if no turn makes them alike
    enough. `states` are the boards of whole games, in order, and `kinds` has a row of cells for each.
    """
    goes_on, count = (states[1:] != states[0]).any(axis=1), int(kinds.max()) + 1
    ply, cell = np.nonzero((kinds[1:] != kinds[:-1]) & goes_on[:, None])
    arrivals = np.zeros((2, count, kinds.shape[1]))
    np.add.at(arrivals, (states[ply, -1], kinds[ply + 1, cell], cell), 1)
    first, second = arrivals / np.maximum(arrivals.sum(axis=(1, 2), keepdims=True), 1)
    best, most = None, LEAST_OVERLAP
    for turn in turns:
        overlaps = np.sqrt(first[:, turn.goes_to]) @ np.sqrt(second).T
        becomes = _pairing(overlaps + overlaps.T)
        overlap = overlaps[becomes, np.arange(count)].sum()
        if overlap > most and (becomes != np.arange(count)).any():
            best, most = Symmetry(turn.goes_to, True, tuple(becomes.tolist())), overlap + 0.03
    return best


def _pairing(overlaps: Any) -> Any:
    """For each kind its partner, which may be itself. Those that overlap most are paired first."""
    partners = np.full(len(overlaps), -1)
    largest_first = np.argsort(-overlaps, axis=None, kind="stable")
    for a, b in zip(*np.unravel_index(largest_first, overlaps.shape), strict=True):
        if partners[a] < 0 and partners[b] < 0:
            partners[a], partners[b] = b, a
    return partners
