import re
from pathlib import Path

import numpy as np
import pytest

import boardlearn as bl
from boardlearn_envs import GAMES, checkers

STUDENT = """
import boardlearn as bl
from boardlearn_envs import checkers

def back_row(position):
    print("a student's debugging")
    return 100 * len((position.own - position.kings) & {1, 2, 3, 4})

features = bl.features_for(checkers, "six").plus(back_row)
guess = bl.Value(features, [0, 1, -1, 0.5, -0.5, -0.5, 1, 0.002])
"""


def calculated(text):
    """Works out a sum as it is printed."""
    return eval(" ".join(text.replace("−", "-").replace("×", "*").split()))


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_each_step_is_the_books_rule(game):
    worked = bl.work_through(game=game, seed=1)
    start = weights = worked.value.weights
    positions, most = worked.trace.positions, 100 * game.most_points
    assert [step.position for step in worked.steps] == positions[:-1]
    assert [step.successor for step in worked.steps] == [*positions[2:-1], None, None]
    for step in worked.steps:
        x = np.append(1, step.x)
        assert worked.value(step.position) == pytest.approx(start @ x)
        assert step.estimate == pytest.approx(weights @ x)
        if step.successor is not None:
            assert step.v_train == pytest.approx(np.clip(worked.value(step.successor), -most, most))
        weights = weights + worked.eta * (step.v_train - weights @ x) * x
        assert step.weights == pytest.approx(weights)
    result = 100 * positions[-1].outcome()
    assert [step.v_train for step in worked.steps[-2:]] == [result, -result]


def test_a_lesson_ends_where_training_on_its_game_would():
    worked = bl.work_through(features="six", eta=0.001, seed=3)
    zero = bl.work_through(bl.Value(worked.value.features), eta=0.001, seed=3)
    run = bl.train(checkers, preset="book", games=1, seed=3)
    assert run.value.weights.any()
    assert zero.steps[-1].weights == pytest.approx(run.value.weights)
    assert worked.value.weights.tolist() == [0, 1, -1, 0.5, -0.5, -0.5, 1]


def test_the_printed_sums_can_be_checked_with_a_calculator(cli):
    Path("student.py").write_text(STUDENT)
    short = cli.output("lesson", "student.py:guess").splitlines()
    assert len(short) < 130
    assert short[-1].startswith("For all ")
    text, steps = (
        cli.output("lesson", "student.py:guess", "--steps", 1000),
        cli.report("lesson", "student.py:guess")["steps"],
    )
    pattern = r"Ṽ\(b\) +=([^=]+)=\s+(\S+)\n +V_train\(b\) =(.+?)\n +error += (.+?) = (\S+)"
    printed = re.findall(pattern, text.partition("Step 1.")[2], re.DOTALL)
    assert len(printed) == len(steps) > 20
    for (terms, estimate, target, difference, error), step in zip(printed, steps, strict=True):
        assert [calculated(terms), calculated(estimate)] == pytest.approx([step["estimate"]] * 2, abs=1e-3)
        assert [calculated(difference), calculated(error)] == pytest.approx([step["error"]] * 2, abs=1e-3)
        if step["successor"]:
            assert calculated(target.split("=")[1]) == pytest.approx(step["v_train"], abs=1e-3)
    assert "back_row" in text
    assert "debugging" not in text


def test_whites_board_is_also_shown_as_a_plain_feature_sees_it():
    features = bl.Features.of(checkers, lambda position: sum(position.own))
    worked = bl.work_through(features=features)
    turned = re.search(r"b, as Python features see it +(\S+)", worked.text())[1]
    assert checkers.position(turned).turn == "Black"
    assert sum(checkers.position(turned).own) == worked.steps[1].x[0]


def test_the_usual_rate_suits_the_size_of_the_features(cli):
    Path("student.py").write_text(STUDENT)
    assert cli.report("lesson")["eta"] == 0.001
    lesson = cli.report("lesson", "--features", "student.py:features")
    assert (lesson["eta"], lesson["weights"]) == (1e-6, [0, 1, -1, 0.5, -0.5, -0.5, 1, 0])


def test_a_short_lesson_keeps_the_steps_that_learn_from_the_result(cli):
    count = len(cli.report("lesson")["steps"])
    shown = re.findall(r"^Step (\d+)\.", cli.output("lesson", "--steps", 2), re.MULTILINE)
    assert list(map(int, shown)) == [1, 2, count - 1, count]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["random"], "random has no Ṽ"),
        (["pretrained"], "a linear Ṽ of at most 1,000 features"),
        (["--eta", 0.1], "Use an η below 0.0069"),
        (["--eta", 0], "eta"),
        (["--steps", -1], "steps must be 0 or more"),
        (["--features", "six", "--features", "board"], "one set of features"),
    ],
)
def test_what_makes_no_lesson_is_refused(cli, arguments, message):
    assert message in cli.refusal("lesson", *arguments)
