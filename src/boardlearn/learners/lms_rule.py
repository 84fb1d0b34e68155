"""The book's LMS rule, compiled: for each example, wᵢ ← wᵢ + η (y − h(x)) xᵢ, with x₀ = 1.

A pass changes `w` in place. It returns the new w₀, the sum of the squared errors as it met them, and the
largest error that a row had before or after its update, which shows divergence.
"""

from boardlearn.learners.inputs import Entries, Floats
from boardlearn.learners.sparse_rows import add_to, dot, row_of
from boardlearn_envs.jit import kernel


@kernel
def dense_pass(X: Floats, y: Floats, eta: float, w0: float, w: Floats) -> tuple[float, float, float]:
    squares = worst = 0.0
    for row in range(len(y)):
        x, h, norm = X[row], w0, 1.0
        for i in range(len(w)):
            h, norm = h + w[i] * x[i], norm + x[i] * x[i]
        error = y[row] - h
        w0 += eta * error
        for i in range(len(w)):
            w[i] += eta * error * x[i]
        squares, worst = squares + error**2, max(worst, abs(error), abs(error * (1 - eta * norm)))
    return w0, squares, worst


@kernel
def sparse_pass(X: Entries, y: Floats, eta: float, w0: float, w: Floats) -> tuple[float, float, float]:
    squares = worst = 0.0
    for row in range(len(y)):
        x, columns = row_of(X, row)
        error = y[row] - w0 - dot(w, columns, x)
        w0 += eta * error
        add_to(w, columns, eta * error, x)
        squares, worst = squares + error**2, max(worst, abs(error), abs(y[row] - w0 - dot(w, columns, x)))
    return w0, squares, worst
