"""The forms that Ṽ can take over its features: a line, a network, or a regressor in Python."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from boardlearn.learners.convolution_table import rows_for
from boardlearn.learners.convolutional_network import Convolution, ConvolutionalNetwork
from boardlearn.learners.deep_network import SECOND
from boardlearn.learners.network_kernels import padded
from boardlearn.learners.neural import DeepLayers, Layers, NeuralLearner
from boardlearn.learners.windows import Grid
from boardlearn.value.convolution_kernels import convolved
from boardlearn.value.features import Features, Rows, SparseFeatures
from boardlearn.value.kernels import Kernels, linear_kernels, neural_kernels, rounded_neural_kernels
from boardlearn.value.sets.cells import CellFeatures
from boardlearn_envs.kernels.rules import Floats
from boardlearn_jit.vectors import LANES


@dataclass(frozen=True, eq=False)
class Linear:
    """Ṽ = w₀ + w₁x₁ + … + wₙxₙ"""

    weights: Floats

    def size(self, features: int) -> int:
        """The number of weights that the model needs for so many features."""
        return 1 + features

    def predict(self, X: Rows) -> Floats:
        values: Floats = X @ self.weights[1:]
        values += self.weights[0]
        return values

    def compiled(self, features: Features, rounded: bool) -> tuple[Kernels, Any]:
        """The model's kernels, and its weights packed for them. Only a network's are ever `rounded`."""
        own = None if features.functions else features.linear(self.weights)
        return own or (linear_kernels(features), self.weights)


@dataclass(frozen=True, eq=False)
class Neural:
    """Ṽ = w₀ + Σⱼ vⱼ max(0, bⱼ + Σᵢ wᵢⱼxᵢ), with one term for each hidden unit j.

    `weights` are float32: w₀, then every vⱼ, every bⱼ, and a row of wᵢⱼ for each feature i.
    In a `deep` network those describe the second layer, whose inputs xᵢ are the first layer's units. The
    first layer's biases and rows then follow.
    """

    weights: Any
    hidden: int
    """The units of the first layer."""
    deep: bool = False

    @classmethod
    def of(cls, layers: Layers | DeepLayers) -> "Neural":
        if isinstance(layers, DeepLayers):
            top = cls.of(layers.top).weights
            flat = np.concatenate((top, layers.biases, layers.weights), axis=None, dtype=np.float32)
        else:
            weights, biases, outputs, intercept = layers
            flat = np.concatenate(([intercept], outputs, biases, weights), axis=None, dtype=np.float32)
        return cls(flat, len(layers.biases), isinstance(layers, DeepLayers))

    @property
    def units(self) -> str:
        return f"{self.hidden:,} + {SECOND}" if self.deep else f"{self.hidden:,}"

    def size(self, features: int) -> int:
        return self._top_size + (1 + features) * self.hidden

    @property
    def _top_size(self) -> int:
        """The number of weights before the first layer's."""
        return 1 + ((2 + self.hidden) * SECOND if self.deep else self.hidden)

    @cached_property
    def layers(self) -> Layers | DeepLayers:
        weights = self.weights.astype(np.float64)
        first = weights[self._top_size :].reshape(-1, self.hidden)
        if not self.deep:
            return Layers(first[1:], first[0], weights[1 : self._top_size], weights[0])
        top = weights[1 : self._top_size].reshape(-1, SECOND)
        return DeepLayers(first[1:], first[0], Layers(top[2:], top[1], top[0], weights[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Neural, (self.weights, self.hidden, self.deep)  # without `layers`, which are twice the size

    def predict(self, X: Rows) -> Floats:
        return self.layers.predict(X)

    def compiled(self, features: Features, rounded: bool) -> tuple[Kernels, Any]:
        if isinstance(features, SparseFeatures) and features.folds_into and not features.functions:
            fewer, seconds = features.folds_into
            rows = self.weights[self.size(0) :].reshape(-1, self.hidden)
            folded = rows[: len(fewer)] + rows[seconds] * (seconds >= 0)[:, None]
            weights = np.concatenate((self.weights[: self.size(0)], folded), axis=None)
            return replace(self, weights=weights).compiled(fewer, rounded)
        most_ones = self._most_ones(features) if rounded else 0
        kernels = rounded_neural_kernels if most_ones else neural_kernels
        return kernels(features, self.hidden, self.deep), self._packed(most_ones)

    def _packed(self, most_ones: int) -> Any:
        """The weights as the kernels read them, with each part padded to whole vectors.

        The parts are w₀, the second layer's v and b (zeros if there is none), the weights out of the first
        layer's units, and the first layer. Unless `most_ones` is 0, the first layer is rounded to int16.
        """
        width, each = padded(self.hidden), SECOND if self.deep else 1
        fixed, onward = np.zeros((3, LANES), np.float32), np.zeros((width, each), np.float32)
        top, first = np.split(self.weights, [self._top_size])
        fixed[0, 0], onward[: self.hidden] = top[0], top[-self.hidden * each :].reshape(-1, each)
        fixed[1:] = top[1 : 1 + 2 * SECOND].reshape(2, -1) if self.deep else 0
        layer = np.pad(first.reshape(-1, self.hidden), [(0, 0), (0, width - self.hidden)])
        if most_ones:
            scale = _finest_scale(layer, most_ones)
            onward /= scale[:, None]
            layer = np.rint(layer * scale).astype(np.int16).view(np.float32)
        return np.concatenate((fixed, onward, layer), axis=None)

    def _most_ones(self, features: Features) -> int:
        """The features' `most_ones` if this network can be searched in integers, or 0 if it cannot."""
        fills_vectors = self.hidden % (2 * LANES) == 0
        if isinstance(features, SparseFeatures) and fills_vectors and not features.functions:
            return features.most_ones
        return 0


def _finest_scale(layer: Any, most_ones: int) -> Any:
    """Each unit's largest scale at which its bias plus its `most_ones` largest weights fit in an int16."""
    largest = np.partition(np.abs(layer[1:]), -most_ones, axis=0)[-most_ones:].sum(axis=0) + np.abs(layer[0])
    return (2**15 - 2 - most_ones) / np.maximum(largest, 1e-30)


@dataclass(frozen=True, eq=False)
class Convolutional:
    """Ṽ is a `ConvolutionalNetwork`. `weights` are float32: the bound on Ṽ, and then the network's table."""

    weights: Any
    channels: int
    grid: Grid

    @classmethod
    def of(cls, network: Convolution) -> "Convolutional":
        weights = np.concatenate(([network.bound], network.table), axis=None, dtype=np.float32)
        return cls(weights, network.table.shape[1], network.grid)

    @property
    def network(self) -> Convolution:
        return Convolution(self.grid, self.weights[1:].reshape(-1, self.channels), float(self.weights[0]))

    def size(self, features: int) -> int:
        return 1 + rows_for(self.grid, features, self.channels) * self.channels

    def predict(self, X: Rows) -> Floats:
        return self.network.predict(X)

    def compiled(self, features: Features, rounded: bool) -> tuple[Kernels, Any]:
        assert isinstance(features, CellFeatures)
        return convolved(features, self.network)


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


Model = Linear | Neural | Convolutional | Regressor


def model_of(learner: Any) -> Model:
    """What a learner has learned so far, as a copy that further learning does not change."""
    if getattr(learner, "coef_", None) is not None:
        intercept = getattr(learner, "intercept_", 0.0)
        return Linear(np.concatenate((np.ravel(intercept), np.ravel(learner.coef_)), dtype=np.float64))
    if isinstance(learner, NeuralLearner):
        return Neural.of(learner.layers())
    if isinstance(learner, ConvolutionalNetwork):
        return Convolutional.of(learner.convolution())
    if not hasattr(learner, "predict"):
        raise ValueError(
            f"A learner needs coef_ or predict(X) once it has learned, and {learner!r} has neither."
        )
    return Regressor(copy.deepcopy(learner))
