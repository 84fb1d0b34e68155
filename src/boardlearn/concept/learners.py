"""Find-S, List-Then-Eliminate and Candidate-Elimination (Mitchell, tables 2.3, 2.4 and 2.5)."""

import textwrap
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

from boardlearn.concept.boundaries import BoundedVersionSpace, OrderedSpace
from boardlearn.concept.examples import Example, Instance, is_positive
from boardlearn.concept.spaces import H, HypothesisSpace, check_listable
from boardlearn.concept.version_spaces import ListedVersionSpace, VersionSpace

Result = TypeVar("Result")


@dataclass(frozen=True, repr=False)
class Step(Generic[Result]):
    """An example, its number from 1, and the learner's hypothesis or version space after it."""

    number: int
    example: Example
    result: Result

    def __repr__(self) -> str:
        return f"{self.number}. {self.example}\n{textwrap.indent(repr(self.result), '   ')}"


class ConceptLearner(ABC, Generic[H, Result]):
    """Takes examples in a batch or one at a time, and remembers its result after each."""

    def __init__(self, space: HypothesisSpace[H], start: Result) -> None:
        self.space = space
        self.examples: list[Example] = []
        self._numbers = [0]  # the examples that gave a new result, and those results
        self._results = [start]

    @abstractmethod
    def _update(self, result: Result, example: Example) -> Result:
        """The result after one more example: the same object if the example changes nothing."""

    def learn(self, instance: Sequence[Any], label: object) -> Self:
        """Takes one more example."""
        return self.learn_all([(instance, label)])

    def learn_all(self, examples: Iterable[tuple[Sequence[Any], object]]) -> Self:
        """Takes more (instance, label) pairs. If one is malformed, it takes none."""
        taken = []
        for number, pair in enumerate(examples, len(self.examples) + 1):
            try:
                instance, label = pair
                taken.append(Example(self.space.instance(instance), is_positive(label)))
            except ValueError as error:
                raise ValueError(f"Example {number}: {error}") from None
        for example in taken:
            result = self._update(self._results[-1], example)
            self.examples.append(example)
            if result is not self._results[-1]:
                self._numbers.append(len(self.examples))
                self._results.append(result)
        return self

    def step(self, number: int) -> Step[Result]:
        """One step of the trace, counted from 1."""
        if not 1 <= number <= len(self.examples):
            raise IndexError(f"There is no example {number}: the learner has had {len(self.examples)}.")
        return Step(number, self.examples[number - 1], self._results[bisect_right(self._numbers, number) - 1])

    def trace(self) -> Iterator[Step[Result]]:
        return map(self.step, range(1, len(self.examples) + 1))


class FindS(ConceptLearner[H, H]):
    """Finds the most specific hypothesis that covers the positive examples. It ignores the negative ones."""

    space: OrderedSpace[H]

    def __init__(self, space: OrderedSpace[H]) -> None:
        super().__init__(_ordered(space), space.most_specific)

    @property
    def hypothesis(self) -> H:
        return self._results[-1]

    def _update(self, result: H, example: Example) -> H:
        if example.positive and not result.covers(example.instance):
            return self.space.generalize(result, example.instance)
        return result


class VersionSpaceLearner(ConceptLearner[H, VersionSpace[H]]):
    @property
    def version_space(self) -> VersionSpace[H]:
        return self._results[-1]

    @property
    def collapsed_at(self) -> int | None:
        """The number of the example that left no hypothesis, if any did."""
        return None if self.version_space else self._numbers[-1]

    def conflict(self) -> list[int]:
        """Earlier examples that no hypothesis fits along with example `collapsed_at`. Each is needed."""
        if not self.collapsed_at:
            return []
        last = self.examples[self.collapsed_at - 1]
        opposite = Example(last.instance, not last.positive)
        if opposite in self.examples[: self.collapsed_at]:
            return [self.examples.index(opposite) + 1]
        needed = self._suspects()
        for suspect in reversed(needed.copy()):
            others = [number for number in needed if number != suspect]
            if not self._some_hypothesis_fits([last, *(self.examples[number - 1] for number in others)]):
                needed = others
        return needed

    @abstractmethod
    def _suspects(self) -> list[int]:
        """A few earlier examples that are enough to cause the collapse."""

    @abstractmethod
    def _some_hypothesis_fits(self, examples: list[Example]) -> bool: ...

    def ask(self, teacher: Callable[[Instance], object]) -> Self:
        """Asks `teacher` for the label of the best query, until the members agree on every instance."""
        while (query := self.version_space.best_query()) is not None:
            self.learn(query, teacher(query))
        return self


