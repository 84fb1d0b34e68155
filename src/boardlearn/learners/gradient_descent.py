"""Batch gradient descent: θ ← θ − (α/m) Xᵀ(Xθ − y)."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from boardlearn.learners.base import LinearLearner, check_rate, check_stopping
from boardlearn.learners.design import Design, correlation, cost, negligible
from boardlearn.learners.errors import diverged, shortfall
from boardlearn.learners.inputs import Floats, Rows

PARTIAL_FIT_STEPS = 50
LEAST_GAIN = 1e-13  # A step is taken only along a direction that correlates more than this with the errors.

Steps = Iterator[tuple[Floats, float, Floats]]  # θ, J and ∇J after each step


class GradientDescent(LinearLearner):
    """Steps down the gradient of J over all rows. It suits many features, and sparse ones.

    alpha: the rate, for exactly the textbook's steps. By default it is chosen, and momentum is added.
    max_iter: the most steps that `fit` takes.
    tol: converged means that the errors correlate with no feature by more than this.
    standardize: step on standardised features. The coefficients are in the user's units either way.
    """

    def __init__(
        self,
        alpha: float | None = None,
        *,
        max_iter: int = 10_000,
        tol: float = 1e-7,
        standardize: bool = True,
    ) -> None:
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.standardize = standardize

    def _fit(self, X: Rows, y: Floats) -> str | None:
        costs, left = self._descend(X, y, self.max_iter)
        self.costs_ = np.array(costs)
        advice = "use NormalEquation" if self.alpha is None else "leave alpha out"
        return shortfall(f"{len(costs):,} steps", left, self.tol, f"Raise max_iter, or {advice}.")

    def _partial_fit(self, X: Rows, y: Floats) -> float:
        costs, left = self._descend(X, y, PARTIAL_FIT_STEPS)
        self.converged_ = left <= self.tol
        return costs[-1]

    def _descend(self, X: Rows, y: Floats, most_steps: int) -> tuple[list[float], float]:
        """Moves the weights. Returns J by step, and the correlation that is left."""
        check_rate("alpha", self.alpha)
        check_stopping(self.max_iter, self.tol)
        intercept, coef = self._linear_weights(X.shape[1])
        standard, y = Design(X), y - X @ coef - intercept
        design = standard if self.standardize else Design(X, standardize=False)
        level = float(y.mean()) if self.alpha is None else 0.0
        if self.alpha is None:
            steps = _momentum_steps(design, y - level)
        else:
            steps = _plain_steps(design, y, self.alpha)
        costs, floor = [], negligible(y)
        for theta, J, gradient in islice(steps, min(most_steps, self.max_iter)):  # noqa: B007
            costs.append(J)
            # A feature in small units has a small gradient however wrong its weight.
            if not self.standardize:
                gradient = np.r_[gradient[0], (gradient[1:] - gradient[0] * standard.mean) * standard.scale]
            if (left := correlation(gradient, J, floor)) <= self.tol:
                break
        lift, change = design.in_users_units(theta)
        self.intercept_, self.coef_ = float(intercept + (level + lift)), coef + change
        return costs, left


def _plain_steps(design: Design, y: Floats, alpha: float) -> Steps:
    theta, gradient, last = np.zeros(design.features + 1), design.gradient(-y), cost(y)
    rounding = 1e-12 * last
    while True:
        with np.errstate(over="ignore", invalid="ignore"):
            theta = theta - alpha * gradient
            errors = design.predict(theta) - y
        if not (J := cost(errors)) <= last + rounding:  # With a stable α, J never rises.
            raise diverged("Gradient descent", "α", alpha, min(alpha, 1.98 / _curvature(design)))
        gradient, last = design.gradient(errors), J
        yield theta, J, gradient


def _momentum_steps(design: Design, y: Floats) -> Steps:
    """Conjugate gradients: descent in which each step takes the α and the momentum that are best."""
    theta = direction = np.zeros(design.features + 1)
    errors, last_squares = -y, math.inf
    gradient, J = design.gradient(errors), cost(errors)
    while True:
        squares = float(gradient @ gradient)
        ahead = squares / last_squares * direction - gradient
        changes = design.predict(ahead)
        slope, bend = float(gradient @ ahead), 2 * cost(changes)
        # Past the optimum, rounding would lead far along directions that change no prediction.
        if bend > 0 and abs(slope) > LEAST_GAIN * math.sqrt(bend * J):
            alpha, direction, last_squares = -slope / bend, ahead, squares
            theta, errors = theta + alpha * direction, errors + alpha * changes
            gradient, J = design.gradient(errors), cost(errors)
        yield theta, J, gradient


def _curvature(design: Design) -> float:
    """λ, the largest eigenvalue of ZᵀZ / m, from below by power iteration. Any α < 2 / λ is stable."""
    direction = np.random.default_rng(0).normal(size=design.features + 1)
    for _ in range(200):
        direction = direction / np.abs(direction).max()
        last, direction = direction, design.gradient(design.predict(direction))
    return float(last @ direction / (last @ last))
