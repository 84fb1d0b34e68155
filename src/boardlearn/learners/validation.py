"""How `Network.fit` tells that it fits too closely, or not closely enough."""

import math

import numpy as np
from numpy.typing import NDArray

from boardlearn.learners.inputs import Floats, Rows

FOLDS = 5
FEWEST_ROWS = 10  # A smaller table, such as XOR's, has no row to spare.
ENOUGH_HELD_OUT = 500  # rows. A large table has them in its first fold.

SAMPLE = 2000  # rows among which neighbours are sought
CERTAIN = 4  # standard errors


def held_out_folds(rows: int, rng: np.random.Generator) -> list[NDArray[np.int64]]:
    """The rows that each fold of a cross-validation holds out."""
    if rows < FEWEST_ROWS:
        return []
    folds = np.array_split(rng.permutation(rows), FOLDS)
    return folds[: math.ceil(ENOUGH_HELD_OUT / len(folds[0]))]


def missed_variance(X: Rows, errors: Floats) -> float:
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
