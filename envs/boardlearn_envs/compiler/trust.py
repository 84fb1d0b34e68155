"""A switch by which Python takes over from a user's machine code."""

import warnings
from collections.abc import Callable

import numpy as np

from boardlearn_envs.compiler.dependencies import Dependencies
from boardlearn_jit import inline, words_at


class Trust:
    """Whether a user's machine code may still be used.

    Its constants are built in, so it is right only while they keep their values.
    """

    def __init__(self, subject: str, dependencies: Dependencies) -> None:
        self.subject, self.dependencies = subject, dependencies
        self.is_stale = False
        """Whether the code, or anything that it reads, has been changed since it was compiled."""
        self._switch = np.zeros(1, np.int64)

    @property
    def holds(self) -> bool:
        return bool(self._switch[0])

    def for_kernels(self) -> Callable[[], bool]:
        """A function by which kernels read `holds`."""
        address = self._switch.ctypes.data
        return inline(lambda: words_at(address, 1)[0] != 0)

    def grant(self) -> None:
        self._switch[0] = 1

    def withdraw(self, cause: str) -> None:
        if self.holds:
            self._switch[0] = 0
            warnings.warn(
                f"{self.subject} runs as Python from here on, which is slower: {cause}.", stacklevel=2
            )

    def notice_changes(self) -> bool:
        """Whether a dependency has changed since the last call. If one has, Python takes over."""
        if name := self.dependencies.changed():
            self.dependencies.accept_changes()
            self.is_stale = True
            self.withdraw(f"{name} has changed since it was compiled")
        return bool(name)

    def is_out_of_date(self) -> bool:
        """Whether a dependency has changed since compiling. It gives no warning: the caller recompiles."""
        return self.is_stale or self.dependencies.changed() is not None
