"""The plan of a run: its modules, and a record of their settings that is true because they wrote it."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from boardlearn.arena.roster import player
from boardlearn.critics import UNEQUAL_PLAYERS, OutcomeCritic
from boardlearn.loop import Modules
from boardlearn.pdn import RecordedGames
from boardlearn.pdn.writer import require_checkers
from boardlearn.performance import SelfPlay
from boardlearn.play.perfect import check_whole_games
from boardlearn.play.players import Search
from boardlearn.play.workers import Workers
from boardlearn.replay import Replay
from boardlearn.schedule import Round
from boardlearn.storage.migrations import VERSION
from boardlearn.training.defaults import defaults_for, preset_for, presets_features
from boardlearn.training.limits import MIN_BATCH_ROUND, check_round_fits
from boardlearn.training.modules import METHODS, describe, fits_each_round_afresh, make
from boardlearn.training.monitor import Monitor
from boardlearn.training.settings import LIMITS, OF_THE_RUN, Settings, checked, over, settings_in
from boardlearn.user_code import game_for, names_code
from boardlearn.value.catalogue import features_for, is_built_in
from boardlearn.value.features import Features
from boardlearn.value.function import Value
from boardlearn.value.models import has_learned, model_of
from boardlearn.value.probes import probe
from boardlearn_envs import GAMES, Game, check_game, checkers

PARTS = *METHODS, "features", "opponent"  # may be given as objects


@dataclass
class Plan:
    features: Features
    settings: Settings
    modules: Modules
    """Those of the present stage."""
    monitor: Monitor
    start: Value
    record: dict[str, Any]
    """The settings that are in force, as they are saved. None stands for one that is in force and unset."""
    described: dict[str, list[str]]
    """The keys of the record that each module wrote."""
    _stage: Settings = field(init=False)

    def __post_init__(self) -> None:
        self._stage = self.settings

    def staged(self, rounds: Iterable[Round]) -> Iterator[tuple[Round, Modules]]:
        """Each round with its modules. A stage makes new ones, and the new learner takes over from the old."""
        for round_ in rounds:
            now = self.settings.after(round_.first)
            if (now.search, now.exploration) != (self._stage.search, self._stage.exploration):
                old: Any = self.modules.performance
                performance = replace(old, search=now.search, exploration=now.exploration)
                self.modules = self.modules._replace(performance=performance)
            if now.eta != self._stage.eta:
                learner, old = make("learner", now), self.modules.learner
                learner.set_state(old.get_state())
                self.modules = self.modules._replace(learner=learner)
            if now.reuse != self._stage.reuse:
                old = self.modules.critic
                self.modules = self.modules._replace(critic=old.reusing(now.reuse))
            self._stage = now
            yield round_, self.modules


def plan(
    game: Game | str | None,
    given: Mapping[str, Any],
    workers: Workers,
    earlier: Mapping[str, Any] | None = None,
    *,
    resuming: bool = False,
) -> Plan:
    """`given` holds settings, some of which may be objects in place of names.

    `earlier` is the record of a run to repeat. It is complete, so no preset or default has a say.
    """
    objects, named = split(given)
    if earlier:
        _require_own_parts(earlier, {*objects, *named, *(["game"] if game else [])}, objects)
        game = game or earlier.get("game")
    if isinstance(game, Game) and game not in GAMES.values():  # one from a file is checked as it is loaded
        check_game(game)
    game = checkers if game is None else game_for(game)
    inherited = settings_in(earlier) if earlier else {}
    usual = inherited.get("features") if earlier else presets_features(game, named.get("preset", "default"))
    features = features_for(game, objects.get("features", named.get("features", usual)))

    modules = {role: objects[role] for role in METHODS if role in objects}
    seed = named.get("seed", inherited.get("seed", 0))
    fixed = {key: item for role in modules for key, item in _settings_of(role, modules[role], seed).items()}
    defaults = {"games": None} | inherited if earlier else defaults_for(features, named | fixed)
    settings = _settled(game, over(defaults, named) | fixed, named.keys() | fixed.keys(), "stages" in named)
    settings = _make_the_rest(modules, settings, objects.get("opponent"), features, workers)

    if isinstance(modules["performance"], RecordedGames) and not (earlier or named.keys() & LIMITS):
        settings = msgspec.structs.replace(settings, games=len(modules["performance"]))
    if fits_each_round_afresh(modules["learner"]) and settings.round_size < MIN_BATCH_ROUND and not resuming:
        if "round_size" in named:
            name = type(modules["learner"]).__name__
            raise ValueError(f"The learner {name} needs a round_size of at least {MIN_BATCH_ROUND} games.")
        settings = msgspec.structs.replace(settings, round_size=MIN_BATCH_ROUND)
    if "round_size" in named and not resuming:
        check_round_fits(features, settings)

    record, described = _record(features, settings, modules, objects)
    staged = {key for role in METHODS if role not in objects for key in described[role]}
    settings = _with_stages_of(staged | (record.keys() & {"reuse"}), settings, strict="stages" in named)
    record["stages"] = settings.as_dict()["stages"] or None
    # What the user wrote into a record of the present format counts as given, unless an option has idled it.
    edited = earlier and earlier["format"] == VERSION and not (objects or named.keys() - OF_THE_RUN)
    _refuse_idle((inherited if edited else {}) | named, record, {} if earlier else defaults, objects)
    _refuse_idle_preset(named, features, earlier)
    _check_pairing(modules, game)

    if settings.replay:
        modules["critic"] = Replay(modules["critic"], settings.replay, settings.reuse)

    start = Value(features)
    if not resuming and has_learned(modules["learner"]):
        start = Value(features, model_of(modules["learner"]))
        record["start_digest"] = _digest(start.of_rows(features.rows(probe(game).boards)))
    monitor = Monitor(
        features, "greedy" if _plays_greedily(settings) else "2", settings.seed, workers, settings.monitor
    )
    return Plan(features, settings, Modules(**modules), monitor, start, record, described)


def split(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The objects, and the settings under their proper names."""
    objects = {key: given[key] for key in PARTS if not isinstance(given.get(key), str | None)}
    if isinstance(objects.get("opponent"), PathLike):
        del objects["opponent"]
    for role, method in METHODS.items():
        if role in objects and (isinstance(objects[role], type) or not hasattr(objects[role], method)):
            raise TypeError(f"A {role} must be a name or an object with {method}(), not {objects[role]!r}.")
    return objects, checked({key: item for key, item in given.items() if key not in objects})


