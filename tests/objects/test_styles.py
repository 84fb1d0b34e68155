"""A game is taken as its owner wrote it, all of it is seen, and its player moves in the owner's object."""

import copy
import importlib
import random
import threading
from pathlib import Path
from types import SimpleNamespace

import easyAI.games
import numpy as np
import pytest
from easyAI import AI_Player, Human_Player, Negamax
from numba import int64
from numba.experimental import jitclass

import boardlearn as bl
import boardlearn_envs.objects.spiel  # noqa: F401  before `short_trials` changes a constant that it imports
import styles
from boardlearn.value.finding.find import find
from boardlearn_envs import BoardEnv, Game, IllegalMoveError, UserCodeError
from styles import CELLS, N

pytestmark = pytest.mark.filterwarnings("ignore:.* runs as Python")

STYLES = {  # what is given, where its board is, and a move's cell
    "only moves": (styles.OnlyMoves, "self.moves", tuple),
    "dict": (styles.DictAndLog, "self.marks", tuple),
    "named cells": (styles.NamedCells(None), "self.squares", lambda m: (int(m[-1]) - 1, ord(m[-2]) - 97)),
    "sets and free cells": (styles.SetsAndFree, "self.empty, self.first and self.second", tuple),
    "hands": (styles.Hands, "self.pool and self.hands", tuple),
    "stones": (styles.ListOfStones, "self.stones", tuple),
    "squares": (styles.Squares, "self.grid", lambda square: (square.row, square.column)),
    "linked": (styles.Linked, "self.now.text", tuple),
    "rows of text": (styles.RowsOfText, "self.rows", tuple),
    "bitboards": (styles.Bitboards, "self.bits.stones", tuple),
    "alpha-zero-general": (styles.ForAlphaZero(), "board", lambda action: divmod(action, N)),
    "aima": (styles.ForAima(), "state.board", tuple),
}


@pytest.fixture(autouse=True)
def short_trials(monkeypatch):
    monkeypatch.setattr(
        "boardlearn_envs.objects.classes._GAMES", {}
    )  # so that no other test gets these games
    monkeypatch.setattr("boardlearn_envs.objects.trial.BOARDS", 400)
    monkeypatch.setattr("boardlearn_envs.objects.game.PROBE_BOARDS", 400)
    monkeypatch.setattr("boardlearn.value.finding.boards.MOVES_COMPARED_IN_PYTHON", 100)


@pytest.mark.parametrize("style", STYLES)
def test_a_style_has_the_same_rules_and_the_same_board(style):
    given, source, cell_of = STYLES[style]
    game, rng = Game.of(given), random.Random(0)
    found = find(game)
    assert found.in_words(game.source_of).startswith(f"a board of 6 × 6 from {source}")
    assert (len(found.board.kinds), len(found.board.symmetries)) == (3, 8)
    for _ in range(4):
        truth, position = styles.OnlyMoves(), game.position()
        while truth.result() is None:
            moves = {cell_of(move.value): move for move in position.legal_moves()}
            assert sorted(moves) == truth.legal_moves()
            truth.play(cell := rng.choice(sorted(moves)))
            position = position.play(moves[cell])
        assert position.outcome() == truth.result() * (1 - 2 * truth.side)
        assert game.position(str(position)) == position


def test_the_command_takes_an_object_and_says_what_it_sees(cli, unhurried):
    Path("mine.py").write_text(Path(styles.__file__).read_text() + "\ngame = DictAndLog()\n")
    done = cli.run("train", "mine.py:game", "--games", 64, "--workers", 1, "--monitor", "random")
    assert "a board of 6 × 6 from self.marks, and 1 number from self.plies" in done.err
    assert "It leaves out the past, in self.log" in done.err
    assert "against its own weights after 32 games" in done.out


def test_a_run_that_is_still_improving_says_so(cli, unhurried):
    gain = cli.report("train", "connect-four", "--features", "patterns", "--games", 4096)["gain"]
    assert (gain["earlier_games"], gain["improving"]) == (2048, gain["score_low"] > 0.5 or None)
    assert gain["score_low"] < gain["score"] < gain["score_high"]
    assert cli.report("train", "tictactoe", "--games", 64, "--no-monitor")["gain"] is None


