"""Any game's board, drawn from its grid."""

from collections.abc import Callable, Collection
from html import escape
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boardlearn_envs.rules import State

if TYPE_CHECKING:
    from boardlearn_envs.game import Game

Frame = str | NDArray[np.uint8]

CELL_PIXELS = 48
LIGHT, DARK, GOLD, BLUE = (238, 222, 190), (150, 111, 80), (226, 176, 49), (43, 92, 170)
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


def drops_pieces(game: "Game") -> bool:
    """Whether a move is a column, as in Connect Four."""
    return game.actions == len(game.grid[0]) and len(game.grid) > 1 and not game.write_move


def labels(game: "Game") -> list[list[str]]:
    """What moves call each cell, in rows as `cells` has them. Empty where the game's notation is unknown."""
    if drops_pieces(game):
        return [[str(column + 1) for column in range(len(row))] for row in game.grid]
    bits = sorted(bit for row in game.grid for bit in row if bit is not None)
    numbered = game.name == "checkers" or (bits == list(range(game.actions)) and not game.write_move)
    return [[str(bits.index(b) + 1) if numbered and b is not None else "" for b in row] for row in game.grid]


def svg(game: "Game", state: State, *, flipped: bool = False, marked: Collection[int] = ()) -> str:
    """The board as SVG, with 100 units to a cell. Cells count from 0, row by row, before any flipping."""
    rows, columns, drops = len(game.grid), len(game.grid[0]), drops_pieces(game)
    squares, pieces = [], []
    for number, (cell, label) in enumerate(
        zip(chain(*cells(game, state)), chain(*labels(game)), strict=True)
    ):
        if cell is None:
            continue
        row, column = divmod(rows * columns - 1 - number if flipped else number, columns)
        at = f'<g transform="translate({100 * column} {100 * row})">'
        shown = "" if drops and row < rows - 1 else label
        squares.append(f"{at}{_square(game, shown, number in marked)}</g>")
        if cell.colour is not None:
            pieces.append(f'{at}<g data-cell="{number}">{_piece(game, cell.colour, cell.crowned)}</g></g>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {100 * columns} {100 * rows}" '
        f'width="{CELL_PIXELS * columns}" height="{CELL_PIXELS * rows}" font-family="sans-serif" role="img">'
        f"<title>{escape(game.name)}, {escape(game.sides[state[3]])} to move</title>"
        f'<rect width="100%" height="100%" fill="{_hex(BLUE if drops else LIGHT)}"/>'
        f"{''.join(squares + pieces)}</svg>"
    )


def _square(game: "Game", label: str, marked: bool) -> str:
    text = f'<text x="3" y="17" font-size="17" fill="{_hex(LIGHT)}">{label}</text>'
    if drops_pieces(game):
        ring = f' stroke="{_hex(LIGHT)}" stroke-width="5"' if marked else ""
        return f'<circle cx="50" cy="51" r="41" fill="#17335f"{ring}/>{text}'
    if any(None in row for row in game.grid):
        return f'<rect width="100" height="100" fill="{"#b3923f" if marked else _hex(DARK)}"/>{text}'
    return (
        f'<rect x="2" y="2" width="96" height="96" rx="5" fill="{"#f8e7a9" if marked else "#fbf5e6"}"/>'
        f'<text x="7" y="17" font-size="12" fill="{_hex(DARK)}">{label}</text>'
    )


def _piece(game: "Game", colour: int, crowned: bool) -> str:
    if game.symbols == ("X", "O"):
        pen = 'fill="none" stroke-width="9" stroke-linecap="round"'
        cross = f'<path d="M29 29 71 71M71 29 29 71" stroke="{_hex(BLUE)}" {pen}/>'
        return f'<circle cx="50" cy="50" r="23" stroke="{_hex(PIECES["Red"])}" {pen}/>' if colour else cross
    fill = _hex(PIECES.get(game.sides[colour], BLACK_AND_WHITE[colour]))
    crown = f'<path d="M34 62 31 41 42 49 50 35 58 49 69 41 66 62Z" fill="{_hex(GOLD)}" stroke="#7a5a10"/>'
    return (
        f'<circle cx="50" cy="53" r="37" opacity=".3"/><circle cx="50" cy="50" r="37" fill="{fill}"/>'
        '<circle cx="50" cy="50" r="27" fill="none" stroke="#777" stroke-opacity=".35" stroke-width="2.5"/>'
        f"{crown if crowned else ''}"
    )


def _hex(colour: tuple[int, int, int]) -> str:
    return f"#{bytes(colour).hex()}"


RENDERERS: dict[str, Callable[["Game", State], Frame]] = {"ansi": diagram, "rgb_array": picture}


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDERERS:
        raise ValueError(f"render_mode must be {' or '.join(RENDERERS)}, not {mode!r}.")
    return mode
