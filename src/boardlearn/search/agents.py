"""A player as compiled code sees it."""

from typing import NamedTuple

import numba
import numpy as np
from numba import float64, int64

from boardlearn.value.function import CompiledValue
from boardlearn_envs.jit import Interface, inline, kernel
from boardlearn_envs.randomness import Stream, restart, uniform
from boardlearn_envs.rules import Ints, Rules, States, load, random_move

NO_VALUE = CompiledValue(0, 0, np.zeros(1))


class Agent(NamedTuple):
    strategy: int
    """The address of `strategy(rules, agent, line, stream)`, which gives a move and the board's value.

    `line` holds the boards since the last irreversible move, and ends with the one to move on.
    """
    effort: int
    """The strategy's plies, playouts, nodes or milliseconds."""
    exploration: float
    value: CompiledValue
    memory: Ints
    """The strategy's own, for a tree or a table."""
    clock: int = 0
    """The address of a clock, if the effort is a time."""


STRATEGY = Interface(
    numba.types.Tuple((int64, float64)),
    numba.typeof(Rules(*[0] * len(Rules._fields))),
    numba.typeof(Agent(0, 0, 0.0, NO_VALUE, np.zeros(0, np.int64))),
    int64[:, ::1],
    int64[::1],
)
_strategy = STRATEGY.call


@inline
def at_random(rules: Rules, agent: Agent, line: States, stream: Stream) -> tuple[int, float]:
    return random_move(rules, load(line, len(line) - 1), stream), np.nan


@inline
def decide(rules: Rules, agent: Agent, line: States, stream: Stream) -> tuple[int, float, bool]:
    """The move, the board's value, and whether the move is exploration and not the strategy's choice."""
    best, value = _strategy(agent.strategy, (rules, agent, line, stream))
    move = best
    if agent.exploration > 0 and uniform(stream) < agent.exploration:
        move = random_move(rules, load(line, len(line) - 1), stream)
    return move, value, move != best


@kernel
def decide_once(rules: Rules, agent: Agent, line: States, stream: Stream) -> tuple[int, float, bool]:
    return decide(rules, agent, line, stream)


@kernel
def decide_many(rules: Rules, agent: Agent, lines: States, now: Ints, stream: Stream, moves: Ints) -> None:
    for row in range(len(now)):
        moves[row] = decide(rules, agent, lines[row][: now[row] + 1], stream)[0]


_restart = kernel(restart)


def stream_for(key: int, number: int) -> Stream:
    """The random stream that compiled code would give the game with this number."""
    stream = np.zeros(1, np.int64)
    _restart(stream, key, number)
    return stream
