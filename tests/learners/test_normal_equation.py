from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse

from boardlearn.learners import ConvergenceWarning, NormalEquation, normal_equation


def exact_solution(X, y):
    """Gauss-Jordan elimination on XᵀXθ = Xᵀy, in fractions."""
    table = np.vectorize(Fraction)(np.c_[np.ones(len(y)), X, y])
    system = table[:, :-1].T @ table
    for i in range(len(system)):
        row = system[i] / system[i, i]
        system = system - np.outer(system[:, i], row)
        system[i] = row
    return system[:, -1].astype(float)


@pytest.mark.parametrize(("degree", "digits"), [(1, 13), (3, 11), (5, 9), (8, 7), (10, 6)])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_ill_conditioned_polynomials_keep_their_digits(degree, digits, form):
    x = np.linspace(3, 9, 60)
    X, y = x[:, None] ** np.arange(1, degree + 1), np.sin(x) + np.random.default_rng(0).normal(size=60)
    learner = NormalEquation().fit(form(X), y)
    assert [learner.intercept_, *learner.coef_] == pytest.approx(exact_solution(X, y), rel=10.0**-digits)


def test_a_column_repeated_in_another_unit_shares_the_weight():
    celsius = np.random.default_rng(0).normal(20, 3, 1000)
    learner = NormalEquation().fit(np.c_[celsius, celsius + 273.15], 4 * celsius)
    assert learner.coef_ == pytest.approx([2, 2])


def test_partial_fit_makes_the_smallest_change():
    learner = NormalEquation().fit([[0, 0], [1, 0], [0, 1]], [0, 5, 1])
    assert learner.partial_fit([[0, 0], [1, 1]], [0, 8]).coef_ == pytest.approx([6, 2])


def test_more_features_than_rows_fit_exactly():
    X = np.random.default_rng(0).normal(size=(5, 20))
    assert NormalEquation().fit(X, range(5)).predict(X) == pytest.approx(range(5), abs=1e-12)


def test_large_sparse_rows_with_one_hot_columns_give_the_dense_answer(monkeypatch):
    monkeypatch.setattr(normal_equation, "MOST_CELLS_MADE_DENSE", 0)
    rng = np.random.default_rng(0)
    X = np.c_[np.eye(20)[rng.integers(20, size=500)], 1e9 + rng.normal(size=500), np.zeros(500)]
    y = rng.normal(size=500)
    sparse = NormalEquation().fit(scipy.sparse.csr_array(X), y)
    assert sparse.converged_
    assert sparse.coef_ == pytest.approx(NormalEquation().fit(X, y).coef_, abs=1e-6)


def test_large_sparse_rows_that_it_cannot_solve_are_said(monkeypatch):
    monkeypatch.setattr(normal_equation, "MOST_CELLS_MADE_DENSE", 0)
    x, y = np.random.default_rng(0).normal(size=(2, 100))
    with pytest.warns(ConvergenceWarning, match="dense array"):
        NormalEquation().fit(scipy.sparse.csr_array(np.c_[x, x + 1e-6 * y]), y)


def test_too_many_features_are_sent_to_gradient_descent():
    with pytest.raises(ValueError, match=r"at most 10,000 features, and X has 10,001\. Use gradient descent"):
        NormalEquation().fit(np.zeros((2, 10_001)), [1, 2])
