"""All that a user's class or function reads outside itself, so that a change to any of it is noticed."""

import argparse
import dis
import operator
import sys
import sysconfig
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import EnumType
from functools import partial
from types import FunctionType, ModuleType, NoneType, SimpleNamespace
from typing import Any

import numpy as np

from boardlearn_envs.compiler.sources import codes_within
from boardlearn_jit.cache import PACKAGES

_LIBRARIES = *PACKAGES, "numpy", "numba", "scipy", "pandas", "sklearn", "torch"
# Where wrappers keep a function, and a bound method its object.
_WRAPPED = "__func__", "__wrapped__", "py_func", "fget", "fset", "func", "__self__"


_INSTALLED = sysconfig.get_path("purelib"), sysconfig.get_path("platlib")
_NAMESPACES = SimpleNamespace, argparse.Namespace
_SCALARS = int, float, bool, str, NoneType
_CONTAINERS = list, tuple, dict, set, frozenset, np.ndarray


def is_users(item: Any) -> bool:
    """Whether a function, a class or a module is no part of Python, of boardlearn or of a large library."""
    package = str(item.__name__ if isinstance(item, ModuleType) else item.__module__).partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package not in _LIBRARIES
    names = (
        item.__globals__
        if isinstance(item, FunctionType)
        else getattr(sys.modules.get(package), "__dict__", {})
    )
    file = names.get("__file__")  # a user's file may have such a name too
    return file is not None and not file.startswith(sysconfig.get_path("stdlib"))


def holds_constants(item: Any) -> bool:
    """Whether an object's attributes may be compiled as constants: they are watched, or never change."""
    is_ours = type(item).__module__.partition(".")[0] in PACKAGES
    return is_ours or is_users(type(item)) or type(item) in _NAMESPACES


def slots_of(cls: type) -> list[str]:
    return [name for base in cls.__mro__ for name, member in vars(base).items() if _is_slot(name, member)]


def _is_slot(name: str, member: object) -> bool:
    return type(member).__name__ == "member_descriptor" and not name.startswith("__")


