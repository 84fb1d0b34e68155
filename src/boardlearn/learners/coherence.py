"""Temporal coherence (Beal and Smith, 1999): a weight's rate is η |Σ its changes| / Σ |its changes|."""

import numpy as np

from boardlearn.learners.inputs import Entries, Floats
from boardlearn.learners.sparse_rows import row_of, step_within
from boardlearn_envs.jit import inline, kernel, prefetch

NET, GROSS = range(2)  # Σ changes and Σ |changes|
AHEAD = 64  # entries. Large tables are not in the cache, and waiting for them would take a third of the time.


@kernel
def coherent_pass(
    X: Entries, y: Floats, changes: Floats, eta: float, w0: float, w: Floats, z: Floats
) -> tuple[float, float]:
    """Changes `w`, and returns the new w₀ and the sum of the squared errors. No step passes its row's target.

    `changes` has a row for each weight, w₀'s last. `z` is room for the longest row.
    """
    (_, all_columns, starts), squares = X, 0.0
    for row in range(len(y)):
        x, columns = row_of(X, row)
        w0_rate = _rate(changes, len(w))
        h, norm = 0.0, w0_rate
        soon = all_columns[min(starts[row] + AHEAD, len(all_columns) - len(x)) :]
        for k in range(len(x)):
            prefetch(w, soon[k])
            prefetch(changes, soon[k])
            j, value = np.uint32(columns[k]), x[k]
            share = value * _rate(changes, j)
            h, norm, z[k] = h + w[j] * value, norm + share * value, share
        error = y[row] - w0 - h
        w0 += w0_rate * step_within(w, (x, columns), z, norm, 1 / norm if eta * norm > 1 else eta, error, h)
        _record(changes, len(w), error)
        for k in range(len(x)):
            _record(changes, np.uint32(columns[k]), error * x[k])
        squares += error * error
    return w0, squares


@inline
def _rate(changes: Floats, j: int | np.uint32) -> float:
    return abs(changes[j, NET]) / changes[j, GROSS] if changes[j, GROSS] > 0 else 1.0


@inline
def _record(changes: Floats, j: int | np.uint32, change: float) -> None:
    changes[j, NET] += change
    changes[j, GROSS] += abs(change)
