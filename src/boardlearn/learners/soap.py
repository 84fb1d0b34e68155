"""SOAP (Vyas and others, 2024): Adam's steps, taken along the axes on which a layer's gradients vary.

Features overlap, and so do hidden units, so plain steps zigzag. Here each axis has its own step size.
"""

from typing import NamedTuple

import numpy as np
import scipy  # which loads `linalg` on first use

from boardlearn.learners.inputs import Singles

MOST_TURNED = 1024  # A longer side of a layer is not rotated, since that costs its length squared.
MOMENTUM, SIZE_MEMORY, AXES_MEMORY = 0.9, 0.99, 0.95
STEPS_BETWEEN_LOOKS, STEPS_BETWEEN_TURNS = 10, 100


class Soap(NamedTuple):
    """The optimiser's state for one layer. A side that is not rotated has an empty covariance and axes."""

    mean: Singles
    """The running mean of the gradient, along the rotated axes."""
    square: Singles
    """The running mean of the gradient's square, along the same axes."""
    row_covariance: Singles
    column_covariance: Singles
    row_axes: Singles
    column_axes: Singles

    @staticmethod
    def shapes(rows: int, columns: int) -> list[tuple[int, int]]:
        sides = [(side, side) if side <= MOST_TURNED else (0, 0) for side in (rows, columns)]
        return [(rows, columns)] * 2 + sides * 2

    def direction(self, gradient: Singles, step: int) -> Singles:
        """How to change the weights at this step, counting from 1. Each number is at most about 1."""
        from boardlearn.learners.deep_kernels import adam

        # The axes change quickly at first.
        is_turning = step % STEPS_BETWEEN_TURNS == 0 or step in (1, 2, 4, 8, 16, 32, 64)
        if is_turning or step % STEPS_BETWEEN_LOOKS == 0 or step < STEPS_BETWEEN_TURNS // 2:
            for covariance, side in (self.row_covariance, gradient), (self.column_covariance, gradient.T):
                if covariance.size:
                    covariance *= AXES_MEMORY
                    covariance += side @ side.T
        if is_turning:
            self._turn(step)
        turned = np.ascontiguousarray(_between(self.row_axes.T, gradient, self.column_axes))
        unbiased = (1 - SIZE_MEMORY**step) ** 0.5 / (1 - MOMENTUM**step)
        adam(turned.ravel(), self.mean.ravel(), self.square.ravel(), 1 - MOMENTUM, 1 - SIZE_MEMORY, unbiased)
        return _between(self.row_axes, turned, self.column_axes.T)

    def _turn(self, step: int) -> None:
        """One step of power iteration, toward the covariances' eigenvectors."""
        mean = _between(self.row_axes, self.mean, self.column_axes.T)
        sides = (self.row_covariance, self.row_axes), (self.column_covariance, self.column_axes)
        for side, (covariance, axes) in enumerate(sides):
            if step == 1:
                np.fill_diagonal(axes, 1)
            if covariance.any():
                stretched = (covariance / np.abs(covariance).max()) @ axes
                order = np.argsort(-(stretched * axes).sum(axis=0), kind="stable")
                # An axis along which nothing has varied stays as it is.
                axes[:] = scipy.linalg.qr((stretched + 1e-6 * axes)[:, order], check_finite=False)[0]
                self.square[:] = self.square.take(order, side)
        self.mean[:] = _between(self.row_axes.T, mean, self.column_axes)


def _between(left: Singles, middle: Singles, right: Singles) -> Singles:
    middle = left @ middle if left.size else middle
    return middle @ right if right.size else middle
