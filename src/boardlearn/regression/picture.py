"""A picture of a regression: the fit, and its cost J at each iteration."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from boardlearn.learners import LMS, ConvergenceWarning, GradientDescent, NormalEquation
from boardlearn.regression.model import Regression
from boardlearn.storage.pictures import save_picture


def draw(regression: Regression, path: Path) -> None:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    _draw_fit(figure.add_subplot(121), regression)
    _draw_costs(figure.add_subplot(122), regression)
    save_picture(figure, path)


def _draw_fit(axes: Axes, regression: Regression) -> None:
    """With one feature, the line through the examples. With more, the target against its prediction."""
    predicted, target = regression.learner.predict(regression.X), regression.target.name
    if regression.X.shape[1] == 1:
        x, (label,) = regression.X[:, 0], regression.coefficients
    else:
        x, label = predicted, f"predicted {target}"
    many, ends = len(x) > 1000, [x.argmin(), x.argmax()]
    axes.plot(x, regression.y, "o", markersize=1 if many else 4, alpha=0.7, rasterized=many, label="examples")
    axes.plot(x[ends], predicted[ends], label="h(x)")
    axes.set_xlabel(label, parse_math=False)
    axes.set_ylabel(target, parse_math=False)
    axes.set_title(f"The fit: R² = {regression.r_squared:.4f}")
    axes.legend(loc="upper center", ncols=2)
    axes.margins(y=0.15)


def _draw_costs(axes: Axes, regression: Regression) -> None:
    learner = regression.learner
    if isinstance(learner, NormalEquation):  # It does not iterate, so show the way down to its answer.
        axes.axhline(regression.cost, color="C1", linestyle="--", label="normal equation")
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learner = GradientDescent(max_iter=200).fit(regression.X, regression.y)
    costs, lms = learner.costs_, isinstance(learner, LMS)
    axes.plot(
        np.arange(len(costs)) + 1, costs, ".-", markersize=3, label="LMS" if lms else "gradient descent"
    )
    if 0 < 100 * costs.min() < costs.max():
        axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="J by iteration", xlabel="pass" if lms else "step", ylabel="J")
    axes.legend(loc="upper right")
