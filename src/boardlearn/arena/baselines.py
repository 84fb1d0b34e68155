"""The usual matches: the baselines that a player is measured against, and how many games are played."""

from collections.abc import Iterable

from boardlearn.arena.roster import UsersPlayer, guessed_value
from boardlearn.arena.students import Student
from boardlearn.play.perfect import solution
from boardlearn.play.players import CompiledPlayer
from boardlearn.search.minimax import Minimax
from boardlearn.value.catalogue import Offered
from boardlearn_envs import Game
from boardlearn_envs.core.player import Player

# boards searched in Python, summed over one move of every game: a minute or two in all
PYTHON_BOARDS = 200_000


def ladder(game: Game, features: Offered = None) -> list[str]:
    """The names of the built-in players that a player of this game is measured against, weakest first."""
    has_handset = guessed_value("handset", game, features) is not None
    rungs = ["random", "handset@greedy" if has_handset else "untrained@greedy"]
    if game.dice:
        return rungs if has_handset else [*rungs, "mcts@100"]
    if guessed_value("material", game, features):
        rungs += ["material@2", "material@4", "handset@4", "material@6"]
        if not has_handset:
            rungs.append("mcts@100")
    else:
        rungs += ["mcts@100", "handset@4", "perfect" if solution(game) else "mcts@1000"]
    return [rung for rung in rungs if has_handset or not rung.startswith("handset")]


def usual_games(most: int, pairings: Iterable[tuple[Player, Player]]) -> tuple[int, list[str]]:
    """The games for each pairing, and a note if players that run as Python make them fewer than `most`."""
    players = [player for pairing in pairings for player in pairing]
    boards = sum(map(_python_boards, players))
    games = max(PYTHON_BOARDS // max(boards, 1) // 2 * 2, 2)
    if games >= most:
        return most, []
    how = "in processes of their own" if any(isinstance(one, Student) for one in players) else "as Python"
    return games, [
        f"Some players run {how}, so a pairing has {games:,} games and not the usual {most:,}. "
        "To play more, give the number of games."
    ]


def _python_boards(player: Player) -> int:
    """Roughly how many boards a player looks at in Python for one move. A user's own counts as two plies."""
    if isinstance(player, CompiledPlayer):
        return player.search.nodes if player.runs_in_python else 0
    if isinstance(player, Student):
        return player.boards
    return Minimax(2).nodes if isinstance(player, UsersPlayer) else 0
