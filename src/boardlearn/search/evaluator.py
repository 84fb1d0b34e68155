"""Ṽ as a search sees it: two addresses and flat parameters, whatever its features and model."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64
from numpy.typing import NDArray

from boardlearn.search.clock import tick
from boardlearn.value.features import Features, SparseFeatures
from boardlearn.value.function import WON_VALUE, Value
from boardlearn.value.kernels import (
    IN_PYTHON,
    PYTHON_KERNELS,
    Kernels,
    linear_kernels,
    neural_kernels,
    put_board,
)
from boardlearn.value.models import Neural, Regressor
from boardlearn_envs import Game
from boardlearn_envs.jit import Interface, inline, is_ours, stack_space
from boardlearn_envs.rules import PLAYING, STATE, Floats, Ints, Rules, State, move_buffer

MAX_ESTIMATE = 1e14
WIN = 1e15  # outranks any Ṽ, and still counts plies exactly
GROUP = 4  # moves that the compiler can score together, with vector instructions

_ESTIMATE = Interface(float64, STATE, int64[::1])
_SCORE_MOVES = Interface(int64, STATE, int64[::1], int64[::1], float64[::1])
_estimate, _score_moves = _ESTIMATE.call, _SCORE_MOVES.call

score_buffer = stack_space(float64)
"""`score_buffer(rules.most_moves + GROUP)`: room for the scores of a board's moves."""


class Evaluator(NamedTuple):
    estimate: int
    score_moves: int
    quiet_only: bool
    in_python: bool
    """Whether a call costs so much that a search should ask about all of a board's moves at once."""
    parameters: Ints


NO_EVALUATOR = Evaluator(0, 0, False, False, np.zeros(1, np.int64))


@inline
def is_win_or_lose(rules: Rules) -> bool:
    """Whether a win is all that counts, and so outranks any Ṽ. With points or dice, results are weighed."""
    return rules.most_points == 1 and rules.chances == 0


@inline
def _bounded(total: float) -> float:
    """Short of a win, whatever the weights."""
    return min(total, MAX_ESTIMATE) if total > -MAX_ESTIMATE else -MAX_ESTIMATE


@inline
def estimate(value: Evaluator, state: State) -> float:
    """Ṽ of a board."""
    return _bounded(_estimate(value.estimate, (state, value.parameters)))


@inline
def score_moves(value: Evaluator, state: State, moves: Ints, scores: Floats) -> int:
    """Lists the moves, with what each one's next board is worth to the mover: −Ṽ, or else the result."""
    count: int = _score_moves(value.score_moves, (state, value.parameters, moves, scores))
    return count


def _scorer(game: Game, kernels: Kernels, group: int) -> Callable[..., int]:
    """`score_moves`, with the game's rules and the model compiled into it."""
    (legal_moves, play, status), estimate_all = game.linkable, kernels.estimate_all
    room, point = game.most_moves + GROUP, WIN if is_win_or_lose(game.rules) else WON_VALUE

    def score(state: State, parameters: Ints, moves: Ints, scores: Floats) -> int:
        boards, conditions, totals = move_buffer(4 * room), move_buffer(room), score_buffer(room)
        count: int = legal_moves(state, moves)
        filled, first = (count + group - 1) & -group, moves[0]
        for i in range(count, filled):
            moves[i] = first
        for i in range(filled):
            after = play(state, moves[i])
            put_board(boards, i, after)
            conditions[i] = status(after)
        estimate_all(boards, filled, parameters, totals)
        for i in range(filled):
            total, condition = _bounded(totals[i]), conditions[i]
            scores[i] = -(total if condition >= PLAYING else condition * point)
        return count

    return score


def _addresses(game: Game, kernels: Kernels, group: int = 1) -> tuple[int, int]:
    return _ESTIMATE.address(kernels.estimate), _SCORE_MOVES.address(_scorer(game, kernels, group))


@functools.cache
def _compiled(features: Features, hidden: int) -> tuple[int, int]:
    if hidden:
        return _addresses(features.game, neural_kernels(features.entries, len(features), hidden))
    vectorises = is_ours(features.entries) and not isinstance(features, SparseFeatures)
    return _addresses(features.game, linear_kernels(features.entries), GROUP if vectorises else 1)


@functools.cache
def _through_python(game: Game) -> tuple[int, int]:
    return _addresses(game, PYTHON_KERNELS)


def runs_in_python(value: Value) -> bool:
    return bool(value.features.functions) or isinstance(value.model, Regressor)


def evaluator_for(value: Value) -> Evaluator:
    """It has its own copy of the weights: cores that read one large table each run a seventh slower."""
    model = value.model
    if not isinstance(model, Regressor) and not runs_in_python(value):
        addresses = _compiled(value.features, model.hidden if isinstance(model, Neural) else 0)
        return Evaluator(*addresses, value.quiet_only, False, _aligned_copy(model.packed()))

    def estimate_all(boards: Ints, count: int, totals: Floats) -> int:
        tick()
        totals[:count] = value.of_rows(value.features.rows(boards.reshape(4, -1)[:, :count].T))
        return count

    return Evaluator(*_through_python(value.game), value.quiet_only, True, IN_PYTHON.handle(estimate_all))


def _aligned_copy(array: NDArray[Any]) -> Ints:
    """As words that begin on a cache line, so that no vector straddles two."""
    words = array.view(np.int64)
    room = np.empty(len(words) + 8, np.int64)
    copy = room[-room.ctypes.data % 64 // 8 :][: len(words)]
    copy[:] = words
    return copy
