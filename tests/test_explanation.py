import json
import math
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boardlearn as bl
from boardlearn.analysis.endings import ending
from boardlearn.analysis.explanation import MAX_TERMS, explain
from boardlearn.analysis.places import places_of
from boardlearn.analysis.terms import places_of_terms
from boardlearn.value.catalogue import built_in_features
from boardlearn.value.models import Neural
from boardlearn_envs import GAMES, backgammon, checkers, connect_four, tictactoe
from boardlearn_envs.games.backgammon.board import counts
from support import played, random_positions

FEATURES = [features for game in GAMES.values() for features in built_in_features(game)]
SVG = "{http://www.w3.org/2000/svg}"


def arbitrary_value(features):
    return bl.Value(features, np.random.default_rng(0).normal(size=len(features) + 1))


def unfinished_position(game, seed):
    return random.Random(seed).choice(list(random_positions(game, 1, seed))[:40])


def arbitrary_network(features, hidden=4):
    weights = np.random.default_rng(0).normal(size=1 + (2 + len(features)) * hidden)
    return bl.Value(features, Neural(weights.astype(np.float32), hidden))


def names(position, places):
    return {places_of(position.game).names(position.state[3])[place] for place in places}


def leaf(value, position):
    outcome = position.outcome()
    return value(position) if outcome is None else outcome and outcome * math.inf


def plain_minimax(value, position, depth):
    moves = position.legal_moves()
    if not moves or (depth <= 0 and "x" not in moves[0].text):
        return leaf(value, position)
    return max(-plain_minimax(value, position.play(move), depth - 1) for move in moves)


def values(explanation):
    return {move.text: value for move, value in explanation.moves}


@pytest.mark.parametrize("features", FEATURES, ids=repr)
def test_the_terms_sum_to_the_value_also_when_the_small_ones_are_one_row(features):
    value = arbitrary_value(features)
    for seed in range(5):
        position = unfinished_position(features.game, seed)
        result = explain(bl.player(value, search="greedy"), position)
        assert sum(term.value for term in result.terms) == pytest.approx(value(position.before_roll))
        shown = [float(bar.text.replace("−", "-")) for bar in next(iter(result.charts().values()))]
        assert len(shown) <= MAX_TERMS
        assert sum(shown) == pytest.approx(result.value, abs=0.005 * MAX_TERMS)


def test_each_term_is_a_weight_times_a_count():
    value = bl.Value(bl.features_for(checkers, "six"), [7, 10, -10, 3, -4, -1, 2])
    result = explain(value, "B:W18,K30,32:B14,K1")
    assert [term.value for term in result.terms] == [7, 20, -30, 3, -4, -1, 2]
    assert result.terms[2] == ("opposing pieces", -30, "−10 × 3")


@settings(max_examples=15)
@given(st.sampled_from([checkers, connect_four, tictactoe]), st.integers(), st.integers(1, 2))
def test_every_move_has_its_minimax_value_and_the_line_leads_to_the_best(game, seed, depth):
    value, position = arbitrary_value(bl.features_for(game)), unfinished_position(game, seed)
    result = explain(bl.player(value, search=depth), position)
    truth = {m.text: -plain_minimax(value, position.play(m), depth - 1) for m in position.legal_moves()}
    assert values(result) == pytest.approx(truth)
    for move in result.line:
        position = position.play(move)
    assert leaf(value, position) * (-1) ** len(result.line) == pytest.approx(max(truth.values()))


def test_greedy_values_a_move_by_the_next_board_even_where_a_capture_is_due():
    position, player = checkers.position("B:W23,32:B1,14"), bl.player("handset@greedy")
    truth = {move.text: -player.value(position.play(move)) for move in position.legal_moves()}
    assert values(explain(player, position)) == truth


@pytest.mark.parametrize("search", ["4", "20000nodes", "50ms"])
def test_a_win_or_a_loss_is_never_a_number(search):
    result = explain(f"handset@{search}", tictactoe.position("1425"))
    moves = {move["move"]: (move["value"], move["result"]) for move in result.as_dict()["moves"]}
    assert (moves["3"], moves["7"]) == ((None, "win"), (None, "loss"))
    assert [move.text for move in result.line] == ["3"]
    assert "win" in str(result)


