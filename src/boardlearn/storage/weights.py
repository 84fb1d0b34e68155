"""The weights file: a Ṽ, and what it is a Ṽ of."""

import functools
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from boardlearn.storage.archive import About, read_archive, write_archive
from boardlearn.user_code import game_for, names_code
from boardlearn.value.catalogue import Features, features_for, is_built_in
from boardlearn.value.function import Value
from boardlearn_envs import GAMES, Game

FORMAT = "boardlearn weights"
WEIGHTS_FILE = "weights.npz"


class _About(About):
    game: str
    game_is_built_in: bool
    features: str
    features_are_built_in: bool
    layout: list[str]
    """What the weights stand for, so that they are never read with other features."""
    settings: dict[str, Any]


def save(value: Value, path: str | PathLike[str], settings: Mapping[str, object] | None = None) -> None:
    """Writes a weights file, atomically. `settings` record how the weights were made."""
    about = _About(
        format=FORMAT,
        game=value.game.name,
        game_is_built_in=GAMES.get(value.game.name) is value.game,
        features=value.features.name,
        features_are_built_in=is_built_in(value.features),
        layout=value.features.layout,
        settings=dict(settings or {}),
    )
    write_archive(Path(path), about, {"weights": value.weights}, compress=True)


def load(
    path: str | PathLike[str], *, game: Game | str | None = None, features: Features | str | None = None
) -> Value:
    """Reads a weights file or a run's folder.

    A file never chooses code to run: weights for a user's own game or features need those given again.
    """
    path = Path(path)
    if path.is_dir():
        if not (path / WEIGHTS_FILE).exists():
            raise ValueError(f"The folder {path} holds no {WEIGHTS_FILE}.")
        path /= WEIGHTS_FILE
    about, arrays = read_archive(path, _About, FORMAT)
    chosen = _features(path, about, _game(path, about, game), features)
    if chosen.layout != about.layout:
        had, have = (", ".join(layout) for layout in (about.layout, chosen.layout))
        raise ValueError(f"{path} holds weights for other features ({had}), not for these ({have}).")
    try:
        return Value(chosen, arrays.get("weights", []))
    except ValueError as error:
        raise ValueError(f"{path} is damaged. {error}") from error


@functools.cache
def pretrained(game: Game) -> Value | None:
    """The best weights that ship with the package."""
    return (
        load(Path(__file__).parent.with_name("pretrained") / f"{game.name}.npz")
        if game in GAMES.values()
        else None
    )


def _game(path: Path, about: _About, game: Game | str | None) -> Game:
    if game is None:
        if not about.game_is_built_in:
            raise ValueError(
                f"{path} holds weights for {about.game}, a game from someone's own code. "
                "Name that code again: --game file.py:name, or game= in Python."
            )
        if about.game not in GAMES:
            raise ValueError(f"{path} holds weights for {about.game!r}, which this boardlearn does not have.")
        return GAMES[about.game]
    game = game_for(game)
    if game.name != about.game:
        raise ValueError(f"{path} holds weights for {about.game}, not for {game.name}.")
    return game


def _features(path: Path, about: _About, game: Game, features: Features | str | None) -> Features:
    if about.features_are_built_in:
        if names_code(about.features):
            raise ValueError(f"{path} is damaged: {about.features!r} is no built-in feature set.")
        try:
            return features_for(game, about.features)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
    if features is None:
        raise ValueError(
            f"{path} holds weights for features from someone's own code. "
            "Name that code again: --features file.py:name, or features= in Python."
        )
    return features_for(game, features)
