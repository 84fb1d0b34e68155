"""A convolutional network's compiled code: its layers, which a search computes too, and backpropagation."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import float32, int8, int32

from boardlearn.learners.convolution_table import (
    BIASES,
    HEADS,
    INPUTS,
    INTERCEPT,
    OUTPUTS,
    SKIPS,
    STAGES,
    floors_of,
    head_rows,
)
from boardlearn.learners.inputs import Entries, Floats, Indices, Singles
from boardlearn.learners.network_kernels import single
from boardlearn.learners.windows import Centred, Windows
from boardlearn_jit import inline, kernel, stack_space, vectors
from boardlearn_jit.vectors import Vector, add, maximum, multiply, multiply_add, store, total, where_positive

HEAD_RATE = 0.003

_singles, _numbers, _bytes = stack_space(float32), stack_space(int32), stack_space(int8)


@inline
def arrange(windows: Windows, kinds: Any, arranged: Indices) -> None:
    """Writes each window's number into `arranged`, given the kind on each cell."""
    for window in range(len(arranged)):
        arranged[window] = windows.starts[window]
    for cell in range(len(windows.offsets) - 1):
        kind = kinds[cell]
        if kind:
            for link in range(np.uint32(windows.offsets[cell]), np.uint32(windows.offsets[cell + 1])):
                arranged[np.uint32(windows.links[2 * link])] += kind * windows.links[2 * link + 1]


