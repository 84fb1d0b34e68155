"""Kernels that take and give Python's own tuples, for the calls that are made move by move.

Their work takes nanoseconds. Making arrays, and having Numba find each argument's type, takes microseconds.
"""

import functools
from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba import int64
from numba.core import cgutils
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox

from boardlearn_jit.instructions import instruction
from boardlearn_jit.kernels import F, inline, kernel


class _Tuple(numba.types.Opaque):
    """Numba's type for a Python tuple. A kernel borrows its arguments, and its caller owns its result."""


register_model(_Tuple)(models.OpaqueModel)
unbox(_Tuple)(lambda kind, value, context: NativeValue(value))
box(_Tuple)(lambda kind, value, context: value)
TUPLE = _Tuple("Python's tuple")


def direct(*arguments: Any, nogil: bool = False) -> Callable[[F], Callable[[], F]]:
    """Marks a kernel with fixed types of argument, which Python calls without Numba's dispatch.

    The marked name takes no arguments, and gives the compiled kernel. A kernel that uses tuples needs the
    GIL.
    """

    def define(function: F) -> Callable[[], F]:
        compiled: Any = kernel(function, nogil=nogil)
        return functools.cache(lambda: compiled.compile(arguments))

    return define


def _call(context: Any, builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Writes a call of a function of Python's C API, and passes on any exception that it raises."""
    kind = ir.FunctionType(context.get_value_type(returns), [argument.type for argument in arguments])
    result = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
    with cgutils.if_unlikely(builder, context.get_python_api(builder).c_api_error()):
        context.call_conv.return_exc(builder)
    return result


@instruction(int64, TUPLE)
def length(context: Any, builder: Any, items: Any) -> int:
    return _call(context, builder, "PyTuple_Size", int64, items)


@instruction(TUPLE, TUPLE, int64)
def item(context: Any, builder: Any, items: Any, at: int) -> Any:
    return _call(context, builder, "PyTuple_GetItem", TUPLE, items, at)


@instruction(int64, TUPLE)
def _integer(context: Any, builder: Any, number: Any) -> int:
    return _call(context, builder, "PyLong_AsLongLong", int64, number)


@inline
def read(numbers: Any, into: Any) -> Any:
    """Fills an array from a tuple of integers, and gives the array."""
    for i in range(len(into)):
        into[i] = _integer(item(numbers, i))
    return into


def _as_tuple(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        numbers = context.make_array(array)(context, builder, *values)
        made = _call(context, builder, "PyTuple_New", TUPLE, numbers.nitems)
        with cgutils.for_range(builder, numbers.nitems) as loop:
            number = python.from_native_value(
                array.dtype, builder.load(builder.gep(numbers.data, [loop.index]))
            )
            _call(context, builder, "PyTuple_SetItem", numba.int32, made, loop.index, number)
        return made

    return TUPLE(array), generate


as_tuple = cast(Callable[[Any], tuple[Any, ...]], intrinsic(_as_tuple))
"""An array as a new tuple, which the kernel must return."""
