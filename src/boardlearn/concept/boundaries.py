"""Hypothesis spaces that can generalise and specialise a hypothesis, so that S and G need no full list."""

import operator
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from boardlearn.concept.examples import Example, Instance
from boardlearn.concept.spaces import Budget, H, HypothesisSpace, check_listable, extremes
from boardlearn.concept.version_spaces import VersionSpace


class OrderedSpace(HypothesisSpace[H]):
    """What Find-S and Candidate-Elimination need. A minimal generalization is unique, so S has one member."""

    most_specific: H
    most_general: H

    @abstractmethod
    def generalize(self, hypothesis: H, instance: Instance) -> H:
        """The minimal generalization of `hypothesis` that covers `instance`."""

    @abstractmethod
    def specialize(self, hypothesis: H, instance: Instance) -> Iterable[H]:
        """The minimal specializations of `hypothesis`, which covers `instance`, that do not cover it."""

    def version_space(self, s: H, negatives: list[Instance]) -> "BoundedVersionSpace[H]":
        """A space that can count or search faster than by listing returns a subclass of its own."""
        return BoundedVersionSpace(self, s, negatives)


class BoundedVersionSpace(VersionSpace[H]):
    """The hypotheses that are at least as general as `s` and cover none of `negatives`. `s` covers none.

    G follows from those two, so it is found only when it is wanted. A G that would have been huge part-way
    through the examples costs nothing, and their order cannot decide whether a limit is reached.
    """

    space: OrderedSpace[H]

    def __init__(self, space: OrderedSpace[H], s: H, negatives: list[Instance]) -> None:
        self.space = space
        self.s = s
        self._seen = negatives, len(negatives)  # the learner's own list, which only ever grows

    @cached_property
    def negatives(self) -> list[Instance]:
        return list(dict.fromkeys(islice(*self._seen)))

    @property
    def S(self) -> tuple[H, ...]:
        return (self.s,)

    def __contains__(self, hypothesis: H) -> bool:
        return hypothesis in self.space and self._admits(hypothesis)

    def __iter__(self) -> Iterator[H]:
        check_listable(self.space.size)
        return filter(self._admits, self.space)

    def _admits(self, hypothesis: H) -> bool:
        return hypothesis >= self.s and not any(map(hypothesis.covers, self.negatives))

    def _most_general(self, budget: Budget, most: int) -> list[H]:
        """Candidate-Elimination's rule for a negative example (Mitchell, table 2.5)."""
        general = [self.space.most_general]
        for negative in sorted(self.negatives, key=str):
            budget.spend(len(general))
            if covering := [g for g in general if g.covers(negative)]:
                general = [g for g in general if not g.covers(negative)]
                general += [h for g in covering for h in self.space.specialize(g, negative) if h >= self.s]
                general = extremes(general, operator.ge, budget)
        return general or [self.s]

    def _count(self, budget: Budget, covering: Instance | None = None) -> int:
        least = self.s if covering is None else self.space.generalize(self.s, covering)
        return self._count_above(least, budget)

    def _count_above(self, hypothesis: H, budget: Budget) -> int:
        """The number of members that are at least as general as `hypothesis`, which is at least `s`."""
        budget.spend(len(self._members))
        return sum(member >= hypothesis for member in self._members)

    @cached_property
    def _members(self) -> list[H]:
        return list(self)

    def is_known_to_survive(self, example: Example) -> bool:
        """Whether every member agrees with `example`. It never gathers the negatives just to find out."""
        if example.positive:
            return self.s.covers(example.instance)
        if "negatives" not in vars(self):
            return False
        return any(map(self.space.generalize(self.s, example.instance).covers, self.negatives))
