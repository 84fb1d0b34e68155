import copy
import re

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from boardlearn.learners import LMS, ConvergenceWarning, DivergenceError, lms

FIRST_BOARD = [12, 12, 0, 0, 0, 0]


def books_rule(X, y, eta):
    w = np.zeros(X.shape[1] + 1)
    for x, target in zip(np.c_[np.ones(len(y)), X], y, strict=True):
        w += eta * (target - w @ x) * x
    return w


def untidy_csr(rng, rows, columns, entries):
    """Unsorted, with columns that come twice in a row."""
    parts = rng.normal(size=rows * entries), rng.integers(columns, size=rows * entries)
    return scipy.sparse.csr_array((*parts, np.arange(rows + 1) * entries), shape=(rows, columns))


@given(seed=st.integers(0, 999), columns=st.sampled_from([1, 4, 2000]), sparse=st.booleans())
def test_a_given_eta_is_the_books_rule(seed, columns, sparse):
    rng = np.random.default_rng(seed)
    X, y = untidy_csr(rng, 20, columns, 5), rng.normal(size=20)
    rows = X if sparse else X.toarray()
    learner = LMS(0.01).partial_fit(rows[:7], y[:7]).partial_fit(rows[7:], y[7:])
    assert [learner.intercept_, *learner.coef_] == pytest.approx(books_rule(X.toarray(), y, 0.01))


def test_fit_with_a_given_eta_repeats_the_rows_in_order():
    X, y = np.array([[1.0, 2], [3, 0], [0, 1]]), np.array([10.0, 2, 3])
    with pytest.warns(ConvergenceWarning):
        learner = LMS(0.1, max_iter=3).fit(X, y)
    expected = books_rule(np.tile(X, (3, 1)), np.tile(y, 3), 0.1)
    assert [learner.intercept_, *learner.coef_] == pytest.approx(expected)


def test_eta_is_read_at_each_call_and_j_is_of_the_errors_as_they_were_met():
    learner = LMS(0.1).partial_fit([[0]], [10]).set_params(eta=0.5).partial_fit([[0]], [5])
    assert learner.intercept_ == pytest.approx(3)
    assert learner.costs_ == pytest.approx([10**2 / 2, 4**2 / 2])


def test_the_books_own_eta_diverges_at_once_and_the_advice_is_stable():
    X, y, learner = [FIRST_BOARD] * 2, [100, 100], LMS(1e-4).partial_fit([FIRST_BOARD], [100])
    before = copy.deepcopy(vars(learner.set_params(eta=0.1)))
    with pytest.raises(DivergenceError, match=r"η = 0.1 is too large .* below 0.0069\.$") as error:
        learner.partial_fit(X, y)
    np.testing.assert_equal(vars(learner), before)
    advice = float(re.findall(r"below (.*)\.", str(error.value))[0])
    assert LMS(advice).partial_fit(X * 2000, y * 2000).predict(X) == pytest.approx(y)


def test_slow_divergence_over_many_calls_is_caught_while_the_weights_are_small():
    learner = LMS(0.007)
    with pytest.raises(DivergenceError):
        [learner.partial_fit([FIRST_BOARD], [100]) for _ in range(1000)]
    assert np.abs(learner.coef_).max() < 1000


@pytest.mark.parametrize("columns", [10, 100_000])
def test_sparse_divergence_leaves_the_weights_as_they_were(columns):
    X, y = untidy_csr(np.random.default_rng(0), 100, columns, 20), np.ones(100)
    learner = LMS(1e-3).partial_fit(X, y)
    before = learner.coef_.copy()
    with pytest.raises(DivergenceError):
        learner.set_params(eta=1e6).partial_fit(X, y)
    np.testing.assert_equal(learner.coef_, before)


def test_a_large_error_under_a_stable_eta_is_no_divergence():
    learner = LMS(0.1)
    learner.intercept_, learner.coef_ = 0.0, np.array([1000.0])
    assert learner.partial_fit([[1]], [0]).coef_ == pytest.approx([900])


@given(seed=st.integers(0, 999), sparse=st.booleans())
def test_a_default_step_never_passes_its_rows_target(seed, sparse):
    rng = np.random.default_rng(seed)
    learner = LMS().partial_fit(rng.normal(size=(5000, 2)), np.zeros(5000))
    outlier = abs(untidy_csr(rng, 1, 2, 1)) * 1e6
    if sparse:  # the same column 500 times
        outlier = scipy.sparse.csr_array((np.ones(500), np.zeros(500, int), [0, 500]), shape=(1, 2))
    row = outlier if sparse else outlier.toarray()
    assert learner.partial_fit(row, [100]).predict(row) == pytest.approx([100])


