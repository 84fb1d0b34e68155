"""The book's LMS rule, compiled: for each example, wᵢ ← wᵢ + η (y − h(x)) xᵢ, with x₀ = 1.

A pass changes `w` in place. It returns the new w₀, the sum of the squared errors (each taken before its row's
update), and the largest error that a row had before or after its update, which shows divergence.
"""

import numpy as np

from boardlearn.learners.inputs import Entries, Floats, Indices
from boardlearn_jit import inline, kernel


@kernel
def dense_pass(X: Floats, y: Floats, eta: float, w0: float, w: Floats) -> tuple[float, float, float]:
    squares = worst = 0.0
    for row in range(len(y)):
        x, h, norm = X[row], w0, 1.0
        for i in range(len(w)):
            h, norm = h + w[i] * x[i], norm + x[i] * x[i]
        error = y[row] - h
        w0 += eta * error
        for i in range(len(w)):
            w[i] += eta * error * x[i]
        squares, worst = squares + error**2, max(worst, abs(error), abs(error * (1 - eta * norm)))
    return w0, squares, worst


@kernel
def sparse_pass(X: Entries, y: Floats, eta: float, w0: float, w: Floats) -> tuple[float, float, float]:
    squares = worst = 0.0
    for row in range(len(y)):
        x, columns = row_of(X, row)
        error = y[row] - w0 - dot(w, columns, x)
        w0 += eta * error
        add_to(w, columns, eta * error, x)
        squares, worst = squares + error**2, max(worst, abs(error), abs(y[row] - w0 - dot(w, columns, x)))
    return w0, squares, worst


@inline
def row_of(X: Entries, row: int) -> tuple[Floats, Indices]:
    """A sparse row: its values, and the column of each. A column may come more than once."""
    values, columns, starts = X
    return values[starts[row] : starts[row + 1]], columns[starts[row] : starts[row + 1]]


@inline
def dot(w: Floats, columns: Indices, x: Floats) -> float:
    """w · x"""
    total = 0.0
    for k in range(len(columns)):
        total += w[np.uint32(columns[k])] * x[k]  # An unsigned index skips Numba's test for negatives.
    return total


@inline
def add_to(w: Floats, columns: Indices, step: float, x: Floats) -> None:
    """w ← w + step × x"""
    for k in range(len(columns)):
        w[np.uint32(columns[k])] += step * x[k]
