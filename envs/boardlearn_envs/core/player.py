"""What it takes to play a game."""

from typing import Protocol, runtime_checkable

from boardlearn_envs.core.game import Game
from boardlearn_envs.core.move import Move
from boardlearn_envs.core.position import Position
from boardlearn_envs.kernels.rules import Ints, States


@runtime_checkable
class Player(Protocol):
    """Any object with this method can play. If it has a `name`, results use it."""

    def choose(self, position: Position, /) -> Move | str: ...


@runtime_checkable
class BatchPlayer(Protocol):
    """A player that can move in many games with one call."""

    game: Game

    def choose_many(self, recent: States, now: Ints, stream: Ints, /) -> Ints:
        """A move for each row, whose boards are `recent[row, : now[row] + 1]`.

        The last of those is the board to move on, and has its dice rolled.
        """
