"""What random games never showed ends no run and falsifies no answer. A game is known by what it does now."""

import os
import pickle
import runpy
import sys
import types
import warnings
from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.play import processes
from boardlearn.play.packing import pack
from boardlearn_envs import Game, checkers
from boardlearn_envs.objects.classes import _GAMES

CLIMB = """
class Climb:
    '''Seven 0s in a row make a rung that random play never reaches, and eight win.'''

    def __init__(self):
        self.rung, self.side, self.plies, self.prizes = [0, 0], 0, 0, [0]
        self.trail = 0  # so that the game is too large for the monitor to solve

    def legal_moves(self):
        return range(MOVES if max(self.rung) == 7 else 6)

    def play(self, move):
        self.rung[self.side] = self.rung[self.side] + 1 if move == 0 else 0
        if max(self.rung) >= 7:
            RARE
        self.side, self.plies, self.trail = 1 - self.side, self.plies + 1, (7 * self.trail + move) % 999983

    def result(self):
        if max(self.rung) == 8:
            return TOP if self.rung[0] == 8 else -TOP
        lead = self.rung[0] - self.rung[1]
        return None if self.plies < 18 else (lead > 0) - (lead < 0)
"""
GROWS = "self.prizes = [*self.prizes, move / 2]"
OPTIONS = {"monitor": [], "hidden": 0, "exploration": 0.05, "round_size": 32}


def climb(rare="pass", top=1, moves=6):
    Path("climb.py").write_text(
        CLIMB.replace("RARE", rare).replace("TOP", str(top)).replace("MOVES", str(moves))
    )
    return "climb.py:Climb"


