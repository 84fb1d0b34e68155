"""Iterators, and the functions that reduce them to one value."""

import itertools
import operator
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from boardlearn_envs.compiler.code import Code, known
from boardlearn_envs.compiler.library.basics import give_up, has_squares, needs_order, require_no_sets
from boardlearn_envs.compiler.rules import RULES, order_free, primitive, rule
from boardlearn_envs.compiler.sequences import item_at
from boardlearn_envs.compiler.types import Lazy, Value

FOR_THE_COMPILER = RULES
NOTHING = object()
SUM_IS_COMPENSATED = sys.version_info >= (3, 12)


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
    """Python's `sum`. From 3.12 on, it keeps the rounding error of floats apart, and adds it at the end."""
    total, lost = start, 0.0
    if isinstance(start, str):
        give_up("sum() cannot add up text")
    for item in items:
        before, total = total, total + item
        if not isinstance(total, (int, np.integer)):
            if not (has_squares() and isinstance(total, float)):  # a feature's rounding may vary by order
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
        if key is None:
            require_no_sets(item)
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
