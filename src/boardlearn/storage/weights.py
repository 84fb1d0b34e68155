"""The weights file: a Ṽ's weights, and the game and features that they are for."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boardlearn.learners.convolutional_network import CHANNELS
from boardlearn.storage.archive import About, read_archive, write_archive
from boardlearn.storage.earlier_games import digest_in, findings_behind
from boardlearn.storage.migrations import upgraded
from boardlearn.user_code import game_for, names_code
from boardlearn.value.catalogue import (
    Offered,
    features_for,
    is_built_in,
    offered_features,
    origin_of_set,
    source_of,
    with_findings,
)
from boardlearn.value.features import Features
from boardlearn.value.finding.findings import Findings
from boardlearn.value.function import Value
from boardlearn.value.models import Convolutional, Neural
from boardlearn.value.sets.cells import CellFeatures
from boardlearn_envs import GAMES, Game, GameLike
from boardlearn_envs.core.naming import is_known_by_name

FORMAT = "boardlearn weights"
WEIGHTS_FILE = "weights.npz"


class AmbiguousFeaturesError(ValueError):
    """Several of the features given could be those of a weights file."""

    def __init__(self, path: Path, fitting: Sequence[Features]) -> None:
        names = []
        for features in fitting:
            source = source_of(features)
            names.append(f"{source[0]}:{source[1]}" if source else repr(features))
        super().__init__(
            f"{path} fits {' and '.join(names)} alike, and none lies nearer to it. Give "
            "only the one that it learned on, or move that file and the weights to a folder of their own."
        )
        self.game = fitting[0].game


class AboutValue(About, kw_only=True):
    """What a file must say, beside the weights, for a Ṽ to be made from it."""

    settings: dict[str, Any]
    hidden: int = 0
    deep: bool = False
    channels: int = 0
    quiet_only: bool | None = None
    """None in format 1, where it is worked out from the settings."""
    most_points: int = 1
    findings: Findings | None = None
    """For a user's game, the findings that the features were built from. Formats 1 to 3 have none."""

    @staticmethod
    def fields_of(value: Value) -> dict[str, Any]:
        model = value.model
        shape = {"hidden": model.hidden, "deep": model.deep} if isinstance(model, Neural) else {}
        if isinstance(model, Convolutional):
            shape["channels"] = model.channels
        origin = origin_of_set(value.features)
        findings = origin.findings if origin else None
        return shape | {
            "quiet_only": value.quiet_only,
            "most_points": value.most_points,
            "findings": findings,
        }

    def value(self, features: Features, weights: NDArray[Any]) -> Value:
        quiet_only = upgraded(self.settings).get("quiet_only") if self.quiet_only is None else self.quiet_only
        model: Any = weights
        if self.channels in CHANNELS and isinstance(features, CellFeatures):
            model = Convolutional(weights.astype(np.float32), self.channels, features.grid)
        elif self.hidden > 0:
            model = Neural(weights.astype(np.float32), self.hidden, self.deep)
        return Value(features, model, quiet_only=bool(quiet_only), most_points=self.most_points)


class _About(AboutValue, kw_only=True):
    game: str
    game_is_built_in: bool
    features: str
    features_are_built_in: bool
    layout: list[str]
    """What the weights stand for, in words."""
    game_digest: str | None = None
    fingerprint: list[str] | None = None
    """With `game_digest`, recognises a user's features and game by what they compute. Not in format 1."""

    def is_of(self, game: Game) -> bool:
        if self.game_digest:
            return digest_in(self.version, game) == self.game_digest
        if self.game_is_built_in and self.game in GAMES:
            return game.has_rules_of(GAMES[self.game])
        return game.name == self.game

    def as_learned_on(self, game: Game, wanted: Features | str) -> Features:
        """The `wanted` features, built from the findings about the game that these weights learned with."""
        findings = self.findings
        if self.version <= 3 and self.fingerprint:
            findings = findings_behind(features_for(game, wanted), self.layout, self.fingerprint)
        return with_findings(game, wanted, findings)

    def is_for(self, features: Features) -> bool:
        return (
            features.fingerprint == self.fingerprint if self.fingerprint else features.layout == self.layout
        )


def save(value: Value, path: str | PathLike[str], settings: Mapping[str, object] | None = None) -> None:
    """Writes a weights file, atomically. `settings` record how the weights were made."""
    game, features = value.game, value.features
    own_game, own_features = not game.is_built_in, not is_built_in(features)
    about = _About(
        format=FORMAT,
        game=game.name,
        game_is_built_in=not own_game,
        features=features.name,
        features_are_built_in=not own_features,
        layout=features.layout,
        game_digest=game.probe.digest if own_game else None,
        fingerprint=features.fingerprint if own_game or own_features else None,
        settings=dict(settings or {}),
        **AboutValue.fields_of(value),
    )
    write_archive(Path(path), about, {"weights": value.weights}, compress=True)


