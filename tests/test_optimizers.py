import pytest
from simulated import Kite, simulate

from tuning.optimizers import optimizer_class
from tuning.optimizers.base import Task

GENERAL = ["spsa", "cma", "optuna", "auto"]


@pytest.mark.parametrize("name", GENERAL)
def test_a_made_up_tunable_of_three_numbers_is_tuned(name):
    kite = Kite()
    optimizer = optimizer_class(name)(kite, Task(budget=2000, seed=0))
    assert simulate(optimizer) == 2000
    assert kite.player(kite.origin).elo < -240
    assert kite.player(optimizer.best).elo > -60


@pytest.mark.parametrize("name", GENERAL)
def test_values_that_are_already_the_best_stay_near_it(name):
    kite = Kite(span=3.0, tail=40.0, ribbons=7)
    optimizer = optimizer_class(name)(kite, Task(budget=2000, seed=0))
    simulate(optimizer)
    assert kite.player(optimizer.best).elo > -15
