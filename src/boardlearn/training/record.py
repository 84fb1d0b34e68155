"""A run's record of its settings. The modules write it, so a setting that it lacks did nothing."""

import hashlib
from collections.abc import Mapping
from typing import Any

import msgspec

from boardlearn.pdn import RecordedGames
from boardlearn.storage.migrations import VERSION
from boardlearn.training.defaults import preset_for
from boardlearn.training.modules import METHODS, describe
from boardlearn.training.settings import OF_THE_RUN, Settings, Stage
from boardlearn.user_code import names_code
from boardlearn.value.catalogue import is_built_in
from boardlearn.value.features import Features

# What a setting needs, in order to do something.
_NEEDS = {
    "opening_plies": "generator = openings",
    **dict.fromkeys(("lambda", "quiet_only"), "critic = lambda"),
    **dict.fromkeys(("hidden", "eta", "coherence"), "learner = lms"),
    "reuse": "replay",
}


def record_of(
    features: Features, settings: Settings, modules: Mapping[str, Any], objects: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The record, and the keys of it that each module wrote."""
    game, table = features.game, settings.as_dict()
    record: dict[str, Any] = {"format": VERSION, "game": game.name, "features": features.name}
    record |= {key: table[key] for key in table if key in OF_THE_RUN}
    record |= {"reuse": settings.reuse} if settings.replay else {}
    own, described = [], dict[str, list[str]]()
    if not game.is_built_in:
        own, record["game_digest"] = ["game"], game.probe.digest
    if not is_built_in(features):
        own.append("features")
    if own:
        record["features_digest"] = hashlib.sha256("".join(features.fingerprint).encode()).hexdigest()[:16]
    for role in METHODS:
        heeded = role != "generator" or not isinstance(modules["performance"], RecordedGames)
        description, labels = describe(role, modules[role], settings.seed) if heeded else ({}, [])
        record, own, described[role] = record | description, own + labels, list(description)
    if settings.opponent and "opponent" in own and not objects.keys() & {"opponent", "performance"}:
        record["opponent"] = settings.opponent  # it came from a name, which can make it again
        if not names_code(settings.opponent):
            own.remove("opponent")
    if "opening_plies" in record:
        record["opening_plies"] = settings.opening_plies
    return msgspec.to_builtins(record | {"own": own or None}, enc_hook=lambda x: x.item()), described


def with_stages_of(keys: set[str], settings: Settings, *, strict: bool) -> Settings:
    """The settings, whose stages change only these keys."""
    stages = settings.as_dict()["stages"]
    if strict and (idle := [key for stage in stages for key in stage.keys() - {"after", *keys}]):
        raise ValueError(
            f"A stage sets {idle[0]}, which would do nothing: no module made from the settings has it."
        )
    kept = [{key: item for key, item in stage.items() if key in {"after", *keys}} for stage in stages]
    return msgspec.structs.replace(settings, stages=tuple(Stage(**stage) for stage in kept if len(stage) > 1))


def refuse_idle(
    named: Mapping[str, Any],
    record: Mapping[str, Any],
    defaults: Mapping[str, Any],
    objects: Mapping[str, Any],
) -> None:
    """Refuses any setting that was given and is not in the record, unless it has its default value."""
    general = Settings().as_dict()
    asked = {key: item for key, item in named.items() if key not in (*OF_THE_RUN, "features", "stages")}
    idle = [
        f"{key} = {item}"
        for key, item in asked.items()
        if not any(same(item, table.get(key)) for table in (record, defaults, general))
    ]
    ignored = {
        "generator": "generator" not in record,
        "opponent": "performance" in objects or record.get("pdn"),
    }
    if idle := idle + [f"your {key}" for key in ignored if ignored[key] and key in objects]:
        modules = {key: record[key] for key in (*METHODS, "pdn", "hidden") if record.get(key)}
        modules |= {key: f"your {type(objects[key]).__name__}" for key in METHODS if key in objects}
        in_force = ", ".join(f"{key} = {item}" for key, item in modules.items())
        needs = next((_NEEDS[key] for key in asked if key in _NEEDS and key not in record), None)
        cure = f", or give {needs}" if needs and not objects and needs not in in_force else ""
        raise ValueError(
            f"{' and '.join(idle)} would do nothing in a run with {in_force}. Leave it out{cure}."
        )


def same(one: object, other: object) -> bool:
    """Whether two values of a setting mean the same, as 2 and "2" do for a search."""
    return one == other or str(one).lower() == str(other).lower()


def refuse_idle_preset(
    named: Mapping[str, Any], features: Features, earlier: Mapping[str, Any] | None
) -> None:
    preset, before = named.get("preset", "default"), (earlier or {}).get("preset", "default")
    overridden = earlier or preset_for(features, preset).keys() - {"features"} <= named.keys()
    if preset not in ("default", before) and overridden:
        raise ValueError(
            f"preset = {preset} would do nothing, since each of its settings is given too. Leave it out."
        )
