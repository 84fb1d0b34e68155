"""What holds for all the learners, and for the three that fit a line."""

import copy
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from boardlearn.learners import LMS, ConvergenceWarning, DeepNetwork, GradientDescent, Network, NormalEquation

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "error::boardlearn.learners.ConvergenceWarning"
)

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3)) * [1, 1000, 0.001] + [0, 2000, 0]
Y = 5 + X @ [2, 0.003, -1000] + RNG.normal(size=200)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


linear = pytest.mark.parametrize("kind", [LMS, GradientDescent, NormalEquation])


@pytest.fixture(params=[LMS, GradientDescent, NormalEquation, Network, DeepNetwork])
def kind(request):
    return request.param


@pytest.mark.parametrize(
    "form",
    [np.ndarray.tolist, np.asfortranarray, pd.DataFrame, scipy.sparse.csc_matrix, scipy.sparse.coo_array],
)
@linear
def test_any_form_of_unscaled_rows_gives_scikit_learns_answer(kind, form):
    learner, peer = kind().fit(form(X), list(Y)), LinearRegression(tol=1e-12).fit(X, Y)
    assert learner.converged_
    assert learner.coef_ == pytest.approx(peer.coef_, rel=1e-3)
    assert learner.predict(form(X)) == pytest.approx(peer.predict(X), abs=0.01)
    assert learner.score(form(X), Y) == pytest.approx(peer.score(X, Y))
    assert learner.costs_[-1] == pytest.approx(np.mean((learner.predict(X) - Y) ** 2) / 2)
    assert type(learner.intercept_) is float


@linear
def test_defaults_converge_on_real_correlated_data(kind):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    assert kind().fit(X, y).score(X, y) == pytest.approx(LinearRegression().fit(X, y).score(X, y), abs=1e-4)


@linear
@settings(max_examples=20)
@given(
    seed=st.integers(0, 999),
    power=st.integers(-60, 60),
    offset=st.sampled_from([0, 1e6]),
    sparse=st.booleans(),
)
def test_units_repeated_and_constant_columns_change_no_prediction(kind, seed, power, offset, sparse):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(100, 3)) * (rng.random((100, 3)) < 0.5)
    y = 3 + x @ [2, -1, 1] + rng.normal(size=100)
    odd = np.c_[(x + np.array([offset, 0, 0])) * 10.0**power, x[:, 1], np.full(100, 0.1), np.zeros(100)]
    odd = scipy.sparse.csr_array(odd) if sparse else odd
    learner = kind().fit(odd, y)
    assert learner.predict(odd) == pytest.approx(LinearRegression().fit(x, y).predict(x), abs=0.01)
    assert list(learner.coef_[-2:]) == [0, 0]


@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize("level", [0, 0.1, 1e12])
def test_a_constant_target_is_the_intercept(kind, rows, level):
    assert kind().fit(X[:rows], [level] * rows).score(X, [level] * len(X)) == 1


@pytest.mark.parametrize(
    "learner",
    [LMS(max_iter=2), LMS(1e-9, max_iter=2), GradientDescent(max_iter=2), Network(max_iter=2)],
    ids=repr,
)
def test_stopping_short_is_said(learner):
    with pytest.warns(ConvergenceWarning, match="after 2 "):
        learner.fit(X, Y)
    assert not learner.converged_


@linear
def test_partial_fit_follows_a_target_that_moves(kind):
    learner = kind()
    for y in [Y] * 20 + [-Y] * 60:
        learner.partial_fit(X, y)
    assert learner.coef_ == pytest.approx(-NormalEquation().fit(X, Y).coef_, rel=0.05)


@pytest.mark.parametrize("kind", [GradientDescent, NormalEquation])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_weight_that_the_rows_say_nothing_about_stays(kind, form):
    learner = kind().fit(X, Y)
    before, rows = learner.coef_.copy(), X * [1, 0, 0] + [0, 12, 0]
    learner.partial_fit(form(rows), 7 * X[:, 0])
    assert learner.predict(rows) == pytest.approx(7 * X[:, 0], abs=1e-5)
    assert list(learner.coef_[1:]) == list(before[1:])


def test_fit_forgets(kind):
    used, new = kind().partial_fit(FRAME[["a"]], -Y).fit(X, Y), kind().fit(X, Y)
    np.testing.assert_equal(vars(used), vars(new))


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_copy_or_a_checkpoint_without_pickle_goes_on_exactly(kind, form, tmp_path):
    learner, restored = kind().partial_fit(FRAME, Y), kind().fit(X[:, :1], Y)
    np.savez(tmp_path / "state", **learner.get_state())
    with np.load(tmp_path / "state.npz", allow_pickle=False) as state:
        restored.set_state(state)
    twins = [restored, copy.deepcopy(learner), pickle.loads(pickle.dumps(learner))]
    learner.partial_fit(form(X), -Y)
    for twin in twins:
        np.testing.assert_equal(vars(twin.partial_fit(form(X), -Y)), vars(learner))


def test_a_state_shares_no_memory_with_a_learner(kind):
    state, learner = kind().partial_fit(X, Y).get_state(), kind()
    before = copy.deepcopy(state)
    learner.set_state(state)
    given = learner.get_state()
    learner.partial_fit(X, -Y)
    np.testing.assert_equal([state, given], [before, before])


def test_a_state_cannot_change_a_setting():
    with pytest.raises(ValueError, match="not \\['eta'\\]"):
        LMS().set_state({"eta": np.array(0.5)})


def test_one_row_scores_nan(kind):
    assert np.isnan(kind().fit(X, Y).score(X[:1], Y[:1]))