class Dependencies:
    """The globals, closures and class attributes that some code reaches, and all that those hold."""

    def __init__(
        self, root: Any, names: Iterable[str] = (), classes: Iterable[type] = (), skipped: str = ""
    ) -> None:
        """`root` is a class, or a tuple of the functions and other objects to look into.

        `names` are attributes that a class may gain later. `classes` are those of the objects that the code
        is given. `skipped` names a method of the root that is not looked into.
        """
        self.objects: dict[int, Any] = {}
        """By id, the objects that are not containers, such as `EMPTY = object()`.

        A copy of a board shares these with the original.
        """
        self.modules: set[str] = set()
        """The names of the user's modules that hold the code."""
        self.containers: dict[int, Any] = {}
        """By id, the lists, tuples, dicts, sets and arrays."""
        self.compares_identity = False
        """Whether the code has an `is` that may compare strings or containers."""
        self._labels, self._readers = list[str](), list[Callable[[], Any]]()
        self._names = {*names}
        self._waiting = [*((cls.__name__, cls) for cls in classes), ("", root)]
        self._seen = dict[int, Any]()
        roots = root if isinstance(root, tuple) else root.__mro__
        self._skipped = {(cls, skipped) for cls in roots if isinstance(cls, type)}
        self._packages = {str(getattr(one, "__module__", "")).partition(".")[0] for one in roots}
        self._attributes = set[str]()  # every name that the code may read from a module
        self._unread_in: dict[ModuleType, set[str]] = {}
        while self._waiting:
            label, item = self._waiting.pop()
            if id(item) not in self._seen and type(item) not in _SCALARS:
                self._seen[id(item)] = item
                self._visit(label, item)
            if not self._waiting:
                self._watch_modules()
        self._then = self._now()

    def _watch(self, label: str, read: Callable[[], Any], held: Iterable[Any] | None = None) -> None:
        """Watches what `read()` gives, and queues `held` to be visited, which by default is that value."""
        self._labels.append(label)
        self._readers.append(read)
        self._waiting += [(label, item) for item in ([read()] if held is None else held)]

    def _is_watched(self, item: Any) -> bool:
        """Whether to look into a function or a class.

        It must be a user's, and not from an installed library unless the root is from that library too.
        """
        package = str(item.__module__).partition(".")[0]
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return is_users(item) and (package in self._packages or not file.startswith(_INSTALLED))

    def _visit(self, label: str, item: Any) -> None:
        if isinstance(item, _CONTAINERS):
            self.containers[id(item)] = item
            self._waiting.append((label, type(item)))  # a named tuple may have methods
        if isinstance(item, FunctionType):
            if self._is_watched(item):
                self.modules.add(item.__module__)
                self._visit_function(item)
        elif isinstance(item, type):
            if self._is_watched(item) or not label:
                self.modules.add(item.__module__)
                self._waiting += [(base.__name__, base) for base in item.__bases__]
                own = [
                    name for name, member in vars(item).items() if callable(member) or not name.endswith("__")
                ]
                inherited = [name for base in item.__mro__[1:] if is_users(base) for name in vars(base)]
                for name in {*own, *self._names, *(name for name in inherited if not name.endswith("__"))}:
                    if (item, name) not in self._skipped:
                        self._watch(f"{item.__name__}.{name}", partial(vars(item).get, name))
        elif isinstance(item, dict):
            self._watch(label, partial(list, item.items()), [*item, *item.values()])
        elif isinstance(item, list | set):
            self._watch(label, item.copy, item)
        elif isinstance(item, tuple | frozenset):
            self._waiting += [(label, inner) for inner in item]
        elif isinstance(item, np.ndarray):
            self._watch(label, item.tobytes, ())
        elif isinstance(item, ModuleType):
            if is_users(item):
                self.modules.add(item.__name__)
                self._unread_in[item] = {*vars(item)}
        else:
            self.objects[id(item)] = item
            if type(item) in _NAMESPACES or self._is_watched(type(item)):
                self._waiting.append((label, type(item)))
                self._watch(label, partial(list, getattr(item, "__dict__", ())), ())  # it may gain a name
                for name in [*getattr(item, "__dict__", ()), *slots_of(type(item))]:
                    self._watch(f"{label}.{name}", partial(getattr, item, name, None))
            elif callable(item) or isinstance(item, property | classmethod):
                self._waiting += [(label, getattr(item, name, None)) for name in _WRAPPED]

    def _visit_function(self, function: FunctionType) -> None:
        codes, name = list(codes_within(function.__code__)), function.__name__
        steps = [step for code in codes for step in dis.get_instructions(code)]
        self.compares_identity |= _may_compare_containers(steps, function.__globals__)
        for attribute in "__code__", "__defaults__", "__kwdefaults__":
            self._watch(f"{name}()", partial(getattr, function, attribute))
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        readers = {name: partial(_contents, cell) for name, cell in cells}
        readers |= {
            step.argval: partial(function.__globals__.get, step.argval)
            for step in steps
            if step.opname == "LOAD_GLOBAL"
        }
        self._attributes |= {attribute for code in codes for attribute in code.co_names}
        for label, read in readers.items():
            self._watch(label, read)

    def _watch_modules(self) -> None:
        """Watches each name of a user's module that any of the functions reads as an attribute.

        A module may be handed from one function to another, so we cannot tell which function reads it.
        """
        for module, unread in self._unread_in.items():
            for name in unread & self._attributes:
                self._watch(f"{module.__name__}.{name}", partial(vars(module).get, name))
            unread -= self._attributes

    def _now(self) -> tuple[list[Any], list[type], list[Any]]:
        """The watched values, their types, and the keys of each dict, as equal dicts may differ in order."""
        values = list(map(operator.call, self._readers))
        return values, list(map(type, values)), [[*value] for value in values if type(value) is dict]

    def changed(self) -> str | None:
        """The name of a watched value that has changed, or None if none has."""
        with suppress(Exception):  # `==` raises if an array has been replaced
            if self._now() == self._then:
                return None
        return next((self._labels[place] for place in self._changed_places()), None)

    def _changed_places(self) -> list[int]:
        def is_same(now: Any, then: Any) -> bool:
            with suppress(Exception):
                is_in_order = type(now) is not dict or [*now] == [*then]
                return now is then or (type(now) is type(then) and (now == then) is True and is_in_order)
            return False

        pairs = enumerate(zip(self._now()[0], self._then[0], strict=True))
        return [place for place, pair in pairs if not is_same(*pair)]

    def accept_changes(self) -> None:
        self._then = self._now()

    def ignore_what_changed(self) -> str | None:
        """Stops watching all that has changed, and gives the name of one such value, if there is any.

        This is for what the code changes by itself, such as a cache or a counter.
        """
        name = self.changed()
        for place in reversed(self._changed_places()):
            del self._labels[place], self._readers[place]
        self.accept_changes()
        return name


def _may_compare_containers(steps: list[dis.Instruction], names: dict[str, Any]) -> bool:
    """Whether any `is` has on its right something that is not plainly None, a bool, or an enum's member."""
    for at in (at for at, step in enumerate(steps) if step.opname == "IS_OP"):
        first, last = steps[at - 2], steps[at - 1]
        is_member = last.opname == "LOAD_ATTR" and first.opname == "LOAD_GLOBAL"
        if last.opname != "LOAD_CONST" and not (is_member and isinstance(names.get(first.argval), EnumType)):
            return True
    return False


def _contents(cell: Any) -> Any:
    with suppress(ValueError):  # it is empty
        return cell.cell_contents
