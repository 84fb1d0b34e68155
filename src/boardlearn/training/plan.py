"""The plan of a run: the options and objects that were given are merged once, and its modules are made."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from boardlearn.arena.roster import player
from boardlearn.critics import UNEQUAL_PLAYERS, OutcomeCritic
from boardlearn.learners.neural import NeuralLearner
from boardlearn.loop import Modules
from boardlearn.pdn import RecordedGames
from boardlearn.pdn.writer import require_checkers
from boardlearn.performance import SelfPlay
from boardlearn.play.perfect import check_whole_games
from boardlearn.play.players import name_of, search_named
from boardlearn.play.workers import Workers
from boardlearn.replay import Replay
from boardlearn.schedule import Round
from boardlearn.storage.migrations import VERSION
from boardlearn.training import recipes
from boardlearn.training.checkpoint import Checkpoint
from boardlearn.training.memory import SMALL_ROUND, check_round_fits
from boardlearn.training.modules import (
    METHODS,
    fits_each_round_afresh,
    has_learned,
    labels,
    make,
    options_of,
    split,
)
from boardlearn.training.monitor import Monitor
from boardlearn.training.settings import (
    DEFAULTS,
    IN_A_FILE,
    LIMITS,
    Lambda,
    LinearLMS,
    Playing,
    Recorded,
    Settings,
    options_in,
    overlaid,
)
from boardlearn.user_code import game_for, names_code
from boardlearn.value.catalogue import features_for, is_built_in, origin_of_set, require_repeatable
from boardlearn.value.features import Features
from boardlearn.value.function import Value
from boardlearn.value.models import Regressor, model_of
from boardlearn_envs import Game, GameLike, check_game, checkers
from boardlearn_envs.core.naming import is_known_by_name

MOST_WEIGHTS = 2**26  # of a network. A checkpoint holds three copies of them, and must be read again.

_OF_PLAY = {"search", "exploration", "all_rolls"}  # which a stage may change
_NEVER_IDLE = {"preset", *LIMITS, "seed", "round_size", "replay", "monitor", "snapshots"}
_NEEDS = {"opening_plies": "generator = openings", "reuse": "replay", "channels": "learner = convolutional"}
_NEEDS |= dict.fromkeys(Lambda.__struct_encode_fields__, "critic = lambda")
_NEEDS |= dict.fromkeys(LinearLMS.__struct_encode_fields__, "learner = lms")


@dataclass
class Plan:
    features: Features
    settings: Settings
    modules: Modules
    """The modules of the present stage."""
    monitor: Monitor
    start: Value
    digests: dict[str, str]
    notes: list[str]
    """Notes to print in the run's report."""

    def remarks(self) -> list[str]:
        """What the user should know before the run begins."""
        remarks = self.features.game.remarks()
        if obstacle := self.features.obstacle:
            remarks.append(
                f"These features run as Python, some hundred times more slowly and on one core. {obstacle}."
            )
        return remarks

    def sight(self) -> str | None:
        """In words, what the features see of a user's game. None unless they were built from findings."""
        game, origin = self.features.game, origin_of_set(self.features)
        if not (origin and origin.findings):
            return None
        past = f". It leaves out the past, in {' and '.join(game.past)}" if game.past else ""
        return origin.findings.in_words(game.source_of) + past

    def saved_settings(self) -> dict[str, Any]:
        flat = {"format": VERSION} | self.settings.flat() | self.digests
        flat |= {key: flat[key] or None for key in ("stages", "own")}
        return {key: item for key, item in flat.items() if item is not None}

    def staged(self, rounds: Iterable[Round]) -> Iterator[tuple[Round, Modules]]:
        """Each round with its modules. A stage replaces those that it changes, and keeps their state."""
        done: dict[str, Any] = {}
        for round_ in rounds:
            changes = self.settings.changes_after(round_.first)
            new = {key: item for key, item in changes.items() if item != done.get(key)}
            modules: dict[str, Any] = self.modules._asdict()
            if play := {key: new[key] for key in new.keys() & _OF_PLAY}:
                modules["performance"] = replace(modules["performance"], **play)
            if "eta" in new:
                old = modules["learner"]
                modules["learner"] = type(old)(**old.get_params() | {"eta": new["eta"]})
                modules["learner"].set_state(old.get_state())
            if "reuse" in new:
                modules["critic"] = modules["critic"].reusing(new["reuse"])
            self.modules, done = Modules(**modules), changes
            yield round_, self.modules


