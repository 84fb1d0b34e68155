"""Lines that only good play would reach mean what they mean in Python, and everyday ones are compiled."""

import copy
import runpy
import textwrap

import numpy as np
import pytest

from boardlearn_envs import Game, UserCodeError

GAME = """
import copy
import itertools
from enum import Enum, IntEnum

import numpy as np

TABLE, LOG, n = {{1: 7, 2: 8, 3: 9}}, [0], "a global that comprehensions hide"


class Colour(Enum):
    RED = 1
    BLUE = 2


class Piece(IntEnum):
    MAN = 1
    KING = 2


def add_to(seen, item):
    seen.add(item)


class Base:
    def bonus(self):
        return 1


class Door(Base):
    holder, __steps = None, (1, 2)

    def __init__(self):
        self.run, self.side, self.plies, self.x = 0, 0, 0, 0
        self.a, self.b, self.g = [1, 2, 3], [4, 5, 6], [[1, 2], [3, 4]]
        self.board, self.marks, self.piece = np.zeros((2, 2), np.int8), ["", "x", None], Piece.MAN

    def __getitem__(self, index):
        return self.a[index]

    def __twice(self, n, *, plus=0):
        return 2 * n + plus

    def bonus(self):
        return super().bonus() + 1

    def pick(self, choose=None):
        if choose is None:
            choose = lambda items: items[0]
        return choose(self.a)

    def near(self, cell):
        return [cell - 1, cell + 1]

    def cells(self):
        for row in self.g:
            yield from row

    def legal_moves(self):
        return range(6)

    def play(self, move):
        self.run = self.run + 1 if move == 0 else 0
        door = self.run == 7  # which no trial game opens
{body}
        self.a[2] += move
        self.side, self.plies = 1 - self.side, self.plies + 1

    def result(self):
        return None if self.plies < 11 else 1 if self.x > 0 else -1
"""
RARE = [
    "self.a, self.b = self.b, self.a",
    "self.g[0], self.g[1] = self.g[1], self.g[0]",
    "saved = self.a[:]; self.a[0] = 0; self.a = saved",
    "old = self.a; self.a = [7, 8, 9]; self.x = old[0]",
    "self.b = self.a",
    "self.g[1] = self.g[0]",
    "self.x += 0.5",
    "self.x = True",
    "self.x = self.board[0, 0]",
    "self.x = 2**70",
    "self.marks[0] = 'a rather long text'",
    "self.holder = self.side",
    "del self.b",
    "self.g[0].append(self.g[1].pop())",
    "self.a = np.array(self.a)",
    "self.board = self.board + 0.5",
    "self.board[0] = self.board[1] + 100 + 100",
    "self.b = self.board[0]; self.board[0, 0] += move",
    "self.x = int(self.run - 7 in TABLE)",
    "seen = {1}; add_to(seen, 6); self.x = len(seen)",
    "self.x = list({40, 8, 16, self.run})[0]",
    "for item in {40, 8, 16, self.run}: self.x = 2 * self.x + item",
    "self.x = sum([0.1] * self.run + [1e17, -1e17])",
    "self.x += late; late = 1",
    "self.x = self.pick(None if self.side else max)",
    "out = self.near(0); [out.extend(self.near(c)) for c in {self.run, 2, 1}]; self.x = out[2]",
    "self.x = len(max([list({self.run, 1}), [3]]))",
    "self.x = len(max({1, 2, 3} & {n, n + 1} for n in {self.run + 1, 2, 3}))",
    "dice = [5, 5, self.run]; dice.sort(key=lambda n: dice.count(n)); self.x = dice[0]",
    "seen = {0}; seen.update(c for c in range(self.run) if c - 1 in seen); self.x = len(seen)",
    "twice = self.board.T * 2; twice.ravel()[1] = 50; self.x = int(twice.sum())",
    "self.x = len(np.array([[1, 2], 3], int))",
    "self.board[self.board > 5] = 300",
    "self.board[1:1] = 300",
    "self.x = len(self.board[:0] + 300)",
    "self.x = (1, 2)[self.run]",
    "self.x = self.marks[1] + 1",
    "items = (n for n in self.a); self.x = sum(items) + sum(items)",
]
EVERYDAY = [
    "self.x = int(np.array(self.g)[:, 0].sum() + ((self.board[0, 0] == 0) + (self.board[0, 1] == 0)))",
    "self.a.sort(key=lambda n: (n + move) % 3)",
    "self.x = sum(i * n for i, n in enumerate(self.a, start=1))",
    "self.x = len(list(zip(self.a, self.b, strict=True)))",
    "self.x = self.__twice(self.__steps[self.side], plus=move) + self[2] + self.bonus()",
    "self.b = self.b[1:] + self.b[:1]; self.a, self.b = self.b, self.a",
    "found = []\nfor row in self.g: found += [n for n in row if n > move]\nself.x = len(found)",
    "trial = [row[:] for row in self.g]; trial[0][0] = move; self.x = trial[0][0] - self.g[0][0]",
    "self.x = max(self.cells(), key=lambda n: (n + move) % 3) + sum(a * b for a, b in zip(*self.g))",
    "seen = {(0, move)}; seen |= set(itertools.product(range(2), repeat=2)); self.x = len(seen - {(1, 1)})",
    "self.x = {'x': 1, '': 2}.get(self.marks[move % 3], 5) + TABLE.get(move, 0)",
    "self.marks[1] = self.marks[1].upper() if move % 2 else self.marks[1].lower()",
    "colour = Colour.RED if move else Colour.BLUE; self.x = (colour is Colour.RED) + colour.value",
    "self.piece = Piece(1 + move % 2); self.x = self.piece + (self.piece is Piece.KING)",
    "def worth(n):\n    return n * move\nself.x = sum(map(worth, sorted(self.a, reverse=True)[:2]))",
    "self.board[move % 2] = move; self.x = int(np.all(self.board == 3, axis=1).any() + self.board.trace())",
    "self.x += 0.5 * move; self.side = not self.side; self.side = not self.side",
    "rows = [[move] * 40 for _ in range(400)]; self.x = rows[-1][-1]; self.b[0] += 1",  # outgrows the stack
    "try:\n    self.x = self.a[move % 3]\nexcept IndexError:\n    pass",
]
NAMED = {
    "self.x = len(f'{move}')": "in `f'{move}'`, an f-string is not compiled",
    "self.x = len(copy.deepcopy(self.g))": "deepcopy() is not compiled",
    "counts = {move: 1}": "a dict that is built as the game goes is not compiled. A list may do instead",
    "self.x = int(round(move / 3, ndigits=1))": "round() is not compiled for a float and ndigits=",
    "self.x = list({move, 9})[0]": "the order of a set's items. Loop over sorted(...)",
    "self.x = (1 << 70 + move) % 7": "an integer outgrows 64 bits",
    "LOG[0] = move": "changing a list that the module or the class holds",
    "def down(n): return n and down(n - 1)\nself.x = down(move)": "recursion is not compiled in a nested",
}

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def rules_with(tmp_path, monkeypatch):
    monkeypatch.setattr("boardlearn_envs.objects.trial.BOARDS", 150)

    def made(body):
        (tmp_path / "door.py").write_text(GAME.format(body=textwrap.indent(body, " " * 8)))
        return runpy.run_path(str(tmp_path / "door.py"))["Door"]

    return made


