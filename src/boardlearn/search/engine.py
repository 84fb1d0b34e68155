"""The engine: iterative deepening of a principal variation search, within a budget.

It does not order moves by Ṽ, or value next boards together: in matches, neither repaid its time.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boardlearn.search import tables
from boardlearn.search.agents import Agent, Analysis, Budgeted, RootMove, spend, stream_for
from boardlearn.search.clock import read_clock, tick
from boardlearn.search.evaluator import MAX_ESTIMATE, WIN, estimate, is_win_or_lose
from boardlearn.search.minimax import NO_SEARCH, score_of, variation, window_after
from boardlearn.search.tables import (
    DECIDED,
    DEPTH,
    ESTIMATES,
    ESTIMATES_KEPT,
    EXACT,
    LIMIT,
    LOWER,
    MATE,
    MAX_HEIGHT,
    NEXT_CHECK,
    NODES,
    PAST,
    PATH,
    ROOT_MOVE,
    STOPPED,
    UPPER,
)
from boardlearn.value.function import WON_VALUE
from boardlearn_envs import Game, Move, Position
from boardlearn_envs.kernels.randomness import Stream, below
from boardlearn_envs.kernels.rules import (
    DRAWN,
    FORCED,
    MAX_MOVES,
    MOVE_BITS,
    PLAYING,
    Ints,
    Rules,
    States,
    irreversible,
    legal_moves,
    move_buffer,
    play,
    status,
)
from boardlearn_envs.kernels.states import key_of, new_state, sign
from boardlearn_jit import address_of, inline, kernel, recursive, words_at
from boardlearn_jit.bits import as_word

GRAINS = 4096  # in one unit of Ṽ. Scores are whole grains, so that a null window is one grain wide.
NODES_BETWEEN_CHECKS = 1024  # The clock is read this often, or more often if boards are slow.
NEVER = 1 << 62
# Analysis gets this many budgets, since scoring every move is more work than finding the best.
ANALYSIS_BUDGETS = 3


class Node(NamedTuple):
    address: int
    words: int
    """The node's state is the `words` words at `address`."""
    height: int
    """Plies below the root."""
    idle: int
    """Plies since the last irreversible move."""


@inline
def value_of(score: int) -> float:
    """A score in Ṽ's own units, as the other searches give it."""
    return score / GRAINS if abs(score) < DECIDED else np.sign(score) * (WIN - MATE) + score


@inline
def _fade(agent: Agent, idle: int) -> float:
    """The share of Ṽ that is left after so many reversible plies."""
    return 1 - agent.pruning.fade * idle / agent.rules.reversible_plies


_faded = kernel(_fade)


@inline
def _static(agent: Agent, node: Node, key: int) -> int:
    """Ṽ in grains. It fades with each reversible ply, which urges the side that is ahead to make progress."""
    memory, slot = agent.memory, np.uint64(ESTIMATES + 2 * (key & (ESTIMATES_KEPT - 1)))
    if memory[slot] != key:
        grains = estimate(agent.value, words_at(node.address, node.words)) * GRAINS
        memory[slot], memory[slot + np.uint64(1)] = key, min(max(grains, -DECIDED / 2), DECIDED / 2)
    score = float(memory[slot + np.uint64(1)])
    if agent.rules.reversible_plies:
        score *= _fade(agent, node.idle)
    return int(score)


@inline
def _is_drawn(rules: Rules, memory: Ints, node: Node, key: int) -> bool:
    """Whether a draw rule applies. One repetition is enough: whoever chose it once can choose it again."""
    drawn = 0 < rules.reversible_plies <= node.idle
    looked_at = min(node.idle, node.height + PAST) if rules.repetitions else 0
    for height in range(node.height - looked_at, node.height):
        drawn |= memory[np.uint64(PATH + height)] == key
    return drawn and node.height > 0


