"""The plan of a run: from the settings and objects that were given, to its modules and its record."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from boardlearn.arena.roster import player
from boardlearn.critics import UNEQUAL_PLAYERS, OutcomeCritic
from boardlearn.learners import Network
from boardlearn.loop import Modules
from boardlearn.pdn import RecordedGames
from boardlearn.pdn.writer import require_checkers
from boardlearn.performance import SelfPlay
from boardlearn.play.perfect import check_whole_games
from boardlearn.play.players import search_named
from boardlearn.play.workers import Workers
from boardlearn.replay import Replay
from boardlearn.schedule import Round
from boardlearn.search.agents import Search
from boardlearn.search.minimax import Greedy, Minimax
from boardlearn.training.defaults import PYTHON_GAMES, defaults_for, presets_features, smallest_batch_round
from boardlearn.training.limits import SMALL_ROUND, check_network_fits, check_round_fits
from boardlearn.training.modules import (
    METHODS,
    describe,
    fits_each_round_afresh,
    from_file,
    has_learned,
    make,
)
from boardlearn.training.monitor import Monitor
from boardlearn.training.record import record_of, refuse_idle, refuse_idle_preset, same, with_stages_of
from boardlearn.training.settings import (
    DIGESTS,
    IN_A_FILE,
    LIMITS,
    OF_THE_RUN,
    Settings,
    checked,
    overlaid,
    settings_in,
)
from boardlearn.user_code import game_for, names_code
from boardlearn.value.catalogue import features_for, require_repeatable
from boardlearn.value.features import Features
from boardlearn.value.function import Value
from boardlearn.value.models import model_of
from boardlearn_envs import Game, check_game, checkers

PARTS = *METHODS, "features", "opponent"  # may be given as objects
_MULTIPLY_A_ROUND = {"replay", "reuse", "stages"}  # with these, even a small round may need much memory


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
    notes: list[str]
    """What a report of the run must say."""
    _stage: Settings = field(init=False)

    def __post_init__(self) -> None:
        self._stage = self.settings

    def staged(self, rounds: Iterable[Round]) -> Iterator[tuple[Round, Modules]]:
        """Each round with its modules. A stage makes new ones, which take over what the old ones know."""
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
    """Makes a run's modules and its record, or refuses. Some of `given` may be objects in place of names.

    `earlier` is the record of a run to repeat. It is complete, so no preset or default has a say.
    """
    inherited = settings_in(earlier) if earlier else {}
    in_files = {role: inherited[role] for role in IN_A_FILE if names_code(inherited.get(role, ""))}
    objects, named = split(in_files | dict(given))
    if earlier:
        _require_own_parts(earlier, {*objects, *named, *(["game"] if game else [])}, objects)
        game = game or earlier.get("game")
    if isinstance(game, Game) and not game.is_built_in:  # one from a file is checked as it is loaded
        check_game(game)
    game = checkers if game is None else game_for(game)
    usual = inherited.get("features") if earlier else presets_features(game, named.get("preset", "default"))
    features = features_for(game, objects.get("features", named.get("features", usual)))
    if names_code(named.get("features", "")):
        require_repeatable(named["features"])

    modules = {role: objects[role] for role in METHODS if role in objects}
    seed = named.get("seed", inherited.get("seed", 0))
    fixed = {key: item for role in modules for key, item in _settings_of(role, modules[role], seed).items()}
    defaults = overlaid({}, inherited) if earlier else defaults_for(features, named | fixed)
    merged = {key: item for key, item in overlaid(defaults, named).items() if key not in modules} | fixed
    settings = _completed(features, merged, unstaged=() if "stages" in named else named.keys() | fixed.keys())
    settings = _make_the_rest(modules, settings, objects.get("opponent"), features, workers)

    if isinstance(modules["performance"], RecordedGames) and not (earlier or named.keys() & LIMITS):
        settings = msgspec.structs.replace(settings, games=len(modules["performance"]))
    if fits_each_round_afresh(modules["learner"]) and not resuming:
        fewest = smallest_batch_round(features)
        first, *later = settings.round_sizes  # a default that is too small is raised, and not refused
        if any(size < fewest for size in ([first, *later] if "round_size" in named else later)):
            name = type(modules["learner"]).__name__
            raise ValueError(f"The learner {name} needs a round_size of at least {fewest} games.")
        settings = msgspec.structs.replace(settings, round_size=max(first, fewest))
    if "replay" in named and settings.replay and not settings.most_reuse:
        raise ValueError(
            f"replay = {settings.replay} would do nothing, since reuse is always 0. Leave it out."
        )
    # A run that has begun, or that the first release made, has shown that its rounds fit.
    has_fitted = resuming or (earlier and earlier["format"] == 1 and "round_size" not in named)
    chosen_size = max(settings.round_sizes) if earlier else settings.round_size  # a default's stages fit
    if not has_fitted and (chosen_size > SMALL_ROUND or named.keys() & _MULTIPLY_A_ROUND):
        check_round_fits(features, settings)
    if isinstance(modules["learner"], Network):
        check_network_fits(features, modules["learner"].hidden)

    record, described = record_of(features, settings, modules, objects)
    staged = {key for role in METHODS if role not in objects for key in described[role]}
    staged |= record.keys() & {"round_size", "reuse"}
    settings = with_stages_of(staged, settings, strict="stages" in named)
    record["stages"] = settings.as_dict()["stages"] or None
    # Since format 2, a record lists no idle setting, so any that it has comes from a user's edit.
    # But an option or an object may make some of it idle.
    if earlier and earlier["format"] > 1 and not (objects or named.keys() - OF_THE_RUN):
        refuse_idle(_beyond_defaults(inherited, features), record, {}, objects)
    refuse_idle(named, record, {} if earlier else defaults, objects)
    refuse_idle_preset(named, features, earlier)
    _check_pairing(modules, game, settings)

    if settings.replay:
        modules["critic"] = Replay(modules["critic"], settings.replay, settings.reuse, len(game.start))

    start = Value(features)
    if not resuming and has_learned(modules["learner"]):
        start = Value(features, model_of(modules["learner"]))
        record["start_digest"] = _digest(start.of_rows(features.rows(game.probe.boards)))
    notes = []
    is_usual = not (earlier or named.keys() & LIMITS or isinstance(modules["performance"], RecordedGames))
    if features.functions and is_usual and settings.games == PYTHON_GAMES:
        notes.append(
            f"These features run as Python, so the run has only {PYTHON_GAMES:,} games by default. "
            "To compare it with another, give both the same --games."
        )
    shallow = "greedy" if _plays_greedily(settings) and not settings.quiet_only else "2"
    monitor = Monitor(features, shallow, settings.seed, workers, settings.monitor)
    return Plan(features, settings, Modules(**modules), monitor, start, record, described, notes)


def split(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The objects, and the settings under their proper names."""
    objects = {key: given[key] for key in PARTS if not isinstance(given.get(key), str | None)}
    if isinstance(objects.get("opponent"), PathLike):
        del objects["opponent"]
    for role, method in METHODS.items():
        if role in objects and (isinstance(objects[role], type) or not hasattr(objects[role], method)):
            raise TypeError(f"A {role} must be a name or an object with {method}(), not {objects[role]!r}.")
    named = checked({key: item for key, item in given.items() if key not in objects})
    for role in IN_A_FILE:
        if names_code(named.get(role, "")):
            objects[role] = from_file(role, named.pop(role))
    return objects, named


