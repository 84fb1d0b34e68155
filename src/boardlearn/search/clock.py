"""How a long search is stopped. Every so often it asks Python for the time, and Python may raise instead."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from numba import int64

from boardlearn_jit import Interface, inline
from boardlearn_jit.events import Stopwatch

_CLOCK = Interface(int64)
_call_python = _CLOCK.call_python
_conditions: ContextVar[tuple[Callable[[], bool], ...]] = ContextVar("conditions", default=())


class StoppedError(Exception):
    """The condition of an enclosing `stop_when` came true."""


@contextmanager
def stop_when(condition: Callable[[], bool]) -> Iterator[None]:
    """In this block, and on this thread, searches raise StoppedError soon after the condition holds."""
    token = _conditions.set((*_conditions.get(), condition))
    try:
        yield
    finally:
        _conditions.reset(token)


@contextmanager
def time_limit(seconds: float) -> Iterator[Stopwatch]:
    """Stops searches once the block has run for so long, not counting any time spent compiling."""
    with Stopwatch() as watch, stop_when(lambda: watch.seconds > seconds):
        yield watch


def tick() -> int:
    """The time in nanoseconds. Raises StoppedError if a `stop_when` condition holds.

    Compiled code ignores Ctrl-C, so this call back into Python is also what lets Ctrl-C stop a search.
    """
    if any(condition() for condition in _conditions.get()):
        raise StoppedError
    return time.perf_counter_ns()


CLOCK_ADDRESS = id(tick)


@inline
def read_clock(address: int) -> int:
    nanoseconds: int = _call_python(address, ())
    return nanoseconds


@inline
def read_clock_at_times(address: int, count: int) -> None:
    """Reads the clock once in 4,096 values of `count`, so that a long loop can be stopped."""
    if count & 0xFFF == 0:
        read_clock(address)
