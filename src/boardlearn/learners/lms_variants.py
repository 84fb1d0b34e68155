"""Two variants of the LMS rule, compiled, whose steps never overshoot a row's own target.

A pass changes `w` in place. It returns the new w₀, and the sum of the squared errors, each taken before its
row's update.
"""

import numpy as np
from scipy.sparse import csr_array

from boardlearn.learners.design import ROUNDING
from boardlearn.learners.inputs import Entries, Floats, Indices, Rows, Sparse, entries
from boardlearn.learners.lms_rule import add_to, row_of
from boardlearn_jit import inline, kernel, prefetch

COUNT, MEAN, VARIANCE = range(3)
TINY = 1e-300  # One over anything less could overflow.
STRIP = 128  # Short rows are summed side by side, about this many numbers at a time.

ROWS_AHEAD = 4  # A shuffled row is prefetched this many rows before it is needed.

NET, GROSS = range(2)  # Σ changes and Σ |changes|
# Weights are prefetched this many entries ahead. Large tables are not in the cache, and waiting for them
# would take a third of the time.
AHEAD = 64


def standardized_pass(
    X: Rows, y: Floats, order: Indices, moments: Floats, eta: float, w0: float, w: Floats
) -> tuple[float, float]:
    """A pass of LMS as if the features were standardised.

    `moments` has each feature's count of values, mean and variance.
    """
    if isinstance(X, np.ndarray):
        return _dense_pass(X, y, order, moments, float(eta), float(w0), w, np.zeros((3, len(w))))
    return _sparse_pass(entries(X), y, order, moments, float(eta), float(w0), w, _room_for_a_row(X))


def coherent_pass(
    X: Rows, y: Floats, changes: Floats, eta: float, w0: float, w: Floats
) -> tuple[float, float]:
    """Temporal coherence (Beal and Smith, 1999): a weight's rate is η |Σ its changes| / Σ |its changes|.

    `changes` has a row for each weight, w₀'s last.
    """
    rows = csr_array(X) if isinstance(X, np.ndarray) else X
    return _coherent_pass(entries(rows), y, changes, float(eta), float(w0), w, _room_for_a_row(rows))


def _room_for_a_row(X: Sparse) -> Floats:
    """An array as long as the longest row, since a kernel cannot make one."""
    return np.empty(np.diff(X.indptr).max())


