"""The changes to one function's source that let Numba compile it."""

import ast
import builtins
import inspect
import itertools
from collections.abc import Mapping
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from numba.extending import register_jitable

from boardlearn_envs.jit.arithmetic import EXACT
from boardlearn_envs.jit.blanks import Blanks
from boardlearn_envs.jit.kernels import inline
from boardlearn_envs.jit.squares import AS_SET, only
from boardlearn_envs.jit.users import COMPILE_ERRORS, CompileError

if TYPE_CHECKING:
    from boardlearn_envs.jit.plain import Program

_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": True, "boundscheck": True, "no_cfunc_wrapper": True}
# For each function that takes a generator: what comes before the loops, in them, and after them.
_REDUCTIONS = {
    "any": "pass\nif ITEM: return True\nreturn False",
    "all": "pass\nif not ITEM: return False\nreturn True",
    "sum": "_total = 0\n_total = _total + ITEM\nreturn _total",
    "len": "_total = 0\n_total += 1\nreturn _total",
    "max": "_total, _best = 0, 0\n"
    "if True: _item_ = ITEM; _best = max(_best, _item_) if _total else _item_; _total = 1\n"
    "return _best if _total else DEFAULT",
    "set": "_total = 0\n_total |= _only(ITEM)\nreturn _as_set(_total)",
}
_REDUCTIONS |= {"min": _REDUCTIONS["max"].replace("max", "min"), "frozenset": _REDUCTIONS["set"]}
_COMPREHENSIONS = ast.GeneratorExp, ast.ListComp
_EMPTY = "return []", "return ()"
_DTYPES = {"int": np.int64, "float": np.float64, "bool": np.bool_}


@inline
def _raise() -> int:
    raise ValueError
    return 0


def _count(items: Any, wanted: Any) -> int:
    count = 0
    for item in items:
        count += item == wanted
    return count


def _index(items: Any, wanted: Any) -> int:
    for index, item in enumerate(items):
        if item == wanted:
            return index
    raise ValueError


_LIST_METHODS = {"count": _count, "index": _index}  # A list among the attributes is an array here.
for _method in _LIST_METHODS.values():
    register_jitable(_method)


def bare_function(name: str, arguments: ast.arguments, body: list[Any], at: ast.AST) -> ast.FunctionDef:
    """With no decorators, annotations or defaults."""
    definition: Any = ast.parse(f"def {name}({', '.join(one.arg for one in arguments.args)}): pass").body[0]
    definition.body = body
    definition.args.vararg = arguments.vararg and ast.arg(arguments.vararg.arg)
    for node in (definition, *ast.walk(definition.args)):
        ast.copy_location(node, at)
    return definition  # type: ignore[no-any-return]


def with_typed_empties(definition: ast.FunctionDef) -> ast.FunctionDef:
    """Numba cannot tell what `return []` is a list of, unless that list might be given the other results."""

    class Returns(ast.NodeTransformer):
        def visit_Return(self, node: ast.Return) -> Any:
            if ast.unparse(node) in _EMPTY:
                return _statements("return _empty", node)
            typing = "_result = ITEM\nif len(_empty): _empty.extend(_result)\nreturn _result"
            return (
                [_Put(node.value).visit(step) for step in _statements(typing, node)] if node.value else node
            )

    if any(isinstance(node, ast.Return) and ast.unparse(node) in _EMPTY for node in ast.walk(definition)):
        Returns().visit(definition)
        definition.body[:0] = _statements("_empty = []", definition)
    return definition


def _statements(text: str, at: ast.AST) -> list[Any]:
    module = ast.parse(text)
    for node in ast.walk(module):
        ast.copy_location(node, at)
    return module.body


