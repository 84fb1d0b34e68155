"""Ṽ as a search sees it: two addresses and flat parameters, whatever its features and model."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import float64, int64

from boardlearn.learners.layers import aligned_copy
from boardlearn.search.clock import tick
from boardlearn.value.function import WON_VALUE, Value
from boardlearn.value.kernels import IN_PYTHON, PYTHON_KERNELS, Kernels, board_at, put_board
from boardlearn.value.models import Regressor
from boardlearn_envs import Game
from boardlearn_envs.jit import Interface, inline, select, stack_space
from boardlearn_envs.rules import GROUP, PLAYING, STATE, Floats, Ints, Rules, State, in_groups, move_buffer

MAX_ESTIMATE = 1e14
WIN = 1e15  # outranks any Ṽ, and still counts plies exactly

_ESTIMATE = Interface(float64, STATE, int64[::1])
_SCORE_MOVES = Interface(int64, STATE, int64[::1], int64[::1], float64[::1])
_estimate, _score_moves = _ESTIMATE.call, _SCORE_MOVES.call

score_buffer = stack_space(float64)
"""`score_buffer(rules.most_moves + GROUP)`: room for the scores of a board's moves."""


class Evaluator(NamedTuple):
    estimate: int
    score_moves: int
    in_python: bool
    """Whether a call costs so much that a search should ask about all of a board's moves at once."""
    parameters: Ints


NO_EVALUATOR = Evaluator(0, 0, False, np.zeros(1, np.int64))


@inline
def is_win_or_lose(rules: Rules) -> bool:
    """Whether a win is all that counts, and so outranks any Ṽ. With points or dice, results are weighed."""
    return rules.most_points == 1 and rules.chances == 0


@inline
def _bounded(total: float) -> float:
    """Short of a win, whatever the weights."""
    total = select(total > -MAX_ESTIMATE, total, -MAX_ESTIMATE)
    return select(total < MAX_ESTIMATE, total, MAX_ESTIMATE)


@inline
def estimate(value: Evaluator, state: State) -> float:
    """Ṽ of a board."""
    return _bounded(_estimate(value.estimate, (state, value.parameters)))


@inline
def score_moves(value: Evaluator, state: State, moves: Ints, scores: Floats) -> int:
    """Lists the moves, with what each one's next board is worth to the mover: −Ṽ, or else the result."""
    count: int = _score_moves(value.score_moves, (state, value.parameters, moves, scores))
    return count


@inline
def _worth(condition: int, total: float, point: float) -> float:
    """What a board with this status and this Ṽ is worth to the side that has just moved."""
    return -select(condition >= PLAYING, _bounded(total), point * np.int32(condition))


def _scorer(game: Game, kernels: Kernels) -> Callable[..., int]:
    """`score_moves`, with the game's rules and the model compiled into it."""
    (legal_moves, play, status), (estimate, estimate_all, vectorises) = game.linkable, kernels
    point, group = WIN if is_win_or_lose(game.rules) else WON_VALUE, GROUP if vectorises else 1

    def one_by_one(state: State, parameters: Ints, moves: Ints, scores: Floats) -> int:
        count: int = legal_moves(state, moves)
        first = moves[0]  # it fills the last group, unless it is the only move
        for i in range(1 if count == 1 else in_groups(count, group)):
            move = moves[i]
            after = play(state, move if i < count else first)
            scores[i] = _worth(status(after), estimate(after, parameters), point)
        return count

    def together(state: State, parameters: Ints, moves: Ints, scores: Floats) -> int:
        count: int = legal_moves(state, moves)
        boards = move_buffer(4 * count)
        for i in range(count):
            put_board(boards, i, play(state, moves[i]))
        estimate_all(boards, parameters, scores[:count])  # type: ignore[misc]
        for i in range(count):
            scores[i] = _worth(status(board_at(boards, i)), scores[i], point)
        return count

    return together if estimate_all else one_by_one


@functools.cache
def _addresses(game: Game, kernels: Kernels) -> tuple[int, int]:
    return _ESTIMATE.address(kernels.estimate), _SCORE_MOVES.address(_scorer(game, kernels))


def runs_in_python(value: Value) -> bool:
    return bool(value.features.functions) or isinstance(value.model, Regressor)


def evaluator_for(value: Value, game: Game) -> Evaluator:
    """It lists moves by the rules of `game`, which need not be the object that Ṽ was made for."""
    features, model = value.features, value.model
    if not (features.functions or isinstance(model, Regressor)):
        parameters = aligned_copy(model.packed(features)).view(np.int64)
        return Evaluator(*_addresses(game, model.kernels(features)), False, parameters)

    def estimate_all(boards: Ints, totals: Floats) -> None:
        tick()
        totals[:] = value.of_rows(features.rows(boards.reshape(-1, 4)))

    parameters = IN_PYTHON.handle(estimate_all)
    return Evaluator(*_addresses(game, PYTHON_KERNELS), True, parameters)
