"""A deep network's compiled code: its first layer, whose rows are sparse, and Adam's step."""

import numpy as np

from boardlearn.learners.inputs import Singles
from boardlearn.learners.network_kernels import Block, add_rows, add_to_row, single
from boardlearn_jit import kernel
from boardlearn_jit.vectors import LANES, load, store, where_positive

NEGLIGIBLE = 1e-8  # A gradient this small is rounding, which Adam would blow up to a whole step.


@kernel
def activate(block: Block, rows: int, layer: Singles, width: int, activations: Singles) -> None:
    """Writes the first layer's activations for each row of the block.

    `layer` has a row of `width` weights for each feature, and then the biases. It and `activations` are flat.
    """
    values, columns, starts, _ = block
    for unit in range(0, width, LANES):  # outermost, so that these units' weights stay in the cache
        for i in range(rows):
            x, present = values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
            sums = add_rows(load(layer, len(layer) - width + unit), layer, width, unit, present, x)
            store(activations, i * width + unit, where_positive(sums, sums))


@kernel
def backpropagate(
    block: Block, rows: int, activations: Singles, slopes: Singles, width: int, gradient: Singles
) -> None:
    """Adds to the first layer's gradient. `slopes` is ∂cost/∂activation, for each row and unit."""
    values, columns, starts, _ = block
    for unit in range(0, width, LANES):
        for i in range(rows):
            change = where_positive(load(activations, i * width + unit), load(slopes, i * width + unit))
            add_to_row(gradient, len(gradient) - width + unit, single(1), change)
            for k in range(np.uint32(starts[i]), np.uint32(starts[i + 1])):
                add_to_row(gradient, columns[k] * width + unit, values[k], change)


@kernel
def adam(gradient: Singles, mean: Singles, square: Singles, new: float, newer: float, size: float) -> None:
    """Updates Adam's running `mean` and `square` of the gradient, and overwrites the gradient with the step.

    `new` is the gradient's share in the new mean, and `newer` its share in the new square. `size` scales the
    step.
    """
    for i in range(len(gradient)):
        x = gradient[i] if abs(gradient[i]) > single(1e-15) else single(1e-15)  # denormal numbers are slow
        mean[i] += single(new) * (x - mean[i])
        square[i] += single(newer) * (x * x - square[i])
        gradient[i] = single(size) * mean[i] / (np.sqrt(square[i]) + single(NEGLIGIBLE))
