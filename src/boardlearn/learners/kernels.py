"""The compiled loops of LMS. They call nothing in another file, where an edit would leave the cache stale.

`moments` has a row for each feature: how many of its values were seen, their mean, and their variance.
A pass steps as if the features were standardised by them, and never past a row's own target.
With no rows in `moments`, it is the book's rule on raw features.

A pass changes `coef` in place. It returns the new intercept, the sum of the squared errors as it met them,
and the largest error that a row had before or after its update.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

Result = TypeVar("Result")
Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Csr = tuple[Floats, Indices, Indices]  # the values, their columns, and where each row starts

COUNT, MEAN, VARIANCE = range(3)
ROUNDING = 1e-15  # A feature that varies by less than this share of its mean is constant.
TINY = 1e-300  # One over anything less could overflow.

_VECTOR = types.Array(types.float64, 1, "C", readonly=True)
_MATRIX = types.Array(types.float64, 2, "C", readonly=True)
_INDICES = types.Array(types.int32, 1, "C", readonly=True)
_CSR = types.Tuple((_VECTOR, _INDICES, _INDICES))
_PASS = _VECTOR, _INDICES, _MATRIX, types.float64, types.float64, types.float64[::1]


def _kernel(*signature: Any) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Compile on the first call, for this signature alone."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        @cache
        def compiled() -> Any:
            kernel: Any = numba.njit(nogil=True, error_model="numpy")(function)
            with suppress(RuntimeError):  # No folder is writable.
                kernel.enable_caching()
            kernel.compile(signature)
            kernel.disable_compile()
            return kernel

        return lambda *arguments: compiled()(*arguments)

    return decorate


@_kernel(_MATRIX, *_PASS)
def dense_pass(
    X: Floats, y: Floats, order: Indices, moments: Floats, eta: float, intercept: float, coef: Floats
) -> tuple[float, float, float]:
    features, standardised = len(coef), len(moments) > 0
    mean, precision = np.zeros(features), np.ones(features)
    for j in range(len(moments)):
        mean[j], variance = moments[j, MEAN], moments[j, VARIANCE]
        precision[j] = 1 / variance if variance > max((ROUNDING * mean[j]) ** 2, TINY) else 0.0
        intercept += coef[j] * mean[j]  # During the pass it is the prediction at the mean.
    squares = worst = 0.0
    z = np.empty(features)
    for row in order:
        i = np.uint32(row)  # Unsigned, an index needs no test for counting from the end.
        prediction, norm = 0.0, 1.0
        for j in range(features):
            x = X[i, j] - mean[j]
            z[j] = x * precision[j]
            prediction += coef[j] * x
            norm += x * z[j]
        error = y[i] - intercept - prediction
        step = error * (1 / norm if standardised and eta * norm > 1 else eta)
        intercept += step
        for j in range(features):
            coef[j] += step * z[j]
        squares += error * error
        worst = max(worst, abs(error), abs(error - step * norm))
    for j in range(len(moments)):
        intercept -= coef[j] * mean[j]
    return intercept, squares, worst


@_kernel(_CSR, *_PASS)
def sparse_pass(
    X: Csr, y: Floats, order: Indices, moments: Floats, eta: float, intercept: float, coef: Floats
) -> tuple[float, float, float]:
    values, columns, starts = X
    standardised = len(moments) > 0
    squares = worst = 0.0
    z = np.empty(np.diff(starts).max())
    for i in order:
        x, column = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]].view(np.uint32)
        prediction = 0.0
        for k in range(len(x)):
            j = column[k]
            prediction += coef[j] * x[k]
            z[k] = x[k] / max(moments[j, MEAN] ** 2 + moments[j, VARIANCE], TINY) if standardised else x[k]
        error = y[i] - intercept - prediction
        step = eta * error
        # A column may come twice in a row, so |x|² is no sum over the entries: measure what the step did.
        for k in range(len(x)):
            coef[column[k]] += step * z[k]
        moved = step - prediction
        for k in range(len(x)):
            moved += coef[column[k]] * x[k]
        if standardised and abs(moved) > abs(error):
            excess = step * (1 - abs(error / moved))
            for k in range(len(x)):
                coef[column[k]] -= excess * z[k]
            step -= excess
        intercept += step
        squares += error * error
        worst = max(worst, abs(error), abs(error - moved))
    return intercept, squares, worst


@_kernel(_CSR, _VECTOR, types.float64[:, ::1], types.float64, types.float64, types.float64[::1])
def coherent_pass(
    X: Csr, y: Floats, sums: Floats, eta: float, intercept: float, coef: Floats
) -> tuple[float, float]:
    """Temporal coherence (Beal and Smith, 1999): a weight's rate is η |Σ its changes| / Σ |its changes|.

    `sums` holds those two for each weight, the intercept's last. No step goes past its row's target.
    """
    values, columns, starts = X
    z = np.empty(np.diff(starts).max())
    squares = 0.0
    for i in range(len(y)):
        x, column = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]].view(np.uint32)
        rate = abs(sums[-1, 0]) / sums[-1, 1] if sums[-1, 1] else 1.0
        error, norm = y[i] - intercept, rate
        for k in range(len(x)):
            j = column[k]
            error -= coef[j] * x[k]
            z[k] = x[k] * (abs(sums[j, 0]) / sums[j, 1] if sums[j, 1] else 1.0)
            norm += z[k] * x[k]
        step = error * (1 / norm if eta * norm > 1 else eta)
        intercept += step * rate
        sums[-1, 0] += error
        sums[-1, 1] += abs(error)
        for k in range(len(x)):
            j = column[k]
            coef[j] += step * z[k]
            sums[j, 0] += error * x[k]
            sums[j, 1] += abs(error * x[k])
        squares += error * error
    return intercept, squares


@_kernel(_MATRIX, types.float64[:, ::1])
def observe_dense(X: Floats, moments: Floats) -> None:
    """Add these rows to the moments (Chan, Golub and LeVeque's update)."""
    rows, features = X.shape
    origin = X[0].copy()  # Measured from one of its values, a column far from zero keeps its digits.
    sums, squares = np.zeros(features), np.zeros(features)
    for i in range(rows):
        for j in range(features):
            x = X[i, j] - origin[j]
            sums[j] += x
            squares[j] += x * x
    for j in range(features):
        mean = sums[j] / rows
        variance = max(squares[j] / rows - mean * mean, 0.0)
        moments[j, COUNT] += rows
        share, gap = rows / moments[j, COUNT], origin[j] + mean - moments[j, MEAN]
        moments[j, MEAN] += share * gap
        moments[j, VARIANCE] = (1 - share) * (moments[j, VARIANCE] + share * gap * gap) + share * variance


@_kernel(_CSR, types.float64[:, ::1])
def observe_sparse(X: Csr, moments: Floats) -> None:
    """Add the entries that are not zero, so that a rare feature's scale is its size when it is there."""
    values, columns, starts = X
    for k in range(starts[-1]):
        if values[k] != 0:
            j = np.uint32(columns[k])
            moments[j, COUNT] += 1
            share, gap = 1 / moments[j, COUNT], values[k] - moments[j, MEAN]
            moments[j, MEAN] += share * gap
            moments[j, VARIANCE] = (1 - share) * (moments[j, VARIANCE] + share * gap * gap)
