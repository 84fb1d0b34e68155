"""Minimax to a fixed depth, with alpha-beta pruning."""

import numpy as np

from boardlearn.search.agents import context_at, spend
from boardlearn.search.evaluator import WIN, estimate, is_win_or_lose, score_buffer, score_moves
from boardlearn.value.function import WON_VALUE
from boardlearn_envs.jit import inline, recursive
from boardlearn_envs.randomness import Stream, below
from boardlearn_envs.rules import (
    FORCED,
    GROUP,
    PLAYING,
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


@recursive
def minimax(context: int, state: State, depth: int, alpha: float, beta: float) -> float:
    """A board's value for its mover, `depth` plies on and further while a capture is forced."""
    rules, agent = context_at(context)
    condition = status(rules, state)
    if condition < PLAYING:
        return condition * (WIN + depth if is_win_or_lose(rules) else WON_VALUE)  # a sooner win is better
    if depth <= (-MAX_EXTENSION if condition == FORCED else 0):
        return estimate(agent.value, state)
    moves, scores = move_buffer(rules.most_moves + GROUP), score_buffer(rules.most_moves + GROUP)
    scored, best = depth == 1 and agent.value.in_python, -np.inf
    count = score_moves(agent.value, state, moves, scores) if scored else legal_moves(rules, state, moves)
    spend(agent, count)
    for i in range(count):
        after = play(rules, state, moves[i])
        if scored and status(rules, after) != FORCED:
            best = max(best, scores[i])
        else:
            best = max(best, -minimax(context, after, depth - 1, -beta, -max(alpha, best)))
        if best >= beta:
            break
    return best


@inline
def alpha_beta(context: int, line: States, stream: Stream) -> tuple[int, float]:
    """Minimax to `agent.effort` plies. It knows no draw rules."""
    rules, agent = context_at(context)
    state = load(line, len(line) - 1)
    moves, scores = move_buffer(rules.most_moves + GROUP), score_buffer(rules.most_moves + GROUP)
    scored, best_move, best = agent.effort == 1 and agent.value.in_python, 0, -np.inf
    count = score_moves(agent.value, state, moves, scores) if scored else legal_moves(rules, state, moves)
    for left in range(count, 0, -1):
        pick = below(stream, left)  # a random order chooses fairly among equals
        move, moves[pick] = moves[pick], moves[left - 1]
        score, scores[pick] = scores[pick], scores[left - 1]
        after = play(rules, state, move)
        if not scored or status(rules, after) == FORCED:
            score = -minimax(context, after, agent.effort - 1, -np.inf, -best)
        if score > best:
            best_move, best = move, score
    return best_move, best
