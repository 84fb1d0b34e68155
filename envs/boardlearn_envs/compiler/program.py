"""Compiling one entry point, with all that it calls, into machine code that Python and kernels can call."""

import ctypes
import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from llvmlite import ir

from boardlearn_envs.compiler import library  # noqa: F401 (it fills the table of rules)
from boardlearn_envs.compiler.calls import start
from boardlearn_envs.compiler.code import ARENA, DONE, OUT_OF_ROOM, Code, Unreachable, integer
from boardlearn_envs.compiler.sources import Sources
from boardlearn_envs.compiler.statements import Statements
from boardlearn_envs.compiler.types import DOUBLE, POINTER, WORD, Inference, Value
from boardlearn_jit import CompileError
from boardlearn_jit.libraries import Library

MOST_PASSES = 60
MOST_GIVEN_UP = 0.01  # the share of a trial's calls that machine code may leave to Python
STACK_BYTES, HEAP_BYTES = 1 << 15, 1 << 26  # for lists. If the stack is full, a call reruns on the heap.
Entry = Callable[..., Value]
"""`entry(code, *integers)` writes the call of a user's function, and gives a number."""

_numbers = itertools.count()


class Program:
    """Machine code that takes some integers, and gives a status and a float.

    A status above 0 means that the code gave up, and is the index of the cause in `reasons`.
    """

    def __init__(
        self, entry: Entry, parameters: int, sources: Sources, place: str, *, has_squares: bool = False
    ) -> None:
        """`place` names the user's function, for a message that can name no line of it."""
        self.place = place
        self.name, self._parameters, self.inference = f"users_code_{next(_numbers)}", parameters, Inference()
        try:
            compiled = Library(self.name, partial(self._written, entry, sources, has_squares))
        except Exception as error:  # Python can still run it, whatever went wrong here
            raise CompileError(f"{place} is more than the compiler can follow") from error
        self.for_kernels = compiled.for_kernels
        arguments: list[Any] = [ctypes.POINTER(ctypes.c_double), *[ctypes.c_int64] * parameters]
        self._function = ctypes.CFUNCTYPE(ctypes.c_int64, *arguments)(compiled.address)

    def __call__(self, *arguments: int) -> tuple[int, float]:
        result = ctypes.c_double()
        return self._function(result, *arguments), result.value

    def _written(
        self, entry: Entry, sources: Sources, has_squares: bool, new_module: Callable[[], Any]
    ) -> Any:
        """The program's LLVM module.

        A pass may widen a type that earlier code was written for, so passes are repeated until one widens
        none.
        """
        inference = self.inference
        for inference.passes in range(MOST_PASSES):
            inference.has_changed = False
            code = Statements(new_module(), inference, has_squares, sources)
            body = code.new_function([WORD] * self._parameters)
            room, code.arena, code.depth, *arguments = body.args
            code.builder = start(body)
            try:
                result = code.call(float, entry(code, *map(integer, arguments)))
                code.builder.store(result.llvm, code.builder.bitcast(room, DOUBLE.as_pointer()))
                code.builder.ret(WORD(DONE))
            except Unreachable:
                pass
            except TypeError:  # LLVM's forms may clash in code that was begun for narrower types
                if not inference.has_changed:
                    raise
            if not inference.has_changed:
                code.close_unfinished_blocks()
                self._write_entry(code, body)
                self.reasons = list(code.reasons)
                return code.module
        raise TypeError("the types do not settle")

    def _write_entry(self, code: Code, body: Any) -> None:
        """Writes the entry point, which runs `body` with an arena on the stack, or else on the heap."""
        signature = ir.FunctionType(WORD, [DOUBLE.as_pointer(), *[WORD] * self._parameters])
        entry = ir.Function(code.module, signature, self.name)
        entry.attributes.add("alwaysinline")
        builder = code.builder = start(entry)
        result, *arguments = entry.args

        def attempt(memory: Any, size: int, number: int) -> Any:
            arena = code.on_stack(ARENA)
            for at, pointer in (0, memory), (8, code.offset(memory, size)):
                code.store(pointer, builder.bitcast(arena, POINTER), "arena", at)
            return builder.call(body, [builder.bitcast(result, POINTER), arena, WORD(number), *arguments])

        status = attempt(code.bytes_on_stack(STACK_BYTES), STACK_BYTES, 0)
        if code.allocates:
            with builder.if_then(code.compare(status, "==", OUT_OF_ROOM), likely=False):
                memory = code.outside("malloc", POINTER, WORD(HEAP_BYTES))
                code.require(builder.icmp_unsigned("!=", memory, POINTER(None)), WORD(OUT_OF_ROOM))
                again = attempt(memory, HEAP_BYTES, 1)
                code.outside("free", ir.VoidType(), memory)
                builder.ret(again)
        builder.ret(status)


def require_it_seldom_gives_up(programs: Mapping[Program, Sequence[int]]) -> None:
    """Raises CompileError if a program gave up too often, judging by its statuses in a trial.

    This decides only speed, and never an answer.
    """
    for program, statuses in programs.items():
        reasons = Counter(program.reasons[status] for status in statuses if status != DONE)
        if reasons.total() > MOST_GIVEN_UP * len(statuses):
            reason = reasons.most_common(1)[0][0]
            raise CompileError(str(reason) if reason.node else f"{program.place}: {reason}")