def _require_own_parts(earlier: Mapping[str, Any], given: set[str], objects: Mapping[str, Any]) -> None:
    for key in earlier.get("own", ()):
        if key not in given and not (key == "opponent" and "performance" in objects):
            raise ValueError(f"That run used your own {key} ({earlier.get(key)}). Give it again.")


def _settings_of(role: str, module: object, seed: int) -> dict[str, Any]:
    """The settings that an object has settled, which the other modules and the defaults must go by."""
    settings, own = describe(role, module, seed)
    return {key: item for key, item in settings.items() if key not in own and not key.endswith("_digest")}


def _settled(game: Game, merged: dict[str, Any], fixed: Iterable[str], keeps_stages: bool) -> Settings:
    """The settings, with nothing left to a default that a later release might change."""
    if not keeps_stages:  # what the user has fixed stays fixed
        stages = msgspec.to_builtins(merged.get("stages", ()))
        merged["stages"] = [{key: stage[key] for key in stage.keys() - set(fixed)} for stage in stages]
    settings: Settings = msgspec.convert(msgspec.to_builtins(merged, enc_hook=lambda x: x.item()), Settings)
    for stage in (settings, *settings.stages):
        if stage.search is not None:
            Search.parse(stage.search)
    return msgspec.structs.replace(
        settings,
        opening_plies=game.opening_plies if settings.opening_plies is None else settings.opening_plies,
        quiet_only=not _plays_greedily(settings) if settings.quiet_only is None else settings.quiet_only,
    )


