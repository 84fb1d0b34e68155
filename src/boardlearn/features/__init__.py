"""The built-in feature sets. A game's first is its default."""

from boardlearn.features import checkers
from boardlearn.features.base import Features
from boardlearn.user_code import load_object, names_code
from boardlearn_envs import Game

BUILT_IN = [checkers.SIX]


def built_in_features(game: Game) -> list[Features]:
    return [features for features in BUILT_IN if features.game is game]


def is_built_in(features: Features) -> bool:
    return features in BUILT_IN


def features_for(game: Game, features: Features | str | None = None) -> Features:
    """A game's feature set: the one given or named, or else its default."""
    if isinstance(features, str) and names_code(features):
        features = load_object(features, Features)
    if isinstance(features, Features):
        if features.game.name != game.name:
            raise ValueError(f"The features {features.name} are for {features.game.name}, not {game.name}.")
        return features
    known = built_in_features(game)
    for candidate in known:
        if features in (None, candidate.name):
            return candidate
    choices = ", ".join(candidate.name for candidate in known)
    raise ValueError(f"{game.name} has no features called {features!r}. Choose {choices} or file.py:name.")


__all__ = ["Features", "built_in_features", "features_for", "is_built_in"]
