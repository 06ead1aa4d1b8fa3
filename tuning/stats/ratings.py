"""Ratings fitted to a tournament, and the cycles that ratings cannot show."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.special import expit

from tuning.stats.elo import ENOUGH_VARIETY, SCORES, Z
from tuning.stats.estimate import Estimate

Floats = NDArray[np.float64]

_ELO_PER_LOGIT = 400 / math.log(10)
# Imaginary drawn pairs between every two players, which keep a perfect score finite.
_PRIOR_PAIRS = 0.25
_EXTREME_VARIANCE = 0.25  # of a pair that is won or lost by the toss of a coin
# A player with less than this share of the best-known player's information is over twice as
# uncertain, and would blur everyone's rating if it counted toward the zero.
_LEAST_INFORMATION = 0.25


class Ratings(NamedTuple):
    elos: list[Estimate]
    reference: list[int]  # the players whose mean is zero
    cut_off: list[int]  # those whose interval ends where the games can show no more


def fit_ratings(scores: Floats, gauntlet: bool = False) -> Ratings:
    """Bradley-Terry ratings. Zero is a gauntlet's first player, or else the mean of the players.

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
        information = weight.sum(axis=1)
        inverse = np.linalg.pinv(np.diag(information) - weight, rcond=1e-12)
        step = inverse @ (taken - (pairs * expected).sum(axis=1))
        ratings += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-10:
            break
    is_known = information >= _LEAST_INFORMATION * information.max()
    reference = [0] if gauntlet else np.flatnonzero(is_known).tolist()
    ratings -= ratings[reference].mean()
    inverse -= inverse[reference].mean(axis=0)

    means = totals / np.maximum(played, 1)
    residuals = np.nansum(scores - means[..., None], axis=1)
    # The imaginary pairs vary too, so identical results do not claim certainty. And as in a match,
    # few results leave room for an extreme pair that has not been seen.
    commonest = np.max([(scores == score).sum(axis=2) for score in SCORES], axis=0)
    unseen = have_met * np.maximum(1 - (played - commonest) / ENOUGH_VARIETY, 0)
    prior = (have_met * _PRIOR_PAIRS + unseen) * _EXTREME_VARIANCE
    spread = residuals @ residuals.T + np.diag(prior.sum(axis=1)) - prior
    errors = Z * np.sqrt(np.diag(inverse @ spread @ inverse.T))
    elos, cut_off = [], []
    for player, error in enumerate(errors):
        # As in a match, the interval is even in points, and so lopsided in Elo near the extremes.
        share, margin = taken[player] / pairs[player].sum(), error * information[player]
        doubt = unseen[player].max() if error else 0
        ends = taken[player] - margin - doubt * share, taken[player] + margin + doubt * (1 - share)
        edge = have_met[player].sum() * _PRIOR_PAIRS / 2  # what a player without points is given
        possible = np.clip(ends, edge, pairs[player].sum() - edge)
        if error and (possible != ends).any():
            cut_off.append(player)
        low, high = (_rating_for(points, pairs[player], ratings) for points in possible)
        elos.append(Estimate(*(_ELO_PER_LOGIT * float(x) for x in (ratings[player], low, high))))
    return Ratings(elos, reference, cut_off)


def _rating_for(points: float, pairs: Floats, ratings: Floats) -> float:
    """The rating that expects `points` from so many `pairs` against players of these `ratings`."""
    reach = np.abs(ratings).max() + 50
    return brentq(lambda rating: pairs @ expit(rating - ratings) - points, -reach, reach)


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
