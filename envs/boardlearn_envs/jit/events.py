"""Noticing when Numba compiles, or loads what it compiled before."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event


class Stopwatch(event.Listener):
    """Times a `with` block, less the time in which any thread was compiling."""

    def __init__(self) -> None:
        self.seconds, self._depth, self._since = 0.0, 0, 0.0

    def __enter__(self) -> "Stopwatch":
        event.register("numba:compiler_lock", self)
        self._since = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compiler_lock", self)
        self.on_start(None)

    def on_start(self, _: object) -> None:
        if self._depth == 0:
            self.seconds += time.perf_counter() - self._since
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth -= 1
        self._since = time.perf_counter()


class _Once(event.Listener):
    def __init__(self, action: Callable[[], object]) -> None:
        self.pending = [action]

    def on_start(self, _: object) -> None:
        if self.pending:
            self.pending.pop()()

    def on_end(self, _: object) -> None:
        """Only the start matters."""


@contextmanager
def on_first_compile(action: Callable[[], object]) -> Iterator[None]:
    with event.install_listener("numba:compile", _Once(action)):
        yield
