"""A game and its positions, as a user holds them. The fields of a game are in `definition`."""

import operator
from functools import cached_property
from typing import Any

import numpy as np

from boardlearn_envs import rules as kernels
from boardlearn_envs.definition import Definition
from boardlearn_envs.position import BasePosition
from boardlearn_envs.probes import Probe, probe_from
from boardlearn_envs.randomness import key_for
from boardlearn_envs.rules import MAX_PLIES, State

MAX_PERFT_DEPTH = 64
_NUMBERS_OF_THE_RULES = "repetitions", "reversible_plies", "most_points"
_CODE_OF_THE_RULES = "legal_moves", "play", "status", "irreversible", "dice"

GAMES: dict[str, "Game"] = {}
"""The built-in games by name, which the package enters here as it is imported."""


class Game(Definition):
    """A game for two sides, made by giving the fields of `Definition` by keyword."""

    def position(self, text: str | None = None) -> "Position":
        """The initial position, or the one that `text` describes."""
        return Position(self, self.start) if text is None else Position.read(self, text)

    def perft(self, depth: int, position: "Position | None" = None) -> int:
        """The number of ways to play exactly `depth` plies, with no draw rules."""
        if self.dice:
            raise ValueError(f"perft counts the moves of a game without chance, and {self.name} has dice.")
        if not 0 <= depth <= MAX_PERFT_DEPTH:
            raise ValueError(f"The depth of perft must be from 0 to {MAX_PERFT_DEPTH}, not {depth}.")
        state = self.start if position is None else self.state_of(position)
        return (
            kernels.perft(self.rules, self._reply_counter, np.array(state), operator.index(depth))
            if depth
            else 1
        )

    def random_games(self, games: int, seed: int = 0) -> int:
        """Plays games of uniformly random moves, on one thread. Returns the number of plies played."""
        if games < 0:
            raise ValueError(f"The number of games cannot be negative, and is {games}.")
        states = np.tile(np.array(self.start), (MAX_PLIES + 1, 1))
        return kernels.random_games(self.rules, states, operator.index(games), key_for(seed, "random games"))

    def state_of(self, position: "Position") -> State:
        """The state of a position, which must be of this game."""
        if not isinstance(position, Position):
            raise TypeError(f"Expected a position of {self.name}, from its position(), not {position!r}.")
        if not position.game.has_rules_of(self):
            raise ValueError(f"This is a position of {position.game.told_from(self)}.")
        return position.state

    @cached_property
    def probe(self) -> Probe:
        return probe_from(self.position())

    def has_rules_of(self, other: "Game") -> bool:
        """Whether they are one game, whatever their names: by their code, or else by what it computes."""
        if self is other:
            return True
        if any(getattr(self, name) != getattr(other, name) for name in _NUMBERS_OF_THE_RULES):
            return False
        if all(getattr(self, name) == getattr(other, name) for name in _CODE_OF_THE_RULES):
            return True
        return self.start == other.start and self.probe.digest == other.probe.digest

    def told_from(self, other: "Game") -> str:
        """This game, in a message that says that it is not the other."""
        if self.name == other.name:
            return f"another {self.name}, whose rules are not those of this one"
        return f"{self.name}, not {other.name}"

    @property
    def is_built_in(self) -> bool:
        return GAMES.get(self.name) is self

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A built-in game travels by name, so that the other side uses its own cached kernels.
        return (built_in, (self.name,)) if self.is_built_in else super().__reduce_ex__(protocol)


class Position(BasePosition[Game]):
    """A board, whose move it is, and the game that led there. Equal boards are equal, whatever their past."""

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Position) and self.state == other.state and self.game.has_rules_of(other.game)
        )

    def __hash__(self) -> int:
        return hash(self.state)


def built_in(game: Game | str, otherwise: str = "give a Game") -> Game:
    """The built-in game of this name. A game itself is handed back. `otherwise` ends a refusal."""
    if isinstance(game, Game):
        return game
    if (name := str(game).lower().replace("_", "-")) not in GAMES:
        raise ValueError(f"There is no game called {game!r}. Choose {', '.join(GAMES)}, or {otherwise}.")
    return GAMES[name]
