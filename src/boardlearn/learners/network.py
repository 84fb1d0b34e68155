"""A network with one hidden layer, learned by the LMS rule with ∂h/∂w in place of x."""

import copy
from typing import NamedTuple

import numpy as np

from boardlearn.learners.base import Learner
from boardlearn.learners.design import cost
from boardlearn.learners.inputs import (
    Floats,
    Rows,
    Seed,
    Singles,
    Sparse,
    as_seed,
    check_count,
    check_rate,
    check_stopping,
    entries,
)
from boardlearn.learners.units import COUNT, centre_of, centred, scale_of, size_of

BIASES, OUTPUTS, INTERCEPT = -3, -2, -1  # the rows of the table of weights that follow the features' rows
MOST_HIDDEN, MOST_WEIGHTS = 16_384, 2**28

# With no η given, a step takes a share of a typical row's error away.
FIRST_SHARE = 0.3  # in partial_fit, at first
ROWS_TO_SLOW = 2_000_000  # and later that over the fourth root of 1 + rows seen / this
SHARE_FOR_A_FEATURE, ROWS_FOR_A_FEATURE = 0.003, 1000  # with few features, where it falls to and how soon
FIT_SHARE = 0.5  # in fit, at first
HALVINGS = 6  # fit halves its share whenever J stops falling, and has converged after so many

AVERAGED = 0.05  # The average's weights are, on the whole, about this share of the rows seen old.
BLOCK = 2048  # rows between two additions to the average
SETTLED = 1000  # A feature's centre and size are fixed once they rest on so many values.


class Layers(NamedTuple):
    """h(x) = intercept + outputs · max(0, biases + x @ weights), in the user's units."""

    weights: Floats
    """A row for each feature, and a column for each hidden unit."""
    biases: Floats
    outputs: Floats
    intercept: float

    def predict(self, X: Rows) -> Floats:
        """h(x) for each row."""
        predictions = np.empty(X.shape[0])
        for start in range(0, len(predictions), BLOCK):  # so that the units' sums take little memory
            sums = X[start : start + BLOCK] @ self.weights + self.biases
            predictions[start : start + BLOCK] = np.maximum(sums, 0) @ self.outputs
        return predictions + self.intercept


def _chosen_share(rows_seen: int, features: int) -> float:
    """With few features a step moves h on every row, and large ones then switch units off for good."""
    early = FIRST_SHARE / (1 + rows_seen / (ROWS_FOR_A_FEATURE * features))
    lasting = min(SHARE_FOR_A_FEATURE * features, FIRST_SHARE)
    return float(max(early, lasting) / (1 + rows_seen / ROWS_TO_SLOW) ** 0.25)


