import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression

from boardlearn.arena.ratings import EXTRA_GAMES, bradley_terry


def expected(difference):
    return 1 / (1 + 10 ** (-difference / 400))


def simulated(elos, openings, rng, draws=0.0, lopsided=0.0, taste=0.0):
    """Each player's totals. Whatever the options, a game's expected score is the one that the ratings give.

    `draws` is the share of drawn games between equals. `lopsided` is the share of openings whose luck is one
    colour's in both games. `taste` is the share in which a player has the same luck against everyone.
    """
    first, second = np.triu_indices(len(elos), 1)
    p = expected(elos[first] - elos[second])
    luck = rng.random((2, openings, len(p)))
    luck[1] = np.where(rng.random((openings, 1)) < lopsided, 1 - luck[0], luck[1])
    luck = np.where(rng.random((openings, 1)) < taste, rng.random((openings, len(elos)))[:, first], luck)
    drawn = draws * np.minimum(p, 1 - p)
    pairs = ((luck < p - drawn) / 2 + (luck < p + drawn) / 2).sum(axis=0)
    return pairs @ np.eye(len(elos))[first] + (2 - pairs) @ np.eye(len(elos))[second]


def coverage(elos, openings, trials, **options):
    """For each player, the share of tournaments in which its interval held its true rating."""
    rng, elos = np.random.default_rng(0), np.array(elos, float)
    truth = elos - brentq(lambda zero: expected(zero - elos).mean() - 0.5, -5000, 5000)
    found = (bradley_terry(simulated(elos, openings, rng, **options)) for _ in range(trials))
    return np.mean([(low <= truth) & (truth <= high) for _, low, high in found], axis=0)


FIELDS = {
    "two": ([0, 100], 50, {}),
    "draws": ([0, 30, 100, 150, 300], 50, {"draws": 0.7}),
    "lopsided openings": ([0, 30, 100, 150, 300], 50, {"draws": 0.3, "lopsided": 0.7}),
    "openings that suit a player": ([0, 30, 100, 150, 300, 310], 50, {"draws": 0.3, "taste": 0.8}),
    "a class with few games": (np.linspace(0, 500, 16), 2, {"draws": 0.3}),
    "a ladder with sweeps": ([0, 400, 800, 1200], 20, {"draws": 0.3}),
}


@pytest.mark.parametrize("field", FIELDS)
def test_intervals_hold_the_true_rating_95_times_in_100(field):
    elos, openings, options = FIELDS[field]
    covered = coverage(elos, openings, 200, **options)
    assert 0.93 <= covered.mean() <= 0.99
    assert covered.min() >= 0.9


def test_an_entrant_that_loses_every_game_hardly_widens_the_others_intervals():
    scores = simulated(np.array([0.0, 50, 100, 150]), 200, np.random.default_rng(0))
    without, beside = bradley_terry(scores), bradley_terry(np.column_stack([scores + 2, np.zeros(200)]))
    assert (beside.high - beside.low)[:4] == pytest.approx(without.high - without.low, rel=0.15)


def test_ratings_are_those_of_a_logistic_regression():
    wins = np.array([[0, 13, 15.5], [7, 0, 12], [4.5, 8, 0]])
    winners, losers = np.nonzero(wins)
    X, weights = np.eye(3)[winners] - np.eye(3)[losers], wins[winners, losers] + EXTRA_GAMES / 4
    peer = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-10)
    peer.fit([*X, *-X], [1] * 6 + [0] * 6, sample_weight=[*weights, *weights])
    elo = bradley_terry(np.tile(wins.sum(axis=1) / 10, (10, 1))).elo
    assert np.diff(elo) == pytest.approx(np.diff(peer.coef_[0]) * 400 / np.log(10), abs=0.01)


@given(
    st.integers(2, 30), st.sampled_from([1, 2, 50, 2000]), st.sampled_from([0, 100, 20_000]), st.booleans()
)
def test_any_results_give_finite_ratings_in_the_order_of_the_scores(players, openings, spread, all_drawn):
    rng = np.random.default_rng(players)
    scores = simulated(rng.random(players) * spread, min(openings, 50), rng, draws=all_drawn)
    scores = np.resize(scores, (openings, players))
    elo, low, high = bradley_terry(scores)
    assert np.isfinite([low, high]).all()
    assert ((low < elo) & (elo < high)).all()
    games = 2 * openings + EXTRA_GAMES / (players - 1)
    predicted = games * (expected(elo[:, None] - elo).sum(axis=1) - 0.5)
    assert predicted == pytest.approx(scores.sum(axis=0) + EXTRA_GAMES / 2, abs=1e-3)
    assert expected(-elo).mean() == pytest.approx(0.5)


def test_a_player_that_lost_every_game_is_surely_below_the_others():
    elo, low, high = bradley_terry(np.tile([3.0, 3, 0], (5, 1)))
    assert high[2] < 0 < low[0]
    assert elo[2] - low[2] > 2 * (high[2] - elo[2])
