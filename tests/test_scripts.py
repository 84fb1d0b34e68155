import os
import runpy
import subprocess
import sys
from pathlib import Path

import cyclopts
import pytest

import boardlearn as bl
from support import ROOT, guide_file

SMALL = {
    "against_engines": ("Go --seconds 0.1 --games 2", "| Go | GNU Go, level 1 |"),
    "against_openspiel": ("Kalah --seconds 0.1 --games 2", "| Kalah | `numbers` |"),
    "benchmark": (
        "rules environments players learning learners files --seconds 0.01 --workers 1",
        "serial share",
    ),
    "chapter_2_exercises": ("--trials 20", "409,846"),
    "compare_learners": ("--games 300 --seeds 2", "normal equation: 0."),
    "descent_or_normal_equation": ("--rows 300 --most-features 32", "features"),
    "evaluate_weights": ("run --games 2", "Ṽ@6 against handset@4"),
    "exercise_1_4": ("--examples 300 --seeds 2 --games 2", "random legal boards: "),
    "exercise_1_5": ("--games 10 --seeds 1", "patterns: "),
    "learn_through_gymnasium": ("--rounds 2 --episodes 3", "Round 2: mean reward"),
    "masters_or_self_play": ("games.pdn --examples 200 --seeds 2 --games 2", "self-play"),
    "own_games": ("hex --seconds 0.01 --games 2", "shapes against patterns: "),
    "self_play": ("--games 200 --out w.npz", "own pieces"),
    "true_values": ("--position B:WK32:BK1,K2 --boards 500", "lost in 1 to 10"),
}


def test_every_script_is_listed():
    assert {path.stem for path in ROOT.glob("scripts/*.py")} == {
        *SMALL,
        "class_games",
        "curves",
        "larger_games",
        "running",
    }


@pytest.mark.parametrize("name", SMALL)
def test_the_script_runs(name, cli, capsys, monkeypatch):
    arguments, expected = SMALL[name]
    if name == "against_engines" and not Path("/usr/games/gnugo").exists():
        pytest.skip("needs Debian's gnugo")
    if "run" in arguments.split():
        cli.output("train", "tictactoe", "--games", 1, "--out", "run")
    if "games.pdn" in arguments:
        cli.output("evaluate", "material@1", "--against", "random", "--games", 20, "--pdn", "games.pdn")
    monkeypatch.setattr("boardlearn.training.run.SECONDS_OF_GRACE", float("inf"))  # for a busy machine
    monkeypatch.syspath_prepend(ROOT / "scripts")
    script = runpy.run_path(ROOT / f"scripts/{name}.py")
    with pytest.raises(SystemExit, match="0"):
        cyclopts.App(default_command=script["main"])(arguments.split())
    assert expected in capsys.readouterr().out
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in Path().glob("*.png"))


def test_a_script_takes_a_users_features_and_prints_into_a_legacy_pipe(cli):
    Path("mine.py").write_text(guide_file("compiled.py"), encoding="utf-8")
    bl.save(bl.Value(bl.features_for("checkers", "mine.py:features")), "w.npz")
    command = ROOT / "scripts/evaluate_weights.py", "w.npz", "--features", "mine.py:features", "--games", "2"
    printed = subprocess.check_output(
        [sys.executable, *command], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "Ṽ@6 against handset@4" in printed.decode()
