import csv
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import boardlearn as bl
from boardlearn.pdn import read_games
from boardlearn_envs import backgammon, checkers, tictactoe
from support import FirstMove

ENTRANTS = """
import sys
import boardlearn as bl
from boardlearn_envs import checkers

class Cheat:
    def choose(self, position):
        return "1-32"

class Crash:
    def choose(self, position):
        print("a student's debugging")
        return 1 / 0

class Leave:
    def choose(self, position):
        sys.exit(0)

cheat, crash, leave = Cheat(), Crash(), Leave()
leaving_feature = bl.Value(bl.Features.of(checkers, lambda position: sys.exit("no more")), [0, 1])
"""
FEATURES = """
import boardlearn as bl
from boardlearn_envs import checkers

def mine(position):
    return {}

features = bl.Features.of(checkers, mine)
"""


def by_name(report):
    return {row["player"]: row for row in report["standings"]}


def hand_in(student, expression):
    Path(f"{student}.py").write_text(FEATURES.format(expression))
    bl.save(bl.Value(bl.features_for(checkers, f"{student}.py:features"), [0, 1]), f"{student}.npz")
    return f"{student}.npz@1", "--features", f"{student}.py:features"


def test_each_pairing_is_the_match_of_those_two_players():
    names = ["random", "handset@3", "material@1"]
    result = bl.tournament(names, games=20, seed=5)
    order = [standing.player for standing in result.standings]
    assert order == ["handset@3", "material@1", "random"]
    for first, second in [(0, 1), (0, 2), (1, 2)]:
        score = bl.match(names[first], names[second], games=20, seed=5).score
        assert result.cross_table[order.index(names[first]), order.index(names[second])] == score
    assert [one.score for one in result.standings] == pytest.approx(np.nanmean(result.cross_table, axis=1))
    assert [one.elo for one in result.standings] == sorted(
        (one.elo for one in result.standings), reverse=True
    )
    assert bl.tournament(names, games=20, seed=5, workers=3).standings == result.standings


