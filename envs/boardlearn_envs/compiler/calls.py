"""Calls and attributes: which rule, method or function of the user's a name stands for."""

import ast
import inspect
import operator
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial
from types import (
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
)
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from boardlearn_envs.compiler import sequences
from boardlearn_envs.compiler.attributes import Object, get_attribute, set_attribute
from boardlearn_envs.compiler.code import ARENA, DONE, NO_VALUE, Code, Effect, Unreachable, known
from boardlearn_envs.compiler.constants import constant, is_tuple
from boardlearn_envs.compiler.dependencies import holds_constants, is_users
from boardlearn_envs.compiler.frames import Frame, scope_of, text_if_constant
from boardlearn_envs.compiler.numbers import ARITHMETIC, COMPARISONS
from boardlearn_envs.compiler.rules import MEMBER_WITH_VALUE, RULES
from boardlearn_envs.compiler.sources import Definition, Sources, definition_of
from boardlearn_envs.compiler.types import (
    DEEPEST_TUPLE,
    POINTER,
    WORD,
    Closure,
    Contents,
    Inference,
    Inlined,
    Known,
    Lazy,
    Struct,
    Union,
    Value,
)

DEEPEST = 400  # recursive calls. Python itself stops at about 1,000.
_MISSING: Any = object()
_FOLDED = {*ARITHMETIC, *COMPARISONS, operator.neg, operator.not_, operator.getitem, operator.contains}
_FOLDED |= {len, abs, bool, int, float, min, max, range, ord}
_OPERATORS = {
    operator.getitem: "__getitem__",
    operator.setitem: "__setitem__",
    operator.contains: "__contains__",
}
_OPERATORS |= {len: "__len__"}
_OUR_SOURCES: Sources = {}


class StandIn:
    """The base of the classes that replace one of boardlearn's, such as Position, in compiled code.

    A subclass's docstring is what messages call it.
    """

    _fields: tuple[str, ...]


class Compiled(NamedTuple):
    llvm: Any
    effects: list[Effect] | None
    """What the function does that its caller can see. None while its body is still being written."""


def closure(emit: Callable[..., Value]) -> Value:
    return Value(Closure(FunctionType, emit), None)


def is_immutable(item: Any) -> bool:
    if type(item) in (tuple, slice):
        return all(map(is_immutable, item if isinstance(item, tuple) else (item.start, item.stop, item.step)))
    return type(item) in (int, float, bool, str, NoneType, range)


