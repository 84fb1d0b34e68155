"""The strongest search: iterative deepening of a principal variation search, within a budget."""

from typing import NamedTuple

import numpy as np

from boardlearn.search.agents import Agent, context_at, spend
from boardlearn.search.clock import read_clock
from boardlearn.search.evaluator import WIN, estimate, is_win_or_lose
from boardlearn.search.history import history_score, update_history
from boardlearn.search.memory import (
    DEPTH,
    LIMIT,
    MAX_HEIGHT,
    NEXT_CHECK,
    NODES,
    PAST,
    PATH,
    ROOT_MOVE,
    STOPPED,
)
from boardlearn.search.transpositions import DECIDED, EXACT, LOWER, MATE, UPPER, key_of, probe, store
from boardlearn.value.function import WON_VALUE
from boardlearn_envs.jit import inline, recursive
from boardlearn_envs.jit.bits import as_word
from boardlearn_envs.randomness import Stream, below
from boardlearn_envs.rules import (
    DRAWN,
    FORCED,
    MAX_MOVES,
    MOVE_BITS,
    PLAYING,
    Ints,
    Rules,
    State,
    States,
    irreversible,
    legal_moves,
    load,
    move_buffer,
    play,
    status,
)

GRAINS = 4096  # to one unit of Ṽ. Scores are whole numbers, so that a null window is one grain wide.
NODES_BETWEEN_CHECKS = 1024  # of the clock
NEVER = 1 << 62


class Node(NamedTuple):
    state: State
    height: int
    """Plies below the root."""
    idle: int
    """Plies since the last irreversible move."""


@inline
def value_of(score: int) -> float:
    """A score in Ṽ's own units, as the other searches give it."""
    return score / GRAINS if abs(score) < DECIDED else np.sign(score) * (WIN - MATE) + score


@inline
def _static(rules: Rules, agent: Agent, node: Node) -> int:
    """Ṽ in grains. It fades while nothing happens, which urges the side that is ahead to make progress."""
    score = min(max(estimate(agent.value, node.state) * GRAINS, -DECIDED / 2), DECIDED / 2)
    return int(
        score * (1 - agent.pruning.fade * node.idle / rules.reversible_plies)
        if rules.reversible_plies
        else score
    )


@inline
def _is_drawn(rules: Rules, memory: Ints, node: Node, key: int) -> bool:
    """One repetition is enough: whoever chose it once can choose it again."""
    drawn = 0 < rules.reversible_plies <= node.idle
    for back in range(2, min(node.idle, node.height + PAST) + 1 if rules.repetitions else 0, 2):
        drawn |= memory[np.uint64(PATH + node.height - back)] == key
    return drawn and node.height > 0


@inline
def _out_of_budget(agent: Agent) -> bool:
    memory = agent.memory
    if memory[NODES] >= memory[NEXT_CHECK]:
        memory[NEXT_CHECK] = memory[NODES] + NODES_BETWEEN_CHECKS if agent.is_timed else memory[LIMIT]
        memory[STOPPED] = (read_clock(agent.clock) if agent.is_timed else memory[NODES]) >= memory[LIMIT]
    return bool(memory[STOPPED])


@inline
def _take_next(ranks: Ints, count: int) -> int:
    """The index of the best move not yet tried. A rank's low bits are its index; once tried, it is −1."""
    best = -1
    for i in range(count):
        best = max(best, ranks[i])
    index = best & (MAX_MOVES - 1)
    ranks[index] = -1
    return index


@inline
def _reduction(depth: int, late: int, principal: bool) -> int:
    """Late moves are seldom best, so they are searched less deeply unless they surprise."""
    if depth < 2 or late < principal:
        return 0
    return 1 if principal else 1 + (late >= 2) + (depth >= 5)


