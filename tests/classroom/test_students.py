"""A class's tournament: no student can stop it."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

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


def error_of(folder, text, move_time):
    """The first error of the student who handed in this text."""
    (folder / "mine.py").write_text(text)
    entrants = {"student": f"{folder}/mine.py:entry", "other": "random"}
    result = bl.tournament(entrants, game="tictactoe", games=2, move_time=move_time)
    return next(one.error for one in result.standings if one.player == "student")


SLOW_COMPILE = """
import time
import numba

def slow():
    pass

@numba.extending.overload(slow)
def _():
    time.sleep({seconds})  # inside the compiler
    return lambda: None

class Player:
    moves = 0

    def choose(self, position):
        self.moves += 1
        if self.moves == 1:
            numba.njit(lambda: slow())()
        {then}
        return position.legal_moves()[0]

entry = Player()
"""


def test_compiling_does_not_count_against_a_move(tmp_path):
    assert error_of(tmp_path, SLOW_COMPILE.format(seconds=4, then="pass"), 3) is None


@pytest.mark.parametrize(
    ("seconds", "then", "allowance", "error"),
    [
        (0, "while True: pass", 120, "It took over 3 s for a move."),
        (10**6, "pass", 2, "It took over 2 s in all to compile."),
        (0, "while True: numba.njit(lambda: 0)()", 2, "It took over 2 s in all to compile."),
    ],
    ids=["a loop after compiling", "one endless compile", "endless compiles"],
)
def test_compiling_lets_no_student_hang_the_tournament(
    seconds, then, allowance, error, tmp_path, monkeypatch
):
    monkeypatch.setattr("boardlearn.arena.students.RESTARTS", 0)
    monkeypatch.setattr("boardlearn.arena.students.COMPILING_SECONDS", allowance)
    assert error_of(tmp_path, SLOW_COMPILE.format(seconds=seconds, then=then), 3) == error


PARENT = """
import os, subprocess, sys, time
from pathlib import Path

SLEEP = [sys.executable, "-c", "import time; time.sleep(300)"]
SPAWN = f"import subprocess; child = subprocess.Popen({{SLEEP}}); print(child.pid, flush=True); child.wait()"

class Player:
    def choose(self, position):
        pids = Path(__file__).with_name("pids")
        if not pids.exists():
            child = subprocess.Popen([sys.executable, "-c", SPAWN], stdout=subprocess.PIPE, {options})
            pids.write_text(f"{{os.getpid()}} {{child.pid}} {{int(child.stdout.readline())}}")
        {then}
        return position.legal_moves()[0]

entry = Player()
"""


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    return True


def family_ends(folder):
    student, child, grandchild = (folder / "pids").read_text().split()
    return eventually(lambda: all(map(has_ended, (student, child, grandchild))))


@pytest.mark.parametrize(("options", "then"), [("", ""), ("start_new_session=True", ""), ("", "os._exit(3)")])
def test_a_students_processes_end_with_the_tournament(options, then, tmp_path, monkeypatch):
    if then and sys.platform == "win32":
        pytest.skip("Windows has no process group by which to find orphans.")
    monkeypatch.setattr("boardlearn.arena.students.RESTARTS", 0)
    error_of(tmp_path, PARENT.format(options=options, then=then), 60)
    assert family_ends(tmp_path)


@pytest.mark.parametrize("then", ["time.sleep(300)", "pass"], ids=["in a move", "between moves"])
def test_a_students_processes_end_when_the_tournament_is_killed(then, tmp_path):
    (tmp_path / "mine.py").write_text(PARENT.format(options="", then=then))
    script = "import boardlearn as bl; bl.tournament(['mine.py:entry', 'random'], games=10**5, move_time=300)"
    pids = tmp_path / "pids"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as doomed:
        try:
            assert eventually(lambda: pids.exists() and pids.read_text())
        finally:
            doomed.kill()
        assert family_ends(tmp_path)  # though nobody has yet waited for the tournament's process


def test_a_process_follows_one_that_is_not_its_parent():
    """As it must where a launcher stands between them."""
    script = (
        "from boardlearn.play.processes import follow; follow({}); print(flush=True); print(input()); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], **pipes) as followed,
        subprocess.Popen([sys.executable, "-uc", script.format(followed.pid)], **pipes) as follower,
    ):
        follower.stdout.readline()
        print("alive", file=follower.stdin, flush=True)
        assert follower.stdout.readline() == "alive\n"
        followed.kill()
        assert follower.wait(60) == 0
