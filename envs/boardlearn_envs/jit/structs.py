"""A named tuple that kernels take by its address.

By value, each call would pass all its fields. That is slow to run from Python, and slow to compile.
"""

import ctypes
import functools
import struct
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox

from boardlearn_envs.jit.instructions import array_at

T = TypeVar("T")
_NUMBERS = {int: numba.int64, bool: numba.boolean, float: numba.float64}
_WORDS = numba.int64[::1]
_ROOM = 2  # words for each field. An array uses both: its address and its length.


class _StructType(numba.types.Opaque):
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        super().__init__(f"{name}({', '.join(f'{key}: {kind}' for key, kind in fields.items())})")
        self.fields = fields


@functools.cache
def struct_type(named: Any) -> Any:
    """A field is a number, another named tuple, or else an array of int64."""
    fields = {
        key: _NUMBERS.get(kind) or (struct_type(kind) if hasattr(kind, "_fields") else _WORDS)
        for key, kind in named.__annotations__.items()
    }
    return _StructType(named.__name__, fields)


class _Struct:
    def __init__(self, named: Any) -> None:
        self._numba_type_, layout, words = struct_type(named.__class__), "", list[Any]()
        for (key, kind), given in zip(self._numba_type_.fields.items(), named, strict=True):
            is_struct = isinstance(given, tuple)
            vars(self)[key] = item = by_address(given) if is_struct else given
            layout += "dq" if kind is numba.float64 else "qq"
            words += (item.ctypes.data, len(item)) if kind is _WORDS else (getattr(item, "address", item), 0)
        self._words = ctypes.create_string_buffer(struct.pack(layout, *words))
        self.address = ctypes.addressof(self._words)


def by_address(named: T) -> T:
    """It has the same fields, in Python and in kernels, and keeps its arrays alive."""
    return cast(T, _Struct(named))


def _unbox(kind: Any, item: Any, context: Any) -> Any:
    number = context.pyapi.object_getattr_string(item, "address")
    pointer = context.pyapi.long_as_voidptr(number)
    context.pyapi.decref(number)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, kind: Any, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name)


def _field(context: Any, builder: Any, kind: Any, pointer: Any, name: str) -> Any:
    def load(word: int, of: Any) -> Any:
        offset = 8 * (_ROOM * list(kind.fields).index(name) + word)
        return builder.load(
            cgutils.pointer_add(builder, pointer, offset, context.get_value_type(of).as_pointer())
        )

    field = kind.fields[name]
    if field == _WORDS:
        return array_at(context, builder, field, load(0, numba.types.voidptr), load(1, numba.int64))
    return cgutils.is_not_null(builder, load(0, numba.int64)) if field == numba.boolean else load(0, field)


register_model(_StructType)(models.OpaqueModel)
unbox(_StructType)(_unbox)
lower_getattr_generic(_StructType)(_field)
