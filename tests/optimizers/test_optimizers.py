import numpy as np
import pytest
from simulated import Rated, SimulatedArena, kite, kite_study, simulate

from ck_engine import Game, Limit
from tuning.optimizers import spsa
from tuning.optimizers.budget import Budget, Conditions
from tuning.optimizers.tunable import Parameter, Parameters

GENERAL = ["spsa", "cma", "optuna", "auto"]


@pytest.mark.parametrize("name", GENERAL)
def test_a_made_up_engine_of_three_numbers_is_tuned(name):
    run = simulate(kite_study(optimizer=name))
    assert (run.games, run.gain_confirmed) == (2000, True)
    assert kite(run.start).elo < -240
    assert kite(run.parameters).elo > -60


@pytest.mark.parametrize("name", GENERAL)
def test_values_that_are_already_the_best_stay_near_it(name):
    run = simulate(kite_study(3.0, 40.0, 7, optimizer=name))
    assert kite(run.journal.tuned).elo > -20


def test_a_rate_from_an_spsa_list_moves_a_parameter_as_fishtest_does():
    """With every game won by the larger value, both move by a sum that has no luck in it."""
    pairs, c_end, r_end = 2000, 4.0, 0.002
    parameter = Parameter("x", 0.0, -1e6, 1e6, step=c_end, rate=r_end)
    tunable = Parameters([parameter], lambda values: Rated("x", Limit(), values["x"]))
    arena = SimulatedArena(lambda player: 5000 * player.elo)
    spsa.optimize(
        Budget(tunable, arena, Conditions((Game.parse("6x5k4"),)), 2 * pairs, 0, ""),
        spsa.Settings(),
    )
    k = np.arange(1, pairs + 1)
    c = c_end * (pairs / k) ** 0.101
    a = r_end * c_end**2 * (1.1 * pairs / (0.1 * pairs + k)) ** 0.602
    last, first = arena.batches[-1], arena.batches[0]
    assert (last.a.elo + last.b.elo) / 2 == pytest.approx((2 * a / c).sum(), rel=0.03)
    assert abs(last.a.elo - last.b.elo) / 2 == pytest.approx(c_end, rel=0.01)
    assert abs(first.a.elo - first.b.elo) / 2 > 1.4 * c_end
