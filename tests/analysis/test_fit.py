import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from tuning.data.sample import Sample
from tuning.fit.least_squares import LeastSquares
from tuning.fit.logistic import fit_columns, log_odds_per_unit, sampling_variances

TRUTH = np.array([0.5, -0.4, 0.3, 0.2, -0.2, 0.1])


def simulated(seed, count=5000, copies=1):
    """Each group is `copies` of one position, as a game's positions share its result."""
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count, 6)) + random.normal(size=(count, 1))
    labels = np.where(random.random(count) < expit(rows @ TRUTH), 1, -1)
    groups = np.repeat(np.arange(count), copies)
    features, ones = sparse.csr_array(rows[groups]), np.ones(len(groups), int)
    return Sample(tuple("abcdef"), features, labels[groups], ones, groups, ones)


def test_a_fit_and_a_refit_agree_with_plain_logistic_regression_on_a_subset():
    examples, ridge = simulated(0), np.full(6, 50.0)
    rows = examples.features.toarray()[:, :4]

    def loss(weights):
        logits = rows @ weights
        return np.logaddexp(0, logits).sum() - examples.points @ logits + 25 * weights @ weights

    best = pytest.approx([*minimize(loss, np.zeros(4)).x, 0, 0], abs=0.01)
    near = LeastSquares.near(examples, examples.features @ TRUTH).with_ridge(ridge)
    assert fit_columns(examples, ridge, range(4)) == best
    assert near.solve(range(4)) == best


def test_scores_are_scaled_to_log_odds():
    examples = simulated(0)
    scores = 1000 * examples.features @ TRUTH
    assert log_odds_per_unit(examples, scores) == pytest.approx(0.001, rel=0.1)
    assert log_odds_per_unit(examples, -scores) == log_odds_per_unit(examples, 0 * scores) == 0


def test_sampling_variances_foretell_the_spread_between_samples():
    samples, ridge = [simulated(seed, 500, copies=4) for seed in range(60)], np.ones(6)
    fits = [fit_columns(examples, ridge, range(6)) for examples in samples]
    variances = sampling_variances(samples[0], samples[0].features @ fits[0], ridge)
    assert variances.mean() == pytest.approx(np.var(fits, axis=0).mean(), rel=0.25)


def test_the_subset_search_agrees_with_trying_every_subset():
    random = np.random.default_rng(1)
    rows = sparse.csr_array(random.normal(size=(200, 12)) @ random.normal(size=(12, 12)))
    problem = LeastSquares.of(rows, rows @ random.normal(size=12), np.ones(200))
    subsets = map(list, itertools.combinations(range(12), 4))
    best = max(subsets, key=lambda columns: problem.moments @ problem.solve(columns))
    assert problem.best_subset(4, range(12), random) == best
