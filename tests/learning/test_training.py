import csv
import tomllib
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import SGDRegressor

import boardlearn as bl
from boardlearn_envs import checkers, connect_four, tictactoe
from support import FirstMove


def score(value, opponent, games=600):
    return bl.match(bl.player(value, search="greedy"), opponent, games=games).score


@pytest.mark.parametrize(
    "learner",
    ["lms", "gd", "normal", SGDRegressor(learning_rate="constant", eta0=1e-4, random_state=0)],
    ids=str,
)
def test_each_learner_draws_level_with_a_good_guess(learner):
    value = bl.train(checkers, games=16_000, learner=learner).value
    assert score(value, "random") > 0.98
    assert score(value, "handset@greedy") > 0.46


@pytest.mark.parametrize(
    "settings",
    [
        {"critic": "outcome"},
        {"critic": "lambda"},
        {"generator": "random"},
        {"generator": "unplayed"},
        {"preset": "book"},
    ],
    ids=str,
)
def test_each_design_learns_to_beat_random_play(settings):
    assert score(bl.train(checkers, games=2500, **settings).value, "random") > 0.9


def test_learned_weights_also_serve_a_deeper_search():
    """A bias for or against having the move is harmless in greedy play, and ruinous here."""
    assert bl.match(bl.train(checkers, games=10_000).value, "material@4", games=300).score > 0.45


def test_tictactoe_patterns_lose_to_no_line_of_play():
    run = bl.train(tictactoe, features="patterns")

    def never_loses(position, ours):
        if position.outcome() is not None:
            return not (ours and position.outcome() == -1)
        following = [position.play(move) for move in position.legal_moves()]
        if ours:
            following = [
                min(following, key=lambda p: run.value(p) if p.outcome() is None else 999 * p.outcome())
            ]
        return all(never_loses(after, not ours) for after in following)

    assert never_loses(tictactoe.position(), True)
    assert never_loses(tictactoe.position(), False)
    assert (
        run.metrics[0]["error against V per board"] > 5000 > 1 > run.metrics[-1]["error against V per board"]
    )


def test_connect_four_patterns_overtake_the_good_guess():
    assert score(bl.train(connect_four, features="patterns", games=60_000).value, "handset@greedy") > 0.6


def test_the_loop_is_the_four_modules_in_turn():
    value, traces, learner = bl.Value(bl.features_for(checkers)), None, bl.LMS()
    for round_ in bl.rounds(600, seed=3):
        traces = bl.SelfPlay().play(value, bl.RandomOpenings().propose(value, traces, round_), round_)
        examples = bl.SuccessorCritic()(traces, value)
        learner.partial_fit(examples.X, examples.y)
        value = value.with_weights(learner.intercept_, learner.coef_)
    assert np.array_equal(bl.train(checkers, games=600, round_size=128, seed=3).value.weights, value.weights)


@pytest.mark.parametrize("settings", [{}, {"features": "patterns"}, {"search": "300nodes"}], ids=str)
def test_the_seed_fixes_the_weights_and_the_workers_do_not(settings):
    def weights(**more):
        return bl.train(checkers, games=70, round_size=20, **settings, **more).value.weights

    first = weights(workers=1)
    assert np.array_equal(first, weights(workers=3))
    assert not np.array_equal(first, weights(seed=1))


def test_self_play_ends_a_game_exactly_where_the_rules_do():
    value, round_ = bl.Value(bl.features_for(checkers), [0, 1, -1, 1, -1, 0, 1]), bl.Round(60)
    traces = bl.SelfPlay(exploration=0).play(value, [checkers.position("B:WK30,K32:BK1,K3")] * 60, round_)
    for positions, result in traces:
        assert [position.outcome() for position in positions] == [None] * (len(positions) - 1) + [result]
    assert {len(positions) == 81 for positions, result in traces if result == 0} == {True, False}


def test_left_over_games_join_the_last_round():
    assert [(r.first, r.size) for r in bl.rounds(35, 10)] == [(0, 10), (10, 10), (20, 15)]
    assert [r.size for r in bl.rounds(3, 10)] == [3]


