"""What a learner says when it does not reach the optimum."""

from decimal import ROUND_DOWN, Context


class ConvergenceWarning(UserWarning):
    """`fit` stopped short of the optimum."""


class DivergenceError(ValueError):
    """The given rate makes the error grow. The learner keeps the weights that it had before the call."""


def diverged(learner: str, symbol: str, rate: float, stable: float) -> DivergenceError:
    advice = float(Context(prec=2, rounding=ROUND_DOWN).create_decimal(stable))
    return DivergenceError(
        f"{learner} diverged: {symbol} = {rate:g} is too large for features this size. "
        f"Use an {symbol} below {advice:g}."
    )


def shortfall(work: str, left: float, tol: float, advice: str) -> str | None:
    if left <= tol:
        return None
    finding = f"its errors still correlate with a feature by {left:.2g}, and tol is {tol:g}"
    return f"after {work} {finding}. {advice}"
