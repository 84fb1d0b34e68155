"""Weights know a user's features and game by what those compute."""

from pathlib import Path

import pytest

import boardlearn as bl
from boardlearn.user_code import game_for
from boardlearn_envs import tictactoe
from support import guide_file

CENTRE = """
import boardlearn as bl
from boardlearn_envs import tictactoe
from neighbour import CELL

def corner(position):
    return 1 in position.own

def centre(position):
    return CELL in position.own

features = bl.Features.of(tictactoe, corner, centre)
"""


def write(folder, cell, text=CENTRE):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "mine.py").write_text(text)
    Path(folder, "neighbour.py").write_text(f"CELL = {cell}\n")
    return f"{folder}/mine.py:features"


def test_an_edited_file_or_neighbour_is_read_again_and_an_untouched_one_is_not(cli):
    def x(name):
        return bl.Value(bl.features_for(tictactoe, name), [0, 0, 1])(tictactoe.position("59"))

    name = write("a", 5)
    assert bl.features_for(tictactoe, name) is bl.features_for(tictactoe, name)
    assert [x(name), x(write("a", 2)), x(write("a", 2, CENTRE.replace("CELL in", "CELL not in")))] == [
        1,
        0,
        1,
    ]


def test_weights_refuse_features_that_now_compute_something_else(cli):
    bl.train(tictactoe, features=write("a", 5), games=20, out="run", monitor=[])
    before = Path("run/weights.npz").read_bytes()
    changed = "--features", write("a", 2)
    assert "computed something else than these do (centre)" in cli.refusal("evaluate", "run", *changed)
    assert "computed something else" in cli.refusal(
        "train", "--resume", "--out", "run", "--games", 40, *changed
    )
    assert Path("run/weights.npz").read_bytes() == before


def test_a_comment_or_a_new_name_changes_nothing(cli):
    bl.train(tictactoe, features=write("a", 5), games=20, out="run", monitor=[])
    tidied = write("a", 5, "# Tidied.\n" + CENTRE.replace("centre", "middle"))
    assert "middle" in bl.load("run", features=tidied).named_weights
    assert bl.train(out="run", resume=True, features=tidied, games=40).games == 40


def test_two_versions_meet_and_each_takes_its_own_features(cli):
    both = [write("a", 5), write("b", 2)]
    for name, features in zip("ab", both, strict=True):
        bl.train(tictactoe, features=features, games=20, out=f"run-{name}", monitor=[])
    assert [bl.load(f"run-{name}", features=both[::-1]).features for name in "ab"] == [
        bl.features_for(tictactoe, features) for features in both
    ]
    options = "--features", both[0], "--features", both[1], "--games", 2
    assert cli.report("evaluate", "run-a", "--against", "run-b", *options)["matches"][0]["games"] == 2


def test_weights_refuse_a_game_whose_rules_have_changed(cli):
    Path("hex.py").write_text(guide_file("hex.py"), encoding="utf-8")
    bl.train("hex.py:game", features="board", games=256, out="run", monitor=[])
    misere = guide_file("hex.py").replace("return LOST if won", "return -LOST if won")
    Path("hex.py").write_text(misere, encoding="utf-8")
    with pytest.raises(ValueError, match="other rules"):
        bl.load("run", game=game_for("hex.py:game"))
    assert "other rules" in cli.refusal("train", "hex.py:game", "--resume", "--out", "run", "--games", 512)