def observe(X: Rows, moments: Floats) -> None:
    """Updates each feature's count, mean and variance in `moments` with these rows."""
    if isinstance(X, np.ndarray):
        abreast = max(1, min(STRIP // X.shape[1], len(X)))
        _observe_dense(X.ravel(), moments, np.zeros((3, abreast * X.shape[1])))
    else:
        _observe_sparse(entries(X), moments)


@kernel
def _dense_pass(
    X: Floats, y: Floats, order: Indices, moments: Floats, eta: float, w0: float, w: Floats, room: Floats
) -> tuple[float, float]:
    """`standardized_pass` for dense rows.

    A row's step is added to `w` while the next row is read, so that neither waits for the other.
    """
    mean, precision, z = room[0], room[1], room[2]
    for j in range(len(w)):
        mean[j], variance = moments[j, MEAN], moments[j, VARIANCE]
        precision[j] = 1 / variance if variance > max((ROUNDING * mean[j]) ** 2, TINY) else 0.0
        w0 += w[j] * mean[j]  # During the pass, w0 is the prediction at the features' mean.
    squares = step = 0.0
    for place in range(len(order)):
        i = np.uint32(order[place])  # An unsigned index skips Numba's test for negatives.
        soon = X[np.uint32(order[min(place + ROWS_AHEAD, len(order) - 1)])]
        for j in range(0, len(w), 8):
            prefetch(soon, j)
        h, overlap, norm = w0, 1.0, 1.0  # The last step adds step × overlap to this row's h.
        for j in range(len(w)):
            x, weight, last = X[i, j] - mean[j], w[j], z[j]
            w[j], z[j] = weight + step * last, x * precision[j]
            h, overlap, norm = h + weight * x, overlap + last * x, norm + z[j] * x
        w0 += step
        error = y[i] - h - step * overlap
        step = error * (1 / norm if eta * norm > 1 else eta)
        squares += error * error
    w0 += step
    for j in range(len(w)):
        w[j] += step * z[j]
        w0 -= w[j] * mean[j]
    return w0, squares


@kernel
def _sparse_pass(
    X: Entries, y: Floats, order: Indices, moments: Floats, eta: float, w0: float, w: Floats, z: Floats
) -> tuple[float, float]:
    squares = 0.0
    for row in order:
        x, columns = row_of(X, row)
        h, norm = 0.0, 1.0
        for k in range(len(x)):
            j = np.uint32(columns[k])
            z[k] = x[k] / max(moments[j, MEAN] ** 2 + moments[j, VARIANCE], TINY)
            h, norm = h + w[j] * x[k], norm + z[k] * x[k]
        error = y[row] - w0 - h
        w0 += _step_within(w, (x, columns), z, norm, eta, error, h)
        squares += error * error
    return w0, squares


@kernel
def _observe_dense(values: Floats, moments: Floats, room: Floats) -> None:
    """`observe` for dense rows. `values` is X, flat. A row of `room` is as long as several rows of X."""
    features, origin, sums, squares = len(moments), room[0], room[1], room[2]
    for k in range(len(origin)):
        origin[k] = values[k % features]  # Sums taken from a column's first value lose fewer digits.
    for start in range(0, len(values), len(origin)):
        strip = values[start : start + len(origin)]
        for k in range(len(strip)):
            x = strip[k] - origin[k]
            sums[k] += x
            squares[k] += x * x
    for k in range(features, len(origin)):
        sums[k % features] += sums[k]
        squares[k % features] += squares[k]
    rows = len(values) // features
    for j in range(features):
        mean = sums[j] / rows
        _merge(moments, j, rows, origin[j] + mean, max(squares[j] / rows - mean * mean, 0.0))


@kernel
def _observe_sparse(X: Entries, moments: Floats) -> None:
    """`observe` for sparse rows. Zeros are left out, so a rare feature's scale is its size when present."""
    values, columns, starts = X
    for k in range(starts[-1]):
        if values[k] != 0:
            _merge(moments, np.uint32(columns[k]), 1, values[k], 0.0)


@inline
def _merge(moments: Floats, j: int | np.uint32, count: int, mean: float, variance: float) -> None:
    """Chan, Golub and LeVeque's update of a feature's moments by those of some more values."""
    moments[j, COUNT] += count
    share, gap = count / moments[j, COUNT], mean - moments[j, MEAN]
    moments[j, MEAN] += share * gap
    moments[j, VARIANCE] = (1 - share) * (moments[j, VARIANCE] + share * gap * gap) + share * variance


@kernel
def _coherent_pass(
    X: Entries, y: Floats, changes: Floats, eta: float, w0: float, w: Floats, z: Floats
) -> tuple[float, float]:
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
        w0 += w0_rate * _step_within(w, (x, columns), z, norm, 1 / norm if eta * norm > 1 else eta, error, h)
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


@inline
def _step_within(
    w: Floats, row: tuple[Floats, Indices], z: Floats, norm: float, eta: float, error: float, before: float
) -> float:
    """w ← w + step × z. The step, which is returned, is η × error, or less if h(x) would pass its target.

    `before` is w · x before the step. A step moves h(x) by step × `norm`, or by another amount if a column
    comes twice in the row. That column's second entry reads a weight that has already moved, so the
    difference between `met` and `before` gives the correction.
    """
    (x, columns), step, met = row, eta * error, 0.0
    for k in range(len(x)):
        j = np.uint32(columns[k])
        met, w[j] = met + w[j] * x[k], w[j] + step * z[k]
    moved = step * norm + 2 * (met - before)
    if abs(moved) > abs(error):
        excess = step * (1 - abs(error / moved))
        add_to(w, columns, -excess, z)
        step -= excess
    return step
