"""Looking ahead in a game with dice: the best reply to each roll, averaged by the rolls' chances."""

import numpy as np

from boardlearn.search.agents import context_at, spend
from boardlearn.search.evaluator import estimate, score_buffer, score_moves
from boardlearn.search.greedy import best_of, draw_noise
from boardlearn.value.function import WON_VALUE
from boardlearn_envs.jit import inline, recursive
from boardlearn_envs.jit.bits import as_word
from boardlearn_envs.randomness import Stream
from boardlearn_envs.rules import (
    FORCED,
    GROUP,
    NO_ROLL,
    PLAYING,
    State,
    States,
    chance_buffer,
    chances,
    load,
    move_buffer,
    play,
    roll,
    status,
)

MAX_DEPTH = 4
MAX_EXTENSION = 4  # plies through FORCED boards. Each multiplies the work by the number of rolls.
CANDIDATES = 8  # Only so many of a board's moves are searched further: those that Ṽ likes best.


@recursive
def expected(context: int, state: State, depth: int) -> float:
    """The value of a board before its roll, for its mover, `depth` plies on and further while FORCED."""
    rules, agent = context_at(context)
    condition = status(rules, state)
    if condition < PLAYING:
        return condition * WON_VALUE
    if depth <= (-MAX_EXTENSION if condition == FORCED else 0):
        return estimate(agent.value, state)
    moves, scores = move_buffer(rules.most_moves + GROUP), score_buffer(rules.most_moves + GROUP)
    probabilities, mean = chance_buffer(), 0.0
    rolls = chances(rules, state, probabilities)
    for number in range(rolls) if rolls else range(NO_ROLL, 0):
        probability = probabilities[number] if rolls else 1.0
        if probability == 0:
            continue
        rolled = roll(rules, state, number)
        count = score_moves(agent.value, rolled, moves, scores)
        spend(agent, count)
        for i in range(count):
            after = play(rules, rolled, moves[i])
            if status(rules, after) == FORCED:
                scores[i] = -expected(context, after, min(depth, 1) - 1)
        best = scores[best_of(scores, count, 1)] if depth <= 1 else -np.inf
        for _ in range(min(count, CANDIDATES) if depth > 1 else 0):
            i = best_of(scores, count, 1)
            scores[i], best = -np.inf, max(best, -expected(context, play(rules, rolled, moves[i]), depth - 1))
        mean += probability * best
    return mean


@inline
def expectimax(context: int, line: States, stream: Stream) -> tuple[int, float]:
    """Searches `agent.effort` plies from a board whose dice have been rolled."""
    rules, agent = context_at(context)
    state = load(line, len(line) - 1)
    moves, scores = move_buffer(rules.most_moves + GROUP), score_buffer(rules.most_moves + GROUP)
    count = score_moves(agent.value, state, moves, scores)
    for i in range(count):
        after = play(rules, state, moves[i])
        if status(rules, after) == FORCED:
            scores[i] = -expected(context, after, as_word(0))
    noise, best_move, best = draw_noise(stream), 0, -np.inf
    for _ in range(min(count, CANDIDATES) if agent.effort > 1 else 1):
        i = best_of(scores, count, noise)
        scores[i], score = -np.inf, -expected(context, play(rules, state, moves[i]), agent.effort - 1)
        if score > best:
            best_move, best = moves[i], score
    return best_move, best
