"""Copying a user's object, so that the copy plays on as the original would."""

import copy
import io
import pickle
from collections.abc import Mapping
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from boardlearn_envs.compiler.dependencies import slots_of

_NEVER_COPIED = type, FunctionType, ModuleType, io.TextIOWrapper


def attributes(item: Any) -> dict[str, Any]:
    slots = {name: getattr(item, name) for name in slots_of(type(item)) if hasattr(item, name)}
    return slots | getattr(item, "__dict__", {})


def memory_of(item: Any) -> Any:
    """The array that holds a view's items. Anything else holds its own."""
    return item.base if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray) else item


def _shared(number: int) -> Any:
    """Stands in a pickle for an object that is handed to the copy as it is."""


def _view(whole: Any, offset: int, like: list[Any]) -> Any:
    shape, dtype, strides, is_writeable = like
    view = np.ndarray(shape, dtype, whole, offset, strides)
    view.flags.writeable = is_writeable
    return view


def _closure(given: "_Original", cells: tuple[CellType, ...] | None, defaults: Any) -> FunctionType:
    original = given.function
    function = FunctionType(original.__code__, original.__globals__, original.__name__, defaults, cells)
    function.__kwdefaults__ = original.__kwdefaults__
    return function


def _empty_cell() -> CellType:
    return CellType()


def _fill_cell(cell: CellType, contents: list[Any]) -> None:
    cell.cell_contents = contents[0]


class _Original(NamedTuple):
    """Hands a closure itself to the function that builds its copy."""

    function: Any


class _Pickler(pickle.Pickler):
    constants: Mapping[int, Any]
    shared: list[Any]

    def _sharing(self, part: Any) -> Any:
        self.shared.append(part)
        return _shared, (len(self.shared) - 1,)

    def reducer_override(self, part: Any) -> Any:
        kind = type(part)
        if kind is np.ndarray and not part.dtype.hasobject:
            whole = memory_of(part)
            if whole is part or not whole.flags.forc:
                return self._sharing(part.copy("K"))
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
        return self._sharing(part) if isinstance(part, _NEVER_COPIED) else NotImplemented


class _IdentityPickler(_Pickler):
    """Shares strings and the module's containers too, which `reducer_override` is never shown."""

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
    """A copy shares the module's `constants`, given by id, so that `is` and `==` still hold for them."""

    def __init__(self, constants: Mapping[int, Any], *, keeps_identity: bool = False) -> None:
        """`keeps_identity` is slower, and is for code that may compare strings or containers with `is`."""
        self.constants, self._pickles = constants, True
        self._pickler = _IdentityPickler if keeps_identity else _Pickler

    def __call__(self, item: Any) -> Any:
        if self._pickles:  # which is several times quicker
            try:
                return self._through_a_pickle(item)
            except Exception:
                self._pickles = False
        return copy.deepcopy(item, dict(self.constants))

    def _through_a_pickle(self, item: Any) -> Any:
        pickler = self._pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.constants, pickler.shared = self.constants, []
        pickler.dump(item)
        file.seek(0)
        unpickler = _Unpickler(file)
        unpickler.shared = pickler.shared
        return unpickler.load()
