"""Vectors of 64 float32 numbers, for compiled code.

LLVM keeps one in several registers, and turns each operation into the processor's own vector instructions.
Numba's loops would write their running sums back to memory at every step.
"""

from collections.abc import Callable
from typing import Any, NewType

import numba
from llvmlite import ir
from numba import float32, int16, int64
from numba.core import cgutils
from numba.extending import models, register_model

from boardlearn_envs.jit.instructions import instruction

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


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(
        builder.gep(data, [at]), ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer()
    )


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer(context, builder, signature.args[0], *values), align=2)


def _store(context: Any, builder: Any, _: Any, values: Any) -> Any:
    builder.store(values[2], _pointer(context, builder, _array, *values[:2]), align=4)
    return context.get_dummy_value()


def _splat(context: Any, builder: Any, _: Any, values: Any) -> Any:
    first = builder.insert_element(_ZEROS, values[0], ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _lanes(*[0] * LANES))


def _multiply_add(context: Any, builder: Any, _: Any, values: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), values
    )


def _where_positive(context: Any, builder: Any, _: Any, values: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", values[0], _ZEROS), values[1], _ZEROS)


def _total(context: Any, builder: Any, _: Any, values: Any) -> Any:
    """Adds the halves again and again, so that the order of the sums is the same on every processor."""
    (vector,) = values
    while (half := vector.type.count // 2) > 0:
        low, high = (
            builder.shuffle_vector(vector, vector, _lanes(*range(at, at + half))) for at in (0, half)
        )
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, ir.IntType(32)(0))


def _rectified(context: Any, builder: Any, _: Any, values: Any) -> Any:
    zeros = ir.Constant(values[0].type, None)
    return builder.sitofp(
        builder.select(builder.icmp_signed(">", values[0], zeros), values[0], zeros), _VECTOR
    )


def _differing(context: Any, builder: Any, _: Any, values: Any) -> Any:
    return builder.bitcast(builder.fcmp_unordered("!=", *values), ir.IntType(LANES))


load: Callable[[Any, int], Vector] = instruction(_vector, _array, int64, generate=_load)
"""`load(array, at)`: the numbers from index `at` on. Nothing checks that the array has so many."""

store: Callable[[Any, int, Vector], None] = instruction(numba.void, _array, int64, _vector, generate=_store)
"""`store(array, at, vector)`"""

splat: Callable[[float], Vector] = instruction(_vector, float32, generate=_splat)
"""One number in every lane."""

multiply: Callable[[Vector, Vector], Vector] = instruction(
    _vector, _vector, _vector, generate=lambda context, builder, _, values: builder.fmul(*values)
)

multiply_add: Callable[[Vector, Vector, Vector], Vector] = instruction(
    _vector, _vector, _vector, _vector, generate=_multiply_add
)
"""`multiply_add(a, b, c)`: a × b + c."""

where_positive: Callable[[Vector, Vector], Vector] = instruction(
    _vector, _vector, _vector, generate=_where_positive
)
"""`where_positive(a, b)`: b in the lanes where a > 0, and 0 in the others."""

total: Callable[[Vector], float] = instruction(float32, _vector, generate=_total)
"""The sum of the lanes."""

differing: Callable[[Vector, Vector], int] = instruction(int64, _vector, _vector, generate=_differing)
"""A word with a bit set for each lane in which two vectors differ."""

load_shorts: Callable[[Any, int], Shorts] = instruction(_shorts, int16[::1], int64, generate=_load)

add_shorts: Callable[[Shorts, Shorts], Shorts] = instruction(
    _shorts, _shorts, _shorts, generate=lambda context, builder, _, values: builder.add(*values)
)

rectified: Callable[[Shorts], Vector] = instruction(_vector, _shorts, generate=_rectified)
"""max(0, x) in each lane, as float32."""
