"""Callbacks, metrics and snapshots."""

import csv
from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.training import monitor
from boardlearn_envs import backgammon, checkers, tictactoe


def rows_of(folder):
    with Path(folder, "metrics.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_callback_sees_every_round_and_stops_a_run_that_can_go_on(tmp_path):
    seen = []

    def callback(lesson):
        seen.append(lesson)
        return True if len(seen) == 3 else len(seen)  # only True stops it, not what a write() returns

    run = bl.train(tictactoe, round_size=10, out=tmp_path, callback=callback)
    assert [(lesson.round.end, len(lesson.traces)) for lesson in seen] == [(10, 10), (20, 10), (30, 10)]
    assert (run.games, run.metrics[-1]["games"], run.value) == (30, 30, seen[-1].value)
    resumed = bl.train(out=tmp_path, resume=True, games=50)
    assert np.array_equal(resumed.value.weights, bl.train(tictactoe, round_size=10, games=50).value.weights)


def test_e_is_the_sum_of_squared_errors_of_the_value_that_played():
    seen = []
    row = bl.train(checkers, games=512, round_size=256, callback=seen.append).metrics[-1]
    examples, weights = seen[1].examples, seen[0].value.weights
    assert row["E"] == pytest.approx(((examples.y - weights[0] - examples.X @ weights[1:]) ** 2).sum())
    assert (row["examples"], row["E per example"]) == (len(examples), row["E"] / len(examples))


def test_each_row_has_the_weights_of_its_snapshot_and_the_chosen_opponents(cli):
    opponents = "--monitor", "perfect", "--monitor", "handset@2"
    report = cli.report("train", "tictactoe", "--games", 600, "--snapshots", *opponents, "--out", "run")
    rows = rows_of("run")
    assert [name for name in rows[0] if name.startswith("score")] == [
        f"score against {o}" for o in opponents[1::2]
    ]
    assert [match["opponent"] for match in report["matches"]] == list(opponents[1::2])
    assert {path.stem for path in Path("run/snapshots").iterdir()} == {row["games"] for row in rows}
    for row in rows:
        weights = bl.load(f"run/snapshots/{row['games']}.npz").weights
        assert [float(row[f"w{i}"]) for i in range(5)] == pytest.approx(weights, rel=1e-5)


def test_with_no_monitor_no_match_is_played(cli):
    assert cli.report("train", "--games", 300, "--no-monitor", "--out", "run")["matches"] == []
    assert not [name for name in rows_of("run")[0] if "against" in name]


def test_only_the_default_matches_give_path_to_the_clock(monkeypatch):
    monkeypatch.setattr(monitor, "MATCH_SECONDS", -1)
    features = bl.Features.of(tictactoe, lambda position: int(f"{len(position.own):d}"))  # in Python
    usual, chosen = (bl.train(tictactoe, features=features, games=2, monitor=m) for m in (None, ["random"]))
    assert usual.metrics[-1]["score against random"] is None
    assert chosen.metrics[-1]["score against random"] > 0


def test_a_game_with_points_is_measured_in_points():
    row = bl.train(backgammon, games=5000, monitor=["random"]).metrics[-1]
    assert 1 < row["points against random"] <= 3  # gammons count