class Calls(Code):
    def __init__(self, module: Any, inference: Inference, has_squares: bool, sources: Sources) -> None:
        super().__init__(module, inference, has_squares)
        self.sources = sources
        self.frame: Any = None
        self._functions: dict[Hashable, Compiled] = {}
        self._inlining: tuple[Definition, ...] = ()

    def execute_all(self, statements: Sequence[ast.stmt]) -> None:
        raise NotImplementedError

    def evaluate(self, node: ast.expr) -> Value:
        raise NotImplementedError

    def iterate(self, items: Value, body: Callable[[Value], object]) -> None:
        self.split(items, partial(sequences.iterate, self, self.in_this_frame(body)))

    def in_this_frame(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Binds a function to the current frame, for code that is written later from within a generator."""
        context = {
            name: getattr(self, name) for name in ("frame", "place", "site", "is_order_free", "_inlining")
        }

        def resumed(*arguments: Any) -> Any:
            with self.setting(**context):
                return function(*arguments)

        return resumed

    # Calls

    def call(self, function: Any, /, *arguments: Value, **keywords: Value) -> Value:
        if isinstance(function, Value):
            return self.split(function, lambda one: self._call_value(one, arguments, keywords))
        if type(function).__name__ == "CPUDispatcher":  # a helper that the user has given to Numba
            function = function.py_func
        if isinstance(function, MethodType):
            return self.call(function.__func__, constant(self, function.__self__), *arguments, **keywords)
        if isinstance(function, Hashable) and function in RULES:
            return self._by_rule(function, list(arguments), keywords) or NO_VALUE
        if isinstance(function, FunctionType) and (is_users(function) or _is_our_python(function)):
            return self._call_function(function, arguments, keywords)
        if (
            isinstance(function, type)
            and is_tuple(function)
            and function.__new__.__module__.startswith("namedtuple")
        ):
            fields = self.bind(inspect.signature(function), arguments, keywords)
            return self.struct([*fields.values()], function)
        if isinstance(function, type) and issubclass(function, Enum):
            return self.call(MEMBER_WITH_VALUE, known(function), *arguments, **keywords)
        self.give_up(f"{_name_of(function)} is not compiled")

    def _call_value(
        self, function: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        if isinstance(function.type, Closure):
            return function.type.emit(*arguments, **keywords)  # type: ignore[no-any-return]
        if not (isinstance(function.type, Known) and callable(function.known)):
            self.give_up(f"calling {function.type.cls.__name__} is not compiled")
        return self.call(function.known, *arguments, **keywords)

    def _by_rule(self, operation: Any, arguments: list[Value], keywords: Mapping[str, Value]) -> Value | None:
        rules = RULES[operation]
        if not keywords and (folded := self._folded(operation, arguments)):
            return folded

        def with_member(at: int, member: Value) -> Value | None:
            return self._by_rule(operation, [*arguments[:at], member, *arguments[at + 1 :]], keywords)

        for at, argument in enumerate(arguments):
            if isinstance(argument.type, Union) and any(rule.looks_at(at) for rule in rules):
                return self.split(argument, partial(with_member, at))
        if arguments and isinstance(arguments[0].type, Object) and operation in _OPERATORS:
            result = self.call(self.attribute(arguments[0], _OPERATORS[operation]), *arguments[1:])
            return self.call(bool, result) if operation is operator.contains else result
        for rule in rules:
            if rule.takes(arguments, keywords):
                if rule.is_primitive:
                    return rule.function(self, *arguments, **keywords)  # type: ignore[no-any-return]
                return self._call_function(rule.function, arguments, keywords)
        kinds = [_kind_of(argument) for argument in arguments] + [f"{name}=" for name in keywords]
        self.give_up(f"{_name_of(operation)} is not compiled for {' and '.join(kinds) or 'no argument'}")

    def _folded(self, operation: Any, arguments: Sequence[Value]) -> Value | None:
        """Constant folding: the result as Python computes it, or None unless the arguments are constants."""
        items = [argument.known for argument in arguments]
        is_plain = all(is_immutable(item) or type(item) in (list, dict) for item in items[:1])
        if operation in _FOLDED and is_plain and all(map(is_immutable, items[1:])):
            with suppress(TypeError, ValueError, LookupError, ArithmeticError):
                result = operation(*items)
                if is_immutable(result) or (operation is operator.getitem and type(items[1]) is not slice):
                    return constant(self, result)
        return None

    def bind(
        self, signature: inspect.Signature, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> dict[str, Value]:
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError:
            self.give_up("the arguments do not fit the function")
        bound.apply_defaults()
        values = {}
        for name, given in bound.arguments.items():
            kind = signature.parameters[name].kind
            if kind is inspect.Parameter.VAR_KEYWORD:
                self.give_up(f"a function or a decorator that takes **{name} is not compiled")
            if kind is inspect.Parameter.VAR_POSITIONAL:
                given = self.struct(given)
            values[name] = given if isinstance(given, Value) else constant(self, given)
        return values

    def _call_function(
        self, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        is_ours, code = _is_our_python(function), function.__code__
        sources = _OUR_SOURCES if is_ours else self.sources
        if code not in sources:
            if (found := definition_of(code)) is None:
                self.give_up(
                    f"the source of {code.co_name}() cannot be read, or has changed since Python ran it"
                )
            sources[code] = "" if is_ours else code.co_filename, found
        file, definition = sources[code]
        parameters = self.bind(inspect.signature(function, follow_wrapped=False), arguments, keywords)
        if not is_ours and any(isinstance(value.type, Lazy) for value in parameters.values()):
            self.give_up("passing on a generator or an iterator is not compiled. Make a list of it first")
        is_order_free = is_ours and getattr(function, "is_order_free", self.is_order_free)
        frame = Frame(self, function, file, (), scope_of(definition), is_order_free=is_order_free)
        if (
            is_ours
            or frame.scope.is_generator
            or any(isinstance(one.type, Inlined) for one in parameters.values())
        ):
            return self.inline(frame, definition, parameters)
        return self._call_compiled(frame, definition, parameters)

    def _run(self, frame: Frame, definition: Definition, parameters: dict[str, Value]) -> None:
        """Writes a function's body. Every way out of it goes through the frame's `on_return`."""
        place = (frame.file, definition) if frame.file else self.place
        with self.setting(frame=frame, place=place, is_order_free=frame.is_order_free), suppress(Unreachable):
            frame.begin(parameters)
            if isinstance(definition, ast.Lambda):
                self.leave(self.evaluate(definition.body))
            else:
                self.execute_all(definition.body)
                self.leave(NO_VALUE)

    def leave(self, result: Value) -> None:
        self.note("exit", self.frame, text_if_constant(result))
        self.frame.on_return(result)
        raise Unreachable

    def inline(self, frame: Frame, definition: Definition, parameters: dict[str, Value]) -> Value:
        if frame.file and definition in self._inlining:
            self.give_up("recursion is not compiled in a nested function or a generator. Make it a method")
        if self._inlining.count(definition) > DEEPEST_TUPLE:
            self.give_up("lists or tuples are nested too deeply")
        frame.site = self.site, id(definition), *(value.type.key for value in parameters.values())

        def run(body: Callable[[Value], object] | None = None) -> Value:
            arrivals: list[tuple[Value, Any]] = []
            frame.on_return = lambda value: arrivals.append((value, self.builder.block))
            frame.on_yield = body
            with self.setting(_inlining=(*self._inlining, definition)):
                self._run(frame, definition, parameters)
            return self.merge(arrivals)

        return sequences.lazy(self.in_this_frame(run)) if frame.scope.is_generator else run()

    def _call_compiled(self, frame: Frame, definition: Definition, parameters: dict[str, Value]) -> Value:
        """Writes a call of a user's function, which is compiled once for each set of argument types.

        Within a loop over a set it is compiled anew, so that `order.py` can tell which lists that loop makes.
        """
        frame.site = frame.function, self.loops_over_sets, *(value.type.key for value in parameters.values())
        returned = self.inference.slot(frame.site)
        if frame.site not in self._functions:
            self._compile(frame, definition, parameters)
        (function, effects), depth = self._functions[frame.site], self.depth
        if effects is None:
            depth = self.builder.add(depth, WORD(1))
            self.require(self.compare(depth, "<", DEEPEST), f"recursion goes more than {DEEPEST} calls deep")
        self.effects += [Effect("write")] if effects is None else effects
        room = self.on_stack(returned.type.llvm)
        given = (
            self.builder.bitcast(room, POINTER),
            self.arena,
            depth,
            *(value.llvm for value in parameters.values()),
        )
        status = self.builder.call(function, given)
        self.require(self.compare(status, "==", DONE), status)
        return self.typed(returned.type, self.builder.load(room))

    def _compile(self, frame: Frame, definition: Definition, parameters: dict[str, Value]) -> None:
        function = self.new_function([value.type.llvm for value in parameters.values()])
        (room, arena, depth, *given), returned = function.args, self.inference.slot(frame.site)

        def on_return(result: Value) -> None:
            result = self.convert(result, returned.widen(self.convert(result, result.type).type))
            self.builder.store(result.llvm, self.builder.bitcast(room, result.type.llvm.as_pointer()))
            self.builder.ret(WORD(DONE))

        self._functions[frame.site], frame.on_return = Compiled(function, None), on_return
        with self.setting(builder=start(function), arena=arena, depth=depth, effects=[], _inlining=()):
            typed = (
                self.typed(value.type, llvm) for value, llvm in zip(parameters.values(), given, strict=True)
            )
            self._run(frame, definition, dict(zip(parameters, typed, strict=True)))
            seen_outside = [
                one for one in self.effects if one.target is None or isinstance(one.target, Contents)
            ]
        self._functions[frame.site] = Compiled(function, list(dict.fromkeys(seen_outside)))

    def new_function(self, parameters: Sequence[Any]) -> Any:
        """Declares an LLVM function that returns a status.

        Before `parameters` it takes the address for its result, the arena and the depth of recursion.
        """
        signature = ir.FunctionType(WORD, [POINTER, ARENA.as_pointer(), WORD, *parameters])
        function = ir.Function(self.module, signature, self.module.get_unique_name("function"))
        function.linkage = "internal"
        function.attributes.add("inlinehint")
        return function

    # Attributes

    def attribute(self, holder: Value, name: str) -> Value:
        if isinstance(holder.type, Union):
            return self.split(holder, lambda one: self.attribute(one, name))
        kind, item = holder.type, holder.known
        if isinstance(item, ModuleType | type):
            found = getattr(item, name, _MISSING)
            if isinstance(found, MethodType):  # a new object each time, so it cannot be a constant
                return closure(partial(self.call, found))
            if found is _MISSING:
                self.give_up(f"{item.__name__} has no {name}")
            return constant(self, found)
        if isinstance(kind, Struct) and name in getattr(kind.cls, "_fields", ()):
            return self.parts(holder)[int(kind.cls._fields.index(name))]
        if isinstance(item, Enum) and name in ("name", "value"):
            return constant(self, getattr(item, name))
        if issubclass(kind.cls, Enum) and name == "value":
            return self.call(int, holder)
        member = _class_member(kind.cls, name)
        if isinstance(kind, Object | Known) and not _overrides_the_object(member):
            if isinstance(kind, Object) and name in {field.name for field in kind.fields}:
                return get_attribute(self, holder, name)
            if isinstance(kind, Object) and name in kind.others:
                self.give_up(f"self.{name} is not compiled: {kind.others[name]}")
            if isinstance(kind.cls.__getattribute__, FunctionType):
                self.give_up("a class with __getattribute__ is not compiled")
            if holds_constants(item) and (
                name in getattr(item, "__dict__", ()) or type(member) is MemberDescriptorType
            ):
                return constant(self, getattr(item, name))
            if name in getattr(item, "__dict__", ()):
                member = _MISSING
        return self.member(holder, member, name)

    def member(self, holder: Value, member: Any, name: str) -> Value:
        """The value of `holder.name`, given the member that the holder's class has under that name."""
        if type(member) is property:
            return self.call(member.fget, holder)
        if isinstance(member, GetSetDescriptorType) and member in RULES:
            return self.call(member, holder)
        if isinstance(member, staticmethod):
            return constant(self, member.__func__)
        if isinstance(member, classmethod):
            return closure(partial(self.call, member.__func__, known(holder.type.cls)))
        if isinstance(member, FunctionType | MethodDescriptorType):
            return closure(partial(self.call, member, holder))
        if member is _MISSING or hasattr(type(member), "__get__"):
            self.give_up(f"the attribute {name} of {_kind_of(holder)} is not compiled")
        return constant(self, member)

    def set_attribute(self, name: str, value: Value, holder: Value) -> None:
        member = _class_member(holder.type.cls, name)
        if not isinstance(holder.type, Object):
            self.give_up(f"setting an attribute of {_kind_of(holder)} is not compiled")
        if type(member) is property:
            self.call(member.fset, holder, value)
        elif name in {field.name for field in holder.type.fields} and not _overrides_the_object(member):
            set_attribute(self, holder, name, value)
        else:
            cause = holder.type.others.get(name, "no trial game set it")
            self.give_up(f"self.{name} is not compiled: {cause}")


def start(function: Any) -> Any:
    """A builder for a function's body, which follows the block that holds its variables."""
    variables, body = function.append_basic_block(), function.append_basic_block()
    ir.IRBuilder(variables).branch(body)
    return ir.IRBuilder(body)


def _class_member(cls: type, name: str) -> Any:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), _MISSING)


