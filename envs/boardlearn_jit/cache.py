"""Numba's cache of machine code, made to notice every edit and to mend itself.

Numba looks only at a function's own file, so we hash all the source that can go into a kernel. Whatever goes
wrong with the cache costs only a compile.
"""

import ast
import contextlib
import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps

PACKAGES = "boardlearn", "boardlearn_envs", "boardlearn_jit"


@functools.cache
def source_hash(module: str) -> str:
    """A hash of a module's source, and of each module of the project that it imports, even indirectly."""
    digest, modules = hashlib.sha256(), [module]
    for name in modules:
        source, imports = _read(name)
        digest.update(source)
        modules += [imported for imported in imports if imported not in modules]
    return digest.hexdigest()


@functools.cache
def _file(module: str) -> Path | None:
    """The source of one of the project's modules, found without importing it."""
    package, *below = module.split(".")
    if package not in PACKAGES:
        return None
    path = Path(sys.modules[package].__path__[0], *below)
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


@functools.cache
def _read(module: str) -> tuple[bytes, list[str]]:
    file = _file(module)
    assert file, f"{module} has no source"
    source = file.read_bytes()
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    # The imports come before the first definition, so only that much is parsed.
    head = re.split(rb"^(?:def |class |@)", source, maxsplit=1, flags=re.MULTILINE)[0]
    return source, list(dict.fromkeys(filter(_file, _imports(ast.parse(head), package))))


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """The modules imported outside functions, which are those that a kernel's globals can come from."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            submodule = f"{origin}.{alias.name}"
            yield submodule if _file(submodule) else origin
    elif not isinstance(node, ast.FunctionDef | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package)


class _CheckedFiles(IndexDataCacheFile):
    """Stores machine code with its key and a checksum, and loads it only if both match.

    Damaged code would crash the process. So would code for another signature, which can be there when two
    processes save under the same file name.
    """

    def save(self, key: Any, data: Any) -> None:
        content = dumps((key, data))
        super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # unpickling damaged bytes can raise anything
            checksum, content = super().load(key)
            if checksum == hashlib.sha256(content).digest():
                saved_key, data = pickle.loads(content)
                return data if saved_key == key else None
        return None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:
            return {}


class MendingCache(FunctionCache):
    """A cache that recompiles on any fault. The function's name must differ in each version of it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, source_stamp=None)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Loads machine code without Numba's first step, which imports all that only compiling needs."""
        with contextlib.suppress(OSError):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # the disk is full, or the folder has gone
            super().save_overload(signature, data)
