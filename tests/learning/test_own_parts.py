"""A user's game and features, in a file of their own. The examples are those of the guide."""

import pickle
import random
from dataclasses import replace
from pathlib import Path

import pyspiel
import pytest

import boardlearn as bl
from boardlearn.user_code import game_for
from boardlearn_envs import UserCodeError, checkers, tictactoe
from support import guide_file


@pytest.fixture(scope="module")
def hex_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "hex.py"
    path.write_text(guide_file("hex.py"), encoding="utf-8")
    return f"{path}:game"


def test_the_guides_examples_are_as_short_as_promised():
    assert len(guide_file("hex.py").splitlines()) < 100
    assert len(guide_file("compiled.py").splitlines()) <= 25


def test_the_guides_hex_agrees_with_openspiel(hex_file):
    game, rng = game_for(hex_file), random.Random(0)
    for _ in range(100):
        state, position = pyspiel.load_game("hex(board_size=5)").new_initial_state(), game.position()
        while not state.is_terminal():
            assert [move.code for move in position.legal_moves()] == state.legal_actions()
            action = rng.choice(state.legal_actions())
            state, position = state.child(action), position.play(str(action + 1))
        assert position.outcome() == -1


def test_a_users_game_is_learned_and_its_weights_need_it_named_again(cli, hex_file):
    report = cli.report("train", hex_file, "--games", 20_000, "--monitor", "random", "--out", "run")
    assert report["matches"][0]["score"] > 0.9
    for command in ("evaluate", "run"), ("tournament", "run", "random"), ("train", "--opponent", "run"):
        assert "--game file.py:name" in cli.refusal(*command)
    value = bl.load("run", game=hex_file)
    assert (
        pickle.loads(pickle.dumps(value))(value.game.position("13")) == value(value.game.position("13")) != 0
    )


def test_a_users_features_need_naming_again(cli):
    Path("mine.py").write_text(guide_file("compiled.py"), encoding="utf-8")
    assert "own back row" in cli.output(
        "train", "--features", "mine.py:features", "--games", 2000, "--out", "run"
    )
    assert "--features file.py:name" in cli.refusal("evaluate", "run")
    options = "--features", "mine.py:features", "--against", "random", "--games", 100
    assert cli.report("evaluate", "run@2", *options)["matches"][0]["score"] > 0.9


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (
            "return foes, own | 1 << cell, 0, colour ^ 1",
            "return own | 1 << cell, foes, 0, colour ^ 1",
            "swap",
        ),
        ("0, colour ^ 1", "0, colour", "must change the colour"),
        ("if status(state) == PLAYING:", "if True:", "legal_moves() must return 0"),
        ("actions=SIZE * SIZE", "actions=20", "below actions = 20"),
        ("moves[n] = cell", "moves[300] = cell", "legal_moves() raised IndexError"),
        ("else PLAYING", "else 7", "status() gave 7"),
        ("SIZE = 5", "SIZE = five", "NameError"),
    ],
)
def test_a_slip_in_a_game_is_put_into_words(cli, right, wrong, cause):
    assert right in guide_file("hex.py")
    Path("slip.py").write_text(guide_file("hex.py").replace(right, wrong), encoding="utf-8")
    assert cause in cli.refusal("train", "slip.py:game")


@pytest.mark.parametrize(("name", "line_with"), [("hex.py", "reached = "), ("compiled.py", "x[1] = ")])
def test_a_typing_error_names_the_users_line(cli, name, line_with):
    lines = guide_file(name).splitlines()
    number = next(i for i, line in enumerate(lines, 1) if line_with in line)
    lines[number - 1] += " + 'text'"
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    message = cli.refusal(
        "train", *(["hex.py:game"] if name == "hex.py" else ["--features", "compiled.py:features"])
    )
    assert f"{name}, line {number}: Numba cannot compile" in message
    assert len(message) < 600


def test_features_that_write_past_their_names_are_named(cli):
    Path("mine.py").write_text(guide_file("compiled.py").replace("x[1] =", "x[40] ="), encoding="utf-8")
    assert "mine.py, line 14: extract() raised IndexError" in cli.refusal(
        "train", "--features", "mine.py:features"
    )
    assert not Path("runs").exists()


def test_a_wrong_name_lists_the_right_ones(cli, hex_file):
    assert "hex.py:game" in cli.refusal("train", hex_file.replace(":game", ":gmae"))


def test_a_feature_may_divide_by_zero_on_a_finished_board(cli):
    text = guide_file("compiled.py").replace("x[1] = ", "x[1] = popcount(foes) / popcount(own) + ")
    Path("mine.py").write_text(text, encoding="utf-8")
    done = cli.run("train", "--features", "mine.py:features", "--games", 300)
    assert (done.status, "invalid value" in done.err) == (0, False)


def test_a_move_may_be_written_with_a_comma():
    game = replace(tictactoe, name="commas", write_move=lambda _, move: f"{move // 3},{move % 3}")
    assert game.position("1,1 0,2").state == tictactoe.position("53").state


def test_a_users_features_learn_to_play_with_no_option(cli):
    Path("mine.py").write_text(guide_file("compiled.py"), encoding="utf-8")
    value = bl.train(features="mine.py:features", games=5000, monitor=[]).value
    assert bl.match(bl.player(value, search=1), "random", games=200).score > 0.95


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ("x[3 + (popcount(own & kings) == 4)] = 1", r"line 19: extract\(\) raised IndexError"),
        ("x[3] = 1 / (4 - popcount(own & kings))", r"extract\(\) gives inf for centre"),
    ],
)
def test_a_slip_that_shows_only_on_a_rare_board_names_the_function_and_that_board(slip, cause, cli):
    text = guide_file("compiled.py").replace("\n\n\nnames =", f"\n\n\n    {slip}\nnames =")
    Path("mine.py").write_text(text, encoding="utf-8")
    value = bl.Value(bl.features_for(checkers, "mine.py:features"))
    with pytest.raises(UserCodeError, match=f"mine.py, .*{cause}.* The board was B:WK\\d+:BK1,K2,K3,K4"):
        bl.player(value, search=1).choose(checkers.position("W:WK30:BK1,K2,K3,K4"))


def test_a_game_that_runs_out_of_moves_on_a_rare_board_names_it(cli):
    text = guide_file("hex.py").replace(
        "if status(state) == PLAYING:", "if status(state) == PLAYING and own != 15:"
    )
    Path("slip.py").write_text(text, encoding="utf-8")
    game = game_for("slip.py:game")
    with pytest.raises(UserCodeError, match=r"legal_moves\(\) finds no move.*\nX X X X \.\n"):
        bl.player(bl.Value(bl.features_for(game, "board")), search=2).choose(
            game.position("1 25 2 24 3 23 4")
        )
