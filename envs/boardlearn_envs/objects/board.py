"""The 2-D `board` of a class, as places that hold pieces.

The class does not say whose piece a number stands for. That shows in whose moves put it on the board.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from html import escape
from typing import Any

import numpy as np

from boardlearn_envs.board import Board, Names, Stack
from boardlearn_envs.board.grid_board import BLACK, GOLD, GridBoard, colour_code
from boardlearn_envs.kernels.fields import Field
from boardlearn_envs.kernels.states import State
from boardlearn_envs.kernels.symbols import item_of
from boardlearn_envs.objects.game import ObjectGame
from boardlearn_envs.objects.moves import value_of

LEANING = 0.15  # A piece is a side's if that side's share of its arrivals exceeds the other's by this much.
EMPTY_CELLS = 0, None, "", " ", ".", "-", "_"


def board_for(fields: Sequence[Field]) -> Any:
    drawn = [
        field for field in fields if field.name == "board" and len(field.shape) == 2 and not field.is_bits
    ]
    return partial(ClassBoard, field=drawn[0]) if drawn else None


class ClassBoard(GridBoard):
    game: ObjectGame

    def __init__(self, game: ObjectGame, field: Field) -> None:
        self.game, self.field, self.shape = game, field, (field.shape[0], field.shape[1])
        self.is_chequered = False

    def _cells(self, state: State) -> list[Any]:
        cells: list[Any] = self.field.view(np.array([state])).ravel().tolist()
        return cells

    @cached_property
    def _owners(self) -> dict[Any, int | None]:
        """The side of each thing that a cell can hold, or None if it is neither's. Empty is left out."""
        states = self.game.probe.boards
        boards = self.field.view(states).reshape(len(states), -1)
        follows = (states[1:] != states[0]).any(axis=1)[:, None] & (boards[1:] != boards[:-1])
        things, counts = np.unique(boards, return_counts=True)
        owners: dict[Any, int | None] = {}
        for thing in things.tolist():
            arrivals = (follows & (boards[1:] == thing)).sum(axis=1)
            first, second = (arrivals[states[:-1, -1] == colour].sum() for colour in (0, 1))
            owners[thing] = int(second > first) if abs(first - second) > LEANING * (first + second) else None
        unowned = [thing for thing in things[np.argsort(-counts)].tolist() if owners[thing] is None]
        empties = [thing for thing in unowned if self._item(thing) in EMPTY_CELLS] or unowned[:1]
        self._empties = empties
        return {thing: owner for thing, owner in owners.items() if thing not in empties}

    def _item(self, thing: Any) -> Any:
        return item_of(thing) if isinstance(thing, int) and not self.field.is_array else thing

    @cached_property
    def _are_told_apart(self) -> bool:
        """Whether each side has just one kind of piece, so that its colour says all."""
        owners = [owner for owner in self._owners.values() if owner is not None]
        return len(owners) == len(set(owners))

    @cached_property
    def labels(self) -> list[str]:
        """Each cell's indexes, or its number where the moves are the cells' numbers."""
        start, cells = self.game.start, list(np.ndindex(self.shape))
        moves = [] if self.game.chances_in(start) else list(self.game.successors(start))
        changes = ((value_of(code), self._changed(start, after)) for code, after, _ in moves)
        is_numbered = bool(moves) and all(changed == [value] for value, changed in changes)
        return [str(place) if is_numbered else f"{row},{column}" for place, (row, column) in enumerate(cells)]

    def _changed(self, state: State, after: State) -> list[int]:
        changed: list[int] = np.flatnonzero(np.not_equal(self._cells(state), self._cells(after))).tolist()
        return changed

    def numbers(self, mover: int) -> dict[int, int]:
        return {place: place for place in range(self.field.size)}

    def _held(self, state: State) -> dict[int, tuple[int, int]]:
        owners = ((place, self._owners.get(thing)) for place, thing in enumerate(self._cells(state)))
        return {place: (owner, 0) for place, owner in owners if owner is not None}

    def _captions(self, state: State) -> dict[int, str]:
        held, captions = self._held(state), {}
        for place, thing in enumerate(self._cells(state)):
            if thing not in self._empties and not (place in held and self._are_told_apart):
                item = self._item(thing)
                text = escape(f"{item:g}" if isinstance(item, float) else str(item))
                colour = colour_code(GOLD if place in held and held[place][0] == 0 else BLACK)
                size = min(44, 110 // max(len(text), 1))
                captions[place] = (
                    f'<text x="50" y="50" dy=".35em" font-size="{size}" text-anchor="middle" fill="{colour}">'
                    f"{text}</text>"
                )
        return captions

    def _piece(self, side: int, crowned: int) -> str:
        letters = {self._item(thing): owner for thing, owner in self._owners.items()}
        if letters.keys() == {"X", "O"} and letters["X"] is not None:
            return self._mark(is_nought=side != letters["X"])
        return self._disc(side, crowned)

    def stacks(self, state: State) -> dict[int, Stack]:
        cells = self._cells(state)
        return {
            place: Stack(colour, "piece" if self._are_told_apart else f"piece {self._item(cells[place])}")
            for place, (colour, _) in self._held(state).items()
        }

    def shift_of(self, state: State, code: int, after: State) -> tuple[int | None, int] | None:
        """A move is made on the one or two cells that it names, or else on the one that it changes."""
        value, (rows, columns) = value_of(code), self.shape
        pairs = list(zip(value[::2], value[1::2], strict=False)) if isinstance(value, tuple) else []
        places = [
            row * columns + column for row, column in pairs if 0 <= row < rows and 0 <= column < columns
        ]
        if not (isinstance(value, tuple) and 0 < 2 * len(places) == len(value) <= 4):
            places = self._changed(state, after)
            return (None, places[0]) if len(places) == 1 else None
        return (places[0] if len(places) == 2 else None), places[-1]

    @cached_property
    def piece_readers(self) -> list[Callable[[State], Names]]:
        def cells(state: State, colour: int) -> Names:
            held = self._held(state)
            return frozenset(divmod(place, self.shape[1]) for place in held if held[place][0] == colour)

        return [
            lambda state: cells(state, state[-1]),
            lambda state: cells(state, 1 - state[-1]),
            lambda _: Names(),
        ]

    diagram = Board.diagram
