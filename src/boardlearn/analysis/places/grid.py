"""The places of a game with a grid: its cells, row by row as the first colour sees them."""

from collections import Counter
from itertools import chain

import numpy as np

from boardlearn.analysis.places.base import Box, Ending, Places, Stack, counted
from boardlearn_envs import Position
from boardlearn_envs.grid import Grid
from boardlearn_envs.jit.bits import signed
from boardlearn_envs.rules import FORCED, LOST, State, last_status

_PLURALS = {"man": "men", "king": "kings", "piece": "pieces"}


class GridPlaces(Places):
    def boxes(self) -> list[Box]:
        rows, columns = self._shape
        cells = [] if self.game.draw else list(np.ndindex(rows, columns))
        return [(column / columns, row / rows, 1 / columns, 1 / rows) for row, column in cells]

    def names(self, mover: int) -> list[str]:
        labels, (rows, columns) = list(chain(*self.game.cell_labels)), self._shape
        return [
            label if label and labels.count(label) == 1 else f"column {column + 1}, row {rows - row}"
            for label, (row, column) in zip(labels, np.ndindex(rows, columns), strict=True)
        ]

    def stacks(self, state: State) -> dict[int, Stack]:
        return {
            place: Stack(cell.colour, self._kinds(cell.colour)[cell.crowned])
            for place, cell in enumerate(chain(*self._grid.cells(state)))
            if cell and cell.colour is not None
        }

    def removals(self, state: State) -> dict[int, State]:
        stacks = self.stacks(state)
        owned = Counter(stack.colour for stack in stacks.values())
        fewest = 1 if self._is_lost_with_none(state[3]) else 0
        spare = (place for place, stack in stacks.items() if owned[stack.colour] > fewest)
        boards = {place: self._without(state, place) for place in spare}
        faulty = self.game.impossible(np.array(list(boards.values())))
        return {place: board for (place, board), bad in zip(boards.items(), faulty, strict=True) if not bad}

    def tally(self, state: State, colour: int) -> list[str]:
        counts = Counter(stack.kind for stack in self.stacks(state).values() if stack.colour == colour)
        return [counted(counts[kind], kind, _PLURALS[kind]) for kind in self._kinds(colour)]

    def win(self, end: Position, winner: int) -> Ending:
        """The pieces that decide a game are those that are left when every needless one is taken off."""
        stacks, sides, result = self.stacks(end.state), self.game.sides, end.outcome()
        if winner == end.state[3]:
            return Ending()
        if all(stack.colour == winner for stack in stacks.values()):
            return Ending(f"{sides[1 - winner]} has no pieces left.")
        if self._is_lost_with_none(end.state[3]):
            return Ending(f"{sides[1 - winner]} has no legal move.")
        state = end.state
        for place in stacks:
            fewer = self._without(state, place)
            if self._status(fewer) == result:
                state = fewer
        needed = self.stacks(state)
        if not needed or any(stack.colour != winner for stack in needed.values()):
            return Ending()
        points = np.array([divmod(place, self._shape[1]) for place in needed])
        is_straight = np.linalg.matrix_rank(points - points[0]) == 1
        what = f"{len(needed)} in a line" if is_straight else f"{len(needed)} pieces that win together"
        return Ending(f"{sides[winner]} has {what}.", tuple(needed))

    def refusal(self, state: State, is_partway: bool, source: int | None, target: int | None) -> str:
        if is_partway:
            return "Keep jumping with the same piece."
        if self.game.hops and self._status(state) == FORCED:
            return "You must jump."
        if target in self.stacks(state):
            return "That column is full." if self.game.drops else "That square is taken."
        if source is None:
            return "You cannot play there."
        return "That piece cannot move." if target is None else "That piece cannot go there."

    @property
    def _grid(self) -> Grid:
        assert self.game.layout
        return self.game.layout

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.game.grid), len(self.game.grid[0])

    def _kinds(self, colour: int) -> tuple[str, ...]:
        return ("man", "king") if len(self.game.symbols[colour]) > 1 else ("piece",)

    def _without(self, state: State, place: int) -> State:
        row, column = divmod(place, self._shape[1])
        bit = self._grid.seen_by_first(state[3])[row][column]
        assert bit is not None
        (own, foes, third, mover), piece = state, signed(1 << bit)
        return own & ~piece, foes & ~piece, third & ~(piece & self._grid.kings(state)), mover

    def _is_lost_with_none(self, mover: int) -> bool:
        """Whether a side with no pieces has lost, as it has where a side that cannot move loses."""
        return self._status((0, 0, 0, mover)) == LOST

    def _status(self, state: State) -> int | None:
        board = np.array([state], np.int64)
        return None if self.game.impossible(board)[0] else last_status(self.game.rules, board)
