import copy

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from boardlearn.learners import ConvergenceWarning, Network, NormalEquation, network_kernels

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "error::boardlearn.learners.ConvergenceWarning"
)
both_forms = pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])


def h(table, x):
    """A table's rows are the features' weights, the biases, the outputs and the intercept."""
    return table[-1, 0] + table[-2] @ np.maximum(0, table[-3] + x @ table[:-3])


def one_step(table, row, target, eta, steepness):
    """The table after the kernel's step on one sparse row."""
    hidden, block = table.shape[1], network_kernels.empty_block(row, 1)
    padded = network_kernels.aligned_copy(table.astype(np.float32), network_kernels.padded(hidden) - hidden)
    entries = row.data, row.indices.astype(np.int32), row.indptr.astype(np.int32)
    features = row.shape[1]
    network_kernels.gather(entries, np.array([0]), np.ones(features), block, np.zeros(features, np.float32))
    _, steepness = network_kernels.learn(
        block, np.float32([target]), padded.ravel(), padded.shape[1], eta, steepness
    )
    assert not padded[:, table.shape[1] :].any()
    return padded[:, : table.shape[1]].astype(float), steepness


def bits(rng, rows):
    """Rows of zeros and ones, and a target that no line can follow."""
    X = (rng.random((rows, 12)) < 0.4).astype(float)
    return X, 100 * (X[:, 0] != X[:, 1]) - 60 * X[:, 2] * X[:, 3]


@pytest.mark.parametrize("hidden", [1, 5, 64, 70])
def test_a_step_is_the_error_times_the_gradient_by_finite_differences(hidden):
    rng = np.random.default_rng(hidden)
    table = rng.normal(size=(8, hidden)).astype(np.float32).astype(float)
    row = scipy.sparse.csr_array(([0.5, -2.0, 1.0, 0.25], [3, 0, 1, 3], [0, 4]), shape=(1, 5))
    x, gradient = row.toarray()[0], np.zeros_like(table)
    for at in np.ndindex(table.shape):
        nudge = np.zeros_like(table)
        nudge[at] = 1e-6
        gradient[at] = (h(table + nudge, x) - h(table - nudge, x)) / 2e-6
    typical = float((gradient**2).sum())
    after, steepness = one_step(table, row, h(table, x) + 3, 0.1, typical)
    assert steepness == pytest.approx(typical, rel=1e-6)
    assert after - table == pytest.approx(0.1 / typical * 3 * gradient, abs=1e-6)


@given(seed=st.integers(0, 999), target=st.sampled_from([0.1, 5.0, 1000.0]), repeats=st.integers(1, 50))
def test_no_rate_takes_active_units_past_the_target(seed, target, repeats):
    table = np.random.default_rng(seed).uniform(0, 0.01, size=(4, 8))
    row = scipy.sparse.csr_array((np.ones(repeats), np.zeros(repeats, int), [0, repeats]), shape=(1, 1))
    x = np.array([repeats])
    after, _ = one_step(table, row, h(table, x) + target, 1e9, 1.0)
    assert 0 < h(after, x) - h(table, x) <= target * 1.0001


@both_forms
@pytest.mark.parametrize("seed", range(3))
def test_fit_learns_a_curve_from_unscaled_features(form, seed):
    X = np.random.default_rng(seed).normal([0, -300, 7], [0.01, 20, 0], size=(3000, 3))
    y = 1e6 + X[:, 0] * (X[:, 1] + 300)
    network = Network(32, random_state=seed).fit(form(X[:2000]), y[:2000])
    assert network.converged_
    assert network.score(form(X[2000:]), y[2000:]) > 0.97 > 0.1 > NormalEquation().fit(X, y).score(X, y)
    assert network.costs_[-1] == pytest.approx(np.mean((network.predict(X[:2000]) - y[:2000]) ** 2) / 2)
    assert not hasattr(network, "coef_")


