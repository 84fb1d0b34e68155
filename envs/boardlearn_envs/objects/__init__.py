"""Games whose state is a Python object: a user's plain class, or one of OpenSpiel's."""

from boardlearn_envs.core.game import Game
from boardlearn_envs.core.naming import OPENSPIEL
from boardlearn_envs.objects.classes import game_of_class
from boardlearn_envs.objects.spiel import game_of_openspiel


def game_of(rules: type | str) -> Game:
    if isinstance(rules, type):
        return game_of_class(rules)
    if isinstance(rules, str) and rules.lower().startswith(OPENSPIEL):
        return game_of_openspiel(rules[len(OPENSPIEL) :])
    raise TypeError(f"Game.of takes a class itself, or {OPENSPIEL}NAME, and not {rules!r:.60}.")
