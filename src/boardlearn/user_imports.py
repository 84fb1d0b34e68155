"""Keeping the imports of each user's file apart from those of every other.

A file's *neighbours* are the user's other modules that it imports. Only installed libraries are shared.
Python keeps one sys.path and one sys.modules, so two students' `utils` would be one module. Here each file
has its own path and its own modules. These replace the program's while the file runs, and again whenever
its code imports something later.
"""

import builtins
import hashlib
import importlib.util
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from boardlearn_jit.cache import PACKAGES

_INSTALLED = {"site-packages", "dist-packages"}
_LOCK = threading.RLock()
_in_force: "Script | None" = None


class Script:
    """A user's file with what it imports, as if it were the only script that Python ran."""

    def __init__(self, file: Path) -> None:
        self.file = file
        name = f"users_file_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"  # hides no other module
        self.module = ModuleType(name)
        self.module.__file__ = str(file)
        self.sources: dict[Path, bytes] = {}
        """The file, and the neighbours that it has imported, as they were."""
        no_libraries = {Path.cwd(), file.parent}
        if main := getattr(sys.modules["__main__"], "__file__", None):
            no_libraries.add(Path(main).resolve().parent)
        with _using(None):
            self._libraries = [entry for entry in sys.path if Path(entry).resolve() not in no_libraries]
        self._path = [str(file.parent), *self._libraries]
        self._names: set[str] = set()  # of its own top-level modules
        self._modules: dict[str, ModuleType] = {}
        self._imported: dict[object, Any] = {}
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._stand_ins = {
            "sys": _stand_in(sys, path=self._path),
            "importlib": _stand_in(importlib, import_module=_ImportModule(self), __import__=self._import),
        }
        self._runner: int | None = None

    def run(self) -> None:
        """Runs the file, and leaves none of the user's code in sys.modules.

        So an edited neighbour is read again, and Dask sends the code and not only its name.
        """
        importlib.invalidate_caches()
        with _using(self):
            sys.modules[self.module.__name__], self._runner = self.module, threading.get_ident()
            try:
                self._execute(self.module)
            finally:
                self._runner = None
                del sys.modules[self.module.__name__]

    def _execute(self, module: ModuleType) -> None:
        """Runs a module from its source, since Python's bytecode cache misses an edit within one second."""
        file = Path(str(module.__file__))
        self.sources[file] = file.read_bytes()
        vars(module)["__builtins__"] = self._builtins  # which is where its import statements look
        exec(compile(self.sources[file], file, "exec", dont_inherit=True), vars(module))

    def find_spec(self, name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        """Finds the user's own modules. Python asks this first while the file's imports are in force."""
        spec = None
        if path is None and (spec := self._neighbour(name)):
            self._names.add(name)
        elif name.partition(".")[0] in self._names:
            spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            vars(spec.loader)["exec_module"] = self._execute
        return spec

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        package = (globals or {}).get("__package__") if level else None
        key = name, package, level, tuple(fromlist or ())
        return self.once(key, package or name, lambda: __import__(name, globals, {}, fromlist or (), level))

    def once(self, key: object, name: str, load: Callable[[], ModuleType]) -> Any:
        """Imports by `load()` and caches the result, since an import in a feature runs on every board."""
        if key not in self._imported:
            if self._runner in (None, threading.get_ident()):
                module = self._load(name.partition(".")[0], load)
            else:
                module = load()  # the running file may be waiting for this thread, and holds the lock
            self._imported[key] = self._stand_ins.get(getattr(module, "__name__", ""), module)
        return self._imported[key]

    def _load(self, top: str, load: Callable[[], ModuleType]) -> ModuleType:
        # A library is imported among the program's modules, so that no neighbour becomes a part of it.
        with _using(None):
            if top not in self._names and not self._neighbour(top):
                sys.path += [entry for entry in self._path if is_installed(entry) and entry not in sys.path]
                return load()
            self._names.add(top)
            with _using(self):
                return load()

    def _neighbour(self, name: str) -> ModuleSpec | None:
        """The top-level module of this name, if it is the user's own."""
        if name in PACKAGES or BuiltinImporter.find_spec(name) or FrozenImporter.find_spec(name):
            return None
        spec = PathFinder.find_spec(name, self._path)
        if spec is None or (spec.origin == str(self.file) and PathFinder.find_spec(name, self._libraries)):
            return None  # a player in random.py may still import random
        place = spec.origin or next(iter(spec.submodule_search_locations or ()))
        return spec if self._is_own(Path(place)) else None

    def _is_own(self, place: Path) -> bool:
        """Whether a module is the user's: the nearest folder above it on the path is not one of libraries."""
        entries = {Path(entry).resolve(): entry for entry in self._path}
        folders = (folder.resolve() for folder in place.absolute().parents)
        entry = next((entries[folder] for folder in folders if folder in entries), None)
        return entry is not None and entry not in self._libraries and not is_installed(place)

    def enter(self) -> None:
        """Sets aside the program's path, and its modules that have the names of neighbours."""
        self._hidden, self._programs = _take(self._names), (sys.path, sys.dont_write_bytecode)
        self._shared = set(sys.modules)
        sys.modules.update(self._modules)
        sys.path, sys.dont_write_bytecode = self._path, True  # no stale cache of a module made by hand
        sys.meta_path.insert(0, self)

    def leave(self) -> None:
        """Undoes `enter`, and keeps this file's path and modules for the next time."""
        sys.meta_path.remove(self)
        self._path[:] = sys.path
        sys.path, sys.dont_write_bytecode = self._programs
        for name in sys.modules.keys() - self._shared - self._names:
            if "." not in name:
                self._adopt(name)
        self._modules = _take(self._names)
        sys.modules.update(self._hidden)
        for module in self._modules.values():
            if type(module) is ModuleType:
                module.__class__ = _Neighbour

    def _adopt(self, name: str) -> None:
        """Counts a module as a neighbour if the user's code loaded it by hand and put it into sys.modules."""
        file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
        if name not in PACKAGES and file.is_file() and file != self.file and self._is_own(file):
            self._names.add(name)
            self.sources.setdefault(file, file.read_bytes())


@contextmanager
def _using(script: Script | None) -> Iterator[None]:
    """Puts a file's imports in force, or with None the program's."""
    with _LOCK:
        before = _in_force
        _switch_to(script)
        try:
            yield
        finally:
            _switch_to(before)


def _switch_to(script: Script | None) -> None:
    global _in_force
    if script is not _in_force:
        if _in_force:
            _in_force.leave()
        _in_force = script
        if script:
            script.enter()


def _take(names: set[str]) -> dict[str, ModuleType]:
    """Takes these top-level modules out of sys.modules, with all their submodules."""
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in names}