@inline
def _out_of_budget(agent: Agent) -> bool:
    memory = agent.memory
    if memory[NODES] >= memory[NEXT_CHECK]:
        between = min(NODES_BETWEEN_CHECKS, agent.work_between_ticks // 4)
        memory[NEXT_CHECK] = memory[NODES] + between if agent.is_timed else memory[LIMIT]
        memory[STOPPED] = (read_clock(agent.clock) if agent.is_timed else memory[NODES]) >= memory[LIMIT]
    return bool(memory[STOPPED])


@inline
def _take_next(ranks: Ints, count: int) -> int:
    """The index of the best move not yet tried, which is then marked as tried.

    The low bits of a rank are its move's index. A move that has been tried has the rank −1.
    """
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
def negamax(agent: Agent, node: Node, depth: int, alpha: int, beta: int) -> int:
    rules, (address, words, height, idle) = agent.rules, node
    memory, state = agent.memory, words_at(address, words)
    memory[NODES] += 1
    condition = status(rules, state)
    if condition < PLAYING:
        if is_win_or_lose(rules):  # clipped, since a user's class may give more points than expected
            return min(max(condition, -1), 1) * (MATE - height)
        return condition * int(WON_VALUE) * GRAINS
    key = key_of(state)
    if _is_drawn(rules, memory, node, key):
        return DRAWN
    if (depth <= 0 and condition != FORCED) or height >= MAX_HEIGHT:
        return _static(agent, node, key)
    if _out_of_budget(agent):
        return 0
    memory[PATH + height] = key

    principal, hint = beta - alpha > 1, -1
    if depth > 0:
        score, known_depth, hint, bound = tables.probe(memory, key, height)
        if not principal and known_depth >= depth and bound & (LOWER if score >= beta else UPPER):
            return score
    # ProbCut: where a shallow search clears beta by a wide margin, a deep one would too.
    cut = depth * GRAINS * agent.pruning.cut_margin
    may_cut = not principal and depth >= 3 and abs(beta) < DECIDED and cut < DECIDED
    if may_cut and (condition == FORCED or _static(agent, node, key) >= beta):
        margin = int(cut)
        score = negamax(agent, node, depth * 2 // 5, beta + margin - 1, beta + margin)
        if score >= beta + margin:
            return score if score > DECIDED else score - margin

    moves = move_buffer(rules.usual_moves)  # room for `most_moves` at every ply could overflow the stack
    count = legal_moves(rules, state, moves)
    if count > len(moves):
        moves = move_buffer(count)
        count = legal_moves(rules, state, moves)
    ranks = move_buffer(count)
    spend(agent, count)
    for i in range(count):
        promise = 1 << 30 if i == hint else tables.history_score(memory, state, moves[i])
        ranks[i] = (promise << MOVE_BITS) | i
    best, bound, after = -MATE, UPPER, new_state(len(state))
    deeper = depth if count == 1 and depth > 0 and height > 0 else depth - 1  # an only move costs no depth
    for tried in range(count):
        index = _take_next(ranks, count)
        move = moves[index]
        play(rules, state, move, after)
        idle_after = 0 if irreversible(rules, state, move) else idle + 1
        child, side = Node(address_of(after), words, height + 1, idle_after), sign(state, after)
        less = 0 if condition == FORCED else _reduction(depth, tried - agent.pruning.full_moves, principal)
        low, high = window_after(side, alpha, alpha + 1 if tried else beta)
        score = side * negamax(agent, child, deeper - less, low, high)
        if score > alpha and tried and (less or principal):
            low, high = window_after(side, alpha, beta)
            score = side * negamax(agent, child, deeper, low, high)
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
        tables.store(memory, key, height, best, depth, hint, bound)
    if depth > 0 and bound == LOWER and count > 1:
        for i in range(count):
            if ranks[i] < 0:
                tables.update_history(memory, state, moves[i], depth, i == hint)
    return best


@inline
def _deepen(agent: Agent, recent: States, stream: Stream) -> tuple[int, float]:
    """Searches a ply deeper each time, until the budget is spent or the game's end is in sight."""
    rules = agent.rules
    memory, idle = agent.memory, len(recent) - 1
    state, moves = recent[idle], move_buffer(rules.most_moves)
    root = Node(address_of(state), len(state), as_word(0), idle)
    for back in range(1, min(idle, PAST) + 1):
        memory[PATH - back] = key_of(recent[idle - back])
    memory[NODES], memory[STOPPED], memory[NEXT_CHECK] = 0, False, NEVER  # one ply is always searched
    memory[LIMIT] = read_clock(agent.clock) + agent.effort * 1_000_000 if agent.is_timed else agent.effort
    count = legal_moves(rules, state, moves)
    tables.store(memory, key_of(state), 0, 0, 0, below(stream, count), UPPER)  # to start from a random move
    score = 0
    for depth in range(1, MAX_HEIGHT // 2):
        # An aspiration window: the score seldom moves far with one more ply, and a narrow search is quicker.
        window = int(agent.pruning.window * GRAINS) if depth > 3 else 0
        found = negamax(agent, root, depth, score - window, score + window) if window else score
        if abs(found - score) >= window and not memory[STOPPED]:
            found = negamax(agent, root, depth, -MATE, MATE)
        if memory[STOPPED]:
            break
        score, memory[DEPTH], memory[NEXT_CHECK] = found, depth, 0
        if MATE - abs(score) <= depth or (count == 1 and depth >= 4):
            break
    return memory[ROOT_MOVE], value_of(score)


@kernel
def _full_window(agent: Agent, state: Ints, idle: int, depth: int) -> float:
    """The value of a board one ply below the root, searched with a full window."""
    node = Node(address_of(state), len(state), as_word(1), idle)
    return value_of(negamax(agent, node, depth, -MATE, MATE))


@kernel
def _remembered_move(memory: Ints, state: Ints) -> int:
    """The index of the move that was last found best on a board, or −1."""
    return tables.probe(memory, key_of(state), 0)[2]


def _remembered_pv(agent: Agent, root: Position, first: RootMove, depth: int) -> tuple[Move, ...]:
    """The principal variation that begins with `first`, as the transposition table remembers it.

    The table also holds moves from other depths, and moves that were merely good enough for a cutoff. So if
    the remembered line does not end in the score of `first`, only that move is returned.
    """
    pv, position = [first.move], root.play(first.move)
    while len(pv) < depth and position.outcome() is None:
        codes = position.game.moves_in(position.state)
        if not 0 <= (index := _remembered_move(agent.memory, np.array(position.state))) < len(codes):
            break
        pv.append(position.move_with(codes[index]))
        position = position.play(pv[-1])
        depth += len(codes) == 1  # an only move costs no depth
    if position.outcome() is None:
        pv += variation(agent, position, 0)
    last = functools.reduce(Position.play, pv[:-1], root)
    end = last.play(pv[-1])
    reached = 0.0 if end.outcome() == 0 else score_of(agent, last, pv[-1], NO_SEARCH + 1)
    if end.game.rules.reversible_plies and not end.is_final:
        reached *= _faded(agent, len(end.recent) - 1)
    scores = np.clip([reached * sign(root.state, last.state), first.score], -MAX_ESTIMATE, MAX_ESTIMATE)
    return tuple(pv) if math.isclose(*scores, abs_tol=2 / GRAINS) else (first.move,)


@dataclass(frozen=True)
class Engine(Budgeted):
    """The engine, on a budget of nodes."""

    strategy, title = _deepen, "engine"

    def new_memory(self, game: Game) -> Ints:
        return np.zeros(tables.memory_for(self.nodes), np.int64)

    def analyse(self, agent: Agent, position: Position, stream: Stream | None = None) -> Analysis:
        """Chooses a move, and then scores every move at the depth that the choice reached.

        The scoring has a budget of its own. If that runs out, the result is the deepest finished analysis
        whose best move is the chosen one, or failing that the deepest of all.
        """
        chosen, _ = self.choose(agent, position, stream_for(0, 0) if stream is None else stream)
        afters = {move: position.play(move) for move in [chosen, *position.legal_moves()]}
        memory, analyses = agent.memory, []
        memory[NODES], memory[STOPPED], memory[NEXT_CHECK] = 0, False, NEVER  # one ply is always searched
        # An immediate win stops the choice at one ply, but the other moves should still get two.
        for depth in range(1, max(memory[DEPTH], 2) + 1):
            found = []
            for move, after in afters.items():
                value = _full_window(agent, np.array(after.state), len(after.recent) - 1, depth - 1)
                found.append(RootMove(move, sign(position.state, after.state) * value))
            if memory[STOPPED]:
                break
            found.sort(key=lambda root: -root.score)
            # The variations are read now, before a deeper search overwrites the table.
            for place, root in enumerate(found[:2]):
                found[place] = root._replace(pv=_remembered_pv(agent, position, root, depth))
            analyses.append(Analysis(depth, found))
            if depth == 1:
                budget, memory[NEXT_CHECK] = ANALYSIS_BUDGETS * self.effort, 0
                memory[LIMIT] = tick() + budget * 1_000_000 if agent.is_timed else budget
        sound = [one for one in analyses if one.depth >= memory[DEPTH] or one.moves[0].move == chosen]
        return (sound or analyses)[-1]


@dataclass(frozen=True)
class TimedEngine(Engine):
    unit, most_effort = "ms", 60_000
