"""A class's tournament: no student can stop it."""

from pathlib import Path

import psutil

import boardlearn as bl

FEATURES = """
import boardlearn as bl
from boardlearn_envs import tictactoe

def centre(position):
    return len(position.own & {5})

entry = bl.features_for(tictactoe).plus(centre)
"""
PLAYER = """
import os

class Player:
    def choose(self, position):
        print("thinking")
        {}
        return position.legal_moves()[0]

entry = Player()
"""


def test_each_slip_forfeits_and_is_named(cli, monkeypatch):
    monkeypatch.setattr("boardlearn.arena.students.RESTARTS", 0)
    slips = {"loops": "while True: pass", "exits": "os._exit(3)", "raises": "1 / 0", "first": "pass"}
    files = {name: PLAYER.format(slip) for name, slip in slips.items()} | {
        "learned": FEATURES,
        "unrun": FEATURES,
    }
    for name, text in files.items():
        Path("class", name).mkdir(parents=True)
        Path("class", name, "mine.py").write_text(text)
    Path("class/late").mkdir()
    cli.output(
        "train",
        "tictactoe",
        "--features",
        "class/learned/mine.py:entry",
        "--games",
        2000,
        "--snapshots",
        "--out",
        "class/learned/run",
    )
    before = set(psutil.Process().children())
    options = "--each", "mine.py:entry", "--search", 1, "--games", 4, "--move-time", 3
    report = cli.report("tournament", *sorted(Path("class").iterdir()), "handset", *options)
    errors = {row["player"].removeprefix("class/"): row["error"] for row in report["standings"]}
    assert report["game"] == "tictactoe"
    assert [errors[name] for name in ("first", "learned", "handset@1")] == [None] * 3
    assert errors["loops"] == "It took over 3 s for a move."
    assert errors["exits"] == "Its process ended, with status 3."
    assert "mine.py, line 7: choose() raised ZeroDivisionError" in errors["raises"]
    assert errors["late"] == "class/late has no mine.py."
    assert "must hold one run or weights file, and has none" in errors["unrun"]
    assert not [
        child for child in set(psutil.Process().children()) - before if "tracker" not in str(child.cmdline())
    ]


def test_a_player_in_its_own_process_sees_the_same_games(tmp_path):
    (tmp_path / "mine.py").write_text(
        PLAYER.format("assert position.dice and len(position.history()) > len(position.moves)")
    )
    players = [f"{tmp_path}/mine.py:entry", "random"]
    here, apart = (
        bl.tournament(players, game="backgammon", games=2, move_time=limit) for limit in (None, 60)
    )
    assert here.standings == apart.standings
    assert apart.standings[0].forfeits == apart.standings[1].forfeits == 0
