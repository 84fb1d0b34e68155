"""None, and what is false, for compiled code. In a list among the attributes, None and "" are words."""

import ast
from typing import Any, ClassVar

import numba
from numba.extending import overload

from boardlearn_envs.symbols import BLANKS, NONE


@overload(bool, strict=False)
def _truth(item: Any) -> Any:
    """That of an attribute that may be None."""
    if isinstance(item, numba.types.Optional) and isinstance(item.type, numba.types.Integer):
        return lambda item: item is not None and item != 0
    return None


def _is_none(item: Any) -> Any: ...
def _is_true(item: Any) -> Any: ...
def _stored(item: Any) -> Any: ...


@overload(_is_none, strict=False)
def _(item: Any) -> Any:
    if item in (numba.int64, numba.types.Optional(numba.int64)):
        return lambda item: item is None or item == NONE
    return lambda item: item is None


@overload(_is_true, strict=False)
def _(item: Any) -> Any:
    if item in (numba.int64, numba.types.Optional(numba.int64)):
        return lambda item: item is not None and item != 0 and item not in BLANKS
    if isinstance(item, numba.types.Optional) and isinstance(item.type, numba.types.UniTuple):
        return lambda item: item is not None
    return lambda item: bool(item)


@overload(_stored, strict=False)
def _(item: Any) -> Any:
    if item in (numba.types.none, numba.types.Optional(numba.int64)):
        return lambda item: NONE if item is None else item + 0
    return lambda item: item


class Blanks(ast.NodeTransformer):
    """Rewrites the tests that those words would get wrong."""

    NAMES: ClassVar = {"_is_none": _is_none, "_is_true": _is_true, "_stored": _stored}
    """The globals that the result needs."""

    def _test(self, node: Any) -> Any:
        if isinstance(node, ast.BoolOp):
            node.values = list(map(self._test, node.values))
            return node
        node = self.visit(node)
        return (
            node if isinstance(node, ast.Compare) else ast.Call(ast.Name("_is_true", ast.Load()), [node], [])
        )

    def visit_If(self, node: Any) -> Any:
        node.test = self._test(node.test)
        return self.generic_visit(node)

    visit_While = visit_IfExp = visit_If

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.ifs = list(map(self._test, node.ifs))
        return self.generic_visit(node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        node.operand = self._test(node.operand) if isinstance(node.op, ast.Not) else self.visit(node.operand)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if ast.unparse(node.left) == "None":
            node.left = ast.Constant(NONE)
        elif list(map(ast.unparse, node.comparators)) == ["None"]:
            test = ast.Call(ast.Name("_is_none", ast.Load()), [node.left], [])
            return test if isinstance(node.ops[0], ast.Is | ast.Eq) else ast.UnaryOp(ast.Not(), test)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if isinstance(node.targets[0], ast.Subscript):
            node.value = ast.Call(ast.Name("_stored", ast.Load()), [node.value], [])
        return self.generic_visit(node)
