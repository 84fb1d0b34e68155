import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import SGDRegressor

import boardlearn as bl
from boardlearn.play.runner import Task, spread
from boardlearn.play.workers import Threads
from boardlearn.storage.migrations import VERSION
from boardlearn.training import run as training
from boardlearn.value.catalogue import built_in_features
from boardlearn_envs import checkers, tictactoe
from support import ALL_GAMES, ROOT

STAGES = [{"after": 256, "search": 2, "eta": 0.001}, {"after": 512, "exploration": 0.5}]
DESIGNS = [
    {},
    {"learner": "gd"},
    {"learner": "normal"},
    {"generator": "unplayed"},
    {"features": "patterns", "round_size": 128},
    {"opponent": "perfect", "round_size": 100},
    {"stages": STAGES},
    {"round_size": 32, "stages": [{"after": 100, "round_size": 120}]},
    {"round_size": 32, "stages": [{"after": 280, "round_size": 150}]},
    {"stages": [{"after": 256, "round_size": 7}]},
    {"features": "board", "hidden": 8, "stages": STAGES},
]


def without_time(run):
    return [row | {"seconds": 0} for row in run.metrics]


@pytest.mark.parametrize("settings", DESIGNS, ids=str)
def test_an_extended_run_ends_on_the_weights_of_an_unbroken_one(settings, tmp_path):
    bl.train(tictactoe, games=300, out=tmp_path, **settings)  # its last round is uneven
    extended, whole = (
        bl.train(out=tmp_path, resume=True, games=700),
        bl.train(tictactoe, games=700, **settings),
    )
    assert np.array_equal(bl.load(tmp_path).weights, whole.value.weights)
    assert (extended.games, extended.plies) == (whole.games, whole.plies)


def test_stages_take_effect_at_their_games():
    def weights(games, stages):
        return bl.train(tictactoe, games=games, stages=stages).value.weights.tolist()

    assert weights(256, STAGES) == weights(256, [])
    assert weights(512, STAGES) == weights(512, STAGES[:1]) != weights(512, [])
    assert weights(640, STAGES) != weights(640, STAGES[:1])


def round_sizes(game=checkers, **settings):
    sizes = []
    bl.train(game, monitor=[], callback=lambda lesson: sizes.append(len(lesson.traces)), **settings)
    return sizes


def test_a_stage_changes_the_size_of_the_rounds_that_begin_after_it():
    stages = [{"after": 25, "round_size": 100}, {"after": 230, "round_size": 4}]
    assert round_sizes(games=241, round_size=10, stages=stages) == [10, 10, 10, 100, 111]
    assert round_sizes(games=340, round_size=10, stages=stages) == [10, 10, 10, 100, 100, *[4] * 26, 6]


def test_the_rounds_of_six_grow_unless_something_else_says_what_they_are():
    assert round_sizes(games=11_000) == [*[32] * 128, *[256] * 16, 1024, 1784]
    assert set(round_sizes(games=10_240, round_size=256)) == {256}
    assert set(round_sizes(games=10_240, replay=100, reuse=1)) == {32}
    assert "stages" not in bl.train(games=1, monitor=[], preset="book").settings


def test_a_stages_rounds_are_held_to_the_same_limits(tmp_path):
    with pytest.raises(ValueError, match="needs a round_size of at least 32"):
        bl.train(learner="normal", stages=[{"after": 512, "round_size": 10}])
    huge = [{"after": 512, "round_size": 100_000}]
    bl.train(games=256, stages=huge, out=tmp_path, monitor=[])
    for settings in {"stages": huge}, {"out": tmp_path, "resume": True}:
        for limit in {"games": 10**6}, {"seconds": 1000}:
            with pytest.raises(ValueError, match=r"round_size = 100,000 .* would not fit"):
                bl.train(**settings, **limit)


def test_an_option_overrides_a_presets_stages():
    settings = bl.train(checkers, preset="strong", search=1, games=2).settings
    assert settings["stages"]
    assert all("search" not in stage for stage in settings["stages"])


