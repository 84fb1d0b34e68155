"""All that an object holds, as one text. Objects with equal contents give the same text in any process."""

import functools
import hashlib
import io
import logging
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from types import FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

from boardlearn_envs.compiler.dependencies import slots_of
from boardlearn_envs.core.game import Game

SCALARS = frozenset((int, bool, float, str, bytes, NoneType))
_slots_of: Any = functools.lru_cache(256)(slots_of)


def attributes(item: Any) -> dict[str, Any]:
    slots = {name: getattr(item, name) for name in _slots_of(type(item)) if hasattr(item, name)}
    held = getattr(item, "__dict__", None)
    return {**slots, **held} if isinstance(held, Mapping) else slots


@functools.lru_cache(256)
def is_no_state(cls: Any) -> bool:
    """Whether objects of this class are tools, such as a logger or our player, which copies may share."""
    is_ours = cls.__module__.partition(".")[0] == "boardlearn"
    return is_ours or issubclass(cls, type | ModuleType | io.TextIOWrapper | logging.Logger | Game)


def is_value(item: Any) -> bool:
    """Whether an item is immutable, and so is all that it holds."""
    if isinstance(item, tuple | frozenset):
        return all(map(is_value, item))
    return type(item) in SCALARS or isinstance(item, Enum | np.generic)


def has_own_text(item: Any) -> bool:
    return any({"__str__", "__repr__"} & vars(cls).keys() for cls in type(item).__mro__[:-1])


def digest_of(item: Any) -> bytes:
    return hashlib.blake2b(Contents().of(item).encode(errors="replace"), digest_size=16).digest()


def differences(a: Any, b: Any, depth: int = 3) -> Iterator[str]:
    """The paths to the attributes in which two objects differ."""
    theirs = attributes(b)
    for name, value in attributes(a).items():
        if digest_of(value) != digest_of(theirs.get(name)):
            inner = next(differences(value, theirs.get(name), depth - 1), "") if depth else ""
            yield f"{name}.{inner}" if inner else name


class Contents:
    """Writes objects as text.

    An instance is written as a number, and its attributes follow later. So cycles and long chains are safe.
    """

    def __init__(self, earlier: "Contents | None" = None) -> None:
        """An instance that `earlier` has written keeps its number, and is not written out again."""
        self.instances: list[Any] = list(earlier.instances) if earlier else []
        self._numbers: dict[int, int] = dict(earlier._numbers) if earlier else {}

    def of(self, item: Any) -> str:
        done, texts = len(self.instances), [self._text(item)]
        while done < len(self.instances):
            texts.append(self._inside(self.instances[done]))
            done += 1
        return " ".join(texts)

    def _text(self, item: Any) -> str:
        kind: Any = type(item)
        if kind in SCALARS:
            return repr(item)
        if isinstance(item, list | tuple | deque):
            are_scalars = SCALARS.issuperset(map(type, item))
            inside = ",".join(map(repr if are_scalars else self._text, item))
            return f"({inside})" if isinstance(item, tuple) else f"[{inside}]"
        if isinstance(item, set | frozenset):
            return f"{{{','.join(map(self._text, sorted(item, key=_order)))}}}"
        if isinstance(item, Mapping):
            entries = (f"{self._text(key)}:{self._text(item[key])}" for key in sorted(item, key=_order))
            return f"<{','.join(entries)}>"
        if isinstance(item, np.ndarray | np.generic):
            return self._text(item.tolist())
        if isinstance(item, Enum):
            return f"{kind.__name__}.{item.name}"
        if is_no_state(kind):
            return str(getattr(item, "__name__", kind.__name__))
        if id(item) not in self._numbers:
            self._numbers[id(item)] = len(self.instances)
            self.instances.append(item)
        return f"#{self._numbers[id(item)]}"

    def _inside(self, item: Any) -> str:
        held: Any = attributes(item)
        if isinstance(item, FunctionType):
            cells = [cell.cell_contents for cell in item.__closure__ or ()]
            held = item.__qualname__, item.__code__.co_code, item.__defaults__, cells
        elif not held:  # A class that is written in C may show its contents only to pickle.
            with suppress(Exception):
                held = item.__reduce_ex__(2)[1:3]
        return f"{type(item).__name__}{self._text(held)}"


def _order(item: Any) -> str:
    """A sort key for the items of a set and the keys of a dict."""
    if type(item) in SCALARS or is_value(item):
        return Contents().of(item) if isinstance(item, frozenset) else repr(item)
    parts = enumerate(item) if isinstance(item, tuple) else attributes(item).items()
    return repr([type(item).__name__, *(pair for pair in parts if is_value(pair[1]))])