def test_a_users_generator_may_propose_positions():
    class Ending:
        def propose(self, value, traces, round_):
            return [checkers.position("B:W14:B9")] * round_.size

    run = bl.train(checkers, generator=Ending(), games=40)
    assert (run.games, run.plies, run.settings["generator"]) == (40, 40, "Ending")
    assert run.settings["own"] == ["generator"]


@pytest.mark.parametrize("opponent", ["handset@1", FirstMove()], ids=["compiled", "Python"])
def test_against_an_opponent_the_learner_takes_each_side_in_turn(opponent):
    seen = []

    def critic(traces, value):
        seen.append(traces)
        return bl.SuccessorCritic()(traces, value)

    bl.train(tictactoe, opponent=opponent, critic=critic, generator="initial", games=4)
    (traces,) = seen
    assert traces.learns[traces.offsets[:-1]].tolist() == [True, False, True, False]
    assert np.array_equal(np.isnan(traces.values), traces.moves < 0)  # Ṽ searches the opponent's boards too
    assert not traces.explored[~traces.learns].any()


def test_exploration_is_marked_and_is_the_share_asked_for():
    value = bl.Value(bl.features_for(connect_four), [0, 1.1, -1.3, 4.7, -4.1, 20, -12])
    traces = bl.SelfPlay(exploration=0.35).play(value, [connect_four.position()] * 2000, bl.Round(2000))
    assert traces.explored[traces.offsets[:-1]].mean() == pytest.approx(0.35 * 6 / 7, abs=0.03)
    assert np.array_equal(traces.explored[traces.offsets[:-1]], traces.moves[traces.offsets[:-1]] != 3)


def test_the_clock_stops_a_run_that_has_no_number_of_games(monkeypatch):
    monkeypatch.setattr("boardlearn.training.run.SECONDS_OF_GRACE", float("inf"))  # for a busy machine
    run = bl.train(tictactoe, seconds=1e-6)
    assert (run.games, "games" in run.settings) == (128, False)


def test_the_library_prints_and_writes_nothing_unasked(cli, capsys):
    bl.train(checkers, games=200)
    assert (capsys.readouterr(), list(Path().iterdir())) == (("", ""), [])


