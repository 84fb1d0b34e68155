"""Copying a user's object, so that the copy plays on as the original would."""

import copy
import io
import pickle
from collections.abc import Mapping
from types import FunctionType
from typing import Any

import numpy as np

from boardlearn_envs.dependencies import slots_of


def attributes(item: Any) -> dict[str, Any]:
    slots = {name: getattr(item, name) for name in slots_of(type(item)) if hasattr(item, name)}
    return slots | getattr(item, "__dict__", {})


def _shared(number: int) -> Any:
    """Stands in a pickle for an object that the copy shares."""


class _Pickler(pickle.Pickler):
    constants: Mapping[int, Any]
    shared: list[Any]

    def reducer_override(self, part: Any) -> Any:
        if part is _shared or not (isinstance(part, type | FunctionType) or id(part) in self.constants):
            return NotImplemented
        self.shared.append(part)
        return _shared, (len(self.shared) - 1,)


class _Unpickler(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        return self.shared.__getitem__ if module == __name__ else super().find_class(module, name)


class Copier:
    """`constants` are the module's objects, by id. A copy shares them, so that `is` and `==` still hold."""

    def __init__(self, constants: Mapping[int, Any]) -> None:
        self.constants, self._pickles = constants, True

    def __call__(self, item: Any) -> Any:
        twin = None
        if self._pickles:  # which is several times quicker
            try:
                twin = self._through_a_pickle(item)
            except Exception:
                self._pickles = False
        twin = copy.deepcopy(item, dict(self.constants)) if twin is None else twin
        _keep_views(item, twin)
        return twin

    def _through_a_pickle(self, item: Any) -> Any:
        pickler = _Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.constants, pickler.shared = self.constants, []
        pickler.dump(item)
        file.seek(0)
        unpickler = _Unpickler(file)
        unpickler.shared = pickler.shared
        return unpickler.load()


def memory_of(item: Any) -> Any:
    """The array that holds a view's items. Anything else holds its own."""
    return item.base if isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray) else item


def _keep_views(item: Any, twin: Any) -> None:
    """Attributes that are views of one array become views of one copy."""
    arrays = [pair for pair in getattr(item, "__dict__", {}).items() if type(pair[1]) is np.ndarray]
    wholes = [memory_of(array) for _, array in arrays]
    copies: dict[int, Any] = {}
    for (name, array), whole in zip(arrays, wholes, strict=True):
        if (
            len({id(other) for _, other in arrays if memory_of(other) is whole}) > 1
            and not whole.dtype.hasobject
        ):
            memory = copies.setdefault(id(whole), whole.copy("K"))
            offset = array.ctypes.data - whole.ctypes.data
            vars(twin)[name] = np.ndarray(array.shape, array.dtype, memory, offset, array.strides)
