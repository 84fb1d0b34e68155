"""The table of all that is compiled: each of Python's operations, and the types for which it is exact."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from boardlearn_envs.compiler.types import Array, Tuple, Type, Value

F = TypeVar("F", bound=Callable[..., Any])

TUPLES, SETS = (tuple, Tuple), (set, frozenset)
SEQUENCES = (list, *TUPLES, range, str, Array)
MEMBER_WITH_VALUE, INDEX_OF_ITEM = object(), object()  # operations that Python has no function for


class Rule(NamedTuple):
    patterns: Sequence[tuple[type, ...]]
    """For each leading argument, the classes that it may have: Python's own, or those of `types.py`."""
    function: Callable[..., Any]
    is_primitive: bool
    signature: inspect.Signature

    def looks_at(self, place: int) -> bool:
        """Whether the rule restricts the type of the argument at this index."""
        return place < len(self.patterns) and self.patterns[place] != (object,)

    def takes(self, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> bool:
        try:
            self.signature.bind(*[None] * self.is_primitive, *arguments, **keywords)
        except TypeError:
            return False
        return all(
            any(_matches(argument.type, cls) for cls in pattern)
            for argument, pattern in zip(arguments, self.patterns, strict=False)
        )


def _matches(kind: Type, cls: type) -> bool:
    return cls is object or kind.cls is cls or (issubclass(cls, Type) and isinstance(kind, cls))


RULES: dict[object, list[Rule]] = defaultdict(list)
"""For each operation, its rules. The first that takes a call's arguments is used."""


def _adder(operations: Any, patterns: Sequence[Any], is_primitive: bool) -> Callable[[F], F]:
    def add(function: F) -> F:
        classes = [pattern if isinstance(pattern, tuple) else (pattern,) for pattern in patterns]
        for operation in operations if isinstance(operations, tuple) else [operations]:
            RULES[operation].append(Rule(classes, function, is_primitive, inspect.signature(function)))
        return function

    return add


def primitive(operations: Any, *patterns: Any) -> Callable[[F], F]:
    """Marks `function(code, *values)`, which writes an operation's machine code."""
    return _adder(operations, patterns, is_primitive=True)


def rule(operations: Any, *patterns: Any) -> Callable[[F], F]:
    """Marks plain Python that does what an operation does. It is compiled wherever the operation is used."""
    return _adder(operations, patterns, is_primitive=False)


def intrinsic(*patterns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Marks a primitive that stands for no operation of Python's.

    Rules call it as a plain function, leaving out its `code` argument.
    """
    return lambda function: _adder(function, patterns, is_primitive=True)(function)


def order_free(function: F) -> F:
    """Marks a rule that gives the same result in whatever order its items come."""
    vars(function)["is_order_free"] = True
    return function


def order_bound(function: F) -> F:
    """Marks a rule that needs its items in Python's order, even where an `order_free` rule calls it."""
    vars(function)["is_order_free"] = False
    return function
