"""All of a position's moves, valued at one depth by a player's own kind of search."""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from boardlearn.play.players import CompiledPlayer
from boardlearn.search.agents import Agent, decide_once, stream_for
from boardlearn.search.alpha_beta import MAX_EXTENSION
from boardlearn.search.engine import GRAINS
from boardlearn.search.evaluator import MAX_ESTIMATE
from boardlearn.search.memory import DEPTH
from boardlearn.search.scores import remembered_move, scores_at_depth, scores_by_engine
from boardlearn_envs import Move, Position
from boardlearn_envs.rules import FORCED, last_status

COMPARED = 2  # moves whose lines are kept: the best, and the next best
_NO_SEARCH = -MAX_EXTENSION  # the depth at which not even a forced move is played out


class MoveValue(NamedTuple):
    move: Move
    value: float
    """For the side that makes the move. Infinite where the search sees a win or a loss."""

    @classmethod
    def of_score(cls, move: Move, score: float) -> "MoveValue":
        return cls(move, float(score * np.inf if abs(score) > MAX_ESTIMATE else score + 0.0))  # not −0


class Ranking(NamedTuple):
    player: str
    depth: int
    """In plies, counting the move itself."""
    moves: list[MoveValue]
    """The best first."""
    lines: list[list[Move]]
    """The play that the search expects from the best move on, and from the next best."""


def rank(player: CompiledPlayer, position: Position, *, varied: bool = False) -> Ranking:
    """Equal moves are in reading order. If `varied`, and on a budget, the player's own choice leads them."""
    if position.outcome() is not None or position.waits_for_roll:
        return Ranking(player.name, 0, [], [])
    agent, moves = player.agent(), position.legal_moves()
    on_a_budget = player.search.strategy in ("nodes", "ms")
    if varied or on_a_budget:
        chosen = decide_once(player.game.rules, agent, position.line, stream_for(player.seed, 0))[0]
        moves.sort(key=lambda move: move.code != chosen)
    if on_a_budget:
        return Ranking(player.name, *_by_engine(agent, position, moves))
    depth = player.search.effort
    left = depth - 1 if player.search.strategy == "plies" else _NO_SEARCH
    ranked = _by_minimax(agent, position, moves, left)
    lines = [[move, *_minimax_line(agent, position.play(move), left)] for move, _ in ranked[:COMPARED]]
    return Ranking(player.name, depth, ranked, lines)


def _best_first(moves: list[Move], replies: Iterable[float]) -> list[MoveValue]:
    """`replies` are the values of the next boards, for the opponent."""
    ordered = sorted(zip(moves, replies, strict=True), key=lambda pair: pair[1])
    return [MoveValue.of_score(move, -reply) for move, reply in ordered]


def _by_minimax(agent: Agent, position: Position, moves: list[Move], depth: int) -> list[MoveValue]:
    """The moves, by a search of `depth` more plies after each."""
    boards = [position.play(move).state for move in moves]
    return _best_first(moves, scores_at_depth(position.game.rules, agent, boards, depth))


def _minimax_line(agent: Agent, position: Position, depth: int) -> list[Move]:
    """It ends on the very board whose Ṽ is the search's value, or else at a roll of the dice."""
    line = []
    while not (position.waits_for_roll or position.is_final):
        is_forced = last_status(position.game.rules, position.line[-1:]) == FORCED
        if depth <= (_NO_SEARCH if is_forced else 0):
            break
        line.append(_by_minimax(agent, position, position.legal_moves(), depth - 1)[0].move)
        position, depth = position.play(line[-1]), depth - 1
    return line


def _by_engine(
    agent: Agent, position: Position, moves: list[Move]
) -> tuple[int, list[MoveValue], list[list[Move]]]:
    """`moves` begins with the engine's choice. A search less deep than the engine's does not overrule that.

    So this is the ranking at the engine's depth, else the deepest that agrees with it, else the deepest.
    """
    after, found = [position.play(move) for move in moves], []
    boards, idle = [each.state for each in after], [len(each.line) - 1 for each in after]
    for depth, replies in scores_by_engine(position.game.rules, agent, boards, idle):
        ranked = _best_first(moves, replies)
        # The lines are read now, since a deeper search that runs out of budget would disturb the table.
        lines = [_engine_line(agent, position, each, depth) for each in ranked[:COMPARED]]
        found.append((depth, ranked, lines))
    sound = [each for each in found if each[0] >= agent.memory[DEPTH] or each[1][0].move == moves[0]]
    return (sound or found)[-1]


def _engine_line(agent: Agent, start: Position, valued: MoveValue, depth: int) -> list[Move]:
    """The moves that the engine's table remembers, if they lead to the move's value. Else the move alone.

    The table also holds moves from other depths, and moves that were merely good enough to end a search.
    """
    line, position = [valued.move], start.play(valued.move)
    while len(line) < depth and position.outcome() is None:
        codes, index = position.game.moves_in(position.state), remembered_move(agent.memory, position.state)
        if not 0 <= index < len(codes):
            break
        line.append(position.move_with(codes[index]))
        position = position.play(line[-1])
        depth += len(codes) == 1  # the engine does not count an only move
    if position.outcome() is None:
        line += _minimax_line(agent, position, 0)
    end = functools.reduce(Position.play, line, start)
    [score] = [0] if end.outcome() == 0 else scores_at_depth(end.game.rules, agent, [end.state], _NO_SEARCH)
    reached = MoveValue.of_score(valued.move, score if end.turn == start.turn else -score)
    return line if math.isclose(reached.value, valued.value, abs_tol=1 / GRAINS) else [valued.move]
