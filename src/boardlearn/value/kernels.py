"""Each model as compiled code, with the features' own code compiled into it.

A kernel reads the model's weights from `parameters`, a plain array of words.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import float32, float64, int16, int32, int64, void

from boardlearn.learners.inputs import Singles
from boardlearn.learners.network_kernels import add_rows, padded
from boardlearn.value.features import Columns, Features, SparseFeatures
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import Floats, Ints, State, float_buffer
from boardlearn_envs.kernels.states import new_state
from boardlearn_jit import Interface, address_of, inline, is_ours, reinterpret, stack_space, vectors
from boardlearn_jit.bits import lowest_bit
from boardlearn_jit.tuples import OBJECT, direct, length, read
from boardlearn_jit.vectors import LANES, Vector, multiply_add, splat, where_positive

ESTIMATE = Interface(float64, int64, int64[::1])
IN_PYTHON = Interface(void, int64[::1], float64[::1])
MOST_COMPARED = 1024  # features; among more, finding those that a move changed costs more than it saves

_estimate, _call_python = ESTIMATE.call, IN_PYTHON.call_python
_as_doubles, _as_singles, _singles = reinterpret(float64), reinterpret(float32), stack_space(float32)
_as_shorts = reinterpret(int16)
_column_buffer = stack_space(int32)


class Kernels(NamedTuple):
    estimate: Callable[[State, Ints], float]
    """`estimate(state, parameters)`: Ṽ of one board."""
    estimate_all: Callable[[State, Ints, Ints, Floats], None] | None = None
    """`estimate_all(parent, boards, parameters, totals)`: Ṽ of each of a board's successors, into `totals`.

    None unless that is quicker than to value them one by one.
    """
    vectorises: bool = False
    """Whether the compiler can run `estimate` on several boards at once, with vector instructions."""


@functools.cache
def estimate_address(game: Game, kernels: Kernels) -> int:
    return game.form.address(kernels.estimate, ESTIMATE)


@direct(int64, int64[::1], OBJECT)
def estimate_one(address: int, parameters: Ints, state: State) -> float:
    total: float = _estimate(address, (address_of(read(state, new_state(length(state)))), parameters))
    return total


@functools.cache
def linear_kernels(features: Features) -> Kernels:
    entries, room = features.entries, features.most_active + 1

    def estimate(state: State, parameters: Ints) -> float:
        weights, columns, values = _as_doubles(parameters), _column_buffer(room), float_buffer(room)
        count = entries(state, columns, values)
        columns[count], values[count] = 0, 0
        even, odd = weights[0], -0.0  # Two sums can run in parallel. Adding −0.0 compiles to nothing.
        for i in range(0, count, 2):
            even += weights[np.uint32(columns[np.uint64(i)] + 1)] * values[np.uint64(i)]
            odd += weights[np.uint32(columns[np.uint64(i + 1)] + 1)] * values[np.uint64(i + 1)]
        total: float = even + odd
        return total

    return Kernels(inline(estimate), vectorises=is_ours(entries) and not isinstance(features, SparseFeatures))


# A network's first layer feeds a vector of sums: those of the second layer's units, or with one layer,
# partial sums of the output. _ONWARD marks the weights out of the first layer's units.
_OUTPUTS, _BIASES, _ONWARD = LANES, 2 * LANES, 3 * LANES  # offsets in the packed weights


@inline
def _feed_output(sums: Vector, table: Singles, unit: int, active: Vector) -> Vector:
    return multiply_add(active, vectors.load(table, _ONWARD + unit), sums)


@inline
def _feed_second(sums: Vector, table: Singles, unit: int, active: Vector) -> Vector:
    """Adds a vector of first-layer units to the second layer's sums. Most are zero, and are skipped."""
    activations, left = _singles(64), vectors.differing(active, splat(0.0))
    vectors.store(activations, 0, active)
    while left:
        lane = lowest_bit(left)
        row = vectors.load(table, _ONWARD + (unit + lane) * LANES)
        sums = multiply_add(splat(activations[np.uint64(lane)]), row, sums)
        left &= left - 1
    return sums


@inline
def _output(sums: Vector, table: Singles, deep: bool) -> float:
    if deep:
        sums = vectors.multiply(where_positive(sums, sums), vectors.load(table, _OUTPUTS))
    total: float = table[0] + vectors.total(sums)
    return total


