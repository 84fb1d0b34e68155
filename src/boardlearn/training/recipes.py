"""Default settings. A recipe is a table of them, for a preset or for a feature set."""

from collections.abc import Mapping
from typing import Any

from boardlearn.learners import ConvolutionalNetwork
from boardlearn.training.settings import checked, overlaid
from boardlearn.value.catalogue import built_in_features, features_for, origin_of_set
from boardlearn.value.features import Features, SparseFeatures
from boardlearn_envs import Game, connect_four

PYTHON_GAMES = 3000  # by default, for features that run as Python. Their other defaults are the usual ones.

DEEP_HIDDEN = 128
MIN_BATCH_ROUND = 128  # refitting to fewer games forgets more than it learns

Recipe = dict[str, Any]
_RETURNS: Recipe = {"critic": "lambda", "round_size": 256, "games": 100_000}
_TWO_PLIES = _RETURNS | {"search": 2, "exploration": 0.05}
# Most patterns are rare, so a rate for each weight does better than any one η.
_COHERENT = _TWO_PLIES | {"eta": 0.03, "coherence": True}
_WINDOWS: Recipe = {"critic": "lambda", "lambda": 0.6, "eta": 0.02, "coherence": True}
# The dice are noise, and a longer return has more of it.
_BACKGAMMON = _RETURNS | {"hidden": 256, "exploration": 0.0, "lambda": 0.4}
_STAGES = _TWO_PLIES | {"opening_plies": 6, "hidden": 256}
_BY_THE_ENGINE: Recipe = {
    "games": 640_000,
    "lambda": 0.8,
    "opening_plies": 4,
    "replay": 20_000_000,
    "reuse": 0,
    # Quick games teach the basics. The engine's teach more, and cost so much that they are reused.
    "stages": [
        {"after": 10_000, "search": "300nodes", "reuse": 4},
        {"after": 400_000, "search": "600nodes", "reuse": 6},
    ],
}

RECIPES: dict[str, Recipe] = {
    # Presets
    "book": {
        "hidden": 0,
        "generator": "initial",
        "search": "greedy",
        "exploration": 0.0,
        "critic": "successor",
        "round_size": 1,
        "eta": 1e-3,
        "coherence": False,
        "games": 10_000,
        "stages": [],
    },
    "strong": {
        **_COHERENT,
        "games": 860_000,
        # Many quick games teach the common patterns; then fewer, better ones refine them.
        "stages": [
            {"after": 100_000, "search": "300nodes", "eta": 0.06},
            {"after": 400_000, "search": "1000nodes"},
            {"after": 520_000, "eta": 0.03},
            # The engine wins endings by search. Plain alpha-beta needs a Ṽ that has learned them.
            {"after": 600_000, "search": 4},
            {"after": 720_000, "search": 2, "eta": 0.008},
        ],
    },
    "strong on checkers pieces": _BY_THE_ENGINE,
    "strong on checkers stages": _BY_THE_ENGINE,
    "strong on backgammon contact": {
        "learner": "deep",  # On the same examples, two layers choose better moves than one.
        "hidden": 384,
        "lambda": 0.6,
        "games": 220_000,
        "round_size": 128,
        "replay": 8_000_000,
        "reuse": 0,
        # Searching every roll takes the luck out of the examples. It is thirty times as slow, so they are
        # reused.
        "stages": [
            {"after": 20_000, "all_rolls": True, "reuse": 8, "round_size": 64},
            {"after": 170_000, "eta": 0.03},
        ],
    },
    # Twice the channels learn no more in the first minute, but keep improving for longer. Searching during
    # training gained nothing.
    "strong on cells": {"seconds": 900, "channels": 32},
    "strong on shapes": {"seconds": 900},
    "strong on numbers": {"seconds": 900, "hidden": 256},
    # Recorded games are few, and Ṽ chose none of their moves, so their results are the best targets.
    "recorded games": {"critic": "outcome", "generator": "initial"},
    # Feature sets: first for any game, and then for one game
    "board": _RETURNS | {"search": 1},
    "windows": _WINDOWS | {"search": 1},
    "cells": {"learner": "convolutional", "critic": "lambda", "exploration": 0.05, "opening_plies": 4},
    "shapes": _WINDOWS | {"exploration": 0.05, "lambda": 0.7, "opening_plies": 4},
    "numbers": {"critic": "lambda", "hidden": 128, "exploration": 0.2},
    "patterns": _WINDOWS | {"round_size": 512, "games": 500_000},
    # A short run needs many updates. Later rounds are larger, since these games are so quick that Python's
    # overhead for each round matters.
    "checkers six": {
        "round_size": 32,
        "stages": [{"after": 4096, "round_size": 256}, {"after": 8192, "round_size": 1024}],
    },
    "checkers patterns": _COHERENT | {"opening_plies": 6},
    "checkers pieces": _STAGES,
    "checkers stages": _STAGES,
    # Each board has a weight of its own, so one-ply backups from every board converge to V itself.
    "tictactoe patterns": {
        "generator": "random",
        "critic": "lambda",
        "lambda": 0,
        "exploration": 0.3,
        "eta": 0.2,
        "games": 200_000,
    },
    "connect-four lines": {"critic": "lambda", "lambda": 0.3},
    "backgammon board": _BACKGAMMON,
    "backgammon contact": _BACKGAMMON,
}


