"""Lists, tuples, ranges, strings and constant dicts: their items, and loops over them."""

import operator
from collections.abc import Callable
from enum import Enum
from functools import partial, reduce
from types import NoneType
from typing import Any

import numpy as np
from llvmlite import ir

from boardlearn_envs.compiler import squares
from boardlearn_envs.compiler.arrays import View, note_a_change_in_place, within
from boardlearn_envs.compiler.attributes import Object, Part
from boardlearn_envs.compiler.code import Code, integer, known
from boardlearn_envs.compiler.constants import constant, is_plain, table
from boardlearn_envs.compiler.headers import LENGTH, load_item, new_items, push, store_item
from boardlearn_envs.compiler.numbers import character_at
from boardlearn_envs.compiler.order import ORDER_MATTERS, in_any_order
from boardlearn_envs.compiler.rules import INDEX_OF_ITEM, SEQUENCES, SETS, intrinsic, primitive
from boardlearn_envs.compiler.types import (
    CONSTANT,
    MUTATED,
    OF_THE_OBJECT,
    UNKNOWN,
    UNORDERED,
    WORD,
    Array,
    Integer,
    Items,
    Known,
    Lazy,
    Number,
    Squares,
    Struct,
    Text,
    Tuple,
    Type,
    Value,
    join,
)

Body = Callable[[Value], object]


class Iterator:
    """The class of every iterator in compiled code."""


def lazy(emit: Callable[[Body], object]) -> Value:
    return Value(Lazy(Iterator, emit), None)


# Reading


@primitive(len, (Items, Tuple, range, Array))
def length(code: Code, items: Value, /) -> Value:
    match items.type:
        case Tuple():
            return integer(len(items.type.parts))
        case Struct():
            return code.parts(items)[2]
        case Array():
            return integer(View.of(code, items).lengths[0])
    code.note("read", items.type.contents)
    if items.type.contents.home:
        return integer(Part.of(code, items).length)
    return integer(code.load(items.llvm, WORD, "header", LENGTH))


def _item_at(code: Code, items: Value, index: Any) -> Value:
    """The item at an index, which the caller must have checked to be in range."""
    builder = code.builder
    if isinstance(items.type, Tuple) and isinstance(index, ir.Constant):
        return code.parts(items)[int(index.constant)]
    if isinstance(items.known, str | tuple) and not isinstance(items.type, Items):
        items = table(code, items.known)
    match items.type:
        case Text():
            return character_at(code, items, index)
        case Array():
            return View.of(code, items).at(code, index).value(code)
        case Tuple():
            parts = code.parts(items)
            kind = join(*(part.type for part in parts))
            row = code.on_stack(ir.ArrayType(kind.llvm, len(parts)))
            for at, part in enumerate(parts):
                builder.store(code.convert(part, kind).llvm, builder.gep(row, [WORD(0), WORD(at)]))
            return code.typed(kind, builder.load(builder.gep(row, [WORD(0), index])))
        case Struct():
            start, step, _ = code.parts(items)
            return integer(builder.add(start.llvm, builder.mul(index, step.llvm), flags=["nsw"]))
    code.note("read", items.type.contents)
    if items.type.contents.home:
        return Part.of(code, items).at(index).read()
    return load_item(code, items, index)


def _is_unordered(kind: Type) -> bool:
    return isinstance(kind, Items) and (kind.cls in SETS or kind.contents.has(UNORDERED))


def _checked_index(code: Code, items: Value, index: Value) -> Any:
    if index.type.cls is np.bool_:
        code.give_up("a NumPy bool cannot be an index")
    if _is_unordered(items.type) and not code.is_order_free:
        code.give_up(ORDER_MATTERS)
    size = code.call(len, items)
    if size.known is not UNKNOWN and index.known is not UNKNOWN and -size.known <= index.known < size.known:
        return WORD(int(index.known) % size.known)
    return within(code, index.llvm, size.llvm)


@primitive(operator.getitem, SEQUENCES, Integer)
@intrinsic((*SEQUENCES, Items), Integer)
def item_at(code: Code, items: Value, index: Value, /) -> Value:
    return _item_at(code, items, _checked_index(code, items, index))


