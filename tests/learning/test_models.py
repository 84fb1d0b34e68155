"""Ṽ as a network, as another library's regressor, and as any function."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor

import boardlearn as bl
from boardlearn.value.catalogue import built_in_features
from boardlearn.value.models import Neural
from boardlearn_envs import UserCodeError, checkers, connect_four, tictactoe
from support import ALL_GAMES, random_positions


def searched(player, position):
    return player.decide(position, np.zeros(1, np.int64))[1]


@pytest.mark.parametrize(
    ("game", "name", "hidden"),
    [
        (checkers, "six", 5),
        (checkers, "stages", 128),
        (checkers, "pieces", 128),
        (tictactoe, "patterns", 3),
        (ALL_GAMES[-1], "contact", 128),
    ],
    ids=str,
)
@pytest.mark.parametrize("deep", [False, True], ids=["one layer", "two"])
def test_search_sees_the_network_that_the_formula_defines(game, name, hidden, deep):
    features, rng = bl.features_for(game, name), np.random.default_rng(0)
    sizes = [len(features), hidden, *[64] * deep]
    layers = [rng.normal(0, 0.3, (1 + inputs, units)) for inputs, units in pairwise(sizes)]  # biases first
    top = rng.normal(0, 0.3, 1 + sizes[-1])
    weights = np.concatenate([top, *reversed(layers)], axis=None, dtype=np.float32)
    value = bl.Value(features, Neural(weights, hidden, deep))

    def formula(position):
        units = features.rows(np.array([position.state]))
        for layer in layers:
            units = np.maximum(units @ layer[1:] + layer[0], 0)
        return top[0] + units @ top[1:]

    greedy, one_ply = bl.player(value, search="greedy"), bl.player(value, search=1)
    for position in list(random_positions(game, 2))[::3]:
        following = [position.play(move) for move in position.legal_moves()]
        assert [value(position), value.of_state(position.state)] == pytest.approx(
            [*formula(position)] * 2, abs=1e-3
        )
        if all(after.outcome() is None for after in following):
            best = pytest.approx(
                max(-formula(after)[0] for after in following),
                abs=0.02 if name in ("stages", "pieces") else 1e-3,
            )  # in int16
            assert searched(greedy, position) == best
            assert game is checkers or searched(one_ply, position) == best


@pytest.mark.parametrize("hidden", [0, 64])
@pytest.mark.parametrize("game", ALL_GAMES, ids=repr)
def test_every_game_learns_on_its_bare_board(game, hidden):
    assert "board" in [features.name for features in built_in_features(game)]
    games = 12_000 if game.dice else 4000  # backgammon's short λ-returns start slowly, and end better
    value = bl.train(game, features="board", hidden=hidden, games=games, monitor=[]).value
    assert bl.match(bl.player(value, search="greedy"), "random", games=200).score > (
        0.7 if game is tictactoe else 0.85
    )


def test_a_hidden_layer_beats_a_line_on_the_bare_board():
    line, network = (
        bl.train(connect_four, features="board", hidden=n, games=60_000, monitor=[]) for n in (0, 64)
    )
    assert (
        bl.match(bl.player(network.value, search=2), bl.player(line.value, search=2), games=400).score > 0.6
    )


def test_a_network_is_saved_whole_and_serves_every_command(cli):
    run = bl.train(tictactoe, features="board", hidden=8, games=512, out="run")
    loaded = bl.load("run")
    assert loaded.weights.shape == (1 + (2 + 36) * 8,)
    assert loaded(tictactoe.position("51")) == run.value(tictactoe.position("51")) != 0
    assert cli.report("evaluate", "run@500nodes", "--against", "run@2", "--games", 2)["game"] == "tictactoe"
    assert len(cli.report("explain", "run", "--position", "51")["moves"]) == 7
    with pytest.raises(ValueError, match="Only a linear"):
        loaded.named_weights  # noqa: B018


class Counting:
    """A regressor that is linear, and does not say so."""

    sizes = []  # noqa: RUF012 (shared, so that copies add to it too)

    def partial_fit(self, X, y):
        self.line = getattr(self, "line", bl.LMS()).partial_fit(X, y)

    def predict(self, X):
        self.sizes.append(X.shape[0])
        return self.line.predict(X)


def test_a_regressor_plays_and_learns_as_the_line_that_it_is():
    settings = {"games": 24, "round_size": 8, "monitor": []}
    python, compiled = bl.train(learner=Counting(), **settings).value, bl.train(**settings).value
    for position in list(random_positions(checkers, 1))[::5]:
        for search in "greedy", 1, 3, "300nodes":
            found, expected = (
                searched(bl.player(value, search=search), position) for value in (python, compiled)
            )
            assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("search", "sizes"), [("greedy", [7]), (1, [7]), (2, [7] * 7)])
def test_a_regressor_is_asked_once_about_all_of_a_boards_moves(search, sizes):
    value = bl.train(connect_four, learner=Counting(), games=2, monitor=[]).value
    Counting.sizes.clear()
    bl.player(value, search=search).choose(connect_four.position())
    assert Counting.sizes == sizes


def test_a_regressors_value_is_left_alone_by_later_learning():
    values = []
    learner = MLPRegressor(hidden_layer_sizes=(4,), learning_rate_init=0.1, random_state=0)
    bl.train(
        tictactoe,
        learner=learner,
        games=6,
        round_size=2,
        monitor=[],
        callback=lambda it: values.append(it.value),
    )
    assert len({value(tictactoe.position("5")) for value in values}) == 3


def test_a_run_that_cannot_save_its_regressor_stops_after_one_round(cli):
    with pytest.raises(ValueError, match="Counting has no coef_, so its Ṽ cannot be saved in run"):
        bl.train(tictactoe, learner=Counting(), games=10**9, out="run")
    assert not Path("run/checkpoint.npz").exists()


def test_a_function_is_searched_as_the_same_weights_are():
    handset = bl.player("handset@3")
    function = bl.player(lambda position: handset.value(position), game=checkers, search=3)
    for position in list(random_positions(checkers, 1))[::7]:
        assert searched(function, position) == searched(handset, position)


def test_a_function_sees_the_true_side_to_move_and_its_slip_is_named():
    def worth(position):
        return {"Black": 0}[position.turn]

    with pytest.raises(UserCodeError, match=r"test_models.py, line \d+: worth\(\) raised KeyError.*W:W21"):
        bl.player(worth, search=1).choose(checkers.position())


def test_weights_that_know_only_quiet_boards_say_so_and_greedy_play_heeds_it(tmp_path):
    value = bl.train(checkers, critic="lambda", search=2, games=2000, monitor=[], out=tmp_path).value
    assert bl.load(tmp_path).quiet_only
    assert not bl.train(checkers, critic="lambda", games=2, monitor=[]).value.quiet_only
    for position in random_positions(checkers, 1):
        assert searched(bl.player(value, search="greedy"), position) == searched(
            bl.player(value, search=1), position
        )
    assert bl.match("pretrained@greedy", "random", games=200).score > 0.97


@pytest.mark.parametrize("hidden", [8, 64])
def test_a_network_on_a_few_features_keeps_its_units_and_plays_as_well_as_a_line(hidden):
    value = bl.train(checkers, hidden=hidden, games=10_000, monitor=[]).value
    assert value(checkers.position("B:W25-32:B1-10")) > value(checkers.position("B:W23-32:B1-8")) + 20
    assert bl.match(bl.player(value, search="greedy"), "handset@greedy", games=400).score > 0.42


@pytest.mark.parametrize("settings", [{"games": 512}, {"games": 6144, "critic": "outcome"}], ids=str)
def test_a_network_beats_random_play_after_few_games_and_from_noisy_targets(settings):
    for seed in range(3):
        value = bl.train(checkers, features="board", hidden=32, seed=seed, monitor=[], **settings).value
        assert bl.match(bl.player(value, search=1), "random", games=200).score > 0.85