@pytest.mark.parametrize("failing_write", range(3, 14, 2))
def test_a_full_disk_at_any_write_loses_nothing(failing_write, tmp_path, monkeypatch, unhurried):
    whole, writes, sync = bl.train(tictactoe, games=900), iter(range(1000)), os.fsync

    def fill_up(file):
        if next(writes) >= failing_write + 2:
            raise OSError(28, "No space left on device")
        sync(file)

    with monkeypatch.context() as patch:
        patch.setattr(training, "SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(os, "fsync", fill_up)
        with pytest.raises(OSError, match="No space"):
            bl.train(tictactoe, games=900, out=tmp_path)
    resumed = bl.train(out=tmp_path, resume=True)
    assert np.array_equal(resumed.value.weights, whole.value.weights)
    assert without_time(resumed) == without_time(whole)


def test_a_killed_run_holds_its_folder_until_it_dies_and_then_resumes(cli):
    script = (
        "import boardlearn as bl, boardlearn.training.run as r; r.SECONDS_BETWEEN_SAVES = 0; "
        "bl.train('tictactoe', games=10**9, out='run', workers=1)"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as doomed:
        try:
            while not Path("run/metrics.csv").exists() and doomed.poll() is None:
                time.sleep(0.05)
            assert "Another process is training in run" in cli.refusal("train", "--resume", "--out", "run")
        finally:
            doomed.kill()
    games = training.read_checkpoint(Path("run")).games + 1000
    resumed = cli.report("train", "--resume", "--out", "run", "--games", games)
    assert np.array_equal(bl.load(resumed["weights"]).weights, bl.train(tictactoe, games=games).value.weights)
    assert not list(Path("run").glob("*.tmp"))


def test_resuming_a_finished_run_changes_nothing(tmp_path, unhurried):
    first = bl.train(tictactoe, games=300, out=tmp_path)
    before = (tmp_path / "weights.npz").read_bytes()
    assert without_time(bl.train(out=tmp_path, resume=True)) == without_time(first)
    assert (tmp_path / "weights.npz").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "run", "--seed", 1], "seed = 0, not 1"),
        (["--out", "run", "--eta", 0.1], "eta = None, not 0.1"),
        (["--out", "run", "connect-four"], "game = tictactoe, not connect-four"),
        (["--out", "run", "--games", 280], "has played 300 games"),
        (["--out", "run", "--seconds", 1e-9], "has learned for"),
        (["--out", "elsewhere"], "no run to resume in elsewhere"),
        ([], "--out"),
    ],
    ids=str,
)
def test_a_resume_that_would_be_another_run_is_refused(cli, arguments, cause):
    bl.train(tictactoe, games=300, out="run")
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    assert cause in cli.refusal("train", "--resume", *arguments)
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


def test_a_users_own_modules_must_be_given_again(tmp_path):
    bl.train(tictactoe, games=256, out=tmp_path, learner=bl.LMS(0.001, tol=0.1))
    with pytest.raises(ValueError, match=r"your own learner \(LMS\(eta=0\.001, tol=0\.1\)\)"):
        bl.train(out=tmp_path, resume=True, games=512)
    resumed = bl.train(out=tmp_path, resume=True, games=512, learner=bl.LMS(0.001, tol=0.1))
    assert np.array_equal(resumed.value.weights, bl.train(tictactoe, games=512, eta=0.001).value.weights)


def test_an_outside_learner_cannot_be_resumed(tmp_path):
    bl.train(tictactoe, games=128, out=tmp_path, learner=SGDRegressor())
    with pytest.raises(ValueError, match="SGDRegressor is not saved"):
        bl.train(out=tmp_path, resume=True, games=512, learner=SGDRegressor())


