"""From settings to the four modules."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from boardlearn.arena.roster import player
from boardlearn.critics import Critic, LambdaCritic, OutcomeCritic, SuccessorCritic
from boardlearn.features import Features, features_for
from boardlearn.generators import Generator, InitialBoard, RandomBoards, RandomOpenings, UnplayedMoves
from boardlearn.learners import LMS, GradientDescent, NormalEquation
from boardlearn.performance.players import Search, name_of
from boardlearn.performance.selfplay import SelfPlay
from boardlearn.performance.workers import Workers
from boardlearn.training.loop import Modules
from boardlearn.training.settings import Settings, checked, resolve
from boardlearn_envs import GAMES, Game, check_game

# What an object must have to stand in for each setting.
_REPLACEABLE = {"generator": "propose", "performance": "play", "critic": "__call__", "learner": "partial_fit"}


class Plan(NamedTuple):
    features: Features
    settings: Settings
    modules: Modules
    record: dict[str, Any]
    """The settings as they are saved, with the names of the user's own objects in their places."""


def plan(game: Game, given: Mapping[str, Any], workers: Workers) -> Plan:
    """`given` holds settings, some of which may be objects in place of names."""
    replaceable = [*_REPLACEABLE, "features", "opponent"]
    own = {key: given[key] for key in replaceable if not isinstance(given.get(key), str | None)}
    named = checked({key: item for key, item in given.items() if key not in own})
    for key, method in _REPLACEABLE.items():
        if key in own and (isinstance(own[key], type) or not hasattr(own[key], method)):
            raise TypeError(f"A {key} must be a name or an object with {method}(), not {own[key]!r}.")
    if "learner" in own and "eta" in named:
        raise ValueError("eta is for the built-in LMS. Give your own learner its rate when you make it.")

    if game not in GAMES.values():
        check_game(game)
    features = features_for(game, own.get("features", named.get("features")))
    settings = resolve(named, features.settings)
    who = own.get("opponent", settings.opponent)
    opponent = None if who is None else player(who, game=game, features=features, seed=settings.seed)
    searches = Search.parse(settings.search).strategy != "greedy"
    generators: dict[str, Generator] = {
        "initial": InitialBoard(),
        "openings": RandomOpenings(settings.opening_plies),
        "random": RandomBoards(),
        "unplayed": UnplayedMoves(),
    }
    critics: dict[str, Critic] = {
        "successor": SuccessorCritic(),
        "outcome": OutcomeCritic(),
        "lambda": LambdaCritic(settings.lambda_, quiet_only=searches),
    }
    learners = {"lms": LMS(settings.eta), "gd": GradientDescent(), "normal": NormalEquation()}
    performance = SelfPlay(settings.search, settings.exploration, opponent, workers)
    built_in = Modules(
        generators[settings.generator], performance, critics[settings.critic], learners[settings.learner]
    )
    modules = {key: own[key] for key in _REPLACEABLE if key in own}
    record = {"game": game.name, **settings.as_dict(), "features": features.name}
    record |= {key: f"own {getattr(item, '__name__', type(item).__name__)}" for key, item in modules.items()}
    if "opponent" in own and opponent:
        record["opponent"] = f"own {name_of(opponent)}"
    return Plan(features, settings, built_in._replace(**modules), record)
