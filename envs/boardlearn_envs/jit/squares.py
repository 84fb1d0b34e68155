"""A set of squares for compiled code: one word, with a bit for each.

A square is an integer from 0 to 63, or else a pair of integers from 1 to 8.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from numba import int64
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl, lower_constant
from numba.core.types.common import SimpleIteratorType
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    overload,
    overload_method,
    register_model,
    typeof_impl,
)

from boardlearn_envs.jit.bits import popcount, signed
from boardlearn_envs.jit.instructions import instruction
from boardlearn_envs.jit.kernels import inline

_PAIR = types.UniTuple(int64, 2)


@dataclass(frozen=True)
class Squares:
    """A constant set, as a global of compiled code."""

    bits: int
    are_pairs: bool

    @classmethod
    def of(cls, squares: Iterable[Any], are_pairs: bool) -> "Squares | None":
        """None if any is no such square."""
        bits = [bit_of(square, are_pairs) for square in squares]
        return None if -1 in bits else cls(signed(sum(1 << bit for bit in set(bits))), are_pairs)


def bit_of(square: Any, is_pair: bool) -> int:
    """−1 if it is no square."""
    parts = square if is_pair and isinstance(square, tuple) else (square,)
    if len(parts) != 1 + is_pair or not all(isinstance(part, int) for part in parts):
        return -1
    return _bit_of_pair(square) if is_pair else _bit_of_number(square)


@inline
def _bit_of_number(square: int) -> int:
    return square if 0 <= square < 64 else -1


@inline
def _bit_of_pair(square: Any) -> int:
    a, b = square
    return 8 * a + b - 9 if 1 <= a <= 8 and 1 <= b <= 8 else -1


class _Set(types.IterableType):
    def __init__(self, are_pairs: bool) -> None:
        self.are_pairs = are_pairs
        super().__init__(f"set of {'cells' if are_pairs else 'squares'}")

    @property
    def iterator_type(self) -> Any:
        return _Iterator(f"iterator over a {self}", _PAIR if self.are_pairs else int64)


class _Moves(types.Type):
    """A list of which only the length is known."""


class _Iterator(SimpleIteratorType):
    pass


@register_model(_Moves)
@register_model(_Set)
class _SetModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, cgutils.intp_t)


@register_model(_Iterator)
class _IteratorModel(models.PrimitiveModel):
    """It points to the bits that are left."""

    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, cgutils.intp_t.as_pointer())


typeof_impl.register(Squares, lambda squares, _: _Set(squares.are_pairs))
lower_constant(_Set)(lambda context, builder, kind, squares: cgutils.intp_t(squares.bits))
lower_builtin("getiter", _Set)(
    lambda context, builder, _, values: cgutils.alloca_once_value(builder, *values)
)


def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    bits, word = builder.load(values[0]), cgutils.intp_t
    result.set_valid(builder.icmp_signed("!=", bits, word(0)))
    builder.store(builder.and_(bits, builder.sub(bits, word(1))), values[0])
    square = builder.cttz(bits, cgutils.false_bit)
    if signature.args[0].yield_type == _PAIR:
        parts = builder.lshr(square, word(3)), builder.and_(square, word(7))
        square = context.make_tuple(builder, _PAIR, [builder.add(part, word(1)) for part in parts])
    result.yield_(square)


lower_builtin("iternext", _Iterator)(iternext_impl(RefType.UNTRACKED)(_next))

AS_SET: dict[bool, Callable[[int], Any]] = {
    are_pairs: instruction(_Set(are_pairs), int64)(lambda context, builder, bits: bits)
    for are_pairs in (False, True)
}
"""For squares, and for pairs: the set that a word stands for."""
as_moves = instruction(_Moves("list of moves"), int64)(lambda context, builder, count: count)


_bits: Any = intrinsic(lambda _, squares: (int64(squares), lambda context, builder, _, values: values[0]))


def only(are_pairs: bool) -> Callable[[Any], int]:
    """A function from a square to the word that has only its bit. For anything else it raises an error."""
    bit_of = _bit_of_pair if are_pairs else _bit_of_number

    def word(square: Any) -> int:
        if bit_of(square) < 0:
            raise ValueError
        return 1 << bit_of(square)

    return inline(word)


def _define(on_words: Callable[[int, int], Any], is_a_set: bool, operators: str, method: str = "") -> None:
    combine = inline(on_words)

    def typed(a: Any, b: Any) -> Any:
        if not (isinstance(a, _Set) and a == b):
            return None
        as_set = AS_SET[a.are_pairs]
        if is_a_set:
            return lambda a, b: as_set(combine(_bits(a), _bits(b)))
        return lambda a, b: combine(_bits(a), _bits(b))

    for name in operators.split():
        overload(getattr(operator, name), strict=False)(typed)
    if method:
        overload_method(_Set, method)(lambda a, b: typed(a, b))


_define(lambda a, b: a & b, True, "and_ iand", "intersection")
_define(lambda a, b: a | b, True, "or_ ior", "union")
_define(lambda a, b: a ^ b, True, "xor ixor", "symmetric_difference")
_define(lambda a, b: a & ~b, True, "sub isub", "difference")
_define(lambda a, b: a & b == 0, False, "", "isdisjoint")
_define(lambda a, b: a & ~b == 0, False, "le", "issubset")
_define(lambda a, b: b & ~a == 0, False, "ge", "issuperset")
_define(lambda a, b: a & ~b == 0 and a != b, False, "lt")
_define(lambda a, b: b & ~a == 0 and a != b, False, "gt")
_define(lambda a, b: a == b, False, "eq")
_define(lambda a, b: a != b, False, "ne")


@overload(len, strict=False)
def _size(squares: Any) -> Any:
    if isinstance(squares, _Moves):
        return lambda squares: _bits(squares)
    return (lambda squares: popcount(_bits(squares))) if isinstance(squares, _Set) else None


@overload(bool, strict=False)
def _truth(squares: Any) -> Any:
    return (lambda squares: _bits(squares) != 0) if isinstance(squares, _Set | _Moves) else None


@overload(operator.not_, strict=False)
def _is_empty(squares: Any) -> Any:
    return (lambda squares: _bits(squares) == 0) if isinstance(squares, _Set | _Moves) else None


@overload(operator.contains, strict=False)
def _holds(squares: Any, square: Any) -> Any:
    if not isinstance(squares, _Set) or isinstance(square, types.Float):
        return None
    bit_of = _bit_of_pair if squares.are_pairs else _bit_of_number
    return lambda squares, square: bit_of(square) >= 0 and (_bits(squares) >> (bit_of(square) & 63)) & 1 == 1
