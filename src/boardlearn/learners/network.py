"""A network with one hidden layer, learned by the LMS rule with ∂h/∂w in place of x."""

import math

import numpy as np

from boardlearn.learners.inputs import Floats, Rows, Singles, Sparse, entries
from boardlearn.learners.neural import BLOCK, Layers, NeuralLearner

BIASES, OUTPUTS, INTERCEPT = -3, -2, -1  # the rows of the table of weights that follow the features' rows

# With no η given, `_chosen_share` picks the share of a typical row's error that a step removes.
FIRST_SHARE = 0.3  # the largest share in partial_fit
ROWS_TO_SLOW = 2_000_000  # The share is divided by the fourth root of 1 + rows seen / ROWS_TO_SLOW.
# With few features, the share halves in ROWS_FOR_A_FEATURE × features rows, and goes on falling until it
# reaches SHARE_FOR_A_FEATURE × features.
SHARE_FOR_A_FEATURE, ROWS_FOR_A_FEATURE = 0.003, 1000
CLEAR_SIGNAL = 4  # If explained / unexplained variance is below this, the share is cut in proportion.
NOISY_SHARE = 0.03  # That cut never takes the share below NOISY_SHARE, or below FEW_FEATURES / features.
FEW_FEATURES = 4
NOISE_MEMORY = 1000  # recent rows over which the explained variance is measured


def _chosen_share(rows_seen: int, features: int, squares: Floats) -> float:
    """The share of a typical row's error that a step should remove, when no η is given.

    It is smaller where the errors are mostly noise or the features are few, since large steps then switch
    units off for good. `squares` are the recent Σ error² and Σ target², with the targets measured from their
    mean.
    """
    missed, total = squares
    signal = (total - missed) / missed if missed else 0.0
    for_noise = max(FIRST_SHARE * signal / CLEAR_SIGNAL, NOISY_SHARE, FEW_FEATURES / features)
    early = FIRST_SHARE / (1 + rows_seen / (ROWS_FOR_A_FEATURE * features))
    lasting = min(SHARE_FOR_A_FEATURE * features, FIRST_SHARE)
    return float(min(for_noise, max(early, lasting)) / (1 + rows_seen / ROWS_TO_SLOW) ** 0.25)


class Network(NeuralLearner):
    """One hidden layer of rectified units, and one output. It learns curves that no linear model can follow.

    hidden: the number of hidden units.
    eta: the share of a typical row's error that one step takes away, whatever the units of X and y.
        It is read at each call. By default it is chosen: less on noisy rows, and less as the rows go by.
    early_stopping: whether `fit` stops where rows that it has not learned from are predicted best.
    max_iter: the most passes that `fit` makes.
    tol: for `fit`, J has stopped falling when it falls by less than this share of a constant guess's J.
    random_state: the seed of the first weights and of the shuffling.
    """

    most_weights = 2**28
    steepness_: float
    squares_: Floats  # the recent Σ error² and Σ target², standardised

    def layers(self) -> Layers:
        self._check_fitted()
        table, size = self.average_.astype(np.float64), self._target_size
        intercept = self.target_centre_ + size * float(table[INTERCEPT, 0])
        return Layers(*self._first_layer(table[:BIASES], table[BIASES]), size * table[OUTPUTS], intercept)

    def _pass(self, X: Sparse, y: Floats, eta: float | None, rng: np.random.Generator) -> float:
        from boardlearn.learners.network_kernels import aligned_copy, empty_block, gather, learn, padded

        table = aligned_copy(np.asarray(self.weights_, np.float32), spare=padded(self.hidden) - self.hidden)
        self.squares_ = getattr(self, "squares_", np.zeros(2))  # none at first, or in a state of format 2
        self.weights_, flat, width = table[:, : self.hidden], table.ravel(), table.shape[1]
        scale, order, targets = self._scale, rng.permutation(len(y)), self._standardised(y)
        rows = min(len(y), max(BLOCK, len(scale)))  # so that averaging stays a small part of the work
        block, zeros, squares = empty_block(X, rows), np.zeros(len(scale), np.float32), 0.0
        for chosen in np.split(order, range(rows, len(y), rows)):
            share = float(eta or _chosen_share(self.rows_seen_, len(scale), self.squares_))
            gather(entries(X), chosen, scale, block, zeros)
            met, self.steepness_ = learn(block, targets[chosen], flat, width, share, self.steepness_)
            squares += met
            total = np.square(targets[chosen], dtype=np.float64).sum()
            self.squares_ = self.squares_ * math.exp(-len(chosen) / NOISE_MEMORY) + np.array([met, total])
            self._count(len(chosen))
        return squares * self._target_size**2 / (2 * len(y))

    def _start(self, X: Rows, rng: np.random.Generator) -> None:
        """Makes random first weights, which are smaller the more features a row has.

        With few features the units must start spread out, to bend h in many places. With many, large random
        weights are noise that takes long to unlearn, while small ones first grow along the best linear fit.
        """
        rows, features = X.shape
        spread = max(X.size / rows, 1) ** -1.5
        self.weights_ = np.zeros(self._shape(features), np.float32)
        self.weights_[:BIASES] = spread * rng.standard_normal((features, self.hidden), np.float32)
        self.weights_[BIASES] = spread * rng.standard_normal(self.hidden)
        self.steepness_ = float(1 + self.hidden * spread)

    def _place_units(self, weights: Floats, biases: Floats, spread: float) -> None:
        self.weights_[:BIASES], self.weights_[BIASES] = weights, biases
        self.steepness_ = float(1 + self.hidden * spread**2)

    def _rescale(self, weights: Singles, factor: float, shift: float) -> None:
        weights[OUTPUTS:] *= factor
        weights[INTERCEPT, 0] += shift

    def _shape(self, features: int) -> tuple[int, ...]:
        return features + 3, self.hidden

    @property
    def _units_learned(self) -> int:
        return int(self.weights_.shape[-1])