@recursive
def negamax(context: int, node: Node, depth: int, alpha: int, beta: int) -> int:
    (rules, agent), (state, height, idle) = context_at(context), node
    memory = agent.memory
    memory[NODES] += 1
    condition = status(rules, state)
    if condition < PLAYING:
        return condition * (MATE - height if is_win_or_lose(rules) else int(WON_VALUE) * GRAINS)
    key = key_of(state) if depth > 0 or idle > 0 else 0
    if _is_drawn(rules, memory, node, key):
        return DRAWN
    if (depth <= 0 and condition != FORCED) or height >= MAX_HEIGHT:
        return _static(rules, agent, node)
    if _out_of_budget(agent):
        return 0
    memory[PATH + height] = key

    principal, hint = beta - alpha > 1, -1
    if depth > 0:
        score, known_depth, hint, bound = probe(memory, key, height)
        if not principal and known_depth >= depth and bound & (LOWER if score >= beta else UPPER):
            return score
    # ProbCut: where a shallow search clears beta by a wide margin, a deep one would too.
    cut = depth * GRAINS * agent.pruning.cut_margin
    may_cut = not principal and depth >= 3 and abs(beta) < DECIDED and cut < DECIDED
    if may_cut and (condition == FORCED or _static(rules, agent, node) >= beta):
        margin = int(cut)
        score = negamax(context, node, depth * 2 // 5, beta + margin - 1, beta + margin)
        if score >= beta + margin:
            return score if score > DECIDED else score - margin

    moves, ranks = move_buffer(rules.most_moves), move_buffer(rules.most_moves)
    count = legal_moves(rules, state, moves)
    spend(agent, count)
    for i in range(count):
        ranks[i] = ((1 << 30 if i == hint else history_score(memory, state, moves[i])) << MOVE_BITS) | i
    best, bound = -MATE, UPPER
    deeper = depth if count == 1 and depth > 0 and height > 0 else depth - 1  # an only move is free
    for tried in range(count):
        index = _take_next(ranks, count)
        move = moves[index]
        child = Node(
            play(rules, state, move), height + 1, 0 if irreversible(rules, state, move) else idle + 1
        )
        less = 0 if condition == FORCED else _reduction(depth, tried - agent.pruning.full_moves, principal)
        score = -negamax(context, child, deeper - less, -alpha - 1 if tried else -beta, -alpha)
        if score > alpha and tried and (less or principal):
            score = -negamax(context, child, deeper, -beta, -alpha)
        if memory[STOPPED]:
            return 0
        best = max(best, score)
        if score > alpha:
            alpha, hint, bound = score, index, LOWER if score >= beta else EXACT
            if height == 0:
                memory[ROOT_MOVE] = move
            if score >= beta:
                break
    if depth > 0:
        store(memory, key, height, best, depth, hint, bound)
        for i in range(count if bound == LOWER and count > 1 else 0):
            if ranks[i] < 0:
                update_history(memory, state, moves[i], depth, i == hint)
    return best


@inline
def deepen(context: int, line: States, stream: Stream) -> tuple[int, float]:
    """Searches a ply deeper each time, until the budget is spent or the game's end is in sight."""
    rules, agent = context_at(context)
    memory, idle = agent.memory, len(line) - 1
    root, moves = Node(load(line, idle), as_word(0), idle), move_buffer(rules.most_moves)
    for back in range(1, min(idle, PAST) + 1):
        memory[PATH - back] = key_of(load(line, idle - back))
    memory[NODES], memory[STOPPED], memory[NEXT_CHECK] = 0, False, NEVER  # one ply is always searched
    memory[LIMIT] = read_clock(agent.clock) + agent.effort * 1_000_000 if agent.is_timed else agent.effort
    count = legal_moves(rules, root.state, moves)
    store(memory, key_of(root.state), 0, 0, 0, below(stream, count), UPPER)  # to start from a random move
    score = 0
    for depth in range(1, MAX_HEIGHT // 2):
        window = int(agent.pruning.window * GRAINS) if depth > 3 else 0
        found = negamax(context, root, depth, score - window, score + window) if window else score
        if abs(found - score) >= window and not memory[STOPPED]:
            found = negamax(context, root, depth, as_word(-MATE), as_word(MATE))
        if memory[STOPPED]:
            break
        score, memory[DEPTH], memory[NEXT_CHECK] = found, depth, 0
        if MATE - abs(score) <= depth or (count == 1 and depth >= 4):
            break
    return memory[ROOT_MOVE], value_of(score)