def _plays_greedily(settings: Settings) -> bool:
    """Whether Ṽ is ever asked about a board with a capture pending."""
    return any(str(stage.search).lower() == "greedy" for stage in (settings, *settings.stages))


def _make_the_rest(
    modules: dict[str, Any], settings: Settings, opponent: Any, features: Features, workers: Workers
) -> Settings:
    game = features.game
    if "performance" not in modules and settings.pdn is not None:
        require_checkers(game)
        modules["performance"] = RecordedGames(settings.pdn, results=settings.pdn_results)
    elif "performance" not in modules:
        who = settings.opponent if opponent is None else opponent
        opponent = None if who is None else player(who, game=game, features=features, seed=settings.seed)
        check_whole_games(opponent)
        modules["performance"] = SelfPlay(settings.search, settings.exploration, opponent)
    if type(modules["performance"]) is SelfPlay and modules["performance"].workers is None:
        modules["performance"] = replace(modules["performance"], workers=workers)
    if isinstance(modules["performance"], RecordedGames):
        settings = msgspec.structs.replace(settings, generator="initial")  # the cheapest, as it is not heeded
    for role in METHODS.keys() - modules.keys():
        modules[role] = make(role, settings)
    if getattr(modules["learner"], "coherence", False) and modules["learner"].eta is None:
        raise ValueError("coherence needs an eta: the rate at which every weight starts.")
    return settings


def _record(
    features: Features, settings: Settings, modules: Mapping[str, Any], objects: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    game, table = features.game, settings.as_dict()
    record: dict[str, Any] = {"format": VERSION, "game": game.name, "features": features.name}
    record |= {key: table[key] for key in table if key in OF_THE_RUN}
    record |= {"reuse": settings.reuse} if settings.replay else {}
    own, described = [], dict[str, list[str]]()
    if GAMES.get(game.name) is not game:
        own, record["game_digest"] = ["game"], probe(game).digest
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


def _with_stages_of(keys: set[str], settings: Settings, *, strict: bool) -> Settings:
    """The settings, whose stages change only these keys."""
    stages = settings.as_dict()["stages"]
    if strict and (idle := [key for stage in stages for key in stage.keys() - {"after", *keys}]):
        raise ValueError(
            f"A stage sets {idle[0]}, which would do nothing: no module made from the settings has it."
        )
    kept = [{key: item for key, item in stage.items() if key in {"after", *keys}} for stage in stages]
    return msgspec.convert(
        settings.as_dict() | {"stages": [stage for stage in kept if len(stage) > 1]}, Settings
    )


def _refuse_idle(
    named: Mapping[str, Any],
    record: Mapping[str, Any],
    defaults: Mapping[str, Any],
    objects: Mapping[str, Any],
) -> None:
    """The record must bear out each setting that was given, unless that has its default value."""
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
        raise ValueError(f"{' and '.join(idle)} would do nothing in a run with {in_force}. Leave it out.")


def same(one: object, other: object) -> bool:
    """Whether two values of a setting mean the same, as 2 and "2" do for a search."""
    return one == other or str(one).lower() == str(other).lower()


def _refuse_idle_preset(
    named: Mapping[str, Any], features: Features, earlier: Mapping[str, Any] | None
) -> None:
    preset, before = named.get("preset", "default"), (earlier or {}).get("preset", "default")
    overridden = earlier or preset_for(features, preset).keys() - {"features"} <= named.keys()
    if preset not in ("default", before) and overridden:
        raise ValueError(
            f"preset = {preset} would do nothing, since each of its settings is given too. Leave it out."
        )


def _check_pairing(modules: Mapping[str, Any], game: Game) -> None:
    if isinstance(modules["performance"], SelfPlay):
        modules["performance"].check(game)
        if modules["performance"].opponent and isinstance(modules["critic"], OutcomeCritic):
            raise ValueError(UNEQUAL_PLAYERS)


def _digest(values: Any) -> str:
    return hashlib.sha256(np.asarray(values, "<f4").tobytes()).hexdigest()[:16]
