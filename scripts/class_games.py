"""Games as plain classes, each in a style of its own. Train one with `boardlearn train FILE:NAME`."""

import numpy as np

LINES = [(0, 1), (1, 0), (1, 1), (1, -1)]
AROUND = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


class ConnectFour:
    """Lists of characters. A move is a column."""

    ROWS, COLUMNS, LENGTH = 6, 7, 4

    def __init__(self):
        self.board = [["."] * self.COLUMNS for _ in range(self.ROWS)]
        self.side = 0
        self.winner = None

    def all_moves(self):
        return range(self.COLUMNS)

    def legal_moves(self):
        return [column for column in range(self.COLUMNS) if self.board[0][column] == "."]

    def play(self, column):
        row = self.ROWS - 1
        while self.board[row][column] != ".":
            row -= 1
        self.place(row, column)

    def place(self, row, column):
        self.board[row][column] = "XO"[self.side]
        for down, right in LINES:
            if (
                1 + self.reach(row, column, down, right) + self.reach(row, column, -down, -right)
                >= self.LENGTH
            ):
                self.winner = self.side
        self.side = 1 - self.side

    def reach(self, row, column, down, right):
        """How many of the mover's pieces follow a cell in one direction."""
        count, row, column = 0, row + down, column + right
        while 0 <= row < self.ROWS and 0 <= column < self.COLUMNS:
            if self.board[row][column] != "XO"[self.side]:
                break
            count, row, column = count + 1, row + down, column + right
        return count

    def result(self):
        if self.winner is not None:
            return -1 if self.winner else 1
        return None if any("." in row for row in self.board) else 0


class Gomoku(ConnectFour):
    """Five in a row, on any cell. A move is (row, column)."""

    ROWS, COLUMNS, LENGTH = 9, 9, 5

    def all_moves(self):
        return [(row, column) for row in range(self.ROWS) for column in range(self.COLUMNS)]

    def legal_moves(self):
        return [(row, column) for row, column in self.all_moves() if self.board[row][column] == "."]

    def play(self, move):
        self.place(move[0], move[1])


class Hex:
    """The first side joins top to bottom, and the second left to right."""

    SIZE = 9

    def __init__(self):
        self.board = np.zeros((self.SIZE, self.SIZE), np.uint8)
        self.side = 0
        self.points = 0

    def legal_moves(self):
        return np.flatnonzero(self.board == 0)

    def play(self, cell):
        row, column = divmod(cell, self.SIZE)
        self.board[row, column] = 1 + self.side
        if self.edges_reached(row, column) == 3:
            self.points = 1 - 2 * self.side
        self.side = 1 - self.side

    def edges_reached(self, row, column):
        """A bit for each of the mover's two edges that a stone's group touches."""
        seen, waiting, edges = np.zeros((self.SIZE, self.SIZE), dtype=bool), [(row, column)], 0
        while waiting:
            row, column = waiting.pop()
            along = column if self.side else row
            edges |= (along == 0) + 2 * (along == self.SIZE - 1)
            for down, right in AROUND:
                r, c = row + down, column + right
                is_near = down != right and 0 <= r < self.SIZE and 0 <= c < self.SIZE
                if is_near and self.board[r, c] == 1 + self.side and not seen[r, c]:
                    seen[r, c] = True
                    waiting.append((r, c))
        return edges

    def result(self):
        if self.points:
            return self.points
        return None


class Othello:
    """+1 is Black, who moves first. A move is a cell's number, or PASS."""

    PASS = 64

    def __init__(self):
        self.board = np.zeros((8, 8))
        self.board[3, 4] = self.board[4, 3] = 1
        self.board[3, 3] = self.board[4, 4] = -1
        self.side = 0

    @property
    def colour(self):
        return -1 if self.side else 1

    def legal_moves(self):
        return [cell for cell in range(64) if is_open(self.board, cell, self.colour)] or [self.PASS]

    def play(self, cell):
        if cell != self.PASS:
            row, column = divmod(cell, 8)
            for down, right in AROUND:
                for step in range(1, 1 + flanked(self.board, row, column, down, right, self.colour)):
                    self.board[row + step * down, column + step * right] = self.colour
            self.board[row, column] = self.colour
        self.side = 1 - self.side

    def result(self):
        if any(is_open(self.board, cell, colour) for cell in range(64) for colour in (1, -1)):
            return None
        return np.sign(self.board.sum())


