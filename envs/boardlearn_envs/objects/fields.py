"""An object's attributes as runs of words. One can be kept so if its shape never changes."""

import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from numbers import Integral, Real
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boardlearn_envs.states import States
from boardlearn_envs.symbols import LAST, LONGEST, NONE, item_of, word_of

DTYPES = [np.dtype(code) for code in ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8")]
MOST_BITS = 512  # that are kept of an integer too large for a word
Level = Any
"""What holds an attribute's items at one depth: list, tuple, str, an array's dtype or a dict's keys."""


@dataclass(frozen=True)
class Field:
    name: str
    word: int
    """Where it begins in a state."""
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    levels: tuple[Level, ...] = ()
    is_bits: bool = False
    """Whether its last axis is the lowest bits of an integer, from which that cannot be made again."""
    may_be_none: bool = False
    """Whether it is None on some boards. All its words are then NONE."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def end(self) -> int:
        return self.word - (-self.size * self.dtype.itemsize // 8)

    def view(self, states: States) -> NDArray[Any]:
        """Its numbers in each state."""
        words = np.ascontiguousarray(states[:, self.word : self.end])
        return words.view(self.dtype)[:, : self.size].reshape(len(states), *self.shape)

    @cached_property
    def is_array(self) -> bool:
        return _is_array(self.levels)

    @cached_property
    def _struct(self) -> struct.Struct:
        code = {"b": "?", "i": "q", "f": "d"}[self.dtype.kind]
        return struct.Struct(f"={self.size}{code}{-self.size * self.dtype.itemsize % 8}x")

    def pack(self, value: Any) -> bytes:
        """Raises an error if the value has not this form."""
        if self.is_array:
            if (value.shape, value.dtype) != (self.shape, self.dtype):
                raise ValueError
            return bytes(value.tobytes().ljust(8 * (self.end - self.word), b"\0"))
        if value is None and self.may_be_none:
            return self._struct.pack(*[NONE] * self.size)
        items: Iterable[Any] = [value]
        for level in self.levels:
            items = chain.from_iterable(map(dict.values, items) if isinstance(level, tuple) else items)
        if self.is_bits:
            items = [(int(item) >> bit) & 1 for item in items for bit in range(self.shape[-1])]
        return self._struct.pack(*(map(word_of, items) if self.dtype.kind == "i" else items))

    def unpack(self, state: Any) -> Any:
        """A new value, from a state's bytes."""
        if self.is_array:
            return np.ndarray(self.shape, self.dtype, state, 8 * self.word).copy()
        numbers = self._struct.unpack_from(state, 8 * self.word)
        if self.may_be_none and numbers[0] == NONE:
            return None
        items: list[Any] = list(map(item_of, numbers) if self.dtype.kind == "i" else numbers)
        for level, length in zip(self.levels[::-1], self.shape[::-1], strict=True):
            items = [_held(level, items[first : first + length]) for first in range(0, len(items), length)]
        return items[0]


def _is_array(levels: Sequence[Level]) -> bool:
    return bool(levels) and isinstance(levels[0], np.dtype) and levels[0] in DTYPES


def _held(level: Level, items: list[Any]) -> Any:
    if level is list:
        return items
    if isinstance(level, tuple):
        return dict(zip(level, items, strict=True))
    return tuple(items) if level is tuple else "".join(items) if level is str else np.array(items, level)


def _level_of(value: Any) -> Level | None:
    if isinstance(value, np.ndarray) and value.ndim:
        return value.dtype
    if type(value) is dict:
        return tuple(value)
    is_long = isinstance(value, str) and len(value) > LONGEST
    return str if is_long else type(value) if type(value) in (list, tuple) else None


def field_of(name: str, word: int, values: Sequence[Any]) -> Field | None:
    """The field that can hold all these values of an attribute, if there is one."""
    if 0 < len(given := [value for value in values if value is not None]) < len(values):
        field = field_of(name, word, [int(value) if isinstance(value, bool) else value for value in given])
        can_be_marked = field and not field.is_array and field.dtype.kind == "i"
        return replace(field, may_be_none=True) if field and can_be_marked else None
    levels: list[Level] = []
    shape: list[int] = []
    while True:
        forms = {(repr(level), len(x)) if (level := _level_of(x)) is not None else None for x in values}
        if forms == {None}:
            break
        if len(forms) > 1 or not len(values[0]):
            return None
        levels.append(_level_of(values[0]))
        shape.append(len(values[0]))
        if _is_array(levels):
            is_regular = len({value.shape for value in values}) == 1 and values[0].size
            return Field(name, word, levels[0], values[0].shape, tuple(levels)) if is_regular else None
        values = [item for value in values for item in (value.values() if type(value) is dict else value)]

    kinds = set(map(type, values))

    def made(code: str, *bits: int) -> Field:
        return Field(
            name,
            word,
            np.dtype(code),
            (*shape, *bits),
            tuple(levels),
            bool(bits),
            kinds == {NoneType} and not shape,
        )

    if kinds <= {bool, np.bool_}:
        return made("?")
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        if not all(issubclass(kind, Integral | np.bool_) for kind in kinds):
            return made("f8")
        if not LAST < min(values) <= max(values) < 2**63:
            return made("?", min(max(int(value).bit_length() for value in values), MOST_BITS))
    try:
        return made("i8") if all(word_of(value) < 2**63 for value in set(values)) else None
    except (TypeError, ValueError):
        return None
