"""The forms that Ṽ can take over its features: a line, a network, or a regressor in Python."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from boardlearn.learners.network import Layers, Network
from boardlearn.learners.network_kernels import padded
from boardlearn.value.features import Features, Rows, SparseFeatures
from boardlearn.value.kernels import Kernels, linear_kernels, neural_kernels, rounded_neural_kernels
from boardlearn_envs.jit.vectors import LANES
from boardlearn_envs.rules import Floats


@dataclass(frozen=True, eq=False)
class Linear:
    """Ṽ = w₀ + w₁x₁ + … + wₙxₙ"""

    weights: Floats

    def size(self, features: int) -> int:
        """The number of weights that it needs for so many features."""
        return 1 + features

    def predict(self, X: Rows) -> Floats:
        values: Floats = X @ self.weights[1:]
        values += self.weights[0]
        return values

    def kernels(self, features: Features) -> Kernels:
        return linear_kernels(features)

    def packed(self, features: Features) -> Floats:
        """The weights as its kernels read them."""
        return self.weights


@dataclass(frozen=True, eq=False)
class Neural:
    """Ṽ = w₀ + Σⱼ vⱼ max(0, bⱼ + Σᵢ wᵢⱼxᵢ), with one term for each hidden unit j.

    `weights` are float32: w₀, then every vⱼ, every bⱼ, and a row of wᵢⱼ for each feature i.
    """

    weights: Any
    hidden: int

    def size(self, features: int) -> int:
        return 1 + (2 + features) * self.hidden

    def predict(self, X: Rows) -> Floats:
        rows = self.weights[1:].reshape(-1, self.hidden).astype(np.float64)
        return Layers(rows[2:], rows[1], rows[0], float(self.weights[0])).predict(X)

    def kernels(self, features: Features) -> Kernels:
        return (rounded_neural_kernels if self._most_ones(features) else neural_kernels)(
            features, self.hidden
        )

    def packed(self, features: Features) -> Any:
        """Each row in whole vectors, with w₀ in a row of its own before them."""
        rows = self.weights[1:].reshape(-1, self.hidden)
        table = np.zeros((1 + len(rows), padded(self.hidden)), np.float32)
        table[0, 0], table[1:, : self.hidden] = self.weights[0], rows
        most_ones = self._most_ones(features)
        return _rounded(table, most_ones) if most_ones else table.ravel()

    def _most_ones(self, features: Features) -> int:
        """The features' `most_ones`, if this network can be searched in integers, and else 0."""
        fills_vectors = self.hidden % (2 * LANES) == 0
        return (
            features.most_ones
            if isinstance(features, SparseFeatures) and fills_vectors and not features.functions
            else 0
        )


def _rounded(table: Any, most_ones: int) -> Any:
    """A packed network with its hidden layer as int16, for features that are 0 or 1.

    Each unit has the finest scale at which its bias and its `most_ones` largest weights cannot overflow.
    """
    head, layer = table[:2], table[2:]
    biases, weights = np.abs(layer[0]), np.abs(layer[1:])
    largest = np.partition(weights, -most_ones, axis=0)[-most_ones:].sum(axis=0) + biases
    scale = (2**15 - 2 - most_ones) / np.maximum(largest, 1e-30)
    head[1] /= scale
    return np.concatenate((head.view(np.int16), np.rint(layer * scale).astype(np.int16)), axis=None)


@dataclass(frozen=True, eq=False)
class Regressor:
    """Ṽ is whatever another library's regressor predicts."""

    regressor: Any

    @property
    def weights(self) -> Floats:
        raise ValueError(
            f"This Ṽ is a {type(self.regressor).__name__}, whose weights boardlearn cannot read or save."
        )

    def predict(self, X: Rows) -> Floats:
        return np.array(self.regressor.predict(X), np.float64).reshape(X.shape[0])


Model = Linear | Neural | Regressor


def model_of(learner: Any) -> Model:
    """What a learner has learned so far, in a copy that its later learning leaves alone."""
    if getattr(learner, "coef_", None) is not None:
        intercept = getattr(learner, "intercept_", 0.0)
        return Linear(np.concatenate((np.ravel(intercept), np.ravel(learner.coef_)), dtype=np.float64))
    if isinstance(learner, Network):
        weights, biases, outputs, intercept = learner.layers()
        flat = np.concatenate(([intercept], outputs, biases, weights.ravel()), dtype=np.float32)
        return Neural(flat, len(outputs))
    if not hasattr(learner, "predict"):
        raise ValueError(
            f"A learner needs coef_ or predict(X) once it has learned, and {learner!r} has neither."
        )
    return Regressor(copy.deepcopy(learner))
