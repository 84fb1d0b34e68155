"""`Game.of`: which kind of game a class, an object or a name describes."""

from typing import Any

from boardlearn_envs.core.game import Game
from boardlearn_envs.core.naming import OPENSPIEL
from boardlearn_envs.objects.classes import game_of_class, referee_for
from boardlearn_envs.objects.spiel import game_of_openspiel


def game_of(rules: Any) -> Game:
    if isinstance(rules, Game):
        return rules.current()
    if isinstance(rules, str) and rules.lower().startswith(OPENSPIEL):
        return game_of_openspiel(rules[len(OPENSPIEL) :])
    if isinstance(rules, type) or referee_for(rules):
        return game_of_class(rules)
    raise TypeError(
        f"Expected a game, such as boardlearn_envs.checkers, {OPENSPIEL}NAME, or a class or an object with "
        f"legal_moves(), play(move) and result(). {rules!r:.60} is none of these."
    )
