"""From the results of paired games to a score's interval, and to Elo."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from boardlearn_envs.rules import Floats

PAIR_SCORES = np.linspace(0, 1, 5)  # from two losses to two wins
ERROR_RATE = 0.05
_EDGE = 1e-12

Verdict = Literal["stronger", "weaker", "level"]


def elo(score: float) -> float:
    """The difference in rating that makes this the expected score. It is infinite at 0 and 1."""
    return 400 * math.log10(score / (1 - score)) if 0 < score < 1 else math.copysign(math.inf, score - 0.5)


def expected_score(difference: float) -> float:
    return float(1 / (1 + 10 ** (-difference / 400)))


def log_likelihood_ratio(pairs: Sequence[int], score: float) -> float:
    """The log-likelihood that is lost by supposing this true score. `pairs` counts each of PAIR_SCORES.

    The likeliest distribution with that mean has pᵢ ∝ nᵢ / (1 + t (xᵢ − score)) for some tilt t. It may put
    weight on a result that never occurred, so even a clean sweep has an interval.
    """
    counts = np.array(pairs, float)
    gaps = PAIR_SCORES - score

    def slope(tilt: float) -> float:
        return float(counts @ (gaps / (1 + tilt * gaps)))

    low, high = -(1 - _EDGE) / (1 - score), (1 - _EDGE) / score
    tilt = low if slope(low) <= 0 else high if slope(high) >= 0 else brentq(slope, low, high, maxiter=500)
    return float(counts @ np.log1p(tilt * gaps))


def interval(pairs: Sequence[int]) -> tuple[float, float]:
    """The 95% profile-likelihood interval of the true score."""
    mean = min(max(float(np.average(PAIR_SCORES, weights=pairs)), _EDGE), 1 - _EDGE)
    # Student's t, for short matches
    bound = float(stdtrit(max(sum(pairs) - 1, 1), 1 - ERROR_RATE / 2)) ** 2 / 2

    def excess(score: float) -> float:
        return log_likelihood_ratio(pairs, score) - bound

    low = brentq(excess, _EDGE, mean, xtol=1e-9) if excess(_EDGE) > 0 else 0.0
    high = brentq(excess, mean, 1 - _EDGE, xtol=1e-9) if excess(1 - _EDGE) > 0 else 1.0
    return low, high


def verdict(pairs: Sequence[int], margin: float) -> Verdict | None:
    """Two sequential probability ratio tests, of equal strength against `margin` Elo either way.

    None means that more games are needed. Equal players are told apart at most 5 times in 100, and a
    difference of `margin` is missed as seldom.
    """
    level = log_likelihood_ratio(pairs, 0.5)
    stronger, weaker = (level - log_likelihood_ratio(pairs, expected_score(elo)) for elo in (margin, -margin))
    if max(stronger, weaker) >= math.log((1 - ERROR_RATE) / (ERROR_RATE / 2)):
        return "stronger" if stronger > weaker else "weaker"
    return "level" if max(stronger, weaker) <= math.log(ERROR_RATE / (1 - ERROR_RATE / 2)) else None


def mean_points(pairs: Floats) -> tuple[float, tuple[float, float]]:
    """The mean of each pair's points a game, with its 95% interval by Student's t."""
    mean, count = float(pairs.mean()), len(pairs)
    if count < 2:
        return mean, (-math.inf, math.inf)
    margin = float(stdtrit(count - 1, 1 - ERROR_RATE / 2) * pairs.std(ddof=1)) / math.sqrt(count)
    return mean, (mean - margin, mean + margin)
