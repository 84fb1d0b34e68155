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
    bl.train(tictactoe, features=write("a", 5), games=20, round_size=10, out="run", monitor=[])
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


def alike(*files):
    """Files whose features compute the same, and weights for any of them."""
    for file in map(Path, files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(CENTRE.replace("from neighbour import CELL", "CELL = 5"))
    names = [f"{file}:features" for file in files]
    return names, bl.Value(bl.features_for(tictactoe, names[0]), [0, 1, 2])


@pytest.mark.parametrize(
    ("weights", "beside", "other"),
    [
        ("ann/run/weights.npz", "ann/mine.py", "bob/mine.py"),
        ("ann/runs/1/snapshots/9.npz", "ann/code/mine.py", "mine.py"),
        ("ann/weights.npz", "ann/mine.py", "ann.py"),
        ("run/weights.npz", "mine.py", "old/mine.py"),
        ("class/ann.npz", "class/ann.py", "class/bob.py"),
        ("runs/ann/weights.npz", "ann.py", "bob.py"),
        ("ann.npz", "ann/mine.py", "bob.py"),
    ],
)
def test_weights_take_the_features_beside_them(cli, weights, beside, other):
    names, value = alike(beside, other)
    Path(weights).parent.mkdir(parents=True, exist_ok=True)
    bl.save(value, weights)
    objects = [bl.features_for(tictactoe, name) for name in names]
    for offered in names, names[::-1], objects[::-1]:
        assert bl.load(weights, features=offered).features is value.features


@pytest.mark.parametrize(
    "command", [["evaluate"], ["explain"], ["play"], ["tournament", "random", "perfect"]], ids=lambda x: x[0]
)
def test_weights_that_fit_two_files_alike_are_refused(cli, command):
    names, value = alike("ann/mine.py", "bob/mine.py")
    bl.save(value, "w.npz")
    message = cli.refusal(*command, "w.npz", "--features", names[0], "--features", names[1])
    assert all(text in message for text in ("w.npz", *map(str, map(Path, names)), "Give only the one"))


def test_one_file_that_is_named_twice_is_no_ambiguity(cli):
    [name], value = alike("ann/mine.py")
    bl.save(value, "w.npz")
    assert bl.load("w.npz", features=[name, f"ann/../{name}", value.features]).features is value.features


def test_one_students_features_for_another_game_forfeit_no_others_games(cli):
    [name], value = alike("ann/mine.py")
    bl.save(value, "ann/w.npz")
    Path("bob.py").write_text("import boardlearn as bl\nfeatures = bl.features_for('checkers', 'six')")
    with pytest.warns(match="bob.py:features are left out"):
        result = bl.tournament(["ann/w.npz@1", "random"], features=["bob.py:features", name], games=2)
    assert [standing.forfeits for standing in result.standings] == [0, 0]


@pytest.mark.parametrize("students", [["ann", "bob"], ["ann", "bob", "cat"]], ids=len)
@pytest.mark.parametrize(("code", "weights"), [("{}/mine.py", "{}/w.npz"), ("{}.py", "{}.npz")])
def test_a_student_whose_features_break_forfeits_alone_and_borrows_none(cli, students, code, weights):
    names, value = alike(*map(code.format, students))
    entrants = [weights.format(student) for student in students]
    for file in entrants:
        bl.save(value, file)
    Path(code.format("ann")).write_text("1 / 0")
    with pytest.warns(match="line 1: ZeroDivisionError"):
        result = bl.tournament([*entrants, "random"], features=names, search=1, games=2)
    [forfeiter] = [standing for standing in result.standings if standing.forfeits]
    assert (forfeiter.player, "ZeroDivisionError" in forfeiter.error) == (entrants[0], True)


def test_a_broken_file_in_a_common_folder_forfeits_no_one_who_does_not_need_it(cli):
    names, value = alike("starter.py", "class/bob.py")
    for student in "ann", "bob-2":
        bl.save(value, f"class/{student}.npz")
    Path("class/bob.py").write_text("1 / 0")
    with pytest.warns(match="left out"):
        result = bl.tournament(["class"], features=names, search=1, games=2)
    assert [standing.forfeits for standing in result.standings] == [0, 0]
