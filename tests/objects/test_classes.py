"""A class means what it means in Python, whether it is compiled or not."""

import copy
import itertools
import pickle
import random
import runpy

import cloudpickle
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import api_test

from boardlearn_envs import BoardEnv, BoardVectorEnv, Game, IllegalMoveError, aec
from boardlearn_envs.kernels.fields import field_of
from boardlearn_envs.objects import moves
from support import CLASSES


class Race:
    """Each side adds 1, 2 or 3 to a count, and whoever reaches 10 wins. Subclasses keep more beside it."""

    def __init__(self):
        self.count, self.side = 0, 0
        self.begin()

    def begin(self):
        pass

    def legal_moves(self):
        return [1, 2, 3]

    def play(self, move):
        self.note(move)
        self.count += move
        self.side = 1 - self.side

    def note(self, move):
        pass

    def result(self):
        return None if self.count < 10 else 1 if self.side else -1


class Backwards(Race):
    def begin(self):
        self.marks, self.last = np.zeros(4, np.int16), (-1, -1)

    def note(self, move):
        self.marks[-move] += (5, 6, 7)[-move] + (-7 // move) + (-7 % move) + (-9 >> 70 * move) + 2**move
        self.last = (self.last[-1], -move)


class SeldomOverflows(Race):
    """Only on a board that few games reach does a product outgrow 64 bits."""

    def begin(self):
        self.mark, self.ones = 1, 0

    def note(self, move):
        self.ones += move == 1
        self.mark = (3 << (62 if self.ones > 7 else 5)) * 3 % 1001


class Overflows(Race):
    def begin(self):
        self.mark = 1

    def note(self, move):
        self.mark = (self.mark * 6364136223846793005 * 5 + move) % 1_000_003


class Outgrows(Race):
    def begin(self):
        self.bits = 0

    def note(self, move):
        self.bits |= 1 << 9 * self.count


class Wraps(Race):
    def begin(self):
        self.small = np.ones(1, np.int8)
        self.mark = 0

    def note(self, move):
        self.mark = int(self.small[0] * 100 * move)
        self.small[0] = move


class Remembers(Race):
    def begin(self):
        self.history, self.seen = [], set()

    def note(self, move):
        self.history.append(move)
        self.seen.add(self.count)


class Shares(Race):
    """Two attributes are one list."""

    def begin(self):
        self.first = self.second = [0]

    def note(self, move):
        self.first[0] += move


class Concatenates(Race):
    """Adding two lists is not adding two arrays."""

    def begin(self):
        self.cells, self.length = [1, 2], 0

    def note(self, move):
        self.length = len(self.cells + self.cells) + move


class Named(Race):
    def begin(self):
        self.scores, self.phase, self.cells = {"a": 0, "b": 0}, "early", [None, "x", 3]

    def note(self, move):
        self.scores["ab"[self.side]] += move
        self.phase, self.cells[move - 1] = "late" if self.count > 4 else "early", "o"


class SecondBegins(Race):
    def begin(self):
        self.side = 1

    def legal_moves(self):
        return [*super().legal_moves(), 1][:4]


class TwoDice(Race):
    def begin(self):
        self.is_due = True

    def chances(self):
        return [((min(a, b), max(a, b)), 1 / 4) for a in (0, 1) for b in (0, 1) if self.is_due]

    def roll(self, outcome):
        self.count, self.is_due = min(self.count + outcome[0] + outcome[1], 9), False

    def note(self, move):
        self.is_due = True


class Observes(Race):
    def observe(self):
        return [self.count % 4, self.count]

    def all_moves(self):
        return [3, 2, 1]


class Blanks(Race):
    """None and "" are false, and stand in a list and in place of a tuple."""

    def begin(self):
        self.cells, self.last, self.free = [None, "", None, "x"], None, 0

    def note(self, move):
        self.cells[move] = None if self.cells[move] else "o"
        self.free = (
            sum(cell is None for cell in self.cells) + 4 * all(self.cells[1:]) + 8 * (None in self.cells[1:])
        )
        self.last = None if self.last else (move, self.count)


class Idioms(Race):
    NEAR = ((1,), (0, 2), (1,))

    def begin(self):
        self.board, self.mark = np.zeros((2, 2), dtype=bool), 0

    def legal_moves(self):
        free = list(map(tuple, np.argwhere(~self.board)))
        return sorted(
            {1 + (row + column + len(free)) % 3 for row, column in itertools.product(range(2), repeat=2)}
        )

    def depth(self, left):
        return 1 + self.depth(left - 1) if left else 0

    def note(self, move):
        self.board[move % 2, self.side] = True
        self.mark = self.depth(move) + sum(self.NEAR[move - 1])


COMPILED = [*CLASSES.values(), Blanks, Idioms, Backwards, SeldomOverflows, TwoDice, Observes]
COMPILED += [Concatenates, SecondBegins]
IN_PYTHON = [Overflows, Outgrows, Wraps, Remembers, Shares, Named]


def same(a, b):
    return np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b


@pytest.mark.filterwarnings("ignore:overflow encountered")
@pytest.mark.parametrize("rules", COMPILED + IN_PYTHON, ids=lambda rules: rules.__name__)
def test_a_game_follows_its_class(rules):
    game, rng = Game.of(rules), random.Random(1)
    assert game.compiled == (rules in COMPILED), game.obstacle
    assert game.compiled or ", line " in game.obstacle
    for number in range(12):
        plain, position = rules(), game.position()
        while plain.result() is None:
            if chances := hasattr(plain, "chances") and plain.chances():
                plain.roll(outcome := rng.choice(chances)[0])
                position = position.roll(str(outcome))
            else:
                legal = list(plain.legal_moves())
                assert sorted(move.value for move in position.legal_moves()) == sorted(set(legal))
                plain.play(move := rng.choice(legal) if number else legal[0])
                position = position.play(move)
            kept = vars(position.unwrapped)
            assert kept.keys() == vars(plain).keys()
            assert all(same(item, kept[name]) for name, item in vars(plain).items())
        assert position.outcome() == plain.result() * (-1 if plain.side else 1)
        assert game.position(str(position)) == position


def test_the_unwrapped_object_is_a_copy():
    for rules in Backwards, Remembers:
        position = Game.of(rules).position().play(2)
        before = copy.deepcopy(position.unwrapped)
        position.unwrapped.play(3)
        assert position.unwrapped.count == before.count == 2
        assert position.play(1).unwrapped.count == 3


def test_an_outcome_that_is_listed_twice_has_both_its_chances():
    assert Game.of(TwoDice).position().chances() == {"(0, 0)": 0.25, "(0, 1)": 0.5, "(1, 1)": 0.25}


def test_a_move_is_its_value_or_its_text():
    start = Game.of(CLASSES["Gomoku"]).position()
    assert start.play((4, 5)) == start.play("4,5") == start.play("(4, 5)") == start.play(np.array([4, 5]))
    assert (start.play((4, 5)).opposing, start.play((4, 5)).own) == ({(4, 5)}, set())
    with pytest.raises(IllegalMoveError, match=r"\(4, 5\) is not legal in 4,5"):
        start.play((4, 5)).play((4, 5))


def test_perft_has_the_published_counts():
    assert [Game.of(CLASSES["Othello"]).perft(depth) for depth in range(1, 7)] == [4, 12, 56, 244, 1396, 8200]
    assert Game.of(CLASSES["ConnectFour"]).perft(7) == 823_536


def test_an_old_object_is_made_again_from_its_history(monkeypatch):
    monkeypatch.setattr("boardlearn_envs.objects.encodings.KEPT", 3)
    game = Game.of(type("Forgets", (Remembers,), {}))
    position = game.position("1 2 3")
    game.random_games(20)
    assert len(game.encoding._nodes) <= 3
    assert position.unwrapped.history == [1, 2, 3]


def test_a_game_travels_with_its_source(tmp_path):
    (tmp_path / "nim.py").write_text(
        "class Nim:\n"
        "    def __init__(self): self.left, self.side = 5, 0\n"
        "    def legal_moves(self): return range(1, min(self.left, 2) + 1)\n"
        "    def play(self, take): self.left, self.side = self.left - take, 1 - self.side\n"
        "    def result(self): return None if self.left else 2 * self.side - 1\n"
    )
    packed = cloudpickle.dumps(Game.of(runpy.run_path(str(tmp_path / "nim.py"))["Nim"]))
    (tmp_path / "nim.py").unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("boardlearn_envs.objects.classes._GAMES", {})
        assert pickle.loads(packed).obstacle is None


@given(st.integers(-(2**58), 2**58 - 1) | st.lists(st.integers(-8, 7), min_size=1, max_size=12).map(tuple))
def test_a_move_comes_back_from_its_code(move):
    assert moves.plain_code_of(move) >= 0
    assert moves.value_of(moves.plain_code_of(move)) == move


ITEMS = st.none() | st.integers(-(2**62), 2**63 - 1) | st.text("xoé ", max_size=3)


@given(st.lists(st.tuples(ITEMS, ITEMS), min_size=1, max_size=4))
def test_an_attribute_comes_back_from_its_field(value):
    field = field_of("cells", 0, [value])
    assert field.unpack(field.pack(value)) == value


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_class_is_an_environment_of_both_kinds():
    game = Game.of(Observes)
    env = BoardEnv(game, side=0, opponent=None)
    check_env(BoardEnv(Observes, side=0), skip_render_check=True)
    env.reset(seed=0)
    env.step(0)
    assert env.position.moves[0].value == 3
    seen, _ = BoardVectorEnv(game, 2, side=0).reset(seed=0)
    assert seen.tolist() == [[0, 0, 0, 0]] * 2
    api_test(aec.env(CLASSES["ConnectFour"]), num_cycles=30)


def test_an_environment_needs_all_moves():
    with pytest.raises(ValueError, match=r"Backwards needs all_moves\(\)"):
        BoardEnv(Backwards)
