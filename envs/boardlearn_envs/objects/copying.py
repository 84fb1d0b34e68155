"""Copying a user's object, so that the copy plays on as the original would."""

import copy
import copyreg
import functools
import io
import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from types import CellType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs.compiler.dependencies import is_users
from boardlearn_envs.objects.contents import attributes, is_no_state


def memory_of(item: Any) -> Any:
    """The array that owns a NumPy view's memory. For anything else, the item itself."""
    return item.base if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray) else item


def _shared(number: int) -> Any:
    """A placeholder in a pickle for an object that the copy shares. `_Unpickler` swaps in the object."""


def _view(whole: Any, offset: int, like: list[Any]) -> Any:
    shape, dtype, strides, is_writeable = like
    view = np.ndarray(shape, dtype, whole, offset, strides)
    view.flags.writeable = is_writeable
    return view


def _closure(given: "_Original", cells: tuple[CellType, ...] | None, defaults: Any) -> FunctionType:
    original = given.item
    function = FunctionType(original.__code__, original.__globals__, original.__name__, defaults, cells)
    function.__kwdefaults__ = original.__kwdefaults__
    return function


def _empty_cell() -> CellType:
    return CellType()


def _fill_cell(cell: CellType, contents: list[Any]) -> None:
    cell.cell_contents = contents[0]


class _Original(NamedTuple):
    """Wraps an array or a closure, so that the function which copies it is given the original."""

    item: Any


def _fresh(array: _Original) -> Any:
    return array.item.copy("K")


@functools.lru_cache(256)
def _is_only_its_attributes(cls: Any) -> bool:
    hooks = "__new__", "__reduce__", "__reduce_ex__", "__getstate__"
    return is_users(cls) and all(getattr(cls, hook) is getattr(object, hook) for hook in hooks)


class _Pickler(pickle.Pickler):
    constants: Mapping[int, Any]
    shared: list[Any]
    postponed: list[Any] | None
    """Instances that are pickled empty and filled in later, so that a long chain of them cannot
    overflow the stack. None if nothing is postponed."""

    def _sharing(self, part: Any) -> Any:
        self.shared.append(part)
        return _shared, (len(self.shared) - 1,)

    def reducer_override(self, part: Any) -> Any:
        kind: Any = type(part)
        if kind is np.ndarray and not part.dtype.hasobject:
            whole = memory_of(part)
            if whole is part or not whole.flags.forc:
                return _fresh, (_Original(part),)
            like = [part.shape, part.dtype, part.strides, part.flags.writeable]
            return _view, (whole, part.ctypes.data - whole.ctypes.data, like)
        if part is _shared:
            return NotImplemented
        if id(part) in self.constants or kind is _Original:
            return self._sharing(part)
        if kind is FunctionType and "<locals>" in part.__qualname__:  # it may hold the object itself
            return _closure, (_Original(part), part.__closure__, part.__defaults__)
        if kind is CellType:
            return _empty_cell, (), [part.cell_contents], None, None, _fill_cell
        if kind is FunctionType or is_no_state(kind):
            return self._sharing(part)
        if self.postponed is not None and _is_only_its_attributes(kind):
            self.postponed.append(part)
            return copyreg.__newobj__, (kind,)  # type: ignore[attr-defined]
        return NotImplemented


class _IdentityPickler(_Pickler):
    """A pickler that also shares strings and the module's containers, which `reducer_override` never sees."""

    def persistent_id(self, part: Any) -> int | None:
        if type(part) is not str and id(part) not in self.constants:
            return None
        self.shared.append(part)
        return len(self.shared) - 1


class _Unpickler(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        return self.shared.__getitem__ if module == __name__ else super().find_class(module, name)

    def persistent_load(self, number: Any) -> Any:
        return self.shared[number]


class Copier:
    """Copies objects. The module's `constants`, given by id, are shared, so that `is` and `==` still hold."""

    def __init__(self, constants: Mapping[int, Any], *, keeps_identity: bool = False) -> None:
        """`keeps_identity` is slower, and is for code that may compare strings or containers with `is`."""
        self.constants, self._pickler = constants, _IdentityPickler if keeps_identity else _Pickler
        # The quickest comes first. One that has failed is not tried again.
        self._methods: list[Any] = [
            partial(self._pickled, flat=False),
            partial(self._pickled, flat=True),
            self._deep,
        ]
        self.copies_of: Callable[[Any], Callable[[], Any]] = self._methods[0]
        """Given an object, returns a function that copies it, several times quicker than `deepcopy`."""

    def __call__(self, item: Any) -> Any:
        for method in self._methods[self._methods.index(self.copies_of) : -1]:
            with suppress(Exception):
                twin, self.copies_of = method(item)(), method
                return twin
        twin, self.copies_of = self._deep(item)(), self._deep
        return twin

    def _deep(self, item: Any) -> Callable[[], Any]:
        return lambda: copy.deepcopy(item, dict(self.constants))

    def _pickled(self, item: Any, *, flat: bool) -> Callable[[], Any]:
        file = io.BytesIO()
        pickler = self._pickler(file, pickle.HIGHEST_PROTOCOL)
        shared, postponed = list[Any](), list[Any]()
        pickler.constants, pickler.shared = self.constants, shared
        pickler.postponed = postponed if flat else None
        pickler.dump(item)
        for instance in postponed:  # the list grows as these are pickled
            pickler.dump((instance, attributes(instance)))
        pickled = file.getvalue()

        def twin() -> Any:
            unpickler = _Unpickler(io.BytesIO(pickled))
            unpickler.shared = shared
            whole = unpickler.load()
            for _ in postponed:
                instance, held = unpickler.load()
                for name, value in held.items():
                    object.__setattr__(instance, name, value)
            return whole

        return twin
