from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import boardlearn as bl
from boardlearn.critics import examples_from
from boardlearn_envs import checkers, tictactoe
from support import played

# X wins in five plies. The mover has 0, 0, 2, 1 and 0 open lines with one piece, and at last one with two.
WIN = bl.Traces.from_positions([tictactoe.position("14253")])
LINES = bl.features_for(tictactoe)
VALUE = bl.Value(LINES, [0, 10, 0, 30, 0])


def test_the_example_game_has_the_values_that_the_tests_assume():
    assert [VALUE(position) for position in WIN[0].positions[:5]] == [0, 0, 20, 10, 30]


def test_a_board_takes_the_value_of_the_same_sides_next_board_or_else_the_result():
    assert bl.SuccessorCritic()(WIN, VALUE).y.tolist() == [20, 10, 30, -100, 100]


def test_the_outcome_critic_gives_each_side_its_result():
    assert bl.OutcomeCritic()(WIN, VALUE).y.tolist() == [100, -100, 100, -100, 100]


def test_a_lambda_return_mixes_the_search_with_the_next_return():
    traces = replace(WIN, values=np.array([8, -16, 40, -60, 1e15, np.nan]))
    assert bl.LambdaCritic(0.5)(traces, VALUE).y.tolist() == [23, -38, 60, -80, 100]


def test_a_lambda_return_stops_at_an_exploring_move():
    traces = replace(WIN, values=np.array([8, -16, 40, -60, 100, np.nan]), explored=np.arange(6) == 2)
    assert bl.LambdaCritic(1)(traces, VALUE).y.tolist() == [40, -40, 40, -100, 100]


def test_with_no_search_the_lambda_critic_asks_the_value_of_the_move_played():
    assert bl.LambdaCritic(0)(WIN, VALUE).y.tolist() == [0, -20, -10, -30, 100]
    assert bl.LambdaCritic(1)(WIN, VALUE).y.tolist() == bl.OutcomeCritic()(WIN, VALUE).y.tolist()


def test_targets_stay_within_the_range_of_v():
    assert bl.SuccessorCritic()(WIN, bl.Value(LINES, [0, 70, 0, 30, 0])).y.tolist() == [
        100,
        70,
        30,
        -100,
        100,
    ]


def test_a_game_that_is_cut_short_has_no_result_to_teach():
    cut = bl.Traces.from_positions([tictactoe.position("1425")])
    assert bl.SuccessorCritic()(cut, VALUE).y.tolist() == [20, 10, 30, -30]
    assert bl.LambdaCritic(1)(cut, VALUE).y.tolist() == [30, -30, 30, -30]
    assert len(bl.OutcomeCritic()(cut, VALUE)) == 0


def test_against_an_opponent_both_sides_give_examples_and_lambda_is_less_at_its_moves():
    traces = replace(WIN, values=np.array([8, -16, 40, -60, 100, np.nan])).learning_as([1])
    assert bl.SuccessorCritic()(traces, VALUE).y.tolist() == [20, 10, 30, -100, 100]
    searched = replace(traces, values=np.array([8, -16, 40, -60, 100, np.nan]))
    # The third board has 40 / 4 + 100 × 3 / 4, and the first has 8 / 4 + 85 × 3 / 4.
    assert bl.LambdaCritic(1)(searched, VALUE).y.tolist() == [65.75, -85, 85, -100, 100]


def test_boards_with_a_capture_pending_can_be_left_out():
    traces = bl.Traces.from_positions([played(checkers, "11-15 22-18 15x22 25x18 8-11")])
    examples = bl.LambdaCritic(quiet_only=True)(traces, bl.Value(bl.features_for(checkers)))
    assert examples.boards.tolist() == [0, 1, 4]


def test_an_example_prints_as_in_the_book_and_keeps_its_board():
    traces = bl.Traces.from_positions([played(checkers, "9-14 18x9", "B:WK18,30,31:B9")])
    example = bl.SuccessorCritic()(traces, bl.Value(bl.features_for(checkers)))[0]
    assert (repr(example), str(example.board)) == ("⟨⟨1, 3, 0, 1, 0, 0⟩, −100⟩", "B:WK18,30,31:B9")


