"""The LMS rule: for each example, wᵢ ← wᵢ + η (y − h(x)) xᵢ, with x₀ = 1 (Mitchell, chapter 1).

The rule itself is in `lms_rule.py`, and its two variants in `lms_variants.py`. They are imported on first
use, because Numba is slow to import.
"""

import math

import numpy as np

from boardlearn.learners.base import LinearLearner, Seed, as_seed, check_rate, check_stopping
from boardlearn.learners.design import Design, correlation, cost, negligible
from boardlearn.learners.errors import DivergenceError, diverged, shortfall
from boardlearn.learners.inputs import Floats, Rows, entries

# With no η given, η is chosen so that a step removes a certain share of a typical row's error.
FIRST_SHARE = 0.015  # the share with which partial_fit starts
ROWS_TO_HALVE = 450_000  # That share is half as large after so many rows, a third after twice as many, etc.
FIT_SHARE = 0.5  # the largest share in fit
AFTER_WORSE_PASS, AFTER_BETTER_PASS = 0.8, 1.05  # what fit multiplies its step by
# Small steps leave less noise, so on a long table fit starts with η = FIRST_PASS / rows. Until a pass makes J
# worse, η is multiplied by AFTER_SLOW_PASS whenever a pass fails to halve the gradient.
FIRST_PASS, AFTER_SLOW_PASS = 20, 4

# With no max_iter given, fit may make as many passes as read FIT_ENTRIES entries of X, within these limits.
FIT_ENTRIES, FEWEST_PASSES, MOST_PASSES = 200_000_000, 300, 20_000

BLOWN_UP = 100  # An error this many times the largest target seen is divergence, if η can overshoot.


