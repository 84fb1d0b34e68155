"""Loading the game, features or player that a user names, including as `file.py:name`."""

import atexit
import gc
import io
import traceback
from contextlib import suppress
from inspect import isfunction
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from boardlearn.user_imports import Script
from boardlearn_envs import Game, GameLike, check_game
from boardlearn_envs.core.naming import game_named

_LOADED: dict[Path, Script] = {}


def game_for(game: GameLike) -> Game:
    """The Game for any way of giving one: a Game, a user's class or object, a name, or `file.py:name`."""
    if isinstance(game, str) and names_code(game):
        loaded = game_named(load_object(game, Game))
        check_game(loaded)
        return loaded
    return game_named(game, otherwise="file.py:name")


def names_code(text: str) -> bool:
    """Whether the text names a Python file, as `file.py:name` does."""
    return ".py:" in text or text.endswith(".py")


def file_in(reference: str) -> Path:
    """The file in `file.py:name`."""
    return Path(f"{reference.rpartition('.py')[0]}.py")


def load_object(reference: str, kind: Any) -> Any:
    """The `kind` of object that `file.py:name` names. A file is run again only if it has changed."""
    path, name = file_in(reference), reference.rpartition(".py")[2].removeprefix(":")
    module = _module_of(path.resolve())
    candidates = {
        key: item
        for key, item in vars(module).items()
        # NumPy and its arrays have a choose() too, and are no players.
        if (not isinstance(item, type | ModuleType | np.ndarray) and isinstance(item, kind))
        or (kind is Game and (_describes_a_game(item) or (key == name and isinstance(item, type))))
    }
    if name not in candidates:
        imported = {k for k, x in candidates.items() if isfunction(x) and x.__module__ != module.__name__}
        own = [key for key in candidates if key not in imported]
        hint = f"Try {' or '.join(f'{path}:{key}' for key in own)}." if own else "It has none."
        raise ValueError(f"{reference} must name a {getattr(kind, '__name__', 'player')} in {path}. {hint}")
    return candidates[name]


def _describes_a_game(item: object) -> bool:
    from boardlearn_envs.objects.classes import referee_for

    return referee_for(item) is not None


def origin_of(item: object) -> tuple[Path, str] | None:
    """The file and the name under which `load_object` finds this."""
    for path, loaded in list(_LOADED.items()):
        for name, candidate in vars(loaded.module).items():
            if candidate is item:
                return path, name
    return None


def sources_of(reference: str) -> list[bytes]:
    """The source of a file that has been loaded, and of the user's other modules that it imported."""
    return list(_LOADED[file_in(reference).resolve()].sources.values())


def users_fault(error: BaseException) -> str | None:
    """The error's message with its file and line, or None if it did not pass through a user's file."""
    return _with_file_and_line(error, {file for loaded in _LOADED.values() for file in loaded.sources})


def _with_file_and_line(error: BaseException, files: set[Path]) -> str | None:
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename) in files:
            return f"{frame.filename}, line {frame.lineno}: {type(error).__name__}: {error}"
    return None


def _flush_files() -> None:
    """Flushes files that a user's code left open. At exit, Python may close one before writing its buffer."""
    for item in gc.get_objects():
        if issubclass(type(item), io.BufferedIOBase | io.TextIOBase):
            with suppress(OSError, ValueError):
                item.flush()


def _module_of(path: Path) -> ModuleType:
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    sources = dict(_LOADED[path].sources) if path in _LOADED else {}
    if sources and all(file.is_file() and file.read_bytes() == text for file, text in sources.items()):
        return _LOADED[path].module
    script = Script(path)
    atexit.unregister(_flush_files)
    atexit.register(_flush_files)
    try:
        script.run()
    except (Exception, SystemExit) as error:
        unparsed = f"{path}, line {getattr(error, 'lineno', 1)}: {type(error).__name__}: {error}"
        raise ValueError(_with_file_and_line(error, {path}) or unparsed) from error
    _LOADED[path] = script
    return script.module
