"""Machine code from LLVM's own language, made with Numba's optimiser and linked into its kernels."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from boardlearn_jit.instructions import instruction


class Library:
    """One function's machine code. It takes the address of a float and some words, and returns a word."""

    def __init__(self, name: str, write: Callable[[Callable[[], Any]], Any]) -> None:
        """`write(new_module)` gives the module that defines the function of this name."""
        self.name = name
        with global_compiler_lock:  # which also pauses every `Stopwatch`
            self._library = cpu_target.target_context.codegen().create_library(name)
            module = write(lambda: self._library.create_ir_module(name))
            self._signature = module.globals[name].function_type
            self._library.add_ir_module(module)
            self._library.finalize()
            self.address: int = self._library.get_pointer_to_function(name)

    def for_kernels(self, *, inlined: bool) -> Callable[[tuple[int, ...]], tuple[int, float]]:
        """The function as kernels call it: from a tuple of words to the word and the float that it gives.

        Inlining pays only for a short function, since each kernel must then optimise it again.
        """
        returns, signature = numba.types.Tuple((numba.int64, numba.float64)), self._signature

        @instruction(returns, numba.types.UniTuple(numba.int64, len(signature.args) - 1))
        def call(context: Any, builder: Any, arguments: Any) -> Any:
            result = cgutils.alloca_once(builder, context.get_value_type(numba.float64))
            if inlined:
                context.add_linking_libs([self._library])
                function = cgutils.get_or_insert_function(builder.module, signature, self.name)
            else:
                function = builder.inttoptr(cgutils.intp_t(self.address), signature.as_pointer())
            status = builder.call(function, [result, *cgutils.unpack_tuple(builder, arguments)])
            return context.make_tuple(builder, returns, [status, builder.load(result)])

        return call
