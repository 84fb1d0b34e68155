"""A game's object: its attributes are read from a state's words before a call, and written back after it.

During the call they are references, as in Python. A list stays where it lies in the state, unless the program
resizes it, replaces it or its rows, or mixes it with other lists.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs.compiler.arrays import View, converted, copy_items, read_number, write_number
from boardlearn_envs.compiler.code import NO_VALUE, Code, integer, known
from boardlearn_envs.compiler.constants import LONGEST_TUPLE, number_type
from boardlearn_envs.compiler.headers import CAPACITY, DATA, HEADER, LENGTH, new_items, push
from boardlearn_envs.compiler.numbers import cast
from boardlearn_envs.compiler.rules import intrinsic
from boardlearn_envs.compiler.types import (
    INT,
    MUTATED,
    NONE,
    OF_THE_OBJECT,
    POINTER,
    TEXT,
    WORD,
    Array,
    Contents,
    Instance,
    Items,
    Number,
    Slot,
    Tuple,
    Type,
    Value,
    join,
    size_of,
)
from boardlearn_envs.kernels import symbols
from boardlearn_envs.kernels.fields import Field

_BYTE = np.dtype(np.uint8)
_SHARED = "an attribute is set to a constant array or to a diagonal. Assign a copy() of it"
_ALIASED = "two attributes, or two rows, end up as one and the same list or array"


@dataclass(frozen=True, eq=False)
class Object(Instance):
    """The type of a game's object: a pointer to the values of its attributes, one after another."""

    fields: tuple[Field, ...]
    others: dict[str, str]
    """The attributes that compiled code cannot use, and why."""
    words: int

    @classmethod
    def of(cls, rules: type, fields: Sequence[Field], words: int) -> "Object":
        others = {field.name: cause for field in fields if (cause := _obstacle(field))}
        return cls(rules, tuple(field for field in fields if field.name not in others), others, words)


def _obstacle(field: Field) -> str | None:
    """Why compiled code cannot use an attribute, or None if it can."""
    if not field.is_array:
        for level in field.levels:
            if isinstance(level, tuple):
                return "it holds a dict. Use a list"
            if level is str:
                return "it holds long text. Use a list of characters"
            if level is not list and level is not tuple:
                return "it is an array of text or objects, or a list of arrays. Use a list of lists"
    for kind in field.kinds:
        if kind not in (str, NoneType) and not number_type(kind):
            return f"it holds a {kind.__name__}"
    if field.may_be_none and field.shape and NoneType in field.kinds:
        return "it is sometimes None itself, and sometimes has None among its items"
    return None


class Home(NamedTuple):
    """An attribute whose lists are used in place in a state: its field, and the `Contents` of each depth."""

    field: Field
    levels: list[Contents]


