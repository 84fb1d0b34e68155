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

from boardlearn_jit.instructions import array_at

T = TypeVar("T")
_NUMBERS = {int: numba.int64, bool: numba.boolean, float: numba.float64}
_ROOM = 4  # words for each field. An array uses them for its address and its shape.


class _StructType(numba.types.Opaque):
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        super().__init__(f"{name}({', '.join(f'{key}: {kind}' for key, kind in fields.items())})")
        self.fields = fields


@functools.cache
def struct_type(named: Any) -> Any:
    """Numba's type for a class of named tuple that is passed by address.

    A field is a number, a named tuple, or an int64 array in C order. `Annotated[Ints, 2]` has two dimensions.
    """
    return _StructType(named.__name__, {key: _type_of(kind) for key, kind in named.__annotations__.items()})


def _type_of(kind: Any) -> Any:
    if hasattr(kind, "_fields"):
        return struct_type(kind)
    return _NUMBERS.get(kind) or numba.types.Array(numba.int64, getattr(kind, "__metadata__", [1])[0], "C")


class _Struct:
    def __init__(self, named: Any) -> None:
        self._numba_type_ = struct_type(named.__class__)
        self._words = (ctypes.c_int64 * (_ROOM * len(named)))()
        self.address = ctypes.addressof(self._words)
        for place, (key, kind) in enumerate(self._numba_type_.fields.items()):
            item, at = named[place], _ROOM * place
            if isinstance(kind, numba.types.Array):
                assert (item.dtype, item.ndim, item.flags.c_contiguous) == ("int64", kind.ndim, True)
                self._words[at : at + 1 + item.ndim] = [item.ctypes.data, *item.shape]
            elif isinstance(kind, _StructType):
                item = item if isinstance(item, _Struct) else _Struct(item)
                self._words[at] = item.address
            else:
                struct.pack_into("d" if kind is numba.float64 else "q", self._words, 8 * at, item)
            setattr(self, key, item)


def by_address(named: T) -> T:
    """A copy of a named tuple that kernels take by its address.

    It has the same fields, in Python and in kernels, and keeps its arrays alive.
    """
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
    if isinstance(field, numba.types.Array):
        shape = (load(1 + axis, numba.int64) for axis in range(field.ndim))
        return array_at(context, builder, field, load(0, numba.types.voidptr), *shape)
    return cgutils.is_not_null(builder, load(0, numba.int64)) if field == numba.boolean else load(0, field)


register_model(_StructType)(models.OpaqueModel)
unbox(_StructType)(_unbox)
lower_getattr_generic(_StructType)(_field)
