"""From the results of paired games to scores and Elo, with their intervals: in a match, or a round robin."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import brentq, root
from scipy.special import expit, logit, stdtrit

from boardlearn_envs.kernels.rules import Floats

PAIR_SCORES = np.linspace(0, 1, 5)  # from two losses to two wins
ERROR_RATE = 0.05
_EDGE = 1e-12

Verdict = Literal["stronger", "weaker", "level"]

ELO = 400 / math.log(10)  # Elo points for each unit of a Bradley–Terry rating r
# Imaginary games for each player, scored as draws. They keep a clean sweep's rating finite.
EXTRA_GAMES = 1.0
# Imaginary openings whose games are independent. They steady the variance when real openings are few.
EXTRA_OPENINGS = 2


def elo(score: float) -> float:
    """The difference in rating that makes this the expected score. It is infinite at 0 and 1."""
    return 400 * math.log10(score / (1 - score)) if 0 < score < 1 else math.copysign(math.inf, score - 0.5)


def expected_score(difference: float) -> float:
    return float(1 / (1 + 10 ** (-difference / 400)))


def log_likelihood_ratio(pairs: Sequence[int], score: float) -> float:
    """How far the log-likelihood falls from its maximum if the true score is `score`.

    `pairs` counts the pairs of games that ended with each of PAIR_SCORES.
    The likeliest distribution with that mean has pᵢ ∝ nᵢ / (1 + t (xᵢ − score)) for some tilt t. It may put
    weight on a result that never occurred, so even a clean sweep has an interval.
    """
    counts = np.array(pairs, float)
    gaps = PAIR_SCORES - score

    def slope(tilt: float) -> float:
        return float(counts @ (gaps / (1 + tilt * gaps)))

    low, high = -(1 - _EDGE) / (1 - score), (1 - _EDGE) / score
    if slope(low) <= 0:
        tilt = low
    elif slope(high) >= 0:
        tilt = high
    else:
        tilt = brentq(slope, low, high, maxiter=500)
    return float(counts @ np.log1p(tilt * gaps))


def interval(pairs: Sequence[int], error_rate: float = ERROR_RATE) -> tuple[float, float]:
    """The profile-likelihood interval of the true score, by default the 95% one."""
    mean = min(max(float(np.average(PAIR_SCORES, weights=pairs)), _EDGE), 1 - _EDGE)
    # Student's t, for short matches
    bound = float(stdtrit(max(sum(pairs) - 1, 1), 1 - error_rate / 2)) ** 2 / 2

    def excess(score: float) -> float:
        return log_likelihood_ratio(pairs, score) - bound

    low = brentq(excess, _EDGE, mean, xtol=1e-9) if excess(_EDGE) > 0 else 0.0
    high = brentq(excess, mean, 1 - _EDGE, xtol=1e-9) if excess(1 - _EDGE) > 0 else 1.0
    return low, high


def verdict(pairs: Sequence[int], margin: float) -> Verdict | None:
    """Whether the player is stronger, weaker or level, or None if more games are needed.

    Two sequential probability ratio tests set equal strength against +`margin` and −`margin` Elo. Equal
    players are called unequal at most 5 times in 100, and a difference of `margin` is missed as seldom.
    """
    level = log_likelihood_ratio(pairs, 0.5)
    stronger, weaker = (level - log_likelihood_ratio(pairs, expected_score(elo)) for elo in (margin, -margin))
    if max(stronger, weaker) >= math.log((1 - ERROR_RATE) / (ERROR_RATE / 2)):
        return "stronger" if stronger > weaker else "weaker"
    return "level" if max(stronger, weaker) <= math.log(ERROR_RATE / (1 - ERROR_RATE / 2)) else None


def mean_points(pairs: Floats, error_rate: float = ERROR_RATE) -> tuple[float, tuple[float, float]]:
    """The mean of each pair's points a game, with its interval by Student's t, by default the 95% one."""
    mean, count = float(pairs.mean()), len(pairs)
    if count < 2:
        return mean, (-math.inf, math.inf)
    margin = float(stdtrit(count - 1, 1 - error_rate / 2) * pairs.std(ddof=1)) / math.sqrt(count)
    return mean, (mean - margin, mean + margin)


def over_seeds(matches: Sequence[Sequence[int]], error_rate: float) -> tuple[float, tuple[float, float]]:
    """The mean score of several runs, each with one match's `pairs`, and its interval.

    The spread of the runs' scores includes the luck of both training and play, so the interval is Student's t
    over the runs. Since runs may agree by chance, or all be clean sweeps, it is widened to include the
    interval of all their games taken as one match.
    """
    scores = np.array([np.average(PAIR_SCORES, weights=pairs) for pairs in matches])
    mean, (low, high) = mean_points(scores, error_rate)
    least, most = interval(np.sum(matches, axis=0).tolist(), error_rate)
    return mean, (max(min(low, least), 0), min(max(high, most), 1))


class Ratings(NamedTuple):
    """Each player's Elo, with its 95% interval. A player rated 0 would score a half against this field."""

    elo: Floats
    low: Floats
    high: Floats


