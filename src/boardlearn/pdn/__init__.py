"""Portable Draughts Notation: the files in which checkers players keep their games."""

from boardlearn.pdn.writer import write_game, write_match

__all__ = ["write_game", "write_match"]