def flanked(board, row, column, down, right, colour):
    for step in range(1, 8):
        r, c = row + step * down, column + step * right
        if not (0 <= r < 8 and 0 <= c < 8) or board[r, c] == 0:
            return 0
        if board[r, c] == colour:
            return step - 1
    return 0


def is_open(board, cell, colour):
    row, column = divmod(cell, 8)
    return board[row, column] == 0 and any(flanked(board, row, column, *step, colour) for step in AROUND)


class Breakthrough:
    """Pawns step ahead or aslant, and take aslant. A move is (row, column, new row, new column)."""

    def __init__(self):
        self.board = [[1] * 8, [1] * 8, *([0] * 8 for _ in range(4)), [2] * 8, [2] * 8]
        self.side = 0

    def legal_moves(self):
        moves, own, ahead = [], 1 + self.side, -1 if self.side else 1
        for row in range(8):
            for column in range(8):
                if self.board[row][column] == own:
                    for to in range(max(column - 1, 0), min(column + 2, 8)):
                        there = self.board[row + ahead][to]
                        if there == 0 or (there != own and to != column):
                            moves.append((row, column, row + ahead, to))
        return moves

    def play(self, move):
        row, column, new_row, new_column = move
        self.board[new_row][new_column], self.board[row][column] = self.board[row][column], 0
        self.side = 1 - self.side

    def result(self):
        if 1 in self.board[7] or not any(2 in row for row in self.board):
            return 1
        if 2 in self.board[0] or not any(1 in row for row in self.board):
            return -1
        return None


class Kalah:
    """Each side has a row of six pits and then its store. A last seed in the store earns another move."""

    def __init__(self):
        self.pits = [[4, 4, 4, 4, 4, 4, 0], [4, 4, 4, 4, 4, 4, 0]]
        self.side = 0

    def legal_moves(self):
        return [pit for pit in range(6) if self.pits[self.side][pit]]

    def play(self, pit):
        own, other, row = self.pits[self.side], self.pits[1 - self.side], self.side
        seeds, own[pit] = own[pit], 0
        for _ in range(seeds):
            pit += 1
            if pit > (6 if row == self.side else 5):
                row, pit = 1 - row, 0
            self.pits[row][pit] += 1
        if row == self.side and pit < 6 and own[pit] == 1 and other[5 - pit]:
            own[6] += 1 + other[5 - pit]
            own[pit] = other[5 - pit] = 0
        if pit < 6:
            self.side = 1 - self.side

    def result(self):
        if any(self.pits[0][:6]) and any(self.pits[1][:6]):
            return None
        lead = sum(self.pits[0]) - sum(self.pits[1])
        return (lead > 0) - (lead < 0)


class Pig:
    """To 100. Move 0 rolls a die, which adds to the turn's total, or as a 1 loses it. Move 1 banks it."""

    def __init__(self):
        self.scores, self.total, self.die_is_due, self.side = [0, 0], 0, False, 0

    def legal_moves(self):
        return [1] if self.scores[self.side] + self.total >= 100 else [0, 1]

    def play(self, move):
        if move == 0:
            self.die_is_due = True
        else:
            self.scores[self.side] += self.total
            self.total, self.side = 0, 1 - self.side

    def chances(self):
        if not self.die_is_due:
            return []
        return [(face, 1 / 6) for face in range(1, 7)]

    def roll(self, face):
        self.die_is_due = False
        self.total += face
        if face == 1:
            self.total, self.side = 0, 1 - self.side

    def result(self):
        if max(self.scores) >= 100:
            return 1 if self.scores[0] >= 100 else -1
        return None
