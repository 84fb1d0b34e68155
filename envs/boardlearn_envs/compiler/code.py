"""Writing LLVM's code: branches, loops, unions, memory, and giving up."""

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, NoReturn

from llvmlite import ir

from boardlearn_envs.compiler.types import (
    BIT,
    BOOL,
    INT,
    NONE,
    NOTHING,
    POINTER,
    WORD,
    Contents,
    Inference,
    Inlined,
    Known,
    Struct,
    Tuple,
    Type,
    Union,
    Value,
    join,
)
from boardlearn_envs.kernels import symbols

DONE, OUT_OF_ROOM = 0, 1  # what a compiled function returns. Any larger number is that of a `Reason`.
MOST_BLOCKS = 60_000  # LLVM's basic blocks in a program. With so many, each pass takes some seconds.
ARENA = ir.LiteralStructType([POINTER, POINTER])  # the next free byte, and the end
NO_VALUE = Value(NONE, NOTHING([]), None)
Arm = Callable[[], Value | None]


class Unreachable(Exception):
    """Raised where no code can follow, as after a `return`.

    The method that began the branch catches it, and goes on to write the next branch.
    """


class Reason(NamedTuple):
    """Why the machine code gives up, and where in the user's source."""

    cause: str
    file: str = ""
    node: Any = None

    def __str__(self) -> str:
        if self.node is None:
            return self.cause
        text = ast.unparse(self.node).partition("\n")[0]
        shown = text if len(text) <= 60 else f"{text[:59]}…"
        return f"{self.file}, line {self.node.lineno}: in `{shown}`, {self.cause}"


class Effect(NamedTuple):
    """Something that the code does to a variable or a container, such as a read or an append.

    From these, `order.py` tells whether the order of a loop matters.
    """

    kind: str
    target: Any = None
    detail: Any = None


def integer(llvm: Any) -> Value:
    """An int, from a word or a constant."""
    number = llvm.constant if isinstance(llvm, ir.Constant) else llvm
    return Value(INT, WORD(number), number) if isinstance(number, int) else Value(INT, llvm)


def known(item: Any) -> Value:
    return Value(Known(type(item), item), NOTHING([]), item)


