import io
import json
import os
import zipfile

import numpy as np
import pytest

import boardlearn as bl
from boardlearn_envs import checkers, tictactoe

VALUE = bl.Value(bl.features_for(checkers), [0.1, 2, 3, 4, 5, 6, 7])


@pytest.fixture
def path(tmp_path):
    bl.save(VALUE, tmp_path / "w.npz", {"games": 9})
    return tmp_path / "w.npz"


def rewrite(path, weights=None, **changes):
    with zipfile.ZipFile(path) as archive:
        about, saved = json.loads(archive.read("about.json")), archive.read("weights.npy")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("about.json", json.dumps(about | changes))
        archive.writestr("weights.npy", weights or saved)


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def test_the_file_says_what_it_is_and_numpy_reads_it(path):
    with np.load(path) as file:
        about = json.loads(file["about.json"])
        assert file["weights"].tolist() == bl.load(path).weights.tolist() == VALUE.weights.tolist()
    assert [about[key] for key in ("version", "game", "features", "settings")] == [
        4,
        "checkers",
        "six",
        {"games": 9},
    ]


def test_no_cut_or_changed_byte_gives_wrong_weights(path):
    whole, refusals = path.read_bytes(), []
    flipped = [whole[:i] + bytes([whole[i] ^ 0x55]) + whole[i + 1 :] for i in range(len(whole))]
    for damaged in flipped + [whole[:i] for i in range(0, len(whole), 7)]:
        path.write_bytes(damaged)
        try:
            assert bl.load(path).weights.tolist() == VALUE.weights.tolist()
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > len(whole) / 2
    assert all("w.npz" in refusal for refusal in refusals)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 5}, "version 5, from a newer boardlearn"),
        ({"weights": npy(np.zeros(3))}, "need 7 weights"),
        ({"weights": npy(np.full(7, np.inf))}, "finite"),
        ({"weights": npy(np.array([print], object))}, "plain numbers"),
        ({"layout": ["a"] * 6}, "other features"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(path, changes, cause):
    rewrite(path, **changes)
    with pytest.raises(ValueError, match=f"w.npz.*{cause}"):
        bl.load(path)


@pytest.mark.parametrize("field", ["game", "features"])
def test_a_file_cannot_choose_code_to_run(path, field):
    (trap := path.with_name("trap.py")).write_text(f"open({str(path.with_name('ran'))!r}, 'w')")
    rewrite(path, **{field: f"{trap}:x"})
    with pytest.raises(ValueError, match=r"w\.npz"):
        bl.load(path)
    assert not path.with_name("ran").exists()


def test_weights_for_another_game_are_refused(path):
    with pytest.raises(ValueError, match="weights for checkers, not for tictactoe"):
        bl.player(path, game=tictactoe)


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*w\.npz"):
        bl.save(bl.Value(VALUE.features), path)
    assert bl.load(path).weights.tolist() == VALUE.weights.tolist()
    assert list(path.parent.iterdir()) == [path]
