"""Each of the two things that cma adapts has a landscape that cannot be crossed without it."""

import pytest
from simulated import Rated, simulate

from ck_engine import Limit
from tuning import Study


def tuned(elo, names, step, games, seed):
    """The values that cma reaches from zero, for an engine whose Elo is that function of them."""
    study = Study(
        game="6x5k4",
        engine=lambda values: Rated("engine", Limit(), float(elo(**values))),
        parameters={name: {"start": 0, "min": -1000, "max": 1000, "step": step} for name in names},
        optimizer="cma",
        games=games,
        confirmation_games=0,
        seed=seed,
    )
    return simulate(study).parameters


@pytest.mark.parametrize("seed", range(3))
def test_the_covariance_stretches_along_a_narrow_ridge(seed):
    """A round cloud of candidates gets only about 600 along it."""
    found = tuned(lambda x, y: 10 * (x + y) - 20 * abs(x - y), "xy", 5, 4000, seed)
    assert min(found.values()) > 800


@pytest.mark.parametrize("seed", range(3))
def test_the_rate_grows_on_a_steady_slope(seed):
    """One parameter has no covariance. At its first rate, the mean gets only to about 45."""
    assert tuned(lambda x: 100 * x, "x", 1, 2000, seed)["x"] > 90
