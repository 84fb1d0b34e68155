"""Searching for the sets of constraints that exclude every negative example.

A set of negatives is the bits of an int. The searches branch as Candidate-Elimination does: take a negative
that is still covered, and try each constraint that excludes it. But they go depth first, and no branch may
use the constraints that earlier branches tried, so each set is reached once and no interim G is ever held.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from boardlearn.concept.spaces import Budget, LimitError

BITS_PER_STEP = 8192  # an operation on so many bits takes about as long as a step of Python
MAX_TABULATED = 20  # constraints, for a table of every set of them


class Option(NamedTuple):
    """A constraint that a hypothesis may yet take on, and the negatives that it excludes."""

    number: int
    attribute: int
    excludes: int


class Index:
    """Negative examples, as the `allowed` constraints see them."""

    def __init__(
        self, instances: Sequence[Sequence[str]], allowed: Sequence[tuple[int, str]], budget: Budget
    ) -> None:
        budget.spend(len(allowed) * len(instances) // 50)
        columns = {i: np.array([x[i] for x in instances], dtype=object) for i in {i for i, _ in allowed}}
        excluded = np.zeros((len(instances), len(allowed) + 1), dtype=bool)  # one spare, so never no columns
        for number, (attribute, value) in enumerate(allowed):
            excluded[:, number] = columns[attribute] != value
        # Negatives that look alike count once. The nearest miss leaves the fewest choices, so it gets the
        # highest bit and is taken first. Nothing of the examples' own order remains.
        packed = np.packbits(excluded, axis=1)
        excluded = excluded[np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1]]
        excluded = excluded[np.argsort(-excluded.sum(axis=1), kind="stable")]
        self._excluded = excluded[:, :-1]
        self.all = (1 << len(excluded)) - 1
        self.options = []
        for number, (attribute, _) in enumerate(allowed):
            bits = np.packbits(excluded[:, number], bitorder="little").tobytes()
            self.options.append(Option(number, attribute, int.from_bytes(bits, "little")))

    @cached_property
    def subset_counts(self) -> NDArray[np.int32]:
        """For every set of the constraints, as bits: how many of its subsets exclude all the negatives."""
        bits = 1 << np.arange(len(self.options))
        counts = np.ones(1 << len(bits), dtype=np.int32)
        counts[~self._excluded @ bits] = 0  # the constraints that a negative satisfies fail to exclude it,
        for bit in bits:
            halves = counts.reshape(-1, 2, bit)
            halves[:, 0] &= halves[:, 1]  # and so do any fewer of them
        for bit in bits:
            halves = counts.reshape(-1, 2, bit)
            halves[:, 1] += halves[:, 0]
        return counts


def _spend(budget: Budget, operations: int, covered: int) -> None:
    budget.spend((operations + 8) * (1 + covered.bit_length() // BITS_PER_STEP))


def _branches(options: list[Option], covered: int, budget: Budget) -> Iterator[tuple[Option, list[Option]]]:
    """Each option that excludes the nearest covered negative, with the options that stay open after it."""
    nearest = covered.bit_length() - 1
    for option in [option for option in options if (option.excludes >> nearest) & 1]:
        budget.spend(len(options) // 4)
        options = [other for other in options if other is not option]
        yield option, [other for other in options if other.attribute != option.attribute]


def minimal_sets(options: list[Option], covered: int, budget: Budget) -> Iterator[tuple[Option, ...]]:
    """The sets from which no constraint can be dropped: the members of G (Murakami and Uno's MMCS)."""
    # `alone` has, for each chosen constraint, the negatives that no other chosen one excludes.
    stack: list[tuple[tuple[Option, ...], list[int], list[Option], int]] = [((), [], options, covered)]
    while stack:
        chosen, alone, options, covered = stack.pop()
        if not covered:
            yield chosen
            continue
        for option, rest in _branches(options, covered, budget):
            _spend(budget, len(alone), option.excludes)
            kept = ~option.excludes
            still_alone = [negatives & kept for negatives in alone]
            if all(still_alone):
                still_alone.append(covered & option.excludes)
                stack.append(((*chosen, option), still_alone, rest, covered & kept))


def every_set(options: list[Option], covered: int) -> Iterator[tuple[Option, ...]]:
    """Every set that excludes the `covered` negatives, one at a time."""
    stack: list[tuple[tuple[Option, ...], list[Option], int]] = [((), options, covered)]
    while stack:
        chosen, options, covered = stack.pop()
        if covered:
            for option, rest in _branches(options, covered, Budget("Listing the members")):
                stack.append(((*chosen, option), rest, covered & ~option.excludes))
        else:
            choices = [[(), *zip(group)] for _, group in groupby(options, lambda option: option.attribute)]
            yield from (sum(extra, chosen) for extra in product(*choices))


def count_sets(options: list[Option], covered: int, budget: Budget) -> int:
    """How many sets exclude the `covered` negatives, with at most one constraint on each attribute."""
    known: dict[tuple[tuple[int, ...], int], int] = {}

    def count(options: list[Option], covered: int) -> int:
        _spend(budget, 3 * len(options), covered)
        total = 1
        for group, negatives in _independent_groups(options, covered):
            if not negatives:
                total *= math.prod(n + 1 for n in Counter(option.attribute for option in group).values())
                continue
            key = tuple(option.number for option in group), negatives
            if key not in known:
                branches = _branches(group, negatives, budget)
                known[key] = sum(count(rest, negatives & ~option.excludes) for option, rest in branches)
            total *= known[key]
            if not total:
                break
        return total

    try:
        return count(options, covered)
    except RecursionError:
        raise LimitError(f"{budget.task} goes past the limit on the depth of a search.") from None


def _independent_groups(options: list[Option], covered: int) -> list[tuple[list[Option], int]]:
    """Groups of options, with their negatives, that share no attribute or negative: counts multiply."""
    reach: dict[int, int] = {}
    for option in options:
        reach[option.attribute] = reach.get(option.attribute, 0) | (option.excludes & covered)
    parts: list[int] = []
    for negatives in filter(None, reach.values()):
        apart = [part for part in parts if not part & negatives]
        for part in parts:
            if part & negatives:
                negatives |= part
        parts = [*apart, negatives]
    if sum(parts) != covered:
        return [([], covered)]  # some negative is beyond every option
    idle = [option for option in options if not reach[option.attribute]]
    groups = [([option for option in options if reach[option.attribute] & part], part) for part in parts]
    return [(idle, 0), *groups]
