"""Conjunctions of constraints on attributes, such as ⟨Sunny, ?, ?, Strong, ?, ?⟩ (Mitchell, section 2.2)."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

from boardlearn.concept.boundaries import BoundedVersionSpace, OrderedSpace
from boardlearn.concept.examples import ANY, NONE, Attributes, Instance, bracketed, fold, tidy
from boardlearn.concept.exclusion import MAX_TABULATED, Index, Option, count_sets, every_set, minimal_sets
from boardlearn.concept.spaces import Budget, Hypothesis


class Conjunction(Hypothesis):
    """For each attribute a value, `?` for any value or `∅` for none: `Conjunction("Sunny", "?", "∅")`.

    All conjunctions with a ∅ are equal. Otherwise they compare as written: `Strong` is more specific than `?`
    even if there is no other wind.
    """

    __slots__ = ("_required", "constraints", "is_empty")

    def __init__(self, *constraints: object) -> None:
        self.constraints = tuple(map(tidy, constraints))
        self.is_empty = NONE in self.constraints
        self._required = (
            {} if self.is_empty else {i: fold(c) for i, c in enumerate(self.constraints) if c != ANY}
        )

    def covers(self, instance: Instance) -> bool:
        self._check_length(instance)
        for i, value in self._required.items():
            if instance[i] != self.constraints[i] and fold(instance[i]) != value:
                return False
        return not self.is_empty

    def __ge__(self, other: Self) -> bool:
        self._check_length(other.constraints)
        return other.is_empty or (not self.is_empty and self._required.items() <= other._required.items())

    def _check_length(self, values: Instance) -> None:
        if len(values) != len(self.constraints):
            raise ValueError(f"{self} and {bracketed(values)} have different numbers of attributes.")

    def _meaning(self) -> tuple[object, ...]:
        return len(self.constraints), self.is_empty, *self._required.items()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Conjunction) and self._meaning() == other._meaning()

    def __hash__(self) -> int:
        return hash(self._meaning())

    def __repr__(self) -> str:
        return bracketed(self.constraints)


class Conjunctions(OrderedSpace[Conjunction]):
    """Every conjunction over some attributes."""

    def __init__(self, attributes: Attributes) -> None:
        self.attributes = Attributes(attributes)
        self.most_specific = Conjunction(*[NONE] * len(attributes))
        self.most_general = Conjunction(*[ANY] * len(attributes))
        self._values = [frozenset(map(fold, values)) for values in self.attributes.values()]

    @property
    def size(self) -> int:
        """The number that differ in meaning: all those with a ∅ count as one."""
        return 1 + math.prod(len(values) + 1 for values in self._values)

    @property
    def size_as_written(self) -> int:
        return math.prod(len(values) + 2 for values in self._values)

    def __iter__(self) -> Iterator[Conjunction]:
        choices = ([ANY, *values] for values in self.attributes.values())
        yield from itertools.starmap(Conjunction, itertools.product(*choices))
        yield self.most_specific

    def __contains__(self, hypothesis: Conjunction) -> bool:
        pairs = zip(hypothesis.constraints, self._values, strict=False)
        known = all(constraint in (ANY, NONE) or fold(constraint) in values for constraint, values in pairs)
        return known and len(hypothesis.constraints) == len(self._values)

    def instances(self) -> Iterator[Instance]:
        return self.attributes.instances()

    def instance(self, values: Sequence[Any]) -> Instance:
        return self.attributes.instance(values)

    def new_instance(self, values: Sequence[Any]) -> Instance:
        return self.attributes.instance(values, unseen=True)

    def generalize(self, hypothesis: Conjunction, instance: Instance) -> Conjunction:
        if hypothesis.is_empty:  # only `?` covers a value that the attribute is not known to have
            pairs = zip(instance, self._values, strict=True)
            return Conjunction(*(value if fold(value) in values else ANY for value, values in pairs))
        both = zip(hypothesis.constraints, instance, strict=True)
        return Conjunction(*(c if fold(c) == fold(value) else ANY for c, value in both))

    def specialize(self, hypothesis: Conjunction, instance: Instance) -> list[Conjunction]:
        constraints = hypothesis.constraints
        return [
            Conjunction(*constraints[:i], value, *constraints[i + 1 :])
            for i, values in enumerate(self.attributes.values())
            for value in values
            if constraints[i] == ANY and fold(value) != fold(instance[i])
        ] or [self.most_specific]

    def version_space(self, s: Conjunction, negatives: list[Instance]) -> "ConjunctiveVersionSpace":
        return ConjunctiveVersionSpace(self, s, negatives)


class ConjunctiveVersionSpace(BoundedVersionSpace[Conjunction]):
    """A member is a choice among the constraints of `s` that excludes every negative example."""

    space: Conjunctions

    @cached_property
    def _allowed(self) -> list[tuple[int, str]]:
        """The constraints that a member may have: each an attribute's position, and its value."""
        if self.s.is_empty:
            return [(i, value) for i, values in enumerate(self.space.attributes.values()) for value in values]
        return [(i, value) for i, value in enumerate(self.s.constraints) if value != ANY]

    def _index(self, budget: Budget) -> Index:
        if "_built_index" not in vars(self):
            self._built_index = Index(self.negatives, self._allowed, budget)
        return self._built_index

    def _conjunction(self, chosen: Iterable[Option]) -> Conjunction:
        values = dict(self._allowed[option.number] for option in chosen)
        return Conjunction(*(values.get(i, ANY) for i in range(len(self.space.attributes))))

    def __iter__(self) -> Iterator[Conjunction]:
        index = self._index(Budget("Listing the members"))
        yield from map(self._conjunction, every_set(index.options, index.all))
        if self.s.is_empty:
            yield self.s

    def _most_general(self, budget: Budget, most: int) -> list[Conjunction]:
        index = self._index(budget)
        sets = itertools.islice(minimal_sets(index.options, index.all, budget), most)
        ordered = sorted(sets, key=lambda chosen: sorted(option.number for option in chosen))
        return list(map(self._conjunction, ordered)) or [self.s]  # if all else is ruled out, ∅ remains

    def _count_above(self, hypothesis: Conjunction, budget: Budget) -> int:
        index = self._index(budget)
        if hypothesis.is_empty:
            return 1 + count_sets(index.options, index.all, budget)
        pairs = zip(index.options, self._allowed, strict=True)
        options = [option for option, (i, value) in pairs if hypothesis.constraints[i] == value]
        if not self.s.is_empty and len(index.options) <= MAX_TABULATED:
            return int(index.subset_counts[sum(1 << option.number for option in options)])
        return count_sets(options, index.all, budget)

    def _queries(self) -> Iterator[Instance]:
        """Once there is a positive example, a best query differs from S in one attribute.

        The members that cover it are those with `?` there. They are at most half, since each has a twin with
        S's value, and a query that differs in more attributes is covered by fewer still.
        """
        if self.s.is_empty:
            yield from self.space.instances()
            return
        domains = list(self.space.attributes.values())
        positive = [
            values[0] if c == ANY else c for c, values in zip(self.s.constraints, domains, strict=True)
        ]
        for i, value in self._allowed:
            if others := [other for other in domains[i] if other != value]:
                yield (*positive[:i], others[0], *positive[i + 1 :])
