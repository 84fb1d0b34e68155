"""What the page needs to know of a board."""

from dataclasses import dataclass
from typing import NamedTuple

from boardlearn_envs import Game
from boardlearn_envs.rules import State

Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the picture."""


class Stack(NamedTuple):
    """The pieces on one place."""

    colour: int
    kind: str
    size: int = 1


@dataclass(frozen=True)
class Places:
    """Places are numbered from 0, whoever is to move. This class itself is a board that has none."""

    game: Game

    def boxes(self) -> list[Box]:
        """Where each place is in the game's picture. Empty if that is not known."""
        return []

    def names(self, mover: int) -> list[str]:
        """What each place is called in the moves of this colour."""
        return []

    def stacks(self, state: State) -> dict[int, Stack]:
        """The places that hold pieces."""
        return {}

    def gained(self, before: State, after: State, colour: int) -> list[int]:
        """The places on which this colour has more pieces on the second board than on the first."""
        old, new = (
            {place: stack.size for place, stack in self.stacks(state).items() if stack.colour == colour}
            for state in (before, after)
        )
        return [place for place in new if new[place] > old.get(place, 0)]

    def numbered_for(self, state: State, colour: int) -> State:
        """The board to draw, so that the labels in its picture are those of this colour's moves."""
        return state

    def refusal(self, state: State, is_partway: bool, source: int | None, target: int | None) -> str:
        """The rule against a step of the mover's. A new piece has no source; one picked up has no target."""
        return "That click makes no move."
