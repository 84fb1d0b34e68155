"""Choosing a move by Ṽ: greedily, or by alpha-beta to a fixed depth."""

import numpy as np

from boardlearn.search.agents import Agent
from boardlearn.value.function import CompiledValue
from boardlearn.value.kernels import BEST_MOVE, ESTIMATE, WIN
from boardlearn_envs.jit import inline, recursive
from boardlearn_envs.randomness import Stream, below
from boardlearn_envs.rules import (
    FORCED,
    PLAYING,
    Rules,
    State,
    States,
    legal_moves,
    load,
    move_buffer,
    play,
    status,
)

MAX_DEPTH = 20
MAX_EXTENSION = 64  # no capture sequence comes near this; it guards the stack against a faulty game

_estimate, _best_move = ESTIMATE.call, BEST_MOVE.call


@inline
def estimate(value: CompiledValue, state: State) -> float:
    total: float = _estimate(value.estimate, (state, value.weights))
    return total


@inline
def greedy(rules: Rules, agent: Agent, line: States, stream: Stream) -> tuple[int, float]:
    """The book's way: the move whose next board Ṽ likes best."""
    state, noise = load(line, len(line) - 1), 2 * below(stream, 1 << 31) + 1
    choice: tuple[int, float] = _best_move(agent.value.best_move, (state, agent.value.weights, noise))
    return choice


@recursive
def minimax(rules: Rules, value: CompiledValue, state: State, depth: int, alpha: float, beta: float) -> float:
    condition = status(rules, state)
    if condition < PLAYING:
        return condition * (WIN + depth)  # a sooner win is a better one
    if depth <= (-MAX_EXTENSION if condition == FORCED else 0):
        return estimate(value, state)
    moves, best = move_buffer(rules.most_moves), -np.inf
    for i in range(legal_moves(rules, state, moves)):
        after = play(rules, state, moves[i])
        best = max(best, -minimax(rules, value, after, depth - 1, -beta, -max(alpha, best)))
        if best >= beta:
            break
    return best


@inline
def alpha_beta(rules: Rules, agent: Agent, line: States, stream: Stream) -> tuple[int, float]:
    """Minimax to `agent.effort` plies, and on while a capture is forced. It knows no draw rules."""
    state, moves = load(line, len(line) - 1), move_buffer(rules.most_moves)
    best_move, best = 0, -np.inf
    for left in range(legal_moves(rules, state, moves), 0, -1):
        pick = below(stream, left)  # a random order chooses fairly among equals
        move, moves[pick] = moves[pick], moves[left - 1]
        score = -minimax(rules, agent.value, play(rules, state, move), agent.effort - 1, -np.inf, -best)
        if score > best:
            best_move, best = move, score
    return best_move, best
