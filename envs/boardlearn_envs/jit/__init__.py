"""How Python becomes machine code here. All that depends on Numba's inner workings is in this folder."""

from boardlearn_envs.jit.calls import Interface
from boardlearn_envs.jit.instructions import (
    address_of,
    prefetch,
    reinterpret,
    select,
    stack_space,
    words_at,
)
from boardlearn_envs.jit.kernels import inline, is_in_project, is_ours, kernel, recursive
from boardlearn_envs.jit.structs import by_address, struct_type
from boardlearn_envs.jit.users import CompileError, UserCodeError, linkable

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
