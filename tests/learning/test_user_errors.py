"""A slip in a module of one's own is named, and so is a run that learns nothing."""

import random
import warnings
from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn_envs import checkers, tictactoe

PARTS = """
import numpy as np
import boardlearn as bl

def outcome(traces, value):
    examples = bl.Examples.of(traces, value, 100 * traces.outcomes)
    return examples.X, examples.y

def silent(traces, value):
    100 * traces.outcomes

def faulty(traces, value):
    return traces.outcome

class Initial:
    def propose(self, value, traces, round_):
        return [value.game.position()] * round_.size

class Idle:
    coef_, intercept_ = np.zeros(6), 0.0

    def partial_fit(self, X, y):
        pass

class Blank:
    def partial_fit(self, X, y):
        pass

initial, learner, idle, blank = Initial(), bl.LMS(1e-4), Idle(), Blank()
"""
OWN = "--generator", "parts.py:initial", "--critic", "parts.py:outcome", "--learner", "parts.py:learner"
SHORT = "--games", 64, "--no-monitor"


@pytest.fixture(autouse=True)
def parts(cli):
    Path("parts.py").write_text(PARTS, encoding="utf-8")


def test_modules_can_be_named_in_a_file(cli):
    expected = bl.train(generator="initial", critic="outcome", eta=1e-4, games=64, monitor=[]).value.weights
    for _ in range(2):  # the second run's learner has not learned from the first's
        assert bl.load(cli.report("train", *OWN, *SHORT)["weights"]).weights == pytest.approx(expected)
    Path("run.toml").write_text(
        "generator = 'parts.py:initial'\ncritic = 'parts.py:outcome'\nlearner = 'parts.py:learner'"
    )
    report = cli.report("train", "--config", "run.toml", *SHORT)
    assert bl.load(report["weights"]).weights == pytest.approx(expected)


def test_such_a_run_resumes_only_when_they_are_named_again(cli):
    whole = cli.report("train", *OWN, "--games", 128, "--no-monitor")["weights"]
    cli.report("train", *OWN, *SHORT, "--out", "run")
    resume = "train", "--resume", "--out", "run", "--games", 128
    assert "Give it again" in cli.refusal(*resume)
    assert "another critic" in cli.refusal(*resume, *OWN[:3], "outcome", *OWN[4:])  # ours, of the same name
    cli.report(*resume, *OWN)
    assert np.array_equal(bl.load("run").weights, bl.load(whole).weights)


@pytest.mark.parametrize(
    ("option", "name", "message"),
    [
        ("--critic", "parts.py:silent", "The critic silent"),
        ("--critic", "parts.py:faulty", "parts.py, line 13: AttributeError"),
        ("--critic", "parts.py:outcom", "parts.py:outcome"),
        ("--critic", "best", "or file.py:name"),
        ("--generator", "parts.py:outcome", "parts.py:initial"),
        ("--learner", "parts.py:blank", "needs coef_ or predict(X)"),
    ],
)
def test_a_slip_in_such_a_file_gets_one_message(option, name, message, cli):
    assert message in cli.refusal("train", option, name, *SHORT)


def test_the_command_says_when_no_weight_moved(cli):
    done = cli.run("train", "--learner", "parts.py:idle", *SHORT)
    assert "Nothing was learned: no weight moved. The learner Idle was given" in done.err


@pytest.mark.parametrize(
    ("target", "cause"),
    [(np.nan, "The critic flat gave no example"), (0, "the critic flat gave was what Ṽ said")],
)
def test_a_critic_that_teaches_nothing_is_named(target, cause):
    def flat(traces, value):
        return bl.Examples.of(traces, value, np.full(len(traces.states), target))

    with pytest.warns(UserWarning, match=cause):
        bl.train(critic=flat, games=64, monitor=[])


class Always:
    def __init__(self, moves):
        self.board = tictactoe.position(moves)

    def propose(self, value, traces, round_):
        return [self.board] * round_.size