@pytest.mark.parametrize("kind", [LMS, Network, DeepNetwork])
def test_random_state_takes_what_scikit_learn_allows(kind):
    def predictions(random_state):
        return list(kind(random_state=random_state).fit(X, Y).predict(X))

    for seeded in int, np.int64, np.random.RandomState, np.random.default_rng:
        assert predictions(seeded(1)) == predictions(seeded(1)) != predictions(seeded(2))
    assert predictions(None) != predictions(None)


def test_metadata_routing_works_and_ignores_no_sample_weight(kind):
    expected = make_pipeline(StandardScaler(), kind()).fit(X, Y).score(X, Y)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), kind()).fit(X, Y)
        assert pipeline.score(X, Y) == expected
        with pytest.raises(ValueError, match="sample_weight"):
            pipeline.score(X, Y, sample_weight=np.ones(len(Y)))


def test_the_history_of_partial_fit_is_bounded():
    learner = LMS()
    for _ in range(1100):
        learner.partial_fit(X[:2], Y[:2])
    assert len(learner.costs_) == 1000


def test_a_frames_columns_are_matched_by_name(kind):
    learner = kind().fit(FRAME, Y)
    assert list(learner.predict(FRAME[["c", "a", "b"]])) == list(learner.predict(X))
    with pytest.raises(ValueError, match=r"Missing: \['c'\]. Unknown: \['d'\]"):
        learner.partial_fit(FRAME.rename(columns={"c": "d"}), Y)
    with pytest.raises(ValueError, match="name repeats"):
        learner.predict(FRAME[["a", "b", "c", "a"]])


@pytest.mark.parametrize(
    ("rows", "y", "message"),
    [
        ([[1, 2], [3, np.nan]], [1, 2], "X has NaN in row 1, column 1"),
        ([[1, None], [3, 4]], [1, 2], "X has NaN in row 0, column 1"),
        (np.ma.masked_equal([[1, 2], [-9, 4]], -9), [1, 2], "X has NaN in row 1, column 0"),
        (scipy.sparse.csr_array([[0, 0], [0, -np.inf]]), [1, 2], "X has infinity in row 1, column 1"),
        (pd.DataFrame({"a": [1, 2], "b": ["3", "7O"]}), [1, 2], "'7O' in row 1, column 'b'"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([3, None])}), [1, 2], "in row 1, column 'b'"),
        ([[1, 2], [3, 4]], [1, np.inf], "y has infinity in row 1"),
        ([[1, 2], [3, 1e200]], [1, 2], "The limit is"),
        ([[1, 2], [3, 4]], [1, 2, 3], "X has 2 rows, but y has 3"),
        ([[1, 2], [3, 4]], [[1, 2], [3, 4]], "one number for each row"),
        ([[1, 2], [3]], [1, 2], "differ in length"),
        ([1, 2], [1, 2], "Reshape"),
        ([], [], "no rows"),
        (scipy.sparse.csr_array((0, 2)), [], "no rows"),
        (np.ones((2, 2), "datetime64[D]"), [1, 2], "datetime64"),
        (scipy.sparse.csr_array(([1.0], [5], [0, 1]), shape=(1, 2)), [1], "damaged"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(kind, rows, y, message):
    learner = kind().partial_fit(X[:, :2], Y)
    before = copy.deepcopy(vars(learner))
    for learn in learner.fit, learner.partial_fit:
        with pytest.raises(ValueError, match=message):
            learn(rows, y)
    np.testing.assert_equal(vars(learner), before)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (LMS, "eta", 0),
        (LMS, "eta", "0.1"),
        (LMS, "max_iter", 0),
        (LMS, "random_state", -1),
        (LMS, "alpha", 0.1),
        (Network, "hidden", 0),
        (Network, "hidden", 10**9),
        (DeepNetwork, "hidden", 0),
        (Network, "eta", -1),
        (Network, "random_state", "0"),
        (GradientDescent, "alpha", np.nan),
        (GradientDescent, "max_iter", 1.5),
        (GradientDescent, "tol", -1),
    ],
)
def test_a_bad_setting_is_named(kind, name, value):
    with pytest.raises(ValueError, match=name):
        kind().set_params(**{name: value}).fit(X, Y)


def test_predicting_before_fitting_is_refused():
    with pytest.raises(ValueError, match=r"LMS\(eta=0.1\) is not fitted"):
        LMS(0.1).predict(X)


@linear
def test_grid_search_over_a_pipeline_finds_the_degree(kind):
    x = np.random.default_rng(0).normal(size=(60, 1))
    search = GridSearchCV(make_pipeline(PolynomialFeatures(), kind()), {"polynomialfeatures__degree": [1, 2]})
    assert search.fit(x, x[:, 0] ** 2).best_params_ == {"polynomialfeatures__degree": 2}


@pytest.mark.parametrize(
    "learner",
    [LMS(max_iter=50), GradientDescent(), NormalEquation(), Network(max_iter=100), DeepNetwork(max_iter=100)],
    ids=repr,
)
def test_scikit_learns_own_checks_pass(learner):
    excused = {
        "check_supervised_y_2d": "wants a warning for a y of one column, which is sound input",
        "check_dtype_object": "wants a TypeError, and all bad input is a ValueError",
    }
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(learner, expected_failed_checks=excused, on_fail=None)
    assert [result for result in results if result["status"] == "failed"] == []


def test_the_batch_learners_load_no_game_no_numba_and_no_scikit_learn():
    program = (
        "import sys, boardlearn as bl; bl.LMS(); bl.Network(); bl.GradientDescent().fit([[1], [2]], [1, 2]);"
        "print([name for name in ('boardlearn_envs', 'numba', 'sklearn', 'pandas') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
