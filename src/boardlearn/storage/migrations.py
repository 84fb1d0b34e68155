"""Reading what earlier formats saved."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

VERSION = 2  # of weights, checkpoints and a run's record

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
    searches = [record["search"], *(stage.get("search") for stage in record.get("stages", ()))]
    never_greedy = "greedy" not in (str(search).lower() for search in searches)
    quiet_only = "quiet_only=True" in record["critic"] or (record["critic"] == "lambda" and never_greedy)
    return record | {"format": 1, "own": own, "hidden": 0, "replay": 0, "quiet_only": quiet_only}