@pytest.mark.parametrize("critic", ["successor", "outcome", "lambda"])
@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ("14253", "The generator Always proposed only boards on which the game is over"),
        ("12354687", "Every game that was played to its end was drawn"),
    ],
)
def test_the_critic_is_not_blamed_for_games_that_teach_nothing(moves, cause, critic):
    with pytest.warns(UserWarning, match=cause):
        bl.train(tictactoe, generator=Always(moves), critic=critic, games=64, monitor=[])


@pytest.mark.parametrize(
    ("plies", "cause"),
    [(0, "No game from the performance system Brief had a move"), (2, "was played ended, so")],
)
def test_games_that_a_performance_system_leaves_unfinished_are_named(plies, cause):
    class Brief:
        def play(self, value, starts, round_):
            return bl.Traces.from_positions([tictactoe.position("12").history()[plies]] * round_.size)

    with pytest.warns(UserWarning, match=cause):
        bl.train(tictactoe, performance=Brief(), games=64, monitor=[])


@pytest.mark.parametrize("critic", ["outcome", "lambda"])
def test_a_game_that_never_ends_is_named(critic):
    pytest.importorskip("pyspiel")
    with pytest.warns(UserWarning, match="No game that was played ended within 1,000 plies"):
        bl.train("openspiel:chinese_checkers", critic=critic, games=1, monitor=[])


def test_a_learner_may_wait_some_rounds():
    class Late(bl.LMS):
        calls = 0

        def partial_fit(self, X, y):
            self.calls += 1
            super().partial_fit(X, y * (self.calls > 2))

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert bl.train(learner=Late(), games=128, monitor=[]).value.weights.any()


class Forgetful:
    coef_ = np.zeros(5)

    def __init__(self, answer=None):
        self.answer = answer

    def propose(self, value, traces, round_):
        return self.answer

    def play(self, value, starts, round_):
        return self.answer

    def partial_fit(self, X, y):
        pass


@pytest.mark.parametrize(
    ("role", "answer", "message"),
    [
        ("generator", None, "A generator must propose round_.size boards: 2, not None"),
        ("generator", ["B:W30:B1", "B:W30:B2"], "A generator must propose positions"),
        ("performance", None, "play.. must return Traces, not None"),
        ("learner", None, "The learner Forgetful must keep .* each of the 6 features"),
    ],
)
def test_a_wrong_answer_names_its_module(role, answer, message):
    with pytest.raises(ValueError, match=message):
        bl.train(games=2, monitor=[], **{role: Forgetful(answer)})


@pytest.mark.parametrize("share", [1, 0.01])
def test_a_random_feature_is_refused_before_the_work(share):
    rng = random.Random(0)

    def noise(position):
        return rng.random() < share / 2

    features = bl.features_for(checkers).plus(noise)
    with pytest.raises(ValueError, match="The feature noise gave two answers for one board"):
        bl.train(features=features, out="run", callback=lambda lesson: pytest.fail("it trained"))
    with pytest.raises(ValueError, match="two answers"):
        bl.save(bl.Value(features), "noise.npz")
    assert sorted(path.name for path in Path().iterdir()) == ["parts.py"]


@pytest.mark.parametrize("term", ["TABLE[len(position.own)]", "hash(str(position)) % 2"])
def test_so_is_one_that_changes_from_process_to_process(term, cli, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    head = "import random, boardlearn as bl\nTABLE = [random.random() for _ in range(13)]\n"
    body = f"def noise(position):\n    return {term}\nfeatures = bl.features_for('checkers').plus(noise)\n"
    Path("noise.py").write_text(head + body, encoding="utf-8")
    message = cli.refusal("train", "--features", "noise.py:features", *SHORT)
    assert "The feature noise computes something else each time" in message


def test_noise_that_the_board_seeds_is_a_feature_like_any_other():
    def features():
        return bl.Features.of(checkers, lambda position: random.Random(str(position)).random())

    run = bl.train(features=features(), games=2, monitor=[], out="run")
    assert np.array_equal(bl.load("run", features=features()).weights, run.value.weights)
