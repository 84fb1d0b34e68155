"""Python's built-in functions and methods, written in the Python that the compiler knows.

None of this runs as Python. A test of a constant or of a type costs nothing, since only one side is compiled.
"""

import itertools
import math
import operator
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from boardlearn_envs.compiler.attributes import Object
from boardlearn_envs.compiler.calls import StandIn
from boardlearn_envs.compiler.code import Code, known
from boardlearn_envs.compiler.constants import constant
from boardlearn_envs.compiler.headers import push
from boardlearn_envs.compiler.numbers import ARITHMETIC
from boardlearn_envs.compiler.rules import (
    RULES,
    SEQUENCES,
    SETS,
    TUPLES,
    intrinsic,
    order_free,
    primitive,
    rule,
)
from boardlearn_envs.compiler.sequences import (
    add_to_set,
    empty,
    item_at,
    parts_of,
    place_of_key,
    range_of,
    require_hashable,
    set_item,
    shorten,
    unlike,
    values_of,
)
from boardlearn_envs.compiler.squares import squares_of
from boardlearn_envs.compiler.types import (
    UNKNOWN,
    Array,
    Integer,
    Items,
    Known,
    Lazy,
    Number,
    Text,
    Type,
    Value,
)
from boardlearn_envs.jit.bits import lowest_bit, popcount

FOR_THE_COMPILER = RULES
NOTHING = object()
SUM_IS_COMPENSATED = sys.version_info >= (3, 12)
LISTS = (list, *TUPLES)

give_up = intrinsic()(lambda code, cause: code.give_up(cause.known))
has_squares = intrinsic()(lambda code: code.boolean(code.has_squares))
needs_order = intrinsic()(lambda code: code.note("write"))
is_known = intrinsic()(lambda code, value: code.boolean(value.known is not UNKNOWN))


# Types and truth


@primitive(type, Type)
def _(code: Code, value: Value, /) -> Value:
    if issubclass(value.type.cls, StandIn) or isinstance(value.type, Lazy):
        code.give_up("the type of this object is not compiled")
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
        code.give_up(f"the truth of {cls.__name__} is not compiled")
    return code.boolean(bool(value.known))


@rule(bool, (*LISTS, *SETS, range))
def _(items: Any, /) -> Any:
    return len(items) > 0


@rule(operator.not_)
def _(value: Any, /) -> Any:
    return not value


primitive(len, (str, dict))(lambda code, items, /: constant(code, len(items.known)))


@rule("member")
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
        give_up("NumPy's bool is no index")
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
        give_up("`in` is compiled for text that varies only with a single character")
    return find(text, part) >= 0


@intrinsic(str)
def parts_of_text(code: Code, text: Value) -> Value:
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
    start = _end_of_slice(part[0], numbers[2], least, most, least if step > 0 else most)
    stop = _end_of_slice(part[1], numbers[2], least, most, most if step > 0 else least)
    return range_of(numbers[0] + start * numbers[1], step * numbers[1], len(_range(start, stop, step)))


def _end_of_slice(end: Any, length: Any, least: Any, most: Any, default: Any) -> Any:
    if end is None:
        return default
    return max(operator.index(end) + length, least) if end < 0 else min(operator.index(end), most)


# Lists and tuples


def _built(cls: Any, items: Any, room: Any) -> Any:
    made = empty(cls, room)
    for item in items:
        push(made, item)
    return made


@rule(list, SEQUENCES)
@rule(list.copy, list)
def _(items: Any, /) -> Any:
    return _built(list, items, len(items))


@rule(list)
def _(items: Any = (), /) -> Any:
    return _built(list, items, 16)


@rule(tuple, tuple)
def _(items: Any, /) -> Any:
    return items


@rule(tuple)
def _(items: Any = (), /) -> Any:
    return _built(tuple, items, 8)


@rule(operator.getitem, (list, tuple), slice)
def _(items: Any, part: Any, /) -> Any:
    indexes = range(len(items))[part]
    return _built(type(items), (items[index] for index in indexes), len(indexes))


@rule(operator.setitem, list, slice)
def _(items: Any, part: Any, given: Any, /) -> Any:
    indexes, new = range(len(items))[part], list(given)
    if len(indexes) != len(new):
        give_up("assigning to a slice is compiled only where the list keeps its length")
    for index, item in zip(indexes, new, strict=True):
        items[index] = item


