"""The baselines that a player is measured against, from the weakest up."""

from boardlearn.arena.roster import guessed_value
from boardlearn.play.perfect import solution
from boardlearn.value.catalogue import Offered
from boardlearn_envs import Game


def ladder(game: Game, features: Offered = None) -> list[str]:
    handset = guessed_value("handset", game, features) is not None
    rungs = ["random", *["handset@greedy"] * handset]
    if game.dice:
        return rungs
    if guessed_value("material", game, features):
        return [*rungs, "material@2", "material@4", *["handset@4"] * handset, "material@6"]
    return [*rungs, "mcts@100", *["handset@4"] * handset, "perfect" if solution(game) else "mcts@1000"]
