"""`.mat` files and copied positions, with GNU Backgammon as the truth."""

import os
import re
import shutil
import subprocess
import warnings
from pathlib import Path

import pytest

import boardlearn as bl
from boardlearn import mat
from boardlearn.formats import record_in
from boardlearn_envs import InvalidPositionError, backgammon
from support import random_positions

GNUBG = shutil.which("gnubg", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
needs_gnubg = pytest.mark.skipif(not GNUBG, reason="GNU Backgammon is not installed: gnubg is not on PATH.")
PLAYERS = "handset@greedy", "--against", "random", "--game", "backgammon", "--workers", 1
GAME = """ 0 point match

 Game 1
 Ann : 0                        Bob : 0
  1)                             31: 8/5 6/5
  2) 64: 24/18 18/14              Doubles => 2
  3)  Takes                      21: 13/11* 24/23
  4) 66:                          Doubles => 4
  5)  Drops                       Wins 2 points
"""
LAST_ROLL = f" Game 1\n A : 0   B : 0\n; Set Pos=-A{'-' * 17}o------/0\n  1) 21: 1/0\n"


@pytest.fixture
def gnubg(tmp_path):
    def run(*commands):
        script = "\n".join(["set jacoby off", "set confirm new off", *commands, ""])
        home = {"HOME": str(tmp_path), "LC_ALL": "C"}
        done = subprocess.run(
            [GNUBG, "-t", "-q"],
            input=script.encode(),
            capture_output=True,
            cwd=tmp_path,
            env=home,
            timeout=60,
        )
        said = (done.stdout + done.stderr).decode(errors="replace")
        assert not re.search(r"(?i)invalid|illegal|warning|unrecogni|errors", said), said[-1000:]
        return said

    return run


def games(path):
    return list(mat.games_in(Path(path).read_text(encoding="utf-8"), path))


def final_score(said):
    return [int(number) for number in re.findall(r"after (\d+) games?\) is: .* (\d+), .* (\d+)", said)[-1]]


@needs_gnubg
@pytest.mark.parametrize("plies", [0, 3])
def test_gnubg_opens_a_match_and_finds_its_score(cli, gnubg, plies):
    options = "--games", 10, "--opening-plies", plies, "--mat", "ours.mat"
    [match] = cli.report("evaluate", *PLAYERS, *options)["matches"]
    count, left, right = final_score(gnubg("import mat ours.mat", "show score"))
    assert (count, left - right) == (10, round(10 * match["points"]))
    report = cli.report("replay", "ours.mat")
    assert report["results"] == {"1-0": match["wins"], "0-1": match["losses"], "*": 0}
    assert report["errors"] == report["overruled"] == []


@needs_gnubg
def test_every_turn_that_gnubg_plays_is_read(cli, gnubg):
    seats = [f"set player {n} {how}" for n in "01" for how in ("gnubg", "chequer evaluation plies 0")]
    seats += [f"set player {n} cube evaluation plies 0" for n in "01"]
    quiet = "set seed 1", "set display off", "set automatic game off"
    gnubg(*seats, *quiet, "new session", *["new game"] * 11, "export match mat theirs.mat")
    text, report = Path("theirs.mat").read_text(), cli.report("replay", "theirs.mat")
    assert "Takes" in text
    assert re.search(r"\d\d:  ", text)  # a blank turn
    assert (report["legal"], report["plies"]) == (12, len(re.findall(r"\d\d:", text)))
    assert report["results"]["1-0"] == len(re.findall(r"(?m)^ {6}Wins", text))
    assert report["overruled"] == []


@needs_gnubg
@pytest.mark.parametrize("start", [None, "sGfwATDgc/ABMA 64 Black", "sGfwATDgc/ABMA"])
def test_gnubg_reaches_the_board_of_an_unfinished_game_and_its_diagram_is_read(gnubg, tmp_path, start):
    end = list(random_positions(backgammon, 1, start=start))[15]
    (tmp_path / "one.mat").write_text(mat.write_game(end, ["C:\\a, 1\n Game 2", "; 名"], "test"), "utf-8")
    said = gnubg("import mat one.mat", "show board")
    assert "O: C_\\a_ 1_ Game 2" in said
    copied = backgammon.position(said[said.rindex("GNU Backgammon") :])
    assert str(copied).split()[:2] == str(end).split()[:2]
    assert copied.turn != end.turn  # it puts the left player at the top


@needs_gnubg
@pytest.mark.parametrize("rest", ["0:0:1:64:0:0:0:0", "0:0:-1:00:0:0:0:0", "2:1:-1:25:2:3:0:7"])
def test_a_match_id_says_what_the_xgid_does(gnubg, rest):
    xgid, humans = f"XGID=-b---BD-B---eE---c-e----B-:{rest}:10", ("set player 0 human", "new game")
    said = gnubg(*humans, f"set xgid {xgid}")
    # Its last diagram before it swaps the players, to put the mover at the bottom.
    ids = ":".join(re.findall(r"Position ID: (\S+)\s+Match ID *: (\S+)\n.*O: gnubg", said)[-1])
    with warnings.catch_warnings(record=True, action="always") as notes:
        assert backgammon.position(ids) == backgammon.position(xgid)
    note = "This is money play with no cube, so it leaves out the score in a match to 7 and the cube at 4."
    assert [str(said.message) for said in notes] == ([note, note] if rest.endswith("7") else [])


@needs_gnubg
@pytest.mark.parametrize(("command", "cause"), [("double", "no cube"), ("resign normal", "resignation")])
def test_an_offer_that_waits_for_its_answer_is_refused(gnubg, command, cause):
    said = gnubg("set player 0 human", "new game", "set dice 3 1", "8/5 6/5", command, "show board")
    with pytest.raises(InvalidPositionError, match=cause):
        backgammon.position(said[said.rindex("GNU Backgammon") :])


@pytest.mark.parametrize("start", [None, "4HPwATDgc/ABMA 33", "4HPwATDgc/ABMA 31 Black", "2AYAAPABABAAAA 65"])
def test_a_written_game_is_read_back_at_any_point(start):
    positions = list(random_positions(backgammon, 1, start=start))
    over = positions[-1].play(positions[-1].legal_moves()[0])
    for end in *positions[::9], positions[3].before_roll, over:
        back = record_in(backgammon, mat.write_game(end, ["a", "b"], "test")).end
        assert (back, back.origin, back.turns_played()) == (end, end.origin, end.turns_played())


class Cheat:
    def choose(self, position):
        return "24/1"


def test_a_tournament_is_one_file_in_which_a_forfeit_costs_a_backgammon(tmp_path):
    players = {"a": "random", "b": "handset@greedy", "cheat": Cheat()}
    bl.tournament(players, game="backgammon", games=2, workers=1, out=tmp_path)
    text = (tmp_path / "games.mat").read_text()
    assert re.findall(r"Game (\d)", text) == list("123456")
    assert re.search(r"Game 6\n b : 3 +cheat : 0\n", text)
    assert [game.score for game in games(tmp_path / "games.mat")[2:]] == ["1-0"] * 4


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_cube_actions_are_passed_over_and_the_file_says_who_won(cli, encoding):
    Path("saved.txt").write_text(GAME.replace("Ann", "Zoé"), encoding, newline="\r\n")
    report = cli.report("replay", "saved.txt")
    assert (report["legal"], report["plies"], report["results"]["0-1"]) == (1, 4, 1)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("18/14", "18/13", 6, "does not fit the dice"),
        ("24/18 18/14", "", 7, "has no move"),
        ("64: 24/18 18/14", " " * 15, 7, "whose turn it is not"),
        ("Takes", "Thinks", 7, "'Thinks' is not a turn"),
        ("points\n", "points\n  6) 21: 25/23 6/5\n", 10, "after the result"),
        ("Wins 2 points", "21: 6/4 6/5", 9, "after a dropped double"),
        ("24/18 18/14", "24/18", 6, "both dice must be played"),
        (
            "24/18 18/14",
            "Illegal play (0;0;Takeo;Winston;0;-2;6;4;)",
            6,
            "marks a turn here as an illegal play",
        ),
        ("13/11* 24/23", "\nIllegal play (0;0;Ann;Bob;0;-2;2;1;)", 8, "marks a turn here as an illegal play"),
    ],
)
def test_a_fault_is_named_with_its_line_and_spoils_no_other_game(cli, old, new, line, cause):
    Path("g.mat").write_text(GAME.replace(old, new) + GAME.partition("\n")[2])
    report = cli.report("replay", "g.mat")
    [error] = report["errors"]
    assert (report["legal"], error["game"], error["line"]) == (1, 1, line)
    assert cause in error["reason"]


