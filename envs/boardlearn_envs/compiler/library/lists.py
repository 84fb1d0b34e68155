"""Lists and tuples."""

import operator
from collections.abc import Iterator
from functools import partial
from typing import Any

from boardlearn_envs.compiler.code import known
from boardlearn_envs.compiler.headers import push
from boardlearn_envs.compiler.library.basics import end_of_slice, give_up, require_no_sets
from boardlearn_envs.compiler.rules import (
    INDEX_OF_ITEM,
    RULES,
    SEQUENCES,
    SETS,
    TUPLES,
    order_bound,
    order_free,
    primitive,
    rule,
)
from boardlearn_envs.compiler.sequences import empty, item_at, set_item, shorten
from boardlearn_envs.compiler.types import Integer, Items, Lazy

FOR_THE_COMPILER = RULES
LISTS = (list, *TUPLES)


def built(cls: Any, items: Any, room: Any) -> Any:
    made = empty(cls, room)
    for item in items:
        push(made, item)
    return made


@rule(list, SEQUENCES)
@rule(list.copy, list)
def _(items: Any, /) -> Any:
    return built(list, items, len(items))


@rule(list)
def _(items: Any = (), /) -> Any:
    return built(list, items, 16)


@rule(tuple, tuple)
def _(items: Any, /) -> Any:
    return items


@rule(tuple)
def _(items: Any = (), /) -> Any:
    return built(tuple, items, 8)


@rule(operator.getitem, (list, tuple), slice)
def _(items: Any, part: Any, /) -> Any:
    indexes = range(len(items))[part]
    return built(type(items), (items[index] for index in indexes), len(indexes))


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
    return built(list if isinstance(a, list) else tuple, chained(a, b), len(a) + len(b))


def chained(a: Any, b: Any) -> Iterator[Any]:
    yield from a
    yield from b


@rule(operator.mul, LISTS, int)
def _(items: Any, times: Any, /) -> Any:
    repeated = len(items) * max(times, 0)
    return built(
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
    for item in list(more):  # a copy, since `more` may be the same list
        items.append(item)


@rule(operator.iadd, list, (*LISTS, *SETS, range, str, Lazy))
def _(items: Any, more: Any, /) -> Any:
    items.extend(more)
    return items


@rule(list.insert, list, Integer)
def _(items: Any, index: Any, item: Any, /) -> Any:
    place = end_of_slice(index, len(items), 0, len(items), 0)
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


@rule(INDEX_OF_ITEM)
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
def holds(items: Any, wanted: Any, /) -> Any:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False


@order_bound
def _first_difference(a: Any, b: Any) -> Any:
    for index in range(min(len(a), len(b))):
        if not a[index] == b[index]:  # noqa: SIM201 (as Python compares)
            return index
    return -1


@rule(operator.eq, list, list)
@rule(operator.eq, TUPLES, TUPLES)
def _(a: Any, b: Any, /) -> Any:
    return len(a) == len(b) and _first_difference(a, b) < 0


@order_bound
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
    require_no_sets(given)
    return [given[index] for index in _order(given, reverse)]


@rule(sorted)
def _(items: Any, /, *, key: Any, reverse: Any = False) -> Any:
    given = list(items)
    return [
        given[index] for index in _order(given if key is None else [key(item) for item in given], reverse)
    ]


@rule(list.sort, list)
def _(items: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    if key is None:
        items[:] = sorted(items, reverse=reverse)
        return
    given = items[:]
    items.clear()  # in Python, the key function sees an empty list
    ordered = sorted(given, key=key, reverse=reverse)
    if items:
        give_up("a list is changed while it is sorted")
    items.extend(ordered)
