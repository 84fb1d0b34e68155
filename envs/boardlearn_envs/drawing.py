"""Any game's board, drawn from its grid."""

from typing import TYPE_CHECKING, NamedTuple

from boardlearn_envs.rules import State

if TYPE_CHECKING:
    from boardlearn_envs.game import Game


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
