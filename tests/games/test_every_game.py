import copy
import pickle
import random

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
    check_game(game)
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
        assert (twin, twin.moves, twin.line.tolist()) == (position, position.moves, position.line.tolist())


@each_game
def test_random_games_last_as_long_as_those_played_through_positions(game):
    lengths = np.diff([i for i, position in enumerate(random_positions(game, 200)) if not position.moves])
    assert game.random_games(20_000) / 20_000 == pytest.approx(
        lengths.mean(), abs=4 * lengths.std() / 200**0.5
    )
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
            state, position = state.child(action), position.play(action + 1)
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
    with pytest.raises(ValueError, match="tictactoe, not of checkers"):
        checkers.perft(1, tictactoe.position())
