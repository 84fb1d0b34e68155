"""Whatever an object holds, a game of its class goes just as it does in Python."""

import random
import sys
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pytest

from boardlearn_envs import Game, UserCodeError

WHITE, BLACK, UP, DOWN, PLAYERS = "white", "black", (0, 1), (0, -1), [{"worth": 1}, {"worth": 2}]

pytestmark = pytest.mark.filterwarnings("error")


class Count:
    def __init__(self):
        self.total, self.plies, self.side = 0, 0, 0
        self.set_up()

    def set_up(self):
        pass

    def legal_moves(self):
        return [0, 1, 2]

    def play(self, move):
        self.total += self.gain(move)
        self.plies, self.side = self.plies + 1, 1 - self.side

    def result(self):
        return None if self.plies < 8 else self.total % 3 - 1


class Lambdas(Count):
    def set_up(self):
        self.acts = [lambda: self.plies, lambda own=self: own.total + 1, self.legal_moves]

    def gain(self, move):
        return int(np.sum(self.acts[move]()))


class Views(Count):
    def set_up(self):
        self.board = np.zeros((2, 2), int)
        self.lines = [self.board[0], self.board[:, 1], self.board.diagonal()]

    def gain(self, move):
        self.board[move % 2, 1] += 1
        return int(self.lines[move].sum())


class SameText(Count):
    def set_up(self):
        self.turn = WHITE

    def gain(self, move):
        self.turn = BLACK if self.turn is WHITE else WHITE
        return move * (self.turn is WHITE)


class SameTuple(Count):
    def set_up(self):
        self.step = UP

    def gain(self, move):
        self.step = DOWN if move and self.step is UP else UP
        return self.step is UP


class SameDict(SameText):
    def set_up(self):
        self.turn, self.player, self.log = WHITE, PLAYERS[0], []

    def gain(self, move):
        self.log.append(move)
        self.player = PLAYERS[self.player is PLAYERS[0]]
        return self.player["worth"] * super().gain(move)


class Default(Count):
    last = None

    def gain(self, move):
        gain, self.last = move == self.last, move or self.last
        return gain


class Logs(Count):
    def set_up(self):
        self.out, self.library = sys.__stdout__, np

    def gain(self, move):
        return move


class Act(IntEnum):
    WAIT, ROLL, BANK = range(3)


class Cell(NamedTuple):
    row: int
    column: int


class Members(Count):
    def legal_moves(self):
        return list(Act)

    def gain(self, move):
        return move is Act.ROLL


class Named(Count):
    def legal_moves(self):
        return [Cell(0, n) for n in range(3)]

    def gain(self, move):
        return move.column


class Lists(Count):
    def legal_moves(self):
        return [[0, n] for n in range(3)]

    def gain(self, move):
        return move == [0, 1]


COMPILED = Default, Members, Named, Lists


@pytest.mark.parametrize("rules", [Lambdas, Views, SameText, SameTuple, SameDict, Logs, *COMPILED])
def test_games_go_as_in_python(rules):
    game, rng = Game.of(rules), random.Random(0)
    assert game.compiled == (rules in COMPILED), game.obstacle
    for _ in range(5):
        truth, position = rules(), game.position()
        while truth.result() is None:
            at = rng.randrange(3)
            truth.play(truth.legal_moves()[at])
            position = position.play(position.legal_moves()[at])
            assert position.unwrapped.total == truth.total


def test_taking_any_item_of_a_set_is_not_random():
    class Pops(Count):
        def set_up(self):
            self.free = set(range(20))
            self.free -= set(range(20)) - {3, 9, 16}

        def gain(self, move):
            self.free.add(3 * move + self.plies)
            return self.free.pop()

    assert Game.of(Pops).perft(3) == 27


def test_an_attribute_that_cannot_be_copied_is_named():
    class Lazy(Count):
        def set_up(self):
            self.turns = (n for n in range(9))

    with pytest.raises(UserCodeError, match=r"self\.turns cannot be copied"):
        Game.of(Lazy)


def test_rows_that_are_one_list_are_named():
    class Rows(Count):
        def set_up(self):
            self.board = [[0] * 2] * 2

        def gain(self, move):
            self.board[0][0] += move
            return self.board[1][0]

    assert "two rows, are one and the same" in Game.of(Rows).obstacle
