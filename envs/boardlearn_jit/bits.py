"""Bit operations for compiled code. They are LLVM's intrinsics, so any processor gets its best form."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import float64, int64
from numba.core.cgutils import false_bit
from numba.extending import lower_builtin, type_callable

from boardlearn_jit.instructions import instruction

F = TypeVar("F", bound=Callable[[int], Any])


def _compiled_as(generate: Callable[..., Any], returns: Any = int64) -> Callable[[F], F]:
    """Gives a Python function a compiled form.

    The function stays callable, so that a user's code that calls it can be stepped through as plain Python.
    """

    def register(function: F) -> F:
        type_callable(function)(lambda context: lambda bits: returns(int64))
        lower_builtin(function, int64)(generate)
        return function

    return register


@_compiled_as(lambda context, builder, _, values: builder.ctpop(*values))
def popcount(bits: int) -> int:
    """The number of bits that are set."""
    return (int(bits) % 2**64).bit_count()


@_compiled_as(lambda context, builder, _, values: builder.cttz(*values, false_bit))
def lowest_bit(bits: int) -> int:
    """The index of the lowest bit that is set, or 64 if none is."""
    return popcount(~int(bits) & (int(bits) - 1))


def _count(context: Any, builder: Any, _: Any, values: Any) -> Any:
    """Writes `popcount` as a float, with no conversion from an integer.

    The last bit of the float 2⁵² is worth 1, so a count in its low bits makes 2⁵² + count. Then 2⁵² is
    subtracted.
    """
    double, base = context.get_value_type(float64), 2.0**52
    total = builder.or_(builder.ctpop(*values), builder.bitcast(double(base), values[0].type))
    return builder.fsub(builder.bitcast(total, double), double(base))


@_compiled_as(_count, float64)
def float_popcount(bits: int) -> float:
    """`popcount` as a float. Most processors have no vector instruction that converts a 64-bit integer."""
    return float(popcount(bits))


@instruction(int64, int64)
def highest_bit(context: Any, builder: Any, bits: Any) -> int:
    """The index of the highest bit that is set, or −1 if none is."""
    return builder.sub(bits.type(63), builder.ctlz(bits, false_bit))


@instruction(int64, int64, int64)
def reverse_bits(context: Any, builder: Any, bits: int, width: Any) -> int:
    """The lowest `width` bits, in the opposite order."""
    return builder.lshr(builder.bitreverse(bits), builder.sub(width.type(64), width))


@instruction(int64, int64, int64)
def shift_down(context: Any, builder: Any, bits: int, by: int) -> int:
    """`bits >> by`, bringing in zeros even where the top bit is set."""
    return builder.lshr(bits, by)


as_word: Callable[[Any], int] = int64  # type: ignore[assignment]
"""Any integer as a plain int64. Numba would otherwise compile a call anew for each constant passed to it."""


def signed(bits: int) -> int:
    """A Python integer as compiled code has it: its lowest 64 bits, of which the top one is the sign."""
    return (int(bits) + 2**63) % 2**64 - 2**63
