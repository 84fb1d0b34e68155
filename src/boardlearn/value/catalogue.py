"""Feature sets by name. A game's first is its default."""

import copyreg
import functools
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from boardlearn.user_code import game_for, load_object, names_code, origin_of, sources_of
from boardlearn.value.features import Features, SparseFeatures
from boardlearn.value.sets import backgammon, checkers_patterns, checkers_stages, lines, six
from boardlearn.value.sets.board import bare_board
from boardlearn.value.sets.cells import cells_of
from boardlearn.value.sets.numbers import Numbers, all_numbers
from boardlearn.value.sets.patterns import window_patterns
from boardlearn.value.sets.shapes import Shapes, board_shapes
from boardlearn.value.sets.windows import symmetric_windows
from boardlearn_envs import Game, GameLike

Offered = Features | str | Sequence[Features | str] | None
"""The features that a user has named, for any weights that were made with them."""

_BUILT_IN = [
    six.SIX,
    checkers_patterns.PATTERNS,
    checkers_stages.PIECES,
    checkers_stages.STAGES,
    *lines.TICTACTOE,
    *lines.CONNECT_FOUR,
    backgammon.BOARD,
    backgammon.CONTACT,
]


@functools.cache
def built_in_features(game: Game) -> list[Features]:
    """A game with none of its own has those that suit its state. Every packed game has `board`."""
    own = [features for features in _BUILT_IN if features.game is game]
    if own:
        return own if any(features.name == "board" for features in own) else [*own, bare_board(game)]
    shapes: list[Features] = [board_shapes(game, cells)] if (cells := cells_of(game)) else []
    on_a_grid = [symmetric_windows(game), window_patterns(game)] if game.layout else []
    return [*shapes, *on_a_grid, all_numbers(game), *([] if game.wraps_objects else [bare_board(game)])]


def is_built_in(features: Features) -> bool:
    return features in built_in_features(features.game)


def features_for(game: GameLike, features: Features | str | None = None) -> Features:
    """A game's feature set: the one given or named, or else its default."""
    game = game_for(game)
    if isinstance(features, str) and names_code(features):
        features = load_object(features, Features)
    if isinstance(features, Features):
        if features.game.current() is not features.game and is_built_in(features):
            return features_for(game, features.name)
        features = features.current()
        if features.game.name != game.name:
            raise ValueError(f"The features {features.name} are for {features.game.name}, not {game.name}.")
        if features.game is not game and features.game.probe.digest != game.probe.digest:
            raise ValueError(
                f"The features {features.name} were made for other rules than those that this {game.name} "
                "has. Make them again, with this game."
            )
        return features
    if not isinstance(features, str | None):
        raise TypeError(
            f"Features are a name, or are made by bl.Features or bl.Features.of, not {features!r}."
        )
    known = built_in_features(game)
    for candidate in known:
        if features is None or features.lower() == candidate.name:
            return candidate
    choices = ", ".join(candidate.name for candidate in known)
    raise ValueError(f"{game.name} has no features called {features!r}. Choose {choices} or file.py:name.")


def as_list(offered: Offered) -> list[Features | str]:
    return [offered] if isinstance(offered, Features | str) else list(offered or ())


def offered_features(game: Game, features: Offered) -> list[Features]:
    """Each set once, however often and under whatever path it is named."""
    return list(dict.fromkeys(features_for(game, one) for one in as_list(features)))


def require_repeatable(reference: str) -> None:
    """Refuses features in a file that would compute something else in the next process.

    Asking another process takes seconds, so only a file that speaks of chance or of hashes is tried.
    """
    features = load_object(reference, Features)
    if not any(re.search(rb"random|hash", source) for source in sources_of(reference)):
        return
    code = f"import {__name__} as c; print('\\n', *c.load_object({reference!r}, c.Features).fingerprint)"
    hashes = features.fingerprint
    other = subprocess.run([sys.executable, "-c", code], capture_output=True, stdin=subprocess.DEVNULL)
    last_words = other.stdout.split()[-len(hashes) :] if other.returncode == 0 else []
    for name, here, there in zip(features.names, hashes, last_words, strict=False):
        if here.encode() != there:
            raise ValueError(
                f"The feature {name} computes something else each time that {reference} is run, so its "
                "weights could never be loaded. Seed any random numbers, and take no hash() of a string."
            )


def source_of(features: Features) -> tuple[Path, str] | None:
    """The file that a user's features come from, and their name."""
    if is_built_in(features):
        return None
    if origin := origin_of(features):
        return origin
    function = features.functions[-1] if features.functions else features.extract
    code = getattr(getattr(function, "py_func", function), "__code__", None)
    if code and Path(code.co_filename).is_file():
        return Path(code.co_filename).resolve(), features.name
    return None


def _pickled(features: Features) -> Any:
    """A built-in set travels by name, even under a user's additions, since its kernels cannot."""
    for base in built_in_features(features.game):
        if base is features:
            return features_for, (features.game, features.name)
        if base.extract is features.extract and type(base) is type(features):
            changes = {key: new for key, new in features.__getstate__().items() if new is not vars(base)[key]}
            return functools.partial(replace, base, **changes), ()
    return features.__reduce_ex__(2)


for _kind in Features, SparseFeatures, Shapes, Numbers:
    copyreg.pickle(_kind, _pickled)
