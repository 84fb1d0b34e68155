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
    w: Floats, row: tuple[Floats, Indices], z: Floats, norm: float, eta: float, error: float, before: float
) -> float:
    """w ← w + step × z. The step, which is returned, is η × error, or less if h(x) would pass its target.

    `before` is w · x, and a step moves h(x) by `norm` times itself, unless a column comes twice.
    Its second entry then meets a weight that has already moved, and that shows by how much more.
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
