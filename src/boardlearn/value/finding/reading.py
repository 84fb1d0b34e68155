"""Any game's state as a list of whole numbers, from which its general features are made."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import float32, float64, int8, int16, int32, uint8, uint16, uint32

from boardlearn.value.finding.findings import Part
from boardlearn_envs import Game
from boardlearn_envs.core.linking import OBSERVE
from boardlearn_envs.kernels.fields import DTYPES, Field
from boardlearn_envs.kernels.rules import Ints, State, States
from boardlearn_envs.objects.encodings import ROLL_IS_DUE, ROLLING
from boardlearn_jit import address_of, inline, kernel, reinterpret, stack_space, words_at
from boardlearn_jit.bits import lowest_bit

Read = Callable[[State, Ints], None]

FRACTION = 256  # A float is multiplied by this, and rounded to an integer.
_LARGEST = 2.0**62

byte_buffer = stack_space(int8)
_i1, _u1, _i2, _u2 = map(reinterpret, (int8, uint8, int16, uint16))
_i4, _u4, _f4, _f8 = map(reinterpret, (int32, uint32, float32, float64))


class Reading(NamedTuple):
    parts: tuple[Part, ...]
    size: int
    read: Read
    """`read(state, numbers)`, for kernels."""
    read_all: Callable[[States, Ints], None]

    def numbers(self, states: States) -> Ints:
        """The numbers of each state, as a row."""
        numbers = np.empty((len(states), self.size), np.int64)
        self.read_all(states, numbers)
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
    """Copies a field from `words` into `numbers`. `kind` is the index of the field's dtype in DTYPES."""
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
def reading_of(game: Game, wanted: tuple[Part, ...] | None = None) -> Reading:
    """How to read a game's states as numbers: all its parts, or only those `wanted` by saved weights."""
    if wanted is not None and wanted == reading_of(game).parts:
        return reading_of(game)
    if game.rules.fields is None:
        parts, read = _grid(game) if game.layout else _words(game)
    else:
        by_name = {field.name: field for field in game.rules.fields}
        names = [part.name for part in wanted] if wanted is not None else by_name
        parts, read = _fields(game, [by_name[name] for name in names if name in by_name])
    if wanted is not None and wanted != tuple(parts):
        lacking = next((part.name for part in wanted if part not in parts), "state")
        raise ValueError(f"In this {game.name}, {lacking} is not what it was when the weights were learned.")
    unpack, read = game.form.unpack, inline(read)

    def read_all(states: States, numbers: Ints) -> None:
        for row in range(len(states)):
            read(unpack(states[row]), numbers[row])

    return Reading(tuple(parts), sum(part.places.size for part in parts), read, kernel(read_all))


def _fields(game: Game, fields: Sequence[Field]) -> tuple[list[Part], Read]:
    firsts = np.cumsum([0, *(field.size for field in fields)]).tolist()
    located = list(zip(fields, firsts, strict=False))
    parts = [Part(field.name, first, field.shape, field.dtype.kind == "f") for field, first in located]
    rows = [(field.word, DTYPES.index(field.dtype), first, first + field.size) for field, first in located]
    if game.dice:
        rows.append((len(game.start) + ROLLING, DTYPES.index(np.dtype(np.uint8)), firsts[-1], firsts[-1] + 1))
        parts.append(Part(ROLL_IS_DUE, firsts[-1], ()))
    table, words = np.array(rows, np.int64).reshape(-1, 4), len(game.start)

    def read(state: State, numbers: Ints) -> None:
        for row in range(len(table)):
            field = words_at(address_of(state) + 8 * table[row, 0], words)
            _read_field(field, table[row, 1], numbers[table[row, 2] : table[row, 3]])

    return parts, read


def _grid(game: Game) -> tuple[list[Part], Read]:
    """The parts and the reader of a packed game on a grid, which is read as the first colour sees it.

    A cell holds 0 if it is empty, and otherwise 1 + its piece's colour, plus 2 for a king.
    """
    assert game.layout
    shape = len(game.look.grid), len(game.look.grid[0])
    places, has_kings = np.zeros((2, 64), np.int64), game.look.has_kings
    cells = math.prod(shape)
    for mover in 0, 1:
        bits = game.layout.bits_by_place(mover)
        places[mover, list(bits.values())] = list(bits)

    def read(state: State, numbers: Ints) -> None:
        own, foes, third, mover = state
        kings, pieces = third if has_kings else 0, own | foes
        for cell in range(cells):
            numbers[cell] = 0
        while pieces:
            bit = lowest_bit(pieces)
            numbers[places[mover & 1, bit]] = 1 + (mover ^ ((foes >> bit) & 1)) + 2 * ((kings >> bit) & 1)
            pieces &= pieces - 1
        numbers[cells] = third & ~(kings & (own | foes))

    return [Part("board", 0, shape), Part("third word", cells, ())], read


def _words(game: Game) -> tuple[list[Part], Read]:
    """The parts and the reader of a packed game without a grid.

    The parts are the state's words, and then the observation if that has rows and columns.
    """
    words = len(game.start) - 1
    parts = [Part("state", 0, (words,))]

    def read_words(state: State, numbers: Ints) -> None:
        for word in range(words):
            numbers[word] = state[word]

    if not game.look.observation or len(game.look.observation.shape) < 2:
        return parts, read_words
    shape, first = game.look.observation.shape, inline(read_words)
    write = game.form.linked(game.look.observation.write, OBSERVE)
    size = math.prod(shape)

    def read(state: State, numbers: Ints) -> None:
        first(state, numbers)
        seen = byte_buffer(size)
        seen[:] = 0
        write(state, 0, seen)
        _widen(seen, numbers[words : words + size])

    return [*parts, Part("observation", words, tuple(shape))], read
