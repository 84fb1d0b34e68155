"""The design matrix: a column of ones beside the features, standardised without making sparse rows dense."""

import numpy as np

from boardlearn.learners.inputs import Floats, Rows, Sparse

ROUNDING = 1e-15  # A column that varies by less than this share of its mean is constant.


class Design:
    """Z = [1, (X − mean) / spread]. Weights on Z are called θ; a constant column of X is zero in Z.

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
        self._set_scale(np.einsum("ij,ij->j", columns, columns) / self.rows)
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
        self._set_scale(means((values - rest[column]) ** 2) + (1 - filled) * rest**2)
        values *= self.scale[column]
        self.columns, self.shift = columns, rest * self.scale

    def _set_scale(self, variance: Floats) -> None:
        spread = np.sqrt(variance)
        varies = spread > ROUNDING * np.abs(self.mean)
        self.scale = np.divide(1, spread, out=np.zeros(self.features), where=varies)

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
