"""What the networks share: the units in which they work, their running average, and how `fit` stops."""

import copy
import math
from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import diags_array

from boardlearn.learners.base import Learner, Seed, as_seed, check_count, check_rate, check_stopping
from boardlearn.learners.design import COUNT, centre_of, centred, cost, scale_of, size_of
from boardlearn.learners.inputs import Floats, Rows, Singles, Sparse

MOST_HIDDEN = 16_384

FIT_SHARE = 0.3  # the share of a typical row's error that a step of fit removes, after the warm-up
HALVINGS = 6  # fit halves that share whenever J stops falling, and has converged after so many halvings
STRETCH = 20_000  # rows over which the noise in J evens out
PATIENCE = 50_000  # rows that fit waits, at the least, for held-out rows to be predicted better
MOST_MISSED = 0.1  # the share of y's variance that a converged fit may leave as a pattern in its errors

# A network predicts with a running average of its past weights. Their age is counted in rows learned since.
AVERAGED = 0.05  # their mean age, as a share of the rows seen
YOUNGEST = 5000  # their least mean age, in rows, which evens out the noise of early steps
FIRST_AVERAGED = 0.3  # their greatest mean age, as a share of the rows seen. It overrides YOUNGEST.
BLOCK = 2048  # rows between two additions to the average
SETTLED = 1000  # A feature's centre and size are fixed once they rest on so many values.

# How fit detects overfitting, by cross-validation, and underfitting, by the errors of neighbouring rows.
FOLDS = 5
FEWEST_ROWS = 10  # A smaller table, such as XOR's, has no row to spare.
ENOUGH_HELD_OUT = 500  # rows. A large table has them in its first fold.

SAMPLE = 2000  # rows among which neighbours are sought
CERTAIN = 4  # standard errors, beyond which a pattern in the errors is taken as real


class Layers(NamedTuple):
    """h(x) = intercept + outputs · max(0, biases + x @ weights), in the user's units."""

    weights: Floats
    """A row for each feature, and a column for each hidden unit."""
    biases: Floats
    outputs: Floats
    intercept: float

    def predict(self, X: Rows) -> Floats:
        """h(x) for each row."""
        return _through(self, X, lambda units: units @ self.outputs) + self.intercept


class DeepLayers(NamedTuple):
    """h(x) = top.predict(max(0, biases + x @ weights)), in the user's units."""

    weights: Floats
    biases: Floats
    top: Layers

    def predict(self, X: Rows) -> Floats:
        return _through(self, X, self.top.predict)


def _through(first: Layers | DeepLayers, X: Rows, onward: Callable[[Floats], Floats]) -> Floats:
    predictions = np.empty(X.shape[0])
    for start in range(0, len(predictions), BLOCK):  # so that the units' sums take little memory
        sums = X[start : start + BLOCK] @ first.weights + first.biases
        predictions[start : start + BLOCK] = onward(np.maximum(sums, 0))
    return predictions


