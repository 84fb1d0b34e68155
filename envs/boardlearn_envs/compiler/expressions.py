"""Python's expressions."""

import ast
import inspect
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from boardlearn_envs.compiler.calls import Calls, closure, is_immutable
from boardlearn_envs.compiler.code import NO_VALUE, integer, known
from boardlearn_envs.compiler.constants import constant
from boardlearn_envs.compiler.frames import Frame, Scope, scope_of
from boardlearn_envs.compiler.headers import new_items, push
from boardlearn_envs.compiler.sequences import item_at, lazy, require_hashable
from boardlearn_envs.compiler.sources import Definition, names_bound
from boardlearn_envs.compiler.types import UNKNOWN, WORD, Struct, Tuple, Value

OPERATORS: dict[type, str] = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv"}
OPERATORS |= {ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul"}
OPERATORS |= {
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or_",
    ast.BitAnd: "and_",
    ast.BitXor: "xor",
}
OPERATORS |= {ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Is: "is_"}
OPERATORS |= {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_CONSTRUCTS: dict[type, str] = {
    ast.JoinedStr: "an f-string is not compiled",
    ast.DictComp: "a dict that is built as the game goes is not compiled. A list may do instead",
    ast.Starred: "this use of * is not compiled",
    ast.NamedExpr: "`:=` is not compiled in a comprehension. Write a loop",
    ast.Yield: "`yield` is compiled only as a statement of its own",
}
_CONSTRUCTS[ast.Dict] = _CONSTRUCTS[ast.DictComp]


class Expressions(Calls):
    def at(self, node: ast.AST) -> Any:
        """A context in which this node is the one being compiled, which messages then name."""
        place = (self.frame.file, node) if self.frame.file else self.place
        return self.setting(place=place, site=(self.frame.site, id(node)))

    def evaluate(self, node: ast.expr) -> Value:
        if isinstance(node, ast.Name):
            return self.frame.read(node.id)  # type: ignore[no-any-return]
        with self.at(node):
            return self._evaluate(node)

    def _evaluate(self, node: ast.expr) -> Value:
        evaluate = self.evaluate
        match node:
            case ast.Constant(item):
                return constant(self, item)
            case ast.Attribute(ast.Call(ast.Name("super"), [], []), name):
                return self._inherited(name)
            case ast.Attribute(holder, name):
                return self.attribute(evaluate(holder), name)
            case ast.Subscript(items, index):
                indexed = evaluate(items) if isinstance(index, ast.Slice) else self.only_read(items)
                return self.call(operator.getitem, indexed, evaluate(index))
            case ast.Slice(lower, upper, step):
                parts = [evaluate(part) if part else NO_VALUE for part in (lower, upper, step)]
                whole = slice(*(part.known for part in parts))
                return self.struct(parts, slice, Struct)._replace(
                    known=whole if is_immutable(whole) else UNKNOWN
                )
            case ast.UnaryOp(ast.Not(), operand):
                holds = self.test(operand)
                return self.boolean(not holds if isinstance(holds, bool) else self.builder.not_(holds))
            case ast.UnaryOp(symbol, operand):
                return self.call(getattr(operator, OPERATORS[type(symbol)]), evaluate(operand))
            case ast.BinOp(left, symbol, right):
                return self.call(getattr(operator, OPERATORS[type(symbol)]), evaluate(left), evaluate(right))
            case ast.BoolOp(symbol, operands):
                return self._short_circuit(
                    isinstance(symbol, ast.And), [partial(evaluate, one) for one in operands]
                )
            case ast.Compare(left, symbols, others):
                return self._compare(evaluate(left), symbols, others)
            case ast.IfExp(test, if_true, if_false):
                return self.branch(self.test(test), partial(evaluate, if_true), partial(evaluate, if_false))
            case ast.Call():
                return self._call(node)
            case ast.Tuple(items):
                return self._tuple(items)
            case ast.List(items):
                return self._list(items)
            case ast.Set(items):
                return self.call(set, self._tuple(items))
            case ast.Dict(keys, values) if keys and None not in keys:
                return self._constant_dict(keys, values)  # type: ignore[arg-type]
            case ast.GeneratorExp():
                return self._generator(node)
            case ast.ListComp() | ast.SetComp():
                return self.call(list if isinstance(node, ast.ListComp) else set, self._generator(node))
            case ast.Lambda():
                return self.nested_function(node)
            case ast.NamedExpr(target, value) if target.id in self.frame.scope.locals:
                result = evaluate(value)
                self.frame.write(target.id, result)
                return result
        self.give_up(_CONSTRUCTS.get(type(node), "this kind of expression is not compiled"))

    def only_read(self, node: ast.expr) -> Value:
        """Evaluates an expression that is only indexed, searched or looped over.

        A list that is written out there becomes a tuple, which costs less.
        """
        with self.at(node):
            return self._tuple(node.elts) if isinstance(node, ast.List) else self.evaluate(node)

    def test(self, node: ast.expr) -> Any:
        """An expression's truth: an LLVM bit, or a Python bool if it is known when compiling."""
        if isinstance(node, ast.BoolOp):
            tests = [lambda one=one: self.boolean(self.test(one)) for one in node.values]
            return self.truth(self._short_circuit(isinstance(node.op, ast.And), tests))
        with self.at(node):
            return self.truth(self.evaluate(node))

    def _short_circuit(self, is_and: bool, operands: Sequence[Callable[[], Value]]) -> Value:
        first = operands[0]()
        if len(operands) == 1:
            return first
        rest = partial(self._short_circuit, is_and, operands[1:])
        if is_and:
            return self.branch(self.truth(first), rest, lambda: first)
        return self.branch(self.truth(first), lambda: first, rest)

    def _compare(self, left: Value, symbols: Sequence[ast.cmpop], others: Sequence[ast.expr]) -> Value:
        symbol, is_last = symbols[0], len(symbols) == 1
        if isinstance(symbol, ast.In | ast.NotIn):
            if isinstance(others[0], ast.Set) and is_last:
                self.call(require_hashable, left)
                right = self._tuple(others[0].elts)
                self.call(require_hashable, right)
            else:
                right = self.only_read(others[0]) if is_last else self.evaluate(others[0])
            result = self.call(operator.contains, right, left)
        else:
            right = self.evaluate(others[0])
            result = self.call(getattr(operator, OPERATORS.get(type(symbol), "is_")), left, right)
        if isinstance(symbol, ast.NotIn | ast.IsNot):
            result = self.call(operator.not_, result)
        if is_last:
            return result
        return self._short_circuit(
            True, [lambda: result, partial(self._compare, right, symbols[1:], others[1:])]
        )

    # Calls

    def _call(self, node: ast.Call) -> Value:
        """Writes a call. A method is looked up once for each type that its object may have."""
        called = node.func
        is_method = isinstance(called, ast.Attribute) and ast.unparse(called.value) != "super()"
        first = self.evaluate(called.value if is_method else called)  # type: ignore[attr-defined]

        def call(function: Value) -> Value:
            if is_method:
                function = self.attribute(function, called.attr)  # type: ignore[attr-defined]
            arguments = self._spread(node.args)
            if not all(keyword.arg for keyword in node.keywords):
                self.give_up("** in a call is not compiled")
            keywords = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
            return self.call(function, *arguments, **keywords)

        return self.split(first, call)

    def _spread(self, nodes: Sequence[ast.expr]) -> list[Value]:
        """The values of a call's positional arguments, with each `*items` unpacked."""
        values = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                values.append(self.evaluate(node))
                continue
            items = self.evaluate(node.value)
            length = self.call(len, items).known
            if length is UNKNOWN:
                self.give_up("* is compiled in a call only where the number of items is fixed")
            values += [self.call(item_at, items, integer(index)) for index in range(length)]
        return values

    def _inherited(self, name: str) -> Value:
        """`super().name`"""
        frame = self.frame
        if frame.parent or frame.read("super").known is not super:
            self.give_up("this use of super() is not compiled")
        holder = frame.read(frame.function.__code__.co_varnames[0])
        bases = holder.type.cls.__mro__
        for base in bases[bases.index(frame.read("__class__").known) + 1 :]:
            if name in vars(base):
                return self.member(holder, vars(base)[name], name)
        self.give_up(f"no base class has {name}")

    def nested_function(self, node: Definition) -> Value:
        given, parent = node.args, self.frame
        if given.vararg or given.kwarg or given.kwonlyargs or given.posonlyargs or given.defaults:
            self.give_up("a nested function is compiled only with plain parameters, and no defaults")
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        signature = inspect.Signature([inspect.Parameter(one.arg, kind) for one in given.args])

        def call(*arguments: Value, **keywords: Value) -> Value:
            frame = Frame(self, parent.function, parent.file, (), scope_of(node), parent)
            return self.inline(frame, node, self.bind(signature, arguments, keywords))

        return closure(call)

    # Containers

    def _tuple(self, nodes: Sequence[ast.expr]) -> Value:
        if any(isinstance(node, ast.Starred) for node in nodes):
            return self.call(tuple, self._list(nodes))
        parts = list(map(self.evaluate, nodes))
        whole = tuple(part.known for part in parts)
        if is_immutable(whole) and slice not in map(type, whole):
            return constant(self, whole)
        return self.struct(parts)

    def _list(self, nodes: Sequence[ast.expr]) -> Value:
        made = new_items(self, list, WORD(len(nodes)), self.new_contents("display"))
        for node in nodes:
            if isinstance(node, ast.Starred):
                self.iterate(self.evaluate(node.value), partial(push, self, made))
            else:
                push(self, made, self.evaluate(node))
        return made

    def _constant_dict(self, keys: Sequence[ast.expr], values: Sequence[ast.expr]) -> Value:
        pairs = tuple(
            (self.evaluate(key).known, self.evaluate(value).known)
            for key, value in zip(keys, values, strict=True)
        )
        if not is_immutable(pairs):
            self.give_up(_CONSTRUCTS[ast.Dict])
        return known(self.inference.slots.setdefault(("dict", self.site, repr(pairs)), dict(pairs)))

    def _generator(self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> Value:
        first, parent = self.only_read(node.generators[0].iter), self.frame
        targets = {name for loop in node.generators for name in names_bound(ast.walk(loop.target))}
        scope = Scope(targets, set(), Counter(), is_generator=True)
        frame = Frame(self, parent.function, parent.file, self.site, scope, parent, parent.is_order_free)

        def from_loop(depth: int, body: Callable[[Value], object]) -> None:
            if depth == len(node.generators):
                body(self.evaluate(node.elt))
                return
            loop = node.generators[depth]

            def take(item: Value) -> None:
                self.assign(loop.target, item)
                passed(loop.ifs)

            def passed(tests: Sequence[ast.expr]) -> None:
                if tests:
                    self.branch(self.test(tests[0]), partial(passed, tests[1:]))
                else:
                    from_loop(depth + 1, body)

            self.iterate(self.only_read(loop.iter) if depth else first, take)

        def run(body: Callable[[Value], object]) -> None:
            with self.setting(frame=frame):
                frame.begin({})
                from_loop(0, body)

        return lazy(self.in_this_frame(run))

    # Assignment, which a comprehension needs too

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.frame.write(name, value)
            case ast.Attribute(holder, name):
                self.split(self.evaluate(holder), partial(self.set_attribute, name, value))
            case ast.Subscript(items, index):
                self.call(operator.setitem, self.evaluate(items), self.evaluate(index), value)
            case ast.Tuple(targets) | ast.List(targets) if not any(
                isinstance(one, ast.Starred) for one in targets
            ):
                parts = self.parts(self.split(value, partial(self._unpacked, len(targets))))
                for inner, part in zip(targets, parts, strict=True):
                    self.assign(inner, part)
            case _:
                self.give_up("* in an assignment is not compiled. Use slices")

    def _unpacked(self, count: int, items: Value) -> Value:
        cause = f"the number of values to unpack is not {count}"
        if isinstance(items.type, Tuple):
            if len(items.type.parts) != count:
                self.give_up(cause)
            return self.struct(self.parts(items))
        if items.type.cls not in (list, tuple, range, str) and not hasattr(items.type, "ndim"):
            items = self.call(list, items)
        self.require(self.compare(self.call(len, items).llvm, "==", count), cause)
        return self.struct([self.call(item_at, items, integer(index)) for index in range(count)])
