"""The baselines that a player is measured against, from the weakest up."""

from boardlearn.arena.matches import Match, match
from boardlearn.arena.roster import guessed_value, player
from boardlearn.features import Features
from boardlearn.performance.perfect import solution
from boardlearn.performance.workers import Workers
from boardlearn.value import Value
from boardlearn_envs import Game


def ladder(game: Game, features: Features | str | None = None) -> list[str]:
    rungs = ["random"]
    handset = guessed_value("handset", game, features) is not None
    rungs += ["handset@greedy"] * handset
    if guessed_value("material", game, features):
        return [*rungs, "material@2", "material@4", *["handset@4"] * handset, "material@6"]
    return [*rungs, "mcts@100", *["handset@4"] * handset, "perfect" if solution(game) else "mcts@1000"]


def level_baselines(features: Features) -> list[str]:
    """Those that a run reports against: quick ones, with one depth of each."""
    slow_or_repeated = "material@2", "material@6", "mcts@1000"
    return [name for name in ladder(features.game, features) if name not in slow_or_repeated]


def level_match(value: Value, baseline: str, games: int, seed: int, workers: Workers | int | None) -> Match:
    """A match in which Ṽ searches as its opponent does, so that only the weights differ."""
    name, _, search = baseline.partition("@")
    learned = player(value, search=search if name in ("handset", "material") else "greedy")
    return match(learned, baseline, games=games, seed=seed, workers=workers, features=value.features)
