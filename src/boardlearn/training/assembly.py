"""From settings to the four modules."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from boardlearn.arena.baselines import Yardstick
from boardlearn.arena.roster import player
from boardlearn.critics import Critic, LambdaCritic, OutcomeCritic, SuccessorCritic
from boardlearn.generators import Generator, InitialBoard, RandomBoards, RandomOpenings, UnplayedMoves
from boardlearn.learners import LMS, GradientDescent, NormalEquation
from boardlearn.loop import Modules
from boardlearn.pdn import RecordedGames
from boardlearn.performance import SelfPlay
from boardlearn.play.players import CompiledPlayer, Search, name_of
from boardlearn.play.workers import Workers
from boardlearn.schedule import Round
from boardlearn.training.checkpoint import Checkpoint
from boardlearn.training.settings import DIGESTS, PRESETS, Settings, checked, resolve
from boardlearn.user_code import game_for, names_code
from boardlearn.value.catalogue import Features, features_for, is_built_in
from boardlearn_envs import GAMES, Game, check_game, checkers

# What an object must have to stand in for each module.
_MODULES = {"generator": "propose", "performance": "play", "critic": "__call__", "learner": "partial_fit"}
_OWN = "own "  # how a user's object or code is recorded, so that no saved file names anything to run
_LIMITS = "games", "seconds"


@dataclass
class Plan:
    features: Features
    settings: Settings
    modules: Modules
    built_in: Modules
    """The modules that the settings describe, whether or not the user's own have replaced them."""
    yardstick: Yardstick
    record: dict[str, Any]
    """The settings as they are saved."""

    def staged(self, rounds: Iterable[Round]) -> Iterator[Round]:
        """These rounds, with the modules set for each as the stages say."""
        for round_ in rounds:
            if self.settings.stages:
                now, (_, performance, _, learner) = self.settings.after(round_.first), self.built_in
                if isinstance(performance, SelfPlay):
                    performance.search, performance.exploration = now.search, now.exploration
                if isinstance(learner, LMS):
                    learner.eta = now.eta
            yield round_


def plan(game: Game | str | None, given: Mapping[str, Any], workers: Workers, *, saved: bool = False) -> Plan:
    """`given` holds settings, some of which may be objects in place of names. `saved` ones are complete."""
    if isinstance(game, Game) and game not in GAMES.values():  # one from a file is checked as it is loaded
        check_game(game)
    game = checkers if game is None else game_for(game)
    own = {
        key: given[key]
        for key in [*_MODULES, "features", "opponent"]
        if not isinstance(given.get(key), str | None)
    }
    named = checked({key: item for key, item in given.items() if key not in own})
    for key, method in _MODULES.items():
        if key in own and (isinstance(own[key], type) or not hasattr(own[key], method)):
            raise TypeError(f"A {key} must be a name or an object with {method}(), not {own[key]!r}.")
    if "learner" in own and "eta" in named and not saved:
        raise ValueError("eta is for the built-in LMS. Give your own learner its rate when you make it.")

    preset = PRESETS[named.get("preset", "default")]
    features = features_for(game, own.get("features", named.get("features", preset.get("features"))))
    features.addresses  # noqa: B018 (compiling now finds a fault in a user's code before anything is written)
    settings = (
        msgspec.convert({"games": None} | named, Settings) if saved else resolve(named, features.settings)
    )
    recorded = _recorded_games(game, settings)
    if recorded and not named.keys() & _LIMITS:
        settings = msgspec.structs.replace(settings, games=len(recorded))
    who = own.get("opponent", settings.opponent)
    opponent = None if who is None else player(who, game=game, features=features, seed=settings.seed)
    built_in = _modules(
        settings, recorded or SelfPlay(settings.search, settings.exploration, opponent, workers)
    )

    modules = {key: own[key] for key in _MODULES if key in own}
    labelled = msgspec.structs.replace(settings, features=_label(features.name, is_built_in(features)))
    record = {"game": _label(game.name, game in GAMES.values()), **labelled.as_dict()}
    record |= {key: _OWN + _described(key, item) for key, item in modules.items()}
    if opponent and "opponent" in own:
        record["opponent"] = _OWN + name_of(opponent)
    if isinstance(opponent, CompiledPlayer) and opponent.value:
        record["opponent_digest"] = hashlib.sha256(opponent.value.weights.data).hexdigest()
    if recorded:
        record["pdn_digest"] = recorded.digest
    yardstick = Yardstick(features, "2" if _searches(settings) else "greedy", settings.seed, workers)
    return Plan(features, settings, built_in._replace(**modules), built_in, yardstick, record)


