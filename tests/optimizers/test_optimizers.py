import numpy as np
import pytest
from simulated import Rated, SimulatedArena, kite, kite_study, simulate

from ck_engine import Game, Limit
from ck_engine.evaluation import base_of
from tuning import Objective, Study, race
from tuning.optimizers import schedules, spsa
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
        spsa.SETTINGS(),
    )
    k = np.arange(1, pairs + 1)
    c = c_end * (pairs / k) ** 0.101
    a = r_end * c_end**2 * (1.1 * pairs / (0.1 * pairs + k)) ** 0.602
    last, first = arena.batches[-1], arena.batches[0]
    assert (last.a.elo + last.b.elo) / 2 == pytest.approx((2 * a / c).sum(), rel=0.03)
    assert abs(last.a.elo - last.b.elo) / 2 == pytest.approx(c_end, rel=0.01)
    assert abs(first.a.elo - first.b.elo) / 2 > 1.4 * c_end


@pytest.mark.parametrize("games", [12, 102, 2500, 1_000_002])
@pytest.mark.parametrize("head_start", [0, 7000])
def test_lengthening_turns_spend_the_budget_in_even_pairs(games, head_start):
    turns = list(schedules.lengthening_turns(games, None, head_start))
    assert 0 <= games - sum(2 * turn.pairs * turn.matches for turn in turns) < 4
    assert all(turn.pairs % 2 == 0 and turn.matches for turn in turns)


@pytest.mark.parametrize(("start", "step"), [("winpaths", 0.8), ("tuned", 0.4)])
def test_directions_move_the_score_by_a_step_and_widen_with_the_games(start, step):
    with Objective(Study(game="6x5k4", start=start, games=10_000)) as objective:
        space, origin = objective.tunable, base_of(objective.values(objective.start))
        shares = []
        for games in (0, 10_000):
            moved = map(objective.values, objective.start + 1e-3 * objective.directions(games))
            effects = np.array([space.spread(base_of(one) - origin) / 1e-3 for one in moved])
            assert np.linalg.norm(effects) == pytest.approx(step * space.unit, rel=0.05)
            shares.append((effects[:10] ** 2).sum() / (effects**2).sum())
    assert shares[0] > shares[1] > 0.2


def test_a_race_runs_each_budget_afresh_and_pairs_its_rows():
    study = Study(game="6x5k4", depth=1, families=["paths"], confirmation_games=0)
    entrants = {"one": "spsa", "twin": "spsa", "other": "cma"}
    result = race(study, entrants, games=[200, 100], seeds=2, pairs=50, out="race")
    rows = result.table.set_index(["optimizer", "budget"])
    assert [run.budgets for run in result.runs["one at 200"]] == [[200], [200]]
    assert rows.elo_error["twin", 200] > 20  # but their luck is the same, so it cancels
    assert (rows.difference["twin", 200], rows.difference_error["twin", 200]) == (0, 0)
    gap = rows.elo["other", 100] - rows.elo["one", 100]
    assert rows.difference["other", 100] == pytest.approx(gap)
    assert rows.difference_error["other", 100] > 10
