"""A run's saved settings say what the run did, and repeat it."""

import shutil
import tomllib
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from sklearn.neural_network import MLPRegressor

import boardlearn as bl
from boardlearn.training import memory, recipes
from boardlearn_envs import checkers, connect_four, tictactoe
from support import ROOT, FirstMove


def train(game=tictactoe, **settings):
    return bl.train(game, **{"games": 256, "monitor": []} | settings)


@pytest.mark.parametrize(
    ("settings", "idle"),
    [
        ({"performance": bl.SelfPlay()}, {"search": 4}),
        ({"performance": bl.SelfPlay()}, {"opponent": "random"}),
        ({"performance": bl.SelfPlay()}, {"opponent": FirstMove()}),
        ({"performance": bl.SelfPlay()}, {"pdn": "game.pdn"}),
        ({"performance": bl.SelfPlay()}, {"stages": [{"after": 9, "exploration": 0.5}]}),
        ({"generator": "initial"}, {"opening_plies": 20}),
        ({"generator": bl.RandomOpenings(3)}, {"opening_plies": 5}),
        ({"critic": "outcome"}, {"lambda_": 0.2}),
        ({"critic": bl.LambdaCritic(0.1)}, {"lambda_": 0.2}),
        ({"critic": "successor"}, {"quiet_only": True}),
        ({"pdn": "game.pdn"}, {"exploration": 0.9}),
        ({"pdn": "game.pdn"}, {"generator": "random"}),
        ({"pdn": "game.pdn"}, {"generator": bl.RandomBoards()}),
        ({}, {"pdn_results": "white-first"}),
        ({"learner": "gd"}, {"eta": 0.1}),
        ({"learner": "normal"}, {"hidden": 8}),
        ({"learner": "gd"}, {"stages": [{"after": 9, "eta": 0.1}]}),
        ({"learner": bl.LMS()}, {"eta": 0.1}),
        ({"hidden": 8}, {"coherence": True}),
        ({}, {"reuse": 9}),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused_by_name(settings, idle, cli):
    Path("game.pdn").write_text("1. 11-15 22-18 2. 15x22 25x18 1-0")
    with pytest.raises(ValueError, match=f"{next(iter(idle)).rstrip('_s')}.* would do nothing"):
        train(checkers, **settings, **idle)


def test_an_idle_setting_is_let_through_at_its_default_and_is_not_recorded():
    record = train(performance=bl.SelfPlay(2), search="greedy", critic="outcome", lambda_=0.7).settings
    assert (record["search"], "lambda" in record) == (2, False)


def test_objects_and_names_leave_the_same_record():
    by_name = train(
        generator="openings", opening_plies=2, search=1, exploration=0.2, critic="lambda", eta=0.001
    )
    by_object = train(
        generator=bl.RandomOpenings(2),
        performance=bl.SelfPlay(1, 0.2),
        critic=bl.LambdaCritic(),
        learner=bl.LMS(0.001),
    )
    assert by_object.settings == by_name.settings
    assert np.array_equal(by_object.value.weights, by_name.value.weights)
    assert np.array_equal(bl.train(**by_object.settings).value.weights, by_name.value.weights)


def test_a_preset_beside_a_complete_record_is_refused(cli):
    train(out="run")
    assert "preset = book would do nothing" in cli.refusal(
        "train", "--config", "run/settings.toml", "--preset", "book"
    )


def test_a_record_repeats_its_run_after_the_defaults_have_changed(cli, monkeypatch):
    first = train(preset="book", games=40, out="run")
    monkeypatch.setitem(recipes.RECIPES, "book", {"opponent": "random", "stages": [{"after": 9, "eta": 0.1}]})
    again = cli.report("train", "--config", "run/settings.toml")
    assert np.array_equal(bl.load(again["weights"]).weights, first.value.weights)
    assert again["settings"] == first.settings


def test_a_record_of_format_1_repeats_its_run_whatever_idle_settings_it_lists(cli):
    stored = ROOT / "tests/fixtures/format-1/run"
    Path("old.toml").write_text(
        (stored / "settings.toml").read_text().replace("lambda = 0.7", "lambda = 0.2")
    )
    again = cli.report("train", "--config", "old.toml", "--no-monitor")
    assert bl.load(again["weights"]).weights == pytest.approx(bl.load(stored).weights)
    assert "lambda" not in again["settings"]


def test_an_option_may_idle_part_of_a_record_but_an_edit_may_not(cli):
    train(critic="lambda", lambda_=0.2, out="run")
    assert (
        "lambda"
        not in cli.report("train", "--config", "run/settings.toml", "--critic", "outcome")["settings"]
    )
    Path("edited.toml").write_text(Path("run/settings.toml").read_text().replace('= "lambda"', '= "outcome"'))
    assert "lambda = 0.2 would do nothing" in cli.refusal("train", "--config", "edited.toml")


@pytest.mark.parametrize(
    ("first", "then", "cause"),
    [
        (
            {"performance": bl.SelfPlay("greedy", 0.1)},
            {"performance": bl.SelfPlay(1, 0.1)},
            "search = greedy, not 1",
        ),
        ({"opponent": "random"}, {"performance": bl.SelfPlay()}, "opponent = random, not None"),
        ({}, {"learner": bl.LMS(0.01)}, "eta = None, not 0.01"),
        ({}, {"critic": lambda traces, value: None}, "critic = successor, not <lambda>"),
        ({"learner": bl.LMS(tol=0.1)}, {"learner": bl.LMS(tol=0.2)}, r"LMS\(tol=0.1\), not LMS\(tol=0.2\)"),
        ({"opponent": FirstMove()}, {}, "your own opponent"),
    ],
)
def test_a_resume_under_another_module_is_refused(first, then, cause, tmp_path):
    train(out=tmp_path, **first)
    with pytest.raises(ValueError, match=cause):
        bl.train(out=tmp_path, resume=True, games=512, **then)


def test_a_run_of_format_1_resumes_with_its_objects_given_again(tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures/format-1/own-modules", tmp_path / "run")
    modules = {"performance": bl.SelfPlay(1), "critic": bl.LambdaCritic(0.5, True), "learner": bl.LMS(0.0001)}
    assert bl.load(run).quiet_only
    resumed = bl.train(out=run, resume=True, games=12, **modules)
    modules["learner"] = bl.LMS(0.0001)
    assert resumed.value.weights == pytest.approx(
        train(checkers, games=12, round_size=4, **modules).value.weights
    )


@pytest.mark.parametrize("as_object", [True, False])
def test_an_opponent_must_play_this_game(as_object):
    stranger = bl.player("handset@2", game=connect_four)
    with pytest.raises(ValueError, match="plays connect-four, not checkers"):
        train(
            checkers,
            **({"performance": bl.SelfPlay(opponent=stranger)} if as_object else {"opponent": stranger}),
        )


def test_a_batch_learner_has_its_limit_however_it_is_given():
    with pytest.raises(ValueError, match="at least 128"):
        train(learner=bl.NormalEquation(), round_size=4)
    assert train(learner=bl.NormalEquation(), preset="book").settings["round_size"] == 128


def test_an_opponents_file_may_have_any_name(cli):
    bl.save(bl.player("handset", game=tictactoe).value, "own best.npz")
    train(opponent="own best.npz@1", out="run")
    whole = train(opponent="own best.npz@1", games=512)
    assert np.array_equal(bl.train(out="run", resume=True, games=512).value.weights, whole.value.weights)


def test_a_learner_that_has_learned_before_is_on_the_record(cli):
    learner = bl.LMS()
    first, second = train(learner=learner), train(learner=learner, out="run")
    assert second.settings.keys() - first.settings.keys() == {"start_digest"}
    assert second.metrics[0]["w1"] == first.value.weights[1]
    assert "had learned before" in cli.refusal("train", "--config", "run/settings.toml")
    bl.train(out="run", resume=True, games=512)
    assert "start_digest" in tomllib.loads(Path("run/settings.toml").read_text())


def test_a_users_module_can_save_itself(tmp_path):
    class EverLonger:
        plies = 0

        def propose(self, value, traces, round_):
            self.plies += 1
            return bl.RandomOpenings(self.plies).propose(value, traces, round_)

        def get_state(self):
            return {"plies": self.plies}

        def set_state(self, state):
            self.plies = int(state["plies"])

    train(generator=EverLonger(), out=tmp_path)
    resumed = bl.train(generator=EverLonger(), out=tmp_path, resume=True, games=512)
    assert np.array_equal(resumed.value.weights, train(generator=EverLonger(), games=512).value.weights)


@pytest.mark.parametrize("features", ["six", "patterns"])
def test_a_round_that_would_not_fit_in_memory_is_refused(features):
    with pytest.raises(ValueError, match=r"round_size = 100,000 .* would not fit in 2 GB"):
        train(checkers, features=features, round_size=100_000, games=10**6)


def test_a_round_is_held_to_its_limit_wherever_its_size_comes_from(monkeypatch, tmp_path):
    record = train(games=600, round_size=300, out=tmp_path).settings
    monkeypatch.setattr(memory, "ROUND_BYTES", 400 * 4 * (70 + 4 * 8) * 10)  # 400 games of ten boards
    for settings in (
        record | {"round_size": 600},
        {"out": tmp_path, "resume": True, "games": 1100},
        {"game": tictactoe, "replay": 10, "reuse": 0, "stages": [{"after": 9, "reuse": 32}]},
    ):
        with pytest.raises(ValueError, match="would not fit in 2 GB"):
            bl.train(**settings)
    assert bl.train(out=tmp_path, resume=True, games=900).games == 900


def test_a_network_too_large_for_its_checkpoint_is_refused():
    with pytest.raises(ValueError, match="hidden = 256 is too many for the 485,219 features"):
        train(checkers, features="patterns", hidden=256)


@pytest.mark.parametrize("settings", [{"replay": 100, "reuse": 0}, {"snapshots": True}], ids=str)
def test_keeping_what_is_never_used_is_refused(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} .*would do nothing"):
        train(**settings)


def test_an_edit_may_idle_the_defaults_in_a_record():
    record = train(critic="lambda", search=1).settings
    edited = bl.train(**record | {"generator": "initial", "critic": "outcome"}).settings
    assert record.keys() - edited.keys() == {"opening_plies", "lambda", "quiet_only"}


def test_a_record_with_no_limit_still_stops(tmp_path):
    record = train().settings
    del record["games"]
    assert bl.train(**record, callback=lambda _: True).settings["games"] == 50_000


def test_a_record_of_format_1_heeds_later_settings_and_works_in_python(cli):
    text = (ROOT / "tests/fixtures/format-1/run/settings.toml").read_text()
    old = tomllib.loads(text) | {"game": "tictactoe", "features": "lines", "games": 8, "monitor": []}
    assert bl.train(**old | {"preset": "book", "eta": 0.001}).games == 8
    Path("old.toml").write_text(tomli_w.dumps(old | {"replay": 50}))
    assert cli.report("train", "--config", "old.toml")["settings"]["replay"] == 50


def test_an_object_may_go_beyond_a_settings_range(tmp_path):
    assert train(generator=bl.RandomOpenings(150), out=tmp_path).settings["own"] == ["generator"]
    assert bl.train(generator=bl.RandomOpenings(150), out=tmp_path, resume=True, games=384).games == 384


@pytest.mark.parametrize("placeholder", [None, 0.0, np.zeros(0), np.zeros(4)], ids=str)
def test_a_placeholder_for_coef_is_not_learning(placeholder):
    class LeastSquares:
        coef_, intercept_ = placeholder, 0.0

        def partial_fit(self, X, y):
            self.coef_ = np.linalg.lstsq(X, y)[0]

    assert "start_digest" not in train(learner=LeastSquares()).settings


def test_only_a_linear_model_has_weights_in_its_metrics():
    first, *_, last = train(learner=MLPRegressor(hidden_layer_sizes=(2,)), games=2, round_size=2).metrics
    assert first.keys() == last.keys()


def test_a_monitor_may_be_a_path(tmp_path):
    train(out=tmp_path)
    assert train(monitor=[tmp_path], games=2).settings["monitor"] == [str(tmp_path)]


def test_features_made_for_other_rules_of_the_same_name_are_refused():
    opened = replace(tictactoe, start=tictactoe.position().play("5").play("1").state)
    with pytest.raises(ValueError, match="made for other rules"):
        bl.features_for(opened, bl.features_for(tictactoe, "lines"))


def test_a_run_of_format_1_is_not_resumed_on_features_with_other_names(tmp_path):
    run = shutil.copytree(ROOT / "tests/fixtures/format-1/run", tmp_path / "run")
    for name, old, new in (
        ("checkpoint.npz", b'"features": "six"', b'"features": "own custom"'),
        ("weights.npz", b'"features_are_built_in": true', b'"features_are_built_in": false'),
    ):
        with zipfile.ZipFile(run / name) as archive:
            members = {member: archive.read(member).replace(old, new) for member in archive.namelist()}
        with zipfile.ZipFile(run / name, "w") as archive:
            for member, content in members.items():
                archive.writestr(member, content)
    same = replace(bl.features_for(checkers, "six"), name="custom")
    with pytest.raises(ValueError, match="holds weights for other features"):
        bl.train(out=run, resume=True, games=4100, features=replace(same, names=list("abcdef")))
    assert bl.train(out=run, resume=True, games=4100, features=same, monitor=[]).games == 4100


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--lambda", 0.5], "or give critic = lambda"),
        (["--hidden", 8, "--learner", "gd"], "or give learner = lms"),
        (["--hidden", 8, "--coherence", "true"], "Leave it out."),
    ],
)
def test_an_idle_setting_says_what_it_needs(options, advice, cli):
    assert advice in cli.refusal("train", "--game", "tictactoe", *options)


def test_the_books_word_for_the_learner_leads_to_it():
    with pytest.raises(ValueError, match="Did you mean learner"):
        train(generalizer=bl.LMS())
