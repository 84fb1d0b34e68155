"""Features that are plain Python functions of a position."""

from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn_envs import UserCodeError, backgammon, checkers, tictactoe
from support import ALL_GAMES, random_positions

STUDENT = """
import boardlearn as bl
from boardlearn_envs import checkers

def back_row(position):
    return len((position.own - position.kings) & {1, 2, 3, 4})

features = bl.features_for(checkers, "six").plus(back_row)
"""


def own_pieces(position):
    return len(position.own)


def test_in_checkers_a_feature_always_sees_black_to_move():
    def on_square_3(position):
        assert position.turn == "Black"
        return 3 in position.own

    value = bl.Value(bl.Features.of(checkers, on_square_3), [0, 1])
    assert [value(checkers.position(fen)) for fen in ("B:W29:B3", "W:W29:B3", "W:W30:B4")] == [1, 0, 1]


@pytest.mark.parametrize("name", ["six", "patterns"])
def test_added_features_follow_the_built_in_ones(name):
    built_in = bl.features_for(checkers, name)
    features, weights = built_in.plus(own_pieces), np.random.default_rng(0).normal(size=len(built_in) + 1)
    assert features.names == [*built_in.names, "own_pieces"]
    for position in list(random_positions(checkers, 1))[::9]:
        expected = bl.Value(built_in, weights)(position) + 2 * len(position.own)
        assert bl.Value(features, [*weights, 2])(position) == pytest.approx(expected)


@pytest.mark.parametrize("game", ALL_GAMES, ids=repr)
def test_they_serve_every_game_and_model(game):
    features = bl.features_for(game).plus(own_pieces)
    for hidden in 0, 4:
        run = bl.train(game, features=features, hidden=hidden, games=4, round_size=2, monitor=[])
        assert run.value.weights.any()
        assert (
            bl.match(
                bl.player(run.value, search="greedy" if game is backgammon else 2), "random", games=2
            ).games
            == 2
        )


def test_no_feature_is_asked_about_a_finished_board():
    def ratio(position):
        return 1 / len(position.legal_moves())

    assert bl.train(tictactoe, features=bl.Features.of(tictactoe, ratio), games=20).value.weights[1] != 0


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ("return 1 / len(position.kings)", "line 6: back_row() raised ZeroDivisionError"),
        ("len(position.own)", "line 5: back_row() must return a finite number, not None"),
        ("return position.own", "line 5: back_row() must return a finite number, not frozenset"),
    ],
)
def test_a_slip_names_the_function_its_line_and_the_board(slip, cause, cli):
    Path("student.py").write_text(
        STUDENT.replace("return len((position.own - position.kings) & {1, 2, 3, 4})", slip)
    )
    message = cli.refusal("train", "--features", "student.py:features")
    assert f"student.py, {cause}" in message
    assert "The board was B:W21,22" in message
    assert not Path("runs").exists()


def test_a_slip_on_a_rare_board_is_named_from_inside_a_search():
    def rare(position):
        return 1 / (len(position.own) - 1)

    value = bl.Value(bl.Features.of(checkers, rare), [0, 1])
    with pytest.raises(
        UserCodeError, match=r"rare\(\) raised ZeroDivisionError.* The board was B:W\d+,\d+:BK\d+\n"
    ):
        bl.player(value, search="100nodes").choose(checkers.position("B:WK30:B1,2"))


def test_two_features_cannot_share_a_name():
    with pytest.raises(ValueError, match="two are called <lambda>"):
        bl.Features.of(checkers, lambda position: 0, lambda position: 1)


@pytest.mark.parametrize("search", ["greedy", 1, 2])
def test_a_feature_that_says_nothing_changes_nothing(search):
    six = bl.features_for(checkers, "six")
    settings = {"search": search, "critic": "lambda", "round_size": 2, "games": 4, "eta": 1e-4, "monitor": []}
    without, added = (bl.train(features=f, **settings) for f in (six, six.plus(lambda position: 0)))
    assert added.settings["quiet_only"] == without.settings["quiet_only"] == (search == 2)
    assert added.value.weights.tolist() == pytest.approx([*without.value.weights, 0])