def trained(*arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as said:
        return bl.train(*arguments, **options), [str(one.message) for one in said]


def climbs(player):
    position = player.game.position()
    while position.outcome() is None:
        position = position.play(player.choose(position) if position.turn == "First" else 1)
    return position.unwrapped.result() > 0


def test_a_longer_list_is_said_once_and_changes_neither_workers_nor_resumes(cli):
    options = OPTIONS | {"generator": "unplayed", "replay": 5000}
    whole, said = trained(climb(GROWS), games=2048, workers=1, **options)
    assert sum("self.prizes became [0, " in one for one in said) == 1
    assert len(whole.value.game.detours_to(whole.traces.states))
    assert climbs(bl.player(whole.value, search=1))
    trained("climb.py:Climb", games=1024, workers=2, out="run", **options)
    _GAMES.clear()  # as in a new process
    parts, _ = trained("climb.py:Climb", games=2048, out="run", resume=True)
    assert np.array_equal(whole.value.weights, parts.value.weights)


@pytest.mark.filterwarnings("ignore:In Climb")
def test_traces_take_their_detours_to_another_process(cli):
    game = Game.of(runpy.run_path(climb(GROWS).partition(":")[0])["Climb"])
    packed = pack(bl.Traces.from_positions([game.position("0 1 " * 7 + "3")]))
    game.encoding.detours._kept.clear()
    game.encoding.forget_objects()
    assert pickle.loads(packed).position(-1).unwrapped.prizes == [0, 0, 0.5]


@pytest.mark.filterwarnings("ignore:In Climb")
def test_the_boards_that_a_search_only_looks_at_are_forgotten(cli):
    run, _ = trained(climb(GROWS), games=512, search=3, **OPTIONS)
    assert 0 < len(run.value.game.encoding.detours._kept) < run.plies


def test_a_larger_win_is_learned_at_its_size_and_saved(cli):
    _, said = trained(climb(top=3), games=2048, out="run", **OPTIONS)
    value = bl.load("run", game="climb.py:Climb")
    assert (sum("a win by 3 points" in one for one in said), value.most_points) == (1, 3)
    assert value(value.game.position("0 1 " * 6)) > 150
    assert value.game.position("0 1 " * 7 + "0").summary() == "First has won 3 points"
    assert bl.match(value, "random", search=1, games=20, opening_plies=0).in_points


@pytest.mark.parametrize("search", ["greedy", 3, "3000nodes"])
def test_a_board_may_have_far_more_moves_than_any_seen(search, cli):
    run, _ = trained(climb(moves=3000), games=32, **OPTIONS)
    position = run.value.game.position("0 1 " * 7)
    assert len(position.legal_moves()) == 3000
    assert bl.player(run.value, search=search).choose(position).value == 0


def test_a_rule_that_only_good_play_meets_cannot_change_under_a_run(cli):
    trained(climb(), games=2048, out="run", **OPTIONS)
    for edit in {"top": -1}, {"moves": 7}, {"rare": "self.plies += 2"}:
        assert "other rules" in cli.refusal(
            "train", climb(**edit), "--resume", "--out", "run", "--games", 4096
        )
    assert trained(climb("unused = 1"), games=2112, out="run", resume=True)[0].games == 2112


def test_a_run_resumes_once_the_error_that_stopped_it_is_mended(cli, monkeypatch):
    monkeypatch.setattr("boardlearn.training.run.SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(ValueError, match="ZeroDivisionError"):
        trained(climb("1 / 0"), games=2048, out="run", **OPTIONS | {"round_size": 1})
    assert trained(climb(), games=2048, out="run", resume=True)[0].games == 2048


def test_a_feature_that_only_good_play_meets_cannot_change_under_a_run(cli):
    text = "import boardlearn as bl\nfrom boardlearn_envs import Game\nfrom climb import Climb\n"
    text += "def lead(b):\n    own, other = (b.unwrapped.rung[b.unwrapped.side ^ i] for i in (0, 1))\n"
    text += "    return own - other + BONUS * (own == 7)\n"
    text += "game = Game.of(Climb)\nit = bl.Features.of(game, lead)\n"
    climb()
    Path("mine.py").write_text(text.replace("BONUS", "0"))
    trained("mine.py:game", features="mine.py:it", games=512, out="run", monitor=[])
    Path("mine.py").write_text(text.replace("BONUS", "1"))
    with pytest.raises(ValueError, match="features that computed something else"):
        trained("mine.py:game", features="mine.py:it", games=1024, out="run", resume=True)


class Row:
    """Whoever first fills the top row with their own stones gets something rare."""

    def __init__(self):
        self.board, self.side, self.plies = np.zeros((5, 5), int), 0, 0

    def legal_moves(self):
        return np.flatnonzero(self.board == 0)

    def play(self, cell):
        self.board[cell // 5, cell % 5] = 1 + self.side
        self.side, self.plies = 1 - self.side, self.plies + 1

    def result(self):
        return 0 if self.board.all() else None


@pytest.mark.filterwarnings("ignore")
def test_a_new_piece_and_an_exception_to_a_symmetry_are_noticed():
    class Rare(Row):
        def play(self, cell):
            super().play(cell)
            if self.plies == 13 and self.board.ravel()[:13].all():
                self.board[0, 0] = 3

    features = bl.features_for(Rare)
    game = features.game
    assert (features.name, len(features.cells.board.symmetries)) == ("cells", 8)
    filled = [game.position(" ".join(map(str, range(plies)))).state for plies in (12, 13)]
    assert features.unseen_in(game.rows(filled[:1])) is None
    assert "a kind of piece" in features.unseen_in(game.rows(filled))

    def prefers_the_first_cells(states):
        return ((game.fields[0].view(states) != 0).reshape(-1, 25) * np.arange(25)).sum(axis=1)

    assert "symmetry" in features.broken_symmetry(prefers_the_first_cells)
    assert bl.features_for(Row).broken_symmetry(prefers_the_first_cells) is None


class Press:
    """Move 1 takes a point, and 2 to 5 lose one. Seven 0s win three."""

    def __init__(self):
        self.presses, self.points, self.side = 0, 0, 0

    def legal_moves(self):
        return [0, 1, 2, 3, 4, 5, 5]

    def play(self, move):
        self.presses += move == 0
        self.points = 3 if self.presses == 7 else 0 if move == 0 else 1 if move == 1 else -1

    def result(self):
        return self.points or None


def test_best_play_takes_a_win_that_is_larger_than_any_seen():
    start = Game.of(Press).position()
    assert (len(start.legal_moves()), str(bl.solve(start).verdict)) == (6, "win by 3 points in 7 plies")
    assert bl.player("perfect", game=Press).choose(start).value == 0


class Long:
    def __init__(self):
        self.history, self.side = [], 0

    def legal_moves(self):
        return [0]

    def play(self, move):
        self.history.append(move)
        self.side = 1 - self.side

    def result(self):
        return 1 if len(self.history) == 1300 else None


def test_a_game_that_outgrows_its_history_is_no_draw():
    assert str(bl.solve(Game.of(Long).position()).verdict) == "win in 1300 plies"


EMPTY = object()


class Stones:
    MOST = 3

    def __init__(self):
        self.heap, self.side = 12, 0

    def legal_moves(self):
        return [n for n in range(1, self.MOST + 1) if n <= self.heap]

    def play(self, move):
        self.heap, self.side = self.heap - move, 1 - self.side

    def result(self):
        return None if self.heap else 1 if self.side else -1


class InPython(Stones):
    """A copy must share the module's object, and its two arrays must stay views of one."""

    def __init__(self):
        super().__init__()
        self.mark, self.grid = EMPTY, np.zeros((2, 2))
        self.cells = self.grid.ravel()

    def play(self, move):
        self.cells[0] = move
        super().play(int(self.grid[0, 0]) * (self.mark is EMPTY))


@pytest.mark.parametrize("rules", [Stones, InPython])
def test_a_changed_constant_makes_another_game(rules, monkeypatch):
    game = Game.of(rules)
    start = game.position()
    assert (bl.solve(start).verdict.result, Game.of(rules)) == ("loss", game)
    monkeypatch.setattr(Stones, "MOST", 4)
    assert bl.solve(Game.of(rules).position()).verdict.result == "win"
    assert len(game.position().legal_moves()) == 4
    with warnings.catch_warnings(action="ignore"):
        assert bl.solve(start).verdict.result == "win"


def test_a_helper_process_plays_the_class_as_it_is_now(tmp_path, monkeypatch):
    (tmp_path / "heaps.py").write_text(
        "MOST = 3\nclass Heap:\n"
        "    def __init__(self): self.left, self.side, self.log = 9, 0, []\n"
        "    def legal_moves(self): return range(1, min(self.left, MOST) + 1)\n"
        "    def play(self, n): self.left -= n; self.side ^= 1; self.log.append(n)\n"
        "    def result(self): return None if self.left else 2 * self.side - 1\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(heaps := __import__("heaps"), "MOST", 5)
    game = Game.of(heaps.Heap)
    assert processes._helper(1, os.getpid()).run(lambda: game.perft(1)) == 5
    del sys.modules["heaps"]


WORTH = [1]


def men(position):
    return WORTH[0] * len(position.own)


def test_a_changed_constant_changes_a_feature(monkeypatch):
    features, start = bl.Features.of(checkers, men), checkers.position()
    value = bl.Value(features, [0, 1])
    assert (value(start), features.obstacle) == (12, None)
    monkeypatch.setitem(globals(), "WORTH", [2])
    fresh = bl.features_for(checkers, features)
    assert (fresh.rows([start.state])[0, 0], fresh.obstacle, bl.features_for(checkers, features)) == (
        24,
        None,
        fresh,
    )
    with pytest.warns(match="men runs as Python from here on, .* WORTH has changed"):
        assert value(start) == 24


def test_listing_the_moves_may_change_the_object():
    class Notes(Press):
        def legal_moves(self):
            self.points -= self.presses == 6
            return [0] if self.presses == 6 else super().legal_moves()

        def play(self, move):
            before = self.points
            super().play(move)
            self.points += before

    with pytest.warns(match=r"legal_moves\(\) has changed its object"):
        assert Game.of(Notes).position("0 0 0 0 0 0 0").outcome() == 2


def test_the_audit_hands_over_to_python_if_the_machine_code_is_wrong(monkeypatch):
    game = Game.of(rules := type("Audited", (Stones,), {}))
    monkeypatch.setattr("boardlearn.training.surprises.AUDITED", 8)
    monkeypatch.setattr(game.machine_code, "playing", game.machine_code.listing)
    monkeypatch.setattr(game.machine_code.listing, "_function", lambda *_: 0)
    _, said = trained(rules, games=64, monitor=[])
    assert (sum("gives other answers" in one for one in said), game.compiled) == (1, False)


def test_python_callers_are_told_what_the_command_says():
    _, said = trained(
        Long, features=bl.Features.of(Game.of(Long), lambda b: 1), games=1, monitor=[], workers=1
    )
    for words in "Long runs as Python", "These features run as Python", "had not ended after 1,000 plies":
        assert sum(words in one for one in said) == 1


SETTINGS = """
import settings
from enum import IntEnum
from typing import NamedTuple

class Config:
    weight = 1
    def worth(self): return self.weight
class Pair(NamedTuple):
    size: int
    def worth(self): return WORTH
class Piece(IntEnum):
    MAN = 1
    def worth(self): return WORTH
class Heap:
    def __init__(self): self.left, self.side = 9, 0
    def legal_moves(self): return [1]
    def play(self, move): self.left, self.side = self.left - move, 1 - self.side
    def result(self): return None if self.left else 1
    def worth(self): return WORTH
def read(module): return module.WORTH

WORTH, ORDER, PAIR, MAN, config = 1, {1: 0, 2: 0}, Pair(1), Piece.MAN, Config()
bound = Config().worth
def feature(position): return READ
"""


@pytest.mark.parametrize(
    ("read", "change"),
    [
        ("config.weight", "config.weight = 2"),
        ("bound()", "bound.__self__.weight = 2"),
        ("read(settings)", "settings.WORTH = 2"),
        ("PAIR.worth()", "WORTH = 2"),
        ("MAN.worth()", "WORTH = 2"),
        ("position.unwrapped.worth()", "WORTH = 2"),
        ("list(ORDER)[0]", "ORDER = {2: 0, 1: 0}"),
    ],
)
def test_a_change_is_noticed_however_it_is_read(read, change, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "settings", settings := types.ModuleType("settings"))
    settings.WORTH, names = 1, {"__name__": "mine"}
    (file := tmp_path / "mine.py").write_text(SETTINGS.replace("READ", read))
    exec(compile(file.read_text(), str(file), "exec"), names)
    game = Game.of(names["Heap"])
    value, start = bl.Value(bl.Features.of(game, names["feature"]), [0, 1]), game.position()
    player = bl.player(value, search=1)
    assert (value(start), player.decide(start, np.zeros(1, int))[1], value.features.obstacle) == (1, -1, None)
    exec(change, names)
    with pytest.warns(match="has changed since it was compiled"):
        assert (player.decide(start, np.zeros(1, int))[1], value(start)) == (-2, 2)