def follows_python(rules):
    """The same attributes after every move, down to their classes, or else an error where Python has one."""
    game, truth = Game.of(rules), rules()
    position = game.position()
    for move in [0] * 7 + [1, 2, 3, 4]:
        try:
            truth.play(move)
        except Exception:
            with pytest.raises(UserCodeError):
                position.play(move)
            return game
        position = position.play(move)
        with np.printoptions(legacy=False):
            assert repr(sorted(vars(position.unwrapped).items())) == repr(sorted(vars(truth).items()))
        assert game.position(str(copy.copy(position))) == position
    assert position.outcome() == truth.result() * (-1 if truth.side else 1)
    return game


@pytest.mark.parametrize("line", RARE)
def test_a_line_that_random_play_never_reaches(line, rules_with):
    assert follows_python(rules_with(f"if door:\n    {line}")).obstacle is None


@pytest.mark.parametrize("lines", EVERYDAY)
def test_everyday_python_is_compiled(lines, rules_with):
    game = follows_python(rules_with(lines))
    assert game.compiled, game.obstacle


@pytest.mark.parametrize("lines", NAMED)
def test_what_is_not_compiled_is_named_in_one_line(lines, rules_with):
    game = follows_python(rules_with(lines))
    line = GAME[: GAME.index("{body}")].count("\n") + 1
    assert f"door.py, line {line}: " in game.obstacle
    assert NAMED[lines] in game.obstacle
    assert "\n" not in game.obstacle


def test_a_file_that_was_edited_after_python_ran_it_is_not_compiled(rules_with, tmp_path):
    rules = rules_with("if door: self.x = 1")
    (tmp_path / "door.py").write_text(
        (tmp_path / "door.py").read_text().replace("self.x = 1", "self.x = -22")
    )
    assert "has changed since Python ran it" in follows_python(rules).obstacle


def test_a_failure_of_the_compiler_leaves_the_game_to_python(rules_with, monkeypatch):
    monkeypatch.setattr("boardlearn_envs.compiler.program.Program._write_entry", lambda *_: 1 / 0)
    assert "is more than the compiler can follow" in follows_python(rules_with("self.x = move")).obstacle
