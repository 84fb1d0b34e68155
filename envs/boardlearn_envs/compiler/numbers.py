"""Arithmetic and comparisons. The class of each result is found by trying the operation in Python."""

import math
import operator
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir

from boardlearn_envs.compiler.code import Code, integer
from boardlearn_envs.compiler.constants import number_type
from boardlearn_envs.compiler.rules import primitive
from boardlearn_envs.compiler.types import (
    BIT,
    DOUBLE,
    FLOAT,
    INT,
    TEXT,
    WORD,
    Integer,
    Number,
    Real,
    Text,
    Value,
)
from boardlearn_envs.kernels import symbols
from boardlearn_jit.bits import popcount

OVERFLOW = "an integer outgrows 64 bits"
COMPARISONS = {operator.eq: "==", operator.ne: "!=", operator.lt: "<", operator.le: "<="}
COMPARISONS |= {operator.gt: ">", operator.ge: ">="}
_EXACT_AS_FLOAT = 2**53


def result_type(code: Code, operation: Callable[..., Any], *classes: Any) -> Any:
    samples = (max(cls, key=bool) if issubclass(cls, IntEnum) else cls(1) for cls in classes)
    try:
        kind = number_type(type(operation(*samples)))
    except (TypeError, ValueError, ArithmeticError):
        kind = None
    names = " and ".join(cls.__name__ for cls in classes)
    return kind or code.give_up(f"this operation is not compiled for {names}")


def _require_within(code: Code, word: Any, least: int, most: int, cause: str) -> None:
    above_least = code.builder.sub(word, WORD(least))
    code.require(code.builder.icmp_unsigned("<=", above_least, WORD(most - least)), cause)


def _fitted(code: Code, word: Any, kind: Any) -> Value:
    """A word as an integer of this type. Gives up if it does not fit, where NumPy would wrap or raise."""
    if issubclass(kind.cls, np.generic) and np.dtype(kind.cls) != np.int64:
        limits = (0, 1) if kind.cls is np.bool_ else (np.iinfo(kind.cls).min, np.iinfo(kind.cls).max)
        _require_within(
            code, word, limits[0], min(limits[1], 2**63 - 1), f"a number outgrows {kind.cls.__name__}"
        )
    return Value(kind, word)


def cast(code: Code, value: Value, cls: type) -> Value:
    """`cls(value)`, which is also what an array of that class makes of a number that is put in it."""
    builder, kind = code.builder, number_type(cls)
    if value.type.cls is cls:
        return value
    if cls in (bool, np.bool_):
        if isinstance(value.type, Real):
            bit = builder.fcmp_ordered("!=", value.llvm, DOUBLE(0))
        else:
            bit = code.compare(value.llvm, "!=", 0)
        return code.boolean(bit, Integer(cls))
    if isinstance(kind, Real):
        number = value.llvm if isinstance(value.type, Real) else builder.sitofp(value.llvm, DOUBLE)
        return _real(code, number, kind)
    if isinstance(value.type, Integer):
        return _fitted(code, value.llvm, kind)
    size = code.outside("llvm.fabs.f64", DOUBLE, value.llvm)
    code.require(builder.fcmp_ordered("<", size, DOUBLE(2.0**63)), OVERFLOW)
    return _fitted(code, builder.fptosi(value.llvm, WORD), kind)


def _real(code: Code, number: Any, kind: Real) -> Value:
    if kind.cls is np.float32:
        number = code.builder.fpext(code.builder.fptrunc(number, ir.FloatType()), DOUBLE)
    return Value(kind, number)


def _finite(code: Code, number: Any, kind: Real) -> Value:
    size = code.outside("llvm.fabs.f64", DOUBLE, number)
    code.require(code.builder.fcmp_ordered("<", size, DOUBLE(math.inf)), "a result is not finite")
    return _real(code, number, kind)


def _exactly(code: Code, value: Value, cls: type) -> Any:
    """A number as a float. Gives up on an integer so large that it might be rounded."""
    if isinstance(value.type, Integer):
        _require_within(
            code, value.llvm, -_EXACT_AS_FLOAT, _EXACT_AS_FLOAT, "an integer is too large for a float"
        )
    return cast(code, value, cls).llvm


def checked(name: str, code: Code, a: Any, b: Any) -> Any:
    """Writes the signed "add", "sub" or "mul" of two words, which gives up if it overflows."""
    pair = getattr(code.builder, f"s{name}_with_overflow")(a, b)
    code.require(code.builder.not_(code.builder.extract_value(pair, 1)), OVERFLOW)
    return code.builder.extract_value(pair, 0)


