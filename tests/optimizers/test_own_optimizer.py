"""Users' functions as optimizers, and `Objective` in users' own loops."""

import json
import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import optuna
import pytest
from scipy.optimize import differential_evolution
from simulated import Rated, SimulatedArena, kite, kite_study, simulate, study_run

from ck_engine import InputError, Limit
from tuning import BudgetSpent, Objective, Run, Study, race, tune

MINE = """import numpy as np


def search(objective):
    rng, x = np.random.default_rng(0), objective.start
    while objective.remaining:
        step = objective.scales * rng.choice([-1, 1], len(x))
        x = x + 0.1 * step * (objective.compare(x + step, x - step, games=2) - 0.5)
    return x
"""
QUICK = Study(game="6x5k4", depth=1, games=100, families=["paths"], confirmation_games=20)


def with_scipy(objective):
    return differential_evolution(lambda x: -objective(x), objective.bounds, popsize=4, rng=0)


def with_optuna(objective):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(objective)
    return study.best_params


@pytest.fixture
def mine():
    Path("mine.py").write_text(MINE)
    return "mine.py:search"


@pytest.mark.parametrize("optimizer", ["mine.py:search", with_scipy, with_optuna])
def test_a_function_runs_as_a_study(optimizer, mine):
    run = simulate(kite_study(optimizer=optimizer))
    assert (run.games, run.gain_confirmed) == (2000, True)
    assert kite(run.parameters).elo > kite(run.start).elo + 100
    assert Run("run").study.method in ("search", "with_scipy", "with_optuna")


@pytest.mark.slow
def test_stopped_twice_it_ends_like_an_unbroken_run(mine):
    study = kite_study(optimizer=mine, games=600)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            simulate(study, stop_after=240)
    assert 300 < Run("run").games < 600
    assert simulate(study).parameters == simulate(study, "whole").parameters


def test_an_optimizer_that_asks_other_questions_is_told_and_gets_no_answer(mine):
    with pytest.raises(KeyboardInterrupt):
        simulate(kite_study(optimizer=mine), stop_after=100)
    before, arena = Path("run/record.jsonl").read_text(), SimulatedArena()
    Path("mine.py").write_text(MINE.replace("0.1 *", "0.2 *"))
    with pytest.raises(InputError, match="asks different questions"):
        study_run(kite_study(optimizer=mine), arena=arena)
    assert (Path("run/record.jsonl").read_text(), arena.games()) == (before, 0)


def test_a_finished_run_is_not_the_result_of_an_edited_optimizer(mine):
    simulate(kite_study(optimizer=mine, games=100))
    Path("mine.py").write_text(MINE.replace("return x", "return 2 * x"))
    with pytest.raises(InputError, match="code changed"):
        simulate(kite_study(optimizer=mine, games=100))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "mine.py, line 9: ZeroDivisionError"),
        ("objective(x * np.nan)", "mine.py, line 9: expected a point of numbers, but its span is"),
        ("objective(x[:2])", "mine.py, line 9: expected a point of 3 numbers"),
        ("objective(x, games=3)", "mine.py, line 9: games are played in pairs"),
        ("return x[:2]", "mine.py, line 4: the optimizer's result: expected a point of 3"),
        ("return x * np.nan", "mine.py, line 4: the optimizer's result: .* NaN"),
        ("while True: pass", "mine.py, line 9: the optimizer has asked for no games"),
    ],
)
def test_a_fault_gets_its_line_and_keeps_the_games(fault, message):
    Path("mine.py").write_text(
        MINE.replace("remaining:", "remaining > 60:").replace("return x", fault)
    )
    study = kite_study(optimizer="mine.py:search", games=100, confirmation_games=0, patience=0.3)
    with pytest.raises(InputError, match=f"^{message}"):
        simulate(study)
    assert Run("run").games == 40
    Path("mine.py").write_text(MINE)
    assert simulate(study).parameters == simulate(study, "whole").parameters


def test_when_the_budget_runs_out_the_result_is_the_last_recommendation():
    def greedy(objective):
        objective.recommend([3, 40, 7.2])
        objective(objective.start, games=10**6)

    assert simulate(kite_study(optimizer=greedy)).parameters == {
        "span": 3,
        "tail": 40,
        "ribbons": 7,
    }


