"""Plain Python, with the few changes that let Numba compile it as people write it.

This is no compiler. It may fail, or even change a function's meaning, so its caller must try the result
against the original.
"""

import ast
import builtins
import copy
import linecache
import re
import warnings
from contextlib import suppress
from enum import IntEnum
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np

from boardlearn_envs.jit.kernels import is_inline
from boardlearn_envs.jit.rewriting import Rewriter, bare_function, with_typed_empties
from boardlearn_envs.jit.squares import Squares
from boardlearn_envs.jit.users import COMPILE_ERRORS, CompileError, complaint
from boardlearn_envs.symbols import LONGEST, word_of

Sources = dict[tuple[str, str, int], tuple[str, ast.FunctionDef]]
"""Each function's file and definition, by its module, name and line. One that is pickled loses its file."""

MOST_REFERRED = 0.01  # the share of its trial's calls that compiled code may leave to Python
_LONGEST_TUPLE = 32  # items. A longer table compiles sooner as an array.


class Program:
    """The functions that some entry points reach, and the methods of their one class, if they have one."""

    def __init__(
        self,
        owner: type,
        attributes: Any,
        sources: Sources,
        has_blanks: bool = False,
        are_pairs: bool | None = None,
    ) -> None:
        self.owner, self.attributes, self.sources = owner, attributes, sources
        self.has_blanks = has_blanks
        """Whether a list among the attributes may hold None or "", which are words there."""
        self.are_pairs = are_pairs
        """Whether its sets are of pairs or of numbered squares. None if they are Numba's own."""
        self._functions: dict[FunctionType, Any] = {}

    def compile(self, function: Any, signature: Any, otherwise: str) -> Any:
        """Compiles one of our functions that calls a user's. `otherwise` places an error with no line."""
        self.our_file = function.__code__.co_filename
        try:
            with warnings.catch_warnings(action="ignore"):
                compiled = self.function(function)
                compiled.compile(signature)
        except COMPILE_ERRORS as error:
            files = {file for file, _ in self.sources.values()} - {self.our_file}
            place, cause = complaint(error, files)
            raise CompileError(f"{place or otherwise}: {_plainly(cause)}") from error
        return compiled

    def function(self, function: Any) -> Any:
        if function not in self._functions:
            code = function.__code__
            cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
            scope = vars(builtins) | function.__globals__ | {name: cell.cell_contents for name, cell in cells}
            if (key := (function.__module__, code.co_qualname, code.co_firstlineno)) not in self.sources:
                self.sources[key] = code.co_filename, with_typed_empties(_definition(code))
            file, definition = self.sources[key]
            rewriter = Rewriter(self, code.replace(co_filename=file), scope)
            defaults = tuple(map(self.constant, function.__defaults__ or ()))
            # Its globals are filled in afterwards, since they may lead back to it.
            self._functions[function] = rewriter.define(copy.deepcopy(definition), defaults)
            rewriter.link()
        return self._functions[function]

    def _is_an_entry(self, function: FunctionType) -> bool:
        return function.__code__.co_filename == self.our_file and not is_inline(function)

    def constant(self, item: Any) -> Any:
        """What a global becomes. Nothing that it holds can be changed."""
        item = getattr(item, "py_func", item)
        if isinstance(item, FunctionType) and (self._is_an_entry(item) or _is_users(item)):
            return self.function(item)
        if isinstance(item, str):
            return word_of(item) if len(item.encode()) <= LONGEST else item
        if isinstance(item, IntEnum):
            return int(item)
        if isinstance(item, set | frozenset) and self.are_pairs is not None:
            item = Squares.of(item, self.are_pairs) or item
        if isinstance(item, dict) and item.keys() in ({*range(len(item))}, {*range(1, len(item) + 1)}):
            item = [item[max(key, min(item))] for key in range(max(item, default=-1) + 1)]
        if not isinstance(item, list | tuple | set | frozenset | range):
            return item
        items = tuple(map(self.constant, item))
        if len(set(map(numba.typeof, items))) == 1 and not isinstance(items[0], np.ndarray):
            return np.array(items) if len(items) > _LONGEST_TUPLE else items
        if all(isinstance(row, tuple | np.ndarray) for row in items):  # rows of unequal lengths
            rows = [np.array(row) for row in items]
            like = max(rows, key=len, default=np.zeros(0))
            return tuple(row.astype(like.dtype).reshape(-1, *like.shape[1:]) for row in rows)
        return items


def _definition(code: CodeType) -> ast.FunctionDef:
    file, first = code.co_filename, code.co_firstlineno
    linecache.checkcache(file)
    with suppress(SyntaxError):  # the file may have been edited since
        for node in reversed(list(ast.walk(ast.parse("".join(linecache.getlines(file)))))):  # innermost first
            if (
                isinstance(node, ast.Lambda)
                and (code.co_name, first) == ("<lambda>", node.lineno)
                and _spans(node, code)
            ):
                return bare_function("_lambda", node.args, [ast.Return(node.body)], node)
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                lines = node.lineno, *(decorator.lineno for decorator in node.decorator_list)
                if first == min(lines):
                    return bare_function(node.name, node.args, node.body, node)
    raise CompileError(f"{file}, line {first}: the source of {code.co_name}() cannot be read.")


def _spans(node: Any, code: CodeType) -> bool:
    """Whether all of this code is written within the node. A line may hold several lambdas."""
    places: Any = [place for place in code.co_positions() if place[3]]
    begin, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    return all(begin <= (line, column) and (last, past) <= end for line, last, column, past in places)


def _plainly(cause: str) -> str:
    """Without the names and addresses that only the rewritten code has."""
    cause = re.sub(r"Untyped global name '_global_\d+': ", "", cause)
    cause = re.sub(r"Untyped global name '(.+?)': .*", r"Numba cannot compile \1", cause)
    cause = cause.partition(". Raised from")[0]
    return re.sub(r"Function\(<(?:[\w-]+ )*?([\w.<>']+)(?: at 0x\w+)?>\)", r"\1", cause)[:200]


def _is_users(function: FunctionType) -> bool:
    package = str(function.__module__).partition(".")[0]
    return package not in ("numpy", "boardlearn_envs", "random", "copy")
