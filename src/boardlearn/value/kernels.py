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
from boardlearn_envs.jit import (
    Interface,
    inline,
    is_ours,
    reinterpret,
    stack_space,
    vectors,
)
from boardlearn_envs.jit.bits import lowest_bit
from boardlearn_envs.jit.vectors import LANES, multiply_add, splat, where_positive
from boardlearn_envs.rules import Floats, Ints, State, float_buffer
from boardlearn_envs.states import new_state

IN_PYTHON = Interface(void, int64[::1], float64[::1])
MOST_COMPARED = 1024  # features; among more, finding those that a move changed costs more than it saves

_call_python = IN_PYTHON.call_python
_as_doubles, _as_singles, _singles = reinterpret(float64), reinterpret(float32), stack_space(float32)
_as_shorts = reinterpret(int16)
_column_buffer = stack_space(int32)


class Kernels(NamedTuple):
    estimate: Callable[[State, Ints], float]
    """`estimate(state, parameters)`: Ṽ of one board."""
    estimate_all: Callable[[Ints, Ints, Floats], None] | None = None
    """`estimate_all(boards, parameters, totals)`, if a board's next boards are quicker taken together."""
    vectorises: bool = False
    """Whether the compiler can run `estimate` on several boards at once, with vector instructions."""


@functools.cache
def linear_kernels(features: Features) -> Kernels:
    entries, room = features.entries, features.most_active + 1

    def estimate(state: State, parameters: Ints) -> float:
        weights, columns, values = _as_doubles(parameters), _column_buffer(room), float_buffer(room)
        count = entries(state, columns, values)
        columns[count], values[count] = 0, 0
        even, odd = weights[0], -0.0  # Two sums do not wait for each other. Adding −0.0 compiles to nothing.
        for i in range(0, count, 2):
            even += weights[np.uint32(columns[np.uint64(i)] + 1)] * values[np.uint64(i)]
            odd += weights[np.uint32(columns[np.uint64(i + 1)] + 1)] * values[np.uint64(i + 1)]
        total: float = even + odd
        return total

    return Kernels(inline(estimate), vectorises=is_ours(entries) and not isinstance(features, SparseFeatures))


@inline
def _output(
    table: Singles, width: int, sums: Singles, into: Singles, columns: Columns, values: Floats
) -> float:
    """A network's output, when these features are added to its units' `sums`. The new sums go `into`."""
    outputs = splat(0.0)
    for unit in range(0, width, LANES):
        units = add_rows(vectors.load(sums, unit), table[3 * width :], width, unit, columns, values)
        vectors.store(into, unit, units)
        outputs = multiply_add(where_positive(units, units), vectors.load(table, width + unit), outputs)
    total: float = table[0] + vectors.total(outputs)
    return total


@inline
def _changes(before: Singles, now: Singles, count: int, columns: Columns, values: Floats) -> int:
    """Turns a board's list of features into the list of their changes since the board `before`.

    That is a dense row, and becomes this board's. `now` is a row of zeros, to work in.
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
def neural_kernels(features: Features, hidden: int) -> Kernels:
    entries, width, row = features.entries, padded(hidden), padded(len(features))
    words, unpack = features.game.form.words, features.game.form.unpack
    room = 2 * features.most_active  # two boards' worth, for the features in which they differ

    def estimate(state: State, parameters: Ints) -> float:
        table, columns, values = _as_singles(parameters), _column_buffer(room), float_buffer(room)
        count = entries(state, columns, values)
        return _output(table, width, table[2 * width :], _singles(width), columns[:count], values)

    def estimate_all(boards: Ints, parameters: Ints, totals: Floats) -> None:
        """These boards are much alike, so each one's sums are the last one's, plus what differs."""
        table, columns, values = _as_singles(parameters), _column_buffer(room), float_buffer(room)
        sums, before, now = _singles(width), _singles(row), _singles(row)
        for unit in range(width):
            sums[unit] = table[2 * width + unit]
        for column in range(row):
            before[column] = now[column] = 0
        for i in range(len(totals)):
            count = entries(unpack(boards[i * words : (i + 1) * words]), columns, values)
            changed = _changes(before, now, count, columns, values)
            totals[i] = _output(table, width, sums, sums, columns[:changed], values)

    if len(features) > MOST_COMPARED:
        return Kernels(inline(estimate))
    return Kernels(inline(estimate), inline(estimate_all))


@functools.cache
def rounded_neural_kernels(features: Features, hidden: int) -> Kernels:
    """For features that are 0 or 1, whose rows need only be added, and can be added as int16."""
    entries, width, room = features.entries, padded(hidden), features.most_active

    def estimate(state: State, parameters: Ints) -> float:
        head, layer = _as_singles(parameters), _as_shorts(parameters)[4 * width :]
        columns, outputs = _column_buffer(room), splat(0.0)
        count = entries(state, columns, float_buffer(room))
        for unit in range(0, width, 2 * LANES):
            sums, more = vectors.load_shorts(layer, unit), vectors.load_shorts(layer, unit + LANES)
            for k in range(count):
                at = (columns[np.uint64(k)] + 1) * width + unit
                sums = vectors.add_shorts(sums, vectors.load_shorts(layer, at))
                more = vectors.add_shorts(more, vectors.load_shorts(layer, at + LANES))
            outputs = multiply_add(vectors.rectified(sums), vectors.load(head, width + unit), outputs)
            outputs = multiply_add(vectors.rectified(more), vectors.load(head, width + unit + LANES), outputs)
        total: float = head[0] + vectors.total(outputs)
        return total

    return Kernels(inline(estimate))


@inline
def _ask_about_all(boards: Ints, parameters: Ints, totals: Floats) -> None:
    _call_python(parameters[0], (boards, totals))


@functools.cache
def python_kernels(game: Game) -> Kernels:
    """For a Ṽ with any part in Python. Its one parameter is a handle from IN_PYTHON."""
    words, pack = game.form.words, game.form.pack

    def ask_about_one(state: State, parameters: Ints) -> float:
        board, totals = new_state(words), float_buffer(1)
        pack(state, board)
        _ask_about_all(board, parameters, totals)
        total: float = totals[0]
        return total

    return Kernels(inline(ask_about_one), _ask_about_all)