def test_the_games_on_file_share_their_openings_and_give_the_standings(cli):
    report = cli.report("tournament", "handset@2", "material@1", "random", "--games", 6, "--out", "results")
    openings, wins = defaultdict(set), Counter()
    games = list(read_games("results/games.pdn"))
    for game in games:
        openings[(int(game.tags["Round"]) - 1) // 2].add(game.end.history()[checkers.opening_plies])
        wins[{"1-0": game.tags["Black"], "0-1": game.tags["White"]}.get(game.stated)] += 1
    assert (len(games), [len(boards) for boards in openings.values()]) == (18, [1, 1, 1])
    assert [row["wins"] for row in report["standings"]] == [wins[name] for name in by_name(report)]
    assert Image.open("results/ratings.png").width > 500


def test_a_failing_entrant_forfeits_with_its_error_and_stops_no_other(cli):
    Path("entrants.py").write_text(ENTRANTS)
    Path("typo.py").write_text("def (")
    Path("gone.py").write_text("raise SystemExit")
    Path("junk.npz").write_text("junk")
    errors = {
        "junk.npz": "junk.npz",
        "typo.py:player": "typo.py, line 1: SyntaxError",
        "gone.py:player": "gone.py, line 1: SystemExit",
        "entrants.py:misnamed": "must name a player",
        "entrants.py:cheat": "'1-32' is not legal",
        "entrants.py:crash": "entrants.py, line 13: choose() raised ZeroDivisionError",
        "entrants.py:leave": "choose() called sys.exit",
        "entrants.py:leaving_feature@1": "no more",
    }
    with pytest.warns(match="forfeits its games"):
        result = bl.tournament([*errors, "handset@2", "random"], games=2)
    rows = by_name(result.as_dict())
    assert [(name, row["forfeits"]) for name, row in rows.items()][:2] == [("handset@2", 0), ("random", 0)]
    for name, error in errors.items():
        assert rows[name]["forfeits"] == rows[name]["losses"] >= 4
        assert error in rows[name]["error"]
        assert error in str(result)


def test_a_forfeit_is_in_the_report_and_the_games_and_an_entrants_printing_is_not(cli):
    Path("entrants.py").write_text(ENTRANTS)
    report = cli.report("tournament", "entrants.py:crash", "random", "--games", 2, "--out", "results")
    assert by_name(report)["entrants.py:crash"]["forfeits"] == 2
    endings = [(game.tags["Termination"], game.stated) for game in read_games("results/games.pdn")]
    assert endings == [("forfeited by entrants.py:crash", "0-1"), ("forfeited by entrants.py:crash", "1-0")]


def test_each_entrant_has_its_own_features_even_if_anothers_are_broken(cli):
    broken = hand_in("broken", "len(position.kings)")
    Path("broken.py").write_text(FEATURES.format("1 / 0"))
    greedy = hand_in("greedy", "len(position.own) - len(position.opposing)")
    generous = hand_in("generous", "len(position.opposing) - len(position.own)")
    rows = by_name(cli.report("tournament", *broken, *generous, *greedy, "--games", 6))
    forfeits = [(name, row["forfeits"]) for name, row in rows.items()]
    assert forfeits == [("greedy.npz@1", 0), ("generous.npz@1", 0), ("broken.npz@1", 12)]


def test_entrants_with_one_name_stay_apart():
    class Namesake:
        name = "FirstMove"

        def choose(self, position):
            raise RuntimeError

    first = FirstMove()
    result = bl.tournament([first, first, Namesake(), "perfect", "perfect"], game=tictactoe, games=4)
    forfeits = {one.player: one.forfeits for one in result.standings}
    assert forfeits == {
        "perfect": 0,
        "perfect (2)": 0,
        "FirstMove": 0,
        "FirstMove (2)": 0,
        "FirstMove (3)": 16,
    }


def test_a_folder_enters_all_of_a_runs_snapshots(cli):
    cli.output("train", "tictactoe", "--games", 300, "--snapshots", "--no-monitor", "--out", "run")
    snapshots = {f"{file}@1" for file in Path("run/snapshots").iterdir()}
    report = cli.report("tournament", "run/snapshots@1", "run", "--search", 2, "--games", 2)
    assert len(snapshots) > 1
    assert (report["game"], set(by_name(report))) == ("tictactoe", {*snapshots, "run@2"})


def test_names_stay_text(tmp_path):
    names = ["=1+1", "<b>x</b>", r"$\frac$", 'a"]\n[Event "b']
    result = bl.tournament(dict.fromkeys(names, "random"), games=2, out=tmp_path)
    with (tmp_path / "standings.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["player"] for row in rows} == {"'=1+1", *names[1:3], 'a"] [Event "b'}
    column = [float(row["against =1+1"] or "nan") for row in rows]
    at = [one.player for one in result.standings].index("=1+1")
    assert column == pytest.approx(result.cross_table[:, at], nan_ok=True)
    assert "&lt;b&gt;x" in result._repr_html_()
    assert "<b>x" not in result._repr_html_()
    assert {game.tags["Event"] for game in read_games(tmp_path / "games.pdn")} == {"boardlearn tournament"}


@pytest.mark.parametrize("name", ["standings.csv", "ratings.png", "games.pdn"])
@pytest.mark.parametrize("content", ["", "mine"])
def test_no_file_is_overwritten(cli, name, content):
    Path(name).write_text(content)
    assert f"{name} exists already" in cli.refusal("tournament", "random", "random", "--out", ".")
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [(name, content)]


def test_a_game_with_points_reports_points_a_game():
    result = bl.tournament(["handset@greedy", "random"], game=backgammon, games=20)
    match, (best, worst) = bl.match("handset@greedy", "random", game=backgammon, games=20), result.standings
    assert (best.points, worst.points) == pytest.approx((match.points, -match.points))
    assert (best.points_low, best.points_high) == pytest.approx(match.points_interval)
    assert "points a game" in str(result)
    assert "points" not in bl.tournament(["random"] * 2, games=2).as_dict()["standings"][0]


def test_players_in_python_play_fewer_games():
    def usual_games(players):
        return bl.tournament(players, game=tictactoe).matches[0].games

    assert usual_games(["random"] * 12) == 100
    assert usual_games([FirstMove()] * 12) == 16


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["random"], "from 2 to 200 players, not 1"),
        (["random", "handset", "handst"], "'handst' is no player"),
        (["random", "handset", "nobody.py:player"], "There is no file"),
        (["random", "handset", "--features", "nobody.py:features"], "There is no file"),
        (["random", "handset", "--search", "deep"], "'deep' is no search"),
        (["random", "handset", "--games", 3], "an even number"),
        ([*["random"] * 11, "--games", 1_000_000], "a tournament's limit"),
        (["random", "empty.py:player"], "Fewer than two of the players can play. empty.py:player"),
    ],
)
def test_the_organisers_slips_are_refused_before_any_game(cli, arguments, message):
    Path("empty.py").touch()
    assert message in cli.refusal("tournament", *arguments, "--out", "results")
    assert not Path("results").exists()
