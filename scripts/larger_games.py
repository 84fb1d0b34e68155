"""Two more games as plain classes, for the matches of against_engines.py."""

import class_games

SIDE, KOMI, LONGEST = 7, 8.5, 150
CELLS = SIDE * SIDE
BOARD = (1 << CELLS) - 1
FIRST_COLUMN = sum(1 << cell for cell in range(0, CELLS, SIDE))
LAST_COLUMN = FIRST_COLUMN << (SIDE - 1)


class Gomoku(class_games.Gomoku):
    ROWS = COLUMNS = 15


def neighbours(cells):
    """A set of cells is an integer, with a bit for each."""
    sideways = (cells & ~LAST_COLUMN) << 1 | (cells & ~FIRST_COLUMN) >> 1
    return (sideways | cells << SIDE | cells >> SIDE) & BOARD


def reached(seeds, through):
    """The cells of `through` that a path within it joins to a neighbour of the seeds."""
    found, edge = 0, seeds
    while edge:
        edge = neighbours(edge) & through & ~found
        found |= edge
    return found


class Go:
    """Scored by area, with every stone alive. A move is a cell's number, or PASS.

    Suicide is illegal, and so is taking back a ko at once. Two passes end the game, or LONGEST plies.
    """

    PASS = CELLS

    def __init__(self):
        self.board = [0] * CELLS
        self.side = self.passes = self.plies = 0
        self.ko = self.PASS

    def cells_of(self, colour):
        cells = 0
        for cell in range(CELLS):
            cells |= (self.board[cell] == colour) << cell
        return cells

    def legal_moves(self):
        empty, own, theirs = self.cells_of(0), self.cells_of(1 + self.side), self.cells_of(2 - self.side)
        moves = [self.PASS]
        for cell in range(CELLS):
            stone = 1 << cell
            if empty & stone and cell != self.ko:
                left = empty ^ stone
                if (
                    neighbours(stone) & left
                    or reached(left, own | stone) & stone
                    or reached(left, theirs) != theirs
                ):
                    moves.append(cell)
        return moves

    def play(self, move):
        self.ko, self.passes = self.PASS, self.passes + 1
        if move != self.PASS:
            self.board[move], self.passes = 1 + self.side, 0
            theirs = self.cells_of(2 - self.side)
            taken, is_surrounded = (
                theirs ^ reached(self.cells_of(0), theirs),
                not neighbours(1 << move) & ~theirs,
            )
            for cell in range(CELLS):
                if taken >> cell & 1:
                    self.board[cell] = 0
                    if is_surrounded and taken == 1 << cell:
                        self.ko = cell
        self.side, self.plies = 1 - self.side, self.plies + 1

    def result(self):
        if self.passes < 2 and self.plies < LONGEST:
            return None
        empty, black, white = self.cells_of(0), self.cells_of(1), self.cells_of(2)
        black, white = black | reached(black, empty), white | reached(white, empty)
        lead = sum((black >> cell & 1) - (white >> cell & 1) for cell in range(CELLS))
        return 1 if lead > KOMI else -1
