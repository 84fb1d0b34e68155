"""A class's move, which is an integer or a tuple of integers, as the one word that kernels take.

The top bits hold the tuple's length, or 0 for an integer. Its items share the rest equally.
"""

import functools
import operator
from typing import Any

import numpy as np

from boardlearn_envs.core.move import Move
from boardlearn_jit import inline

BITS, LONGEST = 59, 12
_SEQUENCES = tuple, list, np.ndarray
Value = int | tuple[int, ...]


def packed(items: Any, length: int) -> int:
    """−1 if an item is too large."""
    width, code = BITS // len(items), length << BITS
    for place in range(len(items)):
        item = operator.index(items[place])
        if not -(1 << (width - 1)) <= item < 1 << (width - 1):
            return -1
        code |= (item & ((1 << width) - 1)) << (place * width)
    return code


@inline
def item_in(code: int, place: int, width: int) -> int:
    half = 1 << (width - 1)
    return (((code >> (place * width)) & (2 * half - 1)) ^ half) - half


def code_of(move: Any) -> int:
    """Raises a ValueError that ends the sentence "The move is …"."""
    return _code_of(True, *move) if isinstance(move, _SEQUENCES) else _code_of(False, move)


@functools.lru_cache(1 << 16, typed=True)  # 1.0 is no move, though it equals one
def _code_of(is_tuple: bool, *given: Any) -> int:
    try:
        items = list(map(operator.index, given))
    except TypeError:
        items = []
    if not 0 < len(items) <= LONGEST:
        raise ValueError(f"neither an integer nor a tuple of 1 to {LONGEST} integers")
    if (code := packed(items, len(items) * is_tuple)) < 0:
        raise ValueError(f"too large: each of its numbers must be below {1 << (BITS // len(items) - 1):,}")
    return code


@functools.lru_cache(1 << 16)
def value_of(code: int) -> Value:
    length = code >> BITS
    return tuple(item_in(code, place, BITS // length) for place in range(length)) or item_in(code, 0, BITS)


def text_of(code: int) -> str:
    value = value_of(code)
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


@functools.lru_cache(1 << 16)
def move_of(code: int) -> Move:
    return Move(text_of(code), code, value_of(code))


@inline
def order_of(state: Any, code: int) -> int:
    """Tuples sort by their length, and then as Python sorts them."""
    key = code >> BITS
    items = max(key, 1)
    for place in range(items):
        key = (key << BITS // items) + item_in(code, place, BITS // items)
    return key
