"""How Python becomes machine code here. All that depends on Numba's inner workings is in this folder."""

from boardlearn_jit.calls import Interface
from boardlearn_jit.instructions import address_of, prefetch, reinterpret, select, stack_space, words_at
from boardlearn_jit.kernels import inline, is_in_project, is_ours, kernel, recursive
from boardlearn_jit.structs import by_address, struct_type
from boardlearn_jit.users import CompileError, UserCodeError, linkable

__all__ = [
    "CompileError",
    "Interface",
    "UserCodeError",
    "address_of",
    "by_address",
    "inline",
    "is_in_project",
    "is_ours",
    "kernel",
    "linkable",
    "prefetch",
    "recursive",
    "reinterpret",
    "select",
    "stack_space",
    "struct_type",
    "words_at",
]
