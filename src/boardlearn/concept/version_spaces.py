"""The version space: every hypothesis that is consistent with the examples (Mitchell, section 2.5)."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np

from boardlearn.concept.examples import Instance
from boardlearn.concept.spaces import MAX_WORK, Budget, H, Hypothesis, HypothesisSpace, LimitError, extremes
from boardlearn.display import width_of
from boardlearn.storage.pictures import add_fonts, image_of, save_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_G = 10_000  # G can grow exponentially
SHOWN = 30
MAX_DRAWN = 40
MAX_CHARACTERS = 1500  # across the picture
ROW, CHARACTER, MARGIN = 1.0, 0.08, 0.7  # inches


class Votes(NamedTuple):
    """How many members cover an instance, and how many do not."""

    yes: int
    no: int

    @property
    def verdict(self) -> bool | None:
        """The label that every member gives, or None where they disagree or there are none."""
        return None if bool(self.yes) == bool(self.no) else bool(self.yes)


class VersionSpace(ABC, Generic[H]):
    """It never changes: a learner makes a new one. Each answer is worked out when it is first asked for."""

    space: HypothesisSpace[H]
    _glance = MAX_WORK // 40  # the work that printing may take, so that a trace of many steps is quick

    @property
    @abstractmethod
    def S(self) -> tuple[H, ...]:
        """The specific boundary: the maximally specific members."""

    @abstractmethod
    def __iter__(self) -> Iterator[H]: ...

    @abstractmethod
    def _most_general(self, budget: Budget, most: int) -> list[H]:
        """G. A search may stop once it has found `most` members."""

    @abstractmethod
    def _count(self, budget: Budget, covering: Instance | None = None) -> int:
        """The number of members, or of those that cover an instance."""

    def _queries(self) -> Iterable[Instance]:
        """Instances among which there is a best query."""
        return self.space.instances()

    def __bool__(self) -> bool:
        return bool(self.S)

    @cached_property
    def G(self) -> tuple[H, ...]:
        """The general boundary: the maximally general members."""
        general = tuple(self._most_general(Budget("Finding G"), MAX_G + 1))
        if len(general) > MAX_G:
            raise LimitError(f"G has more members than the limit of {MAX_G:,}.")
        return general

    @cached_property
    def size(self) -> int:
        """The exact number of members."""
        return self._count(Budget("Counting the version space"))

    def votes(self, values: Sequence[Any]) -> Votes:
        """The members' votes on a new instance (Mitchell, section 2.6.3)."""
        instance, size = self.space.new_instance(values), self.size
        yes = self._count(Budget("Counting the votes"), instance)
        return Votes(yes, size - yes)

    def best_query(self) -> Instance | None:
        """The instance that splits the members most evenly, or None if they agree on every instance."""
        budget = Budget("Finding the best query")
        best, best_minority = None, 0
        for instance in self._queries():
            if best_minority == self.size // 2:
                break
            budget.spend(len(instance))
            yes = self._count(budget, instance)
            if (minority := min(yes, self.size - yes)) > best_minority:
                best, best_minority = instance, minority
        return best

    def glance(self) -> tuple[list[H] | None, int | None]:
        """G and the size, for a trace. Each is None unless it is quick to find, and G unless it is short."""
        general = size = None
        with suppress(LimitError):
            general = self._most_general(Budget("Finding G", self._glance), SHOWN + 1)
        with suppress(LimitError):
            size = self._count(Budget("Counting", self._glance))
        if general and len(general) > SHOWN:
            general = None
        return general, size

    def __repr__(self) -> str:
        return describe(self.S, *self.glance())

    def _repr_png_(self) -> bytes | None:
        """Its picture in a notebook. One that is too large to draw at a glance is shown as text."""
        with suppress(LimitError):
            if None not in self.glance():
                return image_of(draw(self), dpi=90)
        return None


def describe(s: Sequence[Hypothesis], g: Sequence[Hypothesis] | None, size: int | None) -> str:
    """S, G and the size as lines of text."""
    too_large = "(too large to show)"

    def lines(boundary: Sequence[Hypothesis] | None) -> str:
        if boundary is None:
            return too_large
        shown = list(map(str, boundary[:SHOWN]))
        if len(boundary) > SHOWN:
            shown.append(f"and {len(boundary) - SHOWN:,} more")
        return "\n      ".join(shown) or "(empty)"

    return f"S     {lines(s)}\nG     {lines(g)}\nsize  {too_large if size is None else format(size, ',')}"


class ListedVersionSpace(VersionSpace[H]):
    """A version space that is held as the list of its members."""

    _glance = MAX_WORK

    def __init__(self, space: HypothesisSpace[H], members: Sequence[H]) -> None:
        self.space = space
        self.members = members

    @cached_property
    def S(self) -> tuple[H, ...]:
        return tuple(reversed(extremes(reversed(self.members), operator.le, Budget("Finding S"))))

    def __iter__(self) -> Iterator[H]:
        return iter(self.members)

    def __bool__(self) -> bool:
        return bool(self.members)

    def _most_general(self, budget: Budget, most: int) -> list[H]:
        return extremes(self.members, operator.ge, budget)

    def _count(self, budget: Budget, covering: Instance | None = None) -> int:
        if covering is None:
            return len(self.members)
        budget.spend(len(self.members))
        return sum(member.covers(covering) for member in self.members)


def draw(version_space: VersionSpace[H], path: Path | str | None = None) -> "Figure":
    """As the book draws it: S at the top, G at the bottom (Mitchell, figure 2.3).

    Arrows lead from each member to the next more specific. Of a large space, only S and G are drawn.
    """
    from matplotlib.figure import Figure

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


def _rows(version_space: VersionSpace[H]) -> tuple[list[list[H]], str]:
    """The members to draw, from S down to G, and a caption."""
    size, s, g = version_space.size, version_space.S, version_space.G
    if not size:
        return [], "The version space is empty: no hypothesis fits the examples."
    members = list(version_space if size <= MAX_DRAWN else dict.fromkeys([*s, *g]))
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
    if general:
        rows.append(general)
    for depth in reversed(range(len(rows) - 1)):  # a member stands above those that generalize it
        below = rows[depth + 1]
        rows[depth].sort(key=lambda h: np.mean([column for column, k in enumerate(below) if k > h] or [0]))
    return rows, caption
