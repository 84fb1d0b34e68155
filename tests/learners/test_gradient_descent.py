import re
import tracemalloc

import numpy as np
import pytest
import scipy.sparse

from boardlearn.learners import ConvergenceWarning, DivergenceError, GradientDescent, gradient_descent

RNG = np.random.default_rng(0)
X = RNG.poisson([1, 2, 5], (100, 3)).astype(float)
Y = 4 + X @ [1, -2, 3] + RNG.normal(size=100)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_given_alpha_takes_the_textbooks_steps(standardize, form):
    Z = np.c_[np.ones(100), (X - X.mean(axis=0)) / X.std(axis=0) if standardize else X]
    theta, costs = np.zeros(4), []
    for _ in range(20):
        theta -= 0.01 / 100 * Z.T @ (Z @ theta - Y)
        costs.append(np.sum((Z @ theta - Y) ** 2) / 200)
    with pytest.warns(ConvergenceWarning):
        whole = GradientDescent(0.01, max_iter=20, standardize=standardize).fit(form(X), Y)
    halves = GradientDescent(0.01, max_iter=10, standardize=standardize)
    assert whole.costs_ == pytest.approx(costs)
    assert whole.predict(X) == pytest.approx(Z @ theta)
    assert halves.partial_fit(form(X), Y).partial_fit(form(X), Y).predict(X) == pytest.approx(Z @ theta)


@pytest.mark.parametrize("excess", [1.01, 1e300])
def test_an_alpha_past_two_over_the_largest_eigenvalue_diverges_and_the_advice_converges(excess):
    Z = np.c_[np.ones(100), X]
    limit = 2 / np.linalg.eigvalsh(Z.T @ Z / 100)[-1]
    learner = GradientDescent(limit * excess, standardize=False)
    with pytest.raises(DivergenceError) as error:
        learner.fit(X, Y)
    assert not hasattr(learner, "coef_")
    advice = float(re.findall(r"below (.*)\.", str(error.value))[0])
    assert 0.9 * limit < advice < limit
    assert learner.set_params(alpha=advice).fit(X, Y).converged_


def test_a_small_gradient_from_small_units_is_not_convergence():
    with pytest.warns(ConvergenceWarning):
        GradientDescent(standardize=False, max_iter=100).fit(X * 1e-12, Y)


def test_a_signal_in_the_difference_of_two_near_copies_is_found():
    near = np.c_[X[:, 0], X[:, 0] + 0.01 * X[:, 1]]
    assert GradientDescent().fit(near, X[:, 1]).coef_ == pytest.approx([-100, 100], rel=1e-4)


def test_a_power_iteration_that_falls_short_is_corrected(monkeypatch):
    expected = GradientDescent().fit(X, Y).coef_
    monkeypatch.setattr(gradient_descent, "_curvature", lambda design, iterations: 0.3)
    assert GradientDescent().fit(X, Y).coef_ == pytest.approx(expected, rel=1e-5)


def test_sparse_rows_stay_sparse():
    X = scipy.sparse.random_array((20_000, 5000), density=0.002, rng=0).tocsr()
    weights = np.random.default_rng(0).normal(size=5000)
    tracemalloc.start()
    learner = GradientDescent().fit(X, X @ weights)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert learner.coef_ == pytest.approx(weights, abs=1e-5)
    assert peak < 10 * X.data.nbytes
