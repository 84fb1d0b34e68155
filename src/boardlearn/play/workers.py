"""Workers, on which games are played: their protocol, and threads."""

import functools
import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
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
    """The calling thread, and others in this process. Kernels release the GIL, so each keeps a core busy."""

    def __init__(self, count: int | None = None) -> None:
        self.count: int = numba.config.NUMBA_DEFAULT_NUM_THREADS if count is None else count  # type: ignore[attr-defined]
        if not 1 <= self.count <= MAX_THREADS:
            raise ValueError(f"workers must be from 1 to {MAX_THREADS}, not {count}.")

    def map(self, function: Callable[[Any, T], R], shared: object, parts: Sequence[T]) -> Iterator[R]:
        if self.count == 1 or len(parts) == 1:
            yield from (function(shared, part) for part in parts)
            return
        futures, abandoned = [Future[R]() for _ in parts], threading.Event()
        waiting = deque(zip(futures, parts, strict=True))

        def work(until: Callable[[], bool], number: int = 0) -> None:
            while waiting and not until():
                run = self.helper(number, functools.partial(function, shared, parts[-1])) if number else _call
                if run is None:
                    abandoned.wait(SECONDS_BETWEEN_LOOKS)
                    continue
                try:
                    future, part = waiting.popleft()
                except IndexError:
                    return
                try:
                    future.set_result(run(functools.partial(function, shared, part)))
                except BaseException as error:  # raised in the parts' order, whatever the workers
                    future.set_exception(error)
                    if isinstance(error, KeyboardInterrupt):
                        raise

        try:
            with stop_when(abandoned.is_set):  # Ctrl-C reaches only the main thread
                for number in range(1, min(self.count, len(parts))):
                    pool = _pool(self.count - 1, os.getpid())
                    pool.submit(copy_context().run, work, abandoned.is_set, number)
            for future in futures:
                work(future.done)
                while not wait([future], SECONDS_BETWEEN_LOOKS).done:
                    pass  # a wait with no timeout may not notice Ctrl-C
                yield future.result()
        finally:
            abandoned.set()

    def helper(self, number: int, job: Callable[[], object]) -> Callable[[Callable[[], R]], R] | None:
        """The function by which thread `number` runs jobs like `job`, or None while it is not ready."""
        return _call


def _call(job: Callable[[], R]) -> R:
    return job()


@functools.cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """A pool that is kept between rounds. There is one for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(count)


def workers_for(workers: Workers | int | None) -> Workers:
    """Workers for a `workers=` argument. A number means that many threads, and None one for each core."""
    if isinstance(workers, Threads):  # the usual case, and far quicker to test than the protocols below
        return workers
    if workers is None or isinstance(workers, SupportsIndex):
        return Threads(None if workers is None else operator.index(workers))
    if not isinstance(workers, Workers):
        raise TypeError(
            f"workers must be a number of threads or a bl.Cluster, not {workers!r}. "
            "For Dask, give bl.Cluster(address) or bl.Cluster(client)."
        )
    return workers