class Part(NamedTuple):
    """An attribute, or a row or an item of it, in a state."""

    code: Code
    field: Field
    depth: int
    data: Any
    tags: Any = None

    @classmethod
    def of(cls, code: Code, items: Value) -> "Part":
        """The part for a list that is used in place in the state. The field of such a list has no tags."""
        field, levels = items.type.contents.home
        return cls(code, field, levels.index(items.type.contents), items.llvm)

    @property
    def length(self) -> int:
        return self.field.shape[self.depth]

    def at(self, index: Any) -> "Part":
        items = math.prod(self.field.shape[self.depth + 1 :])
        data = self.code.offset(self.data, index, items * self.field.dtype.itemsize)
        return self._replace(
            depth=self.depth + 1, data=data, tags=self.tags and self.code.offset(self.tags, index, items)
        )

    def _contents(self) -> Contents:
        inference, field = self.code.inference, self.field
        is_new = ("contents", (field.name, 0)) not in inference.slots
        levels = [inference.contents((field.name, depth)) for depth in range(len(field.levels))]
        can_stay = field.levels[0] is list and field.tag_word is None and not field.may_be_none
        if is_new and can_stay and not self._has_lists_in_tuples:
            for contents in levels:
                contents.home = Home(field, levels)
        levels[self.depth].mark(OF_THE_OBJECT)
        return levels[self.depth]

    @property
    def _has_lists_in_tuples(self) -> bool:
        levels = self.field.levels
        return tuple in levels and list in levels[levels.index(tuple) :]

    def read(self) -> Value:
        code, field = self.code, self.field
        if self.depth == len(field.levels):
            return self._read_item()
        level, contents = field.levels[self.depth], self._contents()
        if level is tuple and math.prod(field.shape[self.depth :]) <= LONGEST_TUPLE:
            return code.struct([self.at(index).read() for index in range(self.length)])
        if level is list and contents.home:
            contents.widen(self.at(0).read().type)
            return Value(Items(list, contents), self.data)
        made = new_items(code, level, WORD(self.length), contents)
        code.count(lambda: WORD(self.length), lambda index: push(code, made, self.at(index).read()))
        return made

    def _read_item(self) -> Value:
        code, field = self.code, self.field
        number = read_number(code, self.data, field.dtype)
        plain: list[Type] = [kind for kind in (NONE, TEXT) if kind.cls in field.kinds]
        if not plain:
            return self._with_its_class(number, 0)
        if field.numbers == (int,) or not field.numbers:
            return code.typed(join(*plain, *[INT] * len(field.numbers)), number.llvm)
        is_number = code.compare(number.llvm, ">", symbols.LAST)
        return code.branch(
            is_number, lambda: self._with_its_class(number, 0), lambda: code.typed(join(*plain), number.llvm)
        )

    def _with_its_class(self, number: Value, tag: int) -> Value:
        """Casts a stored number to the class that its tag names, trying the tags from `tag` on."""
        code, classes = self.code, self.field.numbers
        as_this_class = partial(cast, code, number, classes[tag])
        if tag == len(classes) - 1:
            return as_this_class()
        has_tag = code.compare(read_number(code, self.tags, _BYTE).llvm, "==", tag)
        return code.branch(has_tag, as_this_class, partial(self._with_its_class, number, tag + 1))

    def write(self, value: Value) -> None:
        self.code.split(value, self._write_item if self.depth == len(self.field.levels) else self._write_row)

    @property
    def misfit(self) -> str:
        return f"self.{self.field.name} gets a length or a type of value that no trial game gave it"

    def _write_row(self, row: Value) -> None:
        code = self.code
        if row.type.cls is not self.field.levels[self.depth]:
            code.give_up(self.misfit)
        code.require(code.compare(code.call(len, row).llvm, "==", self.length), self.misfit)
        if row.type.cls is list:
            if row.type.contents.home:
                code.give_up(_ALIASED)
            # A capacity of −1 marks a list that has been written back already, or is a constant.
            code.require(code.compare(code.load(row.llvm, WORD, "header", CAPACITY), ">=", 0), _ALIASED)
            code.store(WORD(-1), row.llvm, "header", CAPACITY)

        def write_one(index: Any) -> None:
            self.at(index).write(code.call(operator.getitem, row, integer(index)))

        if isinstance(row.type, Tuple):
            for index in range(len(row.type.parts)):
                write_one(WORD(index))
        else:
            code.count(lambda: WORD(self.length), write_one)

    def _write_item(self, item: Value) -> None:
        code, field, cls = self.code, self.field, item.type.cls
        if cls not in field.kinds or (
            cls is not NoneType and item.type.llvm != (number_type(cls) or TEXT).llvm
        ):
            code.give_up(self.misfit)
        if self.tags:
            tag = field.numbers.index(cls) if cls in field.numbers else 0
            write_number(code, self.tags, _BYTE, integer(tag))
        if field.dtype.kind == "i" and (cls not in field.numbers or item.type.llvm == WORD):
            item = integer(code.as_word(item))
        elif cls is not field.dtype.type:
            stored = cast(code, item, field.dtype.type)
            code.require(code.truth(code.call(operator.eq, stored, item)), self.misfit)
        write_number(code, self.data, field.dtype, item)


def _part(code: Code, field: Field, state: Any) -> Part:
    tags = None if field.tag_word is None else code.offset(state, 8 * field.tag_word)
    return Part(code, field, 0, code.offset(state, 8 * field.word), tags)


def _is_assigned(code: Code, field: Field) -> bool:
    return code.inference.contents("the object").has(f"assigned {field.name}")


def _place(code: Code, item: Value, name: str | None) -> tuple[Slot, int]:
    """An attribute's type slot, and its offset in the object. With no name, that is the object's size."""
    offset = 0
    for field in item.type.fields:
        if field.name == name:
            break
        offset += size_of(code.inference.slot(field.name).type.llvm)
    return code.inference.slot(name), offset


def get_attribute(code: Code, item: Value, name: str) -> Value:
    slot, offset = _place(code, item, name)
    return code.typed(slot.type, code.load(item.llvm, slot.type.llvm, f"attribute {name}", offset))


def _put(code: Code, item: Value, name: str, value: Value) -> None:
    slot, offset = _place(code, item, name)
    value = code.convert(value, slot.widen(code.convert(value, value.type).type))
    code.store(value.llvm, item.llvm, f"attribute {name}", offset)


def set_attribute(code: Code, item: Value, name: str, value: Value) -> None:
    code.inference.contents("the object").mark(MUTATED, f"assigned {name}")
    code.inference.contents((name, 0)).leave_home()
    code.note("write")
    _put(code, item, name, value)


def _array_in(code: Code, field: Field, state: Any) -> View:
    return View.in_c_order(code, field.dtype, list(map(WORD, field.shape)), _part(code, field, state).data)


def _read(code: Code, field: Field, state: Any) -> Value:
    part = _part(code, field, state)
    if field.is_array:
        array = _array_in(code, field, state).value(code)
        return converted(code, array, known(field.dtype)) if _is_assigned(code, field) else array
    if not field.may_be_none:
        return part.read()
    is_none = code.compare(read_number(code, part.data, field.dtype).llvm, "==", symbols.NONE)
    return code.branch(is_none, lambda: NO_VALUE, part.read)


