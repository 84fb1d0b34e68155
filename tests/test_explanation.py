import functools
import json
import math
import random
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boardlearn as bl
from boardlearn.analysis.explanation import MAX_TERMS, explain
from boardlearn.value.catalogue import built_in_features
from boardlearn_envs import (
    GAMES,
    LOST,
    PLAYING,
    ConformanceError,
    Position,
    backgammon,
    check_game,
    checkers,
    connect_four,
    tictactoe,
)
from support import played, random_positions

FEATURES = [features for game in GAMES.values() for features in built_in_features(game)]
SVG = "{http://www.w3.org/2000/svg}"


def arbitrary_value(features):
    return bl.Value(features, np.random.default_rng(0).normal(size=len(features) + 1))


def unfinished_position(game, seed):
    return random.Random(seed).choice(list(random_positions(game, 1, seed))[:40])


def names(position, places):
    return {position.game.board.names(position.state[3])[place] for place in places}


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


def number(text):
    return {"win": math.inf, "loss": -math.inf}.get(text) or float(text.replace("−", "-"))


def black_pieces(position):
    return len(position.own if position.turn == "Black" else position.opposing)


@pytest.mark.parametrize(
    ("game", "who"),
    [
        *((checkers, f"handset@{search}") for search in ("greedy", 3, "20000nodes")),
        *((checkers, f"pretrained@{search}") for search in (1, 4, "20000nodes")),
        *((connect_four, f"handset@{search}") for search in (2, "20000nodes")),
        *((tictactoe, f"handset@{search}") for search in ("greedy", 4, "5ms")),
        (backgammon, "handset@greedy"),
    ],
    ids=str,
)
def test_every_sentence_agrees_with_the_numbers_beside_it(game, who):
    player, leading = bl.player(who, game=game), 0
    rounding = 0.25 if "pretrained" in who else 0.006  # a search rounds a network's weights
    for position in random.Random(0).sample(list(random_positions(game, 8)), 40):
        result = explain(player, position)
        _, value, table, reason, line = (part.strip() for part in str(result).rsplit("\n\n", 4))
        rows = [re.fullmatch(r" *(.+?)  +(\S+)[ █│]+", row).groups() for row in table.splitlines()[1:]]
        scores = [number(score) for _, score in rows]
        assert sorted(move for move, _ in rows) == sorted(map(str, position.legal_moves()))
        assert scores == sorted(scores, reverse=True)
        shown, side = re.match(r"Ṽ = (\S+) for (\w+)", value).groups()
        assert (number(shown), side) == (
            pytest.approx(player.value(position.before_roll), abs=0.006),
            position.turn,
        )

        reason = " ".join(reason.split())
        if len(rows) == 1:
            assert reason == f"{position.turn} has only one legal move: {rows[0][0]}."
        elif rows[0][1] == rows[1][1]:
            said = rf"{who} values the moves (.+) and (.+) alike, (?:at|as a) (\S+)\."
            assert re.fullmatch(said, reason).groups() == (rows[0][0], *rows[1])
        else:
            said = (
                rf"{who} values the move (.+) (?:at|as a) (\S+), and the next best, (.+), (?:at|as a) (\S+)\."
            )
            assert re.fullmatch(said, reason).groups() == (*rows[0], *rows[1])

        assert line.split() == " ".join(["Expected line:", *map(str, result.line)]).split()
        assert result.line[0].text == rows[0][0]
        end = functools.reduce(Position.play, result.line, position)
        reached = leaf(player.value, end) * (-1) ** len(result.line)
        leading += reached == pytest.approx(scores[0], abs=rounding) or bool(game.dice and end.outcome())
        if who.endswith(("nodes", "ms")) and end.outcome() is None:
            assert len(result.line) >= min(result.depth, 4)
            assert not any("x" in move.text for move in end.legal_moves())
    assert leading >= (15 if who.endswith(("nodes", "ms")) else 40)