def test_a_move_keeps_its_own_text_and_may_be_given_in_any_form():
    start = Game.of(STYLES["named cells"][0]).position()
    assert [str(move) for move in start.legal_moves()[:2]] == ["put on a1", "put on a2"]
    assert str(start.play("put on c3").play("PUT ON D4")) == "put_on_c3 put_on_d4"
    with pytest.raises(IllegalMoveError, match="put on a2, "):
        start.play("put on z9")


def test_short_words_as_moves_compile():
    class Words:
        def __init__(self):
            self.total, self.side = 0, 0

        def legal_moves(self):
            return ["one", "two", 3]

        def play(self, move):
            self.total, self.side = (
                self.total + (1 if move == "one" else 2 if move == "two" else 3),
                1 - self.side,
            )

        def result(self):
            return None if self.total < 9 else 2 * self.side - 1

    game = Game.of(Words)
    assert (game.compiled, game.position("one two 3").unwrapped.total) == (True, 6)
    assert {move.value for move in game.position().legal_moves()} == {"one", "two", 3}


@pytest.mark.parametrize("search", [1, "300nodes"])
def test_a_player_moves_in_an_object_that_was_set_up_by_hand(search):
    player, mine = bl.player("untrained", game=styles.Squares, search=search), styles.Squares()
    for column in range(3):
        mine.grid[4][column].owner = mine.people[0]
    position = player.game.position(mine)
    square = player.choose(position).value
    assert square is mine.grid[4][3]
    assert square.owner is None
    mine.play(square)
    assert (mine.result(), position.outcome(), player.game.position(mine).outcome()) == (1, None, -1)
    assert bl.explain(player, position).moves[0].move == player.choose(position)


def test_an_object_may_hold_the_player_and_one_of_another_size_is_named():
    player = bl.player("untrained@1", game=easyAI.games.TicTacToe)
    seated = AI_Player(lambda now: player.choose(player.game.position(now)).value)
    (mine := easyAI.games.TicTacToe([seated, seated])).play(verbose=False)
    assert mine.is_over()
    small = styles.Squares()
    small.grid[0].append(styles.Square(0, N))
    with pytest.warns(match=r"self\.grid has another shape"):
        Game.of(styles.Squares).position(small)


def test_each_library_gives_its_own_kind_of_state():
    board = np.zeros((N, N), int)
    board[2, :3] = -1
    position = Game.of(STYLES["alpha-zero-general"][0]).position((board, -1))
    assert position.play(2 * N + 3).outcome() == -1
    assert position.unwrapped[1] == -1
    state = styles.State("O", 0, dict.fromkeys(CELLS[:3], "O"))
    position = Game.of(STYLES["aima"][0]).position(state)
    assert (position.unwrapped, position.play((0, 3)).outcome()) == (state, -1)
    assert BoardEnv(STYLES["alpha-zero-general"][0]).action_space.n == N * N


def test_positions_by_hand_travel_to_other_processes():
    game, mine = Game.of(styles.DictAndLog), styles.DictAndLog()
    mine.marks = dict.fromkeys(CELLS[:3], "X")

    generator = SimpleNamespace(propose=lambda value, traces, round_: [game.position(mine)] * round_.size)

    runs = (bl.train(game, generator=generator, games=16, workers=n, monitor=False) for n in (1, 2))
    assert np.array_equal(*(run.value.weights for run in runs))


@pytest.mark.parametrize("name", ["TicTacToe", "Hexapawn", "Nim"])
def test_easy_ais_games_are_solved_as_its_own_search_solves_them(name):
    size = {"Hexapawn": {"size": (3, 3)}, "Nim": {"piles": [2, 3, 4]}}.get(name, {})
    game = getattr(importlib.import_module(f"easyAI.games.{name}"), name)(
        [AI_Player(Negamax(1)), Human_Player()], **size
    )
    search = Negamax(12, lambda now: np.sign(now.scoring() if hasattr(now, "scoring") else -now.lose()))
    search(copy.deepcopy(game))
    verdict = bl.solve(Game.of(game).position(game)).verdict
    assert verdict.points == np.sign(search.alpha)


def test_equal_objects_are_one_position():
    game = Game.of(styles.ForAima())
    one, other = game.position("0,0 1,1 2,2"), game.position("2,2 1,1 0,0")
    assert len({one, other, game.position(one.unwrapped), game.position("0,0 2,2 1,1")}) == 2
    solver = bl.player("perfect", game=easyAI.games.TicTacToe).solver
    solver.verdict(solver.game.start)
    assert solver.boards == 5478