def _write(code: Code, field: Field, state: Any, value: Value) -> None:
    part = _part(code, field, state)
    if field.is_array:
        if not (isinstance(value.type, Array) and value.type.dtype == field.dtype):
            code.give_up(part.misfit)
        view = View.of(code, value)
        code.require(code.builder.icmp_unsigned("!=", view.base, POINTER(None)), _SHARED)
        copy_items(code, _array_in(code, field, state), view)
    elif field.may_be_none and value.type.cls is NoneType:
        for index in range(field.size):
            write_number(code, code.offset(part.data, 8 * index), field.dtype, integer(symbols.NONE))
            if part.tags:
                write_number(code, code.offset(part.tags, index), _BYTE, integer(0))
    else:
        part.write(value)


def _loaded(code: Code, kind: Object, state: Any, room: Callable[[int], Any]) -> Value:
    values = {field.name: _read(code, field, state) for field in kind.fields}
    for name, value in values.items():
        code.inference.slot(name).widen(value.type)
    _, size = _place(code, Value(kind, None), None)
    item = Value(kind, room(size))
    for name, value in values.items():
        _put(code, item, name, value)
    return item


def _pointer(code: Code, address: Value) -> Any:
    return code.builder.inttoptr(address.llvm, POINTER)


@intrinsic()
def object_at(code: Code, kind: Value, address: Value) -> Value:
    """The object for the state at an address. Changes to its lists and arrays may be made in that state."""
    return _loaded(code, kind.known, _pointer(code, address), code.bytes_on_stack)


@intrinsic()
def copy_again(code: Code, kind: Value, state: Value, after: Value) -> None:
    """Copies `state` to `after` afresh, if this call is being run again with more memory.

    The next state begins as a copy, which the first attempt may have changed.
    """
    with code.builder.if_then(code.compare(code.depth, ">", 0), likely=False):
        code.copy_bytes(_pointer(code, after), _pointer(code, state), WORD(8 * kind.known.words))


@intrinsic()
def may_change_it(code: Code) -> Value:
    """Whether any of the program's code changes the game's object."""
    return code.boolean(code.inference.contents("the object").has(MUTATED))


@intrinsic()
def words_as_tuple(code: Code, address: Value, length: Value) -> Value:
    contents, header = code.new_contents(), code.bytes_on_stack(HEADER)
    contents.widen(INT)
    code.store(_pointer(code, address), header, "header data", DATA)
    code.store(length.llvm, header, "header", LENGTH)
    if contents.type is not INT:
        code.give_up("a state is mixed with tuples of other things")
    return Value(Items(tuple, contents), header)


@intrinsic()
def copy_of(code: Code, kind: Value, address: Value) -> Value:
    """The address of a state's copy. If the program never changes an object, the state itself will do."""
    if not code.inference.contents("the object").has(MUTATED):
        return address
    size = WORD(8 * kind.known.words)
    room = code.allocate(size)
    code.copy_bytes(room, _pointer(code, address), size)
    return integer(code.builder.ptrtoint(room, WORD))


@intrinsic()
def new_object(code: Code, kind: Value, address: Value) -> Value:
    """An object that shares nothing with the state, and may outlive the function that asks for it."""
    state = _pointer(code, copy_of(code, kind, address))
    return _loaded(code, kind.known, state, lambda size: code.allocate(WORD(size)))


@intrinsic(Object)
def write_back(code: Code, item: Value, address: Value) -> None:
    """Gives up if the object no longer fits a state."""
    state, fields = _pointer(code, address), item.type.fields
    for field in fields:
        has_left = list in field.levels and not code.inference.contents((field.name, 0)).home
        if _is_assigned(code, field) or (has_left and code.inference.contents("the object").has(MUTATED)):
            code.split(get_attribute(code, item, field.name), partial(_write, code, field, state))
    for pair in combinations([field for field in fields if field.is_array], 2):
        if any(_is_assigned(code, field) for field in pair):
            first, second = (code.call(_base, get_attribute(code, item, field.name)).llvm for field in pair)
            code.require(code.compare(first, "!=", second), _ALIASED)


@intrinsic(Array)
def _base(code: Code, array: Value) -> Value:
    return integer(code.builder.ptrtoint(View.of(code, array).base, WORD))


@intrinsic()
def numbers_at(code: Code, address: Value, length: Value, dtype: Value) -> Value:
    """An array over memory that a kernel has passed by its address."""
    return View.in_c_order(code, np.dtype(dtype.known), [length.llvm], _pointer(code, address)).value(code)


@intrinsic(Array, int, Number)
def put(code: Code, array: Value, index: Value, number: Value) -> None:
    """Sets an item of an array from `numbers_at`. This does not count as a change to the game's object."""
    view = View.of(code, array)
    fits = code.builder.icmp_unsigned("<", index.llvm, view.lengths[0])
    code.require(fits, "a list has more items than there is room for")
    write_number(code, view.at(code, index.llvm).data, view.dtype, number)
