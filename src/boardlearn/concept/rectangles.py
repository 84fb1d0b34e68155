"""Rectangles a ≤ x ≤ b, c ≤ y ≤ d with integer corners (Mitchell, exercise 2.4)."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import Any, Self

from boardlearn.concept.boundaries import BoundedVersionSpace, OrderedSpace
from boardlearn.concept.examples import Instance
from boardlearn.concept.spaces import Budget, Hypothesis


@dataclass(frozen=True, repr=False)
class Rectangle(Hypothesis):
    """The points with left ≤ x ≤ right and bottom ≤ y ≤ top."""

    left: int
    right: int
    bottom: int
    top: int

    @property
    def is_empty(self) -> bool:
        return self.left > self.right or self.bottom > self.top

    def covers(self, instance: Instance) -> bool:
        x, y = instance
        return bool(self.left <= x <= self.right and self.bottom <= y <= self.top)

    def __ge__(self, other: Self) -> bool:
        return other.is_empty or (
            self.covers((other.left, other.bottom)) and self.covers((other.right, other.top))
        )

    def __repr__(self) -> str:
        return "∅" if self.is_empty else f"⟨{self.left} ≤ x ≤ {self.right}, {self.bottom} ≤ y ≤ {self.top}⟩"


class Rectangles(OrderedSpace[Rectangle]):
    """Every rectangle on a grid, and the empty one: `Rectangles(x=range(11), y=range(11))`."""

    def __init__(self, x: range, y: range) -> None:
        if not all(isinstance(axis, range) and axis and axis.step == 1 for axis in (x, y)):
            raise ValueError("x and y must be ranges of consecutive integers, such as range(11).")
        self.x, self.y = x, y
        self.most_specific = Rectangle(1, 0, 1, 0)
        self.most_general = Rectangle(x[0], x[-1], y[0], y[-1])

    @property
    def size(self) -> int:
        return 1 + comb(len(self.x) + 1, 2) * comb(len(self.y) + 1, 2)

    def __iter__(self) -> Iterator[Rectangle]:
        return iter(self.version_space(self.most_specific, []))

    def __contains__(self, hypothesis: Rectangle) -> bool:
        return self.most_general >= hypothesis

    def instances(self) -> Iterator[Instance]:
        return itertools.product(self.x, self.y)

    def instance(self, values: Sequence[Any]) -> Instance:
        if len(values) != 2 or values[0] not in self.x or values[1] not in self.y:
            raise ValueError(f"{values!r} is not a point of the grid {self.most_general}.")
        return int(values[0]), int(values[1])

    def generalize(self, hypothesis: Rectangle, instance: Instance) -> Rectangle:
        h, (x, y) = hypothesis, instance
        if h.is_empty:
            return Rectangle(x, x, y, y)
        return Rectangle(min(h.left, x), max(h.right, x), min(h.bottom, y), max(h.top, y))

    def specialize(self, hypothesis: Rectangle, instance: Instance) -> list[Rectangle]:
        h, (x, y) = hypothesis, instance
        cuts = [
            replace(h, left=x + 1),
            replace(h, right=x - 1),
            replace(h, bottom=y + 1),
            replace(h, top=y - 1),
        ]
        return [cut for cut in cuts if not cut.is_empty] or [self.most_specific]

    def version_space(self, s: Rectangle, negatives: list[Instance]) -> "RectangularVersionSpace":
        return RectangularVersionSpace(self, s, negatives)


class RectangularVersionSpace(BoundedVersionSpace[Rectangle]):
    """Once a member's left and right are chosen, its bottom and top lie in one gap between the negatives."""

    space: Rectangles

    def _gaps(self, inner: Rectangle, budget: Budget) -> Iterator[Rectangle]:
        """The rectangles around `inner` that cover no negative, and could be no taller."""
        grid = self.space.most_general
        rows_at: dict[int, set[int]] = {}
        for x, y in self.negatives:
            rows_at.setdefault(x, set()).add(y)
        budget.spend(len(self.negatives))
        for left in range(grid.left, (grid.right if inner.is_empty else inner.left) + 1):
            walls = {grid.bottom - 1, grid.top + 1}
            for right in range(left, grid.right + 1):
                walls.update(rows_at.get(right, ()))
                budget.spend(4 * len(walls))
                gaps = (
                    Rectangle(left, right, low + 1, high - 1)
                    for low, high in itertools.pairwise(sorted(walls))
                )
                yield from (gap for gap in gaps if gap >= inner and not gap.is_empty)

    def __iter__(self) -> Iterator[Rectangle]:
        for gap in self._gaps(self.s, Budget("Listing the members")):
            for bottom in range(gap.bottom, gap.top + 1):
                members = (replace(gap, bottom=bottom, top=top) for top in range(gap.top, bottom - 1, -1))
                yield from (member for member in members if member >= self.s)
        if self.s.is_empty:
            yield self.s

    def _count_above(self, hypothesis: Rectangle, budget: Budget) -> int:
        gaps = self._gaps(hypothesis, budget)
        if hypothesis.is_empty:
            return 1 + sum(comb(gap.top - gap.bottom + 2, 2) for gap in gaps)
        return sum((hypothesis.bottom - gap.bottom + 1) * (gap.top - hypothesis.top + 1) for gap in gaps)
