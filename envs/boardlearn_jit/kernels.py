"""The three ways to mark a function for compiling."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

from numba import config, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import infer_global

from boardlearn_jit.cache import PACKAGES, MendingCache, source_hash
from boardlearn_jit.compilers import FragmentCompiler, KernelCompiler

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code never allocates, so it needs no reference counts, which threads would fight over.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class Compiled(CPUDispatcher):
    """A function that is compiled even under NUMBA_DISABLE_JIT, which then applies to a user's code alone."""

    def __init__(self, function: Callable[..., Any], compiler: type = KernelCompiler, **options: Any) -> None:
        options = {"nopython": True, "boundscheck": None} | _OPTIONS | options
        super().__init__(function, {}, options, pipeline_class=compiler)

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock:
            disabled, config.DISABLE_JIT = config.DISABLE_JIT, 0  # type: ignore[attr-defined]
            try:
                return super().compile(signature)
            finally:
                config.DISABLE_JIT = disabled  # type: ignore[attr-defined]


class _Called(Compiled):
    """A function that only compiled code calls."""

    def __init__(self, function: Callable[..., Any], *, is_inline: bool) -> None:
        super().__init__(function, FragmentCompiler, no_cpython_wrapper=True, forceinline=is_inline)

    def _insert(self, *_: object) -> None:
        """Does nothing, since the function has no entry point for Python to register."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile it anew for each constant that is passed.
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


_INLINE: dict[object, _Called] = {}


def kernel(function: F, **options: Any) -> F:
    """Compiles, on first use, a function that Python calls.

    It may be a closure over numbers, arrays and `inline` functions, which are then compiled into it.
    """
    if not is_ours(function):
        return cast(F, Compiled(function, **options))  # we cannot tell when a user's code has changed
    # Numba names a cache file after its function, so the name must stand for all that goes into it.
    renamed = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    digest = hashlib.sha256(pickle.dumps((_identity(function), options))).hexdigest()
    renamed.__qualname__ = f"{function.__name__}_{digest[:12]}"
    compiled: Any = Compiled(renamed, **options)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so every run compiles
        compiled._cache = MendingCache(renamed)
    return cast(F, compiled)


def inline(function: F) -> F:
    """Lets kernels call a function, which is compiled into each of them. It may be a closure too."""
    source_hash(function.__module__)  # now, while the file on disk is still the one that was imported
    if function not in _INLINE:
        _INLINE[function] = _Called(function, is_inline=True)
        infer_global(function, types.Dispatcher(_INLINE[function]))
    return function


def is_inline(function: Callable[..., Any]) -> bool:
    return function in _INLINE


def recursive(function: F) -> F:
    """Like `inline`, for a function that calls itself. Every call must pass the very same types."""
    return cast(F, _Called(function, is_inline=False))


def is_ours(function: Callable[..., Any]) -> bool:
    """Whether a function, and each that it closes over, is the project's own source."""
    inner = [part for part in _closure(function) if callable(part) and not hasattr(part, "identity")]
    return is_in_project(function) and all(map(is_ours, inner))


def is_in_project(function: Callable[..., Any]) -> bool:
    """Whether a function is defined in the project's source, whatever it closes over."""
    return isinstance(function, FunctionType) and str(function.__module__).partition(".")[0] in PACKAGES


def _closure(function: Callable[..., Any]) -> list[Any]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


def _identity(part: Any) -> object:
    """What goes into a cache file's name for a function, or for a value that it closes over."""
    if not callable(part):
        return part
    if hasattr(part, "identity"):  # an instruction that was made at run time carries its own identity
        return part.identity
    return part.__module__, part.__qualname__, source_hash(part.__module__), [*map(_identity, _closure(part))]
