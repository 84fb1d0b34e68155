"""How many games are played by default: fewer where players run as Python, so that a class can wait."""

from collections.abc import Iterable

from boardlearn.arena.roster import UsersPlayer
from boardlearn.play.players import CompiledPlayer
from boardlearn.search.minimax import Minimax
from boardlearn_envs.player import Player

PYTHON_BOARDS = 200_000  # for one move of every game, which makes a minute or two in all


def usual_games(most: int, pairings: Iterable[tuple[Player, Player]]) -> tuple[int, list[str]]:
    """The games for each pairing, and a note for the report if they are fewer than `most`."""
    boards = sum(_python_boards(player) for pairing in pairings for player in pairing)
    games = max(PYTHON_BOARDS // max(boards, 1) // 2 * 2, 2)
    if games >= most:
        return most, []
    return games, [
        f"Some players run as Python, so a pairing has {games:,} games and not the usual {most:,}. "
        "Name a number of games for more."
    ]


def _python_boards(player: Player) -> int:
    """Roughly the boards that it looks at in Python for a move. A user's own player may search a little."""
    if isinstance(player, CompiledPlayer):
        return player.search.nodes if player.runs_in_python else 0
    return Minimax(2).nodes if isinstance(player, UsersPlayer) else 0
