"""Four in a row on 6 × 6, in the styles in which people keep a board."""

import logging
import random
from collections import namedtuple
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

import numpy as np

N = 6
CELLS = [(row, column) for row in range(N) for column in range(N)]
LINES = [
    line
    for row, column in CELLS
    for down, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
    if (line := {(row + i * down, column + i * right) for i in range(4)}) <= {*CELLS}
]
LINES_THROUGH = {cell: [line for line in LINES if cell in line] for cell in CELLS}


def has_four(cells, last):
    return any(line <= cells for line in LINES_THROUGH[last])


class Four:
    """A style gives `held(side)` and `put(cell)`."""

    side, winner, plies = 0, None, 0

    def free(self):
        taken = self.held(0) | self.held(1)
        return [cell for cell in CELLS if cell not in taken]

    def legal_moves(self):
        return self.free()

    def play(self, cell):
        self.put(cell)
        if has_four(self.held(self.side), cell):
            self.winner = self.side
        self.side, self.plies = 1 - self.side, self.plies + 1

    def result(self):
        return 1 - 2 * self.winner if self.winner is not None else 0 if self.plies == N * N else None


class OnlyMoves(Four):
    def __init__(self):
        self.moves = []

    def held(self, side):
        return set(self.moves[side::2])

    def put(self, cell):
        self.moves.append(cell)


class DictAndLog(Four):
    """It lists its moves from the last cell."""

    def __init__(self):
        self.marks, self.log = {}, []

    def held(self, side):
        return {cell for cell, mark in self.marks.items() if mark == "XO"[side]}

    def put(self, cell):
        self.marks[cell] = "XO"[self.side]
        self.log.append(cell)

    def legal_moves(self):
        return self.free()[::-1]


class SetsAndFree(Four):
    def __init__(self):
        self.first, self.second, self.empty, self.log = set(), set(), list(CELLS), logging.getLogger("four")

    def held(self, side):
        return self.second if side else self.first

    def put(self, cell):
        self.held(self.side).add(cell)
        self.empty.remove(cell)


class Hands(Four):
    """Each side has a list of the numbers that it has taken."""

    def __init__(self):
        self.hands, self.pool = [[], []], list(range(N * N))

    def held(self, side):
        return {divmod(number, N) for number in self.hands[side]}

    def put(self, cell):
        self.pool.remove(N * cell[0] + cell[1])
        self.hands[self.side].append(N * cell[0] + cell[1])


class NamedCells(Four):
    """Its moves are text, in any order."""

    def __init__(self, empty):
        self.squares = dict.fromkeys(map(self.name_of, CELLS), empty)

    def name_of(self, cell):
        return f"{'abcdef'[cell[1]]}{cell[0] + 1}"

    def held(self, side):
        return {
            cell for cell in CELLS if self.squares[self.name_of(cell)] == ("black stone", "white stone")[side]
        }

    def put(self, cell):
        self.squares[self.name_of(cell)] = ("black stone", "white stone")[self.side]

    def legal_moves(self):
        moves = [f"put on {self.name_of(cell)}" for cell in self.free()]
        return random.sample(moves, len(moves))

    def play(self, move):
        super().play((int(move[-1]) - 1, "abcdef".index(move[-2])))


class Colour(Enum):
    BLACK, WHITE = 0, 1


@dataclass
class Stone:
    number: int
    colour: Colour
    row: int
    column: int


class ListOfStones(Four):
    def __init__(self):
        self.stones = []

    def held(self, side):
        return {(stone.row, stone.column) for stone in self.stones if stone.colour.value == side}

    def put(self, cell):
        self.stones.append(Stone(len(self.stones), Colour(self.side), *cell))


class Person:
    def __init__(self, name):
        self.name = name


class Square:
    def __init__(self, row, column):
        self.row, self.column, self.owner, self.neighbours = row, column, None, []


class Squares(Four):
    """A move is one of its own squares, which has no `==` and no text."""

    def __init__(self):
        self.people = [Person("Ada"), Person("Bo")]
        self.grid = [[Square(row, column) for column in range(N)] for row in range(N)]
        for row in self.grid:
            for left, right in pairwise(row):
                left.neighbours.append(right)

    def held(self, side):
        return {(row, column) for row, column in CELLS if self.grid[row][column].owner is self.people[side]}

    def put(self, cell):
        pass

    def legal_moves(self):
        return [self.grid[row][column] for row, column in self.free()]

    def play(self, square):
        square.owner = self.people[self.side]
        super().play((square.row, square.column))


class Snapshot:
    def __init__(self, text, before=None):
        self.text, self.before = text, before


class Linked(Four):
    """Its board is a text of several lines, in an object that knows the one before."""

    def __init__(self):
        self.now = Snapshot("\n".join([" ".join("." * N)] * N))

    def held(self, side):
        return {(row, column) for row, column in CELLS if self.now.text[2 * (N * row + column)] == "xo"[side]}

    def put(self, cell):
        at, text = 2 * (N * cell[0] + cell[1]), self.now.text
        self.now = Snapshot(text[:at] + "xo"[self.side] + text[at + 1 :], self.now)


class RowsOfText(Four):
    def __init__(self):
        self.rows = ["." * N] * N

    def held(self, side):
        return {(row, column) for row, column in CELLS if self.rows[row][column] == "xo"[side]}

    def put(self, cell):
        text = self.rows[cell[0]]
        self.rows[cell[0]] = text[: cell[1]] + "xo"[self.side] + text[cell[1] + 1 :]


class Bits:
    def __init__(self):
        self.stones = [0, 0]


class Bitboards(Four):
    def __init__(self):
        self.bits = Bits()

    def held(self, side):
        return {cell for bit, cell in enumerate(CELLS) if self.bits.stones[side] >> bit & 1}

    def put(self, cell):
        self.bits.stones[self.side] |= 1 << (N * cell[0] + cell[1])


class ForAlphaZero:
    """As in that library's Gobang, `getGameEnded` ignores the player."""

    def getInitBoard(self):
        return np.zeros((N, N), int)

    def getActionSize(self):
        return N * N

    def getCanonicalForm(self, board, player):
        return player * board

    def getValidMoves(self, board, player):
        return (board == 0).ravel()

    def getNextState(self, board, player, action):
        board = board.copy()
        board.flat[action] = player
        return board, -player

    def getGameEnded(self, board, player):
        for colour in 1, -1:
            held = {*map(tuple, np.argwhere(board == colour).tolist())}
            if any(line <= held for line in LINES):
                return colour
        return 1e-4 if board.all() else 0


State = namedtuple("State", "to_move utility board")


class ForAima:
    initial = State("X", 0, {})

    def to_move(self, state):
        return state.to_move

    def actions(self, state):
        return [cell for cell in CELLS if cell not in state.board]

    def result(self, state, move):
        board = state.board | {move: state.to_move}
        wins = has_four({cell for cell in board if board[cell] == state.to_move}, move)
        return State("XO"[state.to_move == "X"], wins * (1 if state.to_move == "X" else -1), board)

    def terminal_test(self, state):
        return bool(state.utility) or len(state.board) == N * N

    def utility(self, state, player):
        return state.utility if player == "X" else -state.utility