def default_features(game: Game, given: Mapping[str, Any]) -> Features:
    """The features for a run that names none: the set that its preset was tuned on.

    If there is no such set, `strong` takes `patterns` if the game has them. Otherwise the game's first set is
    taken.
    """
    preset, sets = given.get("preset", "default"), built_in_features(game)
    if _asks_for_another_model(RECIPES["book"] if preset == "book" else {}, given):
        sets = [one for one in sets if one.name != "cells"]
    elif game is connect_four and (preset == "strong" or given.get("learner") == "convolutional"):
        return features_for(game, "cells")
    candidates = sets if game.is_built_in else sets[:1]
    tuned = [one for one in candidates if f"{preset} on {_title(one)}" in RECIPES]
    patterns = [one for one in sets if one.name == "patterns" and preset == "strong"]
    return (tuned or patterns or sets)[0]


def _asks_for_another_model(*options: Mapping[str, Any]) -> bool:
    """Whether these settings rule out a convolutional network."""
    asked = {key: item for one in options for key, item in one.items()}
    if "learner" in asked:
        return asked["learner"] != "convolutional" and not isinstance(asked["learner"], ConvolutionalNetwork)
    return "hidden" in asked or bool(asked.get("coherence"))


def preset_for(features: Features, preset: str) -> Recipe:
    if preset in features.presets:
        return checked(features.presets[preset])
    recipe = _first_of(f"{preset} on {_title(features)}", preset)
    if features.game.dice:  # each further ply costs every roll
        for stage in recipe.get("stages", ()):
            stage.pop("search", None)
    return recipe


def smallest_batch_round(features: Features) -> int:
    """The fewest games in a round for a learner that fits each round afresh.

    It is MIN_BATCH_ROUND, unless the features' recipe has smaller rounds, which are known to be enough.
    """
    return min(int(_first_of(_title(features)).get("round_size", MIN_BATCH_ROUND)), MIN_BATCH_ROUND)


def defaults_for(features: Features, given: Mapping[str, Any]) -> Recipe:
    """The preset's settings, over those that suit the features and the model."""
    chosen = RECIPES["recorded games"] if given.get("pdn") else {}
    chosen = chosen | preset_for(features, given.get("preset", "default"))
    title = _title(features)
    suited = _first_of(title, title.rpartition(" ")[2]) | checked(features.settings)
    if suited.get("learner") == "convolutional" and _asks_for_another_model(chosen, given):
        suited["learner"] = "lms"
        chosen = {key: item for key, item in chosen.items() if key != "channels"}
    if features.obstacle:
        suited["games"] = min(suited.get("games", PYTHON_GAMES), PYTHON_GAMES)
    if (given.get("hidden") == 0 or given.get("coherence")) and (suited | chosen).get("learner") == "deep":
        chosen["learner"] = "lms"  # hidden = 0 and coherence both ask for a linear Ṽ
    if _model_in(suited | chosen | dict(given)) != _model_in(suited):
        rates = "eta", "coherence"  # a linear model's rates do not suit a network, nor the reverse
        suited = {key: item for key, item in suited.items() if key not in rates}
    if (chosen | dict(given)).get("learner") == "deep":
        suited["hidden"] = suited.get("hidden") or DEEP_HIDDEN
    if given.get("replay"):  # reuse multiplies a round, and larger ones might not fit
        suited.pop("stages", None)
    if seconds := features.game.advice.seconds:
        suited = {"seconds": seconds, "games": None} | suited
    return overlaid(suited, chosen) if "seconds" in suited | chosen else suited | chosen


def _model_in(options: Mapping[str, Any]) -> str:
    learner = options.get("learner", "lms")
    if learner == "deep":
        return "deep"
    return "network" if learner == "lms" and options.get("hidden") else "line"


def _title(features: Features) -> str:
    """The name in RECIPES of the built-in set whose defaults these features take, or "" if there is none.

    Features that extend a built-in set take that set's defaults, so that the two can be compared. Other
    named (not sparse) features take those of the game's own named set, if it has one.
    """
    game = features.game
    origin = origin_of_set(features)
    if not game.is_built_in or (origin and origin.findings):
        return origin.name if origin else ""
    for one in built_in_features(game):
        both_named = not (isinstance(one, SparseFeatures) or isinstance(features, SparseFeatures))
        if both_named or one.extract is features.extract:
            return f"{game.name} {one.name}"
    return ""


def _first_of(*titles: str) -> Recipe:
    return next((checked(RECIPES[title]) for title in titles if title in RECIPES), {})
