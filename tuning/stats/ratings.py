"""Ratings fitted to a tournament, and the cycles that ratings cannot show."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.special import expit

from tuning.stats.elo import Z

Floats = NDArray[np.float64]

_ELO_PER_LOGIT = 400 / math.log(10)
# Imaginary drawn pairs between every two players, which keep a perfect score finite.
_PRIOR_PAIRS = 0.25
_ENOUGH_PAIRS = 100
_EXTREME_VARIANCE = 0.25  # of a pair that is won or lost by the toss of a coin


def fit_ratings(scores: Floats) -> tuple[Floats, Floats]:
    """Bradley-Terry ratings in Elo with mean zero, and half their 95% intervals.

    `scores[i, j, opening]` is i's share of the points in that pair against j, or NaN if they did
    not play it. Everyone plays the same openings, so the errors treat an opening as one sample.
    """
    players = len(scores)
    played, totals = np.isfinite(scores).sum(axis=2), np.nansum(scores, axis=2)
    have_met = (played > 0) & ~np.eye(players, dtype=bool)
    pairs = have_met * (played + _PRIOR_PAIRS)
    taken = (have_met * (totals + _PRIOR_PAIRS / 2)).sum(axis=1)
    ratings = np.zeros(players)
    for _ in range(200):
        expected = expit(ratings[:, None] - ratings)
        weight = pairs * expected * (1 - expected)
        inverse = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, rcond=1e-12)
        step = inverse @ (taken - (pairs * expected).sum(axis=1))
        ratings += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-10:
            break
    means = totals / np.maximum(played, 1)
    residuals = np.nansum(scores - means[..., None], axis=1)
    # The imaginary pairs vary too, so identical results do not claim certainty. And as in a match,
    # few results leave room for an extreme pair that has not been seen.
    unseen = np.maximum(1 - played / _ENOUGH_PAIRS, 0)
    prior = have_met * (_PRIOR_PAIRS + unseen) * _EXTREME_VARIANCE
    spread = residuals @ residuals.T + np.diag(prior.sum(axis=1)) - prior
    errors = Z * np.sqrt(np.diag(inverse @ spread @ inverse))
    return _ELO_PER_LOGIT * ratings, _ELO_PER_LOGIT * errors


def find_cycles(beats: NDArray[np.bool_]) -> list[list[int]]:
    """A shortest cycle from each group of players who beat one another in a circle."""
    distance, previous = shortest_path(beats, unweighted=True, return_predecessors=True)
    _, groups = connected_components(beats, connection="strong")
    cycles = []
    for group in np.flatnonzero(np.bincount(groups) > 1):
        closes = beats.T & (groups == group)[:, None]
        first, last = np.unravel_index(np.where(closes, distance, np.inf).argmin(), beats.shape)
        cycle = [int(last)]
        while cycle[-1] != first:
            cycle.append(int(previous[first, cycle[-1]]))
        cycles.append(cycle[::-1])
    return cycles
