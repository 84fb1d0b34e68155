"""The board of a game with a grid. Its places are the cells, row by row as the first colour sees them."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import cached_property, lru_cache
from html import escape
from itertools import chain

import numpy as np

from boardlearn_envs.board import Board, Box, Drawn, Names, Stack
from boardlearn_envs.kernels.states import State
from boardlearn_envs.picture import Pixels

Colour = tuple[int, int, int]

CELL_PIXELS = 48
LIGHT, DARK, GOLD, BLUE = (238, 222, 190), (150, 111, 80), (226, 176, 49), (43, 92, 170)
BLACK, WHITE, RED = (34, 34, 38), (250, 248, 240), (200, 48, 44)
NAMED = {"black": BLACK, "white": WHITE, "red": RED, "yellow": (244, 208, 63)}


class GridBoard(Board):
    def __init__(self, game: Drawn) -> None:
        assert game.layout
        self.game, self.grid = game, game.layout
        self.is_chequered = any(None in row for row in game.look.grid)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.game.look.grid), len(self.game.look.grid[0])

    @cached_property
    def skew(self) -> float:
        """How far each row lies to the right of the one above, in cells."""
        return 0

    @cached_property
    def top_side(self) -> int | None:
        return 1 if self.game.look.turns and not self.game.look.draw else None

    @cached_property
    def labels(self) -> list[str]:
        """What each place is called. Empty where it has no name."""
        bits = list(chain(*self.grid.rows))
        given: list[object]
        if self.game.look.labels:
            given = list(chain(*self.game.look.labels))
        else:
            given = list(map(self.game.moves_by_cell().get, bits))
        pairs = zip(bits, given, strict=True)
        return ["" if bit is None or label is None else str(label) for bit, label in pairs]

    def _column_and_row(self, place: int) -> tuple[int, int]:
        """A place's column and row, counted from 1 at the bottom left."""
        rows, columns = self.shape
        return place % columns + 1, rows - place // columns

    @property
    def _width(self) -> float:
        """The picture's width, in cells."""
        return self.shape[1] + abs(self.skew) * (self.shape[0] - 1)

    def _corner(self, place: int) -> tuple[float, int]:
        """The left and the top of a place in the picture, in cells."""
        row, column = divmod(place, self.shape[1])
        return column + self.skew * row - min(self.skew * (self.shape[0] - 1), 0), row

    def boxes(self) -> list[Box]:
        width, height = self._width, self.shape[0]
        if self.game.look.draw:  # we cannot know where the game's own picture has its cells
            return []
        corners = map(self._corner, range(math.prod(self.shape)))
        return [(left / width, top / height, 1 / width, 1 / height) for left, top in corners]

    def names(self, mover: int) -> list[str]:
        unique = {label for label in self.labels if label and self.labels.count(label) == 1}
        return [
            label if label in unique else "column {}, row {}".format(*self._column_and_row(place))
            for place, label in enumerate(self.labels)
        ]

    def numbers(self, mover: int) -> dict[int, int]:
        return self.grid.bits_by_place(mover)

    def _held(self, state: State) -> dict[int, tuple[int, int]]:
        """For each place that holds a piece: its colour, and 1 if it is crowned or else 0."""
        return self.grid.pieces(state)

    def _captions(self, state: State) -> dict[int, str]:
        """For each place that has a caption, the SVG text to draw over it."""
        return {}

    def stacks(self, state: State) -> dict[int, Stack]:
        pieces, kinds = self._held(state), self.game.look.kinds
        return {place: Stack(colour, kinds[crowned]) for place, (colour, crowned) in pieces.items()}

    @cached_property
    def piece_readers(self) -> list[Callable[[State], Names]]:
        if self.game.look.pieces:
            return super().piece_readers
        numbered = len({label for label in self.labels if label.isdecimal()}) == len(self.grid.bits)

        def name(place: int) -> Hashable:
            return int(self.labels[place]) if numbered else self._column_and_row(place)

        by_mover = [_namer({bit: name(at) for at, bit in self.numbers(mover).items()}) for mover in (0, 1)]
        return [
            lambda state: by_mover[state[3]](state[0]),
            lambda state: by_mover[state[3]](state[1]),
            lambda state: by_mover[state[3]](self.grid.kings(state)),
        ]

    def diagram(self, state: State) -> str:
        if self.game.look.diagram:
            return super().diagram(state)
        letters = np.full(self.shape, " ")
        letters.flat[list(self.numbers(state[3]))] = "."
        for place, (colour, crowned) in self.grid.pieces(state).items():
            letters.flat[place] = self.game.look.symbols[colour][crowned]
        return "\n".join(" ".join(row).rstrip() for row in letters.tolist())

    def pixels(self, state: State) -> Pixels:
        if self.game.look.draw:
            return super().pixels(state)
        across = np.linspace(-0.5, 0.5, CELL_PIXELS)
        radius = np.hypot(across, across[:, None])
        tiles = np.full((math.prod(self.shape), CELL_PIXELS, CELL_PIXELS, 3), LIGHT, np.uint8)
        tiles[list(self.numbers(state[-1])), 1:-1, 1:-1] = DARK
        for place, (colour, crowned) in self._held(state).items():
            tiles[place, radius < 0.39] = self._colour(colour)
            if crowned:
                tiles[place, radius < 0.17] = GOLD
        return np.vstack([np.hstack(list(row)) for row in np.split(tiles, self.shape[0])])

    def svg(self, state: State, side: int = 0, marked: Collection[int] = ()) -> str:
        """The picture of the board, in which a cell is 100 units wide."""
        if self.game.look.draw:
            return super().svg(state)
        (rows, columns), flipped = self.shape, self.is_flipped(side)
        squares, pieces, held, captions = [], [], self._held(state), self._captions(state)
        for place in sorted({*self.numbers(state[-1]), *held, *captions}):
            left, top = self._corner(rows * columns - 1 - place if flipped else place)
            at = f'<g transform="translate({100 * left:g} {100 * top})">'
            shown = "" if self.drops and top < rows - 1 else escape(self.labels[place])
            squares.append(f"{at}{self._square(shown, place in marked)}</g>")
            piece = self._piece(*held[place]) if place in held else ""
            piece += captions.get(place, "")
            if piece:
                pieces.append(f'{at}<g data-cell="{place}">{piece}</g></g>')
        background = colour_code(BLUE if self.game.look.drops else LIGHT)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {100 * self._width:g} {100 * rows}" '
            f'width="{CELL_PIXELS * self._width:g}" height="{CELL_PIXELS * rows}" font-family="sans-serif" '
            f'role="img"><title>{escape(self._title(state))}</title>'
            f'<rect width="100%" height="100%" fill="{background}"/>'
            f"{''.join(squares + pieces)}</svg>"
        )

    def own_piece(self, side: int) -> str:
        if self.game.look.draw:
            return ""
        return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{self._piece(side, 0)}</svg>'

    def _named_colour(self, side: int) -> Colour | None:
        return NAMED.get(self.game.sides[side].lower())

    def _colour(self, side: int) -> Colour:
        """The colour of a side's pieces: the one in its name, such as red, or else black or white.

        The first side is usually black and the second white, unless the other side is named for that colour.
        """
        own, other = self._named_colour(side), self._named_colour(1 - side)
        usual, unusual = (WHITE, BLACK) if side else (BLACK, WHITE)
        if own:
            return own
        return unusual if other == usual else usual

    def _square(self, label: str, marked: bool) -> str:
        text = f'<text x="3" y="17" font-size="17" fill="{colour_code(LIGHT)}">{label}</text>'
        if self.game.look.drops:
            ring = f' stroke="{colour_code(LIGHT)}" stroke-width="5"' if marked else ""
            return f'<circle cx="50" cy="51" r="41" fill="#17335f"{ring}/>{text}'
        if self.is_chequered:
            fill = "#b3923f" if marked else colour_code(DARK)
            return f'<rect width="100" height="100" fill="{fill}"/>{text}'
        return (
            f'<rect x="2" y="2" width="96" height="96" rx="5" fill="{"#f8e7a9" if marked else "#fbf5e6"}"/>'
            f'<text x="5" y="19" font-size="18" fill="{colour_code(DARK)}">{label}</text>'
        )

    def _piece(self, side: int, crowned: int) -> str:
        is_named_for_a_colour = any(name.lower() in NAMED for name in self.game.sides)
        if self.game.look.symbols == ("X", "O") and not is_named_for_a_colour:
            return self._mark(is_nought=side == 1)
        return self._disc(side, crowned)

    def _mark(self, is_nought: bool) -> str:
        pen = 'fill="none" stroke-width="9" stroke-linecap="round"'
        cross = f'<path d="M29 29 71 71M71 29 29 71" stroke="{colour_code(BLUE)}" {pen}/>'
        return f'<circle cx="50" cy="50" r="23" stroke="{colour_code(RED)}" {pen}/>' if is_nought else cross

    def _disc(self, side: int, crowned: int) -> str:
        outline = "M34 62 31 41 42 49 50 35 58 49 69 41 66 62Z"
        crown = f'<path d="{outline}" fill="{colour_code(GOLD)}" stroke="#7a5a10"/>'
        return (
            '<circle cx="50" cy="52" r="38.5" opacity=".3"/>'
            f'<circle cx="50" cy="50" r="37" fill="{colour_code(self._colour(side))}" stroke="#0005"/>'
            '<circle cx="50" cy="50" r="27" fill="none" stroke="#77777759" stroke-width="2.5"/>'
            f"{crown if crowned else ''}"
        )


def colour_code(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"


def _namer(names: Mapping[int, Hashable]) -> Callable[[int], Names]:
    """Makes a function that gives the names of the bits that are set in a word.

    The function is called for millions of boards, so it looks up each byte in a table.
    """
    tables = [
        [tuple(names[at + k] for k in range(8) if (byte >> k) & 1 and at + k in names) for byte in range(256)]
        for at in range(0, 64, 8)
    ]
    t0, t1, t2, t3, t4, t5, t6, t7 = tables

    @lru_cache(4096)
    def named(word: int) -> Names:
        a, b, c, d, e, f, g, h = int(word).to_bytes(8, "little", signed=word < 0)
        return frozenset([*t0[a], *t1[b], *t2[c], *t3[d], *t4[e], *t5[f], *t6[g], *t7[h]])

    return named