class ListThenEliminate(VersionSpaceLearner[H]):
    """Lists every hypothesis, then strikes out each that an example contradicts."""

    def __init__(self, space: HypothesisSpace[H]) -> None:
        check_listable(space.size)
        super().__init__(space, ListedVersionSpace(space, list(space)))

    def _update(self, result: VersionSpace[H], example: Example) -> VersionSpace[H]:
        instance, positive = example
        members = [h for h in result if h.covers(instance) == positive]
        return result if len(members) == result.size else ListedVersionSpace(self.space, members)

    def _suspects(self) -> list[int]:
        return self._numbers[1:-1]

    def _some_hypothesis_fits(self, examples: list[Example]) -> bool:
        return any(h.is_consistent(examples) for h in self._results[0])


class CandidateElimination(VersionSpaceLearner[H]):
    """Keeps the version space by its boundaries: S moves at once, and G when it is asked for."""

    space: OrderedSpace[H]

    def __init__(self, space: OrderedSpace[H]) -> None:
        self._negatives: list[Instance] = []
        self._latest: VersionSpace[H] | None = None
        self.generalized_at: list[int] = []  # the numbers of the examples that moved S
        super().__init__(space, _ordered(space).version_space(space.most_specific, self._negatives))

    # A version space keeps its workings. Callers get copies, or the history would keep every step's.
    @property
    def version_space(self) -> VersionSpace[H]:
        if self._latest is None:
            self._latest = copy(self._results[-1])
        return self._latest

    def step(self, number: int) -> Step[VersionSpace[H]]:
        step = super().step(number)
        return replace(step, result=copy(step.result))

    def _update(self, result: VersionSpace[H], example: Example) -> VersionSpace[H]:
        self._latest = None
        if not result:
            return result
        (s,) = result.S
        instance, positive = example
        if positive:
            if s.covers(instance):
                return result
            s = self.space.generalize(s, instance)
            if any(map(s.covers, self._negatives)):
                return ListedVersionSpace(self.space, [])
            self.generalized_at.append(len(self.examples) + 1)
        else:
            if s.covers(instance):
                return ListedVersionSpace(self.space, [])
            self._negatives.append(instance)
        return self.space.version_space(s, self._negatives)

    def trace(self) -> Iterator[Step[VersionSpace[H]]]:
        """Steps that change nothing share a version space, so that G and the size are worked out once."""
        result = None
        for step in super().trace():
            if not (isinstance(result, BoundedVersionSpace) and result.is_known_to_survive(step.example)):
                result = step.result
            yield Step(step.number, step.example, result)

    def _suspects(self) -> list[int]:
        last = self.examples[self._numbers[-1] - 1]
        if not last.positive:
            return self.generalized_at.copy()
        s = self.space.generalize(self._results[-2].S[0], last.instance)
        covered = next(n for n, (x, positive) in enumerate(self.examples, 1) if not positive and s.covers(x))
        return sorted([*self.generalized_at, covered])

    def _some_hypothesis_fits(self, examples: list[Example]) -> bool:
        return FindS(self.space).learn_all(examples).hypothesis.is_consistent(examples)


def _ordered(space: OrderedSpace[H]) -> OrderedSpace[H]:
    if not isinstance(space, OrderedSpace):
        raise TypeError(
            f"This learner needs an OrderedSpace, such as Conjunctions, not {type(space).__name__}. "
            "ListThenEliminate takes any finite space."
        )
    return space
