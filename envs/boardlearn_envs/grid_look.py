"""How a game with a grid is drawn, unless it draws itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from html import escape
from itertools import chain

import numpy as np

from boardlearn_envs.grid import Cell, Grid
from boardlearn_envs.picture import Pixels
from boardlearn_envs.rules import State

Colour = tuple[int, int, int]

CELL_PIXELS = 48
LIGHT, DARK, GOLD, BLUE = (238, 222, 190), (150, 111, 80), (226, 176, 49), (43, 92, 170)
BLACK, WHITE, RED = (34, 34, 38), (250, 248, 240), (200, 48, 44)
NAMED = {"black": BLACK, "white": WHITE, "red": RED, "yellow": (244, 208, 63)}


@dataclass(frozen=True)
class GridLook:
    grid: Grid
    sides: tuple[str, str]
    labels: Sequence[Sequence[str]]
    drops: bool

    def pixels(self, state: State) -> Pixels:
        across = np.linspace(-0.5, 0.5, CELL_PIXELS)
        radius = np.hypot(across, across[:, None])

        def tile(cell: Cell | None) -> Pixels:
            pixels = np.full((CELL_PIXELS, CELL_PIXELS, 3), LIGHT, np.uint8)
            if cell is not None:
                pixels[1:-1, 1:-1] = DARK
                if cell.colour is not None:
                    pixels[radius < 0.39] = self._colour(cell.colour)
                if cell.crowned:
                    pixels[radius < 0.17] = GOLD
            return pixels

        return np.vstack([np.hstack([tile(cell) for cell in row]) for row in self.grid.cells(state)])

    def svg(self, state: State, title: str, flipped: bool, marked: Collection[int]) -> str:
        """A cell is 100 units wide. Marked cells count from 0, row by row, before any flipping."""
        rows, columns = len(self.grid.rows), len(self.grid.rows[0])
        squares, pieces = [], []
        labelled = zip(chain(*self.grid.cells(state)), chain(*self.labels), strict=True)
        for number, (cell, label) in enumerate(labelled):
            if cell is None:
                continue
            row, column = divmod(rows * columns - 1 - number if flipped else number, columns)
            at = f'<g transform="translate({100 * column} {100 * row})">'
            shown = "" if self.drops and row < rows - 1 else escape(label)
            squares.append(f"{at}{self._square(shown, number in marked)}</g>")
            if cell.colour is not None:
                pieces.append(f'{at}<g data-cell="{number}">{self._piece(cell.colour, cell.crowned)}</g></g>')
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {100 * columns} {100 * rows}" '
            f'width="{CELL_PIXELS * columns}" height="{CELL_PIXELS * rows}" font-family="sans-serif" '
            f'role="img"><title>{escape(title)}</title>'
            f'<rect width="100%" height="100%" fill="{_hex(BLUE if self.drops else LIGHT)}"/>'
            f"{''.join(squares + pieces)}</svg>"
        )

    def _colour(self, side: int) -> Colour:
        """The colour that a side is named for, or else black or white, whichever the other side is not."""
        own, other = (NAMED.get(self.sides[colour].lower()) for colour in (side, 1 - side))
        usual, unusual = (WHITE, BLACK) if side else (BLACK, WHITE)
        return own or (unusual if other == usual else usual)

    def _square(self, label: str, marked: bool) -> str:
        text = f'<text x="3" y="17" font-size="17" fill="{_hex(LIGHT)}">{label}</text>'
        if self.drops:
            ring = f' stroke="{_hex(LIGHT)}" stroke-width="5"' if marked else ""
            return f'<circle cx="50" cy="51" r="41" fill="#17335f"{ring}/>{text}'
        if any(None in row for row in self.grid.rows):
            return f'<rect width="100" height="100" fill="{"#b3923f" if marked else _hex(DARK)}"/>{text}'
        return (
            f'<rect x="2" y="2" width="96" height="96" rx="5" fill="{"#f8e7a9" if marked else "#fbf5e6"}"/>'
            f'<text x="7" y="17" font-size="12" fill="{_hex(DARK)}">{label}</text>'
        )

    def _piece(self, side: int, crowned: bool) -> str:
        if self.grid.symbols == ("X", "O") and not any(name.lower() in NAMED for name in self.sides):
            pen = 'fill="none" stroke-width="9" stroke-linecap="round"'
            cross = f'<path d="M29 29 71 71M71 29 29 71" stroke="{_hex(BLUE)}" {pen}/>'
            return f'<circle cx="50" cy="50" r="23" stroke="{_hex(RED)}" {pen}/>' if side else cross
        crown = (
            f'<path d="M34 62 31 41 42 49 50 35 58 49 69 41 66 62Z" fill="{_hex(GOLD)}" stroke="#7a5a10"/>'
        )
        return (
            '<circle cx="50" cy="52" r="38.5" opacity=".3"/>'
            f'<circle cx="50" cy="50" r="37" fill="{_hex(self._colour(side))}" stroke="#0005"/>'
            '<circle cx="50" cy="50" r="27" fill="none" stroke="#77777759" stroke-width="2.5"/>'
            f"{crown if crowned else ''}"
        )


def _hex(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"
