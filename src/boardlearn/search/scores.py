"""The exact scores of several boards at one depth. A player needs only the best, and an explanation all."""

from collections.abc import Iterator, Sequence

import numpy as np

from boardlearn.search.agents import Agent, context_of
from boardlearn.search.alpha_beta import minimax
from boardlearn.search.clock import tick
from boardlearn.search.engine import NEVER, Node, negamax, value_of
from boardlearn.search.expectimax import expected
from boardlearn.search.memory import DEPTH, LIMIT, NEXT_CHECK, NODES, STOPPED
from boardlearn.search.transpositions import MATE, key_of, probe
from boardlearn_envs.jit import kernel
from boardlearn_envs.jit.bits import as_word
from boardlearn_envs.rules import Floats, Ints, Rules, State, States, load

BUDGETS = 3  # Scoring every move exactly is more work than finding the best, so it may take so many budgets.


def scores_at_depth(rules: Rules, agent: Agent, boards: Sequence[State], depth: int) -> Floats:
    """Each board's value for its side to move, by a search of `depth` plies."""
    scores = np.empty(len(boards))
    _search_each(rules, agent, np.array(boards, np.int64).reshape(-1, 4), depth, scores)
    return scores


def scores_by_engine(
    rules: Rules, agent: Agent, boards: Sequence[State], idle: Sequence[int]
) -> Iterator[tuple[int, Floats]]:
    """For an agent that has just chosen a move: each depth, with the values of the boards after its moves.

    It goes as deep as the agent did, if the budget allows. `idle` is each board's `Node.idle`.
    """
    memory, scores = agent.memory, np.empty(len(boards))
    memory[NODES], memory[STOPPED], memory[NEXT_CHECK] = 0, False, NEVER  # one ply is always searched
    for depth in range(1, max(memory[DEPTH], 2) + 1):  # a win at once ends the agent's search at one ply
        _negamax_each(rules, agent, np.array(boards, np.int64), np.array(idle, np.int64), depth - 1, scores)
        if memory[STOPPED]:
            return
        yield depth, scores.copy()
        if depth == 1:
            budget = BUDGETS * agent.effort
            memory[LIMIT], memory[NEXT_CHECK] = tick() + budget * 1_000_000 if agent.is_timed else budget, 0


@kernel
def remembered_move(memory: Ints, state: State) -> int:
    """The index of the move that the engine last found best on a board, or −1."""
    return probe(memory, key_of(state), 0)[2]


@kernel
def _search_each(rules: Rules, agent: Agent, boards: States, depth: int, scores: Floats) -> None:
    context = context_of((rules, agent))
    for i in range(len(boards)):
        if rules.chances:
            scores[i] = expected(context, load(boards, i), depth)
        else:
            scores[i] = minimax(context, load(boards, i), depth, -np.inf, np.inf)


@kernel
def _negamax_each(rules: Rules, agent: Agent, boards: States, idle: Ints, depth: int, scores: Floats) -> None:
    context = context_of((rules, agent))
    for i in range(len(boards)):
        node = Node(load(boards, i), as_word(1), idle[i])
        scores[i] = value_of(negamax(context, node, depth, as_word(-MATE), as_word(MATE)))