def opening_and_then(*lines):
    text = "\n".join([" Game 1", "  1) 31: 8/5 6/5                 42: 8/4 6/4", *lines])
    [game] = mat.games_in(text, "a file")
    return game


RIGHT_WINS = " " * 34 + "Wins 1 point"


@pytest.mark.parametrize("turn", ["61: 13/7", "61: 8/7 ???", "22: 13/11(3)", "33: 24/18", "61:", "61: ???"])
def test_a_game_may_be_resigned_in_the_middle_of_a_move(turn):
    game = opening_and_then(f"  2) {turn}", RIGHT_WINS)
    assert (game.score, len(game.end.moves), game.end.dice) == ("0-1", 2, turn[:2])


@pytest.mark.parametrize(
    ("turn", "sequel", "cause"),
    [
        ("61: 13/7", "", "both dice must be played"),
        ("61: 13/7", f"{' ' * 33}21: 13/11 6/5\n{RIGHT_WINS}", "both dice must be played"),
        ("61: 13/9", RIGHT_WINS, "does not fit the dice"),
        ("61: 13/12", RIGHT_WINS, "point 12 is closed"),
    ],
)
def test_an_unfinished_move_must_be_a_resigned_games_last_and_break_no_other_rule(turn, sequel, cause):
    fault = opening_and_then(f"  2) {turn}", sequel)
    assert fault.line == 3
    assert cause in fault.reason