def _divide(code: Code, a: Any, b: Any) -> tuple[Any, Any]:
    """Python's `divmod`, which rounds the quotient down, where the processor rounds it toward zero."""
    builder = code.builder
    code.require(code.compare(b, "!=", 0), "a number is divided by zero")
    code.require(builder.or_(code.compare(b, "!=", -1), code.compare(a, "!=", -(2**63))), OVERFLOW)
    quotient, left = builder.sdiv(a, b), builder.srem(a, b)
    if isinstance(b, ir.Constant) and b.constant > 0:
        is_over = code.compare(left, "<", 0)
    else:
        is_over = builder.and_(code.compare(left, "!=", 0), code.compare(builder.xor(left, b), "<", 0))
    rounded_down = builder.sub(quotient, builder.zext(is_over, WORD))
    remainder = builder.select(is_over, builder.add(left, b), left)
    return rounded_down, remainder


def _shift_left(code: Code, a: Any, by: Any) -> Any:
    _require_within(code, by, 0, 63, OVERFLOW)
    shifted = code.builder.shl(a, by)
    code.require(code.compare(code.builder.ashr(shifted, by), "==", a), OVERFLOW)
    return shifted


def _shift_right(code: Code, a: Any, by: Any) -> Any:
    code.require(code.compare(by, ">=", 0), "a shift count is negative")
    return code.builder.ashr(a, code.outside("llvm.smin.i64", WORD, by, WORD(63)))


def _power(code: Code, a: Any, exponent: Any) -> Any:
    _require_within(code, exponent, 0, 1 << 16, "an integer's exponent is negative, or huge")
    builder, power = code.builder, code.on_stack(WORD)
    builder.store(WORD(1), power)
    code.count(lambda: exponent, lambda _: builder.store(checked("mul", code, builder.load(power), a), power))
    return builder.load(power)


_ON_WORDS: dict[Any, Callable[[Code, Any, Any], Any]] = {
    operator.add: partial(checked, "add"),
    operator.sub: partial(checked, "sub"),
    operator.mul: partial(checked, "mul"),
    operator.floordiv: lambda code, a, b: _divide(code, a, b)[0],
    operator.mod: lambda code, a, b: _divide(code, a, b)[1],
    operator.lshift: _shift_left,
    operator.rshift: _shift_right,
    operator.pow: _power,
    operator.and_: lambda code, a, b: code.builder.and_(a, b),
    operator.or_: lambda code, a, b: code.builder.or_(a, b),
    operator.xor: lambda code, a, b: code.builder.xor(a, b),
}
_ON_FLOATS = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul", operator.truediv: "fdiv"}
ARITHMETIC = *_ON_WORDS, operator.truediv


def _arithmetic(operation: Any, code: Code, a: Value, b: Value, /) -> Value:
    kind = result_type(code, operation, a.type.cls, b.type.cls)
    if kind.cls is np.bool_ and operation is operator.add:
        operation = operator.or_
    if isinstance(kind, Integer):
        x, y = (_fitted(code, one.llvm, kind).llvm if one.type.cls is int else one.llvm for one in (a, b))
        return _fitted(code, _ON_WORDS[operation](code, x, y), kind)
    x, y = (_exactly(code, one, kind.cls) for one in (a, b))
    if operation in _ON_FLOATS:
        return _finite(code, getattr(code.builder, _ON_FLOATS[operation])(x, y), kind)
    if operation is operator.pow and kind.cls is float:
        return _finite(code, code.outside("pow", DOUBLE, x, y), kind)
    # The other operations are compiled only for whole floats, such as those of a board from np.zeros.
    wholes = [cast(code, Value(FLOAT, one), int).llvm for one in (x, y)]
    for number, whole in zip((x, y), wholes, strict=True):
        is_whole = code.builder.fcmp_ordered("==", number, _exactly(code, integer(whole), float))
        code.require(is_whole, "this operation is compiled only for whole numbers")
    result = _exactly(code, integer(_ON_WORDS[operation](code, *wholes)), float)
    if operation in (operator.floordiv, operator.mod):  # a result of zero may be −0.0
        sign = y if operation is operator.mod else code.builder.fdiv(x, y)
        result = code.outside("llvm.copysign.f64", DOUBLE, result, sign)
    return _real(code, result, kind)


def _comparison(operation: Any, code: Code, a: Value, b: Value, /) -> Value:
    kind, symbol = result_type(code, operation, a.type.cls, b.type.cls), COMPARISONS[operation]
    if isinstance(a.type, Integer) and isinstance(b.type, Integer):
        return code.boolean(code.compare(a.llvm, symbol, b.llvm), kind)
    common = result_type(code, operator.add, a.type.cls, b.type.cls).cls
    return code.boolean(
        code.builder.fcmp_ordered(symbol, _exactly(code, a, common), _exactly(code, b, common)), kind
    )


