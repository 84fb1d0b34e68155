"""A background process that fills the cache during a first run, for a later `explain` or `lesson`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def compiling_ahead(workers: int) -> Iterator[None]:
    """Starts the background process when a kernel is first missing from the cache, and kills it on exit.

    With only one core or one worker, it is never started.
    """
    from boardlearn.play.workers import Threads
    from boardlearn_jit.events import on_first_compile

    def start() -> None:
        command, quiet = [sys.executable, "-P", "-m", __name__, str(os.getpid())], subprocess.DEVNULL
        lowest = getattr(subprocess, "IDLE_PRIORITY_CLASS", 0)
        process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, creationflags=lowest)
        stack.callback(process.wait)
        stack.callback(process.kill)

    with ExitStack() as stack:
        if min(workers, Threads().count) > 1:
            stack.enter_context(on_first_compile(start, to_keep=True))
        yield


if __name__ == "__main__":
    import gc

    gc.disable()
    if hasattr(os, "nice"):
        os.nice(19)

    import boardlearn as bl
    from boardlearn.play.processes import follow

    follow(int(sys.argv[1]))
    bl.explain("pretrained@100nodes")
    bl.work_through()