@rule(operator.add, list, list)
@rule(operator.add, TUPLES, TUPLES)
def _(a: Any, b: Any, /) -> Any:
    return _built(list if isinstance(a, list) else tuple, _both(a, b), len(a) + len(b))


def _both(a: Any, b: Any) -> Iterator[Any]:
    yield from a
    yield from b


@rule(operator.mul, LISTS, int)
def _(items: Any, times: Any, /) -> Any:
    repeated = len(items) * max(times, 0)
    return _built(
        list if isinstance(items, list) else tuple, (item for _ in range(times) for item in items), repeated
    )


@rule(operator.mul, int, LISTS)
def _(times: Any, items: Any, /) -> Any:
    return items * times


@rule(list.extend, list, Lazy)
def _(items: Any, more: Any, /) -> Any:
    for item in more:
        items.append(item)


@rule(list.extend, list)
def _(items: Any, more: Any, /) -> Any:
    for item in list(more):  # which may be the same list
        items.append(item)


@rule(operator.iadd, list, (*LISTS, *SETS, range, str, Lazy))
def _(items: Any, more: Any, /) -> Any:
    items.extend(more)
    return items


@rule(list.insert, list, Integer)
def _(items: Any, index: Any, item: Any, /) -> Any:
    place = _end_of_slice(index, len(items), 0, len(items), 0)
    items.append(item)
    for later in range(len(items) - 1, place, -1):
        items[later] = items[later - 1]
    items[place] = item


@rule((list.pop, operator.delitem), list, Integer)
def _pop(items: Any, index: Any = -1, /) -> Any:
    item = item_at(items, index)
    for later in range(int(index) % len(items) + 1, len(items)):
        set_item(items, later - 1, item_at(items, later))
    shorten(items, len(items) - 1)
    return item


@rule(list.remove, list)
def _(items: Any, item: Any, /) -> Any:
    items.pop(items.index(item))


@rule((list.clear, set.clear), Items)
def _(items: Any, /) -> Any:
    shorten(items, 0)


@rule(list.reverse, list)
def _(items: Any, /) -> Any:
    items[:] = items[::-1]


@rule("find")
def find(items: Any, wanted: Any) -> Any:
    for index in range(len(items)):
        if item_at(items, index) == wanted:
            return index
    return -1


@rule((list.index, tuple.index), LISTS)
def _(items: Any, wanted: Any, /) -> Any:
    index = find(items, wanted)
    if index < 0:
        give_up("the item is not in the list")
    return index


@rule((list.count, tuple.count), LISTS)
def _(items: Any, wanted: Any, /) -> Any:
    return sum(1 for item in items if item == wanted)


@rule(operator.contains, (*LISTS, range, Lazy))
def _holds(items: Any, wanted: Any, /) -> Any:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False


def _first_difference(a: Any, b: Any) -> Any:
    for index in range(min(len(a), len(b))):
        if not a[index] == b[index]:  # noqa: SIM201 (as Python compares)
            return index
    return -1


@rule(operator.eq, list, list)
@rule(operator.eq, TUPLES, TUPLES)
def _(a: Any, b: Any, /) -> Any:
    return len(a) == len(b) and _first_difference(a, b) < 0


def _ordered(compare: Any, a: Any, b: Any) -> Any:
    index = _first_difference(a, b)
    return compare(len(a), len(b)) if index < 0 else compare(a[index], b[index])


for _compare in operator.lt, operator.le, operator.gt, operator.ge:
    for _kinds in list, TUPLES:
        primitive(_compare, _kinds, _kinds)(
            partial(lambda compare, code, a, b, /: code.call(_ordered, known(compare), a, b), _compare)
        )


def _order(keys: Any, reverse: Any) -> Any:
    """The indexes that sort the keys. Equal keys keep their order."""
    order = list(range(len(keys)))
    for index in range(1, len(keys)):
        place = index
        while place and (
            keys[order[place - 1]] < keys[index] if reverse else keys[index] < keys[order[place - 1]]
        ):
            order[place] = order[place - 1]
            place -= 1
        order[place] = index
    return order


