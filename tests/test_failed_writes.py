"""No failed write loses work or blocks a rerun, and each error names its file."""

import errno
import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.storage.atomic import new_files
from boardlearn.training import run as training
from boardlearn_envs import tictactoe

TOURNAMENT = "tournament", "material@1", "random", "--games", 40, "--out", "."
COMMANDS = {
    "games.pdn": TOURNAMENT,
    "out.pdn": ("evaluate", "material@1", "--against", "random", "--games", 40, "--pdn", "out.pdn"),
    "notes.pdn": ("annotate", "in.pdn", "--player", "material@1", "--out", "notes.pdn"),
}


@contextmanager
def refusing(name, code=errno.ENOSPC):
    """No file of this name can be put in place."""
    replace = Path.replace

    def refuse(draft, path):
        if Path(path).name == name:
            raise OSError(code, os.strerror(code), str(draft))
        return replace(draft, path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        yield


@pytest.mark.parametrize("name", COMMANDS)
def test_a_file_that_outgrows_the_disk_is_named_and_blocks_no_rerun(cli, name):
    resource = pytest.importorskip("resource")
    Path("in.pdn").write_text("1. 11-15 22-18 2. 15x22 25x18 *\n\n" * 100)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        message = cli.refusal(*COMMANDS[name])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"Error: {name}: File too large" in message
    assert list(Path().iterdir()) == [Path("in.pdn")]
    cli.output(*COMMANDS[name])
    assert Path(name).stat().st_size > 2000


@pytest.mark.parametrize("name", ["standings.csv", "ratings.png", "games.pdn"])
def test_a_tournament_leaves_all_of_its_files_or_none(cli, name):
    with refusing(name):
        assert f"Error: {name}: No space" in cli.refusal(*TOURNAMENT)
    assert list(Path().iterdir()) == []


def test_a_new_file_takes_its_name_only_at_the_end_and_never_from_another(tmp_path):
    path = tmp_path / "games.pdn"

    def race():
        with new_files([path], "") as [draft]:
            draft.write(b"ours")
            assert not path.exists()  # so a kill blocks no rerun
            path.write_text("theirs")

    with pytest.raises(ValueError, match="exists already"):
        race()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("games", [100, 600])
def test_a_run_whose_first_weights_cannot_be_written_resumes(tmp_path, games):
    with refusing("weights.npz"), pytest.raises(OSError, match=r"weights\.npz"):
        bl.train(tictactoe, games=games, out=tmp_path, monitor=[])
    bl.train(out=tmp_path, resume=True)
    assert np.array_equal(bl.load(tmp_path).weights, bl.train(tictactoe, games=games).value.weights)


def test_a_checkpoint_outlives_any_error_and_a_new_run(tmp_path):
    def fail(lesson):
        if lesson.round.first:
            raise MemoryError

    with pytest.raises(MemoryError):
        bl.train(tictactoe, games=512, round_size=256, out=tmp_path, monitor=[], callback=fail)
    with pytest.raises(ValueError, match="already holds a run"):
        bl.train(tictactoe, games=512, out=tmp_path)
    assert training.read_checkpoint(tmp_path).games == 256


@pytest.mark.parametrize("name", ["checkpoint.npz", "weights.npz"])
def test_a_run_that_saved_no_game_blocks_no_rerun(tmp_path, name):
    with refusing(name), pytest.raises(OSError, match=name):
        bl.train(tictactoe, games=100, out=tmp_path, monitor=[], snapshots=True)
    assert bl.train(tictactoe, games=50, out=tmp_path, monitor=[]).games == 50
    assert not (tmp_path / "snapshots").exists()


@pytest.mark.parametrize("name", ["metrics.csv", "curve.png", "settings.toml"])
def test_a_file_that_is_open_elsewhere_ends_no_run(tmp_path, monkeypatch, name):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_SAVES", 0)
    with refusing(name, errno.EACCES), pytest.warns(match=f"{name} could not be written") as warned:
        run = bl.train(tictactoe, games=768, out=tmp_path, monitor=[])
    ours = [one for one in warned if not issubclass(one.category, DeprecationWarning)]
    assert (run.games, len(ours)) == (768, 1)
    assert np.array_equal(bl.load(tmp_path).weights, run.value.weights)
    assert [x for x in ("metrics.csv", "curve.png", "settings.toml") if not (tmp_path / x).exists()] == [name]
    bl.train(out=tmp_path, resume=True)
    assert (tmp_path / name).exists()


def test_running_out_of_memory_is_one_line(cli, monkeypatch):
    monkeypatch.setattr("boardlearn.arena.matches.match", lambda *_, **__: np.empty(1 << 60, np.uint8))
    assert cli.refusal("evaluate", "random", "--against", "random").endswith(
        "Error: There is not enough memory."
    )