def _overrides_the_object(member: Any) -> bool:
    """Whether a class's member is a property or the like, which wins over an object's own attribute."""
    return hasattr(type(member), "__set__") and type(member) is not MemberDescriptorType


def _is_our_python(function: FunctionType) -> bool:
    """Whether a function is ours to compile: it has a rule, or its module sets FOR_THE_COMPILER."""
    return function.__globals__.get("FOR_THE_COMPILER") is RULES or function in RULES


def _name_of(function: Any) -> str:
    """What a message calls a function or an operator, such as "np.sum()" or "indexing"."""
    name, module = getattr(function, "__name__", type(function).__name__), getattr(function, "__module__", "")
    if module == "_operator":
        operators = {"getitem": "indexing", "setitem": "setting an item", "contains": "`in`"}
        return operators.get(name, "this operator")
    if vars(np).get(name) is function:
        return f"np.{name}()"
    if isinstance(function, type) and is_users(function):
        return f"making an object of the class {name}"
    return f"{name}()" if callable(function) and hasattr(function, "__name__") else f"calling {name}"


def _kind_of(value: Value) -> str:
    """What a message calls a value's type, such as "an int"."""
    cls = value.type.cls
    if issubclass(cls, StandIn):
        return cls.__doc__ or ""
    if cls is int and isinstance(value.type, Known):
        return "an integer of over 64 bits"
    if cls is np.ndarray:
        return "an array"
    if cls is sequences.Iterator:
        return "an iterator"
    if cls is NoneType:
        return "None"
    article = "an" if cls.__name__[0] in "aeioAEIO" else "a"
    return f"{article} {cls.__name__}"
