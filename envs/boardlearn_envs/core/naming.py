"""Games by name."""

from boardlearn_envs.core.game import GAMES, Game

OPENSPIEL = "openspiel:"
GameLike = Game | str | object
"""A game, its name, or a class or an object that describes one."""


def is_known_by_name(name: str) -> bool:
    """Whether this names a game of OpenSpiel's that can be made from the name alone, reading no file."""
    return name.startswith(OPENSPIEL) and "file" not in name


def game_named(game: GameLike, otherwise: str = "give a Game or a class") -> Game:
    """The `Game` for a game, a class or a name. `otherwise` ends the message for an unknown name."""
    if isinstance(game, Game):
        return game.current()
    if not isinstance(game, str) or game.lower().startswith(OPENSPIEL):
        return Game.of(game)
    if (name := game.lower().replace("_", "-")) not in GAMES:
        choices = ", ".join([*GAMES, f"{OPENSPIEL}NAME"])
        raise ValueError(f"There is no game called {game!r}. Choose {choices}, or {otherwise}.")
    return GAMES[name]
