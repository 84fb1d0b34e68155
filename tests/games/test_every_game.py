import copy
import pickle
import random
import re

import numpy as np
import pyspiel
import pytest

from boardlearn_envs import (
    IllegalMoveError,
    InvalidPositionError,
    Position,
    check_game,
    checkers,
    connect_four,
    tictactoe,
)
from support import ALL_GAMES, random_positions

each_game = pytest.mark.parametrize("game", ALL_GAMES, ids=repr)


@each_game
def test_the_game_conforms(game):
    check_game(game, games=3 if game.dice else 20)


@pytest.mark.parametrize("game", [game for game in ALL_GAMES if not game.dice], ids=repr)
def test_perft_counts_the_replies_to_every_move(game):
    assert game.perft(2) == sum(
        len(game.position().play(m).legal_moves()) for m in game.position().legal_moves()
    )


@each_game
def test_a_position_reads_back_even_without_its_history(game):
    for position in random_positions(game, 3):
        assert game.position(str(position)) == position
        assert game.position(str(Position(game, position.state))) == position


@each_game
def test_games_and_positions_can_be_copied(game):
    *_, position = random_positions(game, 1)
    assert pickle.loads(pickle.dumps(game)) is game
    for twin in pickle.loads(pickle.dumps(position)), copy.deepcopy(position):
        assert (twin, twin.moves, twin.recent.tolist()) == (
            position,
            position.moves,
            position.recent.tolist(),
        )


@each_game
def test_random_games_last_as_long_as_those_played_through_positions(game):
    games = 25 if game.dice else 200
    lengths = np.diff([i for i, position in enumerate(random_positions(game, games)) if not position.moves])
    assert game.random_games(5000) / 5000 == pytest.approx(lengths.mean(), abs=4 * lengths.std() / games**0.5)
    assert game.random_games(100, seed=1) == game.random_games(100, seed=1) != game.random_games(100, seed=2)


def test_perft_matches_the_published_counts():
    assert [tictactoe.perft(d) for d in range(5, 10)] == [15120, 54720, 148176, 200448, 127872]
    assert [connect_four.perft(d) for d in (7, 8)] == [823536, 5673234]


@pytest.mark.parametrize(("game", "name"), [(tictactoe, "tic_tac_toe"), (connect_four, "connect_four")])
def test_the_rules_agree_with_openspiel(game, name):
    rng = random.Random(0)
    for _ in range(200):
        state, position = pyspiel.load_game(name).new_initial_state(), game.position()
        while not state.is_terminal():
            assert position.outcome() is None
            assert [move.code for move in position.legal_moves()] == state.legal_actions()
            action = rng.choice(state.legal_actions())
            state, position = state.child(action), position.play(str(action + 1))
        assert position.outcome() == -max(state.returns())


def test_a_full_board_of_connect_four_with_no_line_is_a_draw():
    assert connect_four.position("121212212121343434434343565656656565777777").outcome() == 0


@pytest.mark.parametrize(
    ("game", "text", "cause"),
    [
        (tictactoe, "55", "'5' is not legal in 5"),
        (connect_four, "1111111", "not legal"),
        (tictactoe, "142536", "over"),
    ],
)
def test_a_position_that_cannot_arise_is_named(game, text, cause):
    with pytest.raises(InvalidPositionError, match=cause):
        game.position(text)


def test_a_finished_game_takes_no_move():
    with pytest.raises(IllegalMoveError, match="the game is over"):
        tictactoe.position("14253").play("9")


def test_a_position_of_another_game_is_refused():
    with pytest.raises(ValueError, match="tictactoe, not checkers"):
        checkers.perft(1, tictactoe.position())


@each_game
def test_history_holds_the_position_of_each_move(game):
    positions = list(random_positions(game, 1))
    assert positions[-1].history() == positions
    assert positions[-1].origin == game.position()
    assert len(positions[-1].rolls) == len(positions[-1].moves) + bool(game.dice)


@each_game
def test_boards_that_arise_are_possible_and_scrambled_ones_are_not(game):
    states = np.array([position.state for position in random_positions(game, 3)])
    assert not game.impossible(states).any()
    assert game.impossible(states | [0, 0, 0, 2]).all()
    assert game.impossible(
        np.random.default_rng(0).integers(-(2**63), 2**63, (999, 4)) & [-1, -1, -1, 1]
    ).all()


def test_a_position_lists_the_pieces_that_its_fen_does():
    for position in random_positions(checkers, 5):
        turn, *sides = str(position).split(":")
        squares = {side[0]: {int(n) for n in re.findall(r"\d+", side)} for side in sides}
        assert (position.own, position.opposing) == (squares.pop(turn), *squares.values())
        assert position.kings == {int(n) for n in re.findall(r"K(\d+)", str(position))}


def test_cells_are_numbers_or_else_columns_and_rows():
    assert (tictactoe.position("519").own, tictactoe.position("519").opposing) == ({1}, {5, 9})
    position = connect_four.position("7741")
    assert (position.own, position.opposing, position.kings) == ({(7, 1), (4, 1)}, {(7, 2), (1, 1)}, set())


def test_a_position_never_changes():
    position = checkers.position()
    position.legal_moves().clear()
    assert [str(move) for move in position.legal_moves()][:3] == ["9-13", "9-14", "10-14"]
    for name in "state", "game", "plies", "turn", "anything":
        with pytest.raises(AttributeError, match=name):
            setattr(position, name, None)
    assert position == checkers.position()
