"""Best-first search guided by Ṽ: PUCT (Rosin, 2011), with the next boards' values in place of a policy.

Each step goes down the most promising moves to a new board, values all its next boards, and backs up means.
Results that are certain are backed up as minimax would. A board that is reached in two ways is one node, and
what was searched for one move serves the next.
"""

import math
from dataclasses import dataclass

import numpy as np

from boardlearn.search.agents import Agent, Analysis, Budgeted, RootMove, spend, stream_for
from boardlearn.search.clock import read_clock
from boardlearn.search.evaluator import is_win_or_lose
from boardlearn.search.nodes import (
    BUCKETS,
    CHILD,
    COUNT,
    EDGE,
    IS_CHANCE,
    KEY,
    MEAN,
    PRIOR,
    PROVED,
    ROOT,
    STATE,
    STEPS,
    TRIED,
    USED,
    VISITS,
    as_numbers,
    as_singles,
    bring_forward,
    edge_at,
    edges_of,
    lacks_rolls,
    most_promising,
    node_for,
    rank_edges,
    score_of,
    unit_of,
    worth_of,
)
from boardlearn.value.function import WON_VALUE
from boardlearn_envs import Game, Position
from boardlearn_envs.kernels.randomness import Stream, mix
from boardlearn_envs.kernels.rules import (
    PLAYING,
    Ints,
    Rules,
    States,
    float_buffer,
    irreversible,
    move_buffer,
    play,
    roll,
    status,
)
from boardlearn_envs.kernels.states import key_of, new_state, sign
from boardlearn_jit import inline

MOST_WORDS = 1 << 26  # the most memory for nodes. A search stops early if it fills its memory.
MOST_PLIES = 200  # the deepest that a step goes below the root
BOARDS_BETWEEN_CHECKS = 512  # The clock is read this often, or more often if boards are slow.


@inline
def _ending(rules: Rules, state: Ints, boards: Ints, idle: int) -> float:
    """A board's worth if the game ends on it, or else NaN.

    `boards` has the keys of the earlier boards, and then this board's key. One repetition is taken as a draw:
    whoever chose it once can choose it again.
    """
    condition = status(rules, state)
    if condition < PLAYING:
        return (
            np.sign(condition) * PROVED if is_win_or_lose(rules) else condition * WON_VALUE / unit_of(rules)
        )
    is_drawn = 0 < rules.reversible_plies <= idle
    for back in range(idle if rules.repetitions else 0):
        is_drawn |= boards[-2 - back] == boards[-1]
    return 0.0 if is_drawn else np.nan


