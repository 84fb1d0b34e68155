"""The board that is found in a user's game: what it shows, and which clicks make its moves."""

import random

import pytest
from easyAI import Human_Player
from easyAI.games.Hexapawn import Hexapawn
from easyAI.games.ThreeMusketeers import ThreeMusketeers

import styles
from boardlearn.analysis.boards import board_of
from boardlearn.web.views import view
from boardlearn_envs import Game
from browsing import Chomp, Heaps
from support import CLASSES, played, random_positions


class KalahOnABoard(CLASSES["Kalah"]):
    pits = property(lambda self: self.board, lambda self, pits: setattr(self, "board", pits))


def shown(position, side=None):
    return view(position, position.state[-1] if side is None else side, ())


def clicks(position):
    """For each move, the names of the places that are clicked for it."""
    seen = shown(position)
    return {
        move: " ".join(seen["names"][place] for place in (way["source"], way["target"]) if place is not None)
        for way in seen["routes"]
        for move in way["moves"]
    }


def contents(position):
    seen = shown(position)
    return {seen["names"][place]: (one["colour"], one["kind"]) for place, one in seen["stacks"].items()}


@pytest.mark.parametrize(
    "rules",
    [styles.DictAndLog, styles.SetsAndFree, styles.ListOfStones, styles.Linked, styles.ForAima()],
    ids=lambda rules: getattr(rules, "__name__", "aima"),
)
def test_a_board_is_drawn_wherever_it_is_kept_and_its_cells_are_named_as_the_moves_name_them(rules):
    position = played(Game.of(rules), "1,4 5,0")
    assert contents(position) == {"1,4": (0, "piece"), "5,0": (1, "piece")}
    assert clicks(position) == {move.text: move.text for move in position.legal_moves()}
    assert [shown(position)["names"][target] for _, target, _ in shown(position)["last"]] == ["5,0"]


def test_a_flat_string_is_no_board_of_hexagons_but_hex_is():
    skews = [board_of(Game.of(one)).skew for one in (styles.Linked, "openspiel:hex(board_size=5)")]
    assert skews == [0, 0.5]


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("hex(board_size=5)", "", {"c2": "c2"}),
        ("breakthrough", "", {"b7c6": "b7 c6"}),
        ("othello", "d3", {"c5": "c5"}),
        ("tic_tac_toe", "", {"x(0,2)": "0,2"}),
        ("connect_four", "x0", {"o0": "column 1, row 2"}),
        ("pentago", "", {"a1s": "a1", "a1t": "a1"}),
        ("chess", "", {"Nf3": "g1 f3", "e4": "e2 e4"}),
    ],
)
def test_openspiels_moves_are_made_on_the_cells_that_they_name(name, line, expected):
    position = played(Game.of(f"openspiel:{name}"), line)
    assert clicks(position).items() >= expected.items()
    assert clicks(position).keys() == {move.text for move in position.legal_moves()}


def test_kinds_of_piece_are_told_apart_and_the_winning_stone_is_drawn():
    chess = contents(Game.of("openspiel:chess").position())
    assert [chess[square] for square in ("g1", "e8", "a2")] == [(1, "piece N"), (0, "piece K"), (1, "piece")]
    end = played(Game.of("openspiel:hex(board_size=5)"), "a1 b1 a2 b2 a3 b3 a4 b4 a5")
    assert (end.outcome(), contents(end)["a5"][0]) == (-1, 0)


@pytest.mark.parametrize("kalah", [CLASSES["Kalah"], KalahOnABoard])
def test_seeds_are_counts_and_a_pit_is_clicked_in_ones_own_row_at_the_bottom(kalah):
    game = Game.of(kalah)
    for position in random_positions(game, 5):
        seen, pits, side = shown(position), position.unwrapped.pits, position.state[-1]
        assert [(one["colour"], one["kind"]) for one in seen["stacks"].values()] == [
            (None, str(seeds)) for row in pits for seeds in row
        ]
        assert {way["moves"][0]: way["target"] for way in seen["routes"]} == {
            move.text: 7 * side + move.value for move in position.legal_moves()
        }
        assert seen["flipped"] == (side == 0)


def test_what_both_sides_make_is_nobodys():
    position = Game.of(Chomp).position().play((1, 2))
    assert (contents(position)["1,2"], contents(position)["0,0"]) == ((None, "0"), (None, "1"))
    assert position.own == position.opposing == set()
    assert clicks(position)["1,1"] == "1,1"
    musketeers = Game.of(ThreeMusketeers([Human_Player(), Human_Player()])).position()
    after = musketeers.play(random.Random(0).choice(musketeers.legal_moves()))
    assert sorted(colour for colour, _ in contents(after).values()) == [0] * 3 + [1] * 21


def test_moves_on_one_cell_are_offered_together():
    assert [way["moves"] for way in shown(Game.of(Heaps).position())["routes"]] == [
        ["0,1"],
        ["1,1", "1,2"],
        ["2,1", "2,2"],
    ]


@pytest.mark.parametrize(
    "rules", [CLASSES["Breakthrough"], "openspiel:breakthrough", Hexapawn([Human_Player(), Human_Player()])]
)
def test_each_side_sees_its_own_pieces_at_the_bottom(rules):
    start = Game.of(rules).position()
    for side in 0, 1:
        seen = shown(start, side)
        bottom_left = 0 if seen["flipped"] else len(seen["names"]) - 1
        assert seen["stacks"][bottom_left]["colour"] == side


@pytest.mark.parametrize("rules", [CLASSES["Othello"], CLASSES["Hex"], "openspiel:clobber"])
def test_a_board_with_no_direction_is_never_turned(rules):
    assert board_of(Game.of(rules)).top_side is None


@pytest.mark.parametrize("rules", [CLASSES["Pig"], "openspiel:dots_and_boxes", "openspiel:nim"])
def test_numbers_that_are_no_board_stay_text(rules):
    start = Game.of(rules).position()
    assert shown(start)["board"].startswith("<pre>")
    assert shown(start)["buttons"] == [move.text for move in start.legal_moves()]
