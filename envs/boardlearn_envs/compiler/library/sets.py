"""Sets, which are laid out as lists unless they hold squares, and dicts, which are all constants."""

import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

from boardlearn_envs.compiler.code import Code
from boardlearn_envs.compiler.library.basics import give_up, has_squares
from boardlearn_envs.compiler.library.lists import chained, holds
from boardlearn_envs.compiler.rules import RULES, SETS, primitive, rule
from boardlearn_envs.compiler.sequences import add_to_set, empty, place_of_key, require_hashable, values_of
from boardlearn_envs.compiler.squares import squares_of
from boardlearn_envs.compiler.types import Lazy, Value

FOR_THE_COMPILER = RULES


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
    return holds(items, wanted)


@rule(operator.or_, SETS, SETS)
def _(a: Any, b: Any, /) -> Any:
    return _set_of(type(a), chained(a, b))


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


@rule(set.update, set, Lazy)
def _(items: Any, more: Any, /) -> Any:
    for item in more:  # no copy, since the iterator may read the set as it grows
        items.add(item)


@rule(set.update, set)
def _(items: Any, more: Any, /) -> Any:
    for item in set(more):
        items.add(item)


@rule(operator.ior, set, SETS)
def _(items: Any, more: Any, /) -> Any:
    items.update(more)
    return items


def refilled(items: Any, new: Any) -> Any:
    items.clear()
    items.update(new)
    return items


@rule(set.discard, set)
def _(items: Any, item: Any, /) -> Any:
    if item in items:
        refilled(items, items - {item})


@rule(set.remove, set)
def _(items: Any, item: Any, /) -> Any:
    if item not in items:
        give_up("the item is not in the set")
    items.discard(item)


# Dicts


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
