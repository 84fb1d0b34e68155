"""What a setting is when nobody gives it: by the preset, by the feature set, or else in general."""

from collections.abc import Mapping
from typing import Any

from boardlearn.training.limits import MIN_BATCH_ROUND
from boardlearn.training.settings import checked
from boardlearn.value.catalogue import built_in_features
from boardlearn.value.features import Features, SparseFeatures
from boardlearn_envs import Game

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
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
        "features": "patterns",
        "search": 2,
        "exploration": 0.05,
        "critic": "lambda",
        "eta": 0.03,
        "coherence": True,
        "round_size": 256,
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
}

PYTHON_GAMES = 3000  # by default, for features that run as Python. All else is as for compiled ones.
# Masters' games are few and never follow Ṽ, so their results teach best.
RECORDED_GAMES = {"critic": "outcome", "generator": "initial"}


def presets_features(game: Game, preset: str) -> str | None:
    """The feature set that a preset learns on, unless that is the game's first."""
    tuned = (features.name for features in built_in_features(game) if preset in features.presets)
    return next(tuned, PRESETS[preset].get("features"))


def preset_for(features: Features, preset: str) -> dict[str, Any]:
    return checked(features.presets.get(preset, PRESETS[preset])) | {"features": features.name}


def smallest_batch_round(features: Features) -> int:
    """For a learner that fits each round afresh. A game's named set may be known to do with fewer games."""
    return min(int(_settings_like(features).get("round_size", MIN_BATCH_ROUND)), MIN_BATCH_ROUND)


def _settings_like(features: Features) -> dict[str, Any]:
    """Named features learn as the game's own named set does, so that the two can be compared."""
    sets = features, built_in_features(features.game)[0]
    return {} if any(isinstance(one, SparseFeatures) for one in sets) else checked(sets[1].settings)


def defaults_for(features: Features, given: Mapping[str, Any]) -> dict[str, Any]:
    """The preset's settings, over those that suit the features and the model."""
    preset = preset_for(features, given.get("preset", "default"))
    chosen = (RECORDED_GAMES if given.get("pdn") else {}) | preset
    suited = _settings_like(features) | checked(features.settings)
    if features.functions:
        suited["games"] = min(suited.get("games", PYTHON_GAMES), PYTHON_GAMES)
    if (suited | chosen | dict(given)).get("hidden") and given.get("learner", "lms") == "lms":
        rates = "eta", "coherence"  # a line's rate means nothing to a network
        suited = {key: item for key, item in suited.items() if key not in rates}
    if given.get("replay"):  # reuse multiplies a round, and larger ones might not fit
        suited.pop("stages", None)
    return checked(suited) | chosen
