"""The base of all searches: a small Python class, and a strategy that compiled code calls by address."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numba
import numpy as np
from numba import float64, int64

from boardlearn.search.clock import CLOCK_ADDRESS, read_clock
from boardlearn.search.evaluator import NO_EVALUATOR, Evaluator
from boardlearn_envs import Game, Move, Position, Pruning
from boardlearn_envs.kernels.randomness import Stream, restart, uniform
from boardlearn_envs.kernels.rules import Ints, Rules, States, random_move
from boardlearn_jit import Interface, inline, kernel, struct_type
from boardlearn_jit.tuples import direct

WORK = 0  # The first word of an agent's memory counts the boards since it last read the clock.
WORK_BETWEEN_TICKS = 1 << 14


class Agent(NamedTuple):
    """A player as compiled code sees it. Kernels take it `by_address`."""

    rules: Rules
    strategy: int
    """The address of `strategy(agent, recent, stream)`, which gives a move and the board's value.

    `recent` holds the boards since the last irreversible move, and ends with the one to move on.
    """
    memory: Ints
    """The word WORK, followed by the strategy's own tree or table."""
    effort: int = 0
    is_timed: bool = False
    exploration: float = 0.0
    value: Evaluator = NO_EVALUATOR
    pruning: Pruning = Pruning()
    helper: int = 0
    """The address of a function that the strategy shares with analysis, so that it is compiled once."""
    clock: int = CLOCK_ADDRESS
    work_between_ticks: int = WORK_BETWEEN_TICKS
    to_clear: int = 1
    """How many words at the start of `memory` must be zeroed to forget all earlier searches."""


AGENT = struct_type(Agent)
STRATEGY = Interface(numba.types.Tuple((int64, float64)), AGENT, int64[:, ::1], int64[::1])
ASK = Interface(int64, int64[::1])
_strategy, _ask = STRATEGY.call, ASK.call_python


@inline
def spend(agent: Agent, boards: int) -> None:
    """Counts work, and now and then reads the clock, so that any search can be stopped."""
    agent.memory[WORK] += boards
    if agent.memory[WORK] > agent.work_between_ticks:
        agent.memory[WORK] = 0
        read_clock(agent.clock)


@inline
def _at_random(agent: Agent, recent: States, stream: Stream) -> tuple[int, float]:
    rules = agent.rules
    return random_move(rules, recent[-1], stream), np.nan


@inline
def ask_python(agent: Agent, recent: States, stream: Stream) -> tuple[int, float]:
    """The strategy of a player written in Python. `agent.value.parameters` holds its handle from ASK."""
    return _ask(agent.value.parameters[0], (stream,)), np.nan


@inline
def decide(agent: Agent, recent: States, stream: Stream) -> tuple[int, float, bool]:
    """The move, the board's value, and whether the move is exploration and not the strategy's choice."""
    rules = agent.rules
    spend(agent, 1)
    best, value = _strategy(agent.strategy, (agent, recent, stream))
    move = best
    if agent.exploration > 0 and uniform(stream) < agent.exploration:
        move = random_move(rules, recent[-1], stream)
    return move, value, move != best


@direct(AGENT, int64[:, ::1], int64[::1], nogil=True)
def _decide_once(agent: Agent, recent: States, stream: Stream) -> tuple[int, float, bool]:
    return decide(agent, recent, stream)


@kernel
def decide_many(agent: Agent, recent: States, now: Ints, stream: Stream, moves: Ints) -> None:
    for row in range(len(now)):
        moves[row] = decide(agent, recent[row][: now[row] + 1], stream)[0]


_restart = kernel(restart)


def stream_for(key: int, number: int) -> Stream:
    """The random stream that compiled code would give the game with this number."""
    stream = np.zeros(1, np.int64)
    _restart(stream, key, number)
    return stream


class RootMove(NamedTuple):
    move: Move
    score: float
    """For the side that makes the move. Beyond MAX_ESTIMATE, the search sees a win or a loss."""
    pv: tuple[Move, ...] = ()
    """The principal variation: the move, and the play that the search expects after it."""


class Analysis(NamedTuple):
    depth: int
    """In plies, counting the move itself."""
    moves: list[RootMove]
    """The moves that the search valued. The first is a move that it would play."""
    search: str = ""
    """The `title` of the search."""


@dataclass(frozen=True)
class Search:
    """A way to choose a move. This base class chooses at random, and gives no move a score."""

    effort: int = 0
    """How much it may search for a move, in its `unit`."""
    unit: ClassVar[str] = ""
    title: ClassVar[str] = ""
    most_effort: ClassVar[int] = 0
    strategy: ClassVar[Callable[..., Any]] = _at_random

    def __post_init__(self) -> None:
        if self.most_effort and not 1 <= self.effort <= self.most_effort:
            raise ValueError(f"A search takes from 1 to {self.most_effort:,} {self.unit}, not {self.effort}.")

    @property
    def nodes(self) -> int:
        """Roughly how many boards it looks at for one move."""
        return 8

    @property
    def words_to_clear(self) -> int | None:
        """How many words of its memory must be cleared between games. None means all of them."""
        return None

    def helper(self) -> int:
        return 0

    def check(self, game: Game) -> None:
        """Raises ValueError if this search cannot be used for the game."""

    def new_memory(self, game: Game) -> Ints:
        return np.zeros(1, np.int64)

    def choose(self, agent: Agent, position: Position, stream: Stream) -> tuple[Move, float]:
        """The chosen move, and the search's value for the board."""
        code, value, _ = _decide_once()(agent, position.recent, stream)
        return position.move_with(code), value

    def analyse(self, agent: Agent, position: Position, stream: Stream | None = None) -> Analysis:
        """The moves with their scores, and the best two with their variations. A stream breaks ties."""
        return Analysis(0, [])

    def __str__(self) -> str:
        return str(self.effort)


@dataclass(frozen=True)
class Budgeted(Search):
    """A search on a budget of nodes, or of milliseconds."""

    unit, most_effort = "nodes", 10**9

    @property
    def nodes(self) -> int:
        """For a budget of time this is a guess, which only sizes the search's memory."""
        return 10_000 * self.effort if self.unit == "ms" else self.effort + 8

    def __str__(self) -> str:
        return f"{self.effort}{self.unit}"