def _described(key: str, module: object) -> str:
    """Our own classes print their settings, so a resume can hold them to those. Workers may change."""
    if type(module).__module__.startswith("boardlearn.") and key != "performance":
        return repr(module)
    return str(getattr(module, "__name__", type(module).__name__))


def _label(name: str, built_in: bool) -> str:
    return name if built_in else _OWN + name


def _recorded_games(game: Game, settings: Settings) -> RecordedGames | None:
    if settings.pdn is None:
        return None
    if game is not checkers:
        raise ValueError(f"PDN records checkers, so it cannot teach {game.name}.")
    return RecordedGames(settings.pdn)


def _searches(settings: Settings) -> bool:
    """Whether Ṽ never plays greedily, and so is never asked about a board with a capture pending."""
    stages = [settings.after(games) for games in (0, *(stage.after for stage in settings.stages))]
    return Search("greedy") not in [Search.parse(stage.search) for stage in stages]


def _modules(settings: Settings, performance: SelfPlay | RecordedGames) -> Modules:
    generators: dict[str, Generator] = {
        "initial": InitialBoard(),
        "openings": RandomOpenings(settings.opening_plies),
        "random": RandomBoards(),
        "unplayed": UnplayedMoves(),
    }
    critics: dict[str, Critic] = {
        "successor": SuccessorCritic(),
        "outcome": OutcomeCritic(),
        "lambda": LambdaCritic(settings.lambda_, quiet_only=_searches(settings)),
    }
    learners = {
        "lms": LMS(settings.eta, coherence=settings.coherence),
        "gd": GradientDescent(),
        "normal": NormalEquation(),
    }
    return Modules(
        generators[settings.generator], performance, critics[settings.critic], learners[settings.learner]
    )


def resumed_plan(
    game: Game | str | None, given: Mapping[str, Any], workers: Workers, checkpoint: Checkpoint
) -> Plan:
    """The saved plan. It may be given new limits, and must be given the user's own parts again."""
    saved, folder = checkpoint.settings, checkpoint.path.parent
    given = {key.removesuffix("_"): item for key, item in {**given, "game": game}.items() if item is not None}
    for key, item in saved.items():
        is_own = str(item).startswith(_OWN) and key != "pdn"
        if (is_own or (key in ("game", "features") and names_code(str(item)))) and key not in given:
            raise ValueError(
                f"The run in {folder} used your own {key} ({item.removeprefix(_OWN)}). Give it again."
            )
    new_limits = bool(given.keys() & _LIMITS)
    merged = {key: item for key, item in saved.items() if not (new_limits and key in _LIMITS)} | given
    design = plan(merged.pop("game"), merged, workers, saved=True)
    for key in [key for key in saved | design.record if key not in (*_LIMITS, "pdn")]:
        was, now = saved.get(key), design.record.get(key)
        if was != now and not (was is None and key not in given):  # a later release may add settings
            cause = DIGESTS.get(key, f"{key} = {was}, not {now}")
            raise ValueError(f"The run in {folder} was made with {cause}. Only games and seconds can change.")
    _check_extension(design.settings, checkpoint)
    return design


def _check_extension(settings: Settings, checkpoint: Checkpoint) -> None:
    """New limits must lie ahead, or the folder's weights would give way to earlier ones."""
    saved, folder, seconds = checkpoint.settings, checkpoint.path.parent, settings.seconds
    if seconds and seconds != saved.get("seconds") and seconds <= checkpoint.seconds:
        raise ValueError(
            f"The run in {folder} has learned for {checkpoint.seconds:,.2f} seconds. Ask for more in all."
        )
    games, before, size = settings.games, saved.get("games"), settings.round_size
    # A last, uneven round follows the checkpoint, and its games are in the saved weights.
    played = before if before and before < checkpoint.games + 2 * size else checkpoint.games
    least = max(played, checkpoint.games + size)
    if games and games not in (before, played) and games < least:
        raise ValueError(
            f"The run in {folder} has played {played:,} games. Ask for at least {least:,} in all."
        )
