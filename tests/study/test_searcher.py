"""Tuning and ablating the search's settings."""

from pathlib import Path

import numpy as np
import pytest

import tuning
from ck_engine import InputError, Limit, Weights, weights_for
from tuning.study.prepare import prepare

REDUCTION = {"start": 2, "min": 0, "max": 9}
STUDY = {"game": "5x4k4", "nodes": 60, "games": 100, "confirmation_games": 0, "start": "untuned"}


@pytest.mark.slow
def test_settings_are_tuned_alone_and_the_run_resumes(ck):
    searcher = {"reduction": REDUCTION, "quiescence": {"start": True}, "razoring": 0.5}
    study = tuning.Study(**STUDY, families=[], searcher=searcher)
    Path("study.toml").write_text(study.to_toml())
    ck.json("tune", "study.toml", "--out", "run")
    ck.json("tune", "run/study.toml", "--out", "run", "--games", "200")
    run = tuning.Run("run")
    tuned = run.journal.tuned
    assert np.array_equal(tuned.array, weights_for("untuned", "5x4k4").array)
    assert tuned.searcher["razoring"] == 0.5
    assert tuned.searcher["reduction"] != REDUCTION["start"]
    assert Weights.load("run").searcher == run.weights.searcher


def test_a_point_moves_the_weights_and_the_settings():
    space = prepare(tuning.Study(**STUDY, searcher={"reduction": REDUCTION})).tunable
    moved = space.at(np.ones(space.size))
    assert moved.searcher == {"reduction": 4.0}
    assert not np.allclose(moved.array, space.origin.array)
    assert space.toward(moved, 0.5).searcher == {"reduction": 3.0}
    assert space.around(moved).at(np.zeros(space.size)).searcher == moved.searcher
    starts = np.array([parameter.start for parameter in space.parameters])
    assert space.with_numbers(starts + 1).searcher == {"reduction": 3.0}


def test_a_stages_depth_holds_when_settings_are_tuned():
    space = prepare(tuning.Study(**STUDY, searcher={"reduction": REDUCTION})).tunable
    assert space.around(space.origin, Limit(depth=2)).limit == Limit(depth=2)


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", ["auto", "cma", "optuna"])
def test_each_optimizer_tunes_both(optimizer, tmp_path):
    study = tuning.Study(**STUDY, optimizer=optimizer, searcher={"reduction": REDUCTION})
    run = tuning.tune(study.replace(games=400), out=tmp_path / "run", progress=False)
    if optimizer == "optuna":  # whose result stays at the start until the games show a better one
        assert run.trials().reduction.nunique() > 5
    else:
        tuned = run.journal.values_of(run.journal.stages[-1])
        assert tuned.searcher["reduction"] != REDUCTION["start"]
        assert not np.allclose(tuned.array, run.start.array)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"searcher": {"futile": 1}}, "unknown search setting"),
        ({"searcher": {"reduction": REDUCTION | {"max": 1000}}}, "from 0 to 100"),
        ({"searcher": {"reduction": REDUCTION}, "nodes": None}, "fixed depth"),
        ({"searcher": {"reduction": REDUCTION}, "optimizer": "td"}, "only weights"),
        ({"searcher": {"fours": REDUCTION}}, "large boards"),
        ({"searcher": {"reduction": 1}, "families": []}, "empty"),
    ],
)
def test_a_study_that_could_not_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        prepare(tuning.Study(**STUDY | settings))


def test_ablation_has_a_row_for_each_technique_in_use(ck):
    command = ["ablate", "untuned@nodes=60", "--searcher", "--pairs", "20"]
    rows = ck.json(*command)["ablations"]
    assert [row["family"] for row in rows] == ["quiescence", "reductions", "late moves"]
    assert rows[0]["elo"] < 0
