"""Players, and the ways in which Ṽ can search."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from boardlearn.search import alpha_beta as search
from boardlearn.search import engine, mcts, memory
from boardlearn.search.agents import (
    NO_VALUE,
    STRATEGY,
    Agent,
    at_random,
    decide_many,
    decide_once,
    stream_for,
)
from boardlearn.value.function import Value
from boardlearn_envs import Game, IllegalMoveError, Move, Position
from boardlearn_envs.player import Player
from boardlearn_envs.randomness import Stream, key_for
from boardlearn_envs.rules import Ints, States

STRATEGIES: dict[str, Callable[..., Any]] = {
    "random": at_random,
    "greedy": search.greedy,
    "plies": search.alpha_beta,
    "playouts": mcts.uct,
    "nodes": engine.deepen,
    "ms": engine.deepen,
}
MAX_EFFORT = {"plies": search.MAX_DEPTH, "nodes": 10**9, "ms": 60_000}
NODES_PER_MS = 10_000  # roughly; it only sizes the table


class Search(NamedTuple):
    strategy: str
    effort: int = 0

    @classmethod
    def parse(cls, text: str | int) -> "Search":
        """Reads what follows the @ in a player's name."""
        text = str(text).lower()
        if text == "greedy":
            return cls("greedy")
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

    def new_memory(self) -> Ints:
        if self.strategy == "playouts":
            return np.zeros(mcts.memory_for(self.effort), np.int64)
        return np.zeros(memory.memory_for(self.nodes) if self.strategy in ("nodes", "ms") else 0, np.int64)

    def __str__(self) -> str:
        if self.strategy in ("nodes", "ms"):
            return f"{self.effort}{self.strategy}"
        return str(self.effort) if self.effort else self.strategy


@dataclass(eq=False, repr=False)
class CompiledPlayer:
    """A player that kernels can run without Python, and so on any number of workers."""

    game: Game
    name: str
    search: Search
    value: Value | None = None
    exploration: float = 0.0
    seed: int = 0

    _spare: list[Ints] = field(default_factory=list, init=False)  # memory kept from move to move

    def agent(self, memory: Ints | None = None) -> Agent:
        return Agent(
            STRATEGY.address(STRATEGIES[self.search.strategy]),
            self.search.effort,
            float(self.exploration),
            NO_VALUE if self.value is None else self.value.compiled,
            self.search.new_memory() if memory is None else memory,
            engine.CLOCK_ADDRESS if self.search.strategy == "ms" else 0,
        )

    def choose(self, position: Position) -> Move:
        return self.decide(position, self._stream)[0]

    def decide(self, position: Position, stream: Stream) -> tuple[Move, float, bool]:
        """The move, the board's value, and whether the move is exploration."""
        self.game.state_of(position)
        if position.is_final:
            raise IllegalMoveError(f"{self.name} has no move in {position}: the game is over.")
        try:
            agent = self.agent(self._spare.pop())
        except IndexError:  # the first move, or another thread is using it
            agent = self.agent()
        code, value, explored = decide_once(self.game.rules, agent, position.line, stream)
        self._spare.append(agent.memory)
        return position.move_with(code), value, explored

    def choose_many(self, lines: States, now: Ints, stream: Stream) -> Ints:
        """Moves for a batch of an environment's games."""
        moves = np.empty(len(now), np.int64)
        decide_many(self.game.rules, self.agent(), lines, now, stream, moves)
        return moves

    @cached_property
    def _stream(self) -> Stream:
        return stream_for(key_for(self.seed, "player"), 0)

    def __repr__(self) -> str:
        return f"<Player {self.name} of {self.game.name}>"


def random_player(game: Game, seed: int = 0) -> CompiledPlayer:
    return CompiledPlayer(game, "random", Search("random"), seed=seed)


def name_of(player: Player) -> str:
    return str(getattr(player, "name", type(player).__name__))
