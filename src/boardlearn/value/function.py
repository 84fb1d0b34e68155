"""Ṽ: the learned value of a board."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boardlearn.learners.network_kernels import aligned_copy
from boardlearn.value.features import Features, Rows
from boardlearn.value.kernels import Kernels, estimate_address, estimate_one
from boardlearn.value.models import Convolutional, Linear, Model, Neural, Regressor
from boardlearn_envs import Game, Position
from boardlearn_envs.kernels.rules import Floats, State

WON_VALUE = 100.0  # V of a board that is won by one point


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Value:
    """Ṽ(b), for the side to move: a model over the board's features. Learning makes a new one.

    Given weights w₀…wₙ, or none, the model is the book's: Ṽ(b) = w₀ + w₁x₁ + … + wₙxₙ.
    """

    features: Features
    model: Model
    quiet_only: bool
    """Whether Ṽ was trained only on boards with no capture pending. If so, searches play captures out."""
    most_points: int
    """The points of the largest win that the game is expected to have, or that Ṽ was trained on.

    Searches weigh wins by it.
    """

    def __init__(
        self,
        features: Features,
        weights: ArrayLike | Model | None = None,
        *,
        quiet_only: bool = False,
        most_points: int = 1,
    ) -> None:
        if isinstance(weights, Model):
            model = weights
        else:
            model = Linear(np.zeros(len(features) + 1) if weights is None else np.array(weights, np.float64))
        if isinstance(model, Convolutional) and model.grid != getattr(features, "grid", None):
            raise ValueError(f"This convolutional network was not made for the grid of {features!r}.")
        if not isinstance(model, Regressor):
            size = model.size(len(features))
            if model.weights.shape != (size,):
                raise ValueError(
                    f"The features {features.name} need {size:,} weights, w₀ first, "
                    f"not an array of shape {model.weights.shape}."
                )
            if not np.isfinite(model.weights).all():
                raise ValueError("Weights must be finite, and these hold NaN or infinity.")
        most_points = max(most_points, features.game.rules.most_points)
        vars(self).update(features=features, model=model, quiet_only=quiet_only, most_points=most_points)

    @property
    def game(self) -> Game:
        return self.features.game

    @property
    def weights(self) -> Floats:
        """w₀…wₙ, or all of a network's weights, read-only."""
        view: Floats = self.model.weights.view()
        view.flags.writeable = False
        return view

    @property
    def named_weights(self) -> dict[str, float]:
        if not isinstance(self.model, Linear):
            raise ValueError(f"Only a linear Ṽ has one weight for each feature, and this is {self!r}.")
        blocks = zip(self.features.names, self.features.sizes, strict=True)
        names = [name if size == 1 else f"{name} [{i}]" for name, size in blocks for i in range(size)]
        return dict(zip(["constant", *names], self.weights.tolist(), strict=True))

    def with_weights(self, intercept: ArrayLike, coefficients: ArrayLike) -> "Value":
        """The linear Ṽ with a learner's `intercept_` and `coef_`."""
        weights = np.concatenate((np.ravel(intercept), np.ravel(coefficients)), dtype=np.float64)
        return Value(self.features, Linear(weights), quiet_only=self.quiet_only, most_points=self.most_points)

    @property
    def runs_in_python(self) -> bool:
        return self.features.run_in_python or isinstance(self.model, Regressor)

    @property
    def compiled(self) -> tuple[Kernels, Any] | None:
        """Ṽ's kernels, and its weights packed for them. None if the features or the model run as Python."""
        return None if self.runs_in_python else self._compiled

    @cached_property
    def _compiled(self) -> tuple[Kernels, Any]:
        assert not isinstance(self.model, Regressor)
        return self.model.compiled(self.features, rounded=True)

    @cached_property
    def _of_state(self) -> Callable[[State], float]:
        if isinstance(self.model, Regressor):
            return self.of_state
        kernels, packed = self.model.compiled(self.features, rounded=False)
        return partial(
            estimate_one(), estimate_address(self.game, kernels), aligned_copy(packed).view(np.int64)
        )

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # kernels cannot be pickled

    def of_rows(self, X: Rows) -> Floats:
        """Ṽ of each row of features."""
        return self.model.predict(X)

    def of_state(self, state: State) -> float:
        """Ṽ of one state, through `of_rows`.

        This is slower than `value(position)`, but is in double precision, and has less to compile.
        """
        return float(self.of_rows(self.features.rows(np.array([state])))[0])

    def __call__(self, position: Position) -> float:
        of_state = self.of_state if self.features.notice_changes() else self._of_state
        return of_state(self.features.game.state_of(position))

    def __repr__(self) -> str:
        model, features = self.model, self.features
        if isinstance(model, Regressor):
            form = f"a {type(model.regressor).__name__}"
        elif isinstance(model, Neural):
            form = f"a network of {model.units} hidden units and {len(model.weights):,} weights"
        elif isinstance(model, Convolutional):
            form = f"a convolutional network of {model.channels} channels and {len(model.weights):,} weights"
        elif len(features) > 16:
            form = f"{len(model.weights):,} weights"
        else:
            pairs = zip(model.weights[1:], features.names, strict=True)
            terms = "".join(f" {'−' if w < 0 else '+'} {abs(w):.3g}·{name}" for w, name in pairs)
            return f"Ṽ = {model.weights[0]:.3g}{terms}".replace("= -", "= −")
        return f"<Ṽ of {self.game.name}: {form} on {features.name}>"
