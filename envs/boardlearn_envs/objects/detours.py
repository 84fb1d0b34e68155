"""Objects that no state can hold. Each is remembered as the state before it and one step."""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from boardlearn_envs.kernels.states import Ints

HANDLE_SHIFT = 8  # A handle lies in the word that says if a roll is due, above its first byte.
ELSEWHERE = "This state was made in another process, or by another Game. Give its position's text."
Detour = tuple[bytes, int]
"""A state, and the code of a move or the number of a roll. After an empty state comes an origin's handle."""


def handle_in(row: bytes) -> int:
    return int.from_bytes(row[-23:-16], "little")


class Detours:
    """A handle is a hash of its detour, so every process gives an object the same one."""

    def __init__(self) -> None:
        self._kept: dict[int, Detour] = {}
        self._local = threading.local()

    def __bool__(self) -> bool:
        return bool(self._kept or getattr(self._local, "passing", None))

    def add(self, detour: Detour) -> int:
        digest = hashlib.blake2b(detour[0] + detour[1].to_bytes(8, signed=True), digest_size=7).digest()
        handle = int.from_bytes(digest) >> 1 or 1
        while (self._find(handle) or detour) != detour:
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
        """This thread's new detours last only for the block, unless it `learn`s them. A search makes many."""
        before, self._local.passing = getattr(self._local, "passing", None), {}
        self._local.passing |= before or {}
        try:
            yield
        finally:
            self._local.passing = before

    def leading_to(self, handles: Iterable[int], words: int) -> Ints:
        """A row for each detour that leads to these: its handle, its step, its state's size and its state."""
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
        for row in rows:
            self._kept[int(row[0])] = row[3:].tobytes()[: row[2]], int(row[1])