@pytest.mark.parametrize("search", ["20000nodes", "50ms"])
def test_a_search_on_a_budget_looks_past_a_forced_reply(search):
    result = explain(f"material@{search}", "B:W23,32:B1,14")
    assert values(result)["14-18"] <= -100 < values(result)[result.line[0].text]


@pytest.mark.parametrize("seed", range(4))
def test_a_budget_values_every_move_at_the_one_depth_that_it_states(seed):
    """So few nodes reach only depths at which the engine, like plain minimax, prunes nothing that matters."""
    value, position = arbitrary_value(bl.features_for(connect_four)), connect_four.position("4453"[:seed])
    result = explain(bl.player(value, search="60nodes"), position)
    moves = position.legal_moves()
    truth = {m.text: -plain_minimax(value, position.play(m), result.depth - 1) for m in moves}
    assert result.depth == 2
    assert values(result) == pytest.approx(truth, abs=0.001)
    assert len(result.line) == 2


def test_a_play_of_the_dice_is_valued_by_the_best_reply_to_each_roll():
    value, position = bl.player("handset", game=backgammon).value, backgammon.position().roll("65")

    def mean(after):
        rolled = ((after.roll(dice), chance) for dice, chance in after.chances().items())
        return sum(chance * max(-value(p.play(m)) for m in p.legal_moves()) for p, chance in rolled)

    truth = {move.text: -mean(position.play(move)) for move in position.legal_moves()}
    assert values(explain("handset@2", position)) == pytest.approx(truth)
    assert "depend on the dice" in str(explain("handset", backgammon.position()))


def lead(position):
    return len(position.own) ** 2 - sum(position.opposing)


@pytest.mark.parametrize("model", ["line", "network", "python"])
@pytest.mark.parametrize("turn", "BW")
def test_a_piece_is_worth_what_its_side_would_lose_without_it(model, turn):
    make = arbitrary_network if model == "network" else arbitrary_value
    value = lead if model == "python" else make(bl.features_for(checkers, "six"))
    fen, sides = f"{turn}:W18,K24,27:B9,11,K16", {"Black": ("9", "11", "K16"), "White": ("18", "K24", "27")}
    position, truth = checkers.position(fen), {}
    for side, pieces in sides.items():
        for piece in pieces:
            fewer = checkers.position(fen.replace(f"{piece},", "").replace(f",{piece}", ""))
            loss = value(position) - value(fewer)
            truth[side, piece.strip("K")] = loss if side == position.turn else -loss
    result = explain(bl.player(value, search="greedy"), position)
    assert {(p.side, p.square): p.worth for p in result.pieces} == pytest.approx(truth, abs=1e-4)
    assert sum(term.value for term in result.terms) == pytest.approx(value(position))


def test_a_checker_is_worth_what_its_side_would_lose_if_it_were_hit():
    def pips(position):
        return sum(place * n for place, n in enumerate(counts(position.state)[0]))

    result = explain(bl.player(lambda b: -pips(b), game=backgammon, search="greedy"), "4HPwATDgc/ABMA 31")
    worths = {piece.square: piece.worth for piece in result.pieces if piece.side == "White"}
    assert worths == {f"point {point}": 25 - point for point in (6, 8, 13, 24)}


def test_a_function_that_fails_on_a_board_with_a_piece_missing_is_still_explained():
    player = bl.player(lambda b: 1 / (len(b.own) + len(b.opposing) - 23), search="greedy")
    result = explain(player)
    assert (len(result.moves), result.pieces) == (7, [])


def test_the_reason_names_the_piece_that_the_next_best_move_loses():
    assert "so either would do" in explain("material@2").reason[0]
    reason = " ".join(explain("material@2", "B:W22,32:B12,13").reason)
    assert "values the move 12-16 at 0.00, and the next best, 13-17, at −100.00" in reason
    assert "Black has 2 men. After 13-17, Black has 1 man." in reason
    assert "12-16 gains +100.00 from Black's pieces." in reason


