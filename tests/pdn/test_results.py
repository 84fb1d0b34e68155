"""A final board outranks the result that a file gives, and shows which way round the file writes results."""

import re

import pytest

from boardlearn.pdn import RecordedGames, read_games

TAKES_THE_LAST_MAN = '[FEN "B:W18,22:B10"]\n1. 10-14 18x9 0-1\n\n'
BLOCKS_THE_LAST_MAN = '[FEN "B:W5:B2,K6"]\n1. 6-1 1-0\n\n'
RESIGNED = "1. 11-15 22-18 2. 15x22 1-0\n\n"  # Black is a man ahead
DRAWN = "1. 9-13 22-18 1/2-1/2\n\n"
GAMES = 2 * TAKES_THE_LAST_MAN + BLOCKS_THE_LAST_MAN + RESIGNED + DRAWN


def white_first(text):
    return re.sub(r" (1-0|0-1)\n", lambda found: f" {found[1][::-1]}\n", text)


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "g.pdn").write_text(text)
        return tmp_path / "g.pdn"

    return save


@pytest.mark.parametrize(
    ("written", "overruled"), [("0-1", False), ("*", False), ("1-0", True), ("1/2-1/2", True)]
)
def test_a_side_with_no_move_has_lost_whatever_the_file_says(save, written, overruled):
    (game,) = read_games(save(TAKES_THE_LAST_MAN.replace(" 0-1", f" {written}")))
    assert (game.score, game.result, game.overruled) == ("0-1", game.end.outcome(), overruled)


def test_replay_reports_an_overruled_game_and_goes_on(cli, save):
    path = save(RESIGNED + white_first(BLOCKS_THE_LAST_MAN) + DRAWN)
    report = cli.report("replay", path)
    assert (report["legal"], report["results"]["1-0"], report["order"]) == (3, 2, None)
    assert [(game["game"], game["line"]) for game in report["overruled"]] == [(2, 3)]
    assert "game 2, line 3: Its result says that it was won by White" in cli.output("replay", path)


@pytest.mark.parametrize("options", [(), ("--results", "white-first")])
def test_replay_counts_a_white_first_file_as_the_usual_one(cli, save, options):
    report = cli.report("replay", save(white_first(GAMES)), *options)
    assert (report["results"], report["order"]) == ({"1-0": 2, "1/2-1/2": 1, "0-1": 2, "*": 0}, "white-first")


def test_a_white_first_file_teaches_what_the_usual_one_does(save):
    digest, path = RecordedGames(save(GAMES)).digest, save(white_first(GAMES))
    with pytest.warns(UserWarning, match="1-0 is read as a win for White"):
        assert RecordedGames(path).digest == digest
    assert RecordedGames(path, results="white-first").digest == digest
    assert RecordedGames(path, results="black-first").digest != digest


@pytest.mark.parametrize(
    "text",
    [GAMES + white_first(GAMES), white_first(TAKES_THE_LAST_MAN + RESIGNED), white_first(10 * RESIGNED)],
    ids=["two files joined", "one board", "every winner is behind"],
)
def test_training_stops_where_the_order_is_in_doubt(save, text):
    with pytest.raises(ValueError, match=r"unclear who has won.*white-first"):
        RecordedGames(save(text))
    assert len(RecordedGames(save(text), results="white-first")) == text.count("\n\n")


def test_one_slip_does_not_turn_a_file_round(save):
    digest = RecordedGames(save(4 * GAMES + TAKES_THE_LAST_MAN)).digest
    assert RecordedGames(save(4 * GAMES + white_first(TAKES_THE_LAST_MAN))).digest == digest


def test_an_unknown_order_is_refused(save):
    with pytest.raises(ValueError, match="not 'white'"):
        RecordedGames(save(GAMES), results="white")