class LMS(LinearLearner):
    """Least mean squares: a small step for each row in turn. It suits rows that keep coming.

    eta: the rate η, for exactly the book's rule: raw features, rows in order. It is read at each call.
        By default the features are standardised and the step is chosen so that it cannot diverge.
    coherence: gives each weight a rate of its own, up to η, which falls as its changes cancel out.
    max_iter: the most passes that `fit` makes. By default from 300 on large data to 20,000 on small.
    tol: converged means that the errors correlate with no feature by more than this.
    random_state: the seed from which `fit` shuffles, when no η is given.
    """

    rows_seen_: int
    largest_target_: float
    moments_: Floats
    changes_: Floats

    def __init__(
        self,
        eta: float | None = None,
        *,
        coherence: bool = False,
        max_iter: int | None = None,
        tol: float = 3e-4,
        random_state: Seed = 0,
    ) -> None:
        self.eta = eta
        self.coherence = coherence
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _partial_fit(self, X: Rows, y: Floats) -> float:
        intercept, coef = self._linear_weights(X.shape[1])
        self._check_rate()
        rows_seen = getattr(self, "rows_seen_", 0)
        largest = max(getattr(self, "largest_target_", 0.0), float(np.abs(y).max()))
        # Where the weights far outnumber the entries, copying them would be most of the work.
        changed = X.indices if not isinstance(X, np.ndarray) and 10 * X.nnz < len(coef) else None
        coef = coef.copy() if changed is None else np.require(coef, float, ["C", "W", "O"])
        if self.eta is None:
            from boardlearn.learners.lms_variants import observe, standardized_pass

            if not hasattr(self, "coef_"):  # Small steps would take long to reach a y far from zero.
                intercept = float(y.mean())
            observe(X, self._kept("moments_", X, (len(coef), 3)))
            eta = FIRST_SHARE / (1 + rows_seen / ROWS_TO_HALVE) / (1 + X.size / len(y))
            order = np.arange(len(y), dtype=np.int32)
            intercept, squares = standardized_pass(X, y, order, self.moments_, eta, intercept, coef)
        else:
            before = None if changed is None else coef.take(changed)
            try:
                intercept, squares = self._pass_at(self.eta, X, y, intercept, coef, largest)
            except DivergenceError:
                if before is not None:
                    coef[changed] = before
                raise
        self.intercept_, self.coef_, self.converged_ = intercept, coef, False
        self.rows_seen_, self.largest_target_ = rows_seen + len(y), largest
        return squares / (2 * len(y))

    def _fit(self, X: Rows, y: Floats) -> str | None:
        passes = self.max_iter
        if passes is None:
            passes = int(np.clip(FIT_ENTRIES // (X.size + len(y)), FEWEST_PASSES, MOST_PASSES))
        self._check_rate()
        check_stopping(passes, self.tol)
        self.rows_seen_, self.largest_target_ = len(y), float(np.abs(y).max())
        if self.eta is None:
            costs, left = self._fit_shuffled(X, y, passes)
            advice = "Raise max_iter, or use NormalEquation."
        else:
            costs, left = self._fit_in_order(X, y, passes, self.eta)
            advice = "A fixed η keeps some error: leave eta out, or lower it and raise max_iter."
        self.costs_ = np.array(costs)
        return shortfall(f"{len(costs):,} passes", left, self.tol, advice)

    def _fit_in_order(self, X: Rows, y: Floats, passes: int, eta: float) -> tuple[list[float], float]:
        design, floor = Design(X), negligible(y)
        self.intercept_, self.coef_ = 0.0, np.zeros(X.shape[1])
        costs: list[float] = []
        for _ in range(passes):
            self.intercept_, _ = self._pass_at(eta, X, y, self.intercept_, self.coef_, self.largest_target_)
            errors = self._predict(X) - y
            costs.append(cost(errors))
            left = correlation(design.gradient(errors), costs[-1], floor)
            repeats = len(costs) > 1 and math.isclose(costs[-1], costs[-2], rel_tol=1e-14)
            if left <= self.tol or repeats:
                break
        return costs, left

    def _fit_shuffled(self, X: Rows, y: Floats, passes: int) -> tuple[list[float], float]:
        """Fits by SVRG (Johnson and Zhang, 2013). Returns each pass's J, and the errors' last correlation.

        Plain LMS would never settle, since each row's gradient is not zero even at the optimum. So a step
        subtracts the gradient that its row had at the start of the pass, and adds the mean gradient of all
        rows.
        """
        from boardlearn.learners.lms_variants import observe, standardized_pass

        design, floor, level = Design(X), negligible(y), float(y.mean())
        columns = np.ascontiguousarray(design.columns) if isinstance(X, np.ndarray) else design.columns
        y, standard = y - level, np.tile([0.0, 0.0, 1.0], (design.features, 1))
        top = FIT_SHARE / float(1 + np.count_nonzero(design.scale) + design.shift @ design.shift)
        rng, order = np.random.default_rng(as_seed(self.random_state)), np.arange(len(y), dtype=np.int32)
        theta, errors, costs = np.zeros(design.features + 1), -y, [cost(y)]
        gradient, steps_before = design.gradient(errors), np.empty(len(y))
        eta, is_starting = min(top, FIRST_PASS / len(y)), True
        for _ in range(passes):
            rng.shuffle(order)
            # The mean gradient's part of a step is the same for every row. So it is added at the end, and
            # the targets allow for it meanwhile.
            drift = -eta * np.r_[gradient[0], gradient[1:] + gradient[0] * design.shift]
            steps_before[order] = np.arange(len(y))
            targets, change = -steps_before * (columns @ drift[1:] + drift[0]), np.zeros(len(theta))
            change[0], _ = standardized_pass(columns, targets, order, standard, eta, 0.0, change[1:])
            change += len(y) * drift
            change[0] += design.shift @ change[1:]
            theta += change
            errors = design.predict(theta) - y
            steepest, gradient = np.abs(gradient).max(), design.gradient(errors)
            costs.append(cost(errors))
            left = correlation(gradient, costs[-1], floor)
            if left <= self.tol:
                break
            if costs[-1] >= costs[-2]:
                eta, is_starting = eta * AFTER_WORSE_PASS, False
            else:
                is_slow = is_starting and np.abs(gradient).max() > steepest / 2
                eta = min(top, eta * (AFTER_SLOW_PASS if is_slow else AFTER_BETTER_PASS))
        intercept, self.coef_ = design.in_users_units(theta)
        self.intercept_ = level + intercept
        observe(X, self._kept("moments_", X, (design.features, 3)))
        return costs[1:], left

    def _check_rate(self) -> None:
        check_rate("eta", self.eta)
        if self.coherence and self.eta is None:
            raise ValueError("coherence needs an eta: the rate at which every weight starts.")

    def _pass_at(
        self, eta: float, X: Rows, y: Floats, intercept: float, coef: Floats, largest_target: float
    ) -> tuple[float, float]:
        """A pass at a given rate, which changes `coef`. Returns the intercept and Σ error²."""
        from boardlearn.learners.lms_rule import dense_pass, sparse_pass

        if self.coherence:
            from boardlearn.learners.lms_variants import coherent_pass

            return coherent_pass(X, y, self._kept("changes_", X, (len(coef) + 1, 2)), eta, intercept, coef)
        if isinstance(X, np.ndarray):
            intercept, squares, worst = dense_pass(X, y, float(eta), float(intercept), coef)
        else:
            intercept, squares, worst = sparse_pass(entries(X), y, float(eta), float(intercept), coef)
        if worst > BLOWN_UP * largest_target or not math.isfinite(squares):
            # An update multiplies its row's error by 1 − η|x|², so none can make it grow while η|x|² ≤ 2.
            stable = 2 / (1 + float(np.asarray((X * X) @ np.ones(X.shape[1])).max()))
            if eta > stable:
                raise diverged("LMS", "η", eta, stable)
        return intercept, squares

    def _kept(self, name: str, X: Rows, shape: tuple[int, int]) -> Floats:
        """The learned table of this name, in a form that a kernel may change in place. It starts as zeros."""
        table: Floats = getattr(self, name) if hasattr(self, name) else np.zeros(shape)
        if table.shape != shape:
            raise ValueError(f"{name} has shape {table.shape}, but X has {X.shape[1]} features.")
        table = vars(self)[name] = np.require(table, float, ["C", "W", "O"])
        return table