def plan(
    game: GameLike | None,
    given: Mapping[str, Any],
    workers: Workers,
    earlier: Mapping[str, Any] | None = None,
    *,
    resuming: Checkpoint | None = None,
) -> Plan:
    """Makes a run's settings and modules, or raises ValueError. `given` may hold objects in place of names.

    `earlier` are the saved settings of a run to repeat. They are complete, so no recipe applies.
    """
    earlier = earlier or {}
    inherited = options_in(earlier)
    in_files = {role: inherited[role] for role in IN_A_FILE if names_code(inherited.get(role, ""))}
    objects, named = split(in_files | dict(given))
    for key in earlier.get("own", ()):
        is_given = {"game": game, "opponent": objects.get("performance")}.get(key) is not None
        is_given |= key == "game" and is_known_by_name(str(earlier.get(key)))
        if not (is_given or key in objects or key in named):
            raise ValueError(f"That run used your own {key} ({earlier.get(key)}). Give it again.")
    features = _features(game or earlier.get("game"), inherited | named | objects, resuming)
    seed = (DEFAULTS | inherited | named)["seed"]
    if "opponent" in objects:
        objects["opponent"] = player(objects["opponent"], game=features.game, features=features, seed=seed)

    fixed = _options_of_objects(features, objects, seed)
    recipe = recipes.defaults_for(features, inherited | named | fixed)
    base = overlaid({}, inherited) if earlier else recipe
    options = DEFAULTS | overlaid(base, named) | fixed
    if "opponent" not in fixed and names_code(options["opponent"] or ""):
        options["own"].append("opponent")
    options["stages"] = _stages(options, named, objects)
    implied = implied_by(options, features)
    options |= {key: item for key, item in implied.items() if options[key] is None}
    settings = Settings.of(options)

    # Since format 2, every saved setting has an effect. So saved ones are checked too, in case a user has
    # edited the file, unless new options were given, which may rightly leave some of them unused.
    is_as_saved = earlier.get("format", 1) > 1 and not (objects or named.keys() - _NEVER_IDLE)
    _refuse_idle(inherited if is_as_saved else named, objects, settings, DEFAULTS, recipe, implied)
    preset = named.get("preset", "default")
    is_overridden = earlier or recipes.preset_for(features, preset).keys() <= named.keys()
    if preset not in ("default", earlier.get("preset")) and is_overridden:
        raise ValueError(f"preset = {preset} would do nothing: all its settings are given too. Leave it out.")
    if named.get("replay") and not settings.most_reuse:
        raise ValueError(f"replay = {named['replay']} would do nothing: reuse is always 0. Leave it out.")

    modules, notes = _modules(settings, objects, features, workers), []
    if not (earlier or named.keys() & LIMITS):
        if isinstance(modules.performance, RecordedGames):
            settings = msgspec.structs.replace(settings, games=len(modules.performance))
        elif features.obstacle and settings.games == recipes.PYTHON_GAMES:
            notes.append(
                f"These features run as Python, so the run has only {settings.games:,} games by default. "
                "To compare it with another, give both the same --games."
            )
    if fits_each_round_afresh(modules.learner) and not resuming:
        fewest = recipes.smallest_batch_round(features)
        if "round_size" not in named:  # a default that is too small is raised, and not refused
            settings = msgspec.structs.replace(settings, round_size=max(settings.round_size, fewest))
        if min(settings.round_sizes) < fewest:
            name = type(modules.learner).__name__
            raise ValueError(f"The learner {name} needs a round_size of at least {fewest} games.")
    # A run that is resumed, or repeated from format 1, has already shown that its rounds fit in memory.
    has_fitted = resuming or (earlier.get("format") == 1 and "round_size" not in named)
    chosen_size = max(settings.round_sizes) if earlier else settings.round_size  # a recipe's stages fit
    if not has_fitted and (chosen_size > SMALL_ROUND or named.keys() & {"replay", "reuse", "stages"}):
        check_round_fits(features, settings)

    start, digests = Value(features), _digests(settings, features, modules.performance)
    if not resuming and has_learned(modules.learner):
        start = Value(features, model_of(modules.learner))
        values = start.of_rows(features.rows(features.game.probe.boards))
        digests["start_digest"] = hashlib.sha256(np.asarray(values, "<f4").tobytes()).hexdigest()[:16]
    shallow = "greedy" if "greedy" in _searches(options) and not options["quiet_only"] else "2"
    monitor = Monitor(features, shallow, seed, workers, settings.monitor)
    return Plan(features, settings, modules, monitor, start, digests, notes)


