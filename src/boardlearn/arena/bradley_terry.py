"""Ratings for a round robin, by the Bradley–Terry model: i scores 1 / (1 + e^(rⱼ − rᵢ)) against j."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, root
from scipy.special import expit, logit, stdtrit

from boardlearn.arena.ratings import ERROR_RATE
from boardlearn_envs.rules import Floats

ELO = 400 / math.log(10)  # for each unit of r
EXTRA_GAMES = 1.0  # Imagined for each player, and half won. They keep a clean sweep's rating finite.
EXTRA_OPENINGS = 2  # Imagined, with unrelated games. They steady a variance that rests on few real ones.


class Ratings(NamedTuple):
    """Each player's Elo, with its 95% interval. A player rated 0 would score a half against this field."""

    elo: Floats
    low: Floats
    high: Floats


def bradley_terry(scores: Floats) -> Ratings:
    """`scores[k, i]` is player i's total on opening k, which it played from both sides against every other.

    A draw counts a half. An interval ends where the likelihood has fallen far enough, which makes it long
    on one side only after a clean sweep. Games from one opening are not independent, so how far is enough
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
    """For one game in each pairing, apart from a constant."""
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