def test_the_command_states_the_problem_and_reports_the_result(cli, unhurried):
    done = cli.run("train", "--games", 300, "--round-size", 128)
    assert all(part in done.err for part in ("Task T", "Measure P", "Experience E", "300/300"))
    assert all(part in done.out for part in ("own pieces", "handset@greedy", "95% interval", "checkers-1"))
    with Path("runs/checkers-1/metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["games"] for row in rows] == ["0", "128", "300"]
    assert float(rows[0]["score against random"]) < float(rows[-1]["low against random"])
    assert Path("runs/checkers-1/curve.png").read_bytes().startswith(b"\x89PNG")
    assert "checkers-2" in cli.report("train", "tictactoe", "--games", 1, "--out", "checkers-2")["weights"]


def test_each_run_gets_a_new_folder(cli):
    paths = [cli.report("train", "tictactoe", "--games", 1)["weights"] for _ in range(2)]
    assert [Path(path).parent.name for path in paths] == ["tictactoe-1", "tictactoe-2"]


def test_a_runs_settings_repeat_it(cli):
    first = cli.report(
        "train", "tictactoe", "--games", 300, "--seed", 5, "--critic", "Lambda", "--lambda", 0.2
    )
    again = cli.report("train", "--config", "runs/tictactoe-1/settings.toml")
    assert Path(first["weights"]).read_bytes() == Path(again["weights"]).read_bytes()


def test_options_override_the_file_which_overrides_the_preset(cli):
    Path("my.toml").write_text('Preset = "book"\nround-size = 2\nseed = 1\nseconds = 900\n', "utf-8-sig")
    cli.output("train", "tictactoe", "--config", "my.toml", "--seed", 2, "--games", 6, "--out", "run")
    saved = tomllib.loads(Path("run/settings.toml").read_text())
    assert [saved.get(key) for key in ("generator", "round_size", "seed", "seconds")] == [
        "initial",
        2,
        2,
        None,
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--games", 0], "games cannot be"),
        (["--games", "many"], "games cannot be 'many'"),
        (["--exploration", 1.5], "exploration cannot be"),
        (["--eta", "nan"], "eta cannot be"),
        (["--eta", "inf"], "eta cannot be"),
        (["--seed", -1], "seed cannot be"),
        (["--learner", "sgd"], "gd, lms, normal"),
        (["--learner", "gd", "--eta", 0.1], "eta = 0.1 would do nothing"),
        (["--learner", "normal", "--round-size", 1], "at least 32"),
        (["--lambda", 0.1], "lambda = 0.1 would do nothing"),
        (["--search", "deep"], "'deep' is no search"),
        (["--workers", 0], "workers must be"),
        (["--features", "seven"], "no features called 'seven'"),
        (["--opponent", "nobody"], "'nobody' is no player"),
        (["chess"], "no game called 'chess'"),
        (["--config", "absent.toml"], "absent.toml"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named_before_anything_is_written(cli, arguments, cause):
    assert cause in cli.refusal("train", *arguments)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [("gaems = 5", "Did you mean games"), ("games = 1.5", "games cannot be"), ("games 5", "line 1")],
)
def test_a_fault_in_a_settings_file_is_named_with_the_file(cli, text, cause):
    Path("my.toml").write_text(text)
    message = cli.refusal("train", "--config", "my.toml")
    assert "my.toml" in message
    assert cause in message


def test_divergence_names_a_rate_that_is_stable(cli):
    message = cli.refusal("train", "--preset", "book", "--eta", 0.1, "--out", "run")
    assert "diverged in game" in message
    assert cli.report("train", "--games", 1, "--out", "run")["games"] == 1  # the folder is free again
    advised = float(message.rpartition("below ")[2].strip(". \n"))
    assert np.abs(bl.train(checkers, preset="book", eta=advised * 0.9, games=300).value.weights).max() < 1000


def test_an_outside_learner_that_diverges_is_stopped():
    class Wild:
        def partial_fit(self, X, y):
            self.intercept_, self.coef_ = 0, np.full(6, np.inf)

    with pytest.raises(bl.DivergenceError, match="Wild diverged in games 1–32"):
        bl.train(checkers, learner=Wild())


def test_a_folder_that_holds_a_run_is_left_alone(cli):
    bl.train(tictactoe, games=1, out="run")
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    assert "already holds a run" in cli.refusal("train", "--games", 1, "--out", "run")
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


def test_ctrl_c_keeps_what_was_learned(tmp_path):
    seen = []

    def critic(traces, value):
        seen.append(value)
        if len(seen) == 4:
            raise KeyboardInterrupt
        return bl.SuccessorCritic()(traces, value)

    with pytest.raises(KeyboardInterrupt) as stop:
        bl.train(checkers, critic=critic, out=tmp_path / "run")
    assert stop.value.run.games == 3 * 32
    assert np.array_equal(bl.load(tmp_path / "run").weights, seen[-1].weights)


@pytest.mark.parametrize(
    ("starts", "cause"),
    [
        ([checkers.position()], "round_.size boards: 2, not 1"),
        (np.array([[1, 1, 0, 0]] * 2), "no board of checkers"),
        (np.array([[1, 1 << 8, 0, 0]] * 2), "no board of checkers"),
        (np.array([[1, 2, 0, 2]] * 2), "no board of checkers"),
    ],
)
def test_a_generators_mistake_is_named(starts, cause):
    with pytest.raises(ValueError, match=cause):
        bl.SelfPlay().play(bl.Value(bl.features_for(checkers)), starts, bl.Round(2))


def test_a_learner_may_start_with_no_weights_and_workers_may_be_any_integer():
    class Mean:
        coef_ = intercept_ = None

        def partial_fit(self, X, y):
            self.intercept_, self.coef_ = 7.0, np.zeros(X.shape[1])

    assert bl.train(tictactoe, games=2, learner=Mean(), workers=np.int64(1)).value.weights[0] == 7


def test_the_books_design_is_linear_in_every_game():
    run = bl.train("backgammon", preset="book", games=3, monitor=[])
    assert len(run.value.named_weights) == 1 + len(run.value.features)
