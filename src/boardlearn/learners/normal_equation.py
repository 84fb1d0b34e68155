"""The normal equation: the θ that solves XᵀXθ = Xᵀy, found without an inverse."""

from contextlib import nullcontext

import numpy as np
import scipy  # `scipy.linalg` is slow to import, so it is left to load on first use
from threadpoolctl import threadpool_limits

from boardlearn.learners.base import LinearLearner
from boardlearn.learners.design import Design, correlation, cost, negligible
from boardlearn.learners.inputs import Floats, Rows, Sparse

MOST_FEATURES = 10_000  # XᵀX then takes 800 MB.
WELL_CONDITIONED = 1e-7  # The least reciprocal condition number at which XᵀX keeps enough digits.
DEPENDENT = 1e-12  # A singular value below this share of the largest is rounding: the columns repeat.
MOST_CELLS_MADE_DENSE = 10_000_000
TOLERANCE = 1e-7  # as GradientDescent's tol, for sparse rows that are not made dense


class NormalEquation(LinearLearner):
    """Solves for the optimum at once. It suits up to 10,000 features.

    Where many weights fit equally well, it makes the smallest change to the weights of the standardised
    features: repeated columns share it, and a constant column's weight stays as it was.
    """

    def _fit(self, X: Rows, y: Floats) -> str | None:
        # On many short rows BLAS's threads gain little, and on a busy machine they wait on each other
        # for ten times as long as the work takes.
        tall = X.size > 1_000_000 and X.shape[1] < 256
        with threadpool_limits(1, "blas") if tall else nullcontext():
            self.costs_ = np.array([self._partial_fit(X, y)])
        if self.converged_:
            return None
        return "these sparse columns are too nearly dependent for XᵀX. Pass X as a dense array."

    def _partial_fit(self, X: Rows, y: Floats) -> float:
        rows, features = X.shape
        if features > MOST_FEATURES:
            raise ValueError(
                f"The normal equation takes at most {MOST_FEATURES:,} features, and X has {features:,}. "
                "Use gradient descent."
            )
        if not isinstance(X, np.ndarray) and rows * features <= MOST_CELLS_MADE_DENSE:
            X = X.toarray()
        intercept, coef = self._linear_weights(X.shape[1])
        design, rest = Design(X), y - X @ coef - intercept
        theta = np.r_[rest.mean(), np.zeros(features)]
        if not isinstance(design.columns, np.ndarray):
            theta = _refine(design, rest, theta, _damped_factor(design, design.columns), rounds=10)
        elif rows > features and (factor := _exact_factor(design)) is not None:
            theta = _refine(design, rest, theta, factor, rounds=2)
        else:  # Forming XᵀX squares the condition number, so work on X itself.
            theta[1:] = scipy.linalg.lstsq(design.columns, rest - theta[0], DEPENDENT, check_finite=False)[0]
        errors = design.predict(theta) - rest
        lift, change = design.in_users_units(theta)
        self.intercept_, self.coef_ = float(intercept + lift), coef + change
        self.converged_ = isinstance(X, np.ndarray) or (
            correlation(design.gradient(errors), cost(errors), negligible(y)) <= TOLERANCE
        )
        return cost(errors)


def _refine(design: Design, y: Floats, theta: Floats, factor: Floats, rounds: int) -> Floats:
    """Solve, then solve again for the errors that are left, which wins back the digits that XᵀX lost."""
    for _ in range(rounds):
        gradient = design.gradient(design.predict(theta) - y)
        step = scipy.linalg.cho_solve((factor, False), gradient[1:], check_finite=False)
        theta = theta - np.r_[gradient[0], step]
    return theta


def _exact_factor(design: Design) -> Floats | None:
    """Cholesky's factor of XᵀX / m for dense rows, if it keeps enough digits."""
    gram = np.asarray(design.columns.T @ design.columns)
    gram /= design.rows
    np.fill_diagonal(gram, 1)  # It is 1 already, except for constant columns.
    norm = float(np.linalg.norm(gram, 1))
    factor, failed = scipy.linalg.lapack.dpotrf(gram.T, overwrite_a=True)
    if failed or scipy.linalg.lapack.dpocon(factor, norm)[0] < WELL_CONDITIONED:
        return None
    return np.asarray(factor)


def _damped_factor(design: Design, columns: Sparse) -> Floats:
    """Cholesky's factor of XᵀX / m for sparse rows, with a little added to the diagonal.

    That damping makes dependent columns solvable, and `_refine` takes its bias out again.
    """
    gram = (columns.T @ columns).toarray()
    gram /= design.rows
    damping = 1e-9 * gram.diagonal().max(initial=1)
    gram -= np.outer(design.shift, design.shift)
    np.fill_diagonal(gram, 1 + damping)
    return scipy.linalg.cho_factor(gram, overwrite_a=True, check_finite=False)[0]
