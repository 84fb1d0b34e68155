"""Monte Carlo tree search: UCT with random playouts (Kocsis and Szepesvári, 2006)."""

import math
from dataclasses import dataclass

import numpy as np

from boardlearn.search.agents import Agent, Analysis, RootMove, Search, spend, stream_for
from boardlearn.value.function import WON_VALUE
from boardlearn_envs import Game, Position
from boardlearn_envs.kernels.randomness import Stream, below
from boardlearn_envs.kernels.rules import (
    MAX_PLIES,
    NO_ROLL,
    PLAYING,
    Ints,
    Rules,
    States,
    draw_roll,
    legal_moves,
    move_buffer,
    play,
    play_out,
    roll,
    status,
)
from boardlearn_envs.kernels.states import copy, new_state, sign
from boardlearn_jit import inline

EXPLORATION = math.sqrt(2)  # for results from −1 to 1

# A node is a run of words in the agent's memory. STEP is the move or roll that leads to it. TOTAL sums its
# playouts' results, for the root's mover. Its moves are tried in turn, starting at the random index FIRST,
# and TRIED counts them. The root is node 0. As a CHILD or a SIBLING, 0 means that there is none.
STEP, PARENT, CHILD, SIBLING, FIRST, TRIED, VISITS, TOTAL = range(8)
NODE = 8


@inline
def _most_promising(tree: Ints, node: int, points: int) -> int:
    """The child with the highest upper confidence bound.

    `points` is what the largest possible win for the node's mover would add to a TOTAL.
    """
    child, best, best_bound = tree[node + CHILD], 0, -np.inf
    log_visits = math.log(tree[node + VISITS])
    while child:
        visits = tree[child + VISITS]
        bound = tree[child + TOTAL] / (visits * points) + EXPLORATION * math.sqrt(log_visits / visits)
        if bound > best_bound:
            best, best_bound = child, bound
        child = tree[child + SIBLING]
    return best


@inline
def _descend(rules: Rules, tree: Ints, root: Ints, state: Ints, new: int, stream: Stream) -> int:
    """Goes down the tree from the root, playing each step on `state`, and returns the last node.

    It stops at the end of the game, or after the first untried step, for which it makes the node `new`.
    """
    node, moves, before = 0, move_buffer(rules.most_moves), new_state(len(root))
    copy(root, state)
    while node != new and status(rules, state) >= PLAYING:
        copy(state, before)
        step, child = draw_roll(rules, before, stream), tree[node + CHILD]
        if step != NO_ROLL:
            while child and tree[child + STEP] != step:
                child = tree[child + SIBLING]
            roll(rules, before, step, state)
        else:
            count = legal_moves(rules, before, moves)
            if tree[node + TRIED] == 0:
                tree[node + FIRST] = below(stream, count)
            if tree[node + TRIED] < count:
                step, child = moves[(tree[node + FIRST] + tree[node + TRIED]) % count], 0
                tree[node + TRIED] += 1
            else:
                child = _most_promising(tree, node, sign(root, before) * rules.most_points)
                step = tree[child + STEP]
            play(rules, before, step, state)
        if not child:
            tree[new + STEP], tree[new + PARENT], tree[new + SIBLING] = step, node, tree[node + CHILD]
            child = tree[node + CHILD] = new
        node = child
    return node


@inline
def _uct(agent: Agent, recent: States, stream: Stream) -> tuple[int, float]:
    """The most visited move after `agent.effort` playouts."""
    rules = agent.rules
    root, end = recent[-1], 1 + NODE * (agent.effort + 1)
    tree, playout = agent.memory[1:end], agent.memory[end:].reshape(MAX_PLIES + 1, len(root))
    for word in range(len(tree)):
        tree[word] = 0
    for number in range(1, agent.effort + 1):
        node = _descend(rules, tree, root, playout[0], NODE * number, stream)
        plies, result = play_out(rules, playout, stream)
        spend(agent, plies + 1)
        while node:
            tree[node + VISITS] += 1
            tree[node + TOTAL] += sign(root, playout[0]) * result
            node = tree[node + PARENT]
        tree[VISITS] += 1
    best = child = tree[CHILD]
    while child:
        if (tree[child + VISITS], tree[child + TOTAL]) > (tree[best + VISITS], tree[best + TOTAL]):
            best = child
        child = tree[child + SIBLING]
    return tree[best + STEP], np.nan


@dataclass(frozen=True)
class MCTS(Search):
    unit, most_effort, strategy = "playouts", 1_000_000, _uct

    @property
    def nodes(self) -> int:
        return 30 * self.effort + 8

    def new_memory(self, game: Game) -> Ints:
        """Room for the tree, and then for the boards of one playout."""
        return np.zeros(1 + NODE * (self.effort + 1) + (MAX_PLIES + 1) * len(game.start), np.int64)

    def analyse(self, agent: Agent, position: Position, stream: Stream | None = None) -> Analysis:
        """The most visited move comes first. A move's score is the mean result of its playouts."""
        self.choose(agent, position, stream_for(0, 0) if stream is None else stream)
        nodes = agent.memory[1:][NODE : NODE * (self.effort + 1)].reshape(-1, NODE)[::-1]
        tried = nodes[(nodes[:, PARENT] == 0) & (nodes[:, VISITS] > 0)].tolist()
        tried.sort(key=lambda node: (-node[VISITS], -node[TOTAL]))
        moves = ((position.move_with(node[STEP]), WON_VALUE * node[TOTAL] / node[VISITS]) for node in tried)
        return Analysis(1, [RootMove(move, score, (move,)) for move, score in moves])
