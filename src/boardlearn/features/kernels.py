"""Ṽ compiled for one feature set.

A search calls these by address. Each has the game's and the features' own code compiled into it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import float64, int32, int64
from numpy.typing import NDArray

from boardlearn_envs import Game
from boardlearn_envs.compiler import Interface, inline, kernel, linkable, macro, stack_array
from boardlearn_envs.rules import MAX_MOVES, PLAY, PLAYING, STATE, STATUS, Floats, Ints, State, States, load

Columns = NDArray[np.int32]

MAX_ACTIVE = 256  # features that one board can have
MAX_ESTIMATE = 1e14
WIN = 1e15  # outranks any Ṽ, and still counts plies exactly
LANES = 8  # Whole groups of moves are scored together, which the compiler can turn into vector instructions.

ESTIMATE = Interface(float64, STATE, float64[::1])
BEST_MOVES = Interface(numba.types.Tuple((int64, float64)), STATE, int64[::1], int64, float64[::1])
DENSE_ARGUMENTS = STATE, float64[::1]

_column_buffer = stack_array(int32, MAX_ACTIVE)
_value_buffer, _score_buffer = stack_array(float64, MAX_ACTIVE), stack_array(float64, MAX_MOVES + LANES)


class Kernels(NamedTuple):
    estimate: Callable[[State, Floats], float]
    best_moves: Callable[[State, Ints, int, Floats], tuple[int, float]]
    """Moves the greedy choices to the front of the array. Gives their number and their score."""
    fill: Callable[..., Any]
    """Writes a row of features for each state."""


@inline
def _bounded(total: float) -> float:
    """Short of a win, whatever the weights. NaN, from a user's features, counts as the lower bound."""
    return min(total, MAX_ESTIMATE) if total > -MAX_ESTIMATE else -MAX_ESTIMATE


@macro
def _dense_sum(extract: Callable[..., Any], size: int, state: State, weights: Floats) -> float:
    x = _value_buffer()[:size]
    for i in range(size):
        x[i] = 0
    extract(state, x)
    total: float = weights[0]
    for i in range(size):
        total += weights[i + 1] * x[i]
    return _bounded(total)


@inline
def _keep_best(moves: Ints, scores: Floats, count: int) -> tuple[int, float]:
    best, ties = -np.inf, 0
    for i in range(count):
        better = scores[i] > best
        best, ties = (scores[i], 0) if better else (best, ties)
        moves[np.uint64(ties)] = moves[i]
        ties += scores[i] == best
    return ties, best


def dense_kernels(game: Game, function: Callable[..., Any], size: int) -> Kernels:
    extract = linkable(function, DENSE_ARGUMENTS)
    play, status = linkable(game.play, PLAY.signature), linkable(game.status, STATUS.signature)

    def estimate(state: State, weights: Floats) -> float:
        return _dense_sum(extract, size, state, weights)

    def best_moves(state: State, moves: Ints, count: int, weights: Floats) -> tuple[int, float]:
        scores = _score_buffer()
        for i in range(LANES):
            moves[np.uint64(count + i)] = moves[0]
        for i in range(count + LANES - 1 & -LANES):
            after = play(state, moves[i])
            condition, total = status(after), _dense_sum(extract, size, after, weights)
            scores[i] = -(total if condition >= PLAYING else condition * WIN)
        return _keep_best(moves, scores, count)

    def fill(states: States, X: Floats) -> None:
        for row in range(len(states)):
            extract(load(states, row), X[row])

    return Kernels(estimate, best_moves, kernel(fill))


@macro
def _sparse_sum(extract: Callable[..., int], index: Any, state: State, weights: Floats) -> float:
    columns, values = _column_buffer(), _value_buffer()
    count = extract(state, index, columns, values)
    columns[count], values[count] = 0, 0
    even, odd = weights[0], 0.0  # two sums do not wait for each other
    for i in range(0, count, 2):
        even += weights[np.uint32(columns[np.uint64(i)] + 1)] * values[np.uint64(i)]
        odd += weights[np.uint32(columns[np.uint64(i + 1)] + 1)] * values[np.uint64(i + 1)]
    return _bounded(even + odd)


def sparse_kernels(game: Game, extract: Callable[..., int], index: Any) -> Kernels:
    play, status = linkable(game.play, PLAY.signature), linkable(game.status, STATUS.signature)

    def estimate(state: State, weights: Floats) -> float:
        return _sparse_sum(extract, index, state, weights)

    def best_moves(state: State, moves: Ints, count: int, weights: Floats) -> tuple[int, float]:
        scores = _score_buffer()
        for i in range(count):
            after = play(state, moves[i])
            condition = status(after)
            scores[i] = -(
                _sparse_sum(extract, index, after, weights) if condition >= PLAYING else condition * WIN
            )
        return _keep_best(moves, scores, count)

    def fill(states: States, columns: Columns, values: Floats, ends: Columns) -> int:
        for row in range(len(states)):
            end = ends[row]
            if end + MAX_ACTIVE > len(columns):
                return row
            ends[row + 1] = end + extract(load(states, row), index, columns[end:], values[end:])
        return len(states)

    return Kernels(estimate, best_moves, kernel(fill))
