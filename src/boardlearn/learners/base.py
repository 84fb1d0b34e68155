"""The contract that the learners share. It is scikit-learn's, without depending on it."""

import inspect
import math
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from boardlearn.learners.errors import ConvergenceWarning
from boardlearn.learners.inputs import Floats, Rows, as_rows, as_targets, column_names, column_order

Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"

COSTS_KEPT = 1000  # partial_fit keeps only the latest costs, since it may be called without end.


class Learner(ABC):
    """A hypothesis h(x), and a way to lower J = Σ (h(x) − y)² / 2m.

    What was learned is in attributes that end in an underscore, each a number or a NumPy array.
    A call that raises leaves them as they were.
    """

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
        self._replace_learned(vars(fresh))
        return self

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Move from the current weights toward the optimum of these rows alone."""
        first = not self.__sklearn_is_fitted__()
        rows = as_rows(X) if first else self._known_rows(X)
        cost = self._partial_fit(rows, as_targets(y, rows.shape[0]))
        self.costs_ = np.concatenate((getattr(self, "costs_", ())[1 - COSTS_KEPT :], (cost,)))
        if first:
            self._remember_columns(X)
        return self

    def predict(self, X: Any) -> Floats:
        """h(x) for each row."""
        self._check_fitted()
        return self._predict(self._known_rows(X))

    def score(self, X: Any, y: Any) -> float:
        """R²: the share of y's variance that h explains.

        For a constant y, the score is 1 if h is right and 0 if not. One row has no variance, and scores NaN.
        """
        predictions = self.predict(X)
        targets = as_targets(y, len(predictions))
        if len(targets) == 1:
            return math.nan
        if np.ptp(targets) == 0:
            return float(np.allclose(predictions, targets, rtol=1e-12, atol=0))
        return float(1 - np.mean((targets - predictions) ** 2) / targets.var())

    def get_state(self) -> dict[str, NDArray[Any]]:
        """A copy of all that was learned, by attribute name. A number is an array of no dimensions."""
        return {name: np.array(value) for name, value in vars(self).items() if name.endswith("_")}

    def set_state(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Replace all that was learned by what `get_state` gave, to go on exactly from there."""
        if unknown := [name for name in arrays if not name.endswith("_")]:
            raise ValueError(f"A learner's state has only names that end in an underscore, not {unknown}.")
        copies = {name: np.array(value) for name, value in arrays.items()}
        self._replace_learned({name: x if x.ndim else x.item() for name, x in copies.items()})

    def _replace_learned(self, learned: dict[str, Any]) -> None:
        self.__dict__ = {name: x for name, x in vars(self).items() if not name.endswith("_")} | learned

    @abstractmethod
    def _fit(self, X: Rows, y: Floats) -> str | None:
        """Set the weights and `costs_`. Return what to tell the user if they are not the optimum."""

    @abstractmethod
    def _partial_fit(self, X: Rows, y: Floats) -> float:
        """Move the weights, or make them if there are none, and set `converged_`. Return J."""

    @abstractmethod
    def _predict(self, X: Rows) -> Floats:
        """h(x) for each of these checked rows."""

    @property
    @abstractmethod
    def n_features_in_(self) -> int:
        """How many features were learned. Before any fit, this raises an AttributeError."""

    @property
    def n_iter_(self) -> int:
        return len(self.costs_)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            # scikit-learn's own error is a ValueError too, and only code that imported it can name it.
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
            raise error(f"{self!r} is not fitted yet. Call fit or partial_fit first.")

    def _remember_columns(self, X: Any) -> None:
        if names := column_names(X):
            self.feature_names_in_ = np.array(names)

    def _known_rows(self, X: Any) -> Rows:
        """X with the columns that were learned, in their order."""
        rows, names = as_rows(X), column_names(X)
        if names and hasattr(self, "feature_names_in_") and names != self.feature_names_in_.tolist():
            rows = np.take(np.asarray(rows), column_order(names, self.feature_names_in_.tolist()), axis=1)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(
                f"Mismatched shapes: X has {rows.shape[1]} features, "
                f"but {type(self).__name__} is expecting {self.n_features_in_} features as input."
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

    def get_metadata_routing(self) -> Any:
        """For scikit-learn's metadata routing: a learner asks for nothing beside X and y."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        # A pipeline always passes sample_weight, if only as None. Real weights are refused, not ignored.
        request.score.add_request(param="sample_weight", alias=None)
        return request

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(sparse=True),
        )


class LinearLearner(Learner):
    """A learner whose hypothesis is linear: h(x) = intercept_ + coef_ · x."""

    coef_: Floats
    intercept_: float

    @property
    def n_features_in_(self) -> int:
        return len(self.coef_)

    def _predict(self, X: Rows) -> Floats:
        return np.asarray(X @ self.coef_, np.float64) + self.intercept_

    def _linear_weights(self, features: int) -> tuple[float, Floats]:
        """The intercept and coefficients to move from: zeros, until some are learned or set."""
        if not self.__sklearn_is_fitted__():
            return 0.0, np.zeros(features)
        return self.intercept_, np.asarray(self.coef_, float)


def as_seed(random_state: object) -> int:
    """The seed for a `random_state`.

    A whole number is its own seed. Otherwise one is drawn from the given generator, or for None from NumPy's
    global one.
    """
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    source = np.random if random_state is None else random_state
    if source is np.random or isinstance(source, np.random.RandomState | np.random.Generator):
        return int.from_bytes(source.bytes(8))
    raise ValueError(
        f"random_state must be a whole number from 0 up, a NumPy generator or None, not {random_state!r}."
    )


def check_count(name: str, count: object) -> None:
    if not (isinstance(count, Integral) and int(count) > 0):
        raise ValueError(f"{name} must be a whole number above 0, not {count!r}.")


def check_rate(name: str, rate: object) -> None:
    if rate is not None and not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
        raise ValueError(f"{name} must be a number above 0, or None to have it chosen, not {rate!r}.")


def check_stopping(max_iter: object, tol: object) -> None:
    check_count("max_iter", max_iter)
    if not (isinstance(tol, Real) and 0 <= float(tol) < 1):
        raise ValueError(f"tol must be at least 0 and below 1, not {tol!r}.")
