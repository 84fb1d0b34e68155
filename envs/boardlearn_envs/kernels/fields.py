"""An object's attributes, stored as words of a state. Trial games suggest their shapes and items' classes."""

import math
import operator
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from itertools import chain, repeat
from numbers import Integral, Real
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boardlearn_envs.kernels.states import States
from boardlearn_envs.kernels.symbols import LAST, LONGEST, NONE, item_of, word_of

DTYPES = [np.dtype(code) for code in ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8")]
_PLAIN = {"b": bool, "i": int, "f": float}  # the class that a word stands for, by its dtype's kind
MOST_BITS = 512  # of an integer too large for a word, only so many of the lowest are kept
Level = Any
"""What holds an attribute's items at one depth: list, tuple, str, an array's dtype or a dict's keys."""


@dataclass(frozen=True)
class Field:
    """Where and how one attribute is stored in a state."""

    name: str
    word: int
    """The index of the field's first word in a state."""
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    levels: tuple[Level, ...] = ()
    is_bits: bool = False
    """Whether the last axis holds the lowest bits of a huge integer, which cannot be rebuilt from them."""
    may_be_none: bool = False
    """Whether the attribute is None on some boards. All its words are then NONE."""
    kinds: tuple[type, ...] = ()
    """The classes that its items have. The plain ones, which a word stands for with no tag, come first."""
    tag_word: int | None = None
    """The word at which the tags begin: a byte for each item's class, where words cannot tell 1 from True."""

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def end(self) -> int:
        return self.word - (-self.size * self.dtype.itemsize // 8)

    def view(self, states: States) -> NDArray[Any]:
        """The field's numbers in each state, as an array of shape (states, *shape)."""
        words = np.ascontiguousarray(states[:, self.word : self.end])
        return words.view(self.dtype)[:, : self.size].reshape(len(states), *self.shape)

    @cached_property
    def is_array(self) -> bool:
        return _is_array(self.levels)

    @cached_property
    def _struct(self) -> struct.Struct:
        code = {"b": "?", "i": "q", "f": "d"}[self.dtype.kind]
        return struct.Struct(f"={self.size}{code}{-self.size * self.dtype.itemsize % 8}x")

    @cached_property
    def numbers(self) -> tuple[type, ...]:
        return tuple(kind for kind in self.kinds if kind is not NoneType and not issubclass(kind, str))

    @cached_property
    def _texts(self) -> tuple[type, ...]:
        return tuple(kind for kind in self.kinds if issubclass(kind, str))

    @cached_property
    def _tags(self) -> dict[type, int]:
        return {
            kind: tag for kinds in (self.numbers, self._texts, [NoneType]) for tag, kind in enumerate(kinds)
        }

    @property
    def needs_tags(self) -> bool:
        return any(self._tags.values())

    @cached_property
    def _is_plain(self) -> bool:
        """Whether each item has the class that its word stands for."""
        return {*self.kinds} <= {_PLAIN[self.dtype.kind], str, NoneType}

    def pack(self, value: Any) -> bytes:
        """A value's words, as numbers to learn from. They are zeros where the value does not fit."""
        try:
            if self.is_array:
                return self._padded(np.asarray(value, self.dtype).reshape(self.shape).tobytes())
            if value is None and self.may_be_none:
                return self._struct.pack(*[NONE] * self.size)
            items: Any = [value]
            for level in self.levels:
                items = _within(level, items)
            if self.is_bits:
                items = [(int(item) >> bit) & 1 for item in items for bit in range(self.shape[-1])]
            if self._is_of_words and float in map(type, items):
                items = [round(item) if isinstance(item, float) else item for item in items]
            return self._packed(items if len(items) == self.size else (items + [0] * self.size)[: self.size])
        except Exception:
            return self._padded(b"")

    @cached_property
    def _is_of_words(self) -> bool:
        return self.dtype.kind == "i"

    def _padded(self, numbers: bytes) -> bytes:
        return numbers.ljust(8 * (self.end - self.word), b"\0")

    def _packed(self, items: Sequence[Any]) -> bytes:
        return self._struct.pack(*(map(word_of, items) if self._is_of_words else items))

    def pack_exactly(self, value: Any, containers: list[Any]) -> tuple[bytes, bytes] | None:
        """The words and the tags from which `unpack` rebuilds exactly this value, or None if there are none.

        The value's lists, dicts and arrays are added to `containers`, so that the caller can see if two of
        them are the same object.
        """
        if self.is_array:
            containers.append(value)
            fits = type(value) is np.ndarray and (value.shape, value.dtype) == (self.shape, self.dtype)
            return (self._padded(value.tobytes()), b"") if fits and not _has_nan(value) else None
        if value is None and self.may_be_none:
            return self.pack(None), bytes(self.size * self.needs_tags)
        items = [value]
        for level, length in zip(self.levels, self.shape, strict=True):
            if not _are_alike(items, level, length):
                return None
            if level is not tuple and level is not str:  # a dtype can equal a type
                containers += items
            items = _within(level, items)
        if not {*map(type, items)} <= {*self.kinds} or (self.may_be_none and items[0] is None):
            return None
        try:
            words = self._packed(items)
        except (ValueError, OverflowError, struct.error):
            return None
        if self.dtype.kind == "f" and not all(map(operator.eq, self._struct.unpack(words), items)):
            return None
        tags = bytes(map(self._tags.__getitem__, map(type, items))) if self.needs_tags else b""
        return words, tags

    def unpack(self, state: Any, *, with_classes: bool = True) -> Any:
        """Rebuilds the value from a state's bytes. Without classes, an item is a bool, int, float or str."""
        if self.is_array:
            return np.ndarray(self.shape, self.dtype, state, 8 * self.word).copy()
        numbers = self._struct.unpack_from(state, 8 * self.word)
        if self.may_be_none and numbers[0] == NONE:
            return None
        items: list[Any] = list(map(item_of, numbers) if self.dtype.kind == "i" else numbers)
        if with_classes and not self._is_plain:
            tags = repeat(0) if self.tag_word is None else state[8 * self.tag_word :]
            items = list(map(self._with_its_class, items, tags))
        for level, length in zip(self.levels[::-1], self.shape[::-1], strict=True):
            items = [_held(level, items[first : first + length]) for first in range(0, len(items), length)]
        return items[0]

    def _with_its_class(self, item: Any, tag: int) -> Any:
        if item is None:
            return None
        classes = self._texts if isinstance(item, str) else self.numbers
        return classes[tag](item)


def _within(level: Level, containers: Sequence[Any]) -> list[Any]:
    """The items of all these containers, in one list. Of a dict, they are the values."""
    return list(chain.from_iterable(map(dict.values, containers) if isinstance(level, tuple) else containers))


def _are_alike(containers: Sequence[Any], level: Level, length: int) -> bool:
    if isinstance(level, type):
        return {*map(type, containers)} == {level} and {*map(len, containers)} == {length}
    return all(repr(_level_of(one)) == repr(level) and len(one) == length for one in containers)


def _has_nan(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "f" and bool(np.isnan(array).any())


def _is_array(levels: Sequence[Level]) -> bool:
    return bool(levels) and isinstance(levels[0], np.dtype) and levels[0] in DTYPES


def _held(level: Level, items: list[Any]) -> Any:
    """These items, in a container of the kind that `level` describes."""
    if level is list:
        return items
    if isinstance(level, tuple):
        return dict(zip(level, items, strict=True))
    if level is tuple:
        return tuple(items)
    if level is str:
        return "".join(items)
    return np.array(items, level)


def _level_of(value: Any) -> Level | None:
    if isinstance(value, np.ndarray) and value.ndim:
        return value.dtype
    if type(value) is dict:
        return tuple(value)
    if isinstance(value, str) and len(value) > LONGEST:
        return str
    return type(value) if type(value) in (list, tuple) else None


def _form_of(value: Any) -> tuple[str, int] | None:
    """A container's level and length, by which to compare it with others. None for any other value."""
    level = _level_of(value)
    return None if level is None else (repr(level), len(value))


def field_of(name: str, word: int, values: Sequence[Any]) -> Field | None:
    """The field that can hold all these values of an attribute, if there is one."""
    given = [value for value in values if value is not None]
    if 0 < len(given) < len(values):
        field = field_of(name, word, [int(value) if isinstance(value, bool) else value for value in given])
        if not field or field.is_array or field.dtype.kind != "i":
            return None
        return replace(field, may_be_none=True, kinds=field.kinds if field.shape else _kinds(given, int))
    levels: list[Level] = []
    shape: list[int] = []
    while True:
        forms = set(map(_form_of, values))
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
        dtype, is_always_none = np.dtype(code), kinds == {NoneType} and not shape
        classes = _kinds(values, _PLAIN[dtype.kind])
        return Field(name, word, dtype, (*shape, *bits), tuple(levels), bool(bits), is_always_none, classes)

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


def _kinds(items: Sequence[Any], plain: type) -> tuple[type, ...]:
    """The items' classes, with `plain` and str first. Omits any whose objects may hold more than a value."""
    kinds = {*map(type, items)}
    kept = (
        kind
        for kind in kinds
        if kind.__module__ in ("builtins", "numpy", "fractions") or issubclass(kind, Enum)
    )
    return tuple(sorted(kept, key=lambda kind: (kind not in (plain, str), kind.__name__)))
