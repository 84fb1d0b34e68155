"""A user's lists, arrays, data frames and sparse matrices, as checked rows of float64."""

import math
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int32]
Entries: TypeAlias = tuple[Floats, Indices, Indices]  # the values, their columns, and where each row starts
Sparse: TypeAlias = "scipy.sparse.csr_array[np.float64, tuple[int, int]]"
Rows: TypeAlias = "Floats | Sparse"

LARGEST_NUMBER = 1e100  # Sums of squares must not overflow.
STRIP = 4096
MOST_ENTRIES = 2**31 - 1  # The kernels index sparse rows with int32.


def as_rows(X: Any) -> Rows:
    """X in C order or as CSR. It is copied only if it is neither."""
    if scipy.sparse.issparse(X):
        return _as_csr(X)
    rows = _as_floats(X, "X")
    _check_shape(rows.shape)
    if (at := _first_bad(rows)) is not None:
        raise _bad_number(rows.flat[at], "X", _place(X, *divmod(at, rows.shape[1])))
    return rows


def as_targets(y: Any, rows: int) -> Floats:
    if y is None:
        raise ValueError("A learner requires y to be passed, but the target y is None.")
    targets = _as_floats(y, "y")
    if targets.shape[1:] not in [(), (1,)] or targets.ndim == 0:
        raise ValueError(f"y has shape {targets.shape}, but it must hold one number for each row of X.")
    if len(targets) != rows:
        raise ValueError(f"Mismatched shapes: X has {rows} rows, but y has {len(targets)}.")
    if (at := _first_bad(targets)) is not None:
        raise _bad_number(targets.flat[at], "y", _place(y, at))
    return targets.ravel()


def entries(X: Sparse) -> Entries:
    """Sparse rows as a kernel takes them."""
    return X.data, X.indices, X.indptr


def column_names(X: Any) -> list[str] | None:
    return [str(name) for name in X.columns] if hasattr(X, "columns") else None


def column_order(names: list[str], learned: list[str]) -> list[int]:
    """Where each learned column is in a frame that has these names."""
    places = {name: place for place, name in enumerate(names)}
    missing, unknown = sorted(set(learned) - set(names)), sorted(set(names) - set(learned))
    if missing or unknown:
        raise ValueError(f"X's columns are not the learned ones. Missing: {missing}. Unknown: {unknown}.")
    if not len(places) == len(names) == len(learned):
        raise ValueError("A column's name repeats, so X must have its columns in the order that was learned.")
    return [places[name] for name in learned]


def _check_shape(shape: tuple[int, ...]) -> None:
    if shape[:1] == (0,):
        raise ValueError("X has no rows.")
    if len(shape) != 2:
        raise ValueError(
            f"X has shape {shape}, but it needs a row for each example and a column for each feature. "
            "Reshape your data: one feature is [[1], [2]], and one example is [[1, 2]]."
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def _as_floats(values: Any, name: str) -> Floats:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"Mismatched shapes: the rows of {name} differ in length.") from None
    _check_real(array.dtype, name)
    try:
        floats = np.asarray(array, np.float64, order="C")
    except (TypeError, ValueError):
        for at, cell in np.ndenumerate(array.astype(object)):
            try:
                float(cell)
            except (TypeError, ValueError):
                raise ValueError(
                    f"{name} has {cell!r}{_place(values, *at)}, which is not a number."
                ) from None
        raise
    return np.where(values.mask, np.nan, floats) if isinstance(values, np.ma.MaskedArray) else floats


def _check_real(dtype: np.dtype[Any], name: str) -> None:
    if dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if dtype.kind in "mMV":
        raise ValueError(f"{name} holds {dtype}. Turn it into plain numbers.")


def _as_csr(X: Any) -> Sparse:
    _check_shape(X.shape)
    _check_real(X.dtype, "X")
    if max(X.nnz, X.shape[1]) > MOST_ENTRIES:
        raise ValueError(f"X has over {MOST_ENTRIES:,} entries or columns, which is the limit.")
    X = X.tocsr()
    data = np.ascontiguousarray(X.data, np.float64)
    indices, starts = np.ascontiguousarray(X.indices, np.int32), np.ascontiguousarray(X.indptr, np.int32)
    # SciPy does not check these when a matrix is built from its parts, and the kernels trust them.
    if indices.view(np.uint32).max(initial=0) >= X.shape[1] or (starts[1:] < starts[:-1]).any():
        raise ValueError(f"X is a damaged sparse matrix: its indices do not fit its shape, {X.shape}.")
    if (at := _first_bad(data)) is not None:
        row = int(np.searchsorted(starts, at, side="right")) - 1
        raise _bad_number(data[at], "X", _place(X, row, indices[at]))
    return scipy.sparse.csr_array((data, indices, starts), shape=X.shape)


def _first_bad(values: Floats) -> int | None:
    # A small sum of squares shows in one quick read that no number is bad. It is taken in strips, since on a
    # long array BLAS would wake threads that then compete with LMS for the core.
    flat, odd = values.ravel(), values.size % STRIP
    rest, strips = flat[:odd], flat[odd:].reshape(-1, STRIP)
    with np.errstate(over="ignore", invalid="ignore"):
        squares = rest @ rest + np.vecdot(strips, strips).sum()
    if squares <= LARGEST_NUMBER**2:
        return None
    bad = np.flatnonzero(~(np.abs(values) <= LARGEST_NUMBER))
    return int(bad[0]) if bad.size else None


def _bad_number(value: float, name: str, place: str) -> ValueError:
    if math.isfinite(value):
        return ValueError(
            f"{name} has {value:g}{place}. The limit is ±{LARGEST_NUMBER:g}: use a larger unit."
        )
    what = "NaN" if math.isnan(value) else "infinity"
    return ValueError(f"{name} has {what}{place}. Put a number there or remove the row.")


def _place(values: Any, *at: int) -> str:
    if len(at) not in (1, 2):
        return ""
    if len(at) == 1:
        return f" in row {at[0]} (counting from 0)"
    names = column_names(values)
    return f" in row {at[0]}, column {repr(names[at[1]]) if names else at[1]} (counting from 0)"
