"""The part of NumPy that games use."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from boardlearn_envs.compiler.arrays import unfilled
from boardlearn_envs.compiler.code import Code, known
from boardlearn_envs.compiler.library.basics import give_up
from boardlearn_envs.compiler.library.lists import LISTS
from boardlearn_envs.compiler.rules import RULES, intrinsic, rule
from boardlearn_envs.compiler.types import Array, Integer, Items, Number, Struct, Tuple, Value, join

FOR_THE_COMPILER = RULES


@rule(np.ndarray.flat, Array)
def flat(items: Any) -> Iterator[Any]:
    """The numbers in an array, or in lists of lists."""
    if isinstance(items, (np.ndarray, list, tuple, range)):
        for item in items:
            yield from flat(item)
    else:
        yield items


# New arrays


@rule(np.full, (Tuple, Integer), Number)
def _(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    made = unfilled(shape, type(fill_value) if dtype is None else dtype)
    made[()] = fill_value
    return made


@rule(np.zeros, (Tuple, Integer))
def _(shape: Any, dtype: Any = float) -> Any:
    return np.full(shape, 0, float if dtype is None else dtype)


@rule(np.ones, (Tuple, Integer))
def _(shape: Any, dtype: Any = float) -> Any:
    return np.full(shape, 1, float if dtype is None else dtype)


@rule(np.zeros_like, Array)
def _(array: Any, /, dtype: Any = None) -> Any:
    return np.zeros(array.shape, array.dtype if dtype is None else dtype)


@rule((np.ndarray.copy, np.copy), Array)
@rule(np.array, Array)
def _(array: Any, /) -> Any:
    return array.astype(array.dtype)


@intrinsic()
def _class_of_items(code: Code, items: Value) -> Value:
    kind = items.type
    while isinstance(kind, Items | Struct):
        kind = kind.contents.type if isinstance(kind, Items) else join(*kind.parts)
    if not isinstance(kind, Number | Array):
        code.give_up("an array is compiled only from numbers of one type, unless it is given a dtype")
    return known(kind.dtype if isinstance(kind, Array) else kind.cls)


@rule(np.array, (*LISTS, range))
def _(items: Any, /, dtype: Any = None) -> Any:
    if not isinstance(items[0], (np.ndarray, list, tuple)):
        row = unfilled(len(items), _class_of_items(items) if dtype is None else dtype)
        for index, item in enumerate(items):
            row[index] = item
        return row
    rows = unfilled((len(items), len(items[0])), _class_of_items(items) if dtype is None else dtype)
    for index, item in enumerate(items):
        if not isinstance(item, (np.ndarray, list, tuple)):
            give_up("an array is made from both rows and numbers")
        rows[index] = np.array(item, rows.dtype) if isinstance(item, (list, tuple)) else item
    return rows


@rule(np.asarray, (Array, *LISTS))
def _(items: Any, /) -> Any:
    return items if isinstance(items, np.ndarray) else np.array(items)


@rule(np.ndarray.flatten, Array)
def _(array: Any, /) -> Any:
    made = unfilled(array.size, array.dtype)
    for index, item in enumerate(flat(array)):
        made[index] = item
    return made


@rule(np.ndarray.tolist, Array)
def _(array: Any, /) -> Any:
    return [item.tolist() if array.ndim > 1 else _plain(item) for item in array]


@rule(tuple({np.generic.item, *(cls.item for cls in (np.bool_, np.int64, np.float64))}), Number)
def _plain(number: Any) -> Any:
    if isinstance(number, np.bool_):
        return bool(number)
    return int(number) if isinstance(number, np.integer) else float(number)


@rule(np.ndarray.fill, Array, Number)
def _(array: Any, number: Any, /) -> Any:
    array[()] = number


@rule(operator.setitem, Array, object, LISTS)
def _(array: Any, index: Any, items: Any, /) -> Any:
    array[index] = np.array(items, array.dtype)


@rule(np.fliplr, Array)
def _(array: Any, /) -> Any:
    return array[:, ::-1]


@rule(np.flipud, Array)
def _(array: Any, /) -> Any:
    return array[::-1]


@rule(np.ndarray.size, Array)
def _(array: Any, /) -> Any:
    size = 1
    for length in array.shape:
        size *= length
    return size


# Reductions


def _along(reduce: Any, array: Any, axis: Any) -> Any:
    if array.ndim != 2 or axis not in (0, 1):
        give_up("axis= is compiled only as 0 or 1, for an array of rows and columns")
    return np.array([reduce(line) for line in (array if axis else array.T)])


@rule((np.ndarray.sum, np.sum), Array)
def _(array: Any, /, axis: Any) -> Any:
    return _along(np.sum, array, axis)


@rule((np.ndarray.any, np.any), Array)
def _(array: Any, /, axis: Any = None) -> Any:
    return np.bool_(any(flat(array))) if axis is None else _along(np.any, array, axis)


@rule((np.ndarray.all, np.all), Array)
def _(array: Any, /, axis: Any = None) -> Any:
    return np.bool_(all(flat(array))) if axis is None else _along(np.all, array, axis)


@rule((np.ndarray.trace, np.trace), Array)
def _(array: Any, /) -> Any:
    return array.diagonal().sum()


@rule((np.ndarray.max, np.max), Array)
def _(array: Any, /) -> Any:
    return max(flat(array))


@rule((np.ndarray.min, np.min), Array)
def _(array: Any, /) -> Any:
    return min(flat(array))


@rule((np.ndarray.argmax, np.argmax), Array)
def _(array: Any, /) -> Any:
    return np.int64(list(flat(array)).index(array.max()))


COUNT = type(np.count_nonzero([1]))  # an int, until NumPy 2.3


@rule(np.count_nonzero, Array)
def _(array: Any, /) -> Any:
    return COUNT(array.astype(bool).sum())


@rule(np.array_equal, Array, Array)
def _(a: Any, b: Any, /) -> Any:
    return a.shape == b.shape and bool((a == b).all())


@rule(operator.contains, Array, Number)
def _(array: Any, number: Any, /) -> Any:
    return number in flat(array)


# Finding cells


@rule(np.flatnonzero, Array)
def _(array: Any, /) -> Any:
    found, count, index = unfilled(array.size + 1, np.int64), 0, 0
    for item in flat(array):
        found[count] = index
        count, index = count + bool(item), index + 1
    return found[:count]


@rule((np.nonzero, np.ndarray.nonzero, np.where), Array)
def _(array: Any, /) -> Any:
    if array.ndim > 2:
        give_up("finding cells is compiled only for an array of one or two axes")
    found = np.flatnonzero(array)
    return (found,) if array.ndim == 1 else (found // array.shape[-1], found % array.shape[-1])


@rule(np.argwhere, Array)
def _(array: Any, /) -> Any:
    indexes = np.nonzero(array)
    found = unfilled((len(indexes[0]), array.ndim), np.int64)
    for axis in range(array.ndim):
        found[:, axis] = indexes[axis]
    return found


@rule(operator.setitem, Array, Array, Number)
def _(array: Any, mask: Any, number: Any, /) -> Any:
    if mask.dtype is not BOOL or mask.shape != array.shape or array.ndim > 2:
        give_up("an array is compiled as an index only where it is a mask of the same shape")
    array[:0] = number  # NumPy refuses a number that does not fit, even under an empty mask
    for index in np.flatnonzero(mask):
        array[divmod(index, array.shape[-1]) if array.ndim == 2 else index] = number


BOOL = np.dtype(bool)


# Numbers


@rule(np.sign, (int, float, np.int8, np.int16, np.int32, np.int64, np.float64))
def _(number: Any, /) -> Any:
    sign = 1 if number > 0 else -1 if number < 0 else 0
    if isinstance(number, (int, float)):
        return np.int64(sign) if isinstance(number, int) else np.float64(sign)
    return type(number)(sign)


@rule(np.abs, (Array, np.int8, np.int16, np.int32, np.int64, np.float64))
def _(number: Any, /) -> Any:
    return abs(number)


@rule(np.abs, int)
def _(number: Any, /) -> Any:
    return np.int64(abs(number))
