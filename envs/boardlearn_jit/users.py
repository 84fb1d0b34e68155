"""Linking a user's function into our kernels, so that any error in it gets a clear message."""

import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import numba

from boardlearn_jit.calls import Interface
from boardlearn_jit.kernels import is_in_project

MOST_SHOWN = 200  # of the plies that lead to an error


class CompileError(ValueError):
    """A user's game or features cannot be compiled."""


class UserCodeError(ValueError):
    """A user's function failed on some board. The message names the function and the board."""

    @classmethod
    def of(cls, function: Callable[..., Any], board: str, cause: Exception | str) -> "UserCodeError":
        """`cause` is what the function raised, or the end of a sentence that begins with its name."""
        function = getattr(function, "py_func", function)
        name = getattr(function, "__name__", type(function).__name__)
        place, _, cause = blame(function, cause)
        return cls(f"{place}{name}() {cause}. The board was {board}")


def blame(function: object, cause: BaseException | str) -> tuple[str, list[str], str]:
    """Three parts for an error message: where the fault is, what was running, and the cause in words.

    The first is "file, line n: ", or "" if the function has no code. The second lists the functions of that
    file that are in the traceback.
    """
    code, running = getattr(function, "__code__", None), []
    file, line = (code.co_filename, code.co_firstlineno) if code else (None, None)
    if isinstance(cause, BaseException):
        frames = [frame for frame in traceback.extract_tb(cause.__traceback__) if frame.filename == file]
        line = frames[-1].lineno if frames else line
        running = [frame.name for frame in frames]
        cause = f"raised {type(cause).__name__}: {str(cause).removesuffix('.')}"
    place = f"{file}, line {line}: " if code else ""
    return place, running, cause


def where_after(plies: Sequence[str]) -> str:
    if not plies:
        return "at the start"
    omitted = "… " if len(plies) > MOST_SHOWN else ""
    return f"after the moves {omitted}{' '.join(plies[-MOST_SHOWN:])}"


def linkable(
    function: Any,
    interface: Interface,
    describe: Callable[[Any], str],
    error_model: Literal["python", "numpy"] = "python",
) -> Any:
    """Makes a function callable from kernels. Its first argument is a board, which `describe` names.

    A user's function is compiled with bounds checks, so that no index writes over memory. Where it raises, it
    is run again as Python, to find the line. Under NUMBA_DISABLE_JIT it is only ever run as Python.
    """
    if is_in_project(function):
        return function
    source = getattr(function, "py_func", function)
    compiled = None if numba.config.DISABLE_JIT else _compile(source, interface, error_model)  # type: ignore[attr-defined]

    def run(*arguments: Any) -> Any:
        try:
            result = source(*arguments)
            return compiled(*arguments) if compiled else result
        except Exception as error:
            raise UserCodeError.of(source, describe(arguments[0]), error) from error

    return interface.link(run, attempt=compiled)


def _compile(function: Any, interface: Interface, error_model: str) -> Any:
    signature = interface.signature
    if signature.return_type == numba.void:
        signature = signature.args  # Numba infers the return type, so a stray result is caught below
    options: dict[str, Any] = {"nogil": True, "_nrt": True, "boundscheck": True, "error_model": error_model}
    try:
        compiled = numba.njit(signature, **options)(function)
    except Exception as error:  # Numba fails in many ways, some of them inside its own code
        place, cause = complaint(error)
        place = place or f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"
        raise CompileError(f"{place}: Numba cannot compile {function.__name__}(). {cause}") from error
    if compiled.nopython_signatures[0] != interface.signature:
        place = f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"
        raise CompileError(f"{place}: {function.__name__}() must fill in its array, and return nothing.")
    return compiled


def complaint(error: Exception) -> tuple[str, str]:
    """Cuts Numba's long error message down to the place in the user's file, or "", and the cause."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    places = (
        f"{file}, line {line}"
        for line, file in _places(text)
        if Path(file).is_file() and "numba" not in Path(file).parts
    )
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    lines = lines or [type(error).__name__]
    cause = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    return next(places, ""), cause


def _places(text: str) -> Iterator[tuple[str, str]]:
    """Each (line, file) that Numba's message names. A path may be relative, so it is also given resolved."""
    found = re.findall(r'File "([^"]+)", line (\d+)', text) + re.findall(r"Raised from (.+) \((\d+)\)", text)
    for file, line in found:
        yield line, file
        yield line, str(Path(file).resolve())
