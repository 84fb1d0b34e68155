"""Reading what earlier formats saved."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

VERSION = 4  # of weights, checkpoints and a run's settings

# Format 1 does not mark a run's saved settings as such, but only they list all of these.
_ALWAYS_IN_FORMAT_1 = {
    *("preset", "features", "generator", "critic", "learner", "seed"),
    *("round_size", "search", "exploration", "lambda", "coherence"),
}
_COULD_BE_OWN = "game", "features", "generator", "performance", "critic", "learner", "opponent"


def upgraded(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A run's saved settings, as the present format has them. Any other table is left as it is."""
    saved = dict(settings)
    if "format" in saved or not saved.keys() >= _ALWAYS_IN_FORMAT_1:
        return saved
    # A user's own parts had "own " before their names, and so might an opponent's file.
    own = [key for key in _COULD_BE_OWN if str(saved.get(key)).startswith("own ")]
    if "opponent" in own and any(
        Path(name).exists() for name in (saved["opponent"], saved["opponent"].rpartition("@")[0]) if name
    ):
        own.remove("opponent")
    saved |= {key: saved[key].removeprefix("own ") for key in own}
    # These settings came later, but a user may have added them to the file.
    return (
        {"hidden": 0, "replay": 0, "quiet_only": _was_quiet_only(saved)} | saved | {"format": 1, "own": own}
    )


def _was_quiet_only(saved: Mapping[str, Any]) -> bool | None:
    """Format 1's lambda critic left out boards with a capture pending, unless some stage played greedily."""
    if saved["critic"] != "lambda":
        return "quiet_only=True" in str(saved["critic"]) or None
    stages = saved["stages"] if isinstance(saved.get("stages"), list | tuple) else ()
    searches = [saved["search"], *(stage.get("search") for stage in stages if isinstance(stage, dict))]
    return "greedy" not in (str(search).lower() for search in searches)
