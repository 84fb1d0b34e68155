"""Worker processes, for a game whose rules run as Python: threads would only take turns at the GIL."""

import functools
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from boardlearn.play.packing import pack, unpack
from boardlearn.play.workers import SECONDS_BETWEEN_LOOKS, Threads
from boardlearn.search.clock import StoppedError, stop_when, tick, time_limit
from boardlearn_envs import Game

R = TypeVar("R")

# How long a game is played before processes are started for it, since they take some seconds to start.
SECONDS_ALONE = 1.0

_first_played: dict[Game, float] = {}
_stop: Any = None  # in a helper's process: the event that tells it to stop


class _Helper:
    """A process, which one thread at a time hands work to."""

    def __init__(self) -> None:
        from loky import ProcessPoolExecutor
        from loky.backend import get_context

        self._stop, self._lock = get_context().Event(), threading.Lock()
        self._process = ProcessPoolExecutor(1, initializer=_begin, initargs=(self._stop, os.getpid()))
        self._rehearsals: dict[Game, Future[None]] = {}

    def is_ready(self, game: Game, job: Callable[[], object]) -> bool:
        """Whether the process has warmed up for this game.

        The first call sends it `job` as a rehearsal, whose result is dropped, so that it imports and
        compiles.
        """
        if game not in self._rehearsals:
            self._rehearsals[game] = Future()  # never done, in case the game cannot be pickled
            self._rehearsals[game] = self._process.submit(_rehearse, pack(job))
        return self._rehearsals[game].done() and not self._rehearsals[game].exception()

    def run(self, job: Callable[[], R]) -> R:
        with self._lock:
            self._stop.clear()
            future = self._process.submit(_run, pack(job))
            while not wait([future], SECONDS_BETWEEN_LOOKS).done:
                try:
                    tick()
                except StoppedError:
                    self._stop.set()
        if future.exception():
            tick()
            # Run the job again here, where its error can name the user's file. Pickled code cannot.
            return job()
        return unpack(future.result())  # type: ignore[no-any-return]


@functools.cache
def _helper(number: int, process: int) -> _Helper:
    return _Helper()


class Processes(Threads):
    """Threads that each hand their work to a process, except the calling thread, which does its own.

    A thread takes no work until its process is ready.
    """

    def __init__(self, count: int, game: Game) -> None:
        super().__init__(count)
        self.game = game

    def helper(self, number: int, job: Callable[[], object]) -> Callable[[Callable[[], R]], R] | None:
        if time.perf_counter() - _first_played.setdefault(self.game, time.perf_counter()) < SECONDS_ALONE:
            return None
        helper = _helper(number, os.getpid())
        return helper.run if helper.is_ready(self.game, job) else None


def _begin(stop: Any, parent: int) -> None:
    global _stop
    _stop = stop
    follow(parent)


def follow(parent: int) -> None:
    """Makes this process and its descendants end when `parent` does, however that ends, and not before.

    `parent` need not be the direct parent: in a virtual environment on Windows, a launcher stands between.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent sees to Ctrl-C

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            followed = psutil.Process(parent)
            while followed.is_running() and followed.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        kill_with_descendants(psutil.Process())
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def keep_descendants_together() -> None:
    """Starts a process group, by which `kill_with_descendants` finds even those whose parents have ended."""
    if sys.platform != "win32":
        os.setsid()


def kill_with_descendants(process: psutil.Process) -> None:
    """Kills a process, its descendants, and any process group that it leads."""
    family = [process]
    with suppress(psutil.Error):
        family += process.children(recursive=True)
    for member in family:
        if member.pid != os.getpid():  # this process must live to kill the rest
            with suppress(psutil.Error):
                member.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


def _rehearse(job: bytes) -> None:
    ready = unpack(job)
    with suppress(StoppedError), time_limit(SECONDS_BETWEEN_LOOKS):
        ready()


def _run(job: bytes) -> bytes:
    with stop_when(_stop.is_set):
        return pack(unpack(job)())