@pytest.mark.parametrize("critic", [bl.SuccessorCritic(), bl.OutcomeCritic(), bl.LambdaCritic()])
@settings(max_examples=30)
@given(st.lists(st.sampled_from(["", "5", "1425", "14253", "123546879", "142596"]), min_size=1, max_size=5))
def test_no_game_leaks_into_its_neighbour(critic, games):
    parts = [bl.Traces.from_positions([tictactoe.position(moves)]) for moves in games]
    assert critic(bl.Traces.join(parts), VALUE).y.tolist() == [y for p in parts for y in critic(p, VALUE).y]


def test_a_capture_pending_on_the_last_board_does_not_make_the_weights_quiet_only():
    resigned = checkers.position().play("11-15").play("22-18")
    value = bl.Value(bl.features_for(checkers, "six"))
    assert bl.OutcomeCritic()(bl.Traces.from_positions([resigned], [1]), value).quiet_only is None


@pytest.mark.parametrize("critic", [bl.SuccessorCritic(), bl.OutcomeCritic(), bl.LambdaCritic()], ids=repr)
def test_a_critic_works_out_each_boards_features_only_once(critic):
    asked = []
    features = bl.Features.of(tictactoe, lambda position: asked.append(position) or len(position.opposing))
    examples = critic(bl.Traces.from_positions([tictactoe.position("14253")]), bl.Value(features))
    assert examples.X.ravel().tolist() == [0, 1, 1, 2, 2]
    assert len(asked) == 5


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (WIN.results, "have 6 boards, but it gave 1"),
        (np.zeros(7), "have 6 boards, but it gave 7"),
        (np.zeros((6, 2)), r"shape \(6, 2\)"),
        (None, "gave None"),
        (["won"] * 6, "must be a number"),
    ],
)
def test_targets_must_be_one_number_for_each_board(targets, message):
    with pytest.raises(ValueError, match=f"one target for each board.*{message}"):
        bl.Examples.of(WIN, VALUE, targets)


@pytest.mark.parametrize(
    "form",
    [
        lambda X, y: (X, y),
        lambda X, y: [X.tolist(), y.tolist()],
        lambda X, y: (scipy.sparse.coo_matrix(X), y[:, None]),
        lambda X, y: SimpleNamespace(X=X, y=y),
    ],
)
def test_a_critic_may_return_plain_rows_and_targets(form):
    whole = bl.OutcomeCritic()(WIN, VALUE)
    plain = examples_from(lambda *_: form(whole.X, whole.y), WIN, VALUE)
    assert [repr(example) for example in plain[1:]] == [repr(example) for example in whole[1:]]
    assert plain[0].board is None
    assert examples_from(bl.OutcomeCritic(), WIN, VALUE)[0].board == whole[0].board
    assert len(examples_from(lambda *_: ([], []), WIN, VALUE)) == 0


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, r"returned None. It must return Examples.of.* or a pair \(X, y\)"),
        (np.zeros(2), "type ndarray. It must return Examples.of"),
        ((np.zeros((2, 5)), [1, 2]), r"shape \(2, 5\). It must have a row of 4 features"),
        (([1, 2], np.zeros((2, 4))), "a row of 4 features"),
        ((np.zeros((2, 4)), [1, 2, 3]), r"2 rows in X, and a y of shape \(3,\)"),
        ((np.zeros((2, 4)), None), "one target for each row"),
        ((np.zeros((2, 4)), [1, np.nan]), "nan in row 1"),
        ((WIN[0].positions, np.zeros(6)), "arrays of numbers"),
    ],
)
def test_a_critics_wrong_answer_is_named(answer, message):
    def mine(traces, value):
        return answer

    with pytest.raises(ValueError, match=f"The critic mine .*{message}"):
        examples_from(mine, WIN, VALUE)
