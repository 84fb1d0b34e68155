"""Feature sets by name. The first set that a game has is its default."""

import copyreg
import functools
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from boardlearn.user_code import game_for, load_object, names_code, origin_of, sources_of
from boardlearn.value.features import Features, SparseFeatures
from boardlearn.value.finding.find import find
from boardlearn.value.finding.findings import Findings
from boardlearn.value.sets import backgammon, checkers_patterns, checkers_stages, lines, six
from boardlearn.value.sets.board import bare_board
from boardlearn.value.sets.cells import CellFeatures, board_cells
from boardlearn.value.sets.numbers import Numbers, all_numbers
from boardlearn.value.sets.patterns import window_patterns
from boardlearn.value.sets.shapes import Shapes, board_shapes
from boardlearn.value.sets.windows import symmetric_windows
from boardlearn_envs import Game, GameLike

Offered = Features | str | Sequence[Features | str] | None
"""The feature sets that a user has named, so that weights which were made with them can be loaded."""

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


class Origin(NamedTuple):
    """What one of the general sets, which any game may have, was built from."""

    game: Game
    name: str
    findings: Findings | None


_FROM_FINDINGS = {
    "cells": board_cells,
    "shapes": board_shapes,
    "windows": symmetric_windows,
    "numbers": all_numbers,
}
_FROM_THE_GAME = {"patterns": window_patterns, "board": bare_board}
_GENERAL: dict[Origin, Features] = {}  # all that have been built


def general_features(game: Game, name: str, findings: Findings | None) -> Features:
    origin = Origin(game, name, findings if name in _FROM_FINDINGS else None)
    if origin not in _GENERAL:
        built = _FROM_FINDINGS[name](game, origin.findings) if origin.findings else _FROM_THE_GAME[name](game)
        _GENERAL.setdefault(origin, built)
    return _GENERAL[origin]


def _general_names(game: Game, findings: Findings) -> list[str]:
    has_grid, is_packed = bool(game.layout and findings.bitboard), game.rules.fields is None
    suit = {
        "cells": findings.board,
        "shapes": findings.board,
        "windows": has_grid,
        "patterns": has_grid,
        "numbers": True,
        "board": is_packed,
    }
    return [name for name, suits in suit.items() if suits]


def built_in_features(game: Game) -> list[Features]:
    """A game's own feature sets, or else the general sets that suit it. Every packed game has `board`."""
    own = [features for features in _BUILT_IN if features.game is game]
    if not own:
        return [general_features(game, name, find(game)) for name in _general_names(game, find(game))]
    has_board = any(features.name == "board" for features in own)
    return own if has_board else [*own, general_features(game, "board", None)]


def is_built_in(features: Features) -> bool:
    return features in _BUILT_IN or features in list(_GENERAL.values())


def origin_of_set(features: Features) -> Origin | None:
    """The origin of the general set that these features are, or that they extend. None for any other set."""
    return next((origin for origin, one in list(_GENERAL.items()) if one.extract is features.extract), None)


def with_findings(game: Game, wanted: Features | str, findings: Findings | None) -> Features:
    """The features that are given or named, built from saved findings so that weights keep their meaning."""
    if findings and isinstance(wanted, str) and wanted in _general_names(game, findings):
        return general_features(game, wanted, findings)
    features = features_for(game, wanted)
    origin = origin_of_set(features)
    if not findings or not origin or origin.findings in (None, findings):
        return features
    if origin.name not in _general_names(game, findings):
        return features
    base = general_features(features.game, origin.name, findings)
    return replace(base.plus(*features.functions), name=features.name) if features.functions else base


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
        if not (features.game.has_rules_of(game) and features.game.start == game.start):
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
    if features and features.lower() == "cells" and find(game).board:  # built-in games have it on request
        return general_features(game, "cells", find(game))
    choices = ", ".join(candidate.name for candidate in known)
    raise ValueError(f"{game.name} has no features called {features!r}. Choose {choices} or file.py:name.")


def as_list(offered: Offered) -> list[Features | str]:
    return [offered] if isinstance(offered, Features | str) else list(offered or ())


def offered_features(game: Game, features: Offered) -> list[Features]:
    """The offered feature sets, each once, however often and under whatever path it is named."""
    return list(dict.fromkeys(features_for(game, one) for one in as_list(features)))


def require_repeatable(reference: str) -> None:
    """Refuses features in a file that would compute something else in the next process.

    Asking another process takes seconds, so only a file that contains "random" or "hash" is checked.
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
    """How to pickle a feature set.

    A built-in set's kernels cannot be pickled, so it is pickled by name, with any changes that a user made.
    """
    origin = origin_of_set(features)
    for base in [_GENERAL[origin]] if origin else _BUILT_IN:
        if base is features:
            return (general_features, tuple(origin)) if origin else (features_for, (base.game, base.name))
        if base.extract is features.extract and type(base) is type(features):
            changes = {key: new for key, new in features.__getstate__().items() if new is not vars(base)[key]}
            return functools.partial(replace, base, **changes), ()
    return features.__reduce_ex__(2)


for _kind in Features, SparseFeatures, Shapes, CellFeatures, Numbers:
    copyreg.pickle(_kind, _pickled)
