"""A small convolutional network for a board, whose first layer looks its windows up in tables."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from boardlearn.learners.base import Learner, Seed, as_seed, check_rate, check_stopping
from boardlearn.learners.convolution_table import (
    HEADS,
    INPUTS,
    INTERCEPT,
    OUTPUTS,
    SKIPS,
    first_head,
    floors_of,
    rows_for,
)
from boardlearn.learners.design import cost
from boardlearn.learners.errors import DivergenceError
from boardlearn.learners.inputs import Floats, Rows, Singles, entries
from boardlearn.learners.windows import Grid, centred_windows

CHANNELS = 16, 32, 64
PATIENCE = 5  # passes, over which `fit` judges whether J still falls
ETA = 0.03
SPREAD = 0.003  # of the initial weights. More is noise that a short run never unlearns.
LARGEST, SMALLEST = 1e18, 1e-9  # limits on an off-board feature's size, so that float32 can hold its weights


class Convolution(NamedTuple):
    """A network's weights, with all that is needed to predict by them."""

    grid: Grid
    table: Singles
    bound: float
    """The limit of |h|."""

    def predict(self, X: Rows) -> Floats:
        return self.bound * _sweep(self.grid, self.table, X, np.arange(X.shape[0]))


def _sweep(grid: Grid, table: Singles, X: Rows, order: Any, lesson: tuple[Any, ...] | None = None) -> Floats:
    """h of each row, from −1 to 1.

    Given a `lesson` of y, rates, sizes and η, the table also learns from each row, just after predicting it.
    """
    from boardlearn.learners.convolution import sweep_of

    centred, met = centred_windows(grid), np.zeros(X.shape[0])
    sweep = sweep_of(table.shape[1], len(centred.windows.starts) // grid.cells)
    y, rates, sizes, eta = lesson or (met, np.zeros(0, np.float32), met, 0)
    rows = entries(csr_array(X))
    sweep(
        centred,
        rows,
        order,
        table.ravel(),
        met,
        grid.columns,
        first_head(grid, X.shape[1]),
        y,
        rates,
        sizes,
        float(eta),
    )
    return met


class ConvolutionalNetwork(Learner):
    """A network for boards. Each cell looks up what lies in the windows around it, and the cells are pooled.

    X has the columns of the features `cells`: for each kind but the first, a 0 or 1 for each cell; then a 1
    if the second side is to move; and then any others. h stays within the largest |y| that it has seen.

    grid: the board, as in `features.grid`.
    channels: how many numbers the network computes for each cell: 16, 32 or 64.
    eta: the first learning rate of each row of weights. A row's rate falls as its own errors add up.
    max_iter: the most passes that `fit` makes.
    tol: `fit` stops when five passes lower J by no more than this share of a constant guess's J.
    random_state: the seed of the first weights and of the shuffling.
    """

    weights_: Singles  # the table, and then a row for each arrangement of a window's core (its middle cells)
    rates_: Singles  # the learning rate of each of those rows, as a multiple of η
    sizes_: Floats  # the largest |x| of each feature that is not on the board
    bound_: float
    rows_seen_: int

    def __init__(
        self,
        grid: Grid,
        channels: int = 16,
        eta: float | None = None,
        *,
        max_iter: int = 1000,
        tol: float = 1e-3,
        random_state: Seed = 0,
    ) -> None:
        self.grid = grid
        self.channels = channels
        self.eta = eta
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def convolution(self) -> Convolution:
        """The weights that `predict` uses.

        A rare arrangement has few examples, so it also learns through the row of its core, which it shares
        with others. Here the two rows are added.
        """
        self._check_fitted()
        self._check_settings(self.n_features_in_)
        cores, end = centred_windows(self.grid).cores, rows_for(self.grid, self.n_features_in_, self.channels)
        table = self.weights_[:end].copy()
        table[: len(cores)] += self.weights_[end:].take(cores, axis=0)
        return Convolution(self.grid, table, self.bound_)

    @property
    def n_features_in_(self) -> int:
        return len(self.sizes_) + self.grid.columns

    def _predict(self, X: Rows) -> Floats:
        return self.convolution().predict(X)

    def _fit(self, X: Rows, y: Floats) -> str | None:
        check_stopping(self.max_iter, self.tol)
        costs, least_fall = [self._partial_fit(X, y)], self.tol * cost(y - y.mean())
        is_settled = False
        while not is_settled and len(costs) < self.max_iter:
            costs.append(self._partial_fit(X, y))
            is_settled = len(costs) > PATIENCE and costs[-1 - PATIENCE] - costs[-1] <= least_fall
        self.costs_ = np.array([*costs[:-1], cost(self._predict(X) - y)])
        if is_settled:
            return None
        return f"after {self.max_iter:,} passes J has not settled. Raise max_iter or tol."

    def _partial_fit(self, X: Rows, y: Floats) -> float:
        from boardlearn.learners.network_kernels import aligned_copy

        self._check_settings(X.shape[1])
        largest = max(X.max(), -X.min()) if isinstance(X, np.ndarray) else np.abs(X.data).max(initial=0)
        if largest > LARGEST:
            raise ValueError(
                f"X has a number beyond ±{LARGEST:g}, which is this network's limit: use a larger unit."
            )
        seen = getattr(self, "rows_seen_", 0)
        rng = np.random.default_rng([as_seed(self.random_state), seen])
        # It works on copies, so that a call that is interrupted changes nothing.
        learned = (self.weights_, self.rates_, self.sizes_) if seen else self._first_weights(X.shape[1], rng)
        table, rates, sizes = (aligned_copy(np.asarray(one)) for one in learned)
        old = self.bound_ if seen else 0.0
        bound = max(old, float(np.abs(y).max()))
        if 0 < old < bound:  # so that small values of h stay as they were
            self._heads_in(table, X.shape[1])[:, [OUTPUTS, SKIPS, INTERCEPT]] *= old / bound
        lesson = y / (bound or 1), rates, sizes, self.eta or ETA
        met = _sweep(self.grid, table, X, rng.permutation(len(y)), lesson)
        if not np.isfinite(met).all():
            advice = f": η = {self.eta} is too large. Leave it out" if self.eta else ""
            raise DivergenceError(f"{type(self).__name__} diverged{advice}.")
        self.weights_, self.rates_, self.sizes_, self.bound_ = table, rates, sizes, bound
        self.rows_seen_, self.converged_ = seen + len(y), False
        return cost(bound * met - y)

    def _heads_in(self, table: Singles, features: int) -> Singles:
        rows = table[first_head(self.grid, features) : rows_for(self.grid, features, self.channels)]
        return rows.reshape(HEADS, -1, self.channels)

    def _rows(self, features: int) -> int:
        return rows_for(self.grid, features, self.channels) + 1 + int(centred_windows(self.grid).cores.max())

    def _first_weights(self, features: int, rng: np.random.Generator) -> tuple[Singles, Singles, Floats]:
        """The initial table, rates and sizes.

        Rectified channels start near their bend, and a little apart, so that they learn differently.
        """
        channels, (_, _, places, cores) = self.channels, centred_windows(self.grid)
        table, is_rectified = np.zeros((self._rows(features), channels), np.float32), floors_of(channels) == 0
        table[1 : len(cores)] = is_rectified * rng.uniform(-SPREAD, SPREAD, (len(cores) - 1, channels))
        table[places], table[places + 1] = is_rectified * rng.uniform(-SPREAD, 2 * SPREAD, channels), 1
        heads = self._heads_in(table, features)
        heads[:, [OUTPUTS, SKIPS]] = np.resize([-1, 1], channels) / math.sqrt(channels)
        heads[:, INPUTS:] = rng.uniform(-1, 1, (channels, channels)) / math.sqrt(channels)
        rates = np.full(len(table), math.sqrt(0.5), np.float32)
        rates[places] = 0.1  # A cell's biases learn from every board.
        return table, rates, np.full(features - self.grid.columns, SMALLEST)

    def _check_settings(self, features: int) -> None:
        check_rate("eta", self.eta)
        if not isinstance(self.grid, Grid):
            raise ValueError(
                f"grid must be features.grid, from the feature set called cells, not {self.grid!r}."
            )
        if self.channels not in CHANNELS:
            raise ValueError(f"channels must be 16, 32 or 64, not {self.channels!r}.")
        if features <= self.grid.columns:
            raise ValueError(
                f"X has {features:,} features, but this grid needs {self.grid.columns:,} for its cells, "
                "and one for the side to move."
            )
        if self.__sklearn_is_fitted__():  # The kernel trusts these shapes.
            rows = self._rows(features)
            if self.weights_.shape != (rows, self.channels) or self.rates_.shape != (rows,):
                raise ValueError(
                    "These weights were learned with another grid or other channels. Call fit to start again."
                )