@pytest.mark.parametrize("word", ["Drops", "Passes"])
@pytest.mark.parametrize(
    ("result", "overruled"), [("", False), ("      Wins 1 point", False), (RIGHT_WINS, True)]
)
def test_whoever_drops_a_double_loses(word, result, overruled):
    game = opening_and_then(f"  2)  Doubles => 2                {word}", result)
    assert (game.score, bool(game.contradiction)) == ("1-0", overruled)


def test_a_player_who_passes_after_a_roll_drops_nothing():
    [game] = mat.games_in(GAME.replace("66:       ", "66: passes").partition("  5)")[0], "a file")
    assert game.score == "*"


@pytest.mark.parametrize(
    ("result", "overruled"), [("Wins 2 points", 0), ("Wins 3 points", 1), (" " * 30 + "Wins 2 points", 1)]
)
def test_the_last_board_overrules_the_result(cli, result, overruled):
    Path("g.mat").write_text(LAST_ROLL + result)
    report = cli.report("replay", "g.mat")
    assert (report["results"]["1-0"], len(report["overruled"])) == (1, overruled)


def test_each_option_is_for_its_own_game(cli):
    assert "--mat records backgammon, not checkers" in cli.refusal("evaluate", "random", "--mat", "g.mat")
    assert "--pdn records checkers, not backgammon" in cli.refusal("evaluate", *PLAYERS, "--pdn", "g.pdn")
    assert list(Path().iterdir()) == []
