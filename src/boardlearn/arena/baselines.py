"""The baselines that a player is measured against, from the weakest up."""

from boardlearn.arena.roster import guessed_value
from boardlearn.play.perfect import solution
from boardlearn.value.catalogue import Offered
from boardlearn_envs import Game


def ladder(game: Game, features: Offered = None) -> list[str]:
    rungs = ["random", "handset@greedy"]
    if not game.dice:
        if guessed_value("material", game, features):
            rungs += ["material@2", "material@4", "handset@4", "material@6"]
        else:
            rungs += ["mcts@100", "handset@4", "perfect" if solution(game) else "mcts@1000"]
    if guessed_value("handset", game, features) is None:
        return [rung for rung in rungs if not rung.startswith("handset")]
    return rungs