class Code:
    """One pass over a program. Subclasses add the meaning of Python's expressions and statements."""

    def __init__(self, module: Any, inference: Inference, has_squares: bool) -> None:
        self.module, self.inference = module, inference
        self.has_squares = has_squares
        """Whether the program's sets are compiled as sets of squares, which a feature's mostly are."""
        self.reasons = {Reason("done"): DONE, Reason("its lists take too much memory"): OUT_OF_ROOM}
        self.effects: list[Effect] = []
        self.place: tuple[str, Any] = "", None
        """The user's file, and the node of its syntax tree that is being compiled."""
        self.site: Hashable = ()
        """A key for the node being compiled, in this call of its function. It is the same in each pass."""
        self.is_order_free = False
        """Whether the function being compiled gives the same result for its items in any order."""
        self.loops_over_sets: frozenset[int] = frozenset()
        """The ids of the nodes of the loops over sets that enclose the code being compiled."""
        self.allocates, self._blocks = False, 0
        self.unfinished: Any = None
        """The status with which to give up in any block that a failure of the compiler left unfinished."""
        self.globals: dict[Hashable, Any] = {}
        self.builder: Any = None
        self.arena: Any = None
        self.depth: Any = None
        """How many recursive calls are under way. A call that runs again begins at 1."""

    def call(self, function: Any, /, *arguments: Value, **keywords: Value) -> Value:
        """Writes a call of a Python function, such as `len` or `operator.add`, or of a callable `Value`."""
        raise NotImplementedError

    def iterate(self, items: Value, body: Callable[[Value], object]) -> None:
        raise NotImplementedError

    @contextmanager
    def setting(self, **attributes: Any) -> Iterator[None]:
        """Sets some of this object's attributes for the length of a `with` block."""
        before = {name: getattr(self, name) for name in attributes}
        vars(self).update(attributes)
        try:
            yield
        finally:
            vars(self).update(before)

    def note(self, kind: str, target: Any = None, detail: Any = None) -> None:
        self.effects.append(Effect(kind, target, detail))

    def new_contents(self, role: object = None) -> Contents:
        self.note("make", detail=(self.site, role))
        return self.inference.contents((self.site, role))

    # Giving up

    def reason(self, cause: str) -> Any:
        """The status that stands for giving up here, for this cause."""
        return WORD(self.reasons.setdefault(Reason(cause, *self.place), len(self.reasons)))

    def give_up(self, cause: str) -> NoReturn:
        self.builder.ret(self.reason(cause))
        raise Unreachable

    def require(self, condition: Any, cause: Any) -> None:
        """Gives up unless a condition holds at run time. `cause` is a message, or a status to pass on."""
        failed, passed = self.block(), self.block()
        condition = BIT(condition) if isinstance(condition, bool) else condition
        self.builder.cbranch(condition, passed, failed).set_weights([2000, 1])
        ir.IRBuilder(failed).ret(self.reason(cause) if isinstance(cause, str) else cause)
        self.builder.position_at_end(passed)

    def close_unfinished_blocks(self) -> None:
        if not self.unfinished:
            return
        for function in self.module.functions:
            for block in function.blocks:
                if not block.is_terminated:
                    ir.IRBuilder(block).ret(self.unfinished)

    # Branches and loops

    def block(self) -> Any:
        self._blocks += 1
        if self._blocks > MOST_BLOCKS:
            raise MemoryError("the program is too large")
        return self.builder.append_basic_block()

    def jump(self, block: Any) -> NoReturn:
        self.builder.branch(block)
        raise Unreachable

    def compare(self, a: Any, symbol: str, b: Any) -> Any:
        return self.builder.icmp_signed(symbol, *(WORD(x) if isinstance(x, int) else x for x in (a, b)))

    def boolean(self, bit: Any, kind: Type = BOOL) -> Value:
        if isinstance(bit, bool):
            return Value(kind, WORD(int(bit)), kind.cls(bit))
        return Value(kind, self.builder.zext(bit, WORD))

    def truth(self, value: Value) -> Any:
        """A value's truth: an LLVM bit, or a Python bool if it is known when compiling."""
        value = value if value.type.cls is bool else self.call(bool, value)
        return value.known if isinstance(value.known, bool) else self.builder.trunc(value.llvm, BIT)

    def branch(self, condition: Any, if_true: Arm, if_false: Arm = lambda: None) -> Value:
        if isinstance(condition, bool):
            taken = if_true if condition else if_false
            return taken() or NO_VALUE
        blocks, arrivals = (self.block(), self.block()), []
        self.builder.cbranch(condition, *blocks)
        for block, arm in zip(blocks, (if_true, if_false), strict=True):
            self.builder.position_at_end(block)
            with suppress(Unreachable):
                arrivals.append((arm() or NO_VALUE, self.builder.block))
        return self.merge(arrivals)

    def merge(self, arrivals: Sequence[tuple[Value, Any]]) -> Value:
        """Joins branches, each given as its value and last block. Gives the value of the one that ran."""
        if not arrivals:
            raise Unreachable
        first = arrivals[0][0]
        if len(arrivals) == 1:
            self.builder.position_at_end(arrivals[0][1])
            return first
        kind, after, incoming = join(*(value.type for value, _ in arrivals)), self.block(), []
        for value, block in arrivals:
            self.builder.position_at_end(block)
            with suppress(Unreachable):
                incoming.append((self.convert(value, kind).llvm, self.builder.block))
                self.builder.branch(after)
        self.builder.position_at_end(after)
        if not incoming:
            self.builder.unreachable()
            raise Unreachable
        merged = self.builder.phi(kind.llvm)
        for pair in incoming:
            merged.add_incoming(*pair)
        is_constant = all(value.known is first.known for value, _ in arrivals)
        return Value(kind, merged, first.known) if is_constant else Value(kind, merged)

    def repeat(self, goes_on: Callable[[], Any], body: Callable[[], object]) -> None:
        head, inside, after = self.block(), self.block(), self.block()
        self.builder.branch(head)
        self.builder.position_at_end(head)
        try:
            condition = goes_on()
            self.builder.cbranch(BIT(condition) if isinstance(condition, bool) else condition, inside, after)
        except Unreachable:
            for block in inside, after:
                ir.IRBuilder(block).unreachable()
            raise
        self.builder.position_at_end(inside)
        with suppress(Unreachable):
            body()
            self.builder.branch(head)
        self.builder.position_at_end(after)

    def count(self, length: Callable[[], Any], body: Callable[[Any], object]) -> None:
        """Writes a loop over `range(length())`. The length is read before each round, as a list's is."""
        counter = self.on_stack(WORD)
        self.builder.store(WORD(0), counter)

        def step() -> None:
            index = self.builder.load(counter)
            self.builder.store(self.builder.add(index, WORD(1), flags=["nsw"]), counter)
            body(index)

        self.repeat(lambda: self.compare(self.builder.load(counter), "<", length()), step)

    # Unions and tuples

    def split(self, value: Value, body: Callable[[Value], Value | None]) -> Value:
        """Writes `body` once for each type that a value may have, and branches to the right one."""
        if not isinstance(value.type, Union):
            return body(value) or NO_VALUE

        def from_member(number: int) -> Value | None:
            if number == len(value.type.members) - 1:
                return body(self._member(value, number))
            this = lambda: body(self._member(value, number))  # noqa: E731
            return self.branch(self._holds(value, number), this, partial(from_member, number + 1))

        if not value.type.members:
            self.give_up("a value is read before it is set")
        return from_member(0) or NO_VALUE

    def _holds(self, union: Value, number: int) -> Any:
        """Whether a union holds this member, given that it holds no earlier one.

        Text is never tested for in a union of one word, since it is always the last member.
        """
        if not union.type.is_word:
            return self.compare(self.builder.extract_value(union.llvm, 0), "==", number)
        if union.type.members[number].cls is int:
            return self.compare(union.llvm, ">", symbols.LAST)
        return self.compare(union.llvm, "==", symbols.NONE)

    def _member(self, union: Value, number: int) -> Value:
        member = union.type.members[number]
        if union.type.is_word:
            return self.typed(member, union.llvm)
        field = 1 + union.type.payloads.index(member.llvm)
        return self.typed(member, self.builder.extract_value(union.llvm, field))

    def typed(self, kind: Type, llvm: Any) -> Value:
        if not kind.members:
            self.give_up("a value is read before it is set")
        return known(kind.item) if isinstance(kind, Known) else Value(kind, llvm)

    def convert(self, value: Value, kind: Type) -> Value:
        """Converts a value to a type that is its own or wider, such as a union that includes it."""
        if isinstance(value.type, Inlined):
            self.give_up("keeping a generator, an iterator or a nested function for later is not compiled")
        if value.type.key == kind.key:
            return value
        if isinstance(value.type, Union):
            if value.type.is_word and isinstance(kind, Union) and kind.is_word:
                return Value(kind, value.llvm)
            return self.split(value, lambda member: self.convert(member, kind))
        if isinstance(kind, Union):
            number = [member.family for member in kind.members].index(value.type.family)
            value = self.convert(value, kind.members[number])
            if kind.is_word:
                return Value(kind, self.as_word(value))
            tagged = self.builder.insert_value(kind.llvm(None), WORD(number), 0)
            field = 1 + kind.payloads.index(value.type.llvm)
            return Value(kind, self.builder.insert_value(tagged, value.llvm, field))
        if isinstance(kind, Struct):
            return self.struct(list(map(self.convert, self.parts(value), kind.parts)), kind.cls, type(kind))
        return Value(kind, value.llvm)

    def as_word(self, value: Value) -> Any:
        """The word for None, a string or an integer, in a place that may hold any of the three."""
        if value.type.cls is type(None):
            return WORD(symbols.NONE)
        if value.type.cls is not str:
            self.require(self.compare(value.llvm, ">", symbols.LAST), "an integer outgrows 63 bits")
        return value.llvm

    def struct(self, parts: Sequence[Value], cls: type = tuple, form: type[Struct] = Tuple) -> Value:
        parts = [self.convert(part, part.type) for part in parts]
        kind = form(cls, tuple(part.type for part in parts))
        made = kind.llvm(None)
        for number, part in enumerate(parts):
            made = self.builder.insert_value(made, part.llvm, number)
        made.parts = parts  # so that constants among them stay known
        return Value(kind, made)

    def parts(self, struct: Value) -> list[Value]:
        if hasattr(struct.llvm, "parts"):
            return list(struct.llvm.parts)
        kinds = enumerate(struct.type.parts)
        return [self.typed(kind, self.builder.extract_value(struct.llvm, number)) for number, kind in kinds]

    # Memory

    def on_stack(self, llvm: Any) -> Any:
        """Room for a variable. It goes in the function's first block, where LLVM can make it a register."""
        builder = ir.IRBuilder()
        builder.position_at_start(self.builder.function.entry_basic_block)
        return builder.alloca(llvm)

    def bytes_on_stack(self, size: int) -> Any:
        return self.builder.bitcast(self.on_stack(ir.ArrayType(WORD, -(-size // 8))), POINTER)

    def allocate(self, size: Any) -> Any:
        """Takes `size` bytes from the arena: the memory that lasts until the compiled call ends."""
        self.allocates, builder = True, self.builder
        free, end = (self.load(builder.bitcast(self.arena, POINTER), POINTER, "arena", at) for at in (0, 8))
        left = builder.sub(builder.ptrtoint(end, WORD), builder.ptrtoint(free, WORD))
        self.require(builder.icmp_unsigned("<=", size, left), WORD(OUT_OF_ROOM))
        whole_words = builder.and_(builder.add(size, WORD(7)), WORD(-8))
        self.store(self.offset(free, whole_words), builder.bitcast(self.arena, POINTER), "arena")
        return free

    def offset(self, pointer: Any, by: Any, times: Any = 1) -> Any:
        by, times = (WORD(x) if isinstance(x, int) else x for x in (by, times))
        return self.builder.gep(pointer, [self.builder.mul(by, times)], inbounds=True)

    def load(self, pointer: Any, llvm: Any, region: str, at: int = 0) -> Any:
        """Reads memory in a named region. Regions never overlap, so LLVM can keep values in registers."""
        typed = self.builder.bitcast(self.offset(pointer, at) if at else pointer, llvm.as_pointer())
        return self._in_region(self.builder.load(typed), region)

    def store(self, llvm: Any, pointer: Any, region: str, at: int = 0) -> None:
        typed = self.builder.bitcast(self.offset(pointer, at) if at else pointer, llvm.type.as_pointer())
        self._in_region(self.builder.store(llvm, typed), region)

    def _in_region(self, access: Any, region: str) -> Any:
        key = "region", region
        if key not in self.globals:
            node = self.module.add_metadata([region, self.module.add_metadata(["users' code"]), WORD(0)])
            self.globals[key] = self.module.add_metadata([node, node, WORD(0)])
        access.set_metadata("tbaa", self.globals[key])
        return access

    def copy_bytes(self, into: Any, source: Any, size: Any) -> None:
        copy = self.module.declare_intrinsic("llvm.memmove", [POINTER, POINTER, WORD])
        self.builder.call(copy, [into, source, size, BIT(0)])

    def outside(self, name: str, returns: Any, *arguments: Any) -> Any:
        """Calls one of LLVM's intrinsics, or a function of the C library."""
        if name not in self.module.globals:
            signature = ir.FunctionType(returns, [argument.type for argument in arguments])
            declared = ir.Function(self.module, signature, name)
            if not name.startswith("llvm."):
                declared.attributes.add("nobuiltin")  # LLVM's own version might round differently
        return self.builder.call(self.module.globals[name], arguments)