class Network(Learner):
    """One hidden layer of rectified units, and one output. It learns curves that no line can follow.

    hidden: the number of hidden units.
    eta: the share of a typical row's error that one step takes away, whatever the units of X and y.
        It is read at each call. By default it is chosen, and falls as the rows go by.
    max_iter: the most passes that `fit` makes.
    tol: for `fit`, J has stopped falling when it falls by less than this share of a constant guess's J.
    random_state: the seed of the first weights and of the shuffling.
    """

    weights_: Singles  # the table that the steps change, for standardised features and targets
    average_: Singles  # its running average, which predicts
    steepness_: float
    rows_seen_: int
    centre_: Floats
    distances_: Floats  # for each feature: the count, Σ|d| and Σd² of its distances d from its centre
    target_centre_: float
    target_distances_: Floats

    def __init__(
        self,
        hidden: int = 64,
        eta: float | None = None,
        *,
        max_iter: int = 5000,
        tol: float = 1e-3,
        random_state: Seed = 0,
    ) -> None:
        self.hidden = hidden
        self.eta = eta
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def layers(self) -> Layers:
        """The weights that `predict` uses."""
        self._check_fitted()
        table, size = self.average_.astype(np.float64), float(size_of(self.target_distances_))
        weights = table[:BIASES] * scale_of(self.distances_, self.centre_)[:, None]
        biases = table[BIASES] - np.einsum("i,ij", self.centre_, weights)
        intercept = self.target_centre_ + size * float(table[INTERCEPT, 0])
        return Layers(weights, biases, size * table[OUTPUTS], intercept)

    @property
    def n_features_in_(self) -> int:
        return len(self.centre_)

    def _predict(self, X: Rows) -> Floats:
        return self.layers().predict(X)

    def _partial_fit(self, X: Rows, y: Floats) -> float:
        draft = copy.deepcopy(self)  # A call that is refused or interrupted changes nothing.
        rng = np.random.default_rng([as_seed(self.random_state), getattr(self, "rows_seen_", 0)])
        J = draft._pass(draft._observe(X, y, rng), y, self.eta, rng)
        vars(self).update(
            {name: x for name, x in vars(draft).items() if name.endswith("_")}, converged_=False
        )
        return J

    def _fit(self, X: Rows, y: Floats) -> str | None:
        check_stopping(self.max_iter, self.tol)
        rng = np.random.default_rng(as_seed(self.random_state))
        rows, least_fall = self._observe(X, y, rng), self.tol * cost(y - y.mean())
        stretch = int(np.clip(20_000 // len(y), 2, 20))  # passes over which J's noise evens out
        costs: list[float] = []
        halvings, last = 0, np.inf
        while halvings < HALVINGS and len(costs) < self.max_iter:
            costs.append(self._pass(rows, y, self.eta or FIT_SHARE / 2**halvings, rng))
            if len(costs) % stretch == 0:
                J = float(np.mean(costs[-stretch:]))
                halvings, last = halvings + (last - J <= least_fall), J
        self.costs_ = np.array([*costs[:-1], cost(self._predict(X) - y)])
        if halvings == HALVINGS:
            return None
        return f"after {len(costs):,} passes J has not settled. Raise max_iter or tol."

    def _pass(self, X: Sparse, y: Floats, eta: float | None, rng: np.random.Generator) -> float:
        """A step for each centred row, in shuffled order. Returns J of the errors as it met them."""
        from boardlearn.learners.backpropagation import empty_block, gather, learn, padded_copy

        table, size = padded_copy(self.weights_), float(size_of(self.target_distances_))
        self.weights_, flat, width = table[:, : self.hidden], table.ravel(), table.shape[1]
        scale, order = scale_of(self.distances_, self.centre_), rng.permutation(len(y))
        targets = ((y - self.target_centre_) / (size or 1)).astype(np.float32)
        rows = min(len(y), max(BLOCK, len(scale)))  # so that averaging stays a small part of the work
        block, zeros, squares = empty_block(X, rows), np.zeros(len(scale), np.float32), 0.0
        for chosen in np.split(order, range(rows, len(y), rows)):
            share = float(eta or _chosen_share(self.rows_seen_, len(scale)))
            gather(entries(X), chosen, scale, block, zeros)
            met, self.steepness_ = learn(block, targets[chosen], flat, width, share, self.steepness_)
            squares += met
            self.rows_seen_ += len(chosen)
            fresh = 1 - (1 - len(chosen) / self.rows_seen_) ** (1 / AVERAGED)
            self.average_ += np.float32(fresh) * (self.weights_ - self.average_)
        return squares * size**2 / (2 * len(y))

    def _observe(self, X: Rows, y: Floats, rng: np.random.Generator) -> Sparse:
        """Brings the units up to date, and makes the weights if there are none. Returns X, centred."""
        from boardlearn.learners.backpropagation import measure

        self._check_settings(X.shape[1])
        if not self.__sklearn_is_fitted__():
            self._start(X, rng)
        share = len(y) / (self.rows_seen_ + len(y))
        if self.rows_seen_ < SETTLED:
            self.centre_ += share * (centre_of(X) - self.centre_)
        rows = centred(X, self.centre_)
        measure(rows.data, rows.indices, self.distances_[:, COUNT] < SETTLED, self.distances_)

        centre, size = self.target_centre_, size_of(self.target_distances_)
        self.target_centre_ += share * (float(centre_of(y)) - centre)
        distances = np.abs(y - self.target_centre_)
        self.target_distances_ += len(y), distances.sum(), np.square(distances).sum()
        if self.rows_seen_ and (new_size := size_of(self.target_distances_)):
            for table in self.weights_, self.average_:  # The same h, in the new units.
                table[OUTPUTS:] *= size / new_size
                table[INTERCEPT, 0] += (centre - self.target_centre_) / new_size
        return rows

    def _start(self, X: Rows, rng: np.random.Generator) -> None:
        """Random units whose outputs are zero, so that h starts as the mean target.

        With few features the units must start spread out, to bend h in many places. With many, large
        random weights are noise that takes long to unlearn.
        """
        rows, features = X.shape
        spread = 1 / max(X.size / rows, 1)
        self.weights_ = np.zeros((features + 3, self.hidden), np.float32)
        self.weights_[:BIASES] = spread * rng.standard_normal((features, self.hidden), np.float32)
        self.weights_[BIASES] = spread * rng.standard_normal(self.hidden)
        self.average_, self.steepness_, self.rows_seen_ = (
            self.weights_.copy(),
            float(1 + self.hidden * spread),
            0,
        )
        self.centre_, self.distances_ = np.zeros(features), np.zeros((features, 3))
        self.target_centre_, self.target_distances_ = 0.0, np.zeros(3)

    def _check_settings(self, features: int) -> None:
        check_count("hidden", self.hidden)
        check_rate("eta", self.eta)
        if self.hidden > MOST_HIDDEN or features * int(self.hidden) > MOST_WEIGHTS:
            raise ValueError(
                f"hidden = {self.hidden:,} is too many for {features:,} features. "
                f"The limits are {MOST_HIDDEN:,} units and {MOST_WEIGHTS:,} weights."
            )
        if self.__sklearn_is_fitted__():  # The kernels trust these shapes.
            if self.weights_.shape[1:] != (self.hidden,):
                raise ValueError(
                    f"hidden is {self.hidden}, but {self.weights_.shape[-1]} units were learned. "
                    "Set it back, or call fit to start again."
                )
            if len(self.weights_) != features + 3 or self.distances_.shape != (features, 3):
                raise ValueError(f"The network's state is damaged: it is not all for {features} features.")
