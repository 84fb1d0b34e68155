"""NumPy's arrays: their views, and operations on each item. `library/` builds the rest on these."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from boardlearn_envs.compiler.code import Code, integer, known
from boardlearn_envs.compiler.constants import constant, number_type
from boardlearn_envs.compiler.numbers import ARITHMETIC, COMPARISONS, cast, checked, result_type
from boardlearn_envs.compiler.rules import intrinsic, primitive
from boardlearn_envs.compiler.types import (
    DOUBLE,
    MUTATED,
    POINTER,
    WORD,
    Array,
    Integer,
    Number,
    Tuple,
    Value,
)

_TRANSPOSES = "transposes"


def _stored_form(dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "f":
        return DOUBLE if dtype.itemsize == 8 else ir.FloatType()
    return ir.IntType(8 * dtype.itemsize)


def read_number(code: Code, pointer: Any, dtype: np.dtype[Any]) -> Value:
    form, builder = _stored_form(dtype), code.builder
    widen = {"f": builder.fpext, "i": builder.sext}.get(dtype.kind, builder.zext)
    kind: Any = number_type(dtype.type)
    number = widen(code.load(pointer, form, f"numbers {form}"), kind.llvm)
    if dtype == np.uint64:
        code.require(code.compare(number, ">=", 0), "a uint64 outgrows 63 bits")
    return Value(kind, number)


def write_number(code: Code, pointer: Any, dtype: np.dtype[Any], value: Value) -> None:
    form = _stored_form(dtype)
    narrow = code.builder.fptrunc if dtype.kind == "f" else code.builder.trunc
    code.store(narrow(cast(code, value, dtype.type).llvm, form), pointer, f"numbers {form}")


class View(NamedTuple):
    """An array, taken apart. Strides are in bytes."""

    data: Any
    base: Any
    """The start of the memory that it shares with other views. Null if the array is read-only."""
    dtype: np.dtype[Any]
    lengths: Sequence[Any]
    strides: Sequence[Any]

    @classmethod
    def of(cls, code: Code, array: Value) -> "View":
        kind = array.type
        data, base, *axes = (code.builder.extract_value(array.llvm, at) for at in range(2 + 2 * kind.ndim))
        axes = list(map(WORD, kind.axes)) if kind.axes else axes
        return cls(data, base, kind.dtype, axes[: kind.ndim], axes[kind.ndim :])

    @classmethod
    def in_c_order(cls, code: Code, dtype: np.dtype[Any], lengths: Sequence[Any], data: Any = None) -> "View":
        """A view in C order of the memory at `data`, or of new memory if that is None."""
        strides = [WORD(dtype.itemsize)]
        for length in reversed(lengths):
            strides.insert(0, code.call(operator.mul, integer(length), integer(strides[0])).llvm)
        data = code.allocate(strides[0]) if data is None else data
        return cls(data, data, dtype, lengths, strides[1:])

    def value(self, code: Code) -> Value:
        """The view as an array, or as a single number if it has no axis left."""
        if not self.lengths:
            return read_number(code, self.data, self.dtype)
        axes = [*self.lengths, *self.strides]
        is_fixed = all(isinstance(axis, ir.Constant) for axis in axes)
        fixed = tuple(axis.constant for axis in axes) if is_fixed else None
        kind = Array(np.ndarray, self.dtype, len(self.lengths), fixed)
        made = kind.llvm(None)
        for at, part in enumerate([self.data, self.base, *axes]):
            made = code.builder.insert_value(made, part, at)
        return Value(kind, made)

    def at(self, code: Code, index: Any, axis: int = 0) -> "View":
        data = code.offset(self.data, index, self.strides[axis])
        lengths, strides = [*self.lengths], [*self.strides]
        del lengths[axis], strides[axis]
        return self._replace(data=data, lengths=lengths, strides=strides)


def for_each_item(code: Code, views: Sequence[View], body: Callable[..., object]) -> None:
    """Writes a loop over arrays of one shape. `body` gets each array's item, as a view with no axis."""
    if views[0].lengths:
        inner = lambda index: for_each_item(code, [view.at(code, index) for view in views], body)  # noqa: E731
        code.count(lambda: views[0].lengths[0], inner)
    else:
        body(*views)


