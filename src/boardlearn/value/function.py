"""Ṽ: the learned value of a board."""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from boardlearn.value.features import Features, Rows
from boardlearn_envs import Game, Position
from boardlearn_envs.rules import Floats

WON_VALUE = 100.0  # V of a won board


class CompiledValue(NamedTuple):
    """The addresses of the features' kernels, and the weights that they take."""

    estimate: int
    best_move: int
    weights: Floats


class Value:
    """Ṽ(b) = w₀ + w₁x₁ + … + wₙxₙ, for the side to move. It never changes: learning makes a new one."""

    def __init__(self, features: Features, weights: ArrayLike | None = None) -> None:
        self.features = features
        self._adopt(np.zeros(len(features) + 1) if weights is None else np.array(weights, np.float64))

    def _adopt(self, weights: Floats) -> None:
        if weights.shape != (len(self.features) + 1,):
            raise ValueError(
                f"The features {self.features.name} need {len(self.features) + 1} weights, w₀ first, "
                f"not an array of shape {weights.shape}."
            )
        if not np.isfinite(weights).all():
            raise ValueError("Weights must be finite, and these hold NaN or infinity.")
        self._weights = weights

    @property
    def game(self) -> Game:
        return self.features.game

    @property
    def weights(self) -> Floats:
        """w₀…wₙ, read-only."""
        view = self._weights.view()
        view.flags.writeable = False
        return view

    @property
    def named_weights(self) -> dict[str, float]:
        blocks = zip(self.features.names, self.features.sizes, strict=True)
        names = [name if size == 1 else f"{name} [{i}]" for name, size in blocks for i in range(size)]
        return dict(zip(["constant", *names], self._weights.tolist(), strict=True))

    @property
    def compiled(self) -> CompiledValue:
        return CompiledValue(*self.features.addresses, self._weights)

    def with_weights(self, intercept: ArrayLike, coefficients: ArrayLike) -> "Value":
        """Ṽ with a learner's `intercept_` and `coef_`."""
        value = copy.copy(self)  # one copy of many weights is enough, while the workers wait
        value._adopt(np.concatenate((np.ravel(intercept), np.ravel(coefficients)), dtype=np.float64))
        return value

    def of_rows(self, X: Rows) -> Floats:
        """Ṽ of each row of features."""
        values: Floats = X @ self._weights[1:] + self._weights[0]
        return values

    def __call__(self, position: Position) -> float:
        return float(self.of_rows(self.features.rows(np.array([self.game.state_of(position)])))[0])

    def __repr__(self) -> str:
        if len(self.features) > 16:
            return f"<Ṽ of {self.game.name}: {len(self._weights):,} weights on {self.features.name}>"
        pairs = zip(self._weights[1:], self.features.names, strict=True)
        terms = "".join(f" {'−' if w < 0 else '+'} {abs(w):.3g}·{name}" for w, name in pairs)
        return f"Ṽ = {self._weights[0]:.3g}{terms}".replace("= -", "= −")
