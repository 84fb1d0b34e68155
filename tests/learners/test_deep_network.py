"""The network of two hidden layers, and its optimiser."""

import numpy as np
import pytest
import scipy.sparse
from sklearn.datasets import make_friedman1
from sklearn.neural_network import MLPRegressor

from boardlearn.learners import DeepNetwork, Network
from boardlearn.learners.soap import MOST_TURNED, Soap


def parity(rows, seed):
    """Sparse bits, and a target that is a product of four of them."""
    X = np.random.default_rng(seed).integers(2, size=(rows, 12)).astype(float)
    return scipy.sparse.csr_array(X), 50 * np.prod(2 * X[:, :4] - 1, axis=1) + 7


def test_its_layers_are_the_formula_in_the_users_units():
    X, y = make_friedman1(500, random_state=0)
    learner = DeepNetwork(5).partial_fit(X := 1000 * X + 5000, y).partial_fit(X, y)
    weights, biases, (second, second_biases, outputs, intercept) = learner.layers()
    assert (weights.shape, second.shape) == ((10, 5), (5, 64))
    units = np.maximum(np.maximum(X @ weights + biases, 0) @ second + second_biases, 0)
    assert learner.predict(X) == pytest.approx(intercept + units @ outputs)
    assert np.ptp(learner.predict(X)) > 0


def test_it_predicts_as_well_as_scikit_learns_network():
    X, y = make_friedman1(3000, noise=1, random_state=0)
    peer = MLPRegressor(hidden_layer_sizes=(64, 64), learning_rate_init=0.01, max_iter=500, random_state=0)
    ours, theirs = (one.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) for one in (DeepNetwork(), peer))
    assert ours > max(theirs - 0.01, 0.93)


def test_a_second_layer_learns_what_few_units_of_one_cannot():
    scores = [
        kind(6).partial_fit(*parity(600_000, 0)).score(*parity(2000, 1)) for kind in (Network, DeepNetwork)
    ]
    assert scores[0] < 0.95 < 0.99 < scores[1]


def test_it_learns_the_mean_of_skewed_noise_whose_size_varies():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(500_000, 1))
    y = (1 + 9 * x[:, 0]) * rng.exponential(size=len(x))
    assert DeepNetwork(8).partial_fit(x, y).predict([[0], [1]]) == pytest.approx([1, 10], rel=0.05)


@pytest.mark.parametrize("rows", [6, MOST_TURNED + 1])
def test_soap_finds_the_bottom_of_a_narrow_valley_that_lies_askew(rows):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(6, 6)))[0]
    curvature, goal = axes * np.logspace(0, -4, 6) @ axes.T, rng.normal(size=(rows, 6))
    soap, weights = (
        Soap(*(np.zeros(shape, np.float32) for shape in Soap.shapes(rows, 6))),
        np.zeros((rows, 6)),
    )
    for step in range(1, 800):
        weights -= (
            0.05 * (1 - step / 800) * soap.direction(((weights - goal) @ curvature).astype(np.float32), step)
        )
    assert np.abs(weights - goal).mean() < 0.01
