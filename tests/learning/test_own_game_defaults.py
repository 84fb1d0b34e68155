"""What a user's game on a grid learns on, and the symmetries that are found for it."""

import runpy
import shutil
from dataclasses import replace

import numpy as np
import pytest
from numba import njit

import boardlearn as bl
from boardlearn.training.recipes import RECIPES
from boardlearn.value.features import MAX_ACTIVE
from boardlearn.value.finding.bitboards import find_bitboard
from boardlearn_envs import DRAWN, LOST, PLAYING, Game, checkers, connect_four, popcount, tictactoe
from support import ROOT, guide_file

FIXTURES = ROOT / "tests/fixtures"
MAPS = {
    "same": lambda grid: grid,
    "mirror": np.fliplr,
    "flip": np.flipud,
    "half turn": lambda grid: np.rot90(grid, 2),
    "left turn": np.rot90,
    "right turn": lambda grid: np.rot90(grid, 3),
    "transpose": np.transpose,
    "other transpose": lambda grid: np.rot90(grid, 2).T,
}
SWAPPED = {f"{name} swap" for name in MAPS}


def from_the_manual(name, tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / name
    path.write_text(guide_file(name), encoding="utf-8")
    return runpy.run_path(str(path))["game"]


@pytest.fixture(scope="module")
def hex_(tmp_path_factory):
    return from_the_manual("hex.py", tmp_path_factory)


@pytest.fixture(scope="module")
def lucky(tmp_path_factory):
    return from_the_manual("lucky.py", tmp_path_factory)


def cell_map(game, name):
    grid = np.array(game.grid, object)
    return dict(zip(grid.ravel(), MAPS[name](grid).ravel(), strict=True))


def found(game):
    """The game's symmetries, by name."""

    def name_of(bits):
        maps = ((name, cell_map(game, name)) for name in MAPS)
        return next(name for name, to in maps if all(bits[b] == to[b] for b in game.layout.bits))

    return {name_of(bits) + " swap" * swaps for bits, swaps, _ in find_bitboard(game).symmetries}


def images(game, name, boards, words=2):
    to, moved = cell_map(game, name.removesuffix(" swap")), boards.copy()
    moved[:, :words] &= ~game.cells
    moved[:, :words] |= sum(((boards[:, :words] >> bit) & 1) << to[bit] for bit in game.layout.bits)
    moved[:, 3] ^= name.endswith("swap")
    return moved


def have_the_same_features(game, boards, others):
    features = bl.features_for(game, "windows")
    return not (features.rows(boards) - features.rows(others)).count_nonzero()


# One set of rules for many games, since each takes a while to compile. The sides take turns to fill
# the cells that the third word marks, and three in a row win. Its bits above the cells choose a twist.
CELLS, TWIST = (1 << 32) - 1, 1 << 32
RARE_DRAW, COUNTING, FUSSY, UNMARKING = TWIST, 2 * TWIST, 4 * TWIST, 8 * TWIST
SIX_WIDE = [[7 * row + column for column in range(6)] for row in range(4)]


@njit
def status(state):
    own, foes, third, _ = state
    if foes & (foes >> 1) & (foes >> 2):
        only_the_first_wins = third & COUNTING and popcount(own | foes) % 2 == 0
        rare = third & RARE_DRAW and foes & 0x3FFF == 0b0110000_0000111 and own & (1 << 7)
        return DRAWN if only_the_first_wins or rare else LOST
    return DRAWN if third & CELLS & ~(own | foes) == 0 else PLAYING


@njit
def legal_moves(state, moves):
    own, foes, third, colour = state
    if third & FUSSY and colour != popcount(own | foes) % 2:
        raise ValueError("no game comes here")
    n = 0
    for cell in range(32 if status(state) == PLAYING else 0):
        if ((third & ~(own | foes)) >> cell) & 1:
            moves[n], n = cell, n + 1
    return n


@njit
def play(state, cell):
    own, foes, third, colour = state
    return foes, own | (1 << cell), third ^ (1 << cell) if third & UNMARKING else third, colour ^ 1


ROWS = Game(name="rows", status=status, legal_moves=legal_moves, play=play, actions=32, grid=SIX_WIDE)


def rows_game(grid=SIX_WIDE, twist=0, closed=0):
    game = replace(ROWS, grid=grid)
    game = replace(game, start=(0, 0, (game.cells & ~closed) | twist, 0))
    vars(game.linked)["rules"] = ROWS.linked.rules
    return game


RECTANGLE = {"same", "mirror", "flip", "half turn"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, RECTANGLE),
        ({"twist": RARE_DRAW}, {"same"}),
        ({"twist": COUNTING}, RECTANGLE),
        ({"twist": FUSSY}, RECTANGLE),
        ({"twist": UNMARKING}, RECTANGLE),
        ({"closed": 1}, {"same"}),
        ({"grid": [[None, 1, 2, 3, 4, None], *SIX_WIDE[1:]]}, {"same", "mirror"}),
        ({"grid": [list(range(14))]}, {"same", "mirror"}),
        ({"grid": [[bit] for bit in range(14)]}, {"same", "flip"}),
    ],
    ids=["plain", "rare exception", "counting", "raises", "marks", "wall", "holes", "row", "column"],
)
def test_only_true_symmetries_are_found(options, expected):
    assert found(rows_game(**options)) == expected


