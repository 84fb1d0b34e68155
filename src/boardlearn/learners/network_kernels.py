"""A network's compiled code: the hidden layer, which a search computes too, and backpropagation.

The weights are a table with a column for each hidden unit, padded to whole vectors. There is a row for each
feature, and then the three rows that `network.py` names: the biases, the outputs and the intercept.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import float32
from numpy.typing import NDArray

from boardlearn.learners.design import ABSOLUTE, COUNT, SQUARED
from boardlearn.learners.inputs import Entries, Floats, Indices, Singles, Sparse
from boardlearn_jit import inline, kernel, stack_space
from boardlearn_jit.vectors import (
    LANES,
    Vector,
    load,
    multiply,
    multiply_add,
    splat,
    store,
    total,
    where_positive,
)

CACHE_LINE = 64  # bytes
FARTHEST = 1e6  # A standardised feature is clipped to this, so that its square fits in a float32.
STEEPNESS_MEMORY = 1000  # rows

# Standardised rows: their values, the column of each, where each row starts, and each row's 1 + |x|².
Block = tuple[Singles, Indices, Indices, Singles]

single = cast(Callable[[float], float], np.float32)  # rounds a number to the precision of the layer
_singles = stack_space(float32)


def padded(hidden: int) -> int:
    """The width of a layer in memory: whole vectors, in which the spare units have weights of zero."""
    return -(-hidden // LANES) * LANES


def aligned_copy(array: NDArray[Any], spare: int = 0) -> NDArray[Any]:
    """A copy that begins on a cache line, so that no vector straddles two. Each row gains `spare` zeros."""
    *rows, width = array.shape
    size = math.prod(rows) * (width + spare) * array.itemsize
    room = np.empty(size + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    copy = room[start : start + size].view(array.dtype).reshape(*rows, width + spare)
    copy[..., :width], copy[..., width:] = array, 0
    return copy


@inline
def add_rows(
    sums: Vector, layer: Singles, width: int, unit: int, columns: Indices, values: Singles | Floats
) -> Vector:
    """Adds wᵢxᵢ for each listed feature, to the sums of the units from `unit` on.

    `layer` has a row of `width` weights for each feature, one after another.
    """
    for k in range(len(columns)):
        sums = multiply_add(splat(single(values[k])), load(layer, columns[k] * width + unit), sums)
    return sums


def empty_block(X: Sparse, rows: int) -> Block:
    """Room for any `rows` of X's rows."""
    entries = min(X.nnz, rows * int(np.diff(X.indptr).max()))
    values, columns = np.empty(entries, np.float32), np.empty(entries, np.int32)
    return values, columns, np.zeros(rows + 1, np.int32), np.empty(rows, np.float32)


@kernel
def learn(
    block: Block, y: Singles, weights: Singles, width: int, eta: float, steepness: float
) -> tuple[float, float]:
    """For each row in turn, w ← w + rate × (y − h(x)) ∂h/∂w. `weights` is the table, flat.

    A step changes h(x) by about rate × error × |∂h/∂w|². `steepness` is the running mean of |∂h/∂w|², so a
    rate of η / steepness takes the share η of a typical row's error away.
    Returns the sum of the squared errors, each taken before its row's update, and the new steepness.
    """
    values, columns, starts, lengths = block
    biases, outputs, intercept = len(weights) - 3 * width, len(weights) - 2 * width, len(weights) - width
    activations, squares = _singles(width), 0.0
    for i in range(len(y)):
        x, present = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
        error, gradient = y[i] - weights[intercept], single(1)
        for unit in range(0, width, LANES):
            sums = add_rows(load(weights, biases + unit), weights, width, unit, present, x)
            active = where_positive(sums, sums)  # ∂h/∂output
            slopes = where_positive(sums, load(weights, outputs + unit))  # ∂h/∂bias
            store(activations, unit, active)
            error -= total(multiply(active, slopes))
            by_first_layer = multiply(multiply(slopes, slopes), splat(lengths[i]))
            gradient += total(multiply_add(active, active, by_first_layer))
        squares += error * error

        # A row counts as at most ten times the mean, or an outlier would stall the steps after it.
        steepness += (min(gradient, 10 * steepness) - steepness) / STEEPNESS_MEMORY
        # The second bound keeps the step from overshooting, allowing that the two layers' changes multiply.
        step = single(error / max(steepness / eta, gradient + abs(error) * np.sqrt(lengths[i])))
        weights[intercept] += step
        for unit in range(0, width, LANES):
            active, output = load(activations, unit), load(weights, outputs + unit)
            store(weights, outputs + unit, multiply_add(splat(step), active, output))
            change = where_positive(active, multiply(splat(step), output))
            add_to_row(weights, biases + unit, single(1), change)
            for k in range(len(x)):
                add_to_row(weights, present[k] * width + unit, x[k], change)
    return squares, steepness


@inline
def add_to_row(weights: Singles, at: int, x: float, change: Vector) -> None:
    store(weights, at, multiply_add(splat(x), change, load(weights, at)))


@kernel
def gather(X: Entries, chosen: NDArray[np.int64], scale: Floats, block: Block, seen: Singles) -> None:
    """Copies the chosen rows into the block, scaled. `seen` is a row of zeros to work in, and stays zero.

    Shuffled rows lie far apart, so they are fetched in loops that do little else: the waits then overlap.
    """
    values, columns, starts = X
    z, present, offsets, lengths = block
    for i in range(len(chosen)):
        offsets[i + 1] = offsets[i] + starts[chosen[i] + 1] - starts[chosen[i]]
    for i in range(len(chosen)):
        source, target = np.uint64(starts[chosen[i]]), np.uint64(offsets[i])
        for k in range(np.uint64(offsets[i + 1] - offsets[i])):
            present[target + k] = j = columns[source + k]
            z[target + k] = min(max(values[source + k] * scale[np.uint32(j)], -FARTHEST), FARTHEST)
    for i in range(len(chosen)):
        length, entries = single(1), range(np.uint32(offsets[i]), np.uint32(offsets[i + 1]))
        for k in entries:
            j = np.uint32(present[k])
            length += z[k] * (z[k] + seen[j] + seen[j])  # A column may come twice in a row.
            seen[j] += z[k]
        for k in entries:
            seen[np.uint32(present[k])] = 0
        lengths[i] = max(length, single(1))


@kernel
def measure(values: Floats, columns: Indices, wanted: NDArray[np.bool_], distances: Floats) -> None:
    """Adds each entry d that is not zero to its column's count, Σ|d| and Σd², if the column is `wanted`."""
    for k in range(len(values)):
        j = np.uint32(columns[k])
        if wanted[j] and values[k] != 0:
            distances[j, COUNT] += 1
            distances[j, ABSOLUTE] += abs(values[k])
            distances[j, SQUARED] += values[k] * values[k]
