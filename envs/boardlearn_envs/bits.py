"""Bit operations for compiled code. Each is one LLVM instruction, so any processor gets its own best form."""

from collections.abc import Callable
from typing import Any

from numba import int64
from numba.core.cgutils import false_bit

from boardlearn_envs.compiler import instruction


def _reverse(context: Any, builder: Any, _: Any, values: Any) -> Any:
    bits, width = values
    return builder.lshr(builder.bitreverse(bits), builder.sub(width.type(64), width))


popcount: Callable[[int], int] = instruction(int64, int64, generate=lambda c, b, s, v: b.ctpop(*v))
"""The number of bits that are set."""

lowest_bit: Callable[[int], int] = instruction(
    int64, int64, generate=lambda c, b, s, v: b.cttz(*v, false_bit)
)
"""The index of the lowest bit that is set."""

reverse_bits: Callable[[int, int], int] = instruction(int64, int64, int64, generate=_reverse)
"""`reverse_bits(bits, width)`: the lowest `width` bits, in the opposite order."""

shift_down: Callable[[int, int], int] = instruction(
    int64, int64, int64, generate=lambda c, b, s, v: b.lshr(*v)
)
"""`bits >> by`, bringing in zeros even where the top bit is set."""

as_word: Callable[[Any], int] = int64  # type: ignore[assignment]
"""Any integer as a plain int64. Numba would otherwise compile a call anew for each constant passed to it."""