class Rewriter(ast.NodeTransformer):
    """Rewrites one function. Its lines keep their numbers, so that Numba's errors name the user's."""

    def __init__(self, program: "Program", code: CodeType, scope: Mapping[str, Any]) -> None:
        self.program, self.code = program, code
        self.scope = {**scope, **Blanks.NAMES, "_raise": _raise}
        if program.are_pairs is not None:
            self.scope |= {"_only": only(program.are_pairs), "_as_set": AS_SET[program.are_pairs]}
        self.locals = {*code.co_varnames, *code.co_cellvars}
        self.globals: dict[str, Any] = {"__name__": __name__}  # Numba links a recursion by its module
        self._wanted: dict[str, tuple[Any, int]] = {}

    def define(self, definition: ast.FunctionDef, defaults: tuple[Any, ...] = ()) -> Any:
        if self.program.has_blanks and self.code.co_filename != self.program.our_file:
            definition = ast.fix_missing_locations(Blanks().visit(definition))
        module = ast.fix_missing_locations(ast.Module([self.generic_visit(definition)], []))  # type: ignore[list-item]
        made: dict[str, Any] = {}
        exec(compile(module, self.code.co_filename, "exec", optimize=0), self.globals, made)
        made[definition.name].__defaults__ = defaults or None
        # A feature is so short that a call would be much of its cost.
        options: dict[str, Any] = _OPTIONS | {"forceinline": self.program.are_pairs is not None}
        return numba.njit(**options)(made[definition.name])

    def link(self) -> None:
        for name, (item, line) in self._wanted.items():
            try:
                self.globals[name] = self.program.constant(item)
            except CompileError:
                raise
            except (ValueError, *COMPILE_ERRORS) as error:
                place = f"{self.code.co_filename}, line {line}"
                raise CompileError(f"{place}: Numba has no form for {item!r:.40}.") from error

    def _global(self, item: Any, at: Any, name: str = "") -> ast.Name:
        name = name or f"_global_{len(self._wanted)}"
        self._wanted[name] = item, at.lineno
        return ast.copy_location(ast.Name(name, ast.Load()), at)

    def _call(self, function: Any, arguments: list[Any], at: Any) -> ast.Call:
        return ast.copy_location(
            ast.Call(self._global(function, at), arguments, getattr(at, "keywords", [])), at
        )

    def _known(self, node: ast.AST) -> Any:
        """The object that a global name stands for, or None."""
        if isinstance(node, ast.Attribute) and isinstance(module := self._known(node.value), ModuleType):
            return getattr(module, node.attr, None)
        return self.scope.get(node.id) if isinstance(node, ast.Name) and node.id not in self.locals else None

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.locals or node.id not in self.scope or not isinstance(node.ctx, ast.Load):
            return node
        return self._global(self.scope[node.id], node, node.id)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.copy_location(ast.Constant(self.program.constant(node.value)), node)

    def _sequence(self, node: Any) -> Any:
        """Something that is only indexed, searched or looped over, which needs no list to be made."""
        known = node.value if isinstance(node, ast.Constant) else self._known(node)
        if isinstance(known, str):
            return self._global(tuple(known), node)
        if isinstance(node, ast.List | ast.Set) and node.elts:
            node = ast.copy_location(ast.Tuple(node.elts, ast.Load()), node)
        return node if isinstance(node, ast.Name) and node.id in self._wanted else self.visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        node.value, node.slice = self._sequence(node.value), self.visit(node.slice)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        visits = (self._sequence if isinstance(op, ast.In | ast.NotIn) else self.visit for op in node.ops)
        node.left = self.visit(node.left)
        node.comparators = [visit(other) for visit, other in zip(visits, node.comparators, strict=True)]
        return node

    def visit_For(self, node: Any) -> Any:
        items, node.iter = node.iter, ast.Constant(None)
        self.locals |= _names_in(node.target)
        self.generic_visit(node)
        node.iter = self._sequence(items)
        return node

    visit_comprehension = visit_For

    def visit_ListComp(self, node: Any) -> ast.AST:
        outer = set(self.locals)
        generators = list(map(self.visit, node.generators))
        made = ast.copy_location(ast.ListComp(self.visit(node.elt), generators), node)
        self.locals = outer
        return made

    visit_GeneratorExp = visit_ListComp

    def visit_SetComp(self, node: ast.SetComp) -> ast.AST:
        return self._set_of(ast.copy_location(ast.ListComp(node.elt, node.generators), node))

    def visit_Set(self, node: ast.Set) -> ast.AST:
        with suppress(ValueError):
            if self.program.are_pairs is not None:
                return self._global(ast.literal_eval(node), node)
        return self._set_of(ast.copy_location(ast.Tuple(node.elts, ast.Load()), node))

    def _set_of(self, items: ast.expr) -> ast.AST:
        if self.program.are_pairs is None:
            return self._call(set, [self.visit(items)], items)
        return self._reduction("set", ast.copy_location(ast.Call(items, [items], []), items))

    def visit_Expr(self, node: ast.Expr) -> Any:
        """A set of squares is a number, so one is added to it by assigning."""
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(name), "add"), [item]) if self.program.are_pairs is not None:
                return self.visit(_statements(f"{name} = {name} | {{{ast.unparse(item)}}}", node)[0])
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        """Python runs the function again, and has the words."""
        return ast.copy_location(ast.Raise(self._global(ValueError, node)), node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.copy_location(ast.Assert(self.visit(node.test)), node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return self.visit(
            ast.copy_location(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node)
        )

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if type(node.op) not in EXACT:
            return node
        return self._call(EXACT[type(node.op)][0], [node.left, node.right], node)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if type(node.op) not in EXACT:
            return self.generic_visit(node)
        target, steps = node.target, []
        if isinstance(target, ast.Subscript) and any(
            isinstance(part, ast.Call) for part in ast.walk(target.slice)
        ):
            self.locals.add("_index")  # which is then worked out only once
            steps.append(self.visit(ast.Assign([ast.Name("_index", ast.Store())], target.slice)))
            target.slice = ast.Name("_index", ast.Load())
        before = ast.copy_location(ast.parse(ast.unparse(target), mode="eval").body, node)
        ast.increment_lineno(before, node.lineno - 1)
        result = self._call(EXACT[type(node.op)][1], [self.visit(before), self.visit(node.value)], node)
        return [ast.copy_location(step, node) for step in (*steps, ast.Assign([self.visit(target)], result))]

    def _member(self, node: ast.Attribute) -> Any:
        """What the class has under this name, if the attribute is the object's. None if it is no such."""
        if isinstance(node.value, ast.Attribute) and node.value.attr == "unwrapped":
            node.value = node.value.value
        owner, holder = self.program.owner, node.value
        if isinstance(holder, ast.Call) and self._known(holder.func) is super:
            later = owner.__mro__[owner.__mro__.index(self.scope["__class__"]) + 1 :]
            node.value = ast.copy_location(ast.Name(self.code.co_varnames[0], ast.Load()), node)
            return next((vars(base)[node.attr] for base in later if node.attr in vars(base)), None)
        if isinstance(known := self._known(holder), type):
            return inspect.getattr_static(known, node.attr, None)
        if (
            not isinstance(holder, ast.Name)
            or holder.id not in self.locals
            or node.attr in self.program.attributes
        ):
            return None
        # Another local may be an array or a list, which has names of its own, such as `size` and `count`.
        if holder.id != "self" and (hasattr(np.ndarray, node.attr) or hasattr(list, node.attr)):
            return None
        return inspect.getattr_static(owner, node.attr, None)

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if node.attr == "unwrapped":  # a class's position is its object
            return self.visit(node.value)
        if isinstance(module := self._known(node.value), ModuleType) and hasattr(module, node.attr):
            return self._global(getattr(module, node.attr), node, f"{module.__name__}.{node.attr}")
        member = self._member(node)
        if member is None or not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        if isinstance(member, property):
            return self._call(member.fget, [node.value], node)
        return self._global(getattr(member, "__func__", member), node)

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        if node.arg == "dtype" and isinstance(node.value, ast.Name) and node.value.id in _DTYPES:
            return ast.copy_location(ast.keyword("dtype", self._global(_DTYPES[node.value.id], node)), node)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        called = node.func
        name = getattr(called, "id", "")
        if self._reduces(name, node):
            return self._reduction(name, node)
        if self._known(called) is set and not node.args and self.program.are_pairs is not None:
            return self._global(set(), node)
        if self._known(called) is tuple and len(node.args) == 1:  # an array mostly does as well
            return self.visit(node.args[0])
        if isinstance(called, ast.Attribute) and called.attr == "tolist":
            return self.visit(called.value)
        if self._known(called) is map and len(node.args) == 2:
            function, items = map(ast.unparse, node.args)
            return self.visit(_statements(f"[({function})(_item) for _item in {items}]", node)[0].value)
        if self._known(called) is itertools.product:
            repeat = next((getattr(given.value, "value", 0) for given in node.keywords), 1)
            factors = {f"_item{i}": ast.unparse(items) for i, items in enumerate(node.args * repeat)}
            loops = " ".join(f"for {name} in {items}" for name, items in factors.items())
            return (
                self.visit(_statements(f"[({', '.join(factors)},) {loops}]", node)[0].value)
                if factors
                else node
            )
        if isinstance(called, ast.Attribute) and not isinstance(self._known(called.value), ModuleType | type):
            member = self._member(called) or _LIST_METHODS.get(called.attr)
            if isinstance(member, FunctionType):
                node.keywords = list(map(self.visit, node.keywords))
                return self._call(member, list(map(self.visit, [called.value, *node.args])), node)
        return self.generic_visit(node)

    def _reduces(self, name: str, call: ast.Call) -> bool:
        if (
            name not in _REDUCTIONS
            or self._known(call.func) is not getattr(builtins, name)
            or len(call.args) != 1
        ):
            return False
        keywords = [given.arg for given in call.keywords]
        if name in ("max", "min"):
            return keywords == ["default"] or (not keywords and isinstance(call.args[0], _COMPREHENSIONS))
        if name == "len":
            return isinstance(call.args[0], ast.ListComp)
        return not keywords and (not name.endswith("set") or self.program.are_pairs is not None)

    def _reduction(self, name: str, call: ast.Call) -> ast.AST:
        """A function of plain loops, which makes no list and stops as early as Python would."""
        items: Any = call.args[0]
        if not isinstance(items, _COMPREHENSIONS):
            each = ast.comprehension(ast.Name("_item", ast.Store()), items, [], 0)
            items = ast.GeneratorExp(ast.Name("_item", ast.Load()), [each])
        before, inside, after = _statements(_REDUCTIONS[name], call)
        default = next((given.value for given in call.keywords), _statements("_raise()", call)[0].value)
        body: Any = _Put(items.elt).visit(inside)
        after = _Put(default, "DEFAULT").visit(after)
        for loop in reversed(items.generators):
            for test in reversed(loop.ifs):
                body = ast.If(test, [body], [])
            body = ast.For(loop.target, loop.iter, [body], [])
        targets = set[str]().union(*(_names_in(loop.target) for loop in items.generators))
        used = sorted(
            (_names_in(items) - targets | _names_in(items.generators[0].iter) | _names_in(default))
            & self.locals
        )
        arguments = ast.arguments([], [ast.arg(one) for one in used], None, [], [], None, [])
        definition = ast.fix_missing_locations(bare_function(name, arguments, [before, body, after], call))
        outer, self.locals = self.locals, {*used, "_total", "_best", "_item_"}
        function, self.locals = self.define(definition), outer
        self.globals[known_as := f"_{name}_{len(self.globals)}"] = function
        names = [ast.Name(one, ast.Load()) for one in (known_as, *used)]
        return ast.copy_location(ast.Call(names[0], [*names[1:]], []), call)


class _Put(ast.NodeTransformer):
    def __init__(self, item: ast.expr, name: str = "ITEM") -> None:
        self.item, self.name = item, name

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self.item if node.id == self.name else node


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