def is_installed(place: str | Path) -> bool:
    return not _INSTALLED.isdisjoint(Path(place).parts)


@dataclass(eq=False)
class _ImportModule:
    """`importlib.import_module` as one user's file sees it. It is pickled as Python's own function."""

    script: Script

    def __call__(self, name: str, package: str | None = None) -> Any:
        name = importlib.util.resolve_name(name, package)
        return self.script.once(name, name, lambda: importlib.import_module(name))

    def __reduce__(self) -> Any:
        return getattr, (importlib, "import_module")


class _Neighbour(ModuleType):
    """A user's module that is pickled by value, since on a cluster its name may mean another module."""

    def __reduce__(self) -> Any:
        local = "__builtins__", "__loader__", "__path__", "__spec__"
        return ModuleType, (self.__name__,), {key: x for key, x in vars(self).items() if key not in local}


def _stand_in(module: ModuleType, **own: Any) -> ModuleType:
    """A proxy for a standard module, with the attributes in `own` replaced for one user's file."""

    class StandIn(ModuleType):
        def __getattribute__(self, name: str) -> Any:
            if name == "__reduce_ex__":
                return lambda _: (importlib.import_module, (module.__name__,))
            return own[name] if name in own else getattr(module, name)

        def __setattr__(self, name: str, value: Any) -> None:
            if name == "path":
                own[name][:] = value
            else:
                setattr(module, name, value)

    return StandIn(module.__name__)
