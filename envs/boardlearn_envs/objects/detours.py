"""Objects that do not fit in a state.

Each is remembered as a detour: the state before it, and the move or roll that led from there. The object's
own state holds a handle, which is the key to that detour.
"""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from boardlearn_envs.kernels.states import Ints

HANDLE_SHIFT = 8  # A handle is kept in the upper seven bytes of the word that says whether a roll is due.
ELSEWHERE = "This state was made in another process, or by another Game. Give its position's text."
Detour = tuple[bytes, int]
"""A state, and a move's code or a roll's number. For an object set up by hand: b"" and its origin's key."""


def handle_in(row: bytes) -> int:
    """The handle of the detour that a state stands for, or 0 if the state holds its object itself."""
    return int.from_bytes(row[-23:-16], "little")


class Detours:
    """The detours by handle. A handle is a hash of its detour, so it is the same in every process."""

    def __init__(self) -> None:
        self._kept: dict[int, Detour] = {}
        self._local = threading.local()

    def __bool__(self) -> bool:
        return bool(self._kept or getattr(self._local, "passing", None))

    def add(self, detour: Detour) -> int:
        digest = hashlib.blake2b(detour[0] + detour[1].to_bytes(8, signed=True), digest_size=7).digest()
        handle = int.from_bytes(digest) >> 1 or 1
        while self._find(handle) not in (None, detour):  # another detour has the same hash
            handle += 1
        passing = getattr(self._local, "passing", None)
        (self._kept if passing is None else passing)[handle] = detour
        return handle

    def _find(self, handle: int) -> Detour | None:
        return self._kept.get(handle) or (getattr(self._local, "passing", None) or {}).get(handle)

    def __getitem__(self, handle: int) -> Detour:
        if not (detour := self._find(handle)):
            raise ValueError(ELSEWHERE)
        return detour

    @contextmanager
    def forgetting(self) -> Iterator[None]:
        """Forgets, after the block, the detours that this thread adds in it, since a search makes many.

        Those that are passed to `learn` are kept.
        """
        before = getattr(self._local, "passing", None)
        self._local.passing = dict(before or {})
        try:
            yield
        finally:
            self._local.passing = before

    def leading_to(self, handles: Iterable[int], words: int) -> Ints:
        """The detours with these handles, and all that they depend on.

        Each is a row: its handle, its step, the size of its state in bytes, and that state.
        """
        found: dict[int, Detour] = {}
        for handle in handles:
            while handle and handle not in found:
                found[handle] = self[handle]
                handle = handle_in(found[handle][0])
        rows = np.zeros((len(found), 3 + words), np.int64)
        for row, (handle, (state, step)) in zip(rows, found.items(), strict=True):
            row[: 3 + len(state) // 8] = handle, step, len(state), *np.frombuffer(state, np.int64)
        return rows

    def learn(self, rows: Ints) -> None:
        """Keeps the detours that `leading_to` gave."""
        for row in rows:
            self._kept[int(row[0])] = row[3:].tobytes()[: row[2]], int(row[1])
