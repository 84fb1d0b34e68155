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
from boardlearn_envs.jit import Interface, inline, kernel, linkable, stack_array
from boardlearn_envs.jit.bits import shift_down
from boardlearn_envs.randomness import scramble
from boardlearn_envs.rules import (
    PLAYING,
    STATE,
    Floats,
    State,
    States,
    load,
    move_buffer,
)

Columns = NDArray[np.int32]

MAX_MOVES = 256
MAX_ACTIVE = 256  # features that one board can have
MAX_ESTIMATE = 1e14
WIN = 1e15  # outranks any Ṽ, and still counts plies exactly
LANES = 4  # Whole groups of moves are scored together, which the compiler can turn into vector instructions.
_LOWEST_RANK = -(2**63)
_LOTS = np.random.PCG64(0).random_raw(MAX_MOVES + LANES).view(np.int64)  # a random word for each move

ESTIMATE = Interface(float64, STATE, float64[::1])
BEST_MOVE = Interface(numba.types.Tuple((int64, float64)), STATE, float64[::1], int64)

_column_buffer = stack_array(int32, MAX_ACTIVE)
_value_buffer, _score_buffer = stack_array(float64, MAX_ACTIVE), stack_array(float64, MAX_MOVES + LANES)


class Kernels(NamedTuple):
    estimate: Callable[[State, Floats], float]
    best_move: Callable[[State, Floats, int], tuple[int, float]]
    """The greedy choice, and its score. The last argument is random and odd, and breaks ties."""
    fill: Callable[..., Any]
    """Writes a row of features for each state."""


@inline
def _bounded(total: float) -> float:
    """Short of a win, whatever the weights. NaN, from a user's features, counts as the lower bound."""
    return min(total, MAX_ESTIMATE) if total > -MAX_ESTIMATE else -MAX_ESTIMATE


@inline
def _dense_sum(extract: Callable[..., Any], zeros: tuple[float, ...], state: State, weights: Floats) -> float:
    """A tuple's length is part of its type, so these loops unroll and x lives in registers."""
    x = _value_buffer()[: len(zeros)]
    for i in range(len(zeros)):
        x[i] = 0
    extract(state, x)
    total: float = weights[0]
    for i in range(len(zeros)):
        total += weights[i + 1] * x[i]
    return _bounded(total)


@inline
def _rank(score: float, index: int, noise: int) -> int:
    """An integer that orders moves by score, and equal ones at random. Its low byte is the move's index.

    The greatest of such integers is found without a branch. Scores are cut to about nine digits.
    """
    bits: int = np.float64(score + 0.0).view(np.int64)  # type: ignore[assignment]
    ordered = bits ^ shift_down(bits >> 63, 1)
    return ordered >> 20 << 20 | shift_down(scramble(noise, _LOTS[np.uint64(index)]), 52) << 8 | index


def linkable_features(extract: Callable[..., Any]) -> Any:
    """A ratio may divide by zero on a finished board, whose features are worked out but never used."""
    return linkable(extract, Interface(numba.void, STATE, float64[::1]), str, error_model="numpy")


def dense_kernels(game: Game, function: Callable[..., Any], size: int) -> Kernels:
    extract, zeros = linkable_features(function), (0.0,) * size
    legal_moves, play, status = game.linkable

    def estimate(state: State, weights: Floats) -> float:
        return _dense_sum(extract, zeros, state, weights)

    def best_move(state: State, weights: Floats, noise: int) -> tuple[int, float]:
        moves, scores, best = move_buffer(MAX_MOVES + 8), _score_buffer(), _LOWEST_RANK
        count = legal_moves(state, moves)
        first = moves[0]
        for i in range(count + LANES - 1 & -LANES):
            move = moves[i]
            after = play(state, move if i < count else first)
            condition, total = status(after), _dense_sum(extract, zeros, after, weights)
            scores[i] = -(total if condition >= PLAYING else condition * WIN)
            best = max(best, _rank(scores[i], i, noise) if i < count else _LOWEST_RANK)
        return moves[best & 255], scores[best & 255]

    def fill(states: States, X: Floats) -> None:
        for row in range(len(states)):
            for i in range(len(zeros)):
                X[row, i] = 0
            extract(load(states, row), X[row])

    return Kernels(estimate, best_move, kernel(fill))


@inline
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
    legal_moves, play, status = game.linkable

    def estimate(state: State, weights: Floats) -> float:
        return _sparse_sum(extract, index, state, weights)

    def best_move(state: State, weights: Floats, noise: int) -> tuple[int, float]:
        moves, scores, best = move_buffer(MAX_MOVES + 8), _score_buffer(), _LOWEST_RANK
        count = legal_moves(state, moves)
        for i in range(count):
            after = play(state, moves[i])
            condition = status(after)
            scores[i] = -(
                _sparse_sum(extract, index, after, weights) if condition >= PLAYING else condition * WIN
            )
            best = max(best, _rank(scores[i], i, noise))
        return moves[best & 255], scores[best & 255]

    def fill(states: States, columns: Columns, values: Floats, ends: Columns) -> int:
        for row in range(len(states)):
            end = ends[row]
            if end + MAX_ACTIVE > len(columns):
                return row
            ends[row + 1] = end + extract(load(states, row), index, columns[end:], values[end:])
        return len(states)

    return Kernels(estimate, best_move, kernel(fill))