def live_units(network, X):
    weights, biases, *_ = network.layers()
    return (X @ weights + biases > 0).any(axis=0).sum()


def test_fit_follows_waves_and_keeps_its_units():
    X = np.random.default_rng(0).uniform(1000, 1004, size=(3000, 2))
    y = np.sin(3 * X[:, 0]) * np.cos(3 * X[:, 1])
    network = Network().fit(X[:2000], y[:2000])
    assert network.score(X[2000:], y[2000:]) > 0.95
    assert live_units(network, X) >= 56


@both_forms
def test_a_curve_that_is_too_much_for_the_units_is_said_not_to_be_fitted(form):
    x = np.linspace(0, 40, 2000)[:, None]
    with pytest.warns(ConvergenceWarning, match="errors follow a pattern"):
        network = Network(4).fit(form(x), np.sin(x[:, 0]))
    assert not network.converged_
    assert network.score(x, np.sin(x[:, 0])) < 0.8


def test_noise_is_not_taken_for_a_pattern_that_was_missed():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 2))
    assert Network().fit(X, X[:, 0] + rng.normal(0, 2, len(X))).converged_


@pytest.mark.parametrize("seed", range(2))
def test_on_a_small_noisy_table_it_predicts_new_rows_as_well_as_a_line(seed):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    line = cross_val_score(LinearRegression(), X, y, cv=3).mean()
    assert cross_val_score(Network(random_state=seed), X, y, cv=3).mean() > line - 0.03


def test_rows_that_say_nothing_of_each_other_are_fitted_only_without_early_stopping():
    X = np.arange(16)[:, None] >> np.arange(4) & 1
    parity = X.sum(axis=1) % 2
    with pytest.warns(ConvergenceWarning, match="no better than their mean.*early_stopping=False"):
        assert not Network().fit(X, parity).converged_
    assert Network(early_stopping=False).fit(X, parity).score(X, parity) > 0.99


def test_a_table_with_no_row_to_spare_is_fitted():
    X, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert Network().fit(X, xor).predict(X) == pytest.approx(xor, abs=0.01)


def test_noisy_targets_do_not_switch_the_units_off():
    rng, network = np.random.default_rng(0), Network(32)
    X, slopes = scipy.sparse.csr_array((rng.random((50_000, 128)) < 0.12) * 1.0), rng.normal(size=128)
    for _ in range(6):
        network.partial_fit(X, X @ slopes + rng.normal(0, 12, X.shape[0]))
    assert network.score(X, X @ slopes) > 0.8


def test_a_state_of_format_2_goes_on_learning():
    X, y = bits(np.random.default_rng(0), 10_000)
    network = Network(32).partial_fit(X[:100], y[:100])
    network.set_state({name: x for name, x in network.get_state().items() if name != "squares_"})
    assert network.partial_fit(X, y).score(X, y) > 0.9


@both_forms
def test_the_layers_are_what_predicts(form):
    X, y = bits(np.random.default_rng(0), 5000)
    network = Network(10).partial_fit(form(X * 7), y)
    weights, biases, outputs, intercept = network.layers()
    assert (weights.shape, biases.shape, outputs.shape) == ((12, 10), (10,), (10,))
    assert network.predict(form(X)) == pytest.approx(
        intercept + np.maximum(0, biases + X @ weights) @ outputs
    )


@both_forms
@pytest.mark.parametrize("eta", [None, 0.1])
def test_steps_do_not_depend_on_the_units(form, eta):
    X, y = bits(np.random.default_rng(0), 500)
    units = 2.0 ** np.arange(-150, 150, 25)
    plain, scaled = Network(8, eta).partial_fit(form(X), y), Network(8, eta)
    scaled.partial_fit(form(X * units), y * 2.0**200)
    assert scaled.predict(X * units) / 2.0**200 == pytest.approx(plain.predict(X))


