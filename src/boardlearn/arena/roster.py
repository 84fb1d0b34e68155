"""Players by name: `WHO` or `WHO@SEARCH`."""

import copy
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from types import FunctionType

from boardlearn.play.perfect import PerfectPlayer
from boardlearn.play.players import CompiledPlayer, check_player, random_player, search_named, suited_to
from boardlearn.search.mcts import MCTS
from boardlearn.search.minimax import Greedy
from boardlearn.storage.weights import load, pretrained
from boardlearn.user_code import game_for, load_object, names_code
from boardlearn.value.catalogue import Offered, built_in_features, offered_features
from boardlearn.value.features import Features, Function, names_of
from boardlearn.value.function import Value
from boardlearn_envs import Game, GameLike, Move, Position, UserCodeError, checkers
from boardlearn_envs.core.player import Player

Who = str | PathLike[str] | Value | Player | Function

DEFAULT_SEARCH, DEFAULT_DICE_SEARCH = 4, 2
DEFAULT_PLAYOUTS = "1000"
NAMES = ("random", "material", "handset", "mcts", "perfect", "pretrained", "untrained")
_A_FUNCTION = "a function"  # the name of the feature set that wraps a plain function as a Ṽ
IN_A_FILE = Player | Value | FunctionType  # what file.py:name can name


def player(
    who: Who,
    *,
    game: GameLike | None = None,
    search: str | int | None = None,
    features: Offered = None,
    seed: int = 0,
) -> Player:
    """The player with this name, this Ṽ, or this function of a position as its Ṽ.

    Equal moves are chosen at random from the seed.
    `game` defaults to that of the weights, or else to checkers. `search` applies where the name has no `@`.
    `features` are for weights that were made with a user's own.
    """
    game = None if game is None else game_for(game)
    if isinstance(who, str) and names_code(who) and not _is_weights(split_name(who)[0]):
        return _from_code(who, game, search, seed)
    if isinstance(who, Value) and game and not who.game.has_rules_of(game):
        raise ValueError(f"{who!r} plays {who.game.told_from(game)}.")
    if isinstance(who, Value):
        return _searcher("Ṽ", who, search, seed)
    if isinstance(who, Player):
        check_player(who, game or game_of([who]))
        return who
    if callable(who):
        itself = Features(
            game=game or checkers, name=_A_FUNCTION, names=["Ṽ"], extract=None, functions=[who], turns=False
        )
        return _searcher(names_of([who])[0], Value(itself, [0, 1]), search, seed)
    if not isinstance(who, str | PathLike):
        raise TypeError(
            f"A player is a name, a Ṽ, a function or an object with choose(position), not {who!r}."
        )
    name, suffix = split_name(fspath(who))
    if name.lower() in NAMES:
        return _built_in(name.lower(), suffix, search, game or checkers, features, seed)
    if not name or not Path(name).exists():
        raise ValueError(
            f"{name!r} is no player. Give a weights file, a run's folder or one of: {', '.join(NAMES)}."
        )
    return _searcher(
        name, load(name, game=game, features=features), search if suffix is None else suffix, seed
    )


def players(
    named: Sequence[Who], game: Game, search: str | int | None, features: Offered, seed: int
) -> list[Player]:
    """The players of a match, with one common search for those whose names give none."""
    search = common_search(named, search, game, features)
    return [player(who, game=game, search=search, features=features, seed=seed) for who in named]


def common_search(
    named: Iterable[Who], search: str | int | None, game: Game, features: Offered = None
) -> str | int | None:
    """The search for all the players whose names give none.

    It is `search`, except that greedy becomes one ply if any of them has a Ṽ that knows only quiet boards.
    """
    if search is None:
        return None
    search_named(search).check(game)
    if search_named(search) != Greedy():
        return search
    for who in named:
        if isinstance(who, Value) or (isinstance(who, str | PathLike) and split_name(fspath(who))[1] is None):
            with suppress(Exception, SystemExit):  # it will fail again when it is needed
                made = player(who, game=game, search=search, features=features)
                if isinstance(made, CompiledPlayer) and made.value and made.value.quiet_only:
                    return 1
    return search


