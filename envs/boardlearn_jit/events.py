"""Noticing when Numba compiles, or loads what it compiled before."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event

from boardlearn_jit.cache import MendingCache


class Stopwatch(event.Listener):
    """Times a `with` block, less the time in which any thread was compiling."""

    def __init__(self) -> None:
        self._earlier, self._since, self._pauses, self._lock = 0.0, 0.0, 1, threading.Lock()

    @property
    def seconds(self) -> float:
        with self._lock:
            if self._pauses:
                return self._earlier
            return self._earlier + time.perf_counter() - self._since

    def __enter__(self) -> "Stopwatch":
        event.register("numba:compiler_lock", self)
        self.on_end(None)
        return self

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compiler_lock", self)
        self.on_start(None)

    def on_start(self, _: object) -> None:
        with self._lock:
            if not self._pauses:
                self._earlier += time.perf_counter() - self._since
            self._pauses += 1

    def on_end(self, _: object) -> None:
        with self._lock:
            self._pauses, self._since = max(self._pauses - 1, 0), time.perf_counter()


class _Once(event.Listener):
    def __init__(self, action: Callable[[], object], to_keep: bool) -> None:
        self.pending, self.to_keep = [action], to_keep

    def on_start(self, start: Any) -> None:
        if self.pending and (isinstance(start.data["dispatcher"]._cache, MendingCache) or not self.to_keep):
            self.pending.pop()()

    def on_end(self, _: object) -> None:
        """Only the start matters."""


def on_first_compile(action: Callable[[], object], *, to_keep: bool = False) -> AbstractContextManager[Any]:
    """A context that calls `action` when Numba first compiles. With `to_keep`, only cached kernels count."""
    return event.install_listener("numba:compile", _Once(action, to_keep))