def _unary(operation: Any, code: Code, value: Value, /) -> Value:
    builder, kind, number = code.builder, result_type(code, operation, value.type.cls), value.llvm
    if isinstance(kind, Real):
        if operation is operator.neg:
            return Value(kind, builder.fneg(number))
        return Value(kind, code.outside("llvm.fabs.f64", DOUBLE, number) if operation is abs else number)
    if operation is operator.invert:
        return _fitted(code, builder.xor(number, WORD(1 if kind.cls is np.bool_ else -1)), kind)
    if operation is operator.pos:
        return Value(kind, number)
    negated = checked("sub", code, WORD(0), number)
    if operation is abs:
        return _fitted(code, code.outside("llvm.smax.i64", WORD, number, negated), kind)
    return _fitted(code, negated, kind)


def _of_the_c_library(name: str, code: Code, value: Value, /) -> Value:
    return _finite(code, code.outside(name, DOUBLE, cast(code, value, float).llvm), FLOAT)


def _rounded(name: str, code: Code, value: Value, /) -> Value:
    if isinstance(value.type, Real):
        value = Value(FLOAT, code.outside(f"llvm.{name}.f64", DOUBLE, value.llvm))
    return cast(code, value, int)


for _operation in ARITHMETIC:
    primitive(_operation, Number, Number)(partial(_arithmetic, _operation))
for _operation in COMPARISONS:
    primitive(_operation, Number, Number)(partial(_comparison, _operation))
for _operation in operator.neg, operator.pos, operator.invert, abs:
    primitive(_operation, Number)(partial(_unary, _operation))
for _cls in {bool, int, float, *filter(number_type, np.sctypeDict.values())}:
    primitive(_cls, Number)(partial(lambda cls, code, value, /: cast(code, value, cls), _cls))
for _name in "sqrt", "exp", "tanh":
    primitive(getattr(math, _name), Number)(partial(_of_the_c_library, _name))
primitive(math.log, (int, float))(partial(_of_the_c_library, "log"))
for _operation, _name in (math.floor, "floor"), (math.ceil, "ceil"), (round, "rint"):
    primitive(_operation, (int, float, np.float64))(partial(_rounded, _name))


@primitive(popcount, Integer)
def _(code: Code, bits: Value, /) -> Value:
    return integer(code.builder.ctpop(bits.llvm))


@primitive(int.bit_length, Integer)
def _(code: Code, number: Value, /) -> Value:
    zeros = code.builder.ctlz(code.call(abs, number).llvm, BIT(0))
    return integer(code.builder.sub(WORD(64), zeros))


# A short string is one word: a marker byte of 1, and then the string's bytes. See `symbols.py`.


@primitive(operator.eq, Text, Text)
def _(code: Code, a: Value, b: Value, /) -> Value:
    return code.boolean(code.compare(a.llvm, "==", b.llvm))


@primitive(bool, Text)
def _(code: Code, text: Value, /) -> Value:
    return code.boolean(code.compare(text.llvm, "!=", symbols.word_of("")))


@primitive(len, Text)
def length_of_text(code: Code, text: Value, /) -> Value:
    builder = code.builder
    is_ascii = code.compare(builder.and_(text.llvm, WORD(0x80808080808080)), "==", 0)
    code.require(is_ascii, "taking apart text that is not ASCII is not compiled")
    zeros = builder.ctlz(builder.sub(text.llvm, WORD(symbols.NONE)), BIT(0))
    return integer(builder.lshr(builder.sub(WORD(63), zeros), WORD(3)))


def character_at(code: Code, text: Value, index: Any) -> Value:
    builder = code.builder
    from_end = builder.sub(builder.sub(length_of_text(code, text).llvm, index), WORD(1))
    byte = builder.and_(builder.lshr(text.llvm, builder.mul(from_end, WORD(8))), WORD(255))
    return _character(code, integer(byte))


@primitive(chr, int)
def _character(code: Code, number: Value, /) -> Value:
    _require_within(code, number.llvm, 0, 127, "a character that is not ASCII is not compiled")
    return Value(TEXT, code.builder.add(number.llvm, WORD(symbols.word_of("\0"))))


@primitive(ord, Text)
def _(code: Code, text: Value, /) -> Value:
    number = code.builder.sub(text.llvm, WORD(symbols.word_of("\0")))
    _require_within(code, number, 0, 127, "this is compiled only for one character of ASCII")
    return Value(INT, number)
