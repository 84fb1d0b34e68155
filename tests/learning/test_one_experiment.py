"""How a feature is written changes no default, and a label tells what ran."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.training.recipes import PYTHON_GAMES, defaults_for
from boardlearn.value.catalogue import built_in_features
from boardlearn_envs import checkers, connect_four, tictactoe
from support import ALL_GAMES, guide_file, random_positions

AHEAD = "def ahead(position):\n    return int(f'{len(position.own) - len(position.opposing):d}')\n"


def nothing(position):
    """Text keeps it in Python."""
    return len(f"{len(position.own):b}") * 0


@pytest.mark.parametrize("preset", ["default", "book", "strong"])
@pytest.mark.parametrize("features", [one for game in ALL_GAMES for one in built_in_features(game)], ids=repr)
def test_an_added_feature_changes_no_default_but_the_number_of_games(features, preset):
    alone, added = (defaults_for(one, {"preset": preset}) for one in (features, features.plus(nothing)))
    assert {key for key in alone | added if alone.get(key) != added.get(key)} <= {"features", "games"}


@pytest.mark.parametrize("game", [checkers, connect_four, tictactoe], ids=repr)
def test_named_features_learn_as_the_games_own_do(game):
    def extract(state, x):
        x[0] = state[3]

    sets = None, bl.Features.of(game, nothing), bl.Features(game=game, names=["colour"], extract=extract)
    records = [bl.train(game, features=one, games=4, monitor=[]).settings for one in sets]
    for record in records:
        for key in "features", "own", "features_digest":
            record.pop(key, None)
    assert records[0] == records[1] == records[2]


@pytest.mark.parametrize("settings", [{}, {"search": 1, "critic": "lambda"}], ids=str)
def test_the_books_six_typed_in_learn_the_very_weights_of_six(settings, cli):
    Path("book.py").write_text(guide_file("book.py"), encoding="utf-8")
    typed, built_in = (
        bl.train(features=name, games=16, round_size=8, monitor=[], **settings).value.weights
        for name in ("book.py:features", "six")
    )
    assert typed == pytest.approx(built_in)
    assert typed[6] != 0


def test_a_users_set_gets_no_defaults_by_its_name_and_may_bring_its_own():
    namesake = replace(bl.Features.of(checkers, nothing), name="patterns")
    assert defaults_for(namesake, {}) == defaults_for(bl.Features.of(checkers, nothing), {})
    own = replace(namesake, settings={"exploration": 0.4, "search": 3}, presets={"strong": {"search": 1}})
    settings = bl.train(features=own, preset="strong", games=2, monitor=[]).settings
    assert (settings["exploration"], settings["search"], settings["round_size"]) == (0.4, 1, 32)


def test_a_compiled_feature_changes_no_default():
    six = bl.features_for(checkers)
    assert defaults_for(six.plus(lambda position: len(position.kings)), {}) == defaults_for(six, {})


def test_a_report_says_when_python_gets_fewer_games(cli, monkeypatch):
    assert defaults_for(bl.Features.of(checkers, nothing), {})["games"] == PYTHON_GAMES
    monkeypatch.setattr("boardlearn.training.recipes.PYTHON_GAMES", 4)
    Path("mine.py").write_text(
        f"import boardlearn as bl\n{AHEAD}features = bl.features_for('checkers').plus(ahead)"
    )
    train = "train", "--features", "mine.py:features", "--no-monitor"
    assert "run as Python, so the run has only 4 games" in cli.output(*train)
    assert cli.report(*train, "--games", 4)["notes"] == []


def test_a_run_meets_the_same_opponents_however_its_features_are_written(cli):
    Path("mine.py").write_text(guide_file("mine.py"), encoding="utf-8")
    rows = [bl.train(features=name, games=2).metrics[-1] for name in ("six", "mine.py:features")]
    assert [key for key in rows[0] if "against" in key] == [key for key in rows[1] if "against" in key]


def test_players_with_no_search_of_their_own_get_the_same(cli, monkeypatch):
    monkeypatch.setattr("boardlearn.arena.baselines.PYTHON_BOARDS", 1)
    Path("mine.py").write_text(AHEAD, encoding="utf-8")
    report = cli.report("evaluate", "mine.py:ahead", "--against", "handset")
    (match,) = report["matches"]
    assert (match["player"], match["opponent"], match["games"]) == ("mine.py:ahead@4", "handset@4", 2)
    assert "mine.py:ahead@4 is a function, so it is searched as Ṽ" in report["notes"][0]
    assert "2 games and not the usual 1,000" in report["notes"][1]
    text = cli.output("tournament", "mine.py:ahead", "random", "--search", 1)
    assert "is searched as Ṽ" in text
    assert "2 games and not the usual 100" in text


@pytest.mark.parametrize(
    ("players", "names"),
    [
        (["handset", "material"], ["handset@greedy", "material@greedy"]),
        (["handset", "pretrained"], ["handset@1", "pretrained@1"]),
        (["handset", "pretrained@greedy"], ["handset@greedy", "pretrained@1"]),
        (["handset@2", "pretrained"], ["handset@2", "pretrained@1"]),
    ],
)
def test_a_search_for_all_is_one_that_all_can_play(players, names, cli):
    options = "--search", "greedy", "--games", 2
    (match,) = cli.report("evaluate", players[0], "--against", players[1], *options)["matches"]
    assert [match["player"], match["opponent"]] == names
    standings = cli.report("tournament", *players, *options)["standings"]
    assert sorted(row["player"] for row in standings) == names
    result = bl.match(*players, search="greedy", games=2)
    assert [result.player, result.opponent] == names


@pytest.mark.parametrize("quiet_only", [False, True])
def test_a_player_that_is_called_greedy_is_greedy(quiet_only):
    value = bl.Value(bl.features_for(checkers), [0, 1, -1, 0.5, -0.5, 0, 0], quiet_only=quiet_only)
    player = bl.player(value, search="greedy")
    assert player.name == ("Ṽ@1" if quiet_only else "Ṽ@greedy")
    # Self-play that was asked to be greedy is so, whatever Ṽ was taught.
    round_ = bl.Round(2)
    traces = bl.SelfPlay("greedy", 0).play(value, bl.InitialBoard().propose(value, None, round_), round_)
    boards = np.flatnonzero(np.abs(traces.values) < 100)
    assert traces.values[boards] == pytest.approx([-value(traces.position(board + 1)) for board in boards])
    plain = bl.player(bl.Value(value.features, value.weights), search=player.name.partition("@")[2])
    for position in random_positions(checkers, 2):
        assert player.choose(position) == plain.choose(position)


def test_a_function_that_answers_with_a_move_is_told_what_to_be():
    with pytest.raises(ValueError, match=r"finite number, not <Move .*choose\(position\)"):
        bl.match(lambda position: position.legal_moves()[0], "random", games=2)
