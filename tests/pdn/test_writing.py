import re
from dataclasses import replace

import draughts
import numpy as np
import pytest
from draughts.PDN import PDNReader
from hypothesis import given, settings
from hypothesis import strategies as st

import boardlearn as bl
from boardlearn.pdn import read_games, write_game, write_match
from boardlearn_envs import checkers, tictactoe

STARTS = [None, "W:W21-32:B1-10,12,15", "B:W6,7,8,14,15,16,22,23,24:BK1,K3,K26,K28"]
NAMES = st.text(st.sampled_from('"\\[]{}%_ é') | st.characters(categories=["L", "N", "P", "S"]))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("pdn") / "games.pdn"

    def read(text):
        path.write_text(text, encoding="utf-8")
        return list(read_games(path))

    return read


def played(start, choices):
    position = checkers.position(start)
    for choice in choices:
        if moves := position.legal_moves():
            position = position.play(moves[choice % len(moves)])
    return position


def match_traces(**options):
    batches = []
    match = bl.match(
        "material@2", "random", games=4, workers=1, watch=lambda traces, _: batches.append(traces), **options
    )
    return match, bl.Traces.join(batches)


def peer_board(game):
    board = draughts.Board(game.variant, game.tags.get("FEN", "startpos"))
    for move in game.moves:
        board.push(draughts.Move(board, pdn_move=move))
    return board


@settings(max_examples=60)
@given(st.sampled_from(STARTS), st.binary(min_size=0, max_size=150), NAMES, st.sampled_from([None, -1, 0, 1]))
def test_a_written_game_reads_back(read, start, choices, name, result):
    end = played(start, choices)
    first, second = read(write_game(end, {"Black": name}, result) * 2)
    assert (first.end.origin, first.end.moves, second.tags["Black"]) == (end.origin, end.moves, name)
    assert first.result == (end.outcome() if result is None else result)


def test_a_name_cannot_add_a_tag_or_a_game(read):
    text = write_game(played(None, [0, 0]), {"White": 'x"]\r\n[Result "1-0"]\n1-0\\', "fen": "W:W5:B1"})
    (game,) = read(text)
    assert game.tags == {"White": 'x"]  [Result "1-0"] 1-0\\', "Result": "*", "GameType": "21"}
    assert [peer.tags["Result"] for peer in PDNReader(pdn_text=text).games] == ["*"]


def test_pydraughts_replays_a_match_to_the_same_boards():
    _, traces = match_traces()
    games = PDNReader(pdn_text=write_match(traces, "material", "random", 0)).games
    assert [checkers.position(peer_board(game).fen) for game in games] == list(
        map(traces.position, traces.ends)
    )


@pytest.mark.parametrize("start", STARTS[:2])
def test_pydraughts_replays_a_game(start):
    end = played(start, range(25))
    (game,) = PDNReader(pdn_text=write_game(end, {})).games
    assert checkers.position(peer_board(game).fen) == end


@pytest.mark.parametrize("opening_plies", [0, 3, 12])
def test_a_match_credits_each_win_to_its_player(read, opening_plies):
    match, traces = match_traces(opening_plies=opening_plies)
    games = read(write_match(traces, "material", "random", 0))
    winners = [game.tags.get({"1-0": "Black", "0-1": "White"}.get(game.score)) for game in games]
    assert winners.count("material") == match.wins > 0
    assert [game.result for game in games] == [game.end.outcome() for game in games]


def test_a_later_batch_goes_on_with_the_rounds_and_colours():
    text = write_match(match_traces()[1], "one", "two", 7)
    assert re.findall(r'Round "(\d+)"\]\n\[Black "(\w+)', text)[:2] == [("8", "two"), ("9", "one")]


def test_a_match_game_that_was_cut_short_is_a_draw(read):
    traces = replace(match_traces()[1], results=np.full(4, np.nan))
    assert [game.stated for game in read(write_match(traces, "one", "two", 0))] == ["1/2-1/2"] * 4


@pytest.mark.parametrize(
    ("game", "tags", "result", "cause"),
    [
        (tictactoe, {}, None, "not tictactoe"),
        (checkers, {"a]": ""}, None, "name"),
        (checkers, {}, 2, "not 2"),
    ],
)
def test_what_pdn_cannot_hold_is_refused(game, tags, result, cause):
    with pytest.raises(ValueError, match=cause):
        write_game(game.position(), tags, result)
