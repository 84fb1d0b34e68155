"""An error in a class names the method, the line and the moves that lead there."""

import re
from pathlib import Path

import pytest

from boardlearn_envs import Game

RACE = """import random

class Race:
    def __init__(self):
        self.cells, self.side = [0, 0], 0

    def legal_moves(self):
        return [1, 2]

    def play(self, move):
        self.cells[self.side] += move
        self.side = 1 - self.side

    def result(self):
        return None if max(self.cells) < 6 else 1 if self.cells[0] >= 6 else -1
"""
DICE = """
    def chances(self):
        return [(1, 0.5), (2, 0.4)] if self.cells[0] == 3 else []

    def roll(self, outcome):
        self.cells[0] += outcome
"""
MOVES = r".*That was after the moves [12] [12]"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "[self.side] +=",
            "[self.side + self.cells[0] // 4] +=",
            rf"line 11: Race.play\(\) raised IndexError{MOVES}",
        ),
        ("+= move", "+= random.choice([1, 2])", r"line 10: Race.play\(\) .* must not be random"),
        (
            "[0, 0], 0",
            "[0, random.random()], 0",
            r"line 4: Race.__init__\(\) .* differ in self.cells. It must not be",
        ),
        (
            "[1, 2]",
            "[1, 2] if self.cells[0] < 4 else []",
            rf"line 7: Race.legal_moves\(\) finds no move{MOVES}",
        ),
        ("return [1, 2]", "[1, 2]", r"line 7: Race.legal_moves\(\) must return a list of moves, not None"),
        ("+= move", "+= exit()", r"line 11: Race.play\(\) raised SystemExit"),
        ("None if", "0 if", r"Race.result\(\) says that the game is over at its start. It must return None"),
        ("else -1\n", f"else -1\n{DICE}", rf"line 17: Race.chances\(\) .* sum to 0.9, and not to 1{MOVES}"),
        ("else -1\n", "else 0.5\n", rf"line 14: Race.result\(\) .* whole number, not 0.5{MOVES}"),
        ("None if", "False if", r"Race.result\(\) must return None, .* not False"),
        ("1 - self.side", "self.side - 1", r"must leave side 0 or 1, and it is -1"),
        ("self.side = [", "self.turn = [", r"must set self.side to 0 or 1"),
        ("def result", "def winner", r"Race is no game: it needs a method result\(self\)"),
        (
            "play(self, move)",
            "play(self, a, b)",
            r"line 10: .* must be play\(self, move\), but is play\(self, a, b\)",
        ),
        ("__init__(self)", "__init__(self, size)", r"Race.__init__\(\) needs arguments. Give an object"),
        (
            "else -1\n",
            "else -1\n    def all_moves(self): return [1]",
            r"all_moves\(\) lacks the legal move 2",
        ),
    ],
)
def test_an_error_is_named(old, new, expected, cli):
    assert old in RACE
    Path("race.py").write_text(RACE.replace(old, new))
    assert re.search(expected, cli.refusal("train", "race.py:Race"))
    assert not Path("runs").exists()


def test_an_error_that_only_training_meets_has_its_moves_too(cli):
    late = (
        RACE.replace("< 6", "< 16")
        .replace(">= 6", ">= 16")
        .replace("[self.side] +=", "[self.side + self.slip()] +=")
    )
    late += "\n    def slip(self):\n        return 2 * (self.cells[0] - self.cells[1] > 7)\n"
    Path("race.py").write_text(late)
    message = cli.refusal("train", "race.py:Race", "--exploration", 1, "--no-monitor")
    assert "line 11: Race.play() raised IndexError" in message
    namespace = {}
    exec(late, namespace)
    race = namespace["Race"]()
    for move in re.search(r"after the moves ([12 ]+)", message)[1].split():
        race.play(int(move))
    assert f"cells = {race.cells}" in message


def test_a_game_that_never_ends_is_cut_off(cli):
    Path("race.py").write_text(RACE.replace("+= move", "= (self.cells[self.side] + move) % 5"))
    notes = cli.report("train", "race.py:Race", "--games", 4, "--no-monitor")["notes"]
    assert any(note.startswith("4 of the 4 games had not ended after 1,000 plies") for note in notes)
    report = cli.output("evaluate", "random", "--game", "race.py:Race", "--against", "random", "--games", 2)
    assert "cut off, and count as draws" in report


def test_one_line_names_what_stopped_the_compiler(cli):
    Path("race.py").write_text(RACE.replace("+= move", "+= len(f'{move:b}'.zfill(move))"))
    done = cli.run("train", "race.py:Race", "--games", 4, "--no-monitor")
    [line] = [line for line in done.err.splitlines() if "runs as Python" in line]
    assert "race.py, line 11" in line


def test_only_a_class_or_a_name_makes_a_game():
    with pytest.raises(TypeError, match="a class or an object"):
        Game.of(object())