@inline
def _changes(before: Singles, now: Singles, count: int, columns: Columns, values: Floats) -> int:
    """Replaces a board's list of features by its differences from the last board's. Returns how many.

    `before` is the last board's dense row, and is updated to this board's. `now` is a row of zeros to work
    in.
    """
    for k in range(count):
        now[np.uint32(columns[k])] += values[k]
    count = 0
    for first in range(0, len(now), LANES):
        changed = vectors.differing(vectors.load(before, first), vectors.load(now, first))
        while changed:
            column, at = np.uint64(first + lowest_bit(changed)), np.uint64(count)
            columns[at], values[at] = column, now[column] - before[column]
            count += 1
            changed &= changed - 1
        vectors.store(before, first, vectors.load(now, first))
        vectors.store(now, first, splat(0.0))
    return count


@functools.cache
def neural_kernels(features: Features, hidden: int, deep: bool) -> Kernels:
    entries, width, row = features.entries, padded(hidden), padded(len(features))
    words, unpack = features.game.form.words, features.game.form.unpack
    room = 2 * features.most_active  # two boards' worth, for the features in which they differ
    feed, first = (_feed_second, _ONWARD + width * LANES) if deep else (_feed_output, _ONWARD + width)

    @inline
    def with_added(table: Singles, sums: Singles, into: Singles, columns: Columns, values: Floats) -> float:
        """The network's output after adding these features to the first layer's `sums`.

        The new sums are stored in `into`.
        """
        for unit in range(0, width, LANES):
            units = add_rows(vectors.load(sums, unit), table[first + width :], width, unit, columns, values)
            vectors.store(into, unit, units)
        fed = vectors.load(table, _BIASES)
        for unit in range(0, width, LANES):
            units = vectors.load(into, unit)
            fed = feed(fed, table, unit, where_positive(units, units))
        return _output(fed, table, deep)

    def estimate(state: State, parameters: Ints) -> float:
        table, columns, values = _as_singles(parameters), _column_buffer(room), float_buffer(room)
        count = entries(state, columns, values)
        return with_added(table, table[first:], _singles(width), columns[:count], values)

    def estimate_all(parent: State, boards: Ints, parameters: Ints, totals: Floats) -> None:
        """Successors are much alike, so each one's sums are the last one's, plus the features that differ."""
        table, columns, values = _as_singles(parameters), _column_buffer(room), float_buffer(room)
        sums, before, now = _singles(width), _singles(row), _singles(row)
        for unit in range(width):
            sums[unit] = table[first + unit]
        for column in range(row):
            before[column] = now[column] = 0
        for i in range(len(totals)):
            count = entries(unpack(boards[i * words : (i + 1) * words]), columns, values)
            changed = _changes(before, now, count, columns, values)
            totals[i] = with_added(table, sums, sums, columns[:changed], values)

    if len(features) > MOST_COMPARED:
        return Kernels(inline(estimate))
    return Kernels(inline(estimate), inline(estimate_all))


@functools.cache
def rounded_neural_kernels(features: Features, hidden: int, deep: bool) -> Kernels:
    """A network's kernels for features that are 0 or 1, whose rows of weights are simply added, as int16."""
    entries, width, room = features.entries, padded(hidden), features.most_active
    feed, first = (_feed_second, _ONWARD + width * LANES) if deep else (_feed_output, _ONWARD + width)

    def estimate(state: State, parameters: Ints) -> float:
        table, layer = _as_singles(parameters), _as_shorts(parameters)[2 * first :]
        columns, fed = _column_buffer(room), vectors.load(table, _BIASES)
        count = entries(state, columns, float_buffer(room))
        for unit in range(0, width, 2 * LANES):
            sums, more = vectors.load_shorts(layer, unit), vectors.load_shorts(layer, unit + LANES)
            for k in range(count):
                at = (columns[np.uint64(k)] + 1) * width + unit
                sums = vectors.add_shorts(sums, vectors.load_shorts(layer, at))
                more = vectors.add_shorts(more, vectors.load_shorts(layer, at + LANES))
            fed = feed(fed, table, unit, vectors.rectified(sums))
            fed = feed(fed, table, unit + LANES, vectors.rectified(more))
        return _output(fed, table, deep)

    return Kernels(inline(estimate))


@inline
def _ask_about_all(parent: State, boards: Ints, parameters: Ints, totals: Floats) -> None:
    _call_python(parameters[0], (boards, totals))


@functools.cache
def python_kernels(game: Game) -> Kernels:
    """Kernels for a Ṽ with any part in Python. Their one parameter is a handle from IN_PYTHON."""
    words, pack = game.form.words, game.form.pack

    def ask_about_one(state: State, parameters: Ints) -> float:
        board, totals = new_state(words), float_buffer(1)
        pack(state, board)
        _ask_about_all(state, board, parameters, totals)
        total: float = totals[0]
        return total

    return Kernels(inline(ask_about_one), _ask_about_all)
