import threading
import time

import pytest

from boardlearn.play.workers import Threads
from boardlearn.search.clock import tick

PATIENCE = 30  # seconds, before a test gives up on another thread


@pytest.mark.parametrize("count", [2, 3, 8])
def test_so_many_threads_work_at_once_and_the_callers_is_one(count):
    everyone = threading.Barrier(count, timeout=PATIENCE)

    def meet(shared, part):
        everyone.wait()
        return shared + part, threading.get_ident()

    sums, threads = zip(*Threads(count).map(meet, 100, range(count)), strict=True)
    assert sums == tuple(range(100, 100 + count))
    assert len(set(threads)) == count
    assert threading.get_ident() in threads


@pytest.mark.parametrize("kind", [ValueError, SystemExit])
def test_an_error_is_raised_in_its_turn_though_it_came_sooner(kind):
    failed = threading.Event()

    def work(_, part):
        if part == 0:
            return failed.wait(PATIENCE)
        failed.set()
        raise kind(part)

    results = Threads(2).map(work, None, range(4))
    assert next(results) is True
    with pytest.raises(kind, match="1"):
        next(results)


def test_ctrl_c_stops_the_other_threads_and_no_further_part_begins():
    caller, begun = threading.get_ident(), []
    busy, stopped = threading.Event(), threading.Event()

    def work(_, part):
        begun.append(part)
        if threading.get_ident() == caller:
            busy.wait(PATIENCE)
            raise KeyboardInterrupt
        busy.set()
        try:
            for _ in range(100 * PATIENCE):
                tick()
                time.sleep(0.01)
        finally:
            stopped.set()

    with pytest.raises(KeyboardInterrupt):
        list(Threads(2).map(work, None, range(50)))
    assert stopped.wait(PATIENCE / 2)
    assert list(Threads(2).map(pow, 2, range(3))) == [1, 2, 4]
    assert sorted(begun) == [0, 1]