def test_a_long_chain_of_earlier_states_is_no_obstacle():
    class Long:
        def __init__(self):
            self.now, self.side = styles.Snapshot(0), 0

        def legal_moves(self):
            return [1]

        def play(self, move):
            self.now, self.side = styles.Snapshot(self.now.text + move, self.now), 1 - self.side

        def result(self):
            return 1 if self.now.text == 400 else None

    game = Game.of(Long)
    assert (game.past, game.position("1 " * 400).outcome()) == (["self.now.before"], 1)


def test_boards_within_a_board_and_a_flat_board_are_found():
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

    class Ultimate:
        def __init__(self):
            self.boards, self.next, self.side, self.winner = np.zeros((9, 9), int), 4, 0, 0

        def legal_moves(self):
            return [cell for cell in range(9) if not self.boards[self.next, cell]]

        def play(self, cell):
            board = self.boards[self.next]
            board[cell] = 1 - 2 * self.side
            if any(abs(board[a] + board[b] + board[c]) == 3 for a, b, c in lines):
                self.winner = 1 - 2 * self.side
            self.next, self.side = cell, 1 - self.side

        def result(self):
            return self.winner or (None if self.legal_moves() else 0)

    class Flat:
        def __init__(self):
            self.cells, self.side = [0] * 28, 0

        def legal_moves(self):
            return [column for column in range(7) if not self.cells[21 + column]]

        def play(self, column):
            self.cells[min(c for c in range(column, 28, 7) if not self.cells[c])] = 1 + self.side
            self.side = 1 - self.side

        def result(self):
            return None if 0 in self.cells else self.cells[:7].count(1) // 4

    board = find(Game.of(Ultimate)).board
    assert (board.planes[0][:9], len(board.symmetries)) == ((0, 1, 2, 9, 10, 11, 18, 19, 20), 8)
    assert find(Game.of(Flat)).board.shape == (4, 7)


def test_open_spiels_games_are_seen_whole():
    assert find(Game.of("openspiel:ultimate_tic_tac_toe")).board.shape == (9, 9)
    assert find(Game.of("openspiel:einstein_wurfelt_nicht")).board.shape == (5, 5)
    assert Game.of("openspiel:python_tic_tac_toe").perft(3) == 9 * 8 * 7
    for name, plies in ("quoridor", ""), ("yacht", "4321:"):
        position = Game.of(f"openspiel:{name}").position(plies)
        afters = [position.play(move).state for move in position.legal_moves()]
        X = bl.features_for(position.game, "numbers").rows(afters).toarray()
        assert len(np.unique(X, axis=0)) > 0.9 * len(afters)


def test_a_run_that_would_be_blind_is_refused_and_observe_overrules():
    class Hidden(styles.Four):
        def __init__(self):
            self.stones = [tuple, tuple]  # functions, of which the walk sees only that they are functions

        def held(self, side):
            return set(self.stones[side]())

        def put(self, cell):
            cells = (*self.held(self.side), cell)
            self.stones[self.side] = lambda: cells

    class Observed(Hidden):
        def observe(self):
            return [[cell in held for cell in CELLS] for held in map(self.held, (0, 1))]

    with pytest.raises(ValueError, match=r"differ in self\.stones look alike"):
        bl.train(Hidden, games=8)
    assert bl.train(Observed, games=8, workers=1, monitor=False).settings["features"] == "cells"


def test_an_object_that_cannot_be_copied_is_named():
    class Windowed(styles.OnlyMoves):
        def __init__(self):
            super().__init__()
            self.window = threading.Lock()

    with pytest.raises(UserCodeError, match=r"self\.window cannot be copied"):
        Game.of(Windowed)
    body = {"legal_moves": lambda self: [1], "play": lambda self, move: None, "result": lambda self: None}
    jitted = jitclass([("side", int64)])(type("Jitted", (), {"__init__": lambda self: None, **body}))
    with pytest.raises(UserCodeError, match="cannot be copied"):
        Game.of(jitted)


def test_a_start_is_copied_and_a_changed_one_is_another_game():
    start = styles.DictAndLog()
    game = Game.of(start)
    start.play((0, 0))
    assert (len(game.position().legal_moves()), len(Game.of(start).position().legal_moves())) == (36, 35)
    assert (start.marks, Game.of(copy.deepcopy(start))) == ({(0, 0): "X"}, Game.of(start))