def test_the_moments_are_of_all_rows_seen():
    X, learner = np.random.default_rng(0).normal(size=(100, 2)) + np.array([1e9, 0]), LMS()
    for rows in np.split(X, [1, 30]):
        learner.partial_fit(rows, np.zeros(len(rows)))
    assert learner.moments_ == pytest.approx(np.c_[[100, 100], X.mean(axis=0), X.var(axis=0)], rel=1e-6)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_default_steps_do_not_depend_on_the_units(form):
    rng = np.random.default_rng(0)
    X, y, units = rng.poisson(1, (500, 3)), rng.normal(size=500), np.array([1e-6, 1, 1e6])
    plain, scaled = LMS().partial_fit(form(X), y), LMS().partial_fit(form(X * units), y)
    assert scaled.coef_ * units == pytest.approx(plain.coef_)


def test_the_default_step_decays_with_the_rows_seen():
    def step(rows_seen):
        return (
            LMS()
            .partial_fit(np.zeros((rows_seen, 1)), np.zeros(rows_seen))
            .partial_fit([[0]], [1])
            .intercept_
        )

    assert step(lms.ROWS_TO_HALVE) == pytest.approx(step(1) / 2, rel=1e-4)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_default_steps_are_the_books_rule_on_standardised_features(form):
    rng = np.random.default_rng(0)
    X, y = rng.normal([5, -20, 0], [1, 10, 0.1], size=(301, 3)), rng.normal(size=301)
    centre, size = (X.mean(axis=0), X.std(axis=0)) if form is np.array else (0, np.sqrt((X**2).mean(axis=0)))
    w = books_rule((X - centre) / size, y - y.mean(), lms.FIRST_SHARE / 4)
    expected = y.mean() + w[0] + (X - centre) / size @ w[1:]
    assert LMS().partial_fit(form(X), y).predict(X) == pytest.approx(expected)


@pytest.mark.parametrize(("eta", "expected"), [(0.001, 100 * 0.001 * 17), (0.1, 100), (0.9, 100), (1e9, 100)])
def test_a_coherent_step_stops_at_its_target_where_a_column_repeats(eta, expected):
    row = scipy.sparse.csr_array((np.ones(4), [1, 1, 1, 1], [0, 4]), shape=(1, 3))  # 1 + |x|² = 17
    assert LMS(eta, coherence=True).partial_fit(row, [100]).predict(row) == pytest.approx([expected])


@given(seed=st.integers(0, 999), eta=st.sampled_from([0.01, 0.1, 0.9]))
def test_coherence_treats_a_repeated_column_as_its_sum(seed, eta):
    rng = np.random.default_rng(seed)
    X, y = untidy_csr(rng, 20, 4, 6), rng.normal(size=20)
    X.data = np.abs(X.data)
    repeated, summed = (LMS(eta, coherence=True).partial_fit(rows, y) for rows in (X, X.toarray()))
    assert [repeated.intercept_, *repeated.coef_] == pytest.approx([summed.intercept_, *summed.coef_])


def test_divergence_is_seen_where_a_column_repeats():
    row = scipy.sparse.csr_array((np.ones(40), np.zeros(40, int), [0, 40]), shape=(1, 1))
    with pytest.raises(DivergenceError, match=r"below 0\.0012\."):  # 2 / (1 + 40²)
        LMS(0.1).partial_fit(row, [100])


@given(seed=st.integers(0, 999), eta=st.sampled_from([0.01, 0.9]), sparse=st.booleans())
def test_coherence_scales_each_rate_by_how_steadily_its_weight_has_moved(seed, eta, sparse):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(20, 5)) * (rng.random((20, 5)) < 0.6), rng.normal(size=20)
    w, net, gross = np.zeros((3, 6))
    for x, target in zip(np.c_[np.ones(20), X], y, strict=True):
        rates, change = np.divide(abs(net), gross, np.ones(6), where=gross > 0), (target - w @ x) * x
        w += min(eta, 1 / (rates @ x**2)) * rates * change
        net, gross = net + change, gross + abs(change)
    rows = scipy.sparse.csr_array(X) if sparse else X
    learner = LMS(eta, coherence=True).partial_fit(rows[:7], y[:7]).partial_fit(rows[7:], y[7:])
    assert [learner.intercept_, *learner.coef_] == pytest.approx(w)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_fit_converges_on_small_tables_whose_features_go_together(form):
    rng = np.random.default_rng(0)
    for _ in range(20):
        rows = rng.integers(8, 60)
        X = rng.normal(size=(rows, rng.integers(1, 7))) + rng.uniform(0, 6) * rng.normal(size=(rows, 1))
        y = X @ rng.normal(size=X.shape[1]) + rng.normal(size=rows)
        learner, design = LMS().fit(form(X), y), np.c_[np.ones(rows), X]
        assert learner.converged_
        assert learner.predict(X) == pytest.approx(design @ np.linalg.lstsq(design, y)[0], abs=0.02)
