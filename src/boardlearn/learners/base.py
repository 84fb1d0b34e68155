"""The contract that the three learners share. It is scikit-learn's, without depending on it."""

import inspect
import warnings
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from boardlearn.learners.errors import ConvergenceWarning
from boardlearn.learners.inputs import Floats, Rows, as_rows, as_targets, column_names, column_order

COSTS_KEPT = 1000  # by partial_fit, which may be called without end


class Learner(ABC):
    """A linear hypothesis h(x) = intercept_ + coef_ · x, and a way to lower J = Σ (h(x) − y)² / 2m.

    What was learned is in attributes that end in an underscore, each a number or a NumPy array.
    A call that raises leaves them as they were.
    """

    coef_: Floats
    intercept_: float
    costs_: Floats
    converged_: bool

    def fit(self, X: Any, y: Any) -> Self:
        """Forget what was learned and find the weights that make J least, or warn of stopping short."""
        rows = as_rows(X)
        fresh = type(self)(**self.get_params())
        shortfall = fresh._fit(rows, as_targets(y, rows.shape[0]))
        if shortfall:
            message = f"{type(self).__name__} has not converged: {shortfall}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        fresh.converged_ = not shortfall
        fresh._remember_columns(X)
        kept = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self.__dict__ = kept | vars(fresh)
        return self

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Move from the current weights toward the optimum of these rows alone."""
        first = not hasattr(self, "coef_")
        rows = as_rows(X) if first else self._known_rows(X)
        start = (0.0, np.zeros(rows.shape[1])) if first else (self.intercept_, np.asarray(self.coef_, float))
        cost = self._partial_fit(rows, as_targets(y, rows.shape[0]), *start)
        self.costs_ = np.concatenate((getattr(self, "costs_", ())[1 - COSTS_KEPT :], (cost,)))
        if first:
            self._remember_columns(X)
        return self

    def predict(self, X: Any) -> Floats:
        """h(x) for each row."""
        if not hasattr(self, "coef_"):
            raise ValueError(f"{self!r} is not fitted yet. Call fit or partial_fit first.")
        return np.asarray(self._known_rows(X) @ self.coef_, np.float64) + self.intercept_

    def score(self, X: Any, y: Any) -> float:
        """R²: the share of y's variance that h explains. For a constant y it is 1 if h is right, else 0."""
        predictions = self.predict(X)
        targets = as_targets(y, len(predictions))
        if np.ptp(targets) == 0:
            return float(np.allclose(predictions, targets, rtol=1e-12, atol=0))
        return float(1 - np.mean((targets - predictions) ** 2) / targets.var())

    @abstractmethod
    def _fit(self, X: Rows, y: Floats) -> str | None:
        """Set the weights and `costs_`. Return what to tell the user if they are not the optimum."""

    @abstractmethod
    def _partial_fit(self, X: Rows, y: Floats, intercept: float, coef: Floats) -> float:
        """Set the weights, starting from these, and `converged_`. Return J."""

    @property
    def n_features_in_(self) -> int:
        return len(self.coef_)

    @property
    def n_iter_(self) -> int:
        return len(self.costs_)

    def _remember_columns(self, X: Any) -> None:
        if names := column_names(X):
            self.feature_names_in_ = np.array(names)

    def _known_rows(self, X: Any) -> Rows:
        """X with the columns that were learned, in their order."""
        rows, names = as_rows(X), column_names(X)
        if names and hasattr(self, "feature_names_in_") and names != self.feature_names_in_.tolist():
            rows = np.take(np.asarray(rows), column_order(names, self.feature_names_in_.tolist()), axis=1)
        if rows.shape[1] != len(self.coef_):
            raise ValueError(
                f"Mismatched shapes: X has {rows.shape[1]} features, "
                f"but {type(self).__name__} is expecting {len(self.coef_)} features as input."
            )
        return rows

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change settings and keep what was learned."""
        for name in params:
            if name not in vars(self) or name.endswith("_"):
                raise ValueError(f"{self!r} has no setting {name!r}. It has {list(self.get_params())}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = {name: repr(value) for name, value in self.get_params().items()}
        changed = [f"{name}={text}" for name, text in given.items() if text != repr(defaults[name].default)]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(sparse=True),
        )
