"""A player as compiled code sees it."""

from typing import NamedTuple

import numba
import numpy as np
from numba import float64, int64

from boardlearn.search.clock import CLOCK_ADDRESS, read_clock
from boardlearn.search.evaluator import NO_EVALUATOR, Evaluator
from boardlearn_envs import Pruning
from boardlearn_envs.jit import Interface, inline, kernel, references
from boardlearn_envs.randomness import Stream, restart, uniform
from boardlearn_envs.rules import Ints, Rules, States, load, random_move

WORK = 0  # The first word of an agent's memory counts the boards since it last read the clock.
WORK_BETWEEN_TICKS = 1 << 14


class Agent(NamedTuple):
    strategy: int
    """The address of `strategy(context, line, stream)`, which gives a move and the board's value.

    `line` holds the boards since the last irreversible move, and ends with the one to move on.
    """
    memory: Ints
    """WORK, and then the strategy's own tree or table."""
    effort: int = 0
    """The strategy's plies, playouts, nodes or milliseconds."""
    is_timed: bool = False
    exploration: float = 0.0
    value: Evaluator = NO_EVALUATOR
    pruning: Pruning = Pruning()
    clock: int = CLOCK_ADDRESS


_RULES, _AGENT = numba.typeof(Rules(*[0] * len(Rules._fields))), numba.typeof(Agent(0, np.zeros(1, np.int64)))
STRATEGY = Interface(numba.types.Tuple((int64, float64)), int64, int64[:, ::1], int64[::1])
ASK = Interface(int64, int64[::1])
_strategy, _ask = STRATEGY.call, ASK.call_python

# A context is the rules and an agent, handed from call to call as one address and not as thirty words.
context_of, context_at = references(numba.types.Tuple((_RULES, _AGENT)))


@inline
def spend(agent: Agent, boards: int) -> None:
    """Counts work, and now and then reads the clock, so that any search can be stopped."""
    agent.memory[WORK] += boards
    if agent.memory[WORK] > WORK_BETWEEN_TICKS:
        agent.memory[WORK] = 0
        read_clock(agent.clock)


@inline
def at_random(context: int, line: States, stream: Stream) -> tuple[int, float]:
    rules, _ = context_at(context)
    return random_move(rules, load(line, len(line) - 1), stream), np.nan


@inline
def ask_python(context: int, line: States, stream: Stream) -> tuple[int, float]:
    """For a player that is written in Python. Its parameters are a handle from ASK."""
    _, agent = context_at(context)
    return _ask(agent.value.parameters[0], (stream,)), np.nan


@inline
def decide(context: int, line: States, stream: Stream) -> tuple[int, float, bool]:
    """The move, the board's value, and whether the move is exploration and not the strategy's choice."""
    rules, agent = context_at(context)
    spend(agent, 1)
    best, value = _strategy(agent.strategy, (context, line, stream))
    move = best
    if agent.exploration > 0 and uniform(stream) < agent.exploration:
        move = random_move(rules, load(line, len(line) - 1), stream)
    return move, value, move != best


@kernel
def decide_once(rules: Rules, agent: Agent, line: States, stream: Stream) -> tuple[int, float, bool]:
    return decide(context_of((rules, agent)), line, stream)


@kernel
def decide_many(rules: Rules, agent: Agent, lines: States, now: Ints, stream: Stream, moves: Ints) -> None:
    context = context_of((rules, agent))
    for row in range(len(now)):
        moves[row] = decide(context, lines[row][: now[row] + 1], stream)[0]


_restart = kernel(restart)


def stream_for(key: int, number: int) -> Stream:
    """The random stream that compiled code would give the game with this number."""
    stream = np.zeros(1, np.int64)
    _restart(stream, key, number)
    return stream
