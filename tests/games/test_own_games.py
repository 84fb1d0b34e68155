"""The games that the manual has its reader write, and slips in them."""

import runpy
from dataclasses import fields, replace
from xml.etree import ElementTree

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

from boardlearn_envs import BoardEnv, ConformanceError, Game, aec, check_game, connect_four, tictactoe
from support import ROOT, guide_file, random_positions


def load(folder, name):
    (folder / name).write_text(guide_file(name), encoding="utf-8")
    return runpy.run_path(str(folder / name))["game"]


@pytest.fixture(scope="module")
def lucky(tmp_path_factory):
    return load(tmp_path_factory.mktemp("games"), "lucky.py")


@pytest.fixture(scope="module")
def nim(tmp_path_factory):
    return load(tmp_path_factory.mktemp("games"), "nim.py")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["lucky", "nim"])
def test_the_game_conforms_and_is_an_environment(name, request):
    game = request.getfixturevalue(name)
    check_game(game)
    check_env(BoardEnv(game, render_mode="rgb_array"))
    api_test(aec.env(game), num_cycles=30)
    seed_test(lambda: aec.env(game))


def test_a_dice_games_text_has_its_rolls(lucky):
    for position in random_positions(lucky, 5):
        again = lucky.position(str(position))
        assert (again, again.rolls, again.moves) == (position, position.rolls, position.moves)


def test_a_grids_observation_shows_the_roll(lucky):
    observation, info = BoardEnv(lucky).reset(options={"position": "1:a1 3:"})
    assert observation[..., 3:7].mean(axis=(0, 1)).tolist() == [0, 0, 1, 0]
    assert np.flatnonzero(info["action_mask"]).tolist() == [10, 11, 12, 13]


def test_cells_have_labels_in_a_game_with_a_pass(lucky):
    assert lucky.board.labels[4:8] == ["a2", "b2", "c2", "d2"]
    assert lucky.position("4:a4").opposing == {(1, 1)}
    assert replace(tictactoe, actions=10).board.labels[6:] == ["7", "8", "9"]


def test_cells_have_no_labels_where_a_move_is_no_cell():
    assert replace(connect_four, labels=None, actions=64).board.labels == [""] * 42


def test_a_game_without_a_grid_or_a_look_shows_its_state(nim):
    bare = replace(nim, observation=None, diagram=None, draw=None)
    env = BoardEnv(bare, side=0, render_mode="rgb_array")
    assert np.flatnonzero(env.reset()[0]).tolist() == [0, 1, 64 + 2, 128, 128 + 2]
    assert (bare.position().diagram(), env.render().min() < 100) == ("3 4 5", True)
    with pytest.raises(ValueError, match="no grid and no pieces"):
        _ = bare.position().own


@pytest.mark.parametrize(
    ("sides", "first_is_lighter"),
    [
        (("White", "Black"), True),
        (("Black", "White"), False),
        (("Us", "black"), True),
        (("Us", "Them"), False),
    ],
)
def test_sides_are_drawn_in_the_colours_that_they_are_named_for(sides, first_is_lighter):
    game = replace(tictactoe, sides=sides, symbols=("A", "B"))
    pixels = game.board.pixels(game.position("12").state).astype(int)
    assert np.sign(pixels[24, 24].sum() - pixels[24, 72].sum()) == (1 if first_is_lighter else -1)
    pieces = ElementTree.fromstring(game.position("12")._repr_svg_()).findall(".//*[@data-cell]")
    assert (pieces[0][1].get("fill") > pieces[1][1].get("fill")) == first_is_lighter


def test_names_stay_text_in_a_picture(nim):
    for game in replace(tictactoe, name="<b>", labels=[["<i>"] * 3] * 3), replace(nim, draw=None, name="<b>"):
        assert "<b>" in "".join(ElementTree.fromstring(game.position()._repr_svg_()).itertext())


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("= 1 / 4", "= 1 / 6", "add up to 0.666"),
        ("[:4] = 1 / 4", "[:3] = 1 / 3", "for each of its 4 rolls"),
        ('"3", "4"]', '"3"]', "returned 4, but the dice have 3 names"),
        ("state[2] != 0 or ", "", "Keep the roll in the state"),
        (" or status(state) != PLAYING", "", r"so chances\(\) must return 0"),
        ("number + 1, colour", "number + 1, colour + 2", "must leave the colour"),
        ("def play(state, move):", "def play(state):", r"must take \(state, move\), but is play\(state\) in"),
        ("def roll(state, number):", "def roll(state):", r"dice.roll must take \(state, number\)"),
        ("write_move=write_move", "write_move='a1'", "write_move must be a function"),
        ("(1 << move), 0,", "(1 << move) * random.randint(0, 1), 0,", r"play\(\) gave two answers"),
    ],
)
def test_a_slip_in_a_dice_game_is_put_into_words(tmp_path, right, wrong, cause):
    text = "import random\n" + guide_file("lucky.py")
    assert right in text
    (tmp_path / "slip.py").write_text(text.replace(right, wrong), encoding="utf-8")
    with pytest.raises(ConformanceError, match=cause):
        check_game(runpy.run_path(str(tmp_path / "slip.py"))["game"])


def test_the_manual_names_every_field_of_a_game():
    page = (ROOT / "docs/packed.md").read_text(encoding="utf-8").partition("## The fields")[2]
    assert [
        name
        for name in {field.name for part in fields(Game)[1:] for field in fields(part.type)}
        - {"fields", "usual_moves"}
        if f"`{name}`" not in page and f"`{name}(" not in page
    ] == []
