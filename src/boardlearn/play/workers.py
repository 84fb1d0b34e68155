"""Where games are played."""

import functools
import operator
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, SupportsIndex, TypeVar

import numba

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 1024


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def map(self, function: Callable[[Any, T], R], shared: object, parts: Sequence[T]) -> list[R]:
        """`function(shared, part)` for each part, in order."""


class Threads:
    """Threads in this process. Kernels release the GIL, so each keeps a core busy."""

    def __init__(self, count: int | None = None) -> None:
        self.count: int = numba.config.NUMBA_DEFAULT_NUM_THREADS if count is None else count  # type: ignore[attr-defined]
        if not 1 <= self.count <= MAX_THREADS:
            raise ValueError(f"workers must be from 1 to {MAX_THREADS}, not {count}.")

    def map(self, function: Callable[[Any, T], R], shared: object, parts: Sequence[T]) -> list[R]:
        each = map if self.count == 1 or len(parts) == 1 else _pool(self.count, os.getpid()).map
        return list(each(functools.partial(function, shared), parts))


@functools.cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Threads are kept between rounds, but do not survive a fork."""
    return ThreadPoolExecutor(count)


def workers_for(workers: Workers | int | None) -> Workers:
    """A number means that many threads, and None one for each core."""
    if workers is None:
        return Threads()
    return Threads(operator.index(workers)) if isinstance(workers, SupportsIndex) else workers
