"""Board games with compiled rules. Importing this registers them with Gymnasium."""

import gymnasium

from boardlearn_envs.adapters.gym import BoardEnv, BoardVectorEnv
from boardlearn_envs.board.look import Observation
from boardlearn_envs.core.conformance import ConformanceError, check_game
from boardlearn_envs.core.game import GAMES, Game
from boardlearn_envs.core.move import IllegalMoveError, Move
from boardlearn_envs.core.naming import GameLike
from boardlearn_envs.core.parts import Dice, Pruning
from boardlearn_envs.core.player import Player
from boardlearn_envs.core.position import Position
from boardlearn_envs.core.text import InvalidPositionError
from boardlearn_envs.games.backgammon import backgammon
from boardlearn_envs.games.checkers import checkers
from boardlearn_envs.games.connect_four import connect_four
from boardlearn_envs.games.tictactoe import tictactoe
from boardlearn_envs.kernels.hops import Hops
from boardlearn_envs.kernels.rules import DRAWN, FORCED, LOST, PLAYING, WON
from boardlearn_jit import CompileError, UserCodeError
from boardlearn_jit.bits import lowest_bit, popcount

_BUILT_IN = {
    "Checkers": checkers,
    "TicTacToe": tictactoe,
    "ConnectFour": connect_four,
    "Backgammon": backgammon,
}

for _name, _game in _BUILT_IN.items():
    GAMES[_game.name] = _game
    gymnasium.register(
        f"boardlearn/{_name}-v0",
        entry_point="boardlearn_envs.adapters.gym:BoardEnv",
        vector_entry_point="boardlearn_envs.adapters.gym:BoardVectorEnv",
        kwargs={"game": _game.name},
    )

__all__ = [
    "DRAWN",
    "FORCED",
    "GAMES",
    "LOST",
    "PLAYING",
    "WON",
    "BoardEnv",
    "BoardVectorEnv",
    "CompileError",
    "ConformanceError",
    "Dice",
    "Game",
    "GameLike",
    "Hops",
    "IllegalMoveError",
    "InvalidPositionError",
    "Move",
    "Observation",
    "Player",
    "Position",
    "Pruning",
    "UserCodeError",
    "backgammon",
    "check_game",
    "checkers",
    "connect_four",
    "lowest_bit",
    "popcount",
    "tictactoe",
]
