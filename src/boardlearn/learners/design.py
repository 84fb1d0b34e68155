"""The units in which learners work: features are centred and scaled, without making sparse rows dense."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from boardlearn.learners.inputs import MOST_ENTRIES, Floats, Rows, Sparse

ROUNDING = 1e-15  # A column that varies by less than this share of its mean is constant.

# A network takes each feature as its distance from a centre, over a typical size.
COUNT, ABSOLUTE, SQUARED = range(3)  # the statistics of a feature's distances d: count, Σ|d| and Σd²
FAR = 5  # A sparse feature is centred only if its mean is over this many σ from zero.


class Design:
    """The design matrix, Z = [1, (X − mean) / spread]. Weights on Z are called θ.

    A constant column of X is zero in Z.
    The features of Z are `columns − shift`, where `shift` is the centring that would fill in a sparse matrix.
    """

    columns: Rows

    def __init__(self, X: Rows, standardize: bool = True) -> None:
        self.rows, self.features = X.shape
        self.shift = np.zeros(self.features)
        if not standardize:
            self.columns, self.mean, self.scale = X, np.zeros(self.features), np.ones(self.features)
        elif isinstance(X, np.ndarray):
            self._standardize_dense(X)
        else:
            self._standardize_sparse(X)

    def _standardize_dense(self, X: Floats) -> None:
        # NumPy is slow along short rows, so narrow data is laid out by column.
        columns = np.array(X, order="F" if self.features < 32 else "C")
        self.mean = columns.mean(axis=0)
        columns -= self.mean
        rounding = columns.mean(axis=0)
        columns -= rounding
        self.mean += rounding
        self.scale = scale_of(np.sqrt(np.einsum("ij,ij->j", columns, columns) / self.rows), self.mean)
        columns *= self.scale
        self.columns = columns

    def _standardize_sparse(self, X: Sparse) -> None:
        columns = X.copy()
        columns.sum_duplicates()
        values, column = columns.data, columns.indices

        def means(entries: Floats) -> Floats:
            return np.asarray(np.bincount(column, entries, self.features) / self.rows)

        filled = means(np.ones(len(values)))
        # A column without gaps can be centred in place, and only such a one can lie far from zero.
        offset = np.where(filled == 1, means(values), 0)
        values -= offset[column]
        rest = means(values)
        self.mean = offset + rest
        variance = means((values - rest[column]) ** 2) + (1 - filled) * rest**2
        self.scale = scale_of(np.sqrt(variance), self.mean)
        values *= self.scale[column]
        self.columns, self.shift = columns, rest * self.scale

    def predict(self, theta: Floats) -> Floats:
        """Zθ."""
        predictions = np.asarray(self.columns @ theta[1:], np.float64)
        predictions += theta[0] - self.shift @ theta[1:]
        return predictions

    def gradient(self, errors: Floats) -> Floats:
        """∇J = Zᵀ(Zθ − y) / m, given the errors Zθ − y."""
        total = errors.sum()
        sums = np.concatenate(([total], self.columns.T @ errors - total * self.shift))
        return np.asarray(sums / self.rows, np.float64)

    def in_users_units(self, theta: Floats) -> tuple[float, Floats]:
        """The intercept and coefficients on X that predict as θ does on Z."""
        coef = theta[1:] * self.scale
        return float(theta[0] - self.mean @ coef), coef


def cost(errors: Floats) -> float:
    """J = Σ error² / 2m."""
    return float(np.vdot(errors, errors)) / (2 * len(errors))


def negligible(y: Floats) -> float:
    """The size of error below which a fit is as good as exact, or is lost in y's own rounding."""
    return float(1e-3 * y.std() + 1e-8 * abs(y.mean()))


def correlation(gradient: Floats, cost: float, floor: float) -> float:
    """The errors' largest correlation with a standardised feature: 0 at the optimum, in any units.

    Errors that shrink to nothing stay correlated, so their size counts as at least `floor`.
    """
    size = max((2 * cost) ** 0.5, floor)
    return float(np.abs(gradient).max()) / size if size else 0.0


def size_of(distances: Floats) -> Floats:
    """A feature's typical size: Σd² / Σ|d|, of its distances d from a centre. It is near σ for a bell curve.

    Unlike σ it does not shrink when a feature is seldom there, so rare features are not blown up.
    """
    return np.asarray(distances[..., SQUARED] / np.maximum(distances[..., ABSOLUTE], np.finfo(float).tiny))


def scale_of(size: Floats, centre: Floats) -> Floats:
    """One over each feature's size, or 0 for a feature that has not varied."""
    return np.divide(1, size, out=np.zeros(len(size)), where=size > ROUNDING * np.abs(centre))


def centre_of(X: Rows) -> Floats:
    """The centre of each column: its mean, or 0 for a sparse column whose mean is within FAR σ of zero.

    Centring fills in a sparse column, so it is avoided where it can be.
    """
    if isinstance(X, np.ndarray):
        return np.asarray(X[0] + (X - X[0]).mean(axis=0))  # exact for a constant column
    design = Design(X)
    return np.where(np.abs(design.mean) * design.scale > FAR, design.mean, 0.0)


def centred(X: Rows, centre: Floats) -> Sparse:
    """X − centre, as sparse rows."""
    rows, features = X.shape
    dense = isinstance(X, np.ndarray)
    if X.size + (0 if dense else rows * np.count_nonzero(centre)) > MOST_ENTRIES:
        raise ValueError(f"X has over {MOST_ENTRIES:,} entries, which is the limit.")
    if isinstance(X, np.ndarray):
        return _filled(X - centre, np.arange(features), features)
    if not centre.any():
        return X
    columns = np.flatnonzero(centre)
    return X - _filled(np.tile(centre[columns], (rows, 1)), columns, features)


def _filled(values: Floats, columns: NDArray[np.intp], features: int) -> Sparse:
    """Sparse rows that all have these columns."""
    starts = np.arange(len(values) + 1, dtype=np.int32) * len(columns)
    parts = values.ravel(), np.tile(columns.astype(np.int32), len(values)), starts
    return csr_array(parts, shape=(len(values), features))
