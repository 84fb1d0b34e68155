"""A network's hidden layer, as both its learner and a search compute it."""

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


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that begins on a cache line, so that no vector straddles two."""
    room = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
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
