"""Calls from compiled code to a function that it knows only by its address: compiled, or plain Python."""

import threading
import weakref
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from boardlearn_jit.bits import signed
from boardlearn_jit.instructions import instruction
from boardlearn_jit.kernels import inline, kernel

_WRITABLE = 0x200  # PyBUF_WRITE
MOST_LINKED = 1 << 20
_LINKED: list[Callable[..., Any]] = []
_IDS, _LOCK = np.zeros(MOST_LINKED, np.int64), threading.Lock()
binding.add_symbol("boardlearn_linked_ids", _IDS.ctypes.data)


@instruction(numba.int64, numba.int64)
def _linked_at(context: Any, builder: Any, number: int) -> Any:
    """The id of the Python function that was linked with this number."""
    ids = context.get_c_value(builder, cgutils.intp_t, "boardlearn_linked_ids")
    return builder.load(builder.gep(ids, [number]))


class Interface:
    """A signature through which kernels call a function by its address.

    That is how one compiled search serves every game, and stays cached. In compiled code,
    `call(address, (arguments…))` calls a compiled function, and `call_python(handle[0], (arguments…))` a
    Python one. An exception passes through either, and so does Ctrl-C through the second.
    """

    def __init__(self, returns: Any, *arguments: Any) -> None:
        self.signature = returns(*arguments)
        by_address = instruction(returns, numba.int64, types.Tuple(arguments))
        self.call: Callable[..., Any] = by_address(self._call)
        self.call_python: Callable[..., Any] = by_address(self._call_python)
        self._compiled: dict[object, tuple[int, object]] = {}

    def address(self, function: Callable[..., Any]) -> int:
        """The address of a function compiled to this signature. It is compiled once, and kept for good."""
        if function not in self._compiled:
            compiled: Any = kernel(function, no_cpython_wrapper=True)
            compiled.compile(self.signature)
            code = compiled.overloads[self.signature.args]
            assert code.signature == self.signature
            address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
            self._compiled[function] = address, compiled
        return self._compiled[function][0]

    def _ready(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps a Python function for `call_python`. Keep the wrapper alive while its id is in use."""
        kinds, returns = self.signature.args, self.signature.return_type
        arrays = {
            i: np.dtype(kind.dtype.name) for i, kind in enumerate(kinds) if isinstance(kind, types.Array)
        }

        def called(*given: Any) -> Any:
            # The function gets copies, since a kernel's arrays are gone when the kernel returns.
            copies = {i: np.frombuffer(bytearray(given[i]), dtype) for i, dtype in arrays.items()}
            result = function(*(copies.get(i, argument) for i, argument in enumerate(given)))
            for i, copy in copies.items():
                given[i][:] = copy.data.cast("B")
            return tuple(map(signed, result)) if isinstance(returns, types.UniTuple) else result

        return called

    def handle(self, function: Callable[..., Any]) -> NDArray[np.int64]:
        """An array of one word, the id to give `call_python`. The array keeps the function alive."""
        ready = self._ready(function)
        words = np.array([id(ready)], np.int64)
        weakref.finalize(words, id, ready)
        return words

    def link(self, function: Callable[..., Any], attempt: Any = None, *, raw: bool = False) -> Any:
        """A plain Python function, in a form that a kernel can close over.

        `attempt` is a function that Numba has compiled. It is called first, and Python only if it raises.
        A `raw` function gets each array as a memoryview of its bytes, which it must not keep.
        """
        ready, signature = function if raw else self._ready(function), self.signature
        if attempt is None:
            return self._linked_by_number(ready)

        @instruction(signature.return_type, types.Tuple(signature.args))
        def call(context: Any, builder: Any, arguments: Any) -> Any:
            address = context.get_constant(numba.int64, id(ready))
            code, values = attempt.overloads[signature.args], cgutils.unpack_tuple(builder, arguments)
            context.add_linking_libs([code.library])
            status, first = context.call_internal_no_propagate(builder, code.fndesc, code.signature, values)
            result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
            if signature.return_type != numba.void:
                builder.store(first, result)
            with cgutils.if_unlikely(builder, status.is_error):
                builder.store(self._call_python(context, builder, address, arguments), result)
            return builder.load(result)

        by_count: list[Any] = [
            lambda a: call((a,)),
            lambda a, b: call((a, b)),
            lambda a, b, c: call((a, b, c)),
        ]
        return inline(by_count[len(signature.args) - 1])

    def _linked_by_number(self, ready: Callable[..., Any]) -> Any:
        """Links a function by its index in a list. Unlike an id, that lets the machine code be cached."""
        with _LOCK:
            number, call = len(_LINKED), self.call_python
            _LINKED.append(ready)
            _IDS[number] = id(ready)
        vars(call)["identity"] = str(self.signature)
        by_count: list[Any] = [
            lambda a: call(_linked_at(number), (a,)),
            lambda a, b: call(_linked_at(number), (a, b)),
            lambda a, b, c: call(_linked_at(number), (a, b, c)),
        ]
        return inline(by_count[len(self.signature.args) - 1])

    def _call(self, context: Any, builder: Any, address: int, given: Any) -> Any:
        convention, returns, arguments = context.call_conv, self.signature.return_type, self.signature.args
        pointer = builder.inttoptr(address, convention.get_function_type(returns, arguments).as_pointer())
        unpacked = cgutils.unpack_tuple(builder, given)
        status, result = convention.call_function(builder, pointer, returns, arguments, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    def _call_python(self, context: Any, builder: Any, address: int, given: Any) -> Any:
        python, returns = context.get_python_api(builder), self.signature.return_type
        lock = python.gil_ensure()

        def pass_on_exception(raised: Any) -> None:
            with cgutils.if_unlikely(builder, raised):
                python.gil_release(lock)
                context.call_conv.return_exc(builder)

        unpacked = zip(self.signature.args, cgutils.unpack_tuple(builder, given), strict=True)
        objects = [_as_object(python, kind, value) for kind, value in unpacked]
        result = python.call_function_objargs(builder.inttoptr(address, python.pyobj), objects)
        for item in objects:
            python.decref(item)
        pass_on_exception(cgutils.is_null(builder, result))
        native = python.to_native_value(returns, result)
        python.decref(result)
        pass_on_exception(native.is_error)
        python.gil_release(lock)
        return native.value


def _as_object(python: Any, kind: Any, value: Any) -> Any:
    """The Python object for an argument: a number, a tuple, or for an array a memoryview of its bytes."""
    if not isinstance(kind, types.Array):
        return python.from_native_value(kind, value)
    builder, array = python.builder, python.context.make_array(kind)(python.context, python.builder, value)
    signature = ir.FunctionType(python.pyobj, [python.cstring, python.py_ssize_t, ir.IntType(32)])
    view = cgutils.get_or_insert_function(builder.module, signature, "PyMemoryView_FromMemory")
    size = builder.mul(array.nitems, array.itemsize)
    return builder.call(view, [builder.bitcast(array.data, python.cstring), size, ir.IntType(32)(_WRITABLE)])