def _features(game: GameLike | None, given: Mapping[str, Any], resuming: Checkpoint | None) -> Features:
    if isinstance(game, Game) and not game.is_built_in:  # one from a file is checked as it is loaded
        check_game(game)
    game = checkers if game is None else game_for(game)
    if "features" not in given:
        return _unless_blind(recipes.default_features(game, given))
    if resuming:
        features = resuming.as_learned_on(game, given["features"])
    else:
        features = features_for(game, given["features"])
    if isinstance(given["features"], str) and names_code(given["features"]):
        require_repeatable(given["features"])
    return features if resuming else _unless_blind(features)


def _unless_blind(features: Features) -> Features:
    """Returns the features, but refuses built-in ones if the game's numbers cannot tell its boards apart.

    A user's own features are let through, since they may see what those numbers leave out.
    """
    game, origin = features.game, origin_of_set(features)
    if origin and origin.findings and is_built_in(features):
        if game.blindness:
            raise ValueError(game.blindness)
        if not origin.findings.numbers:
            raise ValueError(
                f"{game.name} has nothing to learn from: no number in it changes as games are played. "
                "Give it observe(), which returns the numbers that describe a board."
            )
    return features


def _options_of_objects(features: Features, objects: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """The options that are equivalent to the objects given.

    An object that no options can make has its role listed in `own`, and its name as that role's option.
    """
    fixed: dict[str, Any] = {"game": features.game.name, "features": features.name}
    own = [] if features.game.is_built_in else ["game"]
    if not is_built_in(features):
        own.append("features")
    for role in METHODS:
        if role in objects:
            options = options_of(role, objects[role], features, seed)
            if options:
                fixed |= options
            else:
                fixed[role] = labels(objects[role])[0]
                own.append(role)
    opponent = objects["performance"].opponent if "search" in fixed else objects.get("opponent")
    if opponent is not None:
        fixed["opponent"] = name_of(opponent)
        own.append("opponent")
    return fixed | {"own": own}


def _stages(options: Mapping[str, Any], named: Mapping[str, Any], objects: Mapping[str, Any]) -> list[Any]:
    """The run's stages, with only the settings that they may change.

    No stage changes a module that was given as an object. The stages of a recipe or of an earlier run also
    leave alone the options that the user gave.
    """
    free = {"after", "round_size"}
    if "performance" not in objects and options["pdn"] is None:
        free |= _OF_PLAY
    if "learner" not in objects and options["learner"] in ("lms", "deep", "convolutional"):
        free.add("eta")
    if options["replay"]:
        free.add("reuse")
    if "stages" not in named:
        free -= named.keys()
    elif idle := [key for stage in named["stages"] for key in stage.keys() - free]:
        raise ValueError(
            f"A stage sets {idle[0]}, which would do nothing: no module made from the settings has it."
        )
    stages = ({key: stage[key] for key in stage if key in free} for stage in options["stages"])
    return [stage for stage in stages if len(stage) > 1]


def implied_by(options: Mapping[str, Any], features: Features) -> dict[str, Any]:
    """The defaults that follow from the game, the features and the search."""
    searches = _searches(options)
    meets_captures = "greedy" in searches or ("1" in searches and features.sees_captures)
    return {"opening_plies": features.game.advice.opening_plies, "quiet_only": not meets_captures}


def _searches(options: Mapping[str, Any]) -> list[str]:
    """The first search, and that of each stage."""
    return [str(search_named(one["search"])) for one in (options, *options["stages"]) if "search" in one]


def _refuse_idle(
    named: Mapping[str, Any], objects: Mapping[str, Any], settings: Settings, *defaults: Mapping[str, Any]
) -> None:
    """Refuses each option or object that would have no effect, unless the option has its default value."""
    flat = settings.flat()
    unused = [key for key in named if all(named[key] != one.get(key) for one in (flat, *defaults))]
    idle = [f"{key} = {named[key]}" for key in unused if key not in (*_NEVER_IDLE, "features", "stages")]
    if "generator" in objects and settings.generator is None:
        idle.append("your generator")
    if "opponent" in objects and ("performance" in objects or "pdn" in flat):
        idle.append("your opponent")
    if idle:
        modules = {key: flat[key] for key in (*METHODS, "pdn", "hidden") if flat.get(key)}
        modules |= {key: f"your {type(objects[key]).__name__}" for key in METHODS if key in objects}
        in_force = ", ".join(f"{key} = {item}" for key, item in modules.items())
        needs = next((_NEEDS[key] for key in unused if key in _NEEDS), None)
        cure = f", or give {needs}" if needs and not objects and needs not in in_force else ""
        raise ValueError(
            f"{' and '.join(idle)} would do nothing in a run with {in_force}. Leave it out{cure}."
        )


def _modules(settings: Settings, objects: Mapping[str, Any], features: Features, workers: Workers) -> Modules:
    game, wanted = features.game, settings.performance
    performance: Any = objects.get("performance")
    if performance is None and isinstance(wanted, Recorded):
        require_checkers(game)
        performance = RecordedGames(wanted.pdn, results=wanted.pdn_results)
    elif performance is None and isinstance(wanted, Playing):
        opponent = objects.get("opponent")
        if opponent is None and wanted.opponent is not None:
            opponent = player(wanted.opponent, game=game, features=features, seed=settings.seed)
        check_whole_games(opponent)
        performance = SelfPlay(wanted.search, wanted.exploration, opponent, all_rolls=wanted.all_rolls)
    if type(performance) is SelfPlay and performance.workers is None:
        performance = replace(performance, workers=workers)
    generator, critic, learner = (
        objects[role] if role in objects else make(getattr(settings, role), features, settings.seed)
        for role in IN_A_FILE
    )
    if isinstance(performance, SelfPlay):
        performance.check(game)
        for stage in settings.flat()["stages"]:
            replace(performance, **{key: stage[key] for key in stage.keys() & _OF_PLAY}).check(game)
        if performance.opponent and isinstance(critic, OutcomeCritic):
            raise ValueError(UNEQUAL_PLAYERS)
    if getattr(learner, "coherence", False) and learner.eta is None:
        raise ValueError("coherence needs an eta: the rate at which every weight starts.")
    most = min(MOST_WEIGHTS, getattr(learner, "most_weights", 0))
    if isinstance(learner, NeuralLearner) and learner.hidden * len(features) > most:
        raise ValueError(
            f"hidden = {learner.hidden:,} is too many for the {len(features):,} features of {features.name}. "
            f"With them, a network can have {most // len(features):,} hidden units."
        )
    if settings.replay:
        critic = Replay(critic, settings.replay.replay, settings.replay.reuse, len(game.start))
    return Modules(generator, performance, critic, learner)


def _digests(settings: Settings, features: Features, performance: Any) -> dict[str, str]:
    digests = {}
    if "game" in settings.own:
        digests["game_digest"] = features.game.probe.digest
    if "game" in settings.own or "features" in settings.own:
        digests["features_digest"] = hashlib.sha256("".join(features.fingerprint).encode()).hexdigest()[:16]
    if isinstance(settings.performance, Recorded):
        digests["pdn_digest"] = performance.digest
    if isinstance(settings.performance, Playing):
        value = getattr(performance.opponent, "value", None)
        if isinstance(value, Value) and not isinstance(value.model, Regressor):
            digests["opponent_digest"] = hashlib.sha256(value.weights.data).hexdigest()
    return digests