def test_recorded_games_resume_only_from_the_same_games(cli):
    def record(name, seed):
        cli.output(
            "evaluate", "material@1", "--against", "random", "--games", 150, "--seed", seed, "--pdn", name
        )

    record("a.pdn", 0)
    assert cli.report("train", "--pdn", "a.pdn", "--out", "run")["games"] == 150
    longer = bl.train(out="run", resume=True, games=450)
    assert np.array_equal(longer.value.weights, bl.train(pdn=Path("a.pdn"), games=450).value.weights)
    record("b.pdn", 1)
    assert "other recorded games" in cli.refusal("train", "--resume", "--out", "run", "--pdn", "b.pdn")


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_run_of_each_format_loads_and_resumes(version, tmp_path):
    stored = ROOT / f"tests/fixtures/format-{version}"
    value = bl.load(shutil.copytree(stored / "run", tmp_path / "run"))
    assert value.named_weights["own pieces"] > 0 > value.named_weights["opposing pieces"]
    resumed = bl.train(out=tmp_path / "run", resume=True, games=4104)
    assert (resumed.games, resumed.metrics[-2]["games"]) == (4104, 4096)
    assert 0 < np.abs(resumed.value.weights - value.weights).max() < 0.2 * np.abs(value.weights).max()


@pytest.mark.parametrize("name", [*(f"format-{n}/network" for n in range(2, VERSION + 1)), "format-3/deep"])
def test_a_stored_network_of_each_format_resumes(name, tmp_path):
    before = bl.load(shutil.copytree(ROOT / "tests/fixtures" / name, tmp_path / "run"))
    after = bl.train(out=tmp_path / "run", resume=True, games=2080).value
    assert not np.array_equal(after.weights, before.weights)
    assert np.corrcoef(after.weights, before.weights)[0, 1] > 0.95


def test_each_feature_set_has_stored_weights():
    stored = {path.stem for path in ROOT.glob("tests/fixtures/format-*/*.txt")}
    assert stored >= {f"{game.name}-{f.name}" for game in ALL_GAMES for f in built_in_features(game)}


@pytest.mark.parametrize(
    "values", sorted(ROOT.glob("tests/fixtures/format-*/*.txt")), ids=lambda path: path.stem
)
def test_stored_weights_of_each_feature_set_still_mean_the_same(values):
    stored = values.with_suffix(".npz")
    value = bl.load(stored)
    for line in values.read_text().splitlines():
        text, expected = line.rsplit(maxsplit=1)
        assert value(value.game.position(text)) == pytest.approx(float(expected), abs=1e-4)


def test_a_resume_notices_that_its_opponent_or_a_modules_settings_have_changed(cli):
    bl.save(bl.Value(bl.features_for(tictactoe)), "foe.npz")
    bl.train(tictactoe, games=128, out="run", opponent="foe.npz@greedy", critic=bl.LambdaCritic(0.1))
    with pytest.raises(ValueError, match=r"lambda = 0\.1, not 0\.9"):
        bl.train(out="run", resume=True, games=256, critic=bl.LambdaCritic(0.9))
    assert bl.train(out="run", resume=True, games=256, critic=bl.LambdaCritic(0.1)).games == 256
    bl.save(bl.load("run"), "foe.npz")
    with pytest.raises(ValueError, match="other weights for its opponent"):
        bl.train(out="run", resume=True, games=512, critic=bl.LambdaCritic(0.1))


@pytest.mark.parametrize("search", ["greedy", "2", "5000nodes"])
@pytest.mark.parametrize("threads", [1, 2, 7, 64])
@pytest.mark.parametrize("games", [1, 5, 256, 3001])
def test_threads_get_every_game_once_in_tasks_that_never_grow(games, threads, search):
    player, sizes = bl.player(f"material@{search}"), []

    class Counting(Threads):
        def map(self, function, task, parts):
            assert [game for part in parts for game in range(games)[part]] == list(range(games))
            sizes.extend(part.stop - part.start for part in parts)
            yield from (bl.Traces.from_positions([checkers.position()] * size) for size in sizes)

    assert len(spread(Task(checkers, player, player, np.zeros((games, 4)), 0, 0), Counting(threads))) == games
    assert sizes == sorted(sizes, reverse=True)
    if (games, threads, search) == (256, 2, "2"):  # whichever thread is slower, the other hardly waits
        assert sizes[-2] == 1 < len(sizes) < 25
