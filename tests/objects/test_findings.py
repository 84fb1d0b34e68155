"""Weights keep their meaning, whatever the finders would say of their game today."""

import json
import runpy
import shutil
import zipfile

import numpy as np
import pytest
from msgspec.structs import replace

import boardlearn as bl
from boardlearn.storage import earlier_games
from boardlearn.value import catalogue
from boardlearn.value.finding.find import find
from boardlearn_envs import Game
from support import CLASSES, ROOT, guide_file

ConnectFour = CLASSES["ConnectFour"]


def find_less(*arguments):
    """A later finder, which sees no symmetry."""
    found = find(*arguments)
    board = found.board and replace(found.board, symmetries=found.board.symmetries[:1], swap=None)
    bitboard = found.bitboard and replace(found.bitboard, symmetries=found.bitboard.symmetries[:1])
    return replace(found, board=board, bitboard=bitboard)


def stones(position):
    return len(position.own)


@pytest.mark.filterwarnings("ignore:These features run as Python")
@pytest.mark.parametrize("added", [(), (stones,)])
def test_a_run_loads_and_resumes_on_what_was_found_when_it_began(added, tmp_path, monkeypatch):
    def features():
        return {"features": bl.features_for(ConnectFour).plus(*added)} if added else {}

    options, position = {"monitor": [], "round_size": 4}, Game.of(ConnectFour).position("3 2 3")
    whole = bl.train(ConnectFour, games=16, **features(), **options).value
    half = bl.train(ConnectFour, games=8, out=tmp_path, **features(), **options).value
    monkeypatch.setattr(catalogue, "find", find_less)
    assert bl.features_for(ConnectFour).grid != half.features.grid
    assert bl.load(tmp_path, game=ConnectFour, **features())(position) == half(position) != 0
    resumed = bl.train(ConnectFour, games=16, out=tmp_path, resume=True, **features()).value
    assert np.array_equal(resumed.weights, whole.weights)


def test_loading_examines_nothing(monkeypatch):
    monkeypatch.delattr(catalogue, "find")
    assert bl.load(ROOT / "tests/fixtures/format-4/class-shapes", game=ConnectFour).features.name == "shapes"


@pytest.mark.parametrize("folder", ["format-2/hex", "format-3/class-shapes"])
def test_an_earlier_file_tells_its_symmetries_by_what_its_features_computed(folder, tmp_path, monkeypatch):
    (tmp_path / "hex.py").write_text(guide_file("hex.py"), encoding="utf-8")
    game = runpy.run_path(str(tmp_path / "hex.py"))["game"] if "hex" in folder else ConnectFour
    run = shutil.copytree(ROOT / "tests/fixtures" / folder, tmp_path / "run")
    monkeypatch.setattr(earlier_games, "find", find_less)
    value = bl.load(run, game=game)
    for line in (run / "values.txt").read_text().splitlines():
        expected, text = line.split(maxsplit=1)
        assert value(value.game.position(text)) == pytest.approx(float(expected), abs=1e-4)
    assert bl.train(game, out=run, resume=True, games=16, workers=1).games == 16


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda found: found["board"].update(planes=[[10**6] * 42]), "does not fit together"),
        (lambda found: found["board"].update(symmetries=[[[0] * 42]]), "does not fit together"),
        (lambda found: found["parts"][0].update(name="gone"), "gone is not what it was"),
    ],
)
def test_findings_that_were_edited_are_refused(change, cause, tmp_path):
    with zipfile.ZipFile(ROOT / "tests/fixtures/format-4/class-shapes/weights.npz") as original:
        about, weights = json.loads(original.read("about.json")), original.read("weights.npy")
    change(about["findings"])
    with zipfile.ZipFile(tmp_path / "weights.npz", "w") as edited:
        edited.writestr("about.json", json.dumps(about))
        edited.writestr("weights.npy", weights)
    with pytest.raises(ValueError, match=cause):
        bl.load(tmp_path, game=ConnectFour)
