"""Finding the game or the features that a user names, in their own file too."""

import functools
import hashlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from boardlearn_envs import GAMES, Game, check_game

T = TypeVar("T")

MODULE_PREFIX = "users_file_"


def game_for(game: Game | str) -> Game:
    """A game, from itself, its name or `file.py:name`."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str):
        raise TypeError(f"Expected a game, such as boardlearn_envs.checkers, not {game!r}.")
    if names_code(game):
        check_game(loaded := load_object(game, Game))
        return loaded
    if (name := game.lower().replace("_", "-")) not in GAMES:
        raise ValueError(f"There is no game called {game!r}. Choose {', '.join(GAMES)} or file.py:name.")
    return GAMES[name]


def names_code(text: str) -> bool:
    return ".py:" in text or text.endswith(".py")


def load_object(reference: str, kind: type[T]) -> T:
    """Runs the file in `file.py:name`, once, and gives what it calls by that name."""
    stem, _, name = reference.rpartition(".py")
    path, name = Path(f"{stem}.py"), name.removeprefix(":")
    candidates = {key: item for key, item in vars(_run(path.resolve())).items() if isinstance(item, kind)}
    if name not in candidates:
        hint = f"Try {' or '.join(f'{path}:{key}' for key in candidates)}." if candidates else "It has none."
        raise ValueError(f"{reference} must name a {kind.__name__} in {path}. {hint}")
    return candidates[name]


@functools.cache
def _run(path: Path) -> ModuleType:
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    # The module's name must not hide another, whatever the file is called.
    name = f"{MODULE_PREFIX}{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        raise ValueError(f"{path}, line {line}: {type(error).__name__}: {error}") from error
    return module