def require_one_shape(code: Code, views: Sequence[View]) -> None:
    cause = "broadcasting one array over another is not compiled"
    for view in views[1:]:
        if len(view.lengths) != len(views[0].lengths):
            code.give_up(cause)
        for ours, theirs in zip(views[0].lengths, view.lengths, strict=True):
            code.require(code.compare(ours, "==", theirs), cause)


def _itemwise(operation: Any, code: Code, *operands: Value, dtype: Any = None) -> Value:
    views = [View.of(code, operand) for operand in operands if isinstance(operand.type, Array)]
    classes = (one.type.dtype.type if isinstance(one.type, Array) else one.type.cls for one in operands)
    require_one_shape(code, views)
    made = View.in_c_order(
        code, dtype or np.dtype(result_type(code, operation, *classes).cls), views[0].lengths
    )
    for operand in operands:
        if operand.type.cls is int and operation in ARITHMETIC:
            cast(code, operand, made.dtype.type)  # which may fail, even for an empty array

    def fill(into: View, *items: View) -> None:
        left = iter(items)
        numbers = [next(left).value(code) if isinstance(one.type, Array) else one for one in operands]
        write_number(code, into.data, made.dtype, code.call(operation, *numbers) if operation else numbers[0])

    for_each_item(code, [made, *views], fill)
    return made.value(code)


def _operator(operation: Any, code: Code, /, *operands: Value) -> Value:
    return _itemwise(operation, code, *operands)


for _operation in {*ARITHMETIC, *COMPARISONS} - {operator.pow}:
    primitive(_operation, Array, (Array, Number))(partial(_operator, _operation))
    primitive(_operation, Number, Array)(partial(_operator, _operation))
for _operation in operator.neg, operator.invert, abs:
    primitive(_operation, Array)(partial(_operator, _operation))


def _dtype_named(code: Code, name: Value) -> np.dtype[Any]:
    if isinstance(name.known, type | str | np.dtype):
        dtype = np.dtype(name.known)
        if number_type(dtype.type):
            return dtype
    code.give_up("an array of anything but numbers is not compiled")


@primitive(np.ndarray.astype, Array)
def converted(code: Code, array: Value, /, dtype: Value) -> Value:
    return _itemwise(None, code, array, dtype=_dtype_named(code, dtype))


@intrinsic((Tuple, Integer))
def unfilled(code: Code, shape: Value, dtype: Value) -> Value:
    given = code.parts(shape) if isinstance(shape.type, Tuple) else [shape]
    lengths = [index_of(code, one) for one in given]
    for length in lengths:
        code.require(code.compare(length, ">=", 0), "an array's length is negative")
    if not lengths:
        code.give_up("an array with no axis is not compiled")
    return View.in_c_order(code, _dtype_named(code, dtype), lengths).value(code)


def index_of(code: Code, index: Value) -> Any:
    """An index as a word. Gives up on anything but an integer, and on a bool, which NumPy takes as a mask."""

    def word(member: Value) -> Value:
        if not isinstance(member.type, Integer) or member.type.cls in (bool, np.bool_):
            code.give_up(f"an index of type {member.type.cls.__name__} is not compiled here")
        return integer(member.llvm)

    return code.split(index, word).llvm


def within(code: Code, index: Any, length: Any) -> Any:
    """An index counted from the start, even if it was negative. Gives up if it is out of range."""
    builder = code.builder
    index = builder.select(code.compare(index, "<", 0), builder.add(index, length), index)
    code.require(builder.icmp_unsigned("<", index, length), "an index is out of range")
    return index


def _indexed(code: Code, array: Value, index: Value) -> View:
    view, axis = View.of(code, array), 0
    for part in code.parts(index) if isinstance(index.type, Tuple) else [index]:
        if axis == len(view.lengths):
            code.give_up("an array is given too many indexes")
        if part.type.cls is slice:
            indexes = code.call(operator.getitem, code.call(range, integer(view.lengths[axis])), part)
            start, step, length = code.parts(indexes)
            lengths, strides = list(view.lengths), list(view.strides)
            lengths[axis] = length.llvm
            strides[axis] = code.call(operator.mul, step, integer(strides[axis])).llvm
            data = code.offset(view.data, start.llvm, view.strides[axis])
            view, axis = view._replace(data=data, lengths=lengths, strides=strides), axis + 1
        else:
            view = view.at(code, within(code, index_of(code, part), view.lengths[axis]), axis)
    return view


@primitive(operator.getitem, Array, (Integer, slice, Tuple))
def _(code: Code, array: Value, index: Value, /) -> Value:
    return _indexed(code, array, index).value(code)


