"""The units in which a network learns: each feature as its distance from a centre, over a typical size.

The size is Σd² / Σ|d|, of the distances d. It is near σ for a bell curve. Unlike σ it does not shrink when a
feature is seldom there, so rare features are not blown up.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from boardlearn.learners.design import ROUNDING, Design
from boardlearn.learners.inputs import MOST_ENTRIES, Floats, Rows, Sparse

COUNT, ABSOLUTE, SQUARED = range(3)  # what is kept of a feature's distances: how many, Σ|d| and Σd²
FAR = 5  # A sparse feature is centred only if its mean is over this many σ from zero.


def size_of(distances: Floats) -> Floats:
    return np.asarray(distances[..., SQUARED] / np.maximum(distances[..., ABSOLUTE], np.finfo(float).tiny))


def scale_of(distances: Floats, centre: Floats) -> Floats:
    """One over each feature's size, or 0 for a feature that has not varied."""
    size = size_of(distances)
    return np.divide(1, size, out=np.zeros(len(size)), where=size > ROUNDING * np.abs(centre))


def centre_of(X: Rows) -> Floats:
    """Each column's mean. Centring fills in a sparse column, so one that can do without it has 0."""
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
