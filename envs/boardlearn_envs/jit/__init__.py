"""How Python becomes machine code here. All that depends on Numba's inner workings is in this folder."""

from boardlearn_envs.jit.calls import Interface
from boardlearn_envs.jit.instructions import (
    address_of,
    prefetch,
    references,
    reinterpret,
    select,
    stack_space,
    words_at,
)
from boardlearn_envs.jit.kernels import inline, is_in_project, is_ours, kernel, recursive
from boardlearn_envs.jit.users import CompileError, UserCodeError, linkable

__all__ = [
    "CompileError",
    "Interface",
    "UserCodeError",
    "address_of",
    "inline",
    "is_in_project",
    "is_ours",
    "kernel",
    "linkable",
    "prefetch",
    "recursive",
    "references",
    "reinterpret",
    "select",
    "stack_space",
    "words_at",
]
