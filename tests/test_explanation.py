import json
import math
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boardlearn as bl
from boardlearn.analysis.explanation import MAX_TERMS, explain
from boardlearn.value.catalogue import built_in_features
from boardlearn_envs import GAMES, checkers, connect_four, tictactoe

FEATURES = [features for game in GAMES.values() for features in built_in_features(game)]
SVG = "{http://www.w3.org/2000/svg}"


def arbitrary_value(features):
    return bl.Value(features, np.random.default_rng(0).normal(size=len(features) + 1))


def unfinished_position(game, seed):
    rng, position = random.Random(seed), game.position()
    for _ in range(rng.randrange(40)):
        after = position.play(rng.choice(position.legal_moves()))
        position = after if after.outcome() is None else position
    return position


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
        assert sum(term.value for term in result.terms) == pytest.approx(value(position))
        shown = [float(bar.text.replace("−", "-")) for bar in next(iter(result.charts().values()))]
        assert len(shown) <= MAX_TERMS
        assert sum(shown) == pytest.approx(value(position), abs=0.005 * MAX_TERMS)


def test_each_term_is_a_weight_times_a_count():
    value = bl.Value(bl.features_for(checkers, "six"), [7, 10, -10, 3, -4, -1, 2])
    result = explain(value, "B:W18,K30,32:B14,K1")
    assert [term.value for term in result.terms] == [7, 20, -30, 3, -4, -1, 2]
    assert result.terms[2] == ("opposing pieces", -30, "−10 × 3")


@settings(max_examples=15)
@given(st.sampled_from(list(GAMES.values())), st.integers(), st.integers(1, 2))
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


def test_a_finished_game_names_its_winner_and_has_no_moves():
    result = explain("handset", connect_four.position("1212121"))
    assert (result.moves, result.line) == ([], [])
    assert "Red has won" in str(result)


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