def test_hex_has_a_half_turn_and_transpositions_that_swap_the_colours(hex_):
    assert found(hex_) == {"same", "half turn", "transpose swap", "other transpose swap"}


def test_a_die_that_picks_a_row_turns_with_the_board(lucky):
    assert found(lucky) == RECTANGLE | {f"{name} swap" for name in RECTANGLE}


@pytest.mark.parametrize(
    ("game", "expected"),
    [(tictactoe, set(MAPS)), (connect_four, {"same", "mirror"}), (checkers, {"same", "same swap"})],
)
def test_well_known_games_have_their_well_known_symmetries(game, expected):
    assert found(game) == expected


def test_sides_that_begin_unequal_keep_their_own_weights():
    own, foes, _, _ = checkers.start
    assert found(replace(checkers, start=(own & (own - 1), foes, 0, 0))) == {"same"}


def test_a_board_and_only_its_true_images_have_the_same_features(hex_):
    boards = hex_.probe.boards
    alike = {n for n in {*MAPS, *SWAPPED} if have_the_same_features(hex_, boards, images(hex_, n, boards))}
    assert alike == found(hex_)


def test_marks_are_seen_and_turn_with_the_board():
    game = rows_game(twist=UNMARKING)
    boards = game.probe.boards
    assert have_the_same_features(game, boards, images(game, "mirror", boards, words=3))
    assert not have_the_same_features(game, boards, images(game, "mirror", boards))


def test_a_king_is_told_from_a_man_and_a_board_of_kings_fits():
    game = replace(checkers, name="mine")
    own, foes, _, _ = game.start
    X = bl.features_for(game, "windows").rows(
        np.array([[own, foes, 0, 0], [own, foes, own, 0], [own, foes, -1, 0]])
    )
    assert len(np.unique(X.toarray(), axis=0)) == 3
    assert X.indptr[3] - X.indptr[2] <= MAX_ACTIVE


def test_the_default_learns_hex_from_fewer_games_than_patterns(hex_):
    default, patterns = (bl.train(hex_, features=name, games=3072, monitor=[]) for name in (None, "patterns"))
    assert default.settings["features"] == "cells"
    assert bl.match(*(bl.player(run.value, search=2) for run in (default, patterns)), games=400).score > 0.6


@pytest.mark.parametrize(("folder", "features"), [("format-1/hex", "patterns"), ("format-2/hex", "windows")])
def test_a_stored_run_of_a_users_game_means_the_same_and_resumes(folder, features, hex_, tmp_path):
    run = shutil.copytree(FIXTURES / folder, tmp_path / "run")
    value = bl.load(run, game=hex_)
    assert value.features.name == features
    for line in (run / "values.txt").read_text().splitlines():
        expected, text = line.split(maxsplit=1)
        assert value(hex_.position(text)) == pytest.approx(float(expected))
    assert bl.train(hex_, out=run, resume=True, games=16).games == 16


@pytest.fixture(scope="module")
def nim(tmp_path_factory):
    return from_the_manual("nim.py", tmp_path_factory)


@pytest.mark.parametrize(("name", "features"), [("lucky", "patterns"), ("nim", "board")])
def test_the_strong_preset_learns_any_game_through_all_its_stages(name, features, request, monkeypatch):
    game, strong = request.getfixturevalue(name), RECIPES["strong"]
    monkeypatch.setitem(strong, "stages", [one | {"after": one["after"] // 300} for one in strong["stages"]])
    run = bl.train(game, preset="strong", features=None if game.layout else features, games=3072, monitor=[])
    assert run.settings["features"] == features
    assert any("search" in stage for stage in run.settings["stages"]) != bool(game.dice)
    learned, blank = (
        bl.match(bl.player(value, search=1), "random", games=4000).score
        for value in (run.value, bl.Value(run.value.features))
    )
    assert learned > blank + 0.02


def test_the_strong_preset_widens_the_network_of_a_packed_game_with_a_board(hex_):
    settings = bl.train(hex_, preset="strong", games=8, monitor=[]).settings
    assert (settings["features"], settings["channels"]) == ("cells", 32)


def test_the_strong_preset_takes_a_users_features(nim):
    def is_balanced(position):
        a, b, c, _ = position.state
        return a ^ b ^ c == 0

    run = bl.train(nim, preset="strong", features=bl.Features.of(nim, is_balanced), games=512, monitor=[])
    assert bl.match(bl.player(run.value, search=1), "random", games=400).score > 0.9
