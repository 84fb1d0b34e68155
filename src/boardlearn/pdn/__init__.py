"""Portable Draughts Notation: the files in which checkers players keep their games."""

from boardlearn.pdn.reader import BadGame, RecordedGame, read_games
from boardlearn.pdn.recorded import RecordedGames
from boardlearn.pdn.writer import write_game, write_match

__all__ = ["BadGame", "RecordedGame", "RecordedGames", "read_games", "write_game", "write_match"]
