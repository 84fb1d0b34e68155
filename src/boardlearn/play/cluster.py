"""Workers on an existing Dask cluster."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from importlib import metadata
from typing import Any, Self, TypeVar

from boardlearn.play.packing import pack, unpack
from boardlearn.search.clock import tick

T = TypeVar("T")
R = TypeVar("R")

SECONDS_TO_CONNECT = 5
SECONDS_BETWEEN_TICKS = 0.25


class Cluster:
    """The workers of a Dask scheduler, given by its address or by a client of it.

    Use it in a `with` block, or `close()` it. A client that was given stays open.
    """

    def __init__(self, address: Any) -> None:
        try:
            from distributed import Client
        except ModuleNotFoundError:
            raise ValueError("A cluster needs Dask: install boardlearn with its dask extra.") from None
        self._owns_client = not isinstance(address, Client)
        if self._owns_client and not (isinstance(address, str) and address.strip()):
            raise ValueError("A cluster needs its scheduler's address, such as tcp://127.0.0.1:8786.")
        self.address = address if self._owns_client else address.scheduler.address
        self._version = _own_version()
        try:
            self._client: Any = address
            if self._owns_client:
                self._client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from None
        try:
            self.count = self._count_threads()
        except BaseException:
            self.close()
            raise

    def _count_threads(self) -> int:
        def installed() -> str | None:  # local, so it is pickled by value: a worker may lack boardlearn
            from importlib import metadata

            return next((found.version for found in metadata.distributions(name="boardlearn")), None)

        try:
            self._client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
        except TimeoutError:
            raise ConnectionError(f"The Dask scheduler at {self.address} has no workers.") from None
        for worker, version in self._client.run(installed).items():
            _require_version(f"The worker at {worker}", version, self._version)
        return int(sum(self._client.nthreads().values()))

    def map(self, function: Callable[[Any, T], R], shared: object, parts: Sequence[T]) -> Iterator[R]:
        from distributed import KilledWorker

        try:
            # As a task's result, `shared` goes to each worker once, and is made again if its holder is lost.
            packed = self._client.submit(bytes, pack(shared), pure=False)
            run = functools.partial(_run, self._version, function)
            futures = [self._client.submit(run, packed, part, pure=False) for part in parts]
            try:
                yield from map(_result, futures)
            finally:
                if unfinished := [future for future in futures if not future.done()]:
                    self._client.cancel(unfinished)
        except (CancelledError, KilledWorker) as error:
            raise ConnectionError(f"The Dask cluster at {self.address} has failed: {error}") from None

    def close(self) -> None:
        if self._owns_client:
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _result(future: Any) -> Any:
    """A future's unpacked result. It waits in short spells, so that a run's time limit is noticed."""
    while True:
        with contextlib.suppress(TimeoutError):
            return unpack(future.result(timeout=SECONDS_BETWEEN_TICKS))
        tick()


def _require_version(who: str, theirs: str | None, ours: str) -> None:
    if theirs != ours:
        installed = f"boardlearn {theirs}" if theirs else "no boardlearn"
        raise ValueError(f"{who} has {installed}, and needs {ours}.")


@functools.cache
def _own_version() -> str:
    return metadata.version("boardlearn")


def _run(version: str, function: Callable[[Any, T], object], packed: bytes, part: T) -> bytes:
    _require_version("A worker that joined later", _own_version(), version)
    return pack(function(unpack(packed), part))
