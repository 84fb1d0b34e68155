"""A network's hidden layer, as both its learner and a search compute it."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from boardlearn.learners.inputs import Singles as Singles
from boardlearn_envs.jit import inline
from boardlearn_envs.jit.vectors import LANES, Vector, load, multiply_add, splat

CACHE_LINE = 64  # bytes

single = cast(Callable[[float], float], np.float32)  # rounds a number to the precision of the layer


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
    sums: Vector,
    layer: Singles,
    width: int,
    unit: int,
    columns: NDArray[np.int32],
    values: NDArray[np.floating],
) -> Vector:
    """Adds wᵢxᵢ for each listed feature, to the sums of the units from `unit` on.

    `layer` has a row of `width` weights for each feature, one after another.
    """
    for k in range(len(columns)):
        sums = multiply_add(splat(single(values[k])), load(layer, columns[k] * width + unit), sums)
    return sums
