"""What a hypothesis and a hypothesis space H supply. The choice of H is the learner's inductive bias."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Generic, Self, TypeVar

from boardlearn.concept.examples import Example, Instance

# Spaces grow exponentially, and counting a version space is #P-hard. These limits keep every answer quick.
MAX_LISTED = 1_000_000
MAX_WORK = 8_000_000  # a few seconds


class LimitError(ValueError):
    """The answer is too large to work out. The learner is unharmed, and its other answers still stand."""


class Budget:
    """The work left for one answer. It is counted, not timed, so that every machine answers alike."""

    def __init__(self, task: str, work: int = MAX_WORK) -> None:
        self.task = task
        self.work = work

    def spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise LimitError(f"{self.task} takes more work than the limit of {MAX_WORK:,} steps.")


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


def extremes(hypotheses: Iterable[H], beats: Callable[[H, H], bool], budget: Budget) -> list[H]:
    """The maximally general of `hypotheses` if `beats` is ≥, and the maximally specific if it is ≤."""
    kept: list[H] = []
    for hypothesis in hypotheses:
        budget.spend(len(kept))
        if not any(beats(other, hypothesis) for other in kept):
            kept = [other for other in kept if not beats(hypothesis, other)]
            kept.append(hypothesis)
    return kept
