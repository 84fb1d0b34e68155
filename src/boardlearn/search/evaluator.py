"""Ṽ as a search sees it: two addresses and flat parameters, whatever its features and model."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import float64, int64

from boardlearn.learners.network_kernels import aligned_copy
from boardlearn.search.clock import tick
from boardlearn.value.function import WON_VALUE, Value
from boardlearn.value.kernels import ESTIMATE, IN_PYTHON, Kernels, estimate_address, python_kernels
from boardlearn_envs import Game
from boardlearn_envs.kernels.rules import GROUP, PLAYING, Floats, Ints, Rules, in_groups, move_buffer
from boardlearn_envs.kernels.states import new_state, sign
from boardlearn_jit import Interface, address_of, inline, select, words_at

MAX_ESTIMATE = 1e14
WIN = 1e15  # larger than any Ṽ, but small enough for a float to add plies to it exactly
BATCH_WORDS = 1 << 14  # the most words of next boards that are scored together; they are on the stack

_SCORE_MOVES = Interface(int64, int64, int64[::1], int64[::1], float64[::1])
_estimate, _score_moves = ESTIMATE.call, _SCORE_MOVES.call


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
    """Clips Ṽ to ±MAX_ESTIMATE, so that no weights can make it look like a win or a loss."""
    total = select(total > -MAX_ESTIMATE, total, -MAX_ESTIMATE)
    return select(total < MAX_ESTIMATE, total, MAX_ESTIMATE)


@inline
def estimate(value: Evaluator, state: Ints) -> float:
    """Ṽ of a board."""
    return _bounded(_estimate(value.estimate, (address_of(state), value.parameters)))


@inline
def score_moves(value: Evaluator, state: Ints, moves: Ints, scores: Floats) -> int:
    """Writes the legal moves and a score for each, and returns their number.

    A score is what the next board is worth to the mover: its result if the game ends there, or else its Ṽ.
    Both arrays need room for `most_moves + GROUP`.
    """
    count: int = _score_moves(value.score_moves, (address_of(state), value.parameters, moves, scores))
    return count


@inline
def _worth(side: int, condition: int, total: float, point: float) -> float:
    """What a board with this `sign`, this status and this Ṽ is worth to the side that has just moved."""
    value = select(condition >= PLAYING, _bounded(total), point * np.int32(condition))
    return select(side > 0, value, -value)


def _scorer(game: Game, kernels: Kernels, point: float) -> Callable[..., int]:
    """`score_moves`, with the game's rules and the model compiled into it."""
    (legal_moves, play, status), (estimate, estimate_all, vectorises) = game.linked.functions, kernels
    group = GROUP if vectorises else 1
    words, unpack, pack = game.form.words, game.form.unpack, game.form.pack

    def one_by_one(address: int, parameters: Ints, moves: Ints, scores: Floats) -> int:
        state, room = unpack(words_at(address, words)), new_state(words)
        count: int = legal_moves(state, moves)
        first = moves[0]  # The last group is padded with this move. An only move needs no padding.
        for i in range(1 if count == 1 else in_groups(count, group)):
            move = moves[i]
            after = play(state, move if i < count else first, room)
            scores[i] = _worth(sign(state, after), status(after), estimate(after, parameters), point)
        return count

    def together(address: int, parameters: Ints, moves: Ints, scores: Floats) -> int:
        state = unpack(words_at(address, words))
        count: int = legal_moves(state, moves)
        most = min(count, BATCH_WORDS // words)
        boards = move_buffer(most * words)
        for first in range(0, count, BATCH_WORDS // words):
            batch = scores[first : min(first + most, count)]
            for i in range(len(batch)):
                room = boards[i * words : (i + 1) * words]
                pack(play(state, moves[first + i], room), room)
            estimate_all(state, boards[: len(batch) * words], parameters, batch)  # type: ignore[misc]
            for i in range(len(batch)):
                after = unpack(boards[i * words : (i + 1) * words])
                batch[i] = _worth(sign(state, after), status(after), batch[i], point)
        return count

    return together if estimate_all else one_by_one


@functools.cache
def _scorer_address(game: Game, kernels: Kernels, point: float) -> int:
    return _SCORE_MOVES.address(_scorer(game, kernels, point))


def evaluator_for(value: Value, game: Game, *, scores_moves: bool) -> Evaluator:
    """The evaluator for a Ṽ. It lists moves by the rules of `game`, which may not be Ṽ's own game object.

    `score_moves` is compiled only if `scores_moves` asks for it, or if the game has dice or Ṽ runs in Python,
    since every search then uses it.
    """

    def estimate_all(boards: Ints, totals: Floats) -> None:
        tick()
        totals[:] = value.of_rows(value.features.rows(boards.reshape(len(totals), -1)))

    if value.compiled:
        kernels, parameters = value.compiled[0], aligned_copy(value.compiled[1]).view(np.int64)
    else:
        kernels, parameters = python_kernels(game), IN_PYTHON.handle(estimate_all)
    point = WIN if value.most_points == 1 and not game.dice else WON_VALUE
    needs_scorer = scores_moves or game.dice or not value.compiled
    scorer = _scorer_address(game, kernels, point) if needs_scorer else 0
    return Evaluator(estimate_address(game, kernels), scorer, not value.compiled, parameters)
