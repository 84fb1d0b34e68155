"""Monte Carlo tree search: UCT with random playouts (Kocsis and Szepesvári, 2006)."""

import math

import numpy as np
from numba import int64

from boardlearn.search.agents import context_at, spend
from boardlearn_envs.jit import inline, stack_array
from boardlearn_envs.randomness import Stream, below
from boardlearn_envs.rules import (
    MAX_PLIES,
    PLAYING,
    Ints,
    Rules,
    State,
    States,
    legal_moves,
    load,
    move_buffer,
    play,
    play_out,
    status,
    store,
)

MAX_PLAYOUTS = 1_000_000
EXPLORATION = math.sqrt(2)  # for results from −1 to 1

# A node is a run of words in the agent's memory. TOTAL sums results for the side that made MOVE.
# Moves are tried in turn from a random FIRST, and TRIED counts them. The root is 0, which also means none.
MOVE, PARENT, CHILD, SIBLING, FIRST, TRIED, VISITS, TOTAL = range(8)
NODE = 8

_line_buffer = stack_array(int64, MAX_PLIES + 1, 4)


def memory_for(playouts: int) -> int:
    return 1 + NODE * (playouts + 1)


@inline
def _most_promising(tree: Ints, node: int, most_points: int) -> int:
    child, best, best_bound = tree[node + CHILD], 0, -np.inf
    log_visits = math.log(tree[node + VISITS])
    while child:
        visits = tree[child + VISITS]
        bound = tree[child + TOTAL] / (visits * most_points) + EXPLORATION * math.sqrt(log_visits / visits)
        if bound > best_bound:
            best, best_bound = child, bound
        child = tree[child + SIBLING]
    return best


@inline
def _descend(rules: Rules, tree: Ints, state: State, new: int, stream: Stream) -> tuple[int, State]:
    """Follows the most promising moves to the game's end, or to an untried move, which becomes node `new`."""
    node, moves = 0, move_buffer(rules.most_moves)
    while status(rules, state) >= PLAYING:
        count = legal_moves(rules, state, moves)
        if tree[node + TRIED] < count:
            if tree[node + TRIED] == 0:
                tree[node + FIRST] = below(stream, count)
            move = moves[(tree[node + FIRST] + tree[node + TRIED]) % count]
            tree[new + MOVE], tree[new + PARENT], tree[new + SIBLING] = move, node, tree[node + CHILD]
            tree[node + CHILD] = new
            tree[node + TRIED] += 1
            return new, play(rules, state, move)
        node = _most_promising(tree, node, rules.most_points)
        state = play(rules, state, tree[node + MOVE])
    return node, state


@inline
def uct(context: int, line: States, stream: Stream) -> tuple[int, float]:
    """The most visited move after `agent.effort` playouts."""
    rules, agent = context_at(context)
    tree, playout = agent.memory[1:], _line_buffer()
    for word in range(len(tree)):
        tree[word] = 0
    for number in range(1, agent.effort + 1):
        node, state = _descend(rules, tree, load(line, len(line) - 1), NODE * number, stream)
        store(playout, 0, state)
        plies, result = play_out(rules, playout, stream)
        spend(agent, plies + 1)
        while node:
            result = -result
            tree[node + VISITS] += 1
            tree[node + TOTAL] += result
            node = tree[node + PARENT]
        tree[VISITS] += 1
    best = child = tree[CHILD]
    while child:
        if (tree[child + VISITS], tree[child + TOTAL]) > (tree[best + VISITS], tree[best + TOTAL]):
            best = child
        child = tree[child + SIBLING]
    return tree[best + MOVE], np.nan