def bradley_terry(scores: Floats) -> Ratings:
    """Ratings for a round robin, by the model in which i scores 1 / (1 + e^(rⱼ − rᵢ)) against j.

    `scores[k, i]` is player i's total on opening k, which it played from both sides against every other.
    A draw counts a half. An interval ends where the log-likelihood has fallen by a threshold, so after a
    clean sweep it is long on one side only. Games from one opening are not independent, so the threshold
    comes from how the totals vary from opening to opening (the sandwich estimate of variance).
    """
    openings, players = scores.shape
    extra = EXTRA_GAMES / (players - 1)
    games = 2 * openings + extra  # in each pairing
    totals = (scores.sum(axis=0) + EXTRA_GAMES / 2) / games
    r = _fit(totals)
    r -= brentq(lambda zero: expit(zero - r).mean() - 0.5, r.min() - 1, r.max() + 1)

    p = expit(r[:, None] - r)
    one_game = _laplacian(p * (1 - p))  # the covariance of the totals, if each pairing played one game
    deviations, weight = scores - scores.mean(axis=0), openings - 1 + EXTRA_OPENINGS
    one_opening = (deviations.T @ deviations + EXTRA_OPENINGS * 2 * one_game) / weight
    covariance = openings * one_opening + extra * _laplacian((p**2 + (1 - p) ** 2) / 2)
    freedom = weight**2 / max(openings - 1, 1)  # Satterthwaite's, as the imagined openings add no noise
    bound = stdtrit(freedom, 1 - ERROR_RATE / 2) ** 2 / 2

    pull = expit(r) * expit(-r)  # how far each rating moves the zero
    contrasts, ends = np.eye(players) - pull / pull.sum(), []
    for contrast, path in zip(contrasts, np.linalg.solve(games * one_game + 1, contrasts.T).T, strict=True):
        # The path is the likeliest way for the ratings to move when this player's does.
        variance, if_independent = path @ covariance @ path, path @ contrast
        fall = bound * variance / if_independent / games
        ends.append([side * _reach(r, side * path / if_independent, totals, fall) for side in (-1, 1)])
    low, high = r + np.transpose(ends)
    return Ratings(ELO * r, ELO * low, ELO * high)


def _reach(r: Floats, path: Floats, totals: Floats, fall: float) -> float:
    """How far along a path the ratings can go before the log-likelihood has fallen so much."""
    floor, far = _log_likelihood(r, totals) - fall, 1.0

    def spare(distance: float) -> float:
        return _log_likelihood(r + distance * path, totals) - floor

    while spare(far) > 0:
        far *= 2
    return brentq(spare, 0, far, xtol=1e-5)


def _log_likelihood(r: Floats, totals: Floats) -> float:
    """The log-likelihood of the ratings `r`, up to a constant, as if each pairing played one game."""
    return float(totals @ r - (np.logaddexp(r[:, None], r).sum() - r.sum()) / 2)


def _fit(totals: Floats) -> Floats:
    """The likeliest ratings: those at which each player's expected scores sum to its total."""

    def excess(r: Floats) -> tuple[Floats, Floats]:
        p = expit(r[:, None] - r)
        # Only differences matter, so adding the ratings' sum picks the solution in which it is zero.
        return p.sum(axis=1) - 0.5 - totals + r.sum(), _laplacian(p * (1 - p)) + 1

    found: Floats = root(excess, logit(totals / (len(totals) - 1)), jac=True, method="lm").x
    return found


def _laplacian(weights: Floats) -> Floats:
    """Σ weights[i, j] (eᵢ − eⱼ)(eᵢ − eⱼ)ᵀ over the pairings: what one player gains, the other loses."""
    matrix: Floats = np.diag(weights.sum(axis=1)) - weights
    return matrix
