"""Python's arithmetic for compiled code, which has only 64 bits for an integer.

Where the two could differ these raise an error, and the caller then asks Python.
"""

import ast
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import int64, types
from numba.extending import overload

from boardlearn_envs.jit.instructions import instruction
from boardlearn_envs.jit.kernels import inline


def _trapping(name: str) -> Callable[[int, int], int]:
    @instruction(int64, int64, int64)
    def operation(context: Any, builder: Any, a: int, b: int) -> int:
        pair = getattr(builder, name)(a, b)
        with builder.if_then(builder.extract_value(pair, 1), likely=False):
            context.call_conv.return_user_exc(builder, OverflowError)
        return builder.extract_value(pair, 0)  # type: ignore[no-any-return]

    return operation


_add, _subtract, _multiply = (_trapping(f"s{name}_with_overflow") for name in ("add", "sub", "mul"))


@inline
def _shift_left(a: int, by: int) -> int:
    if not 0 <= by < 64 or (a << by) >> by != a:
        raise OverflowError
    return a << by


@inline
def _shift_right(a: int, by: int) -> int:
    if by < 0:
        raise OverflowError
    return a >> min(by, 63)


@inline
def _power(a: int, exponent: int) -> int:
    if exponent < 0:
        raise OverflowError
    power = 1
    for _ in range(exponent):
        power = _multiply(power, a)
    return power


def _exact(usual: Callable[[Any, Any], Any], on_words: Callable[[int, int], int]) -> Any:
    def operation(a: Any, b: Any) -> Any:
        return usual(a, b)

    @overload(operation, jit_options={"forceinline": True}, strict=False)
    def _(a: Any, b: Any) -> Any:
        whole = all(isinstance(kind, types.Integer | types.Boolean) for kind in (a, b))
        if not whole or types.uint64 in (a, b):
            return lambda a, b: usual(a, b)
        # NumPy wraps a result that does not fit a narrow operand's type, such as that of an int8 board.
        limits = [np.iinfo(str(kind)) for kind in (a, b, int64) if isinstance(kind, types.Integer)]
        least, most = max(limit.min for limit in limits), min(limit.max for limit in limits)

        def checked(a: int, b: int) -> int:
            result = on_words(a, b)
            if not least <= result <= most:
                raise OverflowError
            return result

        return checked

    return operation


EXACT: dict[type[ast.operator], tuple[Any, Any]] = {
    symbol: (_exact(usual, on_words), _exact(in_place, on_words))
    for symbol, usual, in_place, on_words in [
        (ast.Add, operator.add, operator.iadd, _add),
        (ast.Sub, operator.sub, operator.isub, _subtract),
        (ast.Mult, operator.mul, operator.imul, _multiply),
        (ast.LShift, operator.lshift, operator.ilshift, _shift_left),
        (ast.RShift, operator.rshift, operator.irshift, _shift_right),
        (ast.Pow, operator.pow, operator.ipow, _power),
    ]
}
"""For each operator that can overflow: the functions that stand for `a + b` and for `a += b`."""