def iterate(code: Code, body: Body, items: Value) -> None:
    """Writes a loop over `items`, whose type must not be a union."""
    kind = items.type
    if isinstance(kind, Lazy):
        kind.emit(body)
    elif isinstance(kind, Squares):
        squares.iterate(code, items, in_any_order(code, items, body))
    elif kind.cls is dict or (isinstance(items.known, type) and issubclass(items.known, Enum)):
        iterate(code, body, table(code, list(items.known)))
    elif isinstance(kind, Items | Tuple | Array) or kind.cls in (range, str):
        each = in_any_order(code, items, body) if _is_unordered(kind) else body
        code.count(lambda: code.call(len, items).llvm, lambda index: each(_item_at(code, items, index)))
    else:
        code.give_up(f"a loop over {kind.cls.__name__} is not compiled")


@primitive(zip)
def _(code: Code, /, *sequences: Value, strict: Value = known(False)) -> Value:  # noqa: B008
    is_order_free = code.is_order_free  # as at the call of zip(), not at the loop over it
    if any(isinstance(items.type, Lazy | Squares) for items in sequences):
        code.give_up("zip() is not compiled for an iterator or a set. Give it lists")

    def shortest() -> Any:
        lengths = [code.call(len, items) for items in sequences]
        if strict.known is not False:
            for other in lengths[1:]:
                is_as_long = code.compare(other.llvm, "==", lengths[0].llvm)
                code.require(is_as_long, "zip() is given unequal lengths")
        return reduce(partial(code.call, min), lengths).llvm if lengths else WORD(0)

    def row(index: Any) -> Value:
        with code.setting(is_order_free=is_order_free):
            return code.struct([code.call(item_at, items, integer(index)) for items in sequences])

    return lazy(lambda body: code.count(shortest, lambda index: body(row(index))))


@primitive(operator.getitem, Tuple, slice)
def _(code: Code, items: Value, part: Value, /) -> Value:
    if part.known is UNKNOWN:
        return code.call(operator.getitem, code.call(tuple, lazy(partial(code.iterate, items))), part)
    return code.struct(code.parts(items)[part.known])


@intrinsic(int, int, int)
def range_of(code: Code, start: Value, step: Value, length: Value) -> Value:
    return code.struct([start, step, length], range, Struct)


@intrinsic(Struct)
def parts_of(code: Code, struct: Value) -> Value:
    return code.struct(code.parts(struct))


@intrinsic(dict)
def values_of(code: Code, mapping: Value) -> Value:
    return table(code, list(mapping.known.values()))


@intrinsic(dict, Type)
def place_of_key(code: Code, mapping: Value, key: Value) -> Value:
    """The index of a key among a constant dict's keys, or −1 if the dict lacks it."""
    keys = list(mapping.known)
    require_hashable(code, key)
    if isinstance(key.type, Integer) and keys and {*map(type, keys)} == {int} and max(map(abs, keys)) < 4096:
        span, places = range(min(keys), max(keys) + 1), {key: place for place, key in enumerate(keys)}
        index = code.builder.sub(key.llvm, WORD(span.start))
        is_within = code.builder.icmp_unsigned("<", index, WORD(len(span)))
        if keys == list(span):
            return integer(code.builder.select(is_within, index, WORD(-1)))
        row = table(code, [places.get(key, -1) for key in span])
        return code.branch(is_within, lambda: _item_at(code, row, index), lambda: integer(-1))
    return code.call(INDEX_OF_ITEM, table(code, keys), key)


@intrinsic()
def require_hashable(code: Code, item: Value) -> None:
    def is_hashable(kind: Type) -> bool:
        if isinstance(kind, Tuple):
            return all(map(is_hashable, kind.parts))
        if isinstance(kind, Items) and kind.cls is tuple:
            return is_hashable(kind.contents.type)
        return all(map(is_hashable, kind.members)) if kind.cls is object else _sort_of(kind) in _SIMPLE

    if not is_hashable(item.type):
        code.give_up("only numbers, text, None and tuples of them are compiled as keys, or as items of a set")


# Building and changing


@intrinsic()
def empty(code: Code, cls: Value, capacity: Value) -> Value:
    return new_items(code, cls.known, capacity.llvm)


@primitive(list.append, list)
def _(code: Code, items: Value, item: Value, /) -> None:
    items.type.contents.leave_home()
    _before_a_change(code, items)
    push(code, items, item)


