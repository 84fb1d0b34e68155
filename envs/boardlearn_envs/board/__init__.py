"""A game's board as a person sees it: as text, as a picture, and as places that hold pieces."""

import textwrap
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import NamedTuple, Protocol

from boardlearn_envs.board.look import Look
from boardlearn_envs.kernels.grid import Grid
from boardlearn_envs.kernels.states import State
from boardlearn_envs.picture import Pixels, picture_of_text

Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the picture."""
Names = frozenset[Hashable]
Shift = tuple[int | None, int]
"""The place that a piece leaves, or None for a new piece, and the place that it reaches."""
# The characters that a diagram has room for when it is drawn as pixels, whose size must be the same for
# every state.
COLUMNS, ROWS = 64, 16


class Stack(NamedTuple):
    """The pieces on one place."""

    colour: int | None
    """None if the stack belongs to neither side, as a count of seeds does."""
    kind: str
    size: int = 1


class Scene(NamedTuple):
    """What a picture may show in addition to the board itself."""

    side: int
    """The colour of the person who is looking at the picture."""
    numbering: int
    """The colour whose numbers label the places, in a game where each side counts them differently."""
    marked: Collection[int] = ()
    before: State | None = None
    """The board on which the last move was made, with its roll."""


class Drawn(Protocol):
    """The parts of a `Game` that a `Board` uses."""

    @property
    def name(self) -> str: ...
    @property
    def sides(self) -> tuple[str, str]: ...
    @property
    def look(self) -> Look: ...
    @property
    def layout(self) -> Grid | None: ...
    def moves_by_cell(self) -> dict[int | None, str]: ...


@dataclass
class Board:
    """Draws a game's states, and numbers the places on which pieces can stand.

    Places are numbered from 0, and keep their numbers whichever side is to move. This base class has no
    places.
    """

    game: Drawn

    @cached_property
    def drops(self) -> bool:
        """Whether pieces are dropped into columns, so that a click anywhere in one means its free cell."""
        return self.game.look.drops

    @cached_property
    def top_side(self) -> int | None:
        """The colour that sits at the top of the picture, if the sides play towards each other."""
        return None

    def diagram(self, state: State) -> str:
        own = self.game.look.diagram
        return own(state) if own else textwrap.fill(" ".join(map(str, state[:-1])), COLUMNS)

    def svg(self, state: State, side: int = 0, marked: Collection[int] = ()) -> str:
        """The picture that the person with the colour `side` sees. It may show which places are `marked`."""
        draw = self.game.look.draw
        return (draw(state) if draw else picture_of_text(self.diagram(state))).svg(self._title(state))

    def pixels(self, state: State) -> Pixels:
        draw = self.game.look.draw
        return (draw(state) if draw else picture_of_text(self.diagram(state), (COLUMNS, ROWS))).pixels()

    def _title(self, state: State) -> str:
        return f"{self.game.name}, {self.game.sides[state[-1]]} to move"

    def is_flipped(self, side: int) -> bool:
        """Whether the picture is turned round, so that this colour sits at the bottom."""
        return side == self.top_side

    def svg_in_play(self, state: State, scene: Scene) -> str:
        """The board as the web page shows it. A board that has only a diagram stays text, so it can wrap."""
        if not (self.game.look.draw or self.boxes()):
            return f"<pre>{escape(self.diagram(state))}</pre>"
        return self.svg(state, scene.side, scene.marked)

    def own_piece(self, side: int) -> str:
        """A picture of one of a colour's pieces. Empty if it is not known what they look like."""
        return ""

    def unplayable(self, state: State) -> str:
        """A clause to print after the roll, such as "which cannot be played". Empty if all of it can be."""
        return ""

    def boxes(self) -> list[Box]:
        """Where each place is in the picture. Empty if that is not known."""
        return []

    def names(self, mover: int) -> list[str]:
        """What each place is called in the moves of this colour."""
        return []

    def numbers(self, mover: int) -> dict[int, int]:
        """The number by which the rules know each place, while this colour is to move."""
        return {}

    def stacks(self, state: State) -> dict[int, Stack]:
        """The places that hold pieces."""
        return {}

    def shift_of(self, state: State, code: int, after: State) -> Shift | None:
        """The two places that a person clicks for a move or a hop.

        Returns None unless the move puts one piece on one place.
        """
        stacks_before, stacks_after, mover = self.stacks(state), self.stacks(after), state[-1]
        old = {place: stack.size for place, stack in stacks_before.items() if stack.colour == mover}
        new = {place: stack.size for place, stack in stacks_after.items() if stack.colour == mover}
        left = [place for place in old if old[place] > new.get(place, 0)]
        reached = [place for place in new if new[place] > old.get(place, 0)]
        if len(reached) > 1:  # as in Othello, where all but the new piece have only been turned over
            reached = [place for place in reached if place not in stacks_before]
        if len(left) > 1 or len(reached) != 1:
            return None
        source = left[0] if left else None
        return source, reached[0]

    def refusal(self, state: State, source: int | None, target: int | None, hops: int) -> str:
        """Why a click on these places makes no move, in the game's own words if it has any."""
        numbers, reason = self.numbers(state[-1]), ""
        if self.game.look.refusal and {source, target} <= {None, *numbers}:
            source, target = (None if place is None else numbers[place] for place in (source, target))
            reason = self.game.look.refusal(state, source, target, hops)
        return reason or "That click makes no move."

    @cached_property
    def piece_readers(self) -> list[Callable[[State], Names]]:
        """The functions behind a position's `own`, `opposing` and `kings`."""
        if not (pieces := self.game.look.pieces):
            name = self.game.name
            raise ValueError(f"{name} has no grid and no pieces(), so read a position's state instead.")
        return [
            lambda state: frozenset(pieces(state)[0]),
            lambda state: frozenset(pieces(state)[1]),
            lambda state: frozenset(pieces(state)[2]),
        ]
