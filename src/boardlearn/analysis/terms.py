"""The terms of a linear Ṽ."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from boardlearn.value.function import Value
from boardlearn.value.models import Linear
from boardlearn_envs import Position

WHOLE = "Ṽ"  # the name of the one term of a Ṽ that is no sum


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
            terms.append(Term(name.removesuffix(f", {position.turn} to move"), total))
    return terms
