"""A network with two hidden layers, which learns from batches of rows."""

import functools
import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from boardlearn.learners.inputs import Floats, Rows, Singles, Sparse, entries
from boardlearn.learners.neural import DeepLayers, Layers, NeuralLearner
from boardlearn.learners.soap import Soap

SECOND = 64  # units in the second layer: one vector, for a search
BATCH = 1024  # rows
STEP = 0.03  # at η = 1, the most that a weight moves along an axis
FIRST_ETA = 0.3  # η at the start, if none is given
ROWS_TO_SLOW = 10_000_000  # That η is divided by √(1 + rows seen / ROWS_TO_SLOW).
WARM_UP = 50  # steps
DECAY = 0.02  # Each weight shrinks by this share of the step.

# The network has two outputs. VALUE is h, and DOUBT learns log(a row's likely |error| / the recent mean).
VALUE, DOUBT = range(2)
LEAST_DOUBT, MOST_DOUBT = -3, 2
DOUBT_SHARE = 0.03  # the weight of DOUBT in the cost


class DeepNetwork(NeuralLearner):
    """Two hidden layers of rectified units. It takes longer over a row than `Network`, and learns more.

    hidden: the number of units in the first layer. The second has 64.
    eta: the size of a step, whatever the units of X and y. It is read at each call. By default it is 0.3,
        and less as the rows go by.
    The other settings are as for `Network`.
    """

    most_weights = 2**22  # every step changes them all
    haste = 4
    hidden_: int
    soap_: Singles
    steps_: int
    error_: float  # the recent mean of |error|, standardised

    def layers(self) -> DeepLayers:
        self._check_fitted()
        first, second, last = self._layers_of(self.average_.astype(np.float64))
        outputs = self._target_size * last[:, VALUE]
        top = Layers(second[:-1], second[-1], outputs[:-1], self.target_centre_ + float(outputs[-1]))
        return DeepLayers(*self._first_layer(first[:-1], first[-1]), top)

    def _pass(self, X: Sparse, y: Floats, eta: float | None, rng: np.random.Generator) -> float:
        with _blas().limit(limits=1):  # Threads slow down matrices this small, and change the rounding.
            return self._learn(X, y, eta, rng)

    def _learn(self, X: Sparse, y: Floats, eta: float | None, rng: np.random.Generator) -> float:
        from boardlearn.learners.deep_kernels import activate, backpropagate
        from boardlearn.learners.network_kernels import aligned_copy, empty_block, gather, padded

        layers, soaps, width = self._layers_of(self.weights_), self._soaps(), padded(self.hidden)
        scale, targets, squares = self._scale, self._standardised(y), 0.0
        block, zeros = empty_block(X, BATCH), np.zeros(len(scale), np.float32)
        table, gradient = (aligned_copy(layers[0], spare=width - self.hidden) for _ in range(2))
        room, slopes = (aligned_copy(np.zeros((min(BATCH, len(y)), width), np.float32)) for _ in range(2))
        for chosen in np.array_split(rng.permutation(len(y)), math.ceil(len(y) / BATCH)):
            rows, units = len(chosen), np.s_[: len(chosen), : self.hidden]
            table[:, : self.hidden], gradient[:] = layers[0], 0
            gather(entries(X), chosen, scale, block, zeros)
            activate(block, rows, table.ravel(), width, room.ravel())
            errors, gradients = self._upper_gradients(room[units], targets[chosen], slopes[units])
            backpropagate(block, rows, room.ravel(), slopes.ravel(), width, gradient.ravel())

            self.steps_ += 1
            step = STEP * float(eta or FIRST_ETA / (1 + self.rows_seen_ / ROWS_TO_SLOW) ** 0.5)
            step *= min(self.steps_ / WARM_UP, 1)
            all_gradients = [gradient[:, : self.hidden], *gradients]
            for layer, soap, slope in zip(layers, soaps, all_gradients, strict=True):
                layer *= max(1 - DECAY * step, 0)
                layer -= step * soap.direction(slope, self.steps_)
            squares += float(np.square(errors, dtype=np.float64).sum())
            self._count(rows)
        return squares * self._target_size**2 / (2 * len(y))

    def _upper_gradients(self, first: Singles, y: Singles, slopes: Singles) -> tuple[Singles, list[Singles]]:
        """The errors, and the two upper layers' gradients, given the `first` layer's activations.

        It writes ∂cost/∂`first` into `slopes`. A row counts for less where errors are large anyway, so that
        noisy rows do not drown the rest.
        """
        _, middle, last = self._layers_of(self.weights_)
        second = first @ middle[:-1]
        second += middle[-1]
        np.maximum(second, 0, out=second)
        outputs = second @ last[:-1] + last[-1]
        errors, doubts = outputs[:, VALUE] - y, np.exp(np.clip(outputs[:, DOUBT], LEAST_DOUBT, MOST_DOUBT))
        self.error_ += (float(np.abs(errors).mean()) - self.error_) / min(self.steps_ + 1, 20)
        outputs[:, VALUE] = errors / doubts
        outputs[:, DOUBT] = DOUBT_SHARE * (self.error_ - np.minimum(abs(errors) / doubts, 10 * self.error_))
        outputs /= len(y)
        by_second = outputs @ last[:-1].T
        by_second *= second > 0
        np.matmul(by_second, middle[:-1].T, out=slopes)
        pairs = (first, by_second), (second, outputs)
        return errors, [np.vstack((inputs.T @ by_sums, by_sums.sum(axis=0))) for inputs, by_sums in pairs]

    def _start(self, X: Rows, rng: np.random.Generator) -> None:
        self.hidden_ = int(self.hidden)
        self.weights_ = np.zeros(self._shape(X.shape[1]), np.float32)
        first, second, _ = _views(self.weights_, self._shapes(X.shape[1]))
        first[:] = 0.75 * rng.standard_normal(first.shape) / max(X.size / X.shape[0], 1) ** 0.5
        second[:-1] = rng.standard_normal(second[:-1].shape) / self.hidden**0.5
        self.soap_ = np.zeros(sum(map(math.prod, self._soap_shapes(X.shape[1]))), np.float32)
        self.steps_, self.error_ = 0, 0.0

    def _place_units(self, weights: Floats, biases: Floats, spread: float) -> None:
        self._layers_of(self.weights_)[0][:] = np.vstack((weights, biases)) / spread

    def _rescale(self, weights: Singles, factor: float, shift: float) -> None:
        outputs = self._layers_of(weights)[-1][:, VALUE]
        outputs *= factor
        outputs[-1] += shift

    def _shape(self, features: int) -> tuple[int, ...]:
        return (sum(map(math.prod, self._shapes(features))),)

    @property
    def _units_learned(self) -> int:
        return self.hidden_

    def _shapes(self, features: int) -> list[tuple[int, int]]:
        """The shape of each layer's table, which has a row for each of its inputs and then its biases."""
        return [(features + 1, self.hidden_), (self.hidden_ + 1, SECOND), (SECOND + 1, 2)]

    def _soap_shapes(self, features: int) -> list[tuple[int, int]]:
        return [shape for layer in self._shapes(features) for shape in Soap.shapes(*layer)]

    def _layers_of(self, weights: Any) -> list[Any]:
        return _views(weights, self._shapes(self.n_features_in_))

    def _soaps(self) -> list[Soap]:
        parts, size = _views(self.soap_, self._soap_shapes(self.n_features_in_)), len(Soap._fields)
        return [Soap(*parts[first : first + size]) for first in range(0, len(parts), size)]


@functools.cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 (it has a BLAS of its own)

    return ThreadpoolController()


def _views(flat: Any, shapes: Sequence[tuple[int, int]]) -> list[Any]:
    """The tables that lie one after another in an array."""
    ends = accumulate(map(math.prod, shapes))
    return [
        flat[end - math.prod(shape) : end].reshape(shape) for end, shape in zip(ends, shapes, strict=True)
    ]