def test_a_move_that_draws_by_repetition_is_worth_nothing_at_any_depth():
    position = played(checkers, "1-5 28-24 5-1 24-28 1-5 28-24 5-1", "B:WK28,K31,K32:BK1")
    assert values(explain("material@2", position))["24-28"] == 0
    behind = played(checkers, "28-24 1-5 24-28 5-1 28-24 1-5 24-28", "W:WK28,K31,K32:BK1")
    result = explain("material@1", behind)
    assert values(result)["5-1"] == 0
    assert result.moves[0].move.text == "5-1" or "by which 5-1 draws at once" in result.reason[0]


def test_a_window_is_named_by_the_boards_own_names_for_cells():
    value = arbitrary_value(bl.features_for(connect_four, "patterns"))
    names = [term.name for term in explain(bl.player(value, search=1), "44").terms]
    assert "rows from column 1, row 2" in names  # the two bottom rows


def test_a_users_feature_keeps_its_name_and_sees_only_boards_that_play_reaches():
    seen = set()

    def stones(position):
        seen.add(len(position.own) - len(position.opposing))
        return len(position.own)

    explain(bl.player(stones, game=tictactoe, search=2), "51")
    assert seen == {0}
    value = bl.Value(bl.Features.of(checkers, black_pieces), [0, 1])
    assert re.findall(r".*black_pieces", str(explain(value, "W:W22,32:B12,13"))) == ["  black_pieces"]


@pytest.mark.parametrize(
    ("end", "reason", "deciding"),
    [
        (tictactoe.position("1245837"), "X has three in a line.", {"1", "4", "7"}),
        (tictactoe.position("123546879"), "The board is full.", set()),
        (checkers.position("B:W5:B"), "Black has no pieces left.", set()),
        (checkers.position("B:W32:B28"), "Black has no legal move.", set()),
        (played(checkers, "1-5 32-28 5-1 28-32 " * 2, "B:WK32:BK1"), "has come up 3 times.", set()),
        (played(backgammon, "1/off", f"XGID=-A{'-' * 17}o------:0:0:1:21"), "a gammon.", set()),
    ],
)
def test_a_finished_game_has_a_result_and_its_reason_in_place_of_a_value(end, reason, deciding):
    result = explain("handset", end)
    assert (result.moves, result.line) == ([], [])
    assert end.summary() in str(result)
    assert str(result).endswith(reason)
    assert "Ṽ" not in str(result)
    assert names(end, end.ending().places) == deciding


@pytest.mark.parametrize(("game", "length", "word"), [(tictactoe, 3, "three"), (connect_four, 4, "four")])
def test_a_win_by_a_line_names_the_winner_and_every_cell_of_its_lines(game, length, word):
    rng, columns = random.Random(0), len(game.grid[0])
    for _ in range(60):
        end = game.position()
        while end.outcome() is None:
            end = end.play(rng.choice(end.legal_moves()))
        winner, rows = game.sides[1 - end.state[3]], [row.split() for row in end.diagram().splitlines()]
        own = {(r, c) for r, row in enumerate(rows) for c, symbol in enumerate(row) if symbol == winner[0]}
        directions = (0, 1), (1, 0), (1, 1), (1, -1)
        lines = [
            {(r + i * down, c + i * across) for i in range(length)}
            for r, c in own
            for down, across in directions
        ]
        cells = sorted({r * columns + c for line in lines if line <= own for r, c in line})
        assert end.ending() == (
            f"{winner} has {word} in a line." if cells else "The board is full.",
            tuple(cells),
        )


def centre_wins(state):
    return LOST if state[1] & 16 else PLAYING


def free_cells(state, moves):
    count = 0
    for cell in range(0 if state[1] & 16 else 9):
        moves[count] = cell
        count += not (state[0] | state[1]) >> cell & 1
    return count


@pytest.mark.parametrize("own_ending", [None, tictactoe.ending])
def test_a_game_that_gives_no_reason_for_its_end_gets_none(own_ending):
    game = replace(tictactoe, name="centre", status=centre_wins, legal_moves=free_cells, ending=own_ending)
    end = game.position("125")
    assert end.summary() == "X has won"
    assert end.ending() == ("", ())


def test_an_ending_of_the_wrong_form_is_named():
    with pytest.raises(ConformanceError, match=r"ending\(\) gave 'Over'"):
        check_game(replace(tictactoe, ending=lambda state, sides: "Over"))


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
