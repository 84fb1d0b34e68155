"""A network with one hidden layer, learned by the LMS rule with ∂h/∂w in place of x."""

import copy
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import diags_array

from boardlearn.learners.base import Learner, Seed, as_seed, check_count, check_rate, check_stopping
from boardlearn.learners.design import COUNT, centre_of, centred, cost, scale_of, size_of
from boardlearn.learners.inputs import Floats, Rows, Singles, Sparse, entries

BIASES, OUTPUTS, INTERCEPT = -3, -2, -1  # the rows of the table of weights that follow the features' rows
MOST_HIDDEN, MOST_WEIGHTS = 16_384, 2**28

# With no η given, a step takes a share of a typical row's error away.
FIRST_SHARE = 0.3  # in partial_fit, at the most
ROWS_TO_SLOW = 2_000_000  # and later that over the fourth root of 1 + rows seen / this
SHARE_FOR_A_FEATURE, ROWS_FOR_A_FEATURE = 0.003, 1000  # with few features, where it falls to and how soon
CLEAR_SIGNAL = 4  # The share is cut in proportion where h explains less than this many times what it misses,
NOISY_SHARE = 0.03  # but not below this,
FEW_FEATURES = 4  # nor below this over the number of features.
NOISE_MEMORY = 1000  # rows over which that is judged
FIT_SHARE = 0.3  # in fit, once it has warmed up
HALVINGS = 6  # fit halves its share whenever J stops falling, and has converged after so many
STRETCH = 20_000  # rows over which the noise in J evens out
PATIENCE = 50_000  # rows that fit waits, at the least, for held-out rows to be predicted better
MOST_MISSED = 0.1  # the share of y's variance that a converged fit may leave as a pattern in its errors

AVERAGED = 0.05  # The average's weights are, on the whole, about this share of the rows seen old.
YOUNGEST = 5000  # Early on they are this many rows old, to even out the noise of as many steps,
FIRST_AVERAGED = 0.3  # but never more than this share.
BLOCK = 2048  # rows between two additions to the average
SETTLED = 1000  # A feature's centre and size are fixed once they rest on so many values.

# How fit tells that it fits too closely, or not closely enough.
FOLDS = 5
FEWEST_ROWS = 10  # A smaller table, such as XOR's, has no row to spare.
ENOUGH_HELD_OUT = 500  # rows. A large table has them in its first fold.

SAMPLE = 2000  # rows among which neighbours are sought
CERTAIN = 4  # standard errors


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


def _chosen_share(rows_seen: int, features: int, squares: Floats) -> float:
    """Large steps switch units off for good, where the errors are mostly noise or the features are few.

    `squares` are the recent Σ error² and Σ target², with the targets measured from their mean.
    """
    missed, total = squares
    signal = (total - missed) / missed if missed else 0.0
    for_noise = max(FIRST_SHARE * signal / CLEAR_SIGNAL, NOISY_SHARE, FEW_FEATURES / features)
    early = FIRST_SHARE / (1 + rows_seen / (ROWS_FOR_A_FEATURE * features))
    lasting = min(SHARE_FOR_A_FEATURE * features, FIRST_SHARE)
    return float(min(for_noise, max(early, lasting)) / (1 + rows_seen / ROWS_TO_SLOW) ** 0.25)


