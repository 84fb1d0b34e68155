"""The places of a game with a grid: its cells, row by row as the first colour sees them."""

from itertools import chain

import numpy as np

from boardlearn.analysis.places.base import Box, Places, Stack
from boardlearn_envs.grid import Grid
from boardlearn_envs.rules import FORCED, State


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

    def refusal(self, state: State, is_partway: bool, source: int | None, target: int | None) -> str:
        stacks, (rows, columns) = self.stacks(state), self._shape
        if source is None and target is not None and target in stacks:
            column = range(target % columns, rows * columns, columns)
            is_full = self.game.drops and all(place in stacks for place in column)
            return "That column is full." if is_full else "That square is taken."
        return super().refusal(state, is_partway, source, target)

    @property
    def _grid(self) -> Grid:
        assert self.game.layout
        return self.game.layout

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.game.grid), len(self.game.grid[0])

    def _kinds(self, colour: int) -> tuple[str, ...]:
        return ("man", "king") if len(self.game.symbols[colour]) > 1 else ("piece",)


class CheckersPlaces(GridPlaces):
    def refusal(self, state: State, is_partway: bool, source: int | None, target: int | None) -> str:
        if is_partway:
            return "Keep jumping with the same piece."
        if self.game.statuses([state])[0] == FORCED:
            return "You must jump."
        return "That piece cannot move." if target is None else "That piece cannot go there."
