"""A round: a batch of games played with one Ṽ."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boardlearn_envs.kernels.randomness import key_for


@dataclass(frozen=True)
class Round:
    """A batch of games. The seed and their numbers fix all its randomness, so it can be replayed anywhere."""

    size: int
    first: int = 0
    """The number of games played before it."""
    seed: int = 0

    @property
    def end(self) -> int:
        return self.first + self.size

    def __str__(self) -> str:
        return f"game {self.end:,}" if self.size == 1 else f"games {self.first + 1:,}–{self.end:,}"

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(key_for(self.seed, f"round {self.first}"))


def rounds(
    games: int | None, size: int | Callable[[int], int] = 128, *, seed: int = 0, first: int = 0
) -> Iterator[Round]:
    """Rounds until `games` have been played, or for ever. `size` may be a function of the games so far.

    Games left over join the last round, because a batch learner would forget everything for a tiny one.
    """
    while games is None or first < games:
        count = size(first) if callable(size) else size
        if count < 1:
            raise ValueError(f"A round needs at least one game, not {count}.")
        if games is not None and first + 2 * count > games:
            count = games - first
        round_ = Round(count, first, seed)
        yield round_
        first = round_.end