def note_a_change_in_place(code: Code) -> None:
    """Notes a write that may change the game's state, so a method that should only read gets a copy."""
    code.inference.contents("the object").mark(MUTATED)
    code.note("write")


@primitive(operator.setitem, Array, (Integer, slice, Tuple), (Number, Array))
def _(code: Code, array: Value, index: Value, value: Value, /) -> None:
    view = _indexed(code, array, index)
    code.require(code.builder.icmp_unsigned("!=", view.base, POINTER(None)), "a constant array is changed")
    note_a_change_in_place(code)
    if isinstance(value.type, Number):
        number = cast(code, value, view.dtype.type)  # which may fail, even for an empty view
        for_each_item(code, [view], lambda into: write_number(code, into.data, view.dtype, number))
    else:
        copy_items(code, view, View.of(code, converted(code, value, known(view.dtype))))  # they may overlap


def copy_items(code: Code, into: View, source: View) -> None:
    require_one_shape(code, [into, source])
    for_each_item(
        code, [into, source], lambda to, item: write_number(code, to.data, to.dtype, item.value(code))
    )


@primitive((np.ndarray.sum, np.sum), Array)
def _(code: Code, array: Value, /) -> Value:
    """An array's sum. Floats must be small whole numbers, for which NumPy's order of adding cannot matter."""
    builder, total, dtype = code.builder, code.on_stack(WORD), array.type.dtype

    def add(item: View) -> None:
        number, so_far = item.value(code), builder.load(total)
        if dtype.kind == "f":
            whole = cast(code, number, np.int16)
            is_whole = builder.fcmp_ordered("==", cast(code, whole, float).llvm, number.llvm)
            code.require(is_whole, "the sum of an array of floats is compiled only for small whole numbers")
            number = whole
        may_overflow = dtype.kind != "f" and dtype.itemsize == 8
        if may_overflow:
            builder.store(checked("add", code, so_far, number.llvm), total)
        else:
            builder.store(builder.add(so_far, number.llvm), total)

    if dtype == np.float32:
        code.give_up("the sum of an array of float32 is not compiled")
    builder.store(WORD(0), total)
    for_each_item(code, [View.of(code, array)], add)
    return cast(code, integer(builder.load(total)), type(np.zeros(1, dtype).sum()))


@primitive((np.ndarray.T, np.ndarray.transpose, np.transpose), Array)
def _(code: Code, array: Value, /) -> Value:
    code.inference.contents(_TRANSPOSES).mark(_TRANSPOSES)
    view = View.of(code, array)
    return view._replace(lengths=view.lengths[::-1], strides=view.strides[::-1]).value(code)


@primitive(np.ndarray.shape, Array)
def _(code: Code, array: Value) -> Value:
    return code.struct(list(map(integer, View.of(code, array).lengths)))


primitive(np.ndarray.ndim, Array)(lambda code, array: constant(code, array.type.ndim))
primitive(np.ndarray.dtype, Array)(lambda code, array: known(array.type.dtype))


@primitive((np.ndarray.diagonal, np.diagonal, np.diag), Array)
def _(code: Code, array: Value, /) -> Value:
    view = View.of(code, array)
    if array.type.ndim != 2:
        code.give_up("a diagonal is compiled only for an array of rows and columns")
    length = code.call(min, *map(integer, view.lengths)).llvm
    stride = code.call(operator.add, *map(integer, view.strides)).llvm
    read_only = View(view.data, POINTER(None), view.dtype, [length], [stride])  # as NumPy's is
    return read_only.value(code)


@primitive((np.ndarray.ravel, np.ravel), Array)
def _(code: Code, array: Value, /) -> Value:
    view = View.of(code, array)
    if code.inference.contents(_TRANSPOSES).has(_TRANSPOSES):  # NumPy may then lay any array out by columns
        code.give_up("ravel() is not compiled in code that transposes arrays. Use flatten()")
    in_order = View.in_c_order(code, view.dtype, view.lengths, view.data)
    for stride, wanted in zip(view.strides, in_order.strides, strict=True):
        code.require(code.compare(stride, "==", wanted), "ravel() is not compiled for a view. Use flatten()")
    size = code.call(np.ndarray.size, array).llvm
    return view._replace(lengths=[size], strides=[WORD(view.dtype.itemsize)]).value(code)