@inline
def _try_next(agent: Agent, node: int, words: int, boards: Ints, idle: int, stream: Stream) -> int:
    """Tries a node's next untried move or roll, and returns the number of boards that were valued.

    The new board's key is written to `boards[-1]`.
    """
    rules, memory, floats, after = agent.rules, agent.memory, as_singles(agent.memory), new_state(words)
    edge, state = edge_at(node, words, memory[node + TRIED]), memory[node + STATE : node + STATE + words]
    own, work = np.nan, 0
    if memory[node + IS_CHANCE]:
        roll(rules, state, memory[edge // 2], after)
    else:
        play(rules, state, memory[edge // 2], after)
        own = sign(state, after) * float(floats[edge + MEAN])
    boards[-1] = key = key_of(after)
    ending = _ending(rules, after, boards, idle)
    if math.isnan(ending):
        if idle:  # After a reversible move, the draw rules make a board's worth depend on the path to it.
            key ^= mix(memory[node + KEY])
        as_numbers(memory)[edge + CHILD], work = node_for(agent, after, key, own, stream)
    else:
        floats[edge + MEAN] = sign(state, after) * ending
        floats[edge + PRIOR] = -abs(floats[edge + PRIOR])
    memory[node + TRIED] += 1
    if not memory[node + IS_CHANCE]:
        bring_forward(memory, node, words)
    return work


@inline
def _back_up(agent: Agent, nodes: Ints, edges: Ints, words: int) -> None:
    """Gives each edge of a path a visit, and the worth of the node that it leads to."""
    memory, floats, numbers = agent.memory, as_singles(agent.memory), as_numbers(agent.memory)
    colour = STATE + words - 1
    for ply in range(len(nodes) - 1, -1, -1):
        node, edge, child = nodes[ply], edges[ply], numbers[edges[ply] + CHILD]
        if child and floats[edge + PRIOR] > 0:
            if lacks_rolls(memory, child) and not memory[node + IS_CHANCE]:
                return
            worth, is_certain = worth_of(agent, child, words)
            floats[edge + MEAN] = worth if memory[node + colour] == memory[child + colour] else -worth
            if is_certain:
                floats[edge + PRIOR] = -floats[edge + PRIOR]
        numbers[edge + VISITS] += 1
        memory[node + STEPS] += 1


@inline
def _step(agent: Agent, root: int, words: int, boards: Ints, past: int, stream: Stream) -> int:
    """Goes down to one new board and backs up its worth. Gives the work that this took, in boards."""
    rules, memory, nodes, edges = agent.rules, agent.memory, move_buffer(MOST_PLIES), move_buffer(MOST_PLIES)
    node, edge, plies, idle, child = root, 0, 0, past if rules.irreversible else 0, root
    while child and plies < MOST_PLIES:
        node, edge = child, most_promising(memory, child, words)
        nodes[plies], edges[plies] = node, edge
        if rules.irreversible:
            state = memory[node + STATE : node + STATE + words]
            boards[past + plies] = key_of(state)
            is_idle = memory[node + IS_CHANCE] != 0 or not irreversible(rules, state, memory[edge // 2])
            idle = idle + 1 if is_idle else 0
        plies += 1
        child = as_numbers(memory)[edge + CHILD] if as_singles(memory)[edge + PRIOR] > 0 else 0
    work = 2 + plies // 4
    if edge == edge_at(node, words, memory[node + TRIED]):
        work += _try_next(agent, node, words, boards[: past + plies + 1], idle, stream)
    _back_up(agent, nodes[:plies], edges[:plies], words)
    return work


@inline
def _best_first(agent: Agent, recent: States, stream: Stream) -> tuple[int, float]:
    rules, memory, words, past = agent.rules, agent.memory, recent.shape[1], len(recent) - 1
    floats, boards = as_singles(memory), move_buffer(past + MOST_PLIES + 1)
    limit = read_clock(agent.clock) + agent.effort * 1_000_000 if agent.is_timed else agent.effort
    room = len(memory) - agent.to_clear - STATE - words - EDGE * (max(rules.most_moves, rules.most_rolls) + 1)
    if memory[USED] > room // 2:
        for word in range(USED, agent.to_clear):
            memory[word] = 0
    key = 0
    for ply in range(past + 1):
        boards[ply] = key_of(recent[ply])
        key = boards[ply] ^ mix(key) if ply else boards[ply]
    root, spent = node_for(agent, recent[past], key, np.nan, stream)
    memory[ROOT], now, checked = root, 0, 0
    while (
        now < limit
        and memory[USED] < room
        and memory[root + COUNT] > 1
        and not worth_of(agent, root, words)[1]
    ):
        work = _step(agent, root, words, boards, past, stream)
        spend(agent, work)
        spent += work
        if not agent.is_timed:
            now = spent
        elif spent - checked >= min(BOARDS_BETWEEN_CHECKS, agent.work_between_ticks // 4):
            now, checked = read_clock(agent.clock), spent
    ranks, first = float_buffer(memory[root + COUNT]), 0
    rank_edges(agent, root, words, ranks)
    for i in range(len(ranks)):
        first = i if ranks[i] > ranks[first] else first
    best = edge_at(root, words, first)
    return memory[best // 2], score_of(rules, floats[best + MEAN])


@dataclass(frozen=True)
class BestFirst(Budgeted):
    """Best-first search on a budget of nodes. Each board that it values counts as one node."""

    strategy, title = _best_first, "best-first"

    def new_memory(self, game: Game) -> Ints:
        """Room for the nodes of a few searches. Pages that are never written take up no real memory."""
        node = STATE + len(game.start)
        largest = node + EDGE * (max(game.rules.most_moves, game.linked.rules.most_rolls) + 1)
        for_nodes = min(self.nodes * (4 * EDGE + node), MOST_WORDS)
        return np.zeros(self.words_to_clear + 4 * largest + for_nodes, np.int64)

    @property
    def words_to_clear(self) -> int:
        return BUCKETS + (1 << min(self.nodes.bit_length() - 2, 20))

    def analyse(self, agent: Agent, position: Position, stream: Stream | None = None) -> Analysis:
        """The chosen move comes first, and the others follow by their visits. Scores are backed-up means."""
        self.choose(agent, position, stream_for(0, 0) if stream is None else stream)
        found = list[RootMove]()
        for code, score, child in edges_of(agent, agent.memory[ROOT], len(position.state)):
            pv = [position.move_with(code)]
            now = position.play(pv[0]) if len(found) < 2 else None
            while now and child and not (now.waits_for_roll or now.is_final or len(pv) == MOST_PLIES):
                code, _, child = edges_of(agent, child, len(position.state))[0]
                pv.append(now.move_with(code))
                now = now.play(pv[-1])
            found.append(RootMove(pv[0], score, tuple(pv)))
        return Analysis(len(found[0].pv), found)


@dataclass(frozen=True)
class TimedBestFirst(BestFirst):
    unit, most_effort = "ms", 60_000
