"""Making sure that Ctrl-C ends a command."""

import os
import signal
import socket
import sys
import threading
import time

INTERRUPTED = 130  # the exit status that shells expect
SECONDS_TO_TIDY_UP = 2.0


def exit_soon_after_ctrl_c() -> None:
    """Starts a thread that ends the process if it is still running shortly after Ctrl-C.

    Python handles Ctrl-C only between its own steps, not inside a large matrix product or the compiler. Files
    are written atomically, so none is left half done.
    """
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())

    def wait() -> None:
        while listener.recv(1)[0] != signal.SIGINT:
            pass
        sys.unraisablehook = lambda _: None  # a Ctrl-C inside a callback from C would print a traceback
        time.sleep(SECONDS_TO_TIDY_UP)
        os._exit(INTERRUPTED)

    threading.Thread(target=wait, daemon=True).start()