def _before_a_change(code: Code, items: Value) -> None:
    contents = items.type.contents
    if contents.has(CONSTANT):
        code.give_up(
            f"changing a {items.type.cls.__name__} that the module or the class holds is not compiled"
        )
    if contents.has(OF_THE_OBJECT):
        code.inference.contents("the object").mark(MUTATED)


@primitive(operator.setitem, list, Integer)
@intrinsic(Items, Integer)
def set_item(code: Code, items: Value, index: Value, item: Value, /) -> None:
    contents = items.type.contents
    if contents.home and list in contents.home.field.levels[Part.of(code, items).depth + 1 :]:
        contents.leave_home()
    _before_a_change(code, items)
    at = _checked_index(code, items, index)
    if contents.home:
        note_a_change_in_place(code)
        Part.of(code, items).at(at).write(item)
    else:
        code.note("write", contents)
        store_item(code, items, at, item)


@intrinsic(Items, int)
def shorten(code: Code, items: Value, size: Value) -> None:
    items.type.contents.leave_home()
    _before_a_change(code, items)
    code.note("write", items.type.contents)
    code.store(size.llvm, items.llvm, "header", LENGTH)


@primitive(set.add, Items)
@intrinsic(Items)
def add_to_set(code: Code, items: Value, item: Value, /) -> None:
    start = len(code.effects)
    _before_a_change(code, items)
    code.branch(
        code.truth(code.call(operator.contains, items, item)), lambda: None, lambda: push(code, items, item)
    )
    del code.effects[start:]  # The test for a duplicate is not a read that makes the order matter.
    code.note("add", items.type.contents)


# Equality and identity

_SIMPLE = "number", "text", "None", "enum"
_SORTS = {NoneType: "None", str: "text", list: "list", tuple: "tuple", set: "set", frozenset: "set"}


def _sort_of(kind: Type) -> str | None:
    """The sort of a type, such as "number", or None if its `==` is unknown. Different sorts are unequal."""
    if isinstance(kind, Number | Tuple):
        return "number" if isinstance(kind, Number) else "tuple"
    if isinstance(kind, Known) and isinstance(kind.item, Enum):
        return "enum" if kind.cls.__eq__ is object.__eq__ and is_plain(kind.cls) else None
    return _SORTS.get(kind.cls)


@primitive(operator.eq, Tuple, Tuple)
def _(code: Code, a: Value, b: Value, /) -> Value:
    def from_part(at: int) -> Value:
        if at == len(a.type.parts):
            return code.boolean(True)
        is_equal = code.truth(code.call(operator.eq, code.parts(a)[at], code.parts(b)[at]))
        return code.branch(is_equal, partial(from_part, at + 1), partial(code.boolean, False))

    return from_part(0) if len(a.type.parts) == len(b.type.parts) else code.boolean(False)


def unlike(operation: Any, code: Code, a: Value, b: Value, /) -> Value:
    """`==` and `!=` where no other rule applies."""
    sorts = {_sort_of(a.type), _sort_of(b.type)}
    is_numpys = any(issubclass(x.type.cls, np.generic) for x in (a, b))
    if None in sorts or (is_numpys and not sorts <= {*_SIMPLE}):
        code.give_up(f"comparing {a.type.cls.__name__} with {b.type.cls.__name__} is not compiled")
    if is_numpys:
        samples = (x.type.item if isinstance(x.type, Known) else x.type.cls(1) for x in (a, b))
        return constant(code, operation(*samples))
    if operation is operator.ne:
        return code.call(operator.not_, code.call(operator.eq, a, b))
    return code.boolean(a.type.key == b.type.key and isinstance(a.type, Known))


@primitive(operator.is_, Type, Type)
def _(code: Code, a: Value, b: Value, /) -> Value:
    cls = a.type.cls
    if cls is not b.type.cls:
        return code.boolean(False)
    if isinstance(a.type, Known) and isinstance(b.type, Known) and cls not in (int, str, float):
        return code.boolean(a.known is b.known)
    if isinstance(a.type, Object) or cls in (bool, np.bool_) or issubclass(cls, Enum):
        return code.boolean(code.builder.icmp_unsigned("==", a.llvm, b.llvm))
    code.give_up(f"`is` between two values of type {cls.__name__} is not compiled. For equal values, use ==")
