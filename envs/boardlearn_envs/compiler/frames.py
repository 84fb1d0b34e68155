"""A function's variables, in one call of it."""

import ast
import builtins
import functools
from collections import Counter
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple

from boardlearn_envs.compiler.code import DONE, Code
from boardlearn_envs.compiler.constants import constant
from boardlearn_envs.compiler.sources import Definition, names_bound, own_nodes
from boardlearn_envs.compiler.types import UNKNOWN, WORD, Closure, Value


class Scope(NamedTuple):
    locals: set[str]
    """The names that the function's body binds. A parameter is among them only if it is assigned to."""
    globals: set[str]
    assignments: Counter[str]
    """How often each name is bound, in nested functions too."""
    is_generator: bool


@functools.lru_cache(4096)
def scope_of(definition: Definition) -> Scope:
    nodes = list(own_nodes(definition))
    globals_, nonlocals = (
        {name for node in nodes if isinstance(node, kind) for name in node.names}
        for kind in (ast.Global, ast.Nonlocal)
    )
    assignments = Counter(names_bound(node for node in ast.walk(definition) if node is not definition))
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
    return Scope({*names_bound(iter(nodes))} - globals_ - nonlocals, globals_, assignments, is_generator)


def text_if_constant(value: Value) -> str | None:
    return None if value.known is UNKNOWN else repr(value.known)


class Variable:
    """A local variable, whose type is the union of all that is ever assigned to it.

    LLVM removes the tests of the union's tag wherever it can foresee the outcome.
    """

    def __init__(self, code: Code, site: Hashable, name: str) -> None:
        self.code, self.slot, self.born = code, code.inference.slot((site, name)), len(code.effects)
        self.closure: Value | None = None
        self._status, self._rooms = code.on_stack(WORD), dict[str, Any]()
        self.unset(f"{name} is read before it is set")

    def unset(self, cause: str) -> None:
        """Marks the variable as unset, so that reading it gives up for this cause."""
        self.code.builder.store(self.code.reason(cause), self._status)

    def _room(self) -> Any:
        llvm = self.slot.type.llvm
        if str(llvm) not in self._rooms:
            self._rooms[str(llvm)] = self.code.on_stack(llvm)
        return self._rooms[str(llvm)]

    def _note(self, kind: str, detail: str | None = None) -> None:
        if not self.code.is_order_free:
            self.code.note(kind, self, detail)

    def read(self) -> Value:
        code = self.code
        self._note("read")
        status = code.builder.load(self._status)
        code.require(code.compare(status, "==", DONE), status)
        return self.closure or code.typed(self.slot.type, code.builder.load(self._room()))

    def write(self, value: Value, is_only_assignment: bool) -> None:
        code = self.code
        self._note("assign", text_if_constant(value))
        if isinstance(value.type, Closure) and is_only_assignment and not self.closure:
            self.closure = value
        else:
            kind = self.slot.widen(code.convert(value, value.type).type)
            code.builder.store(code.convert(value, kind).llvm, self._room())
        code.builder.store(WORD(DONE), self._status)


class Loop(NamedTuple):
    next_round: Any
    after: Any
    born: int
    """How many effects had been noted when the loop began. Variables and frames have this too."""


@dataclass(eq=False)
class Frame:
    code: Code
    function: FunctionType
    """The outermost enclosing function, whose globals and closure the frame sees."""
    file: str
    """The user's source file, or "" if the function is one of our own rules."""
    site: Hashable
    scope: Scope
    parent: "Frame | None" = None
    is_order_free: bool = False
    names: dict[str, Variable | Value] = field(default_factory=dict)
    loops: list[Loop] = field(default_factory=list)
    on_return: Callable[[Value], object] | None = None
    on_yield: Callable[[Value], object] | None = None
    born: int = 0
    parameters: Collection[str] = ()

    def begin(self, parameters: dict[str, Value]) -> None:
        """Makes the variables. A parameter that is never assigned gets none, so a constant stays known."""
        self.born = len(self.code.effects)
        self.names, self.parameters = dict(parameters), parameters
        for name in sorted(self.scope.locals | (parameters.keys() & self.scope.assignments.keys())):
            self.names[name] = variable = Variable(self.code, self.site, name)
            if name in parameters:
                variable.write(parameters[name], is_only_assignment=False)

    def owner_of(self, name: str) -> "Frame | None":
        if name in self.names:
            return self
        return self.parent.owner_of(name) if self.parent and name not in self.scope.globals else None

    def read(self, name: str) -> Value:
        if owner := self.owner_of(name):
            held = owner.names[name]
            return held.read() if isinstance(held, Variable) else held
        function = self.function
        if name in function.__code__.co_freevars and name not in self.scope.globals and function.__closure__:
            cell = function.__closure__[function.__code__.co_freevars.index(name)]
            return constant(self.code, cell.cell_contents)
        for names in function.__globals__, vars(builtins):
            if name in names:
                return constant(self.code, names[name])
        self.code.give_up(f"{name} is not defined")

    def write(self, name: str, value: Value) -> None:
        owner = self.owner_of(name)
        variable = owner and owner.names[name]
        if not (owner and isinstance(variable, Variable)):
            self.code.give_up(f"assigning to {name}, which lies outside the function, is not compiled")
        variable.write(value, owner.scope.assignments[name] == 1 and name not in owner.parameters)
