"""Kernels that take and give Python's own tuples, for the calls that are made move by move.

Their work takes nanoseconds. Making arrays, and having Numba find each argument's type, takes microseconds.
"""

import functools
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import int64
from numba.core import cgutils
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox

from boardlearn_jit.instructions import instruction, words_at
from boardlearn_jit.kernels import F, inline, kernel


class _Object(numba.types.Opaque):
    """Numba's type for a Python object. A kernel borrows its arguments, and its caller owns its result."""


register_model(_Object)(models.OpaqueModel)
unbox(_Object)(lambda kind, value, context: NativeValue(value))
box(_Object)(lambda kind, value, context: value)
OBJECT = _Object("Python's object")


def direct(*arguments: Any, nogil: bool = False) -> Callable[[F], Callable[[], F]]:
    """Marks a kernel with fixed types of argument, which Python calls without Numba's dispatch.

    The marked name takes no arguments, and gives the compiled kernel. A kernel that uses tuples needs the
    GIL.
    """

    def define(function: F) -> Callable[[], F]:
        compiled: Any = kernel(function, nogil=nogil)
        return functools.cache(lambda: compiled.compile(arguments))

    return define


def _api(context: Any, builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Writes a call of a function of Python's C API."""
    result = ir.VoidType() if returns is None else context.get_value_type(returns)
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _call(context: Any, builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Writes a call of a function of Python's C API, and passes on any exception that it raises."""
    result = _api(context, builder, name, returns, *arguments)
    failure = context.get_constant(returns, -1) if isinstance(returns, numba.types.Integer) else None
    looks_failed = builder.icmp_signed("==", result, failure or result.type(None))
    python = context.get_python_api(builder)
    with cgutils.if_unlikely(builder, looks_failed), cgutils.if_unlikely(builder, python.c_api_error()):
        context.call_conv.return_exc(builder)
    return result


@instruction(int64, OBJECT)
def length(context: Any, builder: Any, items: Any) -> int:
    return _call(context, builder, "PyTuple_Size", int64, items)


@instruction(OBJECT, OBJECT, int64)
def item(context: Any, builder: Any, items: Any, at: int) -> Any:
    return _call(context, builder, "PyTuple_GetItem", OBJECT, items, at)


@instruction(int64, OBJECT)
def _integer(context: Any, builder: Any, number: Any) -> int:
    return _call(context, builder, "PyLong_AsLongLong", int64, number)


@inline
def read(numbers: Any, into: Any) -> Any:
    """Fills an array from a tuple of integers, and gives the array."""
    for i in range(len(into)):
        into[i] = _integer(item(numbers, i))
    return into


@instruction(OBJECT, int64)
def _new_tuple(context: Any, builder: Any, size: int) -> Any:
    return _call(context, builder, "PyTuple_New", OBJECT, size)


def _as_tuple(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        numbers = context.make_array(array)(context, builder, *values)
        made = _call(context, builder, "PyTuple_New", OBJECT, numbers.nitems)
        with cgutils.for_range(builder, numbers.nitems) as loop:
            number = python.from_native_value(
                array.dtype, builder.load(builder.gep(numbers.data, [loop.index]))
            )
            _call(context, builder, "PyTuple_SetItem", numba.int32, made, loop.index, number)
        return made

    return OBJECT(array), generate


as_tuple = cast(Callable[[Any], tuple[Any, ...]], intrinsic(_as_tuple))
"""An array as a new tuple, which the kernel must return."""


MEMO_BITS = 14
GOLDEN_RATIO = 0x9E3779B97F4A7C15 - (1 << 64)  # for Fibonacci hashing, as a signed word


class Memo:
    """A Python function of one integer, with its latest results where a kernel can find them."""

    def __init__(self, function: Callable[[int], Any]) -> None:
        self._numbers = np.zeros(1 << MEMO_BITS, np.int64)
        self.parts = function, self._numbers.ctypes.data, [function(0)] * len(self._numbers)
        """What a kernel takes, and hands to `mapped`."""


@instruction(numba.void, OBJECT, int64, OBJECT, int64)
def _store_result(context: Any, builder: Any, results: Any, slot: int, function: Any, number: int) -> None:
    """results[slot] = function(number)"""
    argument = _call(context, builder, "PyLong_FromLongLong", OBJECT, number)
    result = _call(context, builder, "PyObject_CallOneArg", OBJECT, function, argument)
    _api(context, builder, "Py_DecRef", None, argument)
    _call(context, builder, "PyList_SetItem", numba.int32, results, slot, result)


@instruction(numba.void, OBJECT, int64, OBJECT, int64)
def _copy_result(context: Any, builder: Any, made: Any, at: int, results: Any, slot: int) -> None:
    """made[at] = results[slot], where `made` is a new tuple."""
    result = _call(context, builder, "PyList_GetItem", OBJECT, results, slot)
    _api(context, builder, "Py_IncRef", None, result)
    _call(context, builder, "PyTuple_SetItem", numba.int32, made, at, result)


@inline
def mapped(memo: Any, numbers: Any) -> Any:
    """`tuple(map(function, numbers))`, for the `parts` of a `Memo`. The kernel must return that tuple."""
    function, results = item(memo, 0), item(memo, 2)
    known, made = words_at(_integer(item(memo, 1)), 1 << MEMO_BITS), _new_tuple(len(numbers))
    for at, number in enumerate(numbers):
        slot = (number * GOLDEN_RATIO >> (64 - MEMO_BITS)) & (len(known) - 1)
        if known[slot] != number:
            _store_result(results, slot, function, number)
            known[slot] = number
        _copy_result(made, at, results, slot)
    return made
