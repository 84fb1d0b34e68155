"""Spaces whose hypotheses are held as the sets of instances that they cover, for List-Then-Eliminate."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from boardlearn.concept.conjunctions import Conjunctions
from boardlearn.concept.examples import NONE, Attributes, Instance, bracketed
from boardlearn.concept.spaces import MAX_LISTED, Hypothesis, HypothesisSpace, check_listable

Rule = Callable[[Instance], object]


@dataclass(frozen=True, repr=False, slots=True)
class Subset(Hypothesis):
    """A set of instances: bit i stands for the space's instance i. It prints as the terms that made it."""

    bits: int
    space: "FiniteSpace" = field(compare=False)
    terms: tuple[object, ...] = field(default=(), compare=False)

    def covers(self, instance: Instance) -> bool:
        return bool((self.bits >> self.space.position(instance)) & 1)

    def __ge__(self, other: Self) -> bool:
        return (self.bits & other.bits) == other.bits

    def __repr__(self) -> str:
        terms = self.terms or [bracketed(x) for x in self.space.instances() if self.covers(x)]
        return " ∨ ".join(map(str, terms)) or NONE


class FiniteSpace(HypothesisSpace[Subset]):
    """Named rules over some instances. Rules that cover the same instances are one hypothesis."""

    def __init__(self, instances: Attributes | Iterable[Sequence[Any]], rules: Mapping[Any, Rule]) -> None:
        self._attributes = instances if isinstance(instances, Attributes) else None
        every = instances.instances() if isinstance(instances, Attributes) else map(tuple, instances)
        self._positions = {x: position for position, x in enumerate(dict.fromkeys(every))}
        self._terms: dict[int, tuple[object, ...]] = {}
        for name, rule in rules.items():
            self._terms.setdefault(sum(1 << i for x, i in self._positions.items() if rule(x)), (name,))

    @property
    def size(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[Subset]:
        for bits in sorted(self._terms, key=int.bit_count, reverse=True):
            yield Subset(bits, self, self._terms[bits])

    def instances(self) -> Iterable[Instance]:
        return self._positions.keys()

    def instance(self, values: Sequence[Any]) -> Instance:
        instance = self._attributes.instance(values) if self._attributes else tuple(values)
        if instance not in self._positions:
            raise ValueError(f"{bracketed(instance)} is not one of this space's instances.")
        return instance

    def position(self, values: Sequence[Any]) -> int:
        position = self._positions.get(tuple(values))
        return self._positions[self.instance(values)] if position is None else position


class Disjunctions(FiniteSpace):
    """Every disjunction of one or two conjunctions (Mitchell, exercise 2.3)."""

    def __init__(self, attributes: Attributes) -> None:
        conjunctions = Conjunctions(attributes)
        check_listable(conjunctions.size * (conjunctions.size - 1) // 2)
        super().__init__(conjunctions.attributes, {h: h.covers for h in conjunctions})
        for (first, (h,)), (second, (k,)) in itertools.combinations(list(self._terms.items()), 2):
            self._terms.setdefault(first | second, (h, k))


class AllSubsets(FiniteSpace):
    """The unbiased space: every set of instances is a hypothesis (Mitchell, section 2.7.2)."""

    def __init__(self, attributes: Attributes) -> None:
        attributes = Attributes(attributes)
        size = 2 ** min(attributes.instance_count, MAX_LISTED.bit_length())  # the true power may be vast
        check_listable(size)
        super().__init__(attributes, {})
        self._terms = dict.fromkeys(range(size), ())
