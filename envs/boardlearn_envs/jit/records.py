"""An object whose attributes lie in a row of words. Compiled code reads and writes them where they are."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from boardlearn_envs.jit.instructions import instruction
from boardlearn_envs.symbols import NONE


class Slot(NamedTuple):
    """Where an attribute lies, and what it is."""

    word: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...] = ()
    is_tuple: bool = False
    may_be_none: bool = False

    @property
    def kind(self) -> Any:
        item = numba.from_dtype(self.dtype)
        if self.shape and not self.is_tuple:
            return None if self.may_be_none else types.Array(item, len(self.shape), "C")
        held = types.UniTuple(item, self.shape[0]) if self.shape else item
        return types.Optional(held) if self.may_be_none else held


class _Record(types.Type):
    def __init__(self, name: str, slots: Mapping[str, Slot]) -> None:
        self.slots = dict(slots)
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.name, *self.slots.items()


@register_model(_Record)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, cgutils.intp_t)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _Record

    def generic_resolve(self, record: _Record, name: str) -> Any:  # type: ignore[override]
        return record.slots[name].kind if name in record.slots else None


def _pointer(builder: Any, address: Any, slot: Slot) -> Any:
    return builder.inttoptr(builder.add(address, address.type(8 * slot.word)), cgutils.voidptr_t)


def _typed(context: Any, builder: Any, pointer: Any, kind: Any) -> Any:
    return builder.bitcast(pointer, context.get_data_type(kind).as_pointer())


@lower_getattr_generic(_Record)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, record: _Record, address: Any, name: str) -> Any:
    slot = record.slots[name]
    kind, pointer = slot.kind, _pointer(builder, address, slot)
    if isinstance(kind, types.Array):
        array, like = context.make_array(kind)(context, builder), np.empty(slot.shape, slot.dtype)
        shape, strides = ([cgutils.intp_t(n) for n in numbers] for numbers in (like.shape, like.strides))
        data = _typed(context, builder, pointer, kind.dtype)
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=like.itemsize, meminfo=None
        )
        return array._getvalue()
    held = kind.type if slot.may_be_none else kind
    value = context.unpack_value(builder, held, _typed(context, builder, pointer, held))
    if not slot.may_be_none:
        return value
    none, some = context.make_optional_none(builder, held), context.make_optional_value(builder, held, value)
    first = builder.extract_value(value, 0) if slot.shape else value
    return builder.select(builder.icmp_signed("==", first, first.type(NONE)), none, some)


def _fill(array: Any, source: Any) -> None:
    if array.shape != source.shape:
        raise ValueError
    array.reshape(-1)[:] = source.flatten()


@lower_setattr_generic(_Record)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (record, kind), (address, value) = signature.args, arguments
    slot = record.slots[name]
    if isinstance(kind, types.Array):
        array = _get(context, builder, record, address, name)
        context.compile_internal(builder, _fill, types.void(kind, kind), [array, value])
        return
    if slot.may_be_none:
        optional = context.make_helper(builder, kind, value=value)
        is_some = cgutils.as_bool_bit(builder, optional.valid)
        blank = optional.data.type([NONE] * slot.shape[0] if slot.shape else NONE)
        kind, value = kind.type, builder.select(is_some, optional.data, blank)
    context.pack_value(builder, kind, value, _typed(context, builder, _pointer(builder, address, slot), kind))


def record_at(name: str, slots: Mapping[str, Slot]) -> Callable[[int], Any]:
    """A function by which compiled code sees such an object at an address."""
    return instruction(_Record(name, slots), numba.int64)(lambda context, builder, address: address)
