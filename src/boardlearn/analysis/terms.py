"""The terms of a linear Ṽ, and the squares that each of them looks at."""

import functools
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from boardlearn.analysis.places import places_of
from boardlearn.value.features import Features
from boardlearn.value.function import Value
from boardlearn.value.models import Linear
from boardlearn_envs import Position, UserCodeError
from boardlearn_envs.rules import State

WHOLE = "Ṽ"  # the name of the one term of a Ṽ that is no sum
_SAMPLE = 2000  # boards of random games, on which the windows of patterns are found


class Term(NamedTuple):
    """What one feature, or one window of patterns, adds to Ṽ."""

    name: str
    value: float
    working: str = ""
    """The weight times the feature, where there is one of each."""


def terms_of(value: Value, position: Position) -> list[Term]:
    """They sum to Ṽ."""
    if not isinstance(value.model, Linear) or list(value.features.names) == [WHOLE]:
        return [Term(WHOLE, value(position))]
    features, w = value.features, value.weights[1:]
    row = coo_array(features.rows(np.array([position.state])))
    starts = np.cumsum([0, *features.sizes])
    terms = [Term("constant", float(value.weights[0]))]
    for name, start, end in zip(features.names, starts[:-1], starts[1:], strict=True):
        inside = (start <= row.col) & (row.col < end)
        x = row.data[inside]
        total = float(w[row.col[inside]] @ x) + 0.0
        if end - start == 1:
            terms.append(Term(name, total, f"{w[start]:.4g} × {x.sum():.4g}".replace("-", "−")))
        elif x.any():  # a window for the other side to move takes no part
            terms.append(Term(_short(name, position), total))
    return terms


def places_of_terms(features: Features, position: Position) -> dict[str, list[int]]:
    """For each term, its window of patterns, or else the pieces without which it would be different."""
    try:
        places, before, after = _with_and_without(features, [position.state])
        windows = _windows(features)[position.state[3]] if max(features.sizes) > 1 else {}
    except UserCodeError:  # a user's code need not cope with boards that no game reaches
        return {}
    changed = (abs(before - after) @ _blocks(features)).toarray() > 0
    return {
        _short(name, position): windows.get(name) or places[changed[:, block]].tolist()
        for block, name in enumerate(features.names)
    }


def _short(name: str, position: Position) -> str:
    return name.removesuffix(f", {position.turn} to move")


def _blocks(features: Features) -> csr_array:
    """Multiplying rows of features by this sums the columns that belong to each name."""
    owners = np.repeat(range(len(features.names)), features.sizes)
    return csr_array((np.ones(len(owners)), (np.arange(len(owners)), owners)))


def _with_and_without(features: Features, states: Sequence[State]) -> tuple[np.ndarray, csr_array, csr_array]:
    """A row for each piece of each board: its place, the board's features, and those without the piece."""
    removals = places_of(features.game).removals
    rows = [(place, *state, *fewer) for state in states for place, fewer in removals(state).items()]
    table = np.array(rows, np.int64).reshape(-1, 9)
    return table[:, 0], csr_array(features.rows(table[:, 1:5])), csr_array(features.rows(table[:, 5:]))


@functools.lru_cache(8)
def _windows(features: Features) -> list[dict[str, list[int]]]:
    """For each side to move: the places at which a piece decides which of a name's weights is used.

    Features need not declare these, so they are found by trial. More than half the board is no window.
    """
    game, rng, states = features.game, random.Random(0), list[State]()
    position, blocks, windows = game.position(), _blocks(features), []
    while len(states) < _SAMPLE:
        states.append(position.state)
        position = position.roll(rng) if position.waits_for_roll else position
        position = position.play(rng.choice(position.legal_moves()))
        position = position if position.outcome() is None else game.position()
    for mover in 0, 1:
        places, *rows = _with_and_without(features, [state for state in states if state[3] == mover])
        before, after = (abs(X).sign() for X in rows)
        changed, was_used, is_used = (
            (X @ blocks).toarray() > 0 for X in (abs(before - after), before, after)
        )
        found = (np.unique(places[column]).tolist() for column in (changed & was_used & is_used).T)
        most = len(np.unique(places)) / 2
        windows.append({name: at for name, at in zip(features.names, found, strict=True) if len(at) <= most})
    return windows
