"""Vectors of 64 float32 numbers, for compiled code.

LLVM keeps one in several registers, and turns each operation into the processor's own vector instructions.
Numba's loops would write their running sums back to memory at every step.
"""

from typing import Any, NewType

import numba
from llvmlite import ir
from numba import float32, int16, int64
from numba.core import cgutils
from numba.extending import models, register_model

from boardlearn_jit.instructions import instruction

LANES = 64
Vector = NewType("Vector", object)
Shorts = NewType("Shorts", object)
"""As many int16 numbers, which take half the room and so half the time."""

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, None)


class _VectorType(numba.types.Type):
    def __init__(self, code: Any) -> None:
        super().__init__(f"Vector {code}")
        self.code = code


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.code)


_vector, _shorts = _VectorType(_VECTOR), _VectorType(ir.VectorType(ir.IntType(16), LANES))
_array = float32[::1]


def _lanes(*indices: int) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), list(indices))


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer())


@instruction(_vector, _array, int64)
def load(context: Any, builder: Any, array: Any, at: int) -> Vector:
    """The numbers from index `at` on. Nothing checks that the array has so many."""
    return builder.load(_pointer(context, builder, _array, array, at), align=2)


@instruction(numba.void, _array, int64, _vector)
def store(context: Any, builder: Any, array: Any, at: int, vector: Vector) -> None:
    builder.store(vector, _pointer(context, builder, _array, array, at), align=4)
    return context.get_dummy_value()


@instruction(_vector, float32)
def splat(context: Any, builder: Any, number: float) -> Vector:
    """One number in every lane."""
    first = builder.insert_element(_ZEROS, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _lanes(*[0] * LANES))


@instruction(_vector, _vector, _vector)
def multiply(context: Any, builder: Any, a: Vector, b: Vector) -> Vector:
    return builder.fmul(a, b)


@instruction(_vector, _vector, _vector, _vector)
def multiply_add(context: Any, builder: Any, a: Vector, b: Vector, c: Vector) -> Vector:
    """a × b + c."""
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
    return builder.call(function, [a, b, c])


@instruction(_vector, _vector, _vector)
def where_positive(context: Any, builder: Any, a: Vector, b: Vector) -> Vector:
    """b in the lanes where a > 0, and 0 in the others."""
    return builder.select(builder.fcmp_ordered(">", a, _ZEROS), b, _ZEROS)


@instruction(float32, _vector)
def total(context: Any, builder: Any, vector: Vector) -> float:
    """The sum of the lanes. It adds halves, so that the order of the sums is the same on every processor."""
    half = LANES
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
    return builder.load(_pointer(context, builder, int16[::1], array, at), align=2)


@instruction(_shorts, _shorts, _shorts)
def add_shorts(context: Any, builder: Any, a: Shorts, b: Shorts) -> Shorts:
    return builder.add(a, b)


@instruction(_vector, _shorts)
def rectified(context: Any, builder: Any, shorts: Shorts) -> Vector:
    """max(0, x) in each lane, as float32."""
    zeros = ir.Constant(_shorts.code, None)
    return builder.sitofp(builder.select(builder.icmp_signed(">", shorts, zeros), shorts, zeros), _VECTOR)
