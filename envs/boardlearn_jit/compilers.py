"""Numba's compiler, with its repeated work cut out, so that a first run starts sooner."""

import functools
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites


class _Overlaid:
    """One of Numba's objects, with some attributes replaced."""

    def __init__(self, original: Any, **replaced: Any) -> None:
        vars(self).update(replaced, _original=original)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


def _remembering(context: Any) -> _Overlaid:
    """A typing context for one function that caches its resolved calls, which Numba would redo each pass."""
    resolved = functools.cache(lambda *call: context.resolve_function_type(*call, {}))

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, types.Function | types.Dispatcher):
            return context.resolve_function_type(function, arguments, keywords)
        return resolved(function, tuple(arguments))

    return _Overlaid(context, resolve_function_type=resolve)


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout
        # Numba would also build an optimiser for each function that the module declares but does not define.
        defined = [function for function in module.functions if not function.is_declaration]
        super()._optimize_functions(_Overlaid(module, functions=defined))


class KernelCompiler(Compiler):
    library = _Library

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = self.library(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()
        self.state.typingctx = _remembering(self.state.typingctx)

    def define_pipelines(self) -> Any:
        pipelines = super().define_pipelines()
        for pipeline in pipelines:  # NopythonRewrites is for array expressions, which no kernel has.
            pipeline.passes = [step for step in pipeline.passes if step[0] is not NopythonRewrites]
        return pipelines


class _Fragment(_Library):
    def _optimize_final_module(self) -> None:
        """Skipped, since each kernel that calls this function optimises it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class FragmentCompiler(KernelCompiler):
    """Compiles a function that only kernels call. Each of them optimises it and makes its machine code."""

    library = _Fragment

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # Numba uses the executable only to identify this function, so any unique object will do.
        self.state.targetctx = self.state.targetctx.subtarget(get_executable=lambda *_: object())
