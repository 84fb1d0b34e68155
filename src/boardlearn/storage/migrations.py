"""Reading what earlier formats saved."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

VERSION = 3  # of weights, checkpoints and a run's record

# Format 1 marks no record of a run as such, but only a record lists all of these.
_ALWAYS_IN_FORMAT_1 = {
    *("preset", "features", "generator", "critic", "learner", "seed"),
    *("round_size", "search", "exploration", "lambda", "coherence"),
}
_COULD_BE_OWN = "game", "features", "generator", "performance", "critic", "learner", "opponent"


def upgraded(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A run's record of its settings, as the present format has it. Any other table is left as it is."""
    record = dict(settings)
    if "format" in record or not record.keys() >= _ALWAYS_IN_FORMAT_1:
        return record
    # A user's own parts had "own " before their names, and so might an opponent's file.
    own = [key for key in _COULD_BE_OWN if str(record.get(key)).startswith("own ")]
    if "opponent" in own and any(
        Path(name).exists() for name in (record["opponent"], record["opponent"].rpartition("@")[0]) if name
    ):
        own.remove("opponent")
    record |= {key: record[key].removeprefix("own ") for key in own}
    # These settings came later, but a user may have added them to the file.
    return (
        {"hidden": 0, "replay": 0, "quiet_only": _was_quiet_only(record)} | record | {"format": 1, "own": own}
    )


def _was_quiet_only(record: Mapping[str, Any]) -> bool | None:
    """Format 1's lambda critic left out boards with a capture pending, unless some stage played greedily."""
    if record["critic"] != "lambda":
        return "quiet_only=True" in str(record["critic"]) or None
    stages = record["stages"] if isinstance(record.get("stages"), list | tuple) else ()
    searches = [record["search"], *(stage.get("search") for stage in stages if isinstance(stage, dict))]
    return "greedy" not in (str(search).lower() for search in searches)
