"""The version space: every hypothesis that is consistent with the examples (Mitchell, section 2.5)."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Generic, NamedTuple

from boardlearn.concept.drawing import draw
from boardlearn.concept.examples import Instance
from boardlearn.concept.limits import MAX_G, MAX_WORK, Budget, LimitError
from boardlearn.concept.ordering import extremes
from boardlearn.concept.spaces import H, Hypothesis, HypothesisSpace
from boardlearn.storage.pictures import image_of

SHOWN = 30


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
    def __contains__(self, hypothesis: H) -> bool: ...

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
        return general if general is None or len(general) <= SHOWN else None, size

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
        more = [f"and {len(boundary) - SHOWN:,} more"] if len(boundary) > SHOWN else []
        return "\n      ".join([*map(str, boundary[:SHOWN]), *more]) or "(empty)"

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

    def __contains__(self, hypothesis: H) -> bool:
        return hypothesis in self.members

    def __bool__(self) -> bool:
        return bool(self.members)

    def _most_general(self, budget: Budget, most: int) -> list[H]:
        return extremes(self.members, operator.ge, budget)

    def _count(self, budget: Budget, covering: Instance | None = None) -> int:
        if covering is None:
            return len(self.members)
        budget.spend(len(self.members))
        return sum(member.covers(covering) for member in self.members)
