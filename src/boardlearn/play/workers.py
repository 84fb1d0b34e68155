"""Where games are played."""

import contextvars
import functools
import operator
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Protocol, SupportsIndex, TypeVar, runtime_checkable

import numba

from boardlearn.search.clock import stop_when

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 1024
SECONDS_BETWEEN_LOOKS = 0.1


@runtime_checkable
class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def map(self, function: Callable[[Any, T], R], shared: object, parts: Sequence[T]) -> Iterator[R]:
        """`function(shared, part)` for each part, in order. Closing the iterator stops the rest."""


class Threads:
    """Threads in this process. Kernels release the GIL, so each keeps a core busy."""

    def __init__(self, count: int | None = None) -> None:
        self.count: int = numba.config.NUMBA_DEFAULT_NUM_THREADS if count is None else count  # type: ignore[attr-defined]
        if not 1 <= self.count <= MAX_THREADS:
            raise ValueError(f"workers must be from 1 to {MAX_THREADS}, not {count}.")

    def map(self, function: Callable[[Any, T], R], shared: object, parts: Sequence[T]) -> Iterator[R]:
        if self.count == 1 or len(parts) == 1:
            yield from (function(shared, part) for part in parts)
            return
        abandoned = threading.Event()
        with stop_when(abandoned.is_set):  # Ctrl-C reaches only the main thread
            context = contextvars.copy_context()
        pool = _pool(self.count, os.getpid())
        futures = [pool.submit(context.copy().run, function, shared, part) for part in parts]
        try:
            for future in futures:
                while not wait([future], SECONDS_BETWEEN_LOOKS).done:
                    pass  # a wait with no end need not notice Ctrl-C
                yield future.result()
        finally:
            abandoned.set()
            for future in futures:
                future.cancel()


@functools.cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Threads are kept between rounds, but do not survive a fork."""
    return ThreadPoolExecutor(count)


def workers_for(workers: Workers | int | None) -> Workers:
    """A number means that many threads, and None one for each core."""
    if isinstance(workers, Threads):  # the usual case, and far quicker to see than the others
        return workers
    if workers is None or isinstance(workers, SupportsIndex):
        return Threads(None if workers is None else operator.index(workers))
    if not isinstance(workers, Workers):
        raise TypeError(
            f"workers must be a number of threads or a bl.Cluster, not {workers!r}. "
            "For Dask, give bl.Cluster(address) or bl.Cluster(client)."
        )
    return workers
