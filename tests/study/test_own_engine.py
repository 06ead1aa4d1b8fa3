"""Tuning the parameters of an engine of the user's own."""

import json
import os
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from simulated import study_run

from ck_engine import InputError, Weights
from tuning import Run, Study, play_match
from tuning.optimizers.tunable import Parameter
from tuning.study.own_engine import describe
from tuning.study.prepare import prepare

EXAMPLE = Path(__file__).parents[2] / "experiments" / "example_engine.py"
as_function = runpy.run_path(EXAMPLE)["as_function"]
PYTHON = f"connectk:{sys.executable} -SE"
PARAMETERS = {
    "block": {"start": 0.0, "min": 0, "max": 3},
    "threes": {"start": 2, "min": 1, "max": 100, "integer": True, "log": True},
}


def as_weights(values):
    """An engine whose games are compiled, and so cost next to nothing."""
    weights = {"runs.length2": 1, "runs.length3": values["threes"], "paths.empty": values["block"]}
    return Weights("5x4k4", weights)


QUICK = Study(game="5x4k4", engine=as_weights, parameters=PARAMETERS, games=100)
QUICK = QUICK.replace(confirmation_games=0)
RANGE = "{ start = 1, min = 0, max = 3 }"
HEAD = f'engine = "{PYTHON} mine.py --block {{block}}"\n'


@pytest.mark.slow
def test_a_command_is_tuned_like_the_same_engine_as_a_function_and_its_run_plays(ck):
    Path("project").mkdir()
    shutil.copy(EXAMPLE, "project/mine.py")
    engine = f"{PYTHON} mine.py --block {{block}} --threes {{threes}}"
    study = QUICK.replace(optimizer="spsa", engine=as_function)
    Path("project/study.toml").write_text(study.replace(engine=engine).to_toml())
    found = ck.json("tune", "project/study.toml", "--out", "run")
    assert found["parameters"] == study_run(study, "function").parameters
    assert Run("run").journal.tuned == Run("function").journal.tuned != Run("run").start
    assert type(found["parameters"]["threes"]) is int
    assert json.loads(Path("run/parameters.json").read_text())["parameters"] == found["parameters"]
    assert not Path("run/weights.json").exists()
    assert ck.json("tune", "run/study.toml", "--out", "run") == found
    by_name, by_run = (
        play_match(player, "minimax", pairs=2, depth=1) for player in ("run", Run("run"))
    )
    assert (by_name.pentanomial, by_name.forfeit_reasons) == (by_run.pentanomial, [])
    assert "not weights" in ck.refuses("export", "run", "--game", "5x4k4", "--out", "a.cpp")
    Path("project/mine.py").write_text(EXAMPLE.read_text().replace("max(", "min("))
    assert "its engine has changed" in ck.refuses("tune", "project/study.toml", "--out", "run")


def test_a_badly_set_engine_gains_and_its_idle_parameter_has_little_importance():
    def engine(values):
        return Weights("connect4", {"paths.missing2": values["twos"], "paths.missing3": 1})

    parameters = {
        "twos": {"start": -1, "min": -3, "max": 6},
        "idle": {"start": 1, "min": 0, "max": 2},
        "fixed": {"start": 3, "min": 3, "max": 3},
    }
    study = Study(engine=engine, parameters=parameters, depth=1, games=600, confirmation_games=200)
    run = study_run(study)
    assert (run.gain_confirmed, list(run.confirmations)) == (True, ["start"])
    assert (run.parameters["twos"] > 0, run.parameters["fixed"]) == (True, 3)
    assert run.importances()["twos"] > 0.7
    assert list(run.weight_history()) == list(parameters)
    with pytest.raises(InputError, match="Python function"):
        Run(run.path).player()


@pytest.mark.parametrize("crash", [lambda: 1 / 0, lambda: lambda position: 1 / 0])
def test_a_candidate_that_crashes_when_made_or_in_play_loses_and_is_reported(crash):
    def fragile(values):
        return "winpaths" if values["block"] <= 1 else crash()

    parameters = {"block": {"start": 1, "min": 0, "max": 3}}
    run = study_run(QUICK.replace(engine=fragile, parameters=parameters, optimizer="spsa"))
    assert (run.games, run.journal.tuned["block"] < 1) == (100, True)
    assert "forfeited" in run.notes()[1]
    assert run.notes()[2].startswith("  block = 1.3")
    assert "ZeroDivisionError" in run.notes()[2]