def _require_own_parts(earlier: Mapping[str, Any], given: set[str], objects: Mapping[str, Any]) -> None:
    for key in earlier.get("own", ()):
        if key not in given and not (key == "opponent" and "performance" in objects):
            raise ValueError(f"That run used your own {key} ({earlier.get(key)}). Give it again.")


def _settings_of(role: str, module: object, seed: int) -> dict[str, Any]:
    """The settings that an object stands for, which the other modules and the defaults must go by."""
    settings, own = describe(role, module, seed)
    return {key: item for key, item in settings.items() if key not in (*own, *DIGESTS)}


def _completed(features: Features, merged: Mapping[str, Any], unstaged: Iterable[str]) -> Settings:
    """The settings, with nothing left to a default that a later release might change.

    A preset's stages leave the `unstaged` settings alone: those are the ones that the user gave.
    """
    stages = msgspec.to_builtins(merged.get("stages", ()))
    merged = {**merged, "stages": [{key: stage[key] for key in stage.keys() - unstaged} for stage in stages]}
    settings: Settings = msgspec.convert(msgspec.to_builtins(merged, enc_hook=lambda x: x.item()), Settings)
    unset = {
        key: item for key, item in _implied(features, settings).items() if getattr(settings, key) is None
    }
    return msgspec.structs.replace(settings, **unset)


def _implied(features: Features, settings: Settings) -> dict[str, Any]:
    """The defaults that follow from the game, the features and the search."""
    one_ply = features.sees_captures and Minimax(1) in _searches(settings)
    return {
        "opening_plies": features.game.opening_plies,
        "quiet_only": not (one_ply or _plays_greedily(settings)),
    }


def _beyond_defaults(recorded: Mapping[str, Any], features: Features) -> dict[str, Any]:
    """The recorded settings that somebody chose: not those that the preset, features or game would give."""
    defaults = defaults_for(features, recorded) | _implied(features, _completed(features, recorded, ()))
    return {key: item for key, item in recorded.items() if not same(item, defaults.get(key))}


def _plays_greedily(settings: Settings) -> bool:
    """Whether Ṽ is ever asked about a board with a capture pending."""
    return Greedy() in _searches(settings)


def _searches(settings: Settings) -> list[Search]:
    searches = settings.search, *(stage.search for stage in settings.stages)
    return [search_named(search) for search in searches if search is not None]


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
        settings = msgspec.structs.replace(settings, generator="initial")  # its boards go unused
    for role in METHODS.keys() - modules.keys():
        modules[role] = make(role, settings)
    if getattr(modules["learner"], "coherence", False) and modules["learner"].eta is None:
        raise ValueError("coherence needs an eta: the rate at which every weight starts.")
    return settings


def _check_pairing(modules: Mapping[str, Any], game: Game, settings: Settings) -> None:
    if isinstance(modules["performance"], SelfPlay):
        for search in _searches(settings):  # a late stage's too
            search.check(game)
        modules["performance"].check(game)
        if modules["performance"].opponent and isinstance(modules["critic"], OutcomeCritic):
            raise ValueError(UNEQUAL_PLAYERS)


def _digest(values: Any) -> str:
    return hashlib.sha256(np.asarray(values, "<f4").tobytes()).hexdigest()[:16]