@inline
def head_for(pieces: int, cells: int, side: int) -> int:
    return 2 * (pieces * STAGES // (cells + 1)) + side


@inline
def squashed(x: float) -> float:
    return x / math.sqrt(1 + x * x)


class Layers(NamedTuple):
    sums_of: Callable[..., Vector]
    share_of: Callable[..., Vector]
    output: Callable[..., float]


@functools.cache
def layers_of(channels: int, each: int) -> Layers:
    """The compiled layers of a network with so many channels, and `each` windows around every cell."""
    (load, splat), floors = vectors.of_width(channels), floors_of(channels)

    def sums_of(centred: Centred, weights: Singles, cell: int, arranged: Indices, cores: int) -> Vector:
        """The sum of a cell's biases and its windows' rows.

        In training the cores have separate rows, which begin at row `cores` and are added too. Otherwise
        `cores` is 0.
        """
        sums = load(weights, centred.places[np.uint64(cell)] * channels)
        for k in range(each):
            row = centred.rows[np.uint32(arranged[np.uint64(cell * each + k)])]
            sums = add(sums, load(weights, row * channels))
            if cores:
                sums = add(sums, load(weights, (cores + centred.cores[np.uint32(row)]) * channels))
        return sums

    def share_of(centred: Centred, weights: Singles, cell: int, sums: Vector) -> Vector:
        """What a cell adds to the pooled sums."""
        gains = load(weights, (centred.places[np.uint64(cell)] + 1) * channels)
        return multiply(maximum(sums, load(floors, 0)), gains)

    def output(weights: Singles, head: int, pooled: Vector, scratch: Singles) -> float:
        """h, before it is squashed. `scratch` is left with the pooled sums, and then the head's units."""
        store(scratch, 0, pooled)
        # Two sums can run in parallel.
        even, odd = load(weights, head + BIASES * channels), splat(0.0)
        for j in range(0, channels, 2):
            even = multiply_add(splat(scratch[j]), load(weights, head + (INPUTS + j) * channels), even)
            odd = multiply_add(splat(scratch[j + 1]), load(weights, head + (INPUTS + j + 1) * channels), odd)
        units = maximum(add(even, odd), splat(0.0))
        store(scratch, channels, units)
        direct = multiply_add(
            pooled, load(weights, head + SKIPS * channels), load(weights, head + INTERCEPT * channels)
        )
        return total(multiply_add(units, load(weights, head + OUTPUTS * channels), direct))

    return Layers(inline(sums_of), inline(share_of), inline(output))


@functools.cache
def sweep_of(channels: int, each: int) -> Callable[..., None]:
    """The kernel that predicts rows, and also learns from each in turn unless its `eta` is 0."""
    (load, splat), (sums_of, share_of, output) = vectors.of_width(channels), layers_of(channels, each)
    floors, head_size = floors_of(channels), head_rows(channels) * channels

    @inline
    def nudge(weights: Singles, at: int, step: float, change: Vector) -> None:
        store(weights, at, multiply_add(splat(single(step)), change, load(weights, at)))

    @inline
    def teach(weights: Singles, rates: Singles, row: int, eta: float, fade: float, change: Vector) -> None:
        """AdaGrad: a row's rate is η / √(2 + Σ error²). Its next value is found with no root or division."""
        rate = rates[np.uint32(row)]
        rates[np.uint32(row)] = rate - fade * rate * rate * rate
        nudge(weights, row * channels, eta * rate, change)

    @inline
    def teach_head(weights: Singles, head: int, scratch: Singles, error: float) -> Vector:
        """Updates a head's weights. Returns the error × ∂h/∂(the pooled sums)."""
        pooled, units = load(scratch, 0), load(scratch, channels)
        slopes = where_positive(
            units, multiply(splat(single(error)), load(weights, head + OUTPUTS * channels))
        )
        step = HEAD_RATE / (1 + 0.1 * total(multiply(pooled, pooled)))
        for j in range(channels):
            at = head + (INPUTS + j) * channels
            scratch[channels + j] = total(multiply(load(weights, at), slopes))
            nudge(weights, at, step * scratch[j], slopes)
        back = multiply_add(
            splat(single(error)), load(weights, head + SKIPS * channels), load(scratch, channels)
        )
        nudge(weights, head + BIASES * channels, HEAD_RATE, slopes)
        nudge(weights, head + OUTPUTS * channels, step * error, units)
        nudge(weights, head + SKIPS * channels, step * error, pooled)
        nudge(weights, head + INTERCEPT * channels, HEAD_RATE * error / channels, splat(1.0))
        return back

    def sweep(
        centred: Centred,
        X: Entries,
        chosen: Any,
        weights: Singles,
        predictions: Floats,
        turn: int,
        heads: int,
        y: Floats,
        rates: Singles,
        sizes: Floats,
        eta: float,
    ) -> None:
        """Predicts the `chosen` rows of X, and learns from each unless `eta` is 0.

        `turn` is the column for the side to move, which follows the cells' columns. The heads begin at row
        `heads` of the weights, and the cores' rows follow them.
        """
        (values, columns, starts), cells, rate = X, len(centred.places), single(eta)
        kinds, arranged = _bytes(cells), _numbers(cells * each)
        sums, scratch = _singles(cells * channels), _singles(2 * channels)
        others, cores = len(centred.cores) - turn, heads + HEADS * head_size // channels
        for i in chosen:
            for cell in range(cells):
                kinds[cell] = 0
            pieces, side, pooled = 0, 0, splat(0.0)
            entries = range(np.uint32(starts[i]), np.uint32(starts[i + 1]))
            for k in entries:
                column, x = np.uint32(columns[k]), values[k]
                if column >= turn:
                    side |= column == turn and x != 0
                    at = (others + int(column)) * channels
                    # A feature is scaled by its largest |x| so far, so a new largest shrinks its weights.
                    if eta and abs(x) > sizes[column - turn]:
                        store(
                            weights,
                            at,
                            multiply(splat(single(sizes[column - turn] / abs(x))), load(weights, at)),
                        )
                        sizes[column - turn] = abs(x)
                    pooled = multiply_add(splat(single(x)), load(weights, at), pooled)
                elif x:
                    kinds[column % np.uint32(cells)] = 1 + column // np.uint32(cells)
            for cell in range(cells):
                pieces += kinds[cell] != 0
            arrange(centred.windows, kinds, arranged)
            head = heads * channels + head_for(pieces, cells, side) * head_size
            for cell in range(cells):
                own = sums_of(centred, weights, cell, arranged, cores if eta else 0)
                store(sums, cell * channels, own)
                pooled = add(pooled, share_of(centred, weights, cell, own))
            predictions[i] = squashed(output(weights, head, pooled, scratch))
            if not eta:
                continue
            error = y[i] - predictions[i]
            back, fade = teach_head(weights, head, scratch, error), single(0.5 * min(error * error, 1))
            for k in entries:
                if columns[k] >= turn:
                    size = sizes[columns[k] - turn]
                    teach(weights, rates, others + columns[k], single(eta * values[k] / size**2), fade, back)
            for cell in range(cells):
                own, place = load(sums, cell * channels), centred.places[cell]
                change = where_positive(
                    vectors.subtract(own, load(floors, 0)),
                    multiply(back, load(weights, (place + 1) * channels)),
                )
                teach(weights, rates, place, rate, fade, change)
                teach(weights, rates, place + 1, rate, fade, multiply(back, maximum(own, load(floors, 0))))
                for k in range(each):
                    row = centred.rows[np.uint32(arranged[np.uint64(cell * each + k)])]
                    if row:
                        teach(weights, rates, row, rate, fade, change)
                        core = centred.cores[np.uint32(row)]
                        teach(weights, rates, cores + core, rate if core else single(0), fade, change)

    return kernel(sweep)
