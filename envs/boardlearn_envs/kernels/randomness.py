"""Random numbers for compiled code (SplitMix64).

Every game has a stream of its own, made from a key and the game's number, so that no result depends on
which worker played it.
"""

import functools
import hashlib
import operator
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Protocol

import numpy as np
from numba import int64
from numpy.typing import NDArray

from boardlearn_jit import inline, stack_space
from boardlearn_jit.bits import as_word, shift_down

Stream = NDArray[np.int64]  # one word

_GAMMA, _MIX_1, _MIX_2 = (n - 2**64 for n in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))

new_stream = stack_space(int64)
"""`new_stream(1)`: room for a stream, until the caller returns."""


@functools.lru_cache(typed=True)  # every round asks for the same few
def key_for(seed: int, purpose: str) -> int:
    """The key for one use of a seed. The keys for different purposes are unrelated."""
    digest = hashlib.sha256(f"{operator.index(seed)} {purpose}".encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


@inline
def scramble(word: int, by: int = _MIX_1) -> int:
    """`word * by`, wrapping round. It is unsigned, since LLVM may assume that a signed one never wraps."""
    return as_word(np.uint64(word) * np.uint64(by))


@inline
def mix(word: int) -> int:
    """A word in which every bit depends on every bit of this one."""
    word = scramble(word ^ shift_down(word, 30))
    word = scramble(word ^ shift_down(word, 27), _MIX_2)
    return word ^ shift_down(word, 31)


@inline
def restart(stream: Stream, key: int, number: int) -> None:
    stream[0] = mix(key ^ mix(number))


@inline
def _draw(stream: Stream) -> int:
    """32 random bits."""
    stream[0] = np.uint64(stream[0]) + np.uint64(_GAMMA)  # unsigned, since a signed sum must not overflow
    return shift_down(mix(stream[0]), 32)


@inline
def below(stream: Stream, limit: int) -> int:
    """A random integer from 0 to `limit` − 1."""
    return (_draw(stream) * limit) >> 32


@inline
def uniform(stream: Stream) -> float:
    """A random float that is at least 0 and below 1."""
    return _draw(stream) / 2.0**32


class Random(Protocol):
    """Python's `random.Random`, or one of NumPy's generators."""

    def random(self) -> float: ...


def drawn(chances: Sequence[float], rng: Random) -> int:
    """A roll's number, drawn by these chances. This one is for plain Python, and not for kernels."""
    totals = list(accumulate(chances))
    return bisect(totals, rng.random() * totals[-1])
