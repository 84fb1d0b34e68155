"""Types, truth, numbers, text, ranges and slices."""

import itertools
import math
import operator
from typing import Any

import numpy as np

from boardlearn_envs.compiler.attributes import Object
from boardlearn_envs.compiler.calls import StandIn
from boardlearn_envs.compiler.code import Code, known
from boardlearn_envs.compiler.constants import constant
from boardlearn_envs.compiler.rules import MEMBER_WITH_VALUE, RULES, SETS, TUPLES, intrinsic, primitive, rule
from boardlearn_envs.compiler.sequences import parts_of, range_of
from boardlearn_envs.compiler.types import UNKNOWN, Integer, Items, Known, Lazy, Number, Text, Type, Value
from boardlearn_jit.bits import lowest_bit, popcount

FOR_THE_COMPILER = RULES
give_up = intrinsic()(lambda code, cause: code.give_up(cause.known))
has_squares = intrinsic()(lambda code: code.boolean(code.has_squares))
needs_order = intrinsic()(lambda code: code.note("write"))
is_known = intrinsic()(lambda code, value: code.boolean(value.known is not UNKNOWN))


@intrinsic()
def require_no_sets(code: Code, value: Value) -> None:
    """Gives up if a value is or holds a set, for callers that rank values by `<`.

    Between sets `<` means "is a subset of", so the largest or the sorted order would depend on which came
    first.
    """
    kinds, seen = [value.type], set[object]()
    while kinds:
        for kind in (one for one in kinds.pop().members if one.key not in seen):
            seen.add(kind.key)
            if kind.cls in SETS:
                code.give_up(
                    "sets cannot be ranked by `<`, which only tests for a subset. Give a key, such as len"
                )
            kinds += [kind.contents.type] if isinstance(kind, Items) else getattr(kind, "parts", ())


# Types and truth


@primitive(type, Type)
def _(code: Code, value: Value, /) -> Value:
    if issubclass(value.type.cls, StandIn) or isinstance(value.type, Lazy):
        code.give_up("type() is not compiled for this object")
    return known(value.type.cls)


@primitive(isinstance, Type)
def _(code: Code, value: Value, classes: Value, /) -> Value:
    parts = code.parts(classes) if classes.type.cls is tuple else [classes]
    if not all(type(part.known) is type or type(part.known).__module__ == "enum" for part in parts):
        code.give_up("isinstance() is compiled only for plain classes, or a tuple of them")
    cls = value.type.cls if isinstance(value.type, Lazy) else code.call(type, value).known
    return code.boolean(issubclass(cls, tuple(part.known for part in parts)))


@primitive(bool, (Known, Object))
def _(code: Code, value: Value, /) -> Value:
    cls = value.type.cls
    if (
        value.known is not None
        and cls not in (str, dict)
        and (hasattr(cls, "__bool__") or hasattr(cls, "__len__"))
    ):
        code.give_up(f"testing the truth of {cls.__name__} is not compiled")
    return code.boolean(bool(value.known))


@rule(bool, (list, *TUPLES, *SETS, range))
def _(items: Any, /) -> Any:
    return len(items) > 0


@rule(operator.not_)
def _(value: Any, /) -> Any:
    return not value


primitive(len, (str, dict))(lambda code, items, /: constant(code, len(items.known)))


@rule(MEMBER_WITH_VALUE)
def _(enum: Any, value: Any, /) -> Any:
    for member in enum:
        if member.value == value:
            return member
    give_up("an enum has no such value")


# Numbers


@rule(divmod, Number, Number)
def _(a: Any, b: Any, /) -> Any:
    return a // b, a % b


@rule(pow, Number, Number)
def _(a: Any, b: Any, /) -> Any:
    return a**b


@rule(operator.index, Integer)
def _(number: Any, /) -> Any:
    if isinstance(number, np.bool_):
        give_up("a NumPy bool cannot be an index")
    return int(number)


@rule(int.bit_count, Integer)
def _(number: Any, /) -> Any:
    return popcount(abs(number))


@rule(lowest_bit, Integer)
def _(bits: Any, /) -> Any:
    return popcount(~int(bits) & (int(bits) - 1))


@rule(math.isfinite, Number)
def _(number: Any, /) -> Any:
    return abs(float(number)) < math.inf


# Text


@rule(operator.contains, str, str)
def _(text: Any, part: Any, /) -> Any:
    if is_known(text):
        return part in parts_of_text(text)
    if len(part) != 1:
        give_up("in text that is not a constant, `in` is compiled only for a single character")
    return any(character == part for character in text)


@intrinsic(str)
def parts_of_text(code: Code, text: Value) -> Value:
    """Every substring of a constant text."""
    if len(text.known) > 32:
        code.give_up("`in` is not compiled for a text of over 32 characters")
    ends = itertools.combinations_with_replacement(range(len(text.known) + 1), 2)
    return constant(code, tuple(dict.fromkeys(text.known[start:stop] for start, stop in ends)))


@rule(str.isupper, Text)
def _(text: Any, /) -> Any:
    return len(text) > 0 and 65 <= ord(text) <= 90


@rule(str.islower, Text)
def _(text: Any, /) -> Any:
    return len(text) > 0 and 97 <= ord(text) <= 122


@rule(str.lower, Text)
def _(text: Any, /) -> Any:
    return chr(ord(text) + 32) if text.isupper() else text


@rule(str.upper, Text)
def _(text: Any, /) -> Any:
    return chr(ord(text) - 32) if text.islower() else text


# Ranges and slices


@rule(range, Integer)
def _(stop: Any, /) -> Any:
    return range_of(0, 1, max(operator.index(stop), 0))


@rule(range, Integer, Integer, Integer)
def _(start: Any, stop: Any, step: Any = 1, /) -> Any:
    return _range(operator.index(start), operator.index(stop), operator.index(step))


def _range(start: Any, stop: Any, step: Any) -> Any:
    if is_known(step) and step == 1:
        return range_of(start, 1, max(stop - start, 0))
    return range_of(start, step, max(-((start - stop) // step), 0))


@rule(operator.contains, range, Integer)
def _(numbers: Any, number: Any, /) -> Any:
    start, step, length = parts_of(numbers)
    return (int(number) - start) % step == 0 and 0 <= (int(number) - start) // step < length


@rule(operator.getitem, range, slice)
def _(numbers: Any, part: Any, /) -> Any:
    return _sliced(
        parts_of(numbers),
        parts_of(part),
        1 if parts_of(part)[2] is None else operator.index(parts_of(part)[2]),
    )


def _sliced(numbers: Any, part: Any, step: Any) -> Any:
    least, most = (0, numbers[2]) if step > 0 else (-1, numbers[2] - 1)
    start = end_of_slice(part[0], numbers[2], least, most, least if step > 0 else most)
    stop = end_of_slice(part[1], numbers[2], least, most, most if step > 0 else least)
    return range_of(numbers[0] + start * numbers[1], step * numbers[1], len(_range(start, stop, step)))


def end_of_slice(end: Any, length: Any, least: Any, most: Any, default: Any) -> Any:
    if end is None:
        return default
    return max(operator.index(end) + length, least) if end < 0 else min(operator.index(end), most)
