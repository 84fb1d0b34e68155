"""A version space as the book draws it: S at the top, G at the bottom (Mitchell, figure 2.3)."""

import operator
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from boardlearn.concept.limits import Budget, LimitError
from boardlearn.concept.ordering import extremes
from boardlearn.concept.spaces import H
from boardlearn.display import width_of
from boardlearn.storage.pictures import add_fonts, format_of, save_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DRAWN = 40
MAX_CHARACTERS = 1500  # across the picture
ROW, CHARACTER, MARGIN = 1.0, 0.08, 0.7  # inches


class Drawable(Protocol[H]):
    """What a picture needs of a version space."""

    @property
    def S(self) -> tuple[H, ...]: ...
    @property
    def G(self) -> tuple[H, ...]: ...
    @property
    def size(self) -> int: ...
    def __iter__(self) -> Iterator[H]: ...
    def __contains__(self, hypothesis: H) -> bool: ...


def draw(version_space: Drawable[H], path: Path | str | None = None) -> "Figure":
    """Arrows lead from each member to the next more specific. Of a large space, only S and G are drawn."""
    from matplotlib.figure import Figure

    if path is not None:
        format_of(Path(path))
    rows, caption = _rows(version_space)
    pitch = max((width_of(str(h)) for row in rows for h in row), default=0) + 4
    across = max(pitch * max(map(len, rows), default=0), len(caption))
    if across > MAX_CHARACTERS:
        raise LimitError(f"The picture would be wider than the limit of {MAX_CHARACTERS:,} characters.")
    width, height = across * CHARACTER + 2 * MARGIN, len(rows) * ROW + MARGIN
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-width / 2, width / 2), ylim=(height, 0))
    axes.set_axis_off()
    axes.text(0, height - MARGIN / 2, caption, ha="center", va="center", color="0.35")

    places = {
        h: ((column - (len(row) - 1) / 2) * pitch * CHARACTER, (depth + 0.5) * ROW)
        for depth, row in enumerate(rows)
        for column, h in enumerate(row)
    }
    for h, (x, y) in places.items():
        names = [name for name, side in (("S", version_space.S), ("G", version_space.G)) if h in side]
        box = {"facecolor": "#e8f0fa" if names else "white", "edgecolor": "#1f4e8c" if names else "0.8"}
        label = f"{' = '.join(names)}:  {h}" if names else str(h)
        axes.text(x, y, label, ha="center", va="center", bbox=box, parse_math=False)
        for specific in extremes((k for k in places if h > k), operator.ge, Budget("Drawing")):
            tip = places[specific][0], places[specific][1] + 0.14
            axes.annotate("", tip, (x, y - 0.14), arrowprops={"arrowstyle": "->", "color": "0.4"}, zorder=1)
    if path is None:
        add_fonts(figure)  # the caller will draw it
    else:
        save_picture(figure, Path(path))
    return figure


def _rows(version_space: Drawable[H]) -> tuple[list[list[H]], str]:
    """The members to draw, from S down to G, and a caption."""
    size, s, g = version_space.size, version_space.S, version_space.G
    if not size:
        return [], "The version space is empty: no hypothesis fits the examples."
    members = (
        list(version_space) if size <= MAX_DRAWN else list(islice(dict.fromkeys([*s, *g]), MAX_DRAWN + 1))
    )
    if len(members) > MAX_DRAWN:
        raise LimitError(f"S and G have more members than a picture's limit of {MAX_DRAWN}.")
    caption = f"{size:,} {'hypothesis' if size == 1 else 'hypotheses'}"
    if len(members) < size:
        caption += f"; the {size - len(members):,} between S and G are not drawn"
    general = [h for h in g if h not in s]
    rows, rest = [], [h for h in members if h not in general]
    while rest:
        rows.append(extremes(rest, operator.le, Budget("Drawing")))
        rest = [h for h in rest if h not in rows[-1]]
    rows += [general] if general else []
    for depth in reversed(range(len(rows) - 1)):  # a member stands above those that generalize it
        below = rows[depth + 1]
        rows[depth].sort(key=lambda h: _mean([column for column, k in enumerate(below) if k > h]))
    return rows, caption


def _mean(numbers: list[int]) -> float:
    return sum(numbers) / max(len(numbers), 1)
