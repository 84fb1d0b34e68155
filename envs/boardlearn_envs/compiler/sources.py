"""A function's definition, read from its file and checked against the code that Python runs."""

import __future__

import ast
import functools
import linecache
import warnings
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda
Sources = dict[CodeType, tuple[str, Definition]]
"""Each function's file and definition. They travel with a game, since a pickled function loses its file."""


def definition_of(code: CodeType) -> Definition | None:
    """The syntax tree of a function, or None if its file is missing or was edited after Python read it."""
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename))
    flags = code.co_flags & __future__.annotations.compiler_flag
    tree, codes = _parsed(text, flags)
    if code not in codes:
        return None
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, Definition)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(one.lineno for one in [node, *getattr(node, "decorator_list", ())]) == code.co_firstlineno
        and (isinstance(node, ast.FunctionDef) or _is_body_of(node, code))
    ]
    return found[0] if len(found) == 1 else None


@functools.lru_cache(32)
def _parsed(text: str, flags: int) -> tuple[ast.Module, set[CodeType]]:
    """A file's syntax tree, and every code object that Python may have compiled from it.

    Each statement is also compiled by itself, as in a notebook, since that can give different bytecode.
    """
    tree, codes = ast.Module([], []), set[CodeType]()
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
        for statements in [tree.body, *([statement] for statement in tree.body)]:
            with suppress(SyntaxError):
                compiled = compile(ast.Module(statements, []), "", "exec", flags, dont_inherit=True)
                codes.update(codes_within(compiled))
    _mangle(tree, "")
    return tree, codes


def codes_within(code: CodeType) -> Iterator[CodeType]:
    """A code object, and those of all the functions and comprehensions that are nested in it."""
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from codes_within(inner)


def _is_body_of(node: ast.Lambda, code: CodeType) -> bool:
    """Whether `code` was compiled from this lambda, and not from another on the same line.

    All its instructions must come from within this lambda's body, and not all from a lambda nested in it.
    """
    spans = [((line, column), (last, past)) for line, last, column, past in code.co_positions() if past]

    def holds_all(inner: Any) -> bool:
        begin, end = (inner.lineno, inner.col_offset), (inner.end_lineno, inner.end_col_offset)
        return all(begin <= first and last <= end for first, last in spans)

    deeper = (inner.body for inner in ast.walk(node.body) if isinstance(inner, ast.Lambda))
    return holds_all(node.body) and not any(map(holds_all, deeper))


def _mangle(node: ast.AST, owner: str) -> None:
    """Renames each `__name` within a class to `_Class__name`, as Python does."""
    for attribute in "id", "attr", "arg":
        name = getattr(node, attribute, None) or ""
        if owner and name.startswith("__") and not name.endswith("__") and not isinstance(node, ast.keyword):
            setattr(node, attribute, f"_{owner}{name}")
    for child in ast.iter_child_nodes(node):
        _mangle(child, node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """A function's nodes, without the bodies of nested functions and the variables of comprehensions."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.comprehension) and child is node.target):
            yield child
            if not isinstance(child, Definition | ast.ClassDef):
                yield from own_nodes(child)


def names_bound(nodes: Iterator[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                yield node.id
        elif (
            name := getattr(node, "asname", None)
            or getattr(node, "name", None)
            or getattr(node, "rest", None)
        ):
            yield name.partition(".")[0]
