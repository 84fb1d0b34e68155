"""A picture made of a few kinds of shape, which can be shown as SVG or as pixels.

Lengths are in pixels from the top left corner. A colour is a name such as "white", or "#rrggbb".
"""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
_FINER = 2  # pixels are drawn this much larger and then reduced, which smooths their edges


class Polygon(NamedTuple):
    corners: Sequence[tuple[float, float]]
    colour: str

    @classmethod
    def box(cls, x: float, y: float, width: float, height: float, colour: str) -> "Polygon":
        return cls([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour)


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


class Text(NamedTuple):
    """Words with their centre at (x, y)."""

    x: float
    y: float
    text: str
    size: float = 14
    colour: str = "black"


Shape = Polygon | Disc | Text


class Picture(NamedTuple):
    """Shapes on a white ground. Later ones cover earlier ones."""

    width: int
    height: int
    shapes: Sequence[Shape]
    font: str = "sans-serif"
    """The family of its letters in SVG."""

    def svg(self, title: str = "") -> str:
        ground = Polygon.box(0, 0, self.width, self.height, "white")
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width} {self.height}" '
            f'width="{self.width}" height="{self.height}" font-family="{escape(self.font)}" '
            'text-anchor="middle" '
            f'role="img"><title>{escape(title)}</title>{"".join(map(_element, [ground, *self.shapes]))}</svg>'
        )

    def pixels(self) -> Pixels:
        """An array of shape (height, width, 3)."""
        from PIL import Image, ImageDraw

        image = Image.new("RGB", (_FINER * self.width, _FINER * self.height), "white")
        pen = ImageDraw.Draw(image)
        for shape in self.shapes:
            if isinstance(shape, Polygon):
                pen.polygon([(_FINER * x, _FINER * y) for x, y in shape.corners], shape.colour)
            elif isinstance(shape, Disc):
                pen.circle((_FINER * shape.x, _FINER * shape.y), _FINER * shape.radius, shape.colour)
            else:
                centre = _FINER * shape.x, _FINER * shape.y
                pen.text(centre, shape.text, shape.colour, anchor="mm", font_size=_FINER * shape.size)
        return np.array(image.reduce(_FINER))


def _element(shape: Shape) -> str:
    fill = f'fill="{escape(shape.colour)}"'
    if isinstance(shape, Polygon):
        return f'<polygon points="{" ".join(f"{x:g},{y:g}" for x, y in shape.corners)}" {fill}/>'
    if isinstance(shape, Disc):
        return f'<circle cx="{shape.x:g}" cy="{shape.y:g}" r="{shape.radius:g}" {fill}/>'
    place = f'x="{shape.x:g}" y="{shape.y:g}" dy=".35em"'
    return f'<text {place} font-size="{shape.size:g}" {fill}>{escape(shape.text)}</text>'


def picture_of_text(text: str, page: tuple[int, int] | None = None) -> Picture:
    """Text as a terminal shows it, cut to a page of so many columns and rows. By default all of it fits."""
    lines, width, height = text.splitlines(), 9, 18
    columns, rows = page or (max([24, *map(len, lines)]), max(4, len(lines)))
    letters = [
        Text(width * (column + 1), height * (row + 1), letter)
        for row, line in enumerate(lines[:rows])
        for column, letter in enumerate(line[:columns])
        if letter != " "
    ]
    return Picture(width * (columns + 1), height * (rows + 1), letters, "monospace")
