"""Players, and the ways in which Ṽ can search."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from boardlearn.performance import mcts, search
from boardlearn.performance.agents import (
    NO_VALUE,
    STRATEGY,
    Agent,
    at_random,
    decide_many,
    decide_once,
    stream_for,
)
from boardlearn.value import Value
from boardlearn_envs import Game, IllegalMoveError, Move, Position
from boardlearn_envs.duels import Player
from boardlearn_envs.randomness import Stream, key_for
from boardlearn_envs.rules import Ints, States

STRATEGIES: dict[str, Callable[..., Any]] = {
    "random": at_random,
    "greedy": search.greedy,
    "plies": search.alpha_beta,
    "playouts": mcts.uct,
}


class Search(NamedTuple):
    strategy: str
    effort: int = 0

    @classmethod
    def parse(cls, text: str | int) -> "Search":
        """Reads what follows the @ in a player's name."""
        text = str(text).lower()
        if text == "greedy":
            return cls("greedy")
        if re.fullmatch(r"\d{1,2}", text) and 1 <= int(text) <= search.MAX_DEPTH:
            return cls("plies", int(text))
        raise ValueError(f"{text!r} is no search. Use greedy, or from 1 to {search.MAX_DEPTH} plies.")

    def __str__(self) -> str:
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

    def agent(self) -> Agent:
        value = NO_VALUE if self.value is None else self.value.compiled
        strategy = STRATEGY.address(STRATEGIES[self.search.strategy])
        memory = np.zeros(
            mcts.memory_for(self.search.effort) if self.search.strategy == "playouts" else 0, np.int64
        )
        return Agent(strategy, self.search.effort, float(self.exploration), value, memory)

    def choose(self, position: Position) -> Move:
        return self.decide(position, self._stream)[0]

    def decide(self, position: Position, stream: Stream) -> tuple[Move, float, bool]:
        """The move, the board's value, and whether the move is exploration."""
        self.game.state_of(position)
        if position.is_final:
            raise IllegalMoveError(f"{self.name} has no move in {position}: the game is over.")
        code, value, explored = decide_once(self.game.rules, self.agent(), position.line, stream)
        return position.move_with(code), value, explored

    def choose_many(self, lines: States, now: Ints, rows: Ints, stream: Stream) -> Ints:
        """Moves for a batch of an environment's games."""
        moves = np.empty(len(rows), np.int64)
        decide_many(self.game.rules, self.agent(), lines, now, rows, stream, moves)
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
