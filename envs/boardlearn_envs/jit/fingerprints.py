"""A hash of all the source that can go into a kernel. Numba looks only at a function's own file."""

import ast
import functools
import hashlib
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

PACKAGES = "boardlearn", "boardlearn_envs"


@functools.cache
def fingerprint(module: str) -> str:
    """A hash of a module's source and that of all the project's modules that it imports, at any remove."""
    digest, modules = hashlib.sha256(), [module]
    for name in modules:
        source, imports = _read(name)
        digest.update(source)
        modules += [imported for imported in imports if imported not in modules]
    return digest.hexdigest()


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
    source, package = file.read_bytes(), module if file.stem == "__init__" else module.rpartition(".")[0]
    return source, list(dict.fromkeys(filter(_file, _imports(ast.parse(source), package))))


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """The modules imported outside functions, which are those that a kernel's globals can come from."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        yield from (name if _file(name := f"{origin}.{alias.name}") else origin for alias in node.names)
    elif not isinstance(node, ast.FunctionDef | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package)
