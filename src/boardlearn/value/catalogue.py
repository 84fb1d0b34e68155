"""The built-in feature sets. A game's first is its default."""

import functools

from boardlearn.user_code import load_object, names_code
from boardlearn.value.features import Features
from boardlearn.value.sets import checkers_patterns, lines, six
from boardlearn.value.sets.patterns import SETTINGS, window_patterns
from boardlearn_envs import Game

_BUILT_IN = [six.SIX, checkers_patterns.PATTERNS, *lines.TICTACTOE, *lines.CONNECT_FOUR]


@functools.cache
def built_in_features(game: Game) -> list[Features]:
    """A user's game has patterns, which need only its grid."""
    return [features for features in _BUILT_IN if features.game is game] or [
        window_patterns(game, settings=SETTINGS)
    ]


def is_built_in(features: Features) -> bool:
    return features in built_in_features(features.game)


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
        if features is None or features.lower() == candidate.name:
            return candidate
    choices = ", ".join(candidate.name for candidate in known)
    raise ValueError(f"{game.name} has no features called {features!r}. Choose {choices} or file.py:name.")


__all__ = ["Features", "built_in_features", "features_for", "is_built_in"]
