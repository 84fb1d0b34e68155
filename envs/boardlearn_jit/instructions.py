"""Functions for compiled code whose bodies are written in LLVM's own language."""

from collections.abc import Callable
from functools import partial, wraps
from itertools import accumulate
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

P = ParamSpec("P")
R = TypeVar("R")


def instruction(
    returns: Any, *arguments: Any
) -> Callable[[Callable[Concatenate[Any, Any, P], R]], Callable[P, R]]:
    """Marks a function that writes LLVM code. Kernels call it without its `context` and `builder`."""

    def define(write: Callable[..., Any]) -> Any:
        @wraps(partial(write, None))  # Numba expects one parameter before the kernel's arguments, not two
        def typed(*_: Any) -> Any:
            return returns(*arguments), lambda context, builder, _, values: write(context, builder, *values)

        return intrinsic(typed)

    return define


def array_at(context: Any, builder: Any, array_type: Any, data: Any, *shape: Any) -> Any:
    """An array in C order, over memory that it does not own."""
    width = context.get_constant(numba.intp, context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    strides = list(accumulate(reversed(shape[1:]), builder.mul, initial=width))[::-1]
    array = context.make_array(array_type)(context, builder)
    data = builder.bitcast(data, array.data.type)
    context.populate_array(array, data=data, shape=list(shape), strides=strides, itemsize=width, meminfo=None)
    return array._getvalue()


def stack_space(item: Any) -> Callable[[int], Any]:
    """Makes a function, `space(length)`, that gives compiled code an unfilled array on the stack.

    The array lasts until the caller returns. Unless the length is a constant, each call takes more stack, so
    keep such calls out of loops.
    """

    def typed(_: Any, length: Any) -> Any:
        constant = getattr(length, "literal_value", None)

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            kind = context.get_data_type(item)
            if constant is None:
                data = builder.alloca(kind, size=values[0])
            else:
                data = cgutils.alloca_once(builder, kind, size=constant)
            data.align = 32
            return array_at(context, builder, item[::1], data, values[0])

        return item[::1](numba.int64 if constant is None else length), generate

    return cast(Callable[[int], Any], intrinsic(prefer_literal=True)(typed))


@intrinsic
def _address_of(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, values[0]).data, cgutils.intp_t)

    return numba.int64(array), generate


address_of = cast(Callable[[Any], int], _address_of)
"""The address of an array's data. Passing it between kernels takes one register, and the array seven."""


@instruction(numba.int64[::1], numba.int64, numba.int64)
def words_at(context: Any, builder: Any, address: int, length: int) -> Any:
    """The array of `length` int64s at an address from `address_of`."""
    return array_at(context, builder, numba.int64[::1], builder.inttoptr(address, cgutils.voidptr_t), length)


@instruction(numba.int64[:, ::1], numba.int64[::1], numba.int64)
def rows_of(context: Any, builder: Any, array: Any, width: Any) -> Any:
    """A flat array of words, viewed as rows of this width. `reshape` would take much longer to compile."""
    words = context.make_array(numba.int64[::1])(context, builder, array)
    return array_at(
        context, builder, numba.int64[:, ::1], words.data, builder.sdiv(words.nitems, width), width
    )


def reinterpret(item: Any) -> Callable[[Any], Any]:
    """A function that sees an array of 64-bit words as one of `item`, without the checks of `view`."""

    @instruction(item[::1], numba.int64[::1])
    def view(context: Any, builder: Any, array: Any) -> Any:
        words = context.make_array(numba.int64[::1])(context, builder, array)
        length = builder.mul(words.nitems, words.nitems.type(64 // item.bitwidth))
        return array_at(context, builder, item[::1], words.data, length)

    return view


@instruction(numba.float64, numba.boolean, numba.float64, numba.float64)
def select(context: Any, builder: Any, test: bool, a: float, b: float) -> float:
    """`a if test else b`, without a branch, which would keep the compiler from using vector instructions."""
    return builder.select(test, a, b)


@intrinsic
def _prefetch(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rows = context.make_array(array)(context, builder, values[0])
        offset = builder.mul(values[1], builder.extract_value(rows.strides, 0))
        address = builder.gep(builder.bitcast(rows.data, cgutils.voidptr_t), [offset])
        to_read, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, to_read, into_every_cache, as_data])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


prefetch = cast(Callable[[Any, int], None], _prefetch)
"""`prefetch(array, row)` has the processor begin to fetch a row that will soon be read."""
