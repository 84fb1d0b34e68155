"""The baselines that a player is measured against, from the weakest up."""

from boardlearn.arena.matches import Match, match
from boardlearn.arena.roster import guessed_value, player
from boardlearn.features import Features
from boardlearn.performance.workers import Workers
from boardlearn.value import Value
from boardlearn_envs import Game


def ladder(game: Game, features: Features | str | None = None) -> list[str]:
    rungs = ["random", "handset@greedy", "material@2", "material@4", "handset@4", "material@6"]
    return [
        name for name in rungs if "@" not in name or guessed_value(name.partition("@")[0], game, features)
    ]


def level_baselines(features: Features) -> list[str]:
    """Those that a run reports against."""
    return [name for name in ladder(features.game, features) if name not in ("material@2", "material@6")]


def level_match(value: Value, baseline: str, games: int, seed: int, workers: Workers | int | None) -> Match:
    """A match in which Ṽ searches as its opponent does, so that only the weights differ."""
    name, _, search = baseline.partition("@")
    learned = player(value, search=search if name in ("handset", "material") else "greedy")
    return match(learned, baseline, games=games, seed=seed, workers=workers, features=value.features)
