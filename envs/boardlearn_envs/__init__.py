"""Board games with compiled rules."""

from boardlearn_envs.bits import lowest_bit, popcount
from boardlearn_envs.compiler import CompileError
from boardlearn_envs.game import Game
from boardlearn_envs.games.checkers import checkers
from boardlearn_envs.position import IllegalMoveError, InvalidPositionError, Move, Position
from boardlearn_envs.rules import DRAWN, FORCED, LOST, PLAYING, WON

GAMES = {game.name: game for game in (checkers,)}

__all__ = [
    "DRAWN",
    "FORCED",
    "GAMES",
    "LOST",
    "PLAYING",
    "WON",
    "CompileError",
    "Game",
    "IllegalMoveError",
    "InvalidPositionError",
    "Move",
    "Position",
    "checkers",
    "lowest_bit",
    "popcount",
]