def load(path: str | PathLike[str], *, game: GameLike | None = None, features: Offered = None) -> Value:
    """Reads a weights file or a run's folder.

    A file never chooses code to run: weights for a user's own game or features need those given again.
    Of several feature sets, it takes the one that computes what the weights learned on. If more than one
    does, it takes the one whose source file lies nearest to the weights file.
    """
    path = Path(path)
    if path.is_dir():
        path /= WEIGHTS_FILE
        if not path.exists():
            raise ValueError(f"The folder {path.parent} holds no {WEIGHTS_FILE}.")
    about, arrays = read_archive(path, _About, FORMAT)
    chosen = _matching(path, about, _candidates(path, about, _game(path, about, game), features))
    try:
        return about.value(chosen, arrays.get("weights", np.zeros(0)))
    except ValueError as error:
        raise ValueError(f"{path} is damaged. {error}") from error


def about_weights(path: Path) -> _About:
    return read_archive(path, _About, FORMAT)[0]


@functools.cache
def pretrained(game: Game) -> Value | None:
    """The best weights that ship with the package."""
    path = Path(__file__).parent.with_name("pretrained") / f"{game.name}.npz"
    return load(path) if game.is_built_in and path.exists() else None


def _game(path: Path, about: _About, given: GameLike | None) -> Game:
    built_in = GAMES.get(about.game) if about.game_is_built_in else None
    if given is None and built_in:
        return built_in
    if given is None and about.game_is_built_in:
        raise ValueError(f"{path} holds weights for {about.game!r}, which this boardlearn does not have.")
    if given is None and is_known_by_name(about.game):
        given = about.game
    game = None if given is None else game_for(given)
    if game and about.is_of(game):
        return built_in if built_in and about.features_are_built_in else game
    if game is None or (game.is_built_in and not about.game_is_built_in):
        raise ValueError(
            f"{path} holds weights for {about.game}, a game from someone's own code. "
            "Name that code again: --game file.py:name, or game= in Python."
        )
    if game.name != about.game:
        raise ValueError(f"{path} holds weights for {about.game}, not for {game.name}.")
    raise ValueError(f"{path} holds weights for other rules than those that this {game.name} has.")


def _candidates(path: Path, about: _About, game: Game, features: Offered) -> Sequence[Features]:
    if about.features_are_built_in:
        if names_code(about.features):
            raise ValueError(f"{path} is damaged: {about.features!r} is no built-in feature set.")
        try:
            return [about.as_learned_on(game, about.features)]
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
    if not (offered := offered_features(game, features)):
        raise ValueError(
            f"{path} holds weights for features from someone's own code. "
            "Name that code again: --features file.py:name, or features= in Python."
        )
    return [about.as_learned_on(game, one) for one in offered]


def _matching(path: Path, about: _About, candidates: Sequence[Features]) -> Features:
    """The candidate that the weights were learned on.

    Features that agree on the probe boards may still differ, so those nearest to the weights file come first.
    """
    rank = {features: (nearness(path, features), features.layout == about.layout) for features in candidates}
    candidates = sorted(candidates, key=rank.__getitem__, reverse=True)
    for _, equals in itertools.groupby(candidates, rank.__getitem__):
        fitting = list(filter(about.is_for, equals))
        if len(fitting) > 1:
            raise AmbiguousFeaturesError(path, fitting)
        if fitting:
            return fitting[0]
    named_alike = [features for features in candidates if features.layout == about.layout]
    if about.fingerprint and named_alike:
        hashes = zip(named_alike[0].names, named_alike[0].fingerprint, about.fingerprint, strict=False)
        changed = ", ".join(name for name, now, then in hashes if now != then)
        raise ValueError(
            f"{path} holds weights for features that computed something else than these do ({changed}). "
            "Give the code that it learned on, or train again."
        )
    have = " or ".join(f"({', '.join(features.layout)})" for features in candidates)
    raise ValueError(
        f"{path} holds weights for other features ({', '.join(about.layout)}), not for these {have}. "
        "Name the code that it learned on too: --features can be repeated."
    )


def nearness(weights: Path, code: Features | Path) -> tuple[int, bool, bool]:
    """How near a file of features lies to a weights file, as a key that is larger for a nearer one.

    The key begins with the depth of the deepest folder that holds both. A tie goes to a file or folder with
    the weights' name, as ann.py has for ann.npz or runs/ann, and then to a file directly in that folder.
    """
    if isinstance(code, Path):
        file = code.resolve()
    elif source := source_of(code):
        file = source[0]
    else:
        return 0, False, False
    if weights.is_dir():
        weights /= WEIGHTS_FILE
    folder = weights.parent.resolve()
    name = folder.name if weights.name == WEIGHTS_FILE else weights.stem
    depth = max((len(above.parts) for above in file.parents if folder.is_relative_to(above)), default=0)
    below = file.with_suffix("").parts[depth:]
    return depth, name in below, len(below) == 1
