"""Any game's board, drawn from its grid."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boardlearn_envs.rules import State

if TYPE_CHECKING:
    from boardlearn_envs.game import Game

Frame = str | NDArray[np.uint8]

CELL_PIXELS = 48
LIGHT, DARK, GOLD = (238, 222, 190), (150, 111, 80), (226, 176, 49)
PIECES = {"Red": (200, 48, 44), "Yellow": (244, 208, 63)}  # by side; else black and white
BLACK_AND_WHITE = (34, 34, 38), (250, 248, 240)


class Cell(NamedTuple):
    colour: int | None
    """Whose piece stands here."""
    crowned: bool


def cells(game: "Game", state: State) -> list[list[Cell | None]]:
    """The board in rows from the top, as the first colour sees it. None where no piece can stand."""
    own, foes, crowns, mover = state
    grid = [row[::-1] for row in game.grid[::-1]] if game.turns and mover else game.grid

    def cell(bit: int) -> Cell:
        colour = mover if own >> bit & 1 else 1 - mover if foes >> bit & 1 else None
        return Cell(colour, colour is not None and len(game.symbols[colour]) > 1 and bool(crowns >> bit & 1))

    return [[None if bit is None else cell(bit) for bit in row] for row in grid]


def diagram(game: "Game", state: State) -> str:
    def symbol(cell: Cell | None) -> str:
        return (
            " " if cell is None else "." if cell.colour is None else game.symbols[cell.colour][cell.crowned]
        )

    return "\n".join(" ".join(map(symbol, row)).rstrip() for row in cells(game, state))


def picture(game: "Game", state: State) -> NDArray[np.uint8]:
    """The board as RGB pixels."""
    across = np.linspace(-0.5, 0.5, CELL_PIXELS)
    radius = np.hypot(across, across[:, None])

    def tile(cell: Cell | None) -> NDArray[np.uint8]:
        pixels = np.full((CELL_PIXELS, CELL_PIXELS, 3), LIGHT, np.uint8)
        if cell is not None:
            pixels[1:-1, 1:-1] = DARK
            if cell.colour is not None:
                pixels[radius < 0.39] = PIECES.get(game.sides[cell.colour], BLACK_AND_WHITE[cell.colour])
            if cell.crowned:
                pixels[radius < 0.17] = GOLD
        return pixels

    return np.vstack([np.hstack([tile(cell) for cell in row]) for row in cells(game, state)])


RENDERERS: dict[str, Callable[["Game", State], Frame]] = {"ansi": diagram, "rgb_array": picture}


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDERERS:
        raise ValueError(f"render_mode must be {' or '.join(RENDERERS)}, not {mode!r}.")
    return mode
