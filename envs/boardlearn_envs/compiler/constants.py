"""The objects that a function finds outside itself. Compiled code can read them, but never change them."""

import math
from collections.abc import Sequence
from enum import IntEnum
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir

from boardlearn_envs.compiler.code import Code, known
from boardlearn_envs.compiler.types import (
    CONSTANT,
    INT,
    NOTHING,
    POINTER,
    TEXT,
    WORD,
    Array,
    Integer,
    Items,
    Known,
    Real,
    Squares,
    Struct,
    Tuple,
    Type,
    Union,
    Value,
    join,
)
from boardlearn_envs.kernels import symbols
from boardlearn_jit.bits import signed

LONGEST_TUPLE = 16  # items. A longer one is laid out as a list is.
LARGEST_TABLE = 200_000  # items
RANGE = Struct(range, (INT, INT, INT))  # its start, its step and its length
_HARMLESS = "__new__", "__repr__", "__str__", "__format__", "__getnewargs__"


def is_plain(cls: type) -> bool:
    """Whether an enum or a named tuple leaves the operators as its library defines them."""
    own = (vars(base) for base in cls.__mro__ if base.__module__ not in ("builtins", "enum"))
    methods = (name for members in own for name, item in members.items() if isinstance(item, FunctionType))
    return not any(
        name.startswith("__") and name not in _HARMLESS and "annotat" not in name for name in methods
    )


def is_tuple(cls: type) -> bool:
    return cls is tuple or (issubclass(cls, tuple) and hasattr(cls, "_fields") and is_plain(cls))


def number_type(cls: Any) -> Type | None:
    if cls in (float, np.float32, np.float64):
        return Real(cls)
    is_numpys = issubclass(cls, np.integer | np.bool_) and cls is not np.timedelta64
    if cls in (int, bool) or is_numpys or (issubclass(cls, IntEnum) and is_plain(cls)):
        return Integer(cls)
    return None


def bit_of(square: Any) -> int | None:
    """A square's bit, or None if it is not a square: an int from 0 to 63, or a pair of ints from 1 to 8."""
    match square:
        case int() if type(square) is int and 0 <= square < 64:
            return square
        case (a, b) if type(square) is tuple and {type(a), type(b)} == {int} and {a, b} <= {*range(1, 9)}:
            return int(8 * a + b - 9)
    return None


def constant(code: Code, item: Any) -> Value:
    kind = _type_of(code, [item])
    return known(item) if isinstance(kind, Known) else Value(kind, _laid_out(code, kind, item), item)


def table(code: Code, items: Sequence[Any]) -> Value:
    """Constants laid out in memory as a tuple, so that an index known only at run time can read them."""
    kind = _container(code, tuple, [items])
    return Value(kind, _laid_out(code, kind, items))


def _type_of(code: Code, items: Sequence[Any]) -> Type:
    """One type for all the items of a table."""
    by_class: dict[type, list[Any]] = {}
    for item in items:
        by_class.setdefault(type(item), []).append(item)
    kinds = []
    for cls, alike in by_class.items():
        if (
            is_tuple(cls)
            and len({*map(len, alike)}) == 1
            and (len(alike[0]) <= LONGEST_TUPLE or cls is not tuple)
        ):
            kinds.append(Tuple(cls, tuple(_type_of(code, column) for column in zip(*alike, strict=True))))
        elif cls in (list, tuple, set, frozenset):
            kinds.append(_container(code, cls, alike))
        else:
            kinds += {kind.key: kind for kind in map(_simple_type, alike)}.values()  # type: ignore[arg-type]
    return join(*kinds)


def _container(code: Code, cls: type, containers: Sequence[Any]) -> Any:
    items = [item for container in containers for item in container]
    if len(items) > LARGEST_TABLE:
        code.give_up(f"a constant of over {LARGEST_TABLE:,} items is not compiled")
    kind = _type_of(code, items)
    contents = code.inference.contents((CONSTANT, cls, repr(containers)[:200], len(items)))
    contents.widen(kind)
    contents.mark(CONSTANT)
    are_squares = cls in (set, frozenset) and code.has_squares and None not in map(bit_of, items)
    if are_squares and len(kind.members) <= 1:
        return Squares(cls, contents)
    return Items(cls, contents)


def _simple_type(item: Any) -> Type:
    cls = type(item)
    if kind := number_type(cls):
        fits = -(2**63) <= int(item) < 2**63 if isinstance(kind, Integer) else not math.isnan(item)
        if fits:
            return kind
    elif cls is str and len(item.encode()) <= symbols.LONGEST:
        return TEXT
    elif cls is range and max(map(abs, (item.start, item.stop, item.step))) < 2**62:
        return RANGE
    elif cls is np.ndarray and _is_table(item):
        return Array(cls, item.dtype, item.ndim, (*item.shape, *item.copy().strides))
    return Known(cls, item)


def _is_table(array: Any) -> bool:
    """Whether an array holds plain numbers, not too many, and no NaN."""
    is_plain = array.ndim and array.dtype.isnative and number_type(array.dtype.type)
    return bool(is_plain and array.size <= LARGEST_TABLE and (array == array).all())


def _laid_out(code: Code, kind: Any, item: Any) -> Any:
    """A Python object as an LLVM constant, laid out as `kind`, which may be wider than its own type."""
    match kind:
        case Known():
            return NOTHING([])
        case Integer() | Real():
            return kind.llvm(int(item) if isinstance(kind, Integer) else float(item))
        case Union():
            return _in_a_union(code, kind, item)
        case Struct():
            parts = (item.start, item.step, len(item)) if kind.cls is range else item
            made = kind.llvm([_laid_out(code, *pair) for pair in zip(kind.parts, parts, strict=True)])
            if all(isinstance(part, Integer | Real) or part is TEXT for part in kind.parts):
                made.parts = [Value(*triple) for triple in zip(kind.parts, made.constant, parts, strict=True)]
            return made
        case Squares():
            return WORD(signed(sum(1 << (bit_of(square) or 0) for square in item)))
        case Items():
            key = id(item), kind.key
            if key not in code.globals:
                each = kind.contents.type
                data = ir.ArrayType(each.llvm, len(item))([_laid_out(code, each, one) for one in item])
                header = ir.Constant.literal_struct([_global(code, data), WORD(len(item)), WORD(-1)])
                code.globals[key] = _global(code, header), item  # kept, so that its id is not reused
            return code.globals[key][0]
        case Array():
            data = _global(code, ir.ArrayType(POINTER.pointee, item.nbytes)(bytearray(item.tobytes())))
            return kind.llvm([data, POINTER(None), *map(WORD, (*item.shape, *item.copy().strides))])
    return WORD(symbols.word_of(item))


def _in_a_union(code: Code, kind: Union, item: Any) -> Any:
    if kind.is_word:
        return WORD(symbols.word_of(item))
    families = [member.family for member in kind.members]
    own = _type_of(code, [item]).family
    number = families.index(own if own in families else Items(type(item), None).family)  # type: ignore[arg-type]
    member = kind.members[number]
    fields = (_laid_out(code, member, item) if form == member.llvm else form(None) for form in kind.payloads)
    return kind.llvm([WORD(number), *fields])


def _global(code: Code, content: Any) -> Any:
    variable = ir.GlobalVariable(code.module, content.type, code.module.get_unique_name("constant"))
    variable.initializer, variable.global_constant = content, True
    variable.linkage, variable.align = "private", 8
    return variable.bitcast(POINTER)