@both_forms
def test_partial_fit_follows_targets_that_start_at_zero_and_move(form):
    rng, network = np.random.default_rng(0), Network(32)
    for factor in [0, 1e-6, 0.01, 1, 1, -3, -3, -3, -3]:
        X, y = bits(rng, 5000)
        network.partial_fit(form(X), factor * y)
    X, y = bits(rng, 1000)
    assert network.score(X, -3 * y) > 0.99


@both_forms
def test_rows_may_come_one_at_a_time(form):
    X, y = bits(np.random.default_rng(0), 2300)
    network = Network(32)
    for row in range(2000):
        network.partial_fit(form(X[row : row + 1]), y[row : row + 1])
    assert network.score(X[2000:], y[2000:]) > 0.9


def test_an_outlier_does_not_undo_what_was_learned():
    X, y = bits(np.random.default_rng(0), 20_000)
    network = Network(32).partial_fit(X, y).partial_fit(X[:1] * 1e90, [0]).partial_fit(X[:1], [1e4])
    assert network.partial_fit(X[:2000], y[:2000]).score(X, y) > 0.95


@both_forms
def test_a_feature_that_was_never_there_has_no_weight_and_a_rare_one_a_modest_one(form):
    X, y = bits(np.random.default_rng(0), 20_000)
    X = np.c_[X, np.zeros(len(y)), np.arange(len(y)) == 5000]
    weights = np.abs(Network(32).partial_fit(form(X), y).layers().weights).mean(axis=1)
    assert weights[-2] == 0 < weights[-1] < weights[0]


def test_the_average_predicts_better_than_the_last_weights():
    rng = np.random.default_rng(0)
    X, y = bits(rng, 200_000)
    network = Network(16, 0.1).partial_fit(scipy.sparse.csr_array(X), y + rng.normal(0, 30, len(y)))
    last = copy.deepcopy(network)
    last.average_ = last.weights_
    assert 1 - network.score(X, y) < (1 - last.score(X, y)) / 2


def test_eta_is_read_at_each_call_and_is_the_share_of_the_error_that_a_step_takes():
    X, y = bits(np.random.default_rng(0), 20_000)
    network = Network(32).partial_fit(X, y)

    def share(eta, row):
        twin, target = copy.deepcopy(network).set_params(eta=eta), y[row : row + 1] + 10
        for _ in range(2):
            twin.partial_fit(X[row : row + 1], target)
        return 1 - (twin.costs_[-1] / twin.costs_[-2]) ** 0.5

    for eta in 0.01, 0.1:
        assert np.mean([share(eta, row) for row in range(50)]) == pytest.approx(eta, rel=0.2)


@settings(max_examples=20)
@given(seed=st.integers(0, 999), eta=st.sampled_from([None, 1, 1e6]))
def test_heavy_tails_cannot_make_it_diverge(seed, eta):
    rng, network = np.random.default_rng(seed), Network(8, eta)
    X, y = rng.standard_cauchy((3000, 3)) ** 3, rng.standard_cauchy(3000)
    for rows in np.split(np.arange(3000), [1, 2, 1000, 2000]):
        network.partial_fit(X[rows], y[rows])
    assert np.median(np.abs(network.predict(X))) < np.abs(y).max()


def test_another_number_of_units_is_refused_and_loses_nothing():
    network = Network(4).partial_fit([[1], [2]], [1, 2])
    before = network.get_state()
    with pytest.raises(ValueError, match="hidden is 8, but 4 units were learned"):
        network.set_params(hidden=8).partial_fit([[1]], [1])
    np.testing.assert_equal(network.get_state(), before)


def test_a_state_of_the_wrong_shape_never_reaches_a_kernel():
    network = Network(4).partial_fit([[1, 0], [2, 1]], [1, 2])
    network.set_state(network.get_state() | {"weights_": network.weights_[1:]})
    with pytest.raises(ValueError, match="damaged"):
        network.partial_fit([[1, 0]], [1])