class Network(Learner):
    """One hidden layer of rectified units, and one output. It learns curves that no linear model can follow.

    hidden: the number of hidden units.
    eta: the share of a typical row's error that one step takes away, whatever the units of X and y.
        It is read at each call. By default it is chosen: less on noisy rows, and less as the rows go by.
    early_stopping: whether `fit` stops where rows that it has not learned from are predicted best.
    max_iter: the most passes that `fit` makes.
    tol: for `fit`, J has stopped falling when it falls by less than this share of a constant guess's J.
    random_state: the seed of the first weights and of the shuffling.
    """

    weights_: Singles  # the table that the steps change, for standardised features and targets
    average_: Singles  # its running average, which predicts
    steepness_: float
    squares_: Floats  # the recent Σ error² and Σ target², standardised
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

    def layers(self) -> Layers:
        """The weights that `predict` uses."""
        self._check_fitted()
        table, size = self.average_.astype(np.float64), float(size_of(self.target_distances_))
        weights = table[:BIASES] * scale_of(size_of(self.distances_), self.centre_)[:, None]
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
        vars(self).update({name: x for name, x in vars(draft).items() if name.endswith("_")})
        self.converged_ = False
        return J

    def _fit(self, X: Rows, y: Floats) -> str | None:
        check_stopping(self.max_iter, self.tol)
        rng = np.random.default_rng(as_seed(self.random_state))
        rows, sample = self._observe(X, y, rng), rng.permutation(len(y))[:SAMPLE]
        scaled = rows[sample] @ diags_array(scale_of(size_of(self.distances_), self.centre_))
        standardised = scaled.toarray() if isinstance(X, np.ndarray) else scaled
        self._spread_units(standardised, X.size / len(y), rng)

        held_out = _held_out_folds(len(y), rng) if self.early_stopping and np.ptp(y) else []
        folds = [_Fold(self, X, rows, y, held) for held in held_out]
        settled, held_out_error = self._descend(rows, y, folds, rng)
        errors = self._predict(X) - y
        self.costs_[-1] = cost(errors)

        if not settled:
            return f"after {self.max_iter:,} passes J has not settled. Raise max_iter or tol."
        if (missed := _missed_variance(standardised, errors[sample])) > MOST_MISSED * y.var():
            return (
                f"its errors follow a pattern that has about {min(missed / y.var(), 1):.0%} of y's variance. "
                "More hidden units, or a lower tol, may fit it."
            )
        if folds and held_out_error >= np.square(y[np.concatenate(held_out)] - y.mean()).sum():
            return (
                "it predicts rows that it has not seen no better than their mean does. "
                "With early_stopping=False it fits the given rows all the same."
            )
        return None

    def _spread_units(self, Z: Rows, entries_in_a_row: float, rng: np.random.Generator) -> None:
        """Makes each unit bend at one of these standardised rows, so that none starts off for all of them."""
        spread = 2 / max(entries_in_a_row, 1)
        weights = rng.standard_normal(self.weights_[:BIASES].shape)
        sums = np.asarray(Z @ weights)
        factors = spread / np.where(np.ptp(sums, axis=0) > 0, sums.std(axis=0), 1)
        bends = sums[rng.integers(len(sums), size=self.hidden), np.arange(self.hidden)]
        self.weights_[:BIASES], self.weights_[BIASES] = factors * weights, -factors * bends
        self.average_, self.steepness_ = self.weights_.copy(), float(1 + self.hidden * spread**2)

    def _descend(
        self, X: Sparse, y: Floats, folds: "list[_Fold]", rng: np.random.Generator
    ) -> tuple[bool, float]:
        """Makes passes, beside the folds' networks, and ends as it was when they predicted best.

        Returns whether it ended before `max_iter`, and their squared error then.
        """
        stretch, least_fall = int(np.clip(STRETCH // len(y), 2, 100)), self.tol * cost(y - y.mean())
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
                elif passes - best_passes > max(best_passes, PATIENCE / len(y), 2 * stretch):
                    settled = True
        self.set_state(best)
        self.costs_ = np.array(costs[:best_passes])
        return settled, least_error

    def _pass(self, X: Sparse, y: Floats, eta: float | None, rng: np.random.Generator) -> float:
        """A step for each centred row, in shuffled order. Returns J of the errors as it met them."""
        from boardlearn.learners.network_kernels import aligned_copy, empty_block, gather, learn, padded

        table = aligned_copy(np.asarray(self.weights_, np.float32), spare=padded(self.hidden) - self.hidden)
        size = float(size_of(self.target_distances_))
        self.weights_, flat, width = table[:, : self.hidden], table.ravel(), table.shape[1]
        scale, order = scale_of(size_of(self.distances_), self.centre_), rng.permutation(len(y))
        targets = ((y - self.target_centre_) / (size or 1)).astype(np.float32)
        rows = min(len(y), max(BLOCK, len(scale)))  # so that averaging stays a small part of the work
        block, zeros, squares = empty_block(X, rows), np.zeros(len(scale), np.float32), 0.0
        for chosen in np.split(order, range(rows, len(y), rows)):
            share = float(eta or _chosen_share(self.rows_seen_, len(scale), self.squares_))
            gather(entries(X), chosen, scale, block, zeros)
            met, self.steepness_ = learn(block, targets[chosen], flat, width, share, self.steepness_)
            squares += met
            total = np.square(targets[chosen], dtype=np.float64).sum()
            self.squares_ = self.squares_ * math.exp(-len(chosen) / NOISE_MEMORY) + np.array([met, total])
            self.rows_seen_ += len(chosen)
            age = min(max(AVERAGED, YOUNGEST / self.rows_seen_), FIRST_AVERAGED)
            fresh = 1 - (1 - len(chosen) / self.rows_seen_) ** (1 / age)
            self.average_ += np.float32(fresh) * (self.weights_ - self.average_)
        return squares * size**2 / (2 * len(y))

    def _observe(self, X: Rows, y: Floats, rng: np.random.Generator) -> Sparse:
        """Brings the units up to date, and makes the weights if there are none. Returns X, centred."""
        from boardlearn.learners.network_kernels import measure

        self._check_settings(X.shape[1])
        if not self.__sklearn_is_fitted__():
            self._start(X, rng)
        self.squares_ = getattr(self, "squares_", np.zeros(2))  # none at first, or in a state of format 2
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
        random weights are noise that takes long to unlearn. Small ones first grow along the best linear fit.
        """
        rows, features = X.shape
        spread = max(X.size / rows, 1) ** -1.5
        self.weights_ = np.zeros((features + 3, self.hidden), np.float32)
        self.weights_[:BIASES] = spread * rng.standard_normal((features, self.hidden), np.float32)
        self.weights_[BIASES] = spread * rng.standard_normal(self.hidden)
        self.average_, self.rows_seen_ = self.weights_.copy(), 0
        self.steepness_ = float(1 + self.hidden * spread)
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


class _Fold:
    """A copy of a network, which learns from all rows but the held ones, and is judged on those."""

    def __init__(self, network: Network, X: Rows, rows: Sparse, y: Floats, held: NDArray[np.int64]) -> None:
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
    """How much of the errors' variance is a pattern, and not noise. It is 0 unless that is certain.

    A row's noise is its own, but it shares with its nearest neighbour any part of the function that h misses.
    So this is the mean product of their errors.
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
