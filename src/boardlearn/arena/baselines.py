"""The baselines that a player is measured against, from the weakest up."""

from dataclasses import dataclass

from boardlearn.arena.matches import Match, match
from boardlearn.arena.roster import guessed_value, player
from boardlearn.play.perfect import solution
from boardlearn.play.workers import Workers
from boardlearn.value.catalogue import Features
from boardlearn.value.function import Value
from boardlearn_envs import Game


def ladder(game: Game, features: Features | str | None = None) -> list[str]:
    rungs = ["random"]
    handset = guessed_value("handset", game, features) is not None
    rungs += ["handset@greedy"] * handset
    if guessed_value("material", game, features):
        return [*rungs, "material@2", "material@4", *["handset@4"] * handset, "material@6"]
    return [*rungs, "mcts@100", *["handset@4"] * handset, "perfect" if solution(game) else "mcts@1000"]


@dataclass(frozen=True)
class Yardstick:
    """The matches that judge a run. Ṽ searches as its opponent does, so that only the weights differ."""

    features: Features
    shallow: str
    """The search of the quickest matches. Weights that were learned for a search are of no use greedily."""
    seed: int
    workers: Workers

    @property
    def baselines(self) -> list[str]:
        rungs = ladder(self.features.game, self.features)
        kept = [name for name in rungs if name not in ("material@2", "material@6", "mcts@1000")]
        return [name.replace("greedy", self.shallow) for name in kept]

    def match(self, value: Value, baseline: str, games: int) -> Match:
        name, _, search = baseline.partition("@")
        learned = player(value, search=search if name in ("handset", "material") else self.shallow)
        return match(
            learned, baseline, games=games, seed=self.seed, workers=self.workers, features=self.features
        )