def test_an_objective_alone():
    with Objective(QUICK.replace(bounds={"paths.missing1": (0, 2)})) as objective:
        x, (low, high) = objective.start, objective.bounds.T
        assert x[objective.names.index("paths.missing1")] == 1
        assert (np.isfinite(objective.bounds).all(), (low < x).all(), (x < high).all()) == (
            True,
        ) * 3
        assert (objective(x), objective.remaining) == (0.5, 80)
        scores = objective(np.array([-x, -x, x]), games=10)
        assert scores[0] == scores[1] < scores[2] == 0.5  # the points share their openings
        assert objective.compare([x, x], -x, games=10).min() > 0.5
        assert objective.values(high + 1e9) == objective.values(high)
        with pytest.raises(BudgetSpent):
            objective(x, games=32)
        assert objective.remaining == 30


def test_every_call_has_fresh_openings_and_none_is_held_out():
    def twice(objective):
        objective(objective.start), objective.compare(objective.start, objective.start)

    arena = SimulatedArena()
    study_run(kite_study(optimizer=twice, confirmation_games=0), arena=arena)
    assert {batch.openings.description[:6] for batch in arena.batches} == {"tuning"}
    assert len({row.tobytes() for batch in arena.batches for row in batch.openings.moves}) == 20


@pytest.mark.slow
def test_functions_and_two_samplers_meet_in_one_race(ck, mine):
    Path("study.toml").write_text(QUICK.to_toml())
    names = [mine, "optuna@sampler=tpe", "optuna@sampler=random"]
    options = [word for name in names for word in ("--optimizer", name)]
    found = ck.json("race", "study.toml", *options, "--seeds", 1, "--pairs", 5, "--out", "race")
    assert [row["optimizer"] for row in found["results"]] == ["search", *names[1:]]
    assert [Run(path).sampler for (path,) in found["runs"].values()] == [None, "tpe", "random"]
    entrants = {"a": runpy.run_path("mine.py")["search"], "b": optuna.samplers.RandomSampler(1)}
    result = race(QUICK, entrants, seeds=1, pairs=5)
    assert (list(result.runs), result.table.elo[0]) == (["a", "b"], found["results"][0]["elo"])


@pytest.mark.parametrize("optimizer", ["auto", "spsa", "cma", "optuna", with_optuna, with_scipy])
def test_choices_and_booleans_are_tuned_by_every_optimizer(optimizer):
    def engine(values):
        worth = {"calm": 0, "rash": -300, "wild": 200}[values["style"]]
        assert isinstance(values["deep"], bool)
        return Rated("engine", Limit(), worth - 200 * values["deep"])

    style = {"start": "calm", "choices": ["calm", "rash", "wild"]}
    parameters = {"style": style, "deep": {"start": True}}
    study = kite_study(engine=engine, parameters=parameters, optimizer=optimizer, games=1000)
    best = {"style": "wild", "deep": False}
    assert simulate(study).parameters == best
    assert json.loads(Path("run/parameters.json").read_text())["parameters"] == best
    assert simulate(study.replace(games=1200)).parameters == best


def with_optunas_threads(objective):
    study = optuna.create_study(direction="maximize")
    study.optimize(objective, n_jobs=4)
    return study.best_params


def with_scipys_threads(objective):
    with ThreadPoolExecutor(4) as pool:
        options = {"popsize": 2, "workers": pool.map, "updating": "deferred"}
        return differential_evolution(lambda x: -objective(x, 2), objective.bounds, **options)


@pytest.mark.parametrize("optimizer", [with_optunas_threads, with_scipys_threads])
def test_threads_keep_to_the_budget_and_leave_a_sound_journal(optimizer):
    study = QUICK.replace(optimizer=optimizer, games=200)
    assert 100 <= tune(study, "run", callback=lambda run: run.games >= 100).games < 200
    run = study_run(study)
    played = [len(answer.points) for step in Run("run").journal.steps for answer in step.outcomes]
    assert (sum(played), run.games, run.is_finished) == (200, 200, True)


def test_an_optimizer_gets_the_documented_objective_which_no_other_process_can_have():
    def look(objective):
        assert type(objective) is Objective
        pickle.dumps(objective)

    with pytest.raises(InputError, match="cannot be called from another process"):
        simulate(kite_study(optimizer=look))


def test_the_result_is_the_very_point_that_was_returned():
    wanted = {"paths.missing1": 8, "paths.missing2": 4, "paths.missing3": 1}

    def fixed(objective):
        return dict.fromkeys(objective.names, 0) | wanted

    run = study_run(QUICK.replace(optimizer=fixed, bounds={"paths": (0, 10)}))
    assert run.journal.tuned.nonzero() == wanted
