import pickle

import numpy as np
import pytest

import boardlearn as bl
from boardlearn.value.catalogue import built_in_features
from boardlearn_envs import checkers, connect_four, tictactoe
from support import ALL_GAMES, random_positions

ALL_FEATURES = [features for game in ALL_GAMES for features in built_in_features(game)]


def x(position, features=None):
    return bl.features_for(position.game, features).rows(np.array([position.state]))


def jumped_first(position):
    """The pieces that the mover's captures begin with, found from the moves' text."""
    hops = {tuple(map(int, str(move).split("x")[:2])) for move in position.legal_moves() if "x" in str(move)}
    return {(a + b + 1 - (min(a, b) - 1) // 4 % 2) // 2 for a, b in hops}


def test_the_six_features_equal_a_count_from_the_fen():
    for position in random_positions(checkers, 15):
        turn, *sides = str(position).split(":")
        own, foes = sorted(sides, key=lambda side: side[0] != turn)
        passed = checkers.position(f"{foes[0]}:{own}:{foes}")
        counts = [own.count(",") + 1, foes.count(",") + 1, own.count("K"), foes.count("K")]
        assert x(position)[0].tolist() == [*counts, len(jumped_first(passed)), len(jumped_first(position))]


def test_open_lines_are_counted_for_the_side_to_move():
    assert x(tictactoe.position("519"))[0].tolist() == [2, 5, 0, 0]
    assert x(connect_four.position("4"))[0].tolist() == [0, 7, 0, 0, 0, 0]
    assert x(connect_four.position("414142"))[0][4:].tolist() == [1, 0]


def test_a_window_has_a_column_for_each_arrangement():
    """Tic-tac-toe's one window is the whole board, so only mirror images share their columns."""
    boards = {}
    for position in random_positions(tictactoe, 100):
        drawn = position.diagram()
        mirrored = "\n".join(line[::-1] for line in drawn.splitlines())
        boards.setdefault(frozenset(x(position, "patterns").indices), set()).add(min(drawn, mirrored))
    assert len(boards) == len(set.union(*boards.values())) > 300


def test_mirror_images_in_connect_four_have_the_same_patterns():
    for position in random_positions(connect_four, 3):
        mirrored = connect_four.position("".join(str(8 - int(column)) for column in str(position)))
        assert (x(position, "patterns") != x(mirrored, "patterns")).nnz == 0


@pytest.mark.parametrize("features", ALL_FEATURES, ids=repr)
def test_search_and_learning_see_the_same_value(features):
    value = bl.Value(features, np.random.default_rng(0).normal(size=len(features) + 1))
    greedy = bl.player(value, search="greedy")
    for position in list(random_positions(features.game, 3))[::3]:
        following = [position.play(move) for move in position.legal_moves()]
        if all(after.outcome() is None for after in following):
            _, searched = greedy.decide(position, np.zeros(1, np.int64))
            assert searched == pytest.approx(max(-value(after) for after in following))


@pytest.mark.parametrize("features", ALL_FEATURES, ids=repr)
def test_rows_do_not_depend_on_their_batch(features):
    states = np.array([position.state for position in random_positions(features.game, 4)])
    weights = np.random.default_rng(0).normal(size=len(features))
    singly = [(features.rows(state[None]) @ weights)[0] for state in states]
    assert features.rows(states) @ weights == pytest.approx(singly)
    assert features.rows(states[:0]).shape == (0, len(features))


def test_a_value_is_named_read_only_and_can_be_pickled():
    value = pickle.loads(pickle.dumps(bl.Value(bl.features_for(checkers), [1, 2, -3, 0, 0, 0, 0])))
    assert value(checkers.position("W:W30,31:B1")) == 1 + 2 * 2 - 3
    assert value.named_weights["opposing pieces"] == -3
    with pytest.raises(ValueError, match="read-only"):
        value.weights[0] = 5


@pytest.mark.parametrize(("weights", "cause"), [([1, 2], "need 7 weights"), ([np.nan] * 7, "finite")])
def test_bad_weights_are_named(weights, cause):
    with pytest.raises(ValueError, match=cause):
        bl.Value(bl.features_for(checkers), weights)


def test_a_board_full_of_kings_stays_within_the_patterns_buffer():
    own = checkers.cells & (1 << 17) - 1
    row = bl.features_for(checkers, "patterns").rows(
        np.array([[own, checkers.cells ^ own, checkers.cells, 0]])
    )
    assert 200 < row.nnz <= 256
