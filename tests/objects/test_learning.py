"""A class, or a game of OpenSpiel's, is learned and played as any other game is."""

import os
import shutil
import sys

import cloudpickle
import numpy as np
import pytest

import boardlearn as bl
import styles
from boardlearn.play import processes
from boardlearn_envs import Game
from support import CLASS_FILE, CLASSES, ROOT


class Nim:
    """Whoever takes the last stone wins. Its list of moves keeps it in Python."""

    def __init__(self):
        self.heaps, self.side, self.taken = [1, 2, 4], 0, []

    def legal_moves(self):
        return [(heap, left) for heap in range(3) for left in range(self.heaps[heap])]

    def play(self, move):
        self.heaps[move[0]], self.side = move[1], 1 - self.side
        self.taken.append(move)

    def result(self):
        return None if any(self.heaps) else 2 * self.side - 1


class Mixed:
    """Its numbers have several classes, which format 3 did not tell apart."""

    def __init__(self):
        self.heap, self.side, self.scores = 15, 0, [0, 0]

    def legal_moves(self):
        return range(1, min(self.heap, 3) + 1)

    def play(self, move):
        self.scores[self.side] += move / 2
        self.heap, self.side = self.heap - move, not self.side

    def result(self):
        return None if self.heap else 1 if self.side else -1


@pytest.mark.parametrize(("name", "games"), [("ConnectFour", 4000), ("Kalah", 4000), ("Pig", 2000)])
def test_the_default_learns(name, games):
    value = bl.train(CLASSES[name], games=games, monitor=[]).value
    assert bl.match(value, "untrained", search="greedy", games=200).score > 0.8


@pytest.mark.parametrize(
    "options",
    [
        {"critic": "successor", "generator": "random"},
        {"critic": "outcome", "generator": "unplayed"},
        {"search": 2, "replay": 1000},
        {"search": "50nodes", "opponent": "mcts@10"},
    ],
    ids=str,
)
def test_every_module_learns_a_game_that_runs_as_python(options):
    value = bl.train(Nim, monitor=[], workers=1, **{"games": 1000} | options).value
    assert bl.match(value, "untrained", search="greedy", games=400, opening_plies=0, workers=1).score > 0.6


@pytest.mark.parametrize("learner", ["normal", "gd"])
def test_a_batch_learner_fits_a_line_to_the_numbers(learner):
    value = bl.train(CLASSES["Kalah"], learner=learner, round_size=512, games=2048, monitor=[]).value
    assert bl.match(value, "untrained", search="greedy", games=200).score > 0.6


def test_a_plain_feature_reads_the_object():
    def is_balanced(position):
        a, b, c = position.unwrapped.heaps
        return a ^ b ^ c == 0

    game = Game.of(Nim)
    value = bl.train(game, features=bl.Features.of(game, is_balanced), games=300, monitor=[]).value
    assert value.named_weights["is_balanced"] < 0
    assert bl.player(value).choose(game.position()) == bl.player("perfect", game=Nim).choose(game.position())


def test_processes_and_a_resume_change_nothing(tmp_path, monkeypatch):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # another process cannot import a test
    options = {"round_size": 32, "generator": "unplayed", "monitor": []}
    whole = bl.train(Nim, games=512, workers=1, **options).value
    monkeypatch.setattr(processes, "SECONDS_ALONE", 0)
    helper, ran, run = processes._helper(1, os.getpid()), [], processes._Helper.run
    monkeypatch.setattr(processes._Helper, "run", lambda self, job: ran.append(1) or run(self, job))
    bl.train(Nim, games=256, workers=2, out=tmp_path, **options)
    helper._rehearsals[Game.of(Nim)].result()

    parts = bl.train(Nim, games=512, workers=2, out=tmp_path, resume=True).value
    assert ran
    assert np.array_equal(whole.weights, parts.weights)


def test_compiled_or_not_the_weights_are_the_same(monkeypatch):
    compiled = bl.train(CLASSES["Kalah"], games=64, monitor=[]).value
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    in_python = bl.train(type("Kalah", (CLASSES["Kalah"],), {}), games=64, monitor=[], workers=1).value
    assert (compiled.game.compiled, in_python.game.compiled) == (True, False)
    assert in_python.game.has_rules_of(compiled.game)
    assert np.array_equal(compiled.weights, in_python.weights)


def test_the_commands_take_a_class(cli, unhurried):
    game = f"{CLASS_FILE}:ConnectFour"
    report = cli.report("train", game, "--games", 500, "--out", "run")
    assert [match["opponent"] for match in report["matches"]] == ["random", "untrained@greedy", "mcts@100"]
    assert (
        cli.report("explain", "run@2", "--game", game, "--position", "3 0 3 0 3")["moves"][0]["move"] == "3"
    )
    standings = cli.report("tournament", "run@1", "untrained@1", "--game", game, "--games", 40)["standings"]
    assert standings[0]["player"] == "run@1"
    assert "Name that code again" in cli.refusal("evaluate", "run")
    assert "for ConnectFour, not for Gomoku" in cli.refusal(
        "evaluate", "run", "--game", f"{CLASS_FILE}:Gomoku"
    )
    assert f"Try {CLASS_FILE}:ConnectFour or" in cli.refusal("train", f"{CLASS_FILE}:Connect")


@pytest.mark.parametrize(
    ("folder", "game"),
    [
        ("format-3/class-shapes", CLASSES["ConnectFour"]),
        ("format-3/class-numbers", CLASSES["Pig"]),
        ("format-3/openspiel", None),
        ("format-3/class-mixed", Mixed),
        ("format-3/class-history", styles.DictAndLog),
        ("format-4/class-mixed", Mixed),
        ("format-4/class-history", styles.DictAndLog),
        ("format-4/class-shapes", CLASSES["ConnectFour"]),
        ("format-4/class-cells", styles.SetsAndFree),
    ],
)
def test_a_stored_run_means_the_same_and_resumes(folder, game, tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures" / folder, tmp_path / "run")
    value = bl.load(run, game=game)
    for line in (run / "values.txt").read_text().splitlines():
        expected, text = line.split(maxsplit=1)
        assert value(value.game.position(text)) == pytest.approx(float(expected), abs=1e-4)
    assert bl.train(game, out=run, resume=True, games=16, workers=1).games == 16
