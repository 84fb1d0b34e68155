"""Players, and the ways in which Ṽ can search."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from boardlearn.search import alpha_beta, engine, expectimax, mcts, memory
from boardlearn.search.agents import STRATEGY, Agent, at_random, decide_many, decide_once, stream_for
from boardlearn.search.evaluator import NO_EVALUATOR, Evaluator, evaluator_for, runs_in_python
from boardlearn.search.greedy import greedy
from boardlearn.value.function import Value
from boardlearn_envs import Game, IllegalMoveError, Move, Position
from boardlearn_envs.player import Player
from boardlearn_envs.randomness import Stream, key_for
from boardlearn_envs.rules import Ints, States

MAX_EFFORT = {"plies": alpha_beta.MAX_DEPTH, "nodes": 10**9, "ms": 60_000}
NODES_PER_MS = 10_000  # roughly; it only sizes the table


class Search(NamedTuple):
    strategy: str
    effort: int = 0

    @classmethod
    def parse(cls, text: str | int) -> "Search":
        """Reads what follows the @ in a player's name."""
        text = str(text).lower()
        if text == "greedy":
            return cls("greedy", 1)
        if parts := re.fullmatch(r"(\d{1,12}) ?(ms|nodes|)", text):
            unit = parts[2] or "plies"
            if not 1 <= int(parts[1]) <= MAX_EFFORT[unit]:
                raise ValueError(f"A search takes from 1 to {MAX_EFFORT[unit]:,} {unit}, not {parts[1]}.")
            return cls(unit, int(parts[1]))
        raise ValueError(
            f"{text!r} is no search. Use greedy, plies such as 4, or a budget such as 50ms or 5000nodes."
        )

    @property
    def nodes(self) -> int:
        """Roughly the boards that it looks at for a move."""
        if self.strategy == "plies":
            return int(10 * 3**self.effort)
        return {"nodes": 1, "ms": NODES_PER_MS, "playouts": 30}.get(self.strategy, 0) * self.effort + 8

    def function_for(self, game: Game) -> Callable[..., Any]:
        """The compiled strategy that does this search in this game."""
        if self.strategy == "random":
            return at_random
        if self.strategy == "greedy":
            return greedy
        if not game.dice:
            return {"plies": alpha_beta.alpha_beta, "playouts": mcts.uct}.get(self.strategy, engine.deepen)
        if self.strategy == "plies" and self.effort <= expectimax.MAX_DEPTH:
            return expectimax.expectimax
        name = "mcts" if self.strategy == "playouts" else f"@{self}"
        raise ValueError(
            f"{game.name} has dice, so {name} cannot search it. Use greedy, or 1 to {expectimax.MAX_DEPTH}."
        )

    def suited_to(self, value: Value | None) -> "Search":
        """A Ṽ that knows only quiet boards needs the captures played out, so its shallowest search is @1."""
        return Search("plies", 1) if self.strategy == "greedy" and value and value.quiet_only else self

    def new_memory(self) -> Ints:
        if self.strategy == "playouts":
            return np.zeros(mcts.memory_for(self.effort), np.int64)
        return np.zeros(memory.memory_for(self.nodes) if self.strategy in ("nodes", "ms") else 1, np.int64)

    def __str__(self) -> str:
        if self.strategy in ("nodes", "ms"):
            return f"{self.effort}{self.strategy}"
        return self.strategy if self.strategy in ("greedy", "random") else str(self.effort)


@dataclass(eq=False, repr=False)
class CompiledPlayer:
    """A search, and the Ṽ that guides it if it needs one."""

    game: Game
    name: str
    search: Search
    value: Value | None = None
    exploration: float = 0.0
    seed: int = 0

    _spare: dict[Game, Agent] = field(default_factory=dict, init=False)  # kept from move to move
    _evaluators: dict[tuple[int, Game], Evaluator] = field(default_factory=dict, init=False)  # by thread

    def __post_init__(self) -> None:
        self._strategy = self.search.function_for(self.game)

    @property
    def runs_in_python(self) -> bool:
        return self.value is not None and runs_in_python(self.value)

    def agent(self, game: Game | None = None) -> Agent:
        """The player as kernels take it, with a memory of its own.

        It chooses among the moves that this very `game` lists, by default its own, so none can be illegal.
        """
        return Agent(
            STRATEGY.address(self._strategy),
            self.search.new_memory(),
            self.search.effort,
            self.search.strategy == "ms",
            float(self.exploration),
            self._evaluator(game or self.game),
            self.game.pruning,
        )

    def _evaluator(self, game: Game) -> Evaluator:
        """Each thread has a copy of the weights: cores that share a large table run a seventh slower."""
        if self.value is None:
            return NO_EVALUATOR
        if (key := (threading.get_ident(), game)) not in self._evaluators:
            self._evaluators[key] = evaluator_for(self.value, game)
        return self._evaluators[key]

    def choose(self, position: Position) -> Move:
        return self.decide(position, self._stream)[0]

    def decide(self, position: Position, stream: Stream) -> tuple[Move, float, bool]:
        """The move, the board's value, and whether the move is exploration."""
        self.game.state_of(position)
        if position.is_final:
            raise IllegalMoveError(f"{self.name} has no move in {position}: the game is over.")
        with self._borrowed_agent(position.game) as agent:
            code, value, explored = decide_once(position.game.rules, agent, position.line, stream)
        return position.move_with(code), value, explored

    def choose_many(self, lines: States, now: Ints, stream: Stream) -> Ints:
        """Moves for a batch of an environment's games."""
        moves = np.empty(len(now), np.int64)
        with self._borrowed_agent(self.game) as agent:
            agent.memory[:] = 0  # so that the environment's seed alone fixes the moves
            decide_many(self.game.rules, agent, lines, now, stream, moves)
        return moves

    @contextmanager
    def _borrowed_agent(self, game: Game) -> Iterator[Agent]:
        agent = self._spare.pop(game, None) or self.agent(game)  # another thread may be using it
        yield agent
        self._spare[game] = agent

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_spare": {}, "_evaluators": {}}  # addresses hold in one process alone

    @cached_property
    def _stream(self) -> Stream:
        return stream_for(key_for(self.seed, "player"), 0)

    def __repr__(self) -> str:
        return f"<Player {self.name} of {self.game.name}>"


def random_player(game: Game, seed: int = 0) -> CompiledPlayer:
    return CompiledPlayer(game, "random", Search("random"), seed=seed)


def name_of(player: Player) -> str:
    return str(getattr(player, "name", type(player).__name__))


def check_player(player: object, game: Game) -> None:
    """Refuses what is no player, or is one of another game."""
    if not isinstance(player, Player) or isinstance(player, type):
        raise TypeError(
            f"Expected a player: an object with choose(position), as from bl.player(), not {player!r}."
        )
    if isinstance(its_game := getattr(player, "game", None), Game) and not its_game.has_rules_of(game):
        raise ValueError(f"{name_of(player)} plays {its_game.told_from(game)}.")
