"""Operators such as `+=`, and `==` between values of unlike types. These rules come after all others."""

import operator
from functools import partial
from typing import Any

from boardlearn_envs.compiler.attributes import Object
from boardlearn_envs.compiler.code import Code
from boardlearn_envs.compiler.library.sets import refilled
from boardlearn_envs.compiler.numbers import ARITHMETIC
from boardlearn_envs.compiler.rules import primitive
from boardlearn_envs.compiler.sequences import unlike
from boardlearn_envs.compiler.types import Array, Known, Type, Value


def _in_place(operation: Any, code: Code, a: Value, b: Value, /) -> Value:
    """`a += b` and its kin."""
    if a.type.cls is list or (
        a.type.cls is not set and isinstance(a.type, Object | Known) and a.type.cls is not str
    ):
        code.give_up(f"this operator is not compiled for {a.type.cls.__name__} in place")
    result = code.call(operation, a, b)
    if a.type.cls is set:
        return code.call(refilled, a, result)
    if isinstance(a.type, Array):
        if result.type.dtype != a.type.dtype:
            code.give_up("an array is changed in place by numbers of a wider type")
        code.call(operator.setitem, a, code.struct([]), result)
        return a
    return result


for _operation in ARITHMETIC:
    _name = f"i{_operation.__name__.removesuffix('_')}"
    primitive(getattr(operator, _name), Type, Type)(partial(_in_place, _operation))
for _operation in operator.eq, operator.ne:
    primitive(_operation, Type, Type)(partial(unlike, _operation))