@rule(sorted)
@order_free
def _(items: Any, /, *, reverse: Any = False) -> Any:
    given = list(items)
    return [given[index] for index in _order(given, reverse)]


@rule(sorted)
def _(items: Any, /, *, key: Any, reverse: Any = False) -> Any:
    given = list(items)
    return [
        given[index] for index in _order(given if key is None else [key(item) for item in given], reverse)
    ]


@rule(list.sort, list)
def _(items: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items[:] = sorted(items, key=key, reverse=reverse)


# Sets. All but those of squares are laid out as lists.


def _set_of(cls: Any, items: Any) -> Any:
    if has_squares():
        return squares_of(cls, items)
    made = empty(cls, 16)
    for item in items:
        add_to_set(made, item)
    return made


@rule(set)
@rule(set.copy, set)
def _(items: Any = (), /) -> Any:
    return _set_of(set, items)


@rule(frozenset)
def _(items: Any = (), /) -> Any:
    return _set_of(frozenset, items)


@rule(operator.contains, SETS)
def _(items: Any, wanted: Any, /) -> Any:
    require_hashable(wanted)
    return _holds(items, wanted)


@rule(operator.or_, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return _set_of(type(a), _both(a, b))


@rule(operator.and_, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return _set_of(type(a), (item for item in a if item in b))


@rule(operator.sub, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return _set_of(type(a), (item for item in a if item not in b))


@rule(operator.xor, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return (a - b) | (b - a)


@rule(operator.le, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return not a - b


@rule(operator.ge, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return b <= a


@rule(operator.lt, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return len(a) < len(b) and a <= b


@rule(operator.gt, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return b < a


@rule(operator.eq, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return len(a) == len(b) and a <= b


@rule((set.isdisjoint, frozenset.isdisjoint), SETS)
def _(a: Any, b: Any, /) -> Any:
    return not a & set(b)


def _as_a_method(operation: Any, code: Code, a: Value, b: Value, /) -> Value:
    return code.call(operation, a, code.call(set, b))


_METHODS = {"union": operator.or_, "intersection": operator.and_, "difference": operator.sub}
_METHODS |= {"symmetric_difference": operator.xor, "issubset": operator.le, "issuperset": operator.ge}
for _name, _operation in _METHODS.items():
    primitive((getattr(set, _name), getattr(frozenset, _name)), SETS)(partial(_as_a_method, _operation))


@rule(set.update, set)
def _(items: Any, more: Any, /) -> Any:
    for item in set(more):
        items.add(item)


@rule(operator.ior, set, SETS)
def _(items: Any, more: Any, /) -> Any:
    items.update(more)
    return items


def _refilled(items: Any, new: Any) -> Any:
    items.clear()
    items.update(new)
    return items


@rule(set.discard, set)
def _(items: Any, item: Any, /) -> Any:
    if item in items:
        _refilled(items, items - {item})


@rule(set.remove, set)
def _(items: Any, item: Any, /) -> Any:
    if item not in items:
        give_up("the item is not in the set")
    items.discard(item)


# Dicts, which are all constants


@rule(operator.contains, dict)
def _(mapping: Any, key: Any, /) -> Any:
    return place_of_key(mapping, key) >= 0


@rule(operator.getitem, dict)
def _(mapping: Any, key: Any, /) -> Any:
    place = place_of_key(mapping, key)
    if place < 0:
        give_up("a dict lacks the key")
    return values_of(mapping)[place]


@rule(dict.get, dict)
def _(mapping: Any, key: Any, default: Any = None, /) -> Any:
    place = place_of_key(mapping, key)
    return default if place < 0 else values_of(mapping)[place]


@rule(dict.keys, dict)
@rule(iter)
def _(items: Any, /) -> Iterator[Any]:
    yield from items


@rule(dict.values, dict)
def _(mapping: Any, /) -> Iterator[Any]:
    yield from values_of(mapping)


@rule(dict.items, dict)
def _(mapping: Any, /) -> Iterator[Any]:
    yield from zip(list(mapping), values_of(mapping), strict=True)


# Iterators


@rule(enumerate)
def _(iterable: Any, start: Any = 0) -> Iterator[Any]:
    number = operator.index(start)
    for item in iterable:
        yield number, item
        number += 1


@rule(reversed)
def _(items: Any, /) -> Iterator[Any]:
    for index in range(len(items) - 1, -1, -1):
        yield item_at(items, index)


@rule(map)
def _(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        yield function(item)


@rule(filter)
def _(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


@rule(itertools.product)
def _(first: Any, second: Any = NOTHING, /, *, repeat: Any = 1) -> Iterator[Any]:
    if repeat != (2 if second is NOTHING else 1):
        give_up("product() is compiled only for pairs")
    rows = list(first)
    columns = rows if second is NOTHING else list(second)
    for row in rows:
        for column in columns:
            yield row, column


@rule(next, Lazy)
def _(items: Any, default: Any = NOTHING, /) -> Any:
    for item in items:
        return item
    return give_up("next() finds no item") if default is NOTHING else default


@rule(any)
def _(items: Any, /) -> Any:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


@rule(all)
def _(items: Any, /) -> Any:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


@rule(sum)
@order_free
def _(items: Any, /, start: Any = 0) -> Any:
    """Since Python 3.12, what rounding loses from a sum of floats is kept apart, and added at the end."""
    total, lost = start, 0.0
    if isinstance(start, str):
        give_up("sum() takes no text")
    for item in items:
        before, total = total, total + item
        if not isinstance(total, (int, np.integer)):
            if not (has_squares() and isinstance(total, float)):  # a feature may round by a set's order
                needs_order()
            if SUM_IS_COMPENSATED and type(before) is float:
                error = (before - total) + item if abs(before) >= abs(item) else (item - total) + before
                if type(item) is float:
                    lost += float(error)
                elif error if isinstance(item, int) else lost:
                    give_up("a sum of floats and other numbers is not compiled where it must be rounded")
    return total + lost if type(total) is float and lost else total


def _best(is_better: Any, items: Any, key: Any, default: Any) -> Any:
    is_empty = True
    for item in items:
        worth = item if key is None else key(item)
        if is_empty or is_better(worth, most):  # type: ignore[has-type] # noqa: F821
            best, most, is_empty = item, worth, False  # noqa: F841
    if is_empty:
        return give_up("there is no item to choose from") if default is NOTHING else default
    return best


@order_free
def _extreme(is_better: Any, items: Any, default: Any) -> Any:
    return _best(is_better, items, None, default)


def _better(is_better: Any, a: Any, b: Any) -> Any:
    return b if is_better(b, a) else a


def _max_or_min(is_better: Any, code: Code, /, *given: Value, **keywords: Value) -> Value:
    key, default = keywords.pop("key", known(None)), keywords.pop("default", known(NOTHING))
    if keywords or not given or (len(given) > 1 and default.known is not NOTHING):
        code.give_up("the arguments do not fit the function")
    if key.known is None and len(given) == 2:
        return code.call(_better, known(is_better), *given)
    items = given[0] if len(given) == 1 else code.struct(given)
    if key.known is None:
        return code.call(_extreme, known(is_better), items, default)
    return code.call(_best, known(is_better), items, key, default)


primitive(max)(partial(_max_or_min, operator.gt))
primitive(min)(partial(_max_or_min, operator.lt))


# What is left of the operators, for any types that no earlier rule takes


def _in_place(operation: Any, code: Code, a: Value, b: Value, /) -> Value:
    """`a += b` and its kin."""
    if a.type.cls is list or (
        a.type.cls is not set and isinstance(a.type, Object | Known) and a.type.cls is not str
    ):
        code.give_up(f"this operator is not compiled for {a.type.cls.__name__} in place")
    result = code.call(operation, a, b)
    if a.type.cls is set:
        return code.call(_refilled, a, result)
    if isinstance(a.type, Array):
        if result.type.dtype != a.type.dtype:
            code.give_up("an array is changed in place by numbers of a wider type")
        code.call(operator.setitem, a, code.struct([]), result)
        return a
    return result


for _operation in ARITHMETIC:
    _name = f"i{_operation.__name__.removesuffix('_')}"
    primitive(getattr(operator, _name), Type, Type)(partial(_in_place, _operation))
for _operation in operator.eq, operator.ne:
    primitive(_operation, Type, Type)(partial(unlike, _operation))
