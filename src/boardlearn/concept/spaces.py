"""What a hypothesis and a hypothesis space H supply. The choice of H is the learner's inductive bias."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Generic, Self, TypeVar

from boardlearn.concept.examples import Example, Instance
from boardlearn.concept.limits import MAX_LISTED, LimitError


class Hypothesis(ABC):
    """A Boolean function of instances. A subclass is also hashable, as a frozen dataclass is."""

    __slots__ = ()

    @abstractmethod
    def covers(self, instance: Instance) -> bool:
        """Whether h(x) = 1."""

    @abstractmethod
    def __ge__(self, other: Self) -> bool:
        """Whether this hypothesis is more general than or equal to `other` (Mitchell, section 2.3.1)."""

    def __gt__(self, other: Self) -> bool:
        return self >= other and not other >= self

    def is_consistent(self, examples: Iterable[Example]) -> bool:
        return all(self.covers(instance) == positive for instance, positive in examples)


H = TypeVar("H", bound=Hypothesis)


class HypothesisSpace(ABC, Generic[H]):
    """Any finite set of hypotheses. That is all that List-Then-Eliminate needs."""

    @abstractmethod
    def __iter__(self) -> Iterator[H]:
        """Each hypothesis once. S and G are found soonest if the general ones come first."""

    @abstractmethod
    def instances(self) -> Iterable[Instance]:
        """Every instance: the questions that a learner may ask."""

    def instance(self, values: Sequence[Any]) -> Instance:
        """A training example's values as an instance. A space that checks them raises ValueError."""
        return tuple(values)

    def new_instance(self, values: Sequence[Any]) -> Instance:
        """Likewise for values that are only to be classified."""
        return self.instance(values)

    @property
    def size(self) -> int:
        """The number of distinct hypotheses."""
        size = sum(1 for _ in islice(self, MAX_LISTED + 1))
        check_listable(size)
        return size


def check_listable(size: int) -> None:
    if size > MAX_LISTED:
        raise LimitError(f"The hypothesis space is past the limit of {MAX_LISTED:,} that can be listed.")
