"""Python's statements."""

import ast
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from boardlearn_envs.compiler.code import NO_VALUE, Unreachable
from boardlearn_envs.compiler.expressions import OPERATORS, Expressions
from boardlearn_envs.compiler.frames import Loop, Variable
from boardlearn_envs.compiler.types import Integer, Real, TooVariedError, Value

TOO_INVOLVED = "the statement is more than the compiler can follow"
_CONSTRUCTS: dict[type, str] = {
    ast.Raise: "an error is raised",
    ast.Match: "`match` is not compiled. Use if and elif",
    ast.With: "`with` is not compiled",
    ast.Try: "`finally` is not compiled",
    ast.Import: "an import inside a function is not compiled. Move it to the top of the file",
    ast.FunctionDef: "a nested function with a decorator is not compiled",
}
_CONSTRUCTS[ast.ImportFrom] = _CONSTRUCTS[ast.Import]


class Statements(Expressions):
    def execute_all(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            start = len(self.effects)
            with self.at(statement):
                try:
                    self._execute(statement)
                except (Unreachable, MemoryError):
                    raise
                except Exception as error:  # Python can still run it, whatever went wrong here
                    cause = str(error) if isinstance(error, TooVariedError) else TOO_INVOLVED
                    self.unfinished = self.reason(cause)
                    raise Unreachable from None
            self._note_accumulation(statement, start)

    def _execute(self, node: ast.stmt) -> None:
        evaluate = self.evaluate
        match node:
            case (
                ast.Pass()
                | ast.Global()
                | ast.Nonlocal()
                | ast.AnnAssign(value=None)
                | ast.Expr(ast.Constant())
            ):
                pass
            case ast.Expr(ast.Yield(item)):
                self.frame.on_yield(evaluate(item) if item else NO_VALUE)
            case ast.Expr(ast.YieldFrom(items)):
                self.iterate(evaluate(items), self.frame.on_yield)
            case ast.Expr(expression):
                evaluate(expression)
            case ast.Assign(targets, expression):
                value = evaluate(expression)
                for target in targets:
                    self.assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self.assign(target, evaluate(expression))
            case ast.AugAssign():
                self._augment(node)
            case ast.Delete([ast.Subscript(items, index)]):
                self.call(operator.delitem, evaluate(items), evaluate(index))
            case ast.Return(result):
                self.leave(evaluate(result) if result else NO_VALUE)
            case ast.If(test, body, otherwise):
                self.branch(
                    self.test(test), partial(self.execute_all, body), partial(self.execute_all, otherwise)
                )
            case ast.Assert(test):
                self.branch(self.test(test), lambda: None, partial(self.give_up, "an assertion fails"))
            case ast.While(test):
                self._loop(node, lambda body: self.repeat(partial(self.test, test), body))
            case ast.For(target, items):
                self._loop(node, lambda body: self.iterate(self.only_read(items), partial(body, target)))
            case ast.Break():
                self.note("exit", self.frame.loops[-1])
                self.jump(self.frame.loops[-1].after)
            case ast.Continue():
                self.jump(self.frame.loops[-1].next_round)
            case ast.Try(body, _, otherwise, []):  # At any error the code gives up, so no handler runs here.
                self.execute_all([*body, *otherwise])
            case ast.FunctionDef(name, decorator_list=[]):
                self.frame.write(name, self.nested_function(node))
            case _:
                self.give_up(_CONSTRUCTS.get(type(node), "this kind of statement is not compiled"))

    def _augment(self, node: ast.AugAssign) -> None:
        """Writes `target += value` and the like. The target is evaluated only once."""
        operation = getattr(operator, f"i{OPERATORS[type(node.op)].removesuffix('_')}")

        def changed(before: Value) -> Value:
            return self.call(operation, before, self.evaluate(node.value))

        match node.target:
            case ast.Name(name):
                self.frame.write(name, changed(self.frame.read(name)))
            case ast.Attribute(holder, name):
                item = self.evaluate(holder)
                self.split(item, partial(self.set_attribute, name, changed(self.attribute(item, name))))
            case ast.Subscript(items, index):
                place = self.evaluate(items), self.evaluate(index)
                self.call(operator.setitem, *place, changed(self.call(operator.getitem, *place)))

    def _loop(self, node: ast.For | ast.While, write_loop: Callable[[Callable[..., None]], None]) -> None:
        after, born, frame = self.block(), len(self.effects), self.frame

        def body(target: ast.expr | None = None, item: Value = NO_VALUE) -> None:
            next_round = self.block()
            frame.loops.append(Loop(next_round, after, born))
            try:
                if target:
                    self.assign(target, item)
                self.execute_all(node.body)
                self.jump(next_round)
            except Unreachable:
                pass
            finally:
                frame.loops.pop()
            self.builder.position_at_end(next_round)

        with suppress(Unreachable):
            write_loop(body)
            self.execute_all(node.orelse)
            self.jump(after)
        self.builder.position_at_end(after)

    def _note_accumulation(self, statement: ast.stmt, start: int) -> None:
        """If a statement only updates a total, a maximum or a minimum, notes that as one effect.

        Such a value comes out the same in any order, so a loop over a set may update it.
        """
        name, operation = _accumulation(statement)
        owner = self.frame.owner_of(name)
        variable = owner and owner.names[name]
        if not isinstance(variable, Variable):
            return
        uses = [effect for effect in self.effects[start:] if effect.target is variable]
        # How a sum of floats is rounded depends on the order of its terms. Only a feature may vary so.
        allowed = (Integer, Real) if self.has_squares or operation != "add" else Integer
        is_in_place = isinstance(statement, ast.AugAssign)
        kinds = variable.slot.type.members
        if len(uses) == 2 and all(
            isinstance(kind, allowed) or kind.cls in (set, frozenset) or (kind.cls is list and is_in_place)
            for kind in kinds
        ):
            self.effects[start:] = [
                effect for effect in self.effects[start:] if effect.target is not variable
            ]
            self.note("accumulate", variable, operation)


def _accumulation(statement: ast.stmt) -> tuple[str, str]:
    """The variable that a statement accumulates into, and the operation, as in ("total", "add").

    Both are empty if the statement is not an accumulation.
    """
    operations: dict[type, str] = {
        ast.Add: "add",
        ast.Sub: "add",
        ast.BitOr: "or",
        ast.BitXor: "xor",
        ast.Gt: "max",
        ast.Lt: "min",
    }
    match statement:
        case ast.AugAssign(ast.Name(name), symbol) if type(symbol) in operations:
            return name, operations[type(symbol)]
        case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(left), symbol)) if (
            left == name and type(symbol) in operations
        ):
            return name, operations[type(symbol)]
        case ast.Assign(
            [ast.Name(name)], ast.Call(ast.Name("max" | "min" as operation), [ast.Name(left), _], [])
        ) if left == name:
            return name, operation
        case ast.If(
            ast.Compare(term, [symbol], [ast.Name(name)]), [ast.Assign([ast.Name(target)], value)], []
        ):
            if target == name and ast.dump(term) == ast.dump(value) and type(symbol) in operations:
                return name, operations[type(symbol)]
    return "", ""