@pytest.mark.parametrize(
    "text",
    [
        "KingSafety,50,0,100,5,0.002\nBonus[2],-3,-10,10,1,0.002\n",
        "KingSafety, int, 50.0, 0.0, 100.0, 5.0, 0.002\nBonus[2], int, -3, -10, 10, 1, 0.002",
        "\ufeffMy list\r\nname;start;min;max;c_end;r_end\r\n\r\nKingSafety;50;0;100;5;0.002\r\n"
        '"Bonus[2]"\t-3\t-10\t10\t1\t2e-3 # last\r\n',
        "KingSafety,50,0,100,5,0.002\nBonus[2],-3,-10,10,1,0.002\nTotal,47,-10,110,6,0.004\n",
    ],
    ids=["fishtest", "OpenBench", "as people save it", "with a row of sums"],
)
def test_an_spsa_list_loads_as_it_is(text):
    Path("list.csv").write_bytes(text.encode())
    common = {"rate": 0.002, "integer": True}
    study = QUICK.replace(engine=lambda values: "winpaths", parameters="list.csv")
    assert prepare(study).settings["parameters"] == {
        "KingSafety": {"start": 50, "min": 0, "max": 100, "step": 5, **common},
        "Bonus[2]": {"start": -3, "min": -10, "max": 10, "step": 1, **common},
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("block = { start = 1, min = 0, max = 3 }", "trial game with block = 1: it exited"),
        ("blok = { start = 1, min = 0, max = 3 }", "parameter 'block'; did you mean 'blok'"),
        ("block = { start = 5, min = 0, max = 3 }", "starts at 5, outside its range"),
        ("block = { start = 1, min = 0, max = 3, log = true }", "min must be above zero"),
        ("block = { start = 1.5, min = 0, max = 3, integer = true }", "is an integer, but"),
        ("block = { start = 1, min = 0 }", "needs a max"),
        ("block = { start = 1, min = 0, max = inf }", "max must be a number"),
        ("block = { start = 1, min = 1, max = 1 }", "nothing to tune"),
        ("block = 1", "must be a table"),
        (f'"w.1" = {RANGE}\n"W[1]" = {RANGE}', "'w.1' and 'W[1]' are both CK_PARAM_W_1"),
        ("", "needs [parameters]"),
    ],
    ids=range(11),
)
def test_bad_parameters_and_a_broken_engine_cost_nothing(ck, text, cause):
    Path("mine.py").write_text("raise SystemExit('no such flag')")
    Path("study.toml").write_text(f"{HEAD}[parameters]\n{text}")
    assert cause in ck.refuses("tune", "study.toml")
    assert sorted(os.listdir()) == ["mine.py", "study.toml"]


@pytest.mark.parametrize(
    "change", [{"optimizer": "regression"}, {"families": ["gap"]}, {"regularization": 3}]
)
def test_what_applies_only_to_weights_is_refused_by_name(change):
    with pytest.raises(InputError, match=f"^{next(iter(change))}: "):
        study_run(QUICK.replace(**change))


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("start", "top"), [(1, 30), (1, 2), (2, 3), (50, 51)])
def test_opposite_steps_give_different_integers(log, start, top):
    parameter = Parameter("n", start, start, top, integer=True, log=log)
    assert parameter.value(-0.5) < parameter.value(0.5)


def test_whole_values_are_shown_in_full():
    assert describe({"nodes": 12_345_678, "share": 1 / 3}) == "nodes = 12345678, share = 0.333333"


def test_outside_opponents_run_beside_the_engine():
    Path("project").mkdir()
    shutil.copy(EXAMPLE, "project/mine.py")
    study = QUICK.replace(engine=f"{PYTHON} mine.py", opponents=[f"{PYTHON} mine.py"])
    Path("project/study.toml").write_text(study.to_toml())
    opponent = prepare(Study.load("project/study.toml")).players["0"]
    assert opponent.files[0] == Path("project/mine.py").resolve()


def test_a_parameter_whose_step_is_zero_is_passed_on_and_not_tuned():
    plan = prepare(Study.load(Path(__file__).parents[1] / "fixtures/reported/zero-step.toml"))
    assert [parameter.name for parameter in plan.tunable.axes] == ["pull"]
    assert dict(plan.players["engine"].values)["reach"] == "3"
