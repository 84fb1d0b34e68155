"""The board of a user's class or an OpenSpiel game. Its cells hold pieces, counts or unowned things."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from html import escape
from typing import Any

import numpy as np

from boardlearn_envs.board import Board, Names, Shift, Stack
from boardlearn_envs.board.grid_board import BLACK, DARK, NAMED, WHITE, Colour, GridBoard, colour_code
from boardlearn_envs.core.game import Game
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.rules import Ints
from boardlearn_envs.kernels.states import State
from boardlearn_envs.objects.shown.contents import (
    BLANKS,
    Changes,
    Plane,
    Played,
    Thing,
    random_moves,
    things_on,
    words_for,
)
from boardlearn_envs.objects.shown.diagrams import Diagram, diagram_of
from boardlearn_envs.objects.shown.names import Naming, naming_of, sure_meanings
from boardlearn_envs.picture import Pixels

APART = 0.3  # Sides play towards each other if they start more than this share of the board's height apart.
USUAL_PIECE = 0.4  # A side's commonest kind of piece needs no caption if its share is larger than this.
LONGEST_ROW = 8  # A longer row of counts, if its length is even, is drawn as two rows.
COLOURS = NAMED | {"b": BLACK, "w": WHITE}


def board_for(fields: Sequence[Field]) -> Any:
    """A function that makes a `CellBoard` of the attribute `board`. None unless that has rows and columns."""
    for field in fields:
        if field.name == "board" and len(field.shape) == 2 and not field.is_bits:
            return partial(CellBoard, planes=[Plane(field, np.arange(field.size).reshape(field.shape))])
    return None


class CellBoard(GridBoard):
    """A board whose layout, names and pieces are guessed from random games.

    A *cell* is an index into the planes, and a *place* is an index into the picture. Both count row by row.
    """

    game: Game
    is_chequered = False
    diagram = Board.diagram

    def __init__(self, game: Game, planes: Sequence[Plane], played: Sequence[Played] = ()) -> None:
        self.game, self.planes, self._played = game, planes, played

    def _things(self, state: State) -> list[Thing]:
        return things_on(self.planes, np.array([state]))[0]

    # What random games show

    @cached_property
    def _changes(self) -> Changes:
        return Changes(self.game, self.planes, self._played or random_moves(self.game))

    @cached_property
    def owners(self) -> dict[Thing, int]:
        return self._changes.owners

    @cached_property
    def naming(self) -> Naming | None:
        return naming_of(self._changes, self.planes[0].indexes.shape)

    @cached_property
    def own_diagram(self) -> Diagram | None:
        return diagram_of(self.game, self._changes, self.planes[0].indexes.shape)

    @cached_property
    def _meanings(self) -> Counter[tuple[int, int]]:
        return sure_meanings(self._changes, self.naming) if self.naming else Counter()

    # Where the cells lie

    @cached_property
    def drops(self) -> bool:
        """Whether a move names a column, and only ever puts one piece in it."""
        is_by_column = self.naming is not None and self.naming.kind == "columns"
        return bool(is_by_column and self.owners and self._changes.changed.sum(axis=1).max() == 1)

    @cached_property
    def _grid(self) -> Ints:
        """The cell on each place. A board on which the sides play left and right is turned upright."""
        grid = self._games_own_grid
        is_sideways = not self.skew and self._side_at_top(grid) is None
        return np.rot90(grid) if is_sideways and self._side_at_top(grid.T) is not None else grid

    @cached_property
    def _games_own_grid(self) -> Ints:
        """The cells, laid out as the game's moves or its diagram suggest."""
        if self.naming and self.drops:
            is_filled_first = self._changes.changed[0][self.naming.grid]
            return self.naming.grid[::-1] if is_filled_first[0].any() else self.naming.grid
        if self.own_diagram:
            return self.own_diagram.grid
        if self.naming and self.naming.kind == "squares":
            return self.naming.grid[::-1]  # a1 is at the bottom left
        grid = np.arange(self.planes[0].indexes.size).reshape(self.planes[0].indexes.shape)
        if len(grid) == 1 and grid.size > LONGEST_ROW and grid.size % 2 == 0 and not self.owners:
            bottom, top = grid.reshape(2, -1)
            return np.array([top[::-1], bottom])  # a ring of pits; two rows also suit a phone better
        return grid

    @cached_property
    def _places(self) -> list[int]:
        """The place of each cell."""
        places: list[int] = np.argsort(self._grid, axis=None).tolist()
        return places

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self._grid.shape[0], self._grid.shape[1]

    @cached_property
    def skew(self) -> float:
        return self.own_diagram.skew if self.own_diagram and not self.drops else 0

    @cached_property
    def labels(self) -> list[str]:
        labels = self.naming.labels() if self.naming else {}
        return [labels.get(cell, "") for cell in self._grid.ravel().tolist()]

    def numbers(self, mover: int) -> dict[int, int]:
        """The cell on each place. Places that are not part of the board are left out."""
        return self._cells_by_place

    @cached_property
    def _cells_by_place(self) -> dict[int, int]:
        things, cells = self._things(self.game.start), enumerate(self._grid.ravel().tolist())
        # A thing that has no name and never moves marks a hole in the board.
        voids = {thing for thing in self._changes.things if not self._words(thing)} - self._empties
        voids = set(filter(self._changes.never_moves, voids))
        return {place: cell for place, cell in cells if things[cell] not in voids}

    @cached_property
    def top_side(self) -> int | None:
        return self._side_at_top(self._grid)

    def _side_at_top(self, grid: Ints) -> int | None:
        if not all(self._homes):
            return None
        rows = np.argsort(grid, axis=None) // grid.shape[1]
        first, second = (rows[home].mean() for home in self._homes)
        if abs(first - second) > APART * (len(grid) - 1):
            return int(second < first)
        return None

    @cached_property
    def _homes(self) -> list[list[int]]:
        """The cells on which each side's pieces start or, without pieces, the cells of its first moves."""
        played = self._changes.played
        if self.owners:
            owners = [self.owners.get(thing) for thing in self._things(played[0].state)]
            return [[cell for cell, owner in enumerate(owners) if owner == side] for side in (0, 1)]
        homes: list[list[int]] = [[], []]
        first_states = {move.state[-1]: move.state for move in reversed(played)}
        for side, state in first_states.items():
            clicks = (self._clicked(state, code, after) for code, after, _ in self.game.successors(state))
            homes[side] = [cells[1] for cells in clicks if cells]
        # Where the sides may move on the same cells, neither has a home.
        return homes if {*homes[0]}.isdisjoint(homes[1]) else [[], []]

    # What stands on the cells

    def _words(self, thing: Thing) -> list[str]:
        """The words for a thing: from the game's diagram, or else its moves, or else its code."""
        if self.own_diagram and thing in self.own_diagram.texts and len(self.planes) > 1:
            return [word for word in self.own_diagram.texts[thing].split() if word not in BLANKS]
        return [self._initials[thing]] if thing in self._initials else words_for(thing, self.planes)

    @cached_property
    def _initials(self) -> dict[Thing, str]:
        """The capital that begins most moves of each kind of piece, such as N for a knight."""
        if len(self.planes) <= 1:
            return {}
        changes, initials = self._changes, {}
        for index, thing in enumerate(changes.things):
            arrives = (changes.changed & (changes.after == index)).any(axis=1)
            texts = [changes.played[move].text for move in np.flatnonzero(arrives).tolist()]
            found = Counter(text[0] for text in texts if re.match(r"[A-Z][a-z\d]", text))
            if thing in self.owners and found and max(found.values()) > len(texts) / 2:
                initials[thing] = found.most_common(1)[0][0]
        return initials

    @cached_property
    def _empties(self) -> set[Thing]:
        """The things that mean that a cell is empty.

        On a board with pieces, they are the blanks and zeros, or else the commonest thing that neither side
        owns. On a board of counts, only a blank is empty, since a 0 should be shown.
        """
        changes = self._changes
        commonest = [changes.things[index] for index in np.argsort(-changes.counts, kind="stable")]
        free = [thing for thing in commonest if thing not in self.owners and not changes.never_moves(thing)]
        if not self.owners:
            return {thing for thing in free if not self._words(thing)}
        blanks = [thing for thing in free if self._words(thing) in ([], ["0"])]
        return set(blanks or free[:1])

    @cached_property
    def _shared_words(self) -> list[set[str]]:
        """For each side, the words that all its pieces have, such as their colour."""
        shared = []
        for side in 0, 1:
            words = [set(self._words(thing)) for thing, owner in self.owners.items() if owner == side]
            shared.append(set.intersection(*words) if words else set())
        return shared

    @cached_property
    def _usual_pieces(self) -> set[Thing]:
        """Each side's commonest kind of piece, such as pawns, if it is common enough for no caption."""
        counts, usual = dict(zip(self._changes.things, self._changes.counts, strict=True)), set()
        for side in 0, 1:
            own = {thing: counts[thing] for thing, owner in self.owners.items() if owner == side}
            commonest = max(own, key=own.__getitem__, default=())
            if commonest and own[commonest] > USUAL_PIECE * sum(own.values()):
                usual |= {thing for thing in own if self._words(thing) == self._words(commonest)}
        return usual

    def _caption(self, thing: Thing) -> str:
        if thing in self._empties or thing in self._usual_pieces:
            return ""
        shared = self._shared_words[self.owners[thing]] if thing in self.owners else set()
        return " ".join(word for word in self._words(thing) if word not in shared)

    def _held(self, state: State) -> dict[int, tuple[int, int]]:
        things = zip(self._places, self._things(state), strict=True)
        return {place: (self.owners[thing], 0) for place, thing in things if thing in self.owners}

    def stacks(self, state: State) -> dict[int, Stack]:
        stacks = {}
        for place, thing in zip(self._places, self._things(state), strict=True):
            if thing in self.owners:
                stacks[place] = Stack(self.owners[thing], f"piece {self._caption(thing)}".strip())
            elif caption := self._caption(thing):
                stacks[place] = Stack(None, caption)
        return stacks

    @cached_property
    def piece_readers(self) -> list[Callable[[State], Names]]:
        columns = self.planes[0].indexes.shape[1]

        def cells(state: State, side: int) -> Names:
            things = enumerate(self._things(state))
            return frozenset(divmod(cell, columns) for cell, one in things if self.owners.get(one) == side)

        return [
            lambda state: cells(state, state[-1]),
            lambda state: cells(state, 1 - state[-1]),
            lambda _: Names(),
        ]

    # Clicks

    def shift_of(self, state: State, code: int, after: State) -> Shift | None:
        if not (cells := self._clicked(state, code, after)):
            return None
        source, target = cells
        if source is None:
            return None, self._places[target]
        return self._places[source], self._places[target]

    def _clicked(self, state: State, code: int, after: State) -> Shift | None:
        """A move's source and target: the cells that its text names, or else the cells that it changes."""
        side, old, new = state[-1], self._things(state), self._things(after)
        changed = [cell for cell in range(len(old)) if old[cell] != new[cell]]
        named = self._named(state, code, changed)
        if len(named) > 1 and named[0] != named[-1]:
            return named[0], named[-1]
        owned_before = {cell for cell in changed if self.owners.get(old[cell]) == side}
        owned_after = {cell for cell in changed if self.owners.get(new[cell]) == side}
        left, reached = sorted(owned_before - owned_after), sorted(owned_after - owned_before)
        # In Othello, all but the new piece have only been turned over.
        filled = [cell for cell in reached if old[cell] not in self.owners] or reached
        if not (targets := named or filled or changed):
            return None
        target = targets[0]
        if self._changes.are_numbers and not self.owners:  # choose the pit whose count falls most
            target = max(targets, key=lambda cell: old[cell][0] - new[cell][0])
        if len(left) == 1 and reached == [target]:
            return left[0], target
        return None, target

    def _named(self, state: State, code: int, changed: list[int]) -> list[int]:
        """The cells that a move's text names.

        Where several cells share a name, a cell that changed is preferred, and then the one that this side
        usually means.
        """
        if not self.naming:
            return []
        text, side = self.game.moves_as_read(state, (code,))[0].text, state[-1]
        return [
            max(cells, key=lambda cell: (cell in changed, self._meanings[side, cell]))
            for cells in self.naming.named_by(text)
        ]

    # The picture

    def pixels(self, state: State) -> Pixels:
        return super().pixels(state) if self.owners else Board.pixels(self, state)

    @cached_property
    def _side_words(self) -> list[set[str]]:
        """For each side, what its pieces are called, in lower case."""
        usual = [(self.owners[thing], word) for thing in self._usual_pieces for word in self._words(thing)]
        return [
            {word.lower() for word in shared} or {word.lower() for owner, word in usual if owner == side}
            for side, shared in enumerate(self._shared_words)
        ]

    def _named_colour(self, side: int) -> Colour | None:
        return next((COLOURS[word] for word in sorted(self._side_words[side]) if word in COLOURS), None)

    def _piece(self, side: int, crowned: int) -> str:
        has_captions = self._usual_pieces != self.owners.keys()
        if sorted(map(sorted, self._side_words)) == [["o"], ["x"]] and not has_captions:
            return self._mark(is_nought="o" in self._side_words[side])
        return self._disc(side, crowned)

    def own_piece(self, side: int) -> str:
        return super().own_piece(side) if side in self.owners.values() else ""

    def _captions(self, state: State) -> dict[int, str]:
        captions = {}
        for place, thing in zip(self._places, self._things(state), strict=True):
            if text := self._caption(thing):
                is_on_dark = thing in self.owners and sum(self._colour(self.owners[thing])) < 384
                if is_on_dark:
                    colour = WHITE
                elif text == "0":
                    colour = DARK
                else:
                    colour = BLACK
                captions[place] = (
                    f'<text x="50" y="52" dy=".35em" font-size="{min(44, 120 // len(text))}" '
                    f'text-anchor="middle" fill="{colour_code(colour)}">{escape(text)}</text>'
                )
        return captions
