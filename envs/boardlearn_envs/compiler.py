"""How Python becomes machine code here. Everything that depends on Numba's inner workings is in this file."""

import ast
import contextlib
import functools
import hashlib
import math
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, Literal, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, errors
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code never allocates, so it needs no reference counts, which threads would fight over.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_NOT_FROM_PYTHON: dict[str, Any] = {"no_cpython_wrapper": True}
_USERS_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": True, "boundscheck": True}


class CompileError(ValueError):
    """A user's game or features cannot be compiled."""


def kernel(function: F) -> F:
    """Compiles, on first use, a function that Python calls.

    It may be a closure over numbers, arrays and `inline` functions, which are then compiled into it.
    """
    parts = [function, *(cell.cell_contents for cell in function.__closure__ or ())]
    if any(callable(part) and not is_ours(part) for part in parts):
        return cast(F, numba.njit(**_OPTIONS)(function))  # we cannot tell when a user's code has changed
    # Numba names a cache file after its function, and misses edits to the other files that went into it.
    identity = [(part.__name__, _fingerprint(part.__module__)) if callable(part) else part for part in parts]
    renamed = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    renamed.__qualname__ = f"{function.__name__}_{hashlib.sha256(pickle.dumps(identity)).hexdigest()[:8]}"
    compiled = numba.njit(**_OPTIONS)(renamed)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so every run compiles
        compiled.enable_caching()
    return cast(F, compiled)


def inline(function: F) -> F:
    """Lets kernels call a function, which is compiled into each of them."""
    _fingerprint(function.__module__)  # now, while the file on disk is still the one that was imported
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def recursive(function: F) -> F:
    """Like `inline`, for a function that calls itself. Every call must pass the very same types."""
    return cast(F, numba.njit(**_OPTIONS, **_NOT_FROM_PYTHON)(function))


def is_ours(function: Callable[..., Any]) -> bool:
    return str(function.__module__).partition(".")[0] in ("boardlearn", "boardlearn_envs")


@functools.cache
def linkable(function: Any, signature: Any, error_model: Literal["python", "numpy"] = "python") -> Any:
    """A game's or a feature set's function, in a form that a kernel can close over.

    A user's is compiled with bounds checks, so that a slip raises IndexError and does not write over memory.
    """
    if is_ours(function):
        return function
    source = getattr(function, "py_func", function)
    try:
        return numba.njit(signature, error_model=error_model, **_USERS_OPTIONS)(source)
    except (errors.NumbaError, errors.UnsupportedBytecodeError, TypeError) as error:
        raise CompileError(_explain(source, error)) from error


@functools.cache
def _fingerprint(module: str) -> str:
    """A hash of a module's source and that of all the project's modules that it imports, at any remove."""
    digest, modules = hashlib.sha256(), [module]
    for name in modules:
        source, imports = _source(name)
        digest.update(source)
        modules += [imported for imported in imports if imported not in modules]
    return digest.hexdigest()


@functools.cache
def _source(module: str) -> tuple[bytes, list[str]]:
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    statements = re.findall(rb"^from boardlearn\S* import (?:\([^)]*\)|.*)", source, re.MULTILINE)
    imports = []
    for node in cast(list[ast.ImportFrom], ast.parse(b"\n".join(statements)).body):
        for alias in node.names:
            submodule = f"{node.module}.{alias.name}"
            imports.append(submodule if submodule in sys.modules else str(node.module))
    return source, list(dict.fromkeys(imports))


class Interface:
    """A signature through which kernels call a function that they know only by its address.

    That is how one compiled search serves every game, and stays cached. `call(address, (arguments…))`
    works in compiled code, and an exception passes through it.
    """

    def __init__(self, returns: Any, *arguments: Any) -> None:
        self.signature = returns(*arguments)

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            convention = context.call_conv
            pointer = builder.inttoptr(
                values[0], convention.get_function_type(returns, arguments).as_pointer()
            )
            unpacked = cgutils.unpack_tuple(builder, values[1])
            status, result = convention.call_function(builder, pointer, returns, arguments, unpacked)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        self.call = instruction(returns, numba.int64, numba.types.Tuple(arguments), generate=generate)
        self._compiled: dict[object, tuple[int, object]] = {}

    def address(self, function: Callable[..., Any]) -> int:
        """Compiles a function to this signature, once. Its machine code is kept for good."""
        if function not in self._compiled:
            self._compiled[function] = self._compile(function)
        return self._compiled[function][0]

    def _compile(self, function: Any) -> tuple[int, object]:
        if is_ours(function):
            function = kernel(function)
            function.compile(self.signature)
        else:
            function = linkable(function, self.signature)
        code = function.overloads[self.signature.args]
        assert code.signature == self.signature
        return code.library.get_pointer_to_function(code.fndesc.llvm_func_name), function


def _explain(function: Any, error: Exception) -> str:
    """Numba's pages of complaint, cut down to the place in the user's code and the cause."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    places = re.findall(r'File "([^"]+)", line (\d+)', text)
    code = function.__code__
    file, line = next(
        (p for p in places if Path(p[0]).is_file() and "numba" not in Path(p[0]).parts),
        (code.co_filename, code.co_firstlineno),
    )
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    cause = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    return f"{file}, line {line}: Numba cannot compile {function.__name__}(). {cause}"


def instruction(returns: Any, *arguments: Any, generate: Callable[..., Any]) -> Callable[..., Any]:
    """A function for compiled code whose body is the LLVM that `generate` writes."""
    typed = returns(*arguments), generate
    by_count = [lambda context: typed, lambda context, a: typed, lambda context, a, b: typed]
    return cast(Callable[..., Any], intrinsic(by_count[len(arguments)]))


def stack_array(item: Any, *shape: int) -> Callable[[], Any]:
    """A function that gives compiled code an unfilled array, which lasts until its caller returns."""
    array_type = numba.types.Array(item, len(shape), "C")

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        cell = context.get_data_type(item)
        width = context.get_abi_sizeof(cell)
        lengths = [context.get_constant(numba.intp, n) for n in shape]
        strides = [
            context.get_constant(numba.intp, width * math.prod(shape[i + 1 :])) for i in range(len(shape))
        ]
        array = context.make_array(array_type)(context, builder)
        data = cgutils.alloca_once(builder, cell, size=math.prod(shape))
        context.populate_array(array, data=data, shape=lengths, strides=strides, itemsize=width, meminfo=None)
        return array._getvalue()

    return instruction(array_type, generate=generate)


def _call_c(context: Any, builder: Any, _: Any, values: Any) -> Any:
    return builder.call(builder.inttoptr(values[0], ir.FunctionType(values[0].type, ()).as_pointer()), ())


call_c: Callable[[int], int] = instruction(numba.int64, numba.int64, generate=_call_c)
"""Calls the C function at an address. It takes nothing and gives a 64-bit integer."""