def notes_on(*players: Player) -> tuple[str, ...]:
    """A note for each player that is a plain function, to say that it is used as Ṽ."""
    return tuple(
        f"{one.name} is a function, so it is searched as Ṽ, the value of a board, and not asked for a move."
        for one in players
        if isinstance(one, CompiledPlayer) and one.value and one.value.features.name == _A_FUNCTION
    )


def game_of(players: Iterable[Who], features: Offered = None) -> Game:
    """The game of the first of these players that is tied to one, or else checkers."""
    for who in players:
        if isinstance(who, str | PathLike):
            name, _ = split_name(fspath(who))
            if _is_weights(name):
                return load(name, features=features).game
            who = load_object(name, IN_A_FILE) if names_code(name) else who
        if isinstance(game := getattr(who, "game", None), Game):
            return game
    return checkers


def _is_weights(name: str) -> bool:
    return bool(name) and name.lower() not in NAMES and Path(name).exists() and not name.endswith(".py")


def _from_code(text: str, game: Game | None, search: str | int | None, seed: int) -> Player:
    """The player in `file.py:name`: an object with `choose(position)`, a Ṽ, or a function used as Ṽ."""
    name, suffix = split_name(text)
    found = load_object(name, IN_A_FILE)
    made = player(found, game=game, search=search if suffix is None else suffix, seed=seed)
    if made is not found and isinstance(made, CompiledPlayer):
        return renamed(made, f"{name}@{made.search}")
    if suffix is not None:
        raise ValueError(f"{name} chooses its own moves, so it takes no @{suffix}.")
    return renamed(made, str(getattr(made, "name", name)))


@dataclass
class UsersPlayer:
    """A user's player under a given name. Its errors give the line of its code, and the board."""

    name: str
    player: Player

    @property
    def game(self) -> object:
        return getattr(self.player, "game", None)

    def choose(self, position: Position) -> Move | str:
        try:
            return self.player.choose(position)
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, Exception) else "called sys.exit"
            board = position.game.describe(position.state)
            raise UserCodeError.of(self.player.choose, board, cause) from error


def renamed(player: Player, name: str) -> Player:
    if not isinstance(player, CompiledPlayer | PerfectPlayer | UsersPlayer):
        return UsersPlayer(name, player)
    twin = copy.copy(player)  # the runner knows our own players by their class
    twin.name = name
    return twin


def split_name(text: str) -> tuple[str, str | None]:
    """WHO and SEARCH, from `WHO@SEARCH`. A path may hold an @ of its own."""
    name, at, suffix = text.rpartition("@")
    return (name, suffix) if at and not (names_code(suffix) or Path(text).exists()) else (text, None)


def _searcher(name: str, value: Value, search: str | int | None, seed: int) -> CompiledPlayer:
    usual = DEFAULT_DICE_SEARCH if value.game.dice else DEFAULT_SEARCH
    how = suited_to(search_named(usual if search is None else search), value)
    return CompiledPlayer(value.game, f"{name}@{how}", how, value, seed=seed)


def _built_in(
    name: str,
    suffix: str | None,
    search: str | int | None,
    game: Game,
    features: Offered,
    seed: int,
) -> Player:
    if name in ("random", "perfect"):
        if suffix is not None:
            raise ValueError(f"{name} does not search, so it takes no @{suffix}.")
        return random_player(game, seed) if name == "random" else PerfectPlayer(game, seed)
    if name == "mcts":
        playouts = DEFAULT_PLAYOUTS if suffix is None else suffix
        if not playouts.isdecimal():
            raise ValueError(f"mcts takes a number of playouts, as in mcts@1000, not @{suffix}.")
        return CompiledPlayer(game, f"mcts@{int(playouts)}", MCTS(int(playouts)), seed=seed)
    value = pretrained(game) if name == "pretrained" else guessed_value(name, game, features)
    if name == "untrained":  # Ṽ is 0 on every board, whatever its features
        value = Value(built_in_features(game)[0])
    if value is None:
        raise ValueError(f"{game.name} has no {name} player.")
    return _searcher(name, value, search if suffix is None else suffix, seed)


def guessed_value(name: str, game: Game, features: Offered = None) -> Value | None:
    """The weights of `handset` or `material`. A user's features supply them only where the game has none."""
    for candidate in [*built_in_features(game), *offered_features(game, features)]:
        if name in candidate.players:
            return Value(candidate, candidate.players[name])
    return None