@pytest.mark.parametrize(
    ("player", "moves", "reason"),
    [
        ("handset@4", "1425", "Playing 3 wins the game for X at once."),
        ("handset@2", "152", "Looking 2 plies ahead, O sees that it must play 3"),
        ("handset@100000nodes", "1", "Looking ahead to the end of the game, O sees that it must play 5"),
    ],
)
def test_the_reason_looks_no_further_than_the_game_lasts(player, moves, reason):
    assert explain(player, tictactoe.position(moves)).reason[0].startswith(reason)


def test_a_term_lights_the_pieces_that_it_counts_or_its_window():
    position = checkers.position("W:W18,K30,32:B14,K1")
    lit = places_of_terms(bl.features_for(checkers, "six"), position)
    assert (names(position, lit["own kings"]), names(position, lit["opposing pieces"])) == (
        {"30"},
        {"1", "14"},
    )
    corner = [1, 2, 5, 6, 9, 10, 13, 14]
    for board, squares in (checkers.position(), corner), (position, [33 - square for square in corner]):
        lit = places_of_terms(bl.features_for(checkers, "patterns"), board)
        assert names(board, lit["men early, near right"]) == set(map(str, squares))


@pytest.mark.parametrize(
    ("end", "reason", "deciding"),
    [
        (tictactoe.position("1245837"), "X has 3 in a line.", {"1", "4", "7"}),
        (tictactoe.position("123546879"), "No move is left, and neither side has won.", set()),
        (checkers.position("B:W5:B"), "Black has no pieces left.", set()),
        (checkers.position("B:W32:B28"), "Black has no legal move.", set()),
        (played(checkers, "1-5 32-28 5-1 28-32 " * 2, "B:WK32:BK1"), "has come up 3 times.", set()),
        (played(backgammon, "1/off", f"XGID=-A{'-' * 17}o------:0:0:1:21"), "a gammon.", {"White's tray"}),
    ],
)
def test_a_finished_game_has_a_result_and_its_reason_in_place_of_a_value(end, reason, deciding):
    result = explain("handset", end)
    assert (result.moves, result.line) == ([], [])
    assert end.summary() in str(result)
    assert str(result).endswith(reason)
    assert "Ṽ" not in str(result)
    assert names(end, ending(end).places) == deciding


def test_names_stay_text_in_a_notebook():
    player = bl.player("handset")
    player.name = "<script>&"
    page = ElementTree.fromstring(f"<p>{explain(player)._repr_html_()}</p>")
    assert "<script>&" in "".join(page.itertext())


@pytest.mark.parametrize(
    ("position", "pieces"),
    [(checkers.position(), 24), (tictactoe.position("159"), 3), (connect_four.position("4453"), 4)],
)
def test_a_position_draws_each_of_its_pieces(position, pieces):
    assert len(ElementTree.fromstring(position._repr_svg_()).findall(".//*[@data-cell]")) == pieces


def test_squares_are_numbered_as_moves_name_them():
    drawing = ElementTree.fromstring(checkers.position("W:W22:B7")._repr_svg_())
    labels = {
        group.get("transform"): group.findtext(f"{SVG}text")
        for group in drawing
        if group.findtext(f"{SVG}text")
    }
    pieces = drawing.findall(".//*[@data-cell]/..")
    assert [labels[piece.get("transform")] for piece in pieces] == ["22", "7"]


def test_the_command_reports_what_the_library_does(cli):
    arguments = "explain", "handset@2", "--game", "connect-four", "--position", "4453"
    result = explain("handset@2", connect_four.position("4453"))
    assert cli.output(*arguments) == f"{result}\n"
    assert cli.report(*arguments) == json.loads(json.dumps(result.as_dict()))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["random"], "random has no Ṽ"), (["handset", "--position", "B:W99:B1"], "'99' is not a square")],
)
def test_the_command_names_a_mistake(cli, arguments, cause):
    assert cause in cli.refusal("explain", *arguments)
