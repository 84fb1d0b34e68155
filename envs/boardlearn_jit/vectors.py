"""Vectors of float32 numbers, for compiled code. They have 64 lanes, unless `of_width` gives another number.

LLVM keeps one in several registers, and turns each operation into the processor's own vector instructions.
Numba's loops would write their running sums back to memory at every step.
"""

import functools
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, Concatenate, NewType, ParamSpec, TypeVar

import numba
from llvmlite import ir
from numba import float32, int16, int64
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from boardlearn_jit.instructions import instruction

P = ParamSpec("P")
R = TypeVar("R")

LANES = 64
Vector = NewType("Vector", object)
Shorts = NewType("Shorts", object)
"""A vector of LANES int16 numbers, which take half the room of float32s and so half the time."""


class _VectorType(numba.types.Type):
    def __init__(self, code: Any) -> None:
        super().__init__(f"Vector {code}")
        self.code = code


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.code)


_vector, _shorts = (_VectorType(ir.VectorType(item, LANES)) for item in (ir.FloatType(), ir.IntType(16)))
_array = float32[::1]


def _lanes(*indices: int) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), list(indices))


def _zeros(like: Any) -> Any:
    return ir.Constant(like.type, None)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: int, vector: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(first, vector.as_pointer())


@functools.cache
def of_width(lanes: int) -> tuple[Callable[[Any, int], Vector], Callable[[float], Vector]]:
    """`load` and `splat`, which make vectors of so many lanes. The other operations take any width."""
    kind = _VectorType(ir.VectorType(ir.FloatType(), lanes))

    @instruction(kind, _array, int64)
    def load(context: Any, builder: Any, array: Any, at: int) -> Vector:
        """The numbers from index `at` on. Nothing checks that the array has so many."""
        return builder.load(_pointer(context, builder, _array, array, at, kind.code), align=2)

    @instruction(kind, float32)
    def splat(context: Any, builder: Any, number: float) -> Vector:
        """One number in every lane."""
        first = builder.insert_element(ir.Constant(kind.code, None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _lanes(*[0] * lanes))

    for made in load, splat:
        vars(made)["identity"] = __name__, made.__name__, lanes
    return load, splat


load, splat = of_width(LANES)


def _of_any_width(
    signature: Callable[[Any], Any],
) -> Callable[[Callable[Concatenate[Any, Any, P], R]], Callable[P, R]]:
    """Like `instruction`. `signature` is given the type of the last argument, which is a vector."""

    def define(write: Callable[..., Any]) -> Any:
        @wraps(partial(write, None))
        def typed(*given: Any) -> Any:
            return signature(given[-1]), lambda context, builder, _, values: write(context, builder, *values)

        return intrinsic(typed)

    return define


_of_two = _of_any_width(lambda vector: vector(vector, vector))


@_of_any_width(lambda vector: numba.void(_array, int64, vector))
def store(context: Any, builder: Any, array: Any, at: int, vector: Any) -> None:
    builder.store(vector, _pointer(context, builder, _array, array, at, vector.type), align=4)
    return context.get_dummy_value()


@_of_two
def add(context: Any, builder: Any, a: Vector, b: Vector) -> Vector:
    return builder.fadd(a, b)


@_of_two
def subtract(context: Any, builder: Any, a: Vector, b: Vector) -> Vector:
    return builder.fsub(a, b)


@_of_two
def multiply(context: Any, builder: Any, a: Vector, b: Vector) -> Vector:
    return builder.fmul(a, b)


@_of_two
def maximum(context: Any, builder: Any, a: Vector, b: Vector) -> Vector:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_of_any_width(lambda vector: vector(vector, vector, vector))
def multiply_add(context: Any, builder: Any, a: Any, b: Vector, c: Vector) -> Vector:
    """a × b + c."""
    kind = ir.FunctionType(a.type, [a.type] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{a.type.count}f32")
    return builder.call(function, [a, b, c])


@_of_two
def where_positive(context: Any, builder: Any, a: Vector, b: Vector) -> Vector:
    """b in the lanes where a > 0, and 0 in the others."""
    return builder.select(builder.fcmp_ordered(">", a, _zeros(a)), b, _zeros(a))


@_of_any_width(lambda vector: float32(vector))
def total(context: Any, builder: Any, vector: Any) -> float:
    """The sum of the lanes. It adds halves, so that the order of the sums is the same on every processor."""
    half = vector.type.count
    while half := half // 2:
        low = builder.shuffle_vector(vector, vector, _lanes(*range(half)))
        high = builder.shuffle_vector(vector, vector, _lanes(*range(half, 2 * half)))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, ir.IntType(32)(0))


@instruction(int64, _vector, _vector)
def differing(context: Any, builder: Any, a: Vector, b: Vector) -> int:
    """A word with a bit set for each lane in which two vectors differ."""
    return builder.bitcast(builder.fcmp_unordered("!=", a, b), ir.IntType(LANES))


@instruction(_shorts, int16[::1], int64)
def load_shorts(context: Any, builder: Any, array: Any, at: int) -> Shorts:
    return builder.load(_pointer(context, builder, int16[::1], array, at, _shorts.code), align=2)


@instruction(_shorts, _shorts, _shorts)
def add_shorts(context: Any, builder: Any, a: Shorts, b: Shorts) -> Shorts:
    return builder.add(a, b)


@instruction(_vector, _shorts)
def rectified(context: Any, builder: Any, shorts: Shorts) -> Vector:
    """max(0, x) in each lane, as float32."""
    zeros = _zeros(shorts)
    return builder.sitofp(
        builder.select(builder.icmp_signed(">", shorts, zeros), shorts, zeros), _vector.code
    )
