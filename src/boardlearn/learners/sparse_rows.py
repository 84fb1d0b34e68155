"""A sparse row, in compiled code: its values, and the column of each. A column may come more than once.

Indices are made unsigned, which spares each a test for counting from the end.
"""

import numpy as np

from boardlearn.learners.inputs import Entries, Floats, Indices
from boardlearn_envs.jit import inline


@inline
def row_of(X: Entries, row: int) -> tuple[Floats, Indices]:
    values, columns, starts = X
    return values[starts[row] : starts[row + 1]], columns[starts[row] : starts[row + 1]]


@inline
def dot(w: Floats, columns: Indices, x: Floats) -> float:
    """w · x"""
    total = 0.0
    for k in range(len(columns)):
        total += w[np.uint32(columns[k])] * x[k]
    return total


@inline
def add_to(w: Floats, columns: Indices, step: float, x: Floats) -> None:
    """w ← w + step × x"""
    for k in range(len(columns)):
        w[np.uint32(columns[k])] += step * x[k]


@inline
def step_within(
    w: Floats, row: tuple[Floats, Indices], z: Floats, w0_rate: float, eta: float, error: float, before: float
) -> float:
    """w ← w + η × error × z, or less if h(x) would pass its target. Returns the change to make in w₀.

    Where a column comes twice, the change in h(x) is no sum over the entries. So it is measured, from
    `before`, which is w · x.
    """
    x, columns = row
    step = eta * error
    add_to(w, columns, step, z)
    moved = step * w0_rate + dot(w, columns, x) - before
    if abs(moved) > abs(error):
        excess = step * (1 - abs(error / moved))
        add_to(w, columns, -excess, z)
        step -= excess
    return step * w0_rate
