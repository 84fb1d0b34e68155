"""A feature's sets of squares: one word, with a bit for each square, as `constants.bit_of` numbers them.

Where a program changes a set, the word lies in memory and the value is its address, so that every name for
the set sees the change.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from boardlearn_envs.compiler.code import Code, integer
from boardlearn_envs.compiler.rules import intrinsic, primitive
from boardlearn_envs.compiler.types import (
    BIT,
    CONSTANT,
    INT,
    MUTATED,
    POINTER,
    WORD,
    Integer,
    Squares,
    Tuple,
    Type,
    Value,
)

PAIR = Tuple(tuple, (INT, INT))
_NO_SQUARE = "a feature's sets are compiled only for squares: ints from 0 to 63, or pairs from 1 to 8"


def _is_in_memory(kind: Squares) -> bool:
    return kind.contents.has(MUTATED) and not kind.contents.has(CONSTANT)


def new_squares(code: Code, cls: type, bits: Any, *items: Type, role: object = None) -> Value:
    kind = Squares(cls, code.new_contents(role))
    for item in items:
        kind.contents.widen(item)
    if not _is_in_memory(kind):
        return Value(kind, bits)
    room = code.allocate(WORD(8))
    code.store(bits, room, "squares")
    return Value(kind, code.builder.ptrtoint(room, WORD))


def _word(code: Code, squares: Value) -> Any:
    if len(squares.type.contents.type.members) > 1:
        code.give_up(_NO_SQUARE)
    if not _is_in_memory(squares.type):
        return squares.llvm
    return code.load(code.builder.inttoptr(squares.llvm, POINTER), WORD, "squares")


def _bits(code: Code, squares: Value) -> Any:
    code.note("read", squares.type.contents)
    return _word(code, squares)


def _bit(code: Code, square: Value) -> tuple[Any, Any, Type]:
    """Whether a value is a square, the index of its bit, and which kind of square it would be."""
    builder = code.builder
    if isinstance(square.type, Integer):
        return builder.icmp_unsigned("<", square.llvm, WORD(64)), square.llvm, INT
    parts = code.parts(square) if isinstance(square.type, Tuple) else ()
    if len(parts) != 2 or not all(isinstance(part.type, Integer) for part in parts):
        code.give_up(_NO_SQUARE)
    a, b = (builder.sub(part.llvm, WORD(1)) for part in parts)
    return (
        builder.icmp_unsigned("<", builder.or_(a, b), WORD(8)),
        builder.add(builder.mul(a, WORD(8)), b),
        PAIR,
    )


def _only(code: Code, square: Value, into: Any) -> Value:
    """The word that has only this square's bit. `into` is the contents of the set that gets it."""
    is_square, bit, kind = _bit(code, square)
    if square.type.key != kind.key:
        code.give_up(_NO_SQUARE)
    into.widen(kind)
    code.require(is_square, _NO_SQUARE)
    return integer(code.builder.shl(WORD(1), bit))


@intrinsic()
def squares_of(code: Code, cls: Value, items: Value) -> Value:
    if isinstance(items.type, Squares):
        return new_squares(code, cls.known, _bits(code, items), items.type.contents.type)
    builder, bits, contents = code.builder, code.on_stack(WORD), code.new_contents()

    def add(item: Value) -> None:
        only = code.split(item, partial(_only, code, into=contents))
        builder.store(builder.or_(builder.load(bits), only.llvm), bits)

    builder.store(WORD(0), bits)
    if isinstance(items.type, Tuple):
        for item in code.parts(items):
            add(item)
    else:
        code.iterate(items, add)
    return new_squares(code, cls.known, builder.load(bits))


def iterate(code: Code, squares: Value, body: Callable[[Value], object]) -> None:
    builder, left, kind = code.builder, code.on_stack(WORD), squares.type.contents.type

    def step() -> None:
        bits = builder.load(left)
        builder.store(builder.and_(bits, builder.sub(bits, WORD(1))), left)
        bit = builder.cttz(bits, BIT(1))
        pair = builder.lshr(bit, WORD(3)), builder.and_(bit, WORD(7))
        if kind.cls is tuple:
            body(code.struct([integer(builder.add(x, WORD(1))) for x in pair]))
        else:
            body(code.typed(kind, bit))

    builder.store(_bits(code, squares), left)
    code.repeat(lambda: code.compare(builder.load(left), "!=", 0), step)


@primitive(len, Squares)
def _(code: Code, squares: Value, /) -> Value:
    return integer(code.builder.ctpop(_bits(code, squares)))


@primitive(operator.contains, Squares, (Integer, Tuple))
def _(code: Code, squares: Value, square: Value, /) -> Value:
    builder = code.builder
    is_square, bit, kind = _bit(code, square)
    if kind.key != squares.type.contents.type.key:
        return code.boolean(False)
    held = builder.trunc(builder.lshr(_bits(code, squares), builder.and_(bit, WORD(63))), BIT)
    return code.boolean(builder.and_(is_square, held))


@primitive(set.add, Squares)
def _(code: Code, squares: Value, square: Value, /) -> None:
    contents = squares.type.contents
    if contents.has(CONSTANT):
        code.give_up("changing a set that the module or the class holds is not compiled")
    contents.mark(MUTATED)
    only = code.split(square, partial(_only, code, into=contents))
    _replace(code, squares, code.builder.or_(_word(code, squares), only.llvm))
    code.note("add", contents)


def _replace(code: Code, squares: Value, bits: Any) -> None:
    code.store(bits, code.builder.inttoptr(squares.llvm, POINTER), "squares")


@primitive(set.clear, Squares)
def _(code: Code, squares: Value, /) -> None:
    if squares.type.contents.has(CONSTANT):
        code.give_up("changing a set that the module or the class holds is not compiled")
    squares.type.contents.mark(MUTATED)
    _replace(code, squares, WORD(0))
    code.note("write", squares.type.contents)


def _both(code: Code, a: Value, b: Value) -> tuple[Any, Any, list[Type]]:
    kinds = [one.type.contents.type for one in (a, b)]
    if len({member.key for kind in kinds for member in kind.members}) > 1:
        code.give_up(_NO_SQUARE)
    return _bits(code, a), _bits(code, b), kinds


def _combine(name: str, code: Code, a: Value, b: Value, /) -> Value:
    x, y, kinds = _both(code, a, b)
    bits = code.builder.and_(x, code.builder.not_(y)) if name == "sub" else getattr(code.builder, name)(x, y)
    return new_squares(code, a.type.cls, bits, *kinds)


for _name in "and_", "or_", "xor", "sub":
    primitive(getattr(operator, _name), Squares, Squares)(partial(_combine, _name))
