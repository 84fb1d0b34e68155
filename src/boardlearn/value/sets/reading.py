"""Any game's state as a list of whole numbers, from which its general features are made."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import float32, float64, int8, int16, int32, uint8, uint16, uint32

from boardlearn_envs import Game
from boardlearn_envs.jit import address_of, inline, kernel, reinterpret, words_at
from boardlearn_envs.objects.fields import DTYPES
from boardlearn_envs.objects.game import ObjectGame
from boardlearn_envs.rules import Ints, State, States

FRACTION = 256  # A float is read in units of one over this.
_LARGEST = 2.0**62

_i1, _u1, _i2, _u2 = map(reinterpret, (int8, uint8, int16, uint16))
_i4, _u4, _f4, _f8 = map(reinterpret, (int32, uint32, float32, float64))


class Part(NamedTuple):
    """An attribute, or a whole observation."""

    name: str
    first: int
    shape: tuple[int, ...]
    is_float: bool = False

    @property
    def places(self) -> Ints:
        return self.first + np.arange(math.prod(self.shape)).reshape(self.shape)


class Reading(NamedTuple):
    parts: list[Part]
    count: int
    read: Callable[[State, Ints], None]
    """`read(state, numbers)`, for kernels."""
    read_all: Callable[[States, Ints], None]

    def numbers(self, states: States) -> Ints:
        """A row for each state."""
        self.read_all(states, numbers := np.empty((len(states), self.count), np.int64))
        return numbers


@inline
def _widen(items: Any, numbers: Ints) -> None:
    for i in range(len(numbers)):
        numbers[i] = items[i]


@inline
def _round(items: Any, numbers: Ints) -> None:
    for i in range(len(numbers)):
        numbers[i] = math.floor(min(max(items[i] * FRACTION + 0.5, -_LARGEST), _LARGEST))


@inline
def _read_field(words: Ints, kind: int, numbers: Ints) -> None:
    """`kind` is its dtype's place in DTYPES."""
    if kind == 1:
        _widen(_i1(words), numbers)
    elif kind <= 2:
        _widen(_u1(words), numbers)
    elif kind == 3:
        _widen(_i2(words), numbers)
    elif kind == 4:
        _widen(_u2(words), numbers)
    elif kind == 5:
        _widen(_i4(words), numbers)
    elif kind == 6:
        _widen(_u4(words), numbers)
    elif kind <= 8:
        _widen(words, numbers)
    elif kind == 9:
        _round(_f4(words), numbers)
    else:
        _round(_f8(words), numbers)


@functools.cache
def reading_of(game: Game) -> Reading:
    assert isinstance(game, ObjectGame)
    firsts = np.cumsum([0, *(field.size for field in game.fields)]).tolist()
    located = list(zip(game.fields, firsts, strict=False))
    parts = [Part(field.name, first, field.shape, field.dtype.kind == "f") for field, first in located]
    rows = [(field.word, DTYPES.index(field.dtype), first, first + field.size) for field, first in located]
    if game.dice:
        rows.append((len(game.start) - 3, DTYPES.index(np.dtype(np.int64)), firsts[-1], firsts[-1] + 1))
        parts.append(Part("a roll is due", firsts[-1], ()))
    table, words = np.array(rows, np.int64).reshape(-1, 4), len(game.start)

    def read(state: State, numbers: Ints) -> None:
        for row in range(len(table)):
            field = words_at(address_of(state) + 8 * table[row, 0], words)
            _read_field(field, table[row, 1], numbers[table[row, 2] : table[row, 3]])

    return _reading(game, parts, rows[-1][-1] if rows else 0, inline(read))


def _reading(game: Game, parts: list[Part], count: int, read: Callable[[State, Ints], None]) -> Reading:
    unpack = game.form.unpack

    def read_all(states: States, numbers: Ints) -> None:
        for row in range(len(states)):
            read(unpack(states[row]), numbers[row])

    return Reading(parts, count, read, kernel(read_all))