class NeuralLearner(Learner):
    most_weights: int  # in the first layer
    haste = 1  # `fit` divides its waits for improvement by this, for a network that learns faster than by LMS

    weights_: Singles  # the weights that the steps change, for standardised features and targets
    average_: Singles  # their running average, which predicts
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
        early_stopping: bool = True,
        max_iter: int = 5000,
        tol: float = 1e-3,
        random_state: Seed = 0,
    ) -> None:
        self.hidden = hidden
        self.eta = eta
        self.early_stopping = early_stopping
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    @abstractmethod
    def layers(self) -> Layers | DeepLayers:
        """The weights that `predict` uses."""

    @abstractmethod
    def _start(self, X: Rows, rng: np.random.Generator) -> None:
        """Makes `weights_`: random units whose outputs are zero, so that h starts as the mean target."""

    @abstractmethod
    def _place_units(self, weights: Floats, biases: Floats, spread: float) -> None:
        """Sets the first layer's weights and biases. `spread` is the standard deviation of a unit's sum."""

    @abstractmethod
    def _pass(self, X: Sparse, y: Floats, eta: float | None, rng: np.random.Generator) -> float:
        """Learns from each centred row, in shuffled order. Returns J, from each error before its update."""

    @abstractmethod
    def _rescale(self, weights: Singles, factor: float, shift: float) -> None:
        """Makes these weights give h × factor + shift."""

    @abstractmethod
    def _shape(self, features: int) -> tuple[int, ...]:
        """The shape of `weights_` for so many features."""

    @property
    @abstractmethod
    def _units_learned(self) -> int: ...

    def _first_layer(self, weights: Floats, biases: Floats) -> tuple[Floats, Floats]:
        """The first layer's weights and biases, converted from standardised features to the user's units."""
        scaled = weights * self._scale[:, None]
        return scaled, biases - np.einsum("i,ij", self.centre_, scaled)

    @property
    def _scale(self) -> Floats:
        return scale_of(size_of(self.distances_), self.centre_)

    @property
    def _target_size(self) -> float:
        return float(size_of(self.target_distances_))

    def _standardised(self, y: Floats) -> Singles:
        return ((y - self.target_centre_) / (self._target_size or 1)).astype(np.float32)

    def _count(self, rows: int) -> None:
        """Counts so many more rows as seen, and moves the running average toward the current weights."""
        self.rows_seen_ += rows
        age = min(max(AVERAGED, YOUNGEST / self.rows_seen_), FIRST_AVERAGED)
        fresh = 1 - (1 - rows / self.rows_seen_) ** (1 / age)
        self.average_ += np.float32(fresh) * (self.weights_ - self.average_)

    @property
    def n_features_in_(self) -> int:
        return len(self.centre_)

    def _predict(self, X: Rows) -> Floats:
        return self.layers().predict(X)

    def _partial_fit(self, X: Rows, y: Floats) -> float:
        draft = copy.deepcopy(self)  # A call that is refused or interrupted changes nothing.
        rng = np.random.default_rng([as_seed(self.random_state), getattr(self, "rows_seen_", 0)])
        J = draft._pass(draft._observe(X, y, rng), y, self.eta, rng)
        vars(self).update({name: x for name, x in vars(draft).items() if name.endswith("_")})
        self.converged_ = False
        return J

    def _fit(self, X: Rows, y: Floats) -> str | None:
        check_stopping(self.max_iter, self.tol)
        rng = np.random.default_rng(as_seed(self.random_state))
        rows, sample = self._observe(X, y, rng), rng.permutation(len(y))[:SAMPLE]
        scaled = rows[sample] @ diags_array(self._scale)
        standardised = scaled.toarray() if isinstance(X, np.ndarray) else scaled
        self._spread_units(standardised, X.size / len(y), rng)

        held_out = _held_out_folds(len(y), rng) if self.early_stopping and np.ptp(y) else []
        folds = [_Fold(self, X, rows, y, held) for held in held_out]
        settled, held_out_error = self._descend(rows, y, folds, rng)
        errors = self._predict(X) - y
        self.costs_[-1] = cost(errors)

        if not settled:
            return f"after {self.max_iter:,} passes J has not settled. Raise max_iter or tol."
        missed = _missed_variance(standardised, errors[sample])
        if missed > MOST_MISSED * y.var():
            return (
                f"its errors follow a pattern that has about {min(missed / y.var(), 1):.0%} of y's variance. "
                "More hidden units, or a lower tol, may fit it."
            )
        if folds and held_out_error >= np.square(y[np.concatenate(held_out)] - y.mean()).sum():
            return (
                "on held-out rows, it predicts no better than their mean does. "
                "With early_stopping=False it fits the given rows all the same."
            )
        return None

    def _spread_units(self, Z: Rows, entries_in_a_row: float, rng: np.random.Generator) -> None:
        """Starts each unit with its bend at one of these standardised rows, so none is off for all rows."""
        spread = 2 / max(entries_in_a_row, 1)
        weights = rng.standard_normal((Z.shape[1], self.hidden))
        sums = np.asarray(Z @ weights)
        factors = spread / np.where(np.ptp(sums, axis=0) > 0, sums.std(axis=0), 1)
        bends = sums[rng.integers(len(sums), size=self.hidden), np.arange(self.hidden)]
        self._place_units(factors * weights, -factors * bends, spread)
        self.average_ = self.weights_.copy()

    def _descend(
        self, X: Sparse, y: Floats, folds: "list[_Fold]", rng: np.random.Generator
    ) -> tuple[bool, float]:
        """Trains this network and the folds' networks side by side, with early stopping.

        It ends with its state from the pass at which the folds predicted their held-out rows best. Returns
        whether it stopped before `max_iter`, and the folds' squared error at that pass.
        """
        stretch = int(np.clip(STRETCH // len(y), 2, 100 // self.haste))
        least_fall = self.tol * cost(y - y.mean())
        costs: list[float] = []
        halvings, last, settled = 0, math.inf, False
        best, best_passes, least_error, next_test = self.get_state(), 0, math.inf, 1.0
        while not settled and len(costs) < self.max_iter:
            passes = len(costs) + 1
            share = self.eta or FIT_SHARE * min(passes / stretch, 1) / 2**halvings
            costs.append(self._pass(X, y, share, rng))
            for fold in folds:
                fold.network._pass(fold.X, fold.y, share, rng)
            if passes % stretch == 0:
                J = float(np.mean(costs[-stretch:]))
                if last - J <= least_fall:
                    halvings += 1
                last, settled = J, halvings == HALVINGS
            if passes >= next_test or passes % stretch == 0 or passes == self.max_iter:
                next_test = 1.2 * passes
                error = sum(fold.error() for fold in folds)  # With no folds, the latest pass is the best.
                if error <= least_error:
                    best, best_passes, least_error = self.get_state(), passes, error
                elif passes - best_passes > max(best_passes, PATIENCE / len(y) / self.haste, 2 * stretch):
                    settled = True
        self.set_state(best)
        self.costs_ = np.array(costs[:best_passes])
        return settled, least_error

    def _observe(self, X: Rows, y: Floats, rng: np.random.Generator) -> Sparse:
        """Updates the centres and sizes of X and y, and makes the weights if there are none.

        Returns X, centred.
        """
        from boardlearn.learners.network_kernels import measure

        self._check_settings(X.shape[1])
        if not self.__sklearn_is_fitted__():
            self._start(X, rng)
            self.average_, self.rows_seen_ = self.weights_.copy(), 0
            self.centre_, self.distances_ = np.zeros(X.shape[1]), np.zeros((X.shape[1], 3))
            self.target_centre_, self.target_distances_ = 0.0, np.zeros(3)
        share = len(y) / (self.rows_seen_ + len(y))
        if self.rows_seen_ < SETTLED:
            self.centre_ += share * (centre_of(X) - self.centre_)
        rows = centred(X, self.centre_)
        measure(rows.data, rows.indices, self.distances_[:, COUNT] < SETTLED, self.distances_)

        centre, size = self.target_centre_, self._target_size
        self.target_centre_ += share * (float(centre_of(y)) - centre)
        distances = np.abs(y - self.target_centre_)
        self.target_distances_ += len(y), distances.sum(), np.square(distances).sum()
        if self.rows_seen_ and (new_size := self._target_size):
            for weights in self.weights_, self.average_:  # The same h, in the new units.
                self._rescale(weights, size / new_size, (centre - self.target_centre_) / new_size)
        return rows

    def _check_settings(self, features: int) -> None:
        check_count("hidden", self.hidden)
        check_rate("eta", self.eta)
        if self.hidden > MOST_HIDDEN or features * int(self.hidden) > self.most_weights:
            raise ValueError(
                f"hidden = {self.hidden:,} is too many for {features:,} features. "
                f"The limits are {MOST_HIDDEN:,} units and {self.most_weights:,} weights."
            )
        if self.__sklearn_is_fitted__():  # The kernels trust these shapes.
            if self._units_learned != self.hidden:
                raise ValueError(
                    f"hidden is {self.hidden}, but {self._units_learned} units were learned. "
                    "Set it back, or call fit to start again."
                )
            if self.weights_.shape != self._shape(features) or self.distances_.shape != (features, 3):
                raise ValueError(
                    f"The network's state is damaged: its arrays do not fit {features} features."
                )


class _Fold:
    """A copy of a network, which learns from all rows but the held ones, and is judged on those."""

    def __init__(
        self, network: NeuralLearner, X: Rows, rows: Sparse, y: Floats, held: NDArray[np.int64]
    ) -> None:
        taught = np.delete(np.arange(len(y)), held)
        self.network = copy.deepcopy(network)
        self.X, self.y, self._held_X, self._held_y = rows[taught], y[taught], X[held], y[held]

    def error(self) -> float:
        return float(np.square(self.network._predict(self._held_X) - self._held_y).sum())


def _held_out_folds(rows: int, rng: np.random.Generator) -> list[NDArray[np.int64]]:
    """The rows that each fold of a cross-validation holds out."""
    if rows < FEWEST_ROWS:
        return []
    folds = np.array_split(rng.permutation(rows), FOLDS)
    return folds[: math.ceil(ENOUGH_HELD_OUT / len(folds[0]))]


def _missed_variance(X: Rows, errors: Floats) -> float:
    """How much of the errors' variance is a pattern, and not noise. It is 0 unless clearly significant.

    Neighbouring rows have independent noise, but share any part of the function that h misses. So the
    estimate is the mean product of a row's error and its nearest neighbour's.
    """
    if len(errors) < FEWEST_ROWS:
        return 0.0
    overlaps = X @ X.T if isinstance(X, np.ndarray) else (X @ X.T).toarray()
    distances = overlaps.diagonal() - 2 * overlaps  # squared, less a constant for each row
    np.fill_diagonal(distances, np.inf)
    size = float(np.abs(errors).max()) or 1.0  # so that no fourth power overflows
    products = errors / size * errors[distances.argmin(axis=1)] / size
    if products.mean() <= CERTAIN * products.std() / math.sqrt(len(errors)):
        return 0.0
    return float(products.mean()) * size**2
