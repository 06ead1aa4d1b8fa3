"""A study ignores nothing that it was told, and a race is fair."""

import os
import sys
from pathlib import Path

import numpy as np
import optuna
import pytest
from simulated import study_run

from ck_engine import InputError, Position, Weights, family, weights_for
from tuning import Run, Study, play_match, race
from tuning.analysis.races import _entrants
from tuning.optimizers import OPTIMIZERS

FIXTURES = Path(__file__).parents[1] / "fixtures"
MOCK = f"connectk:{sys.executable} -SE {Path(__file__).parents[1] / 'mock_engine.py'} connectk"
QUICK = Study(game="6x5k4", depth=1, games=100, confirmation_games=0)


def test_optuna_starts_from_the_start_and_not_from_the_guesses():
    weights = study_run(QUICK.replace(optimizer="optuna", search="families")).journal.tuned
    guesses = {
        name: value for name, value in weights_for("untuned", "6x5k4").items() if "odd_e" in name
    }
    assert len({value for value in guesses.values() if value}) > 1
    assert len({weights[name] for name in guesses if name.startswith("odd_even")}) == 1


@pytest.mark.parametrize(
    ("optimizer", "setting"),
    [
        ("regression", {"population": 64}),
        ("regression", {"step": 1}),
        ("spsa", {"regularization": 5}),
        ("optuna", {"step": 1}),
        ("cma", {"search": "weights"}),
        ("spsa", {"data": "games.txt"}),
    ],
)
def test_a_setting_that_does_not_apply_is_refused_by_name(optimizer, setting):
    with pytest.raises(InputError, match=f"^{next(iter(setting))}: {optimizer} "):
        Study(optimizer=optimizer, **setting)


def test_an_opponent_that_never_moves_stops_the_study():
    with pytest.raises(InputError, match="never made a move"):
        study_run(QUICK.replace(opponents=[f"{MOCK} crash at-once"]))
    assert not Path("run").exists()


@pytest.mark.slow
def test_a_changed_option_of_an_opponent_is_refused():
    study_run(QUICK.replace(opponents=[f"{MOCK}@clock=60"]))
    with pytest.raises(InputError, match="its opponents changed"):
        study_run(QUICK.replace(opponents=[f"{MOCK}@clock=30"]))


@pytest.mark.slow
def test_more_custom_features_than_there_are_built_in_weights():
    @family
    def many(view):
        for number in range(300):
            chosen = np.random.default_rng(number).random(len(view.lines)) < 0.1
            yield view.lines.feature(f"f{number}", chosen)

    study = QUICK.replace(game="5x4k3-nogravity", custom=[many])
    assert len(Weights("5x4k3-nogravity")) * 2 / 3 < 300
    assert study_run(study).games == 100


@pytest.mark.parametrize(
    "sampler",
    [
        optuna.samplers.GridSampler({"number": [1, 3]}),
        optuna.samplers.BruteForceSampler(seed=0),
        "TPE",
    ],
    ids=["grid", "brute force", "tpe"],
)
def test_samplers_that_run_out_of_points_go_round_again(sampler):
    def engine(values):
        return "random" if values["number"] == 1 else f"winpaths@depth={values['number']}"

    parameters = {"number": {"start": 1, "min": 1, "max": 3, "integer": True}}
    study = Study(game="6x5k4", engine=engine, parameters=parameters, confirmation_games=0)
    run = study_run(study.replace(optimizer="optuna", sampler=sampler, games=400))
    assert (run.games, run.parameters["number"] > 1) == (400, True)


def test_a_sampler_that_cannot_search_the_ranges_is_refused_by_name():
    with pytest.raises(InputError, match="sampler: BruteForceSampler cannot search"):
        study_run(QUICK.replace(optimizer="optuna", sampler=optuna.samplers.BruteForceSampler()))
    assert os.listdir() == []


@pytest.mark.slow
def test_a_fit_to_data_reports_its_held_out_loss_and_plays_only_to_confirm(ck):
    match = play_match(
        "untuned", "untuned@vary=on", "6x5k4", pairs=400, depth=2, opening_set="tuning"
    )
    match.save_games("games.txt")
    study = QUICK.replace(optimizer="regression", data="games.txt", confirmation_games=200)
    Path("study.toml").write_text(study.to_toml())
    found = ck.json("tune", "study.toml", "--out", "run")
    fit = found["fit"]
    assert (found["games"], found["gain_confirmed"]) == (0, True)
    assert 0.05 < fit["held_out_positions"] / fit["positions"] < 0.2
    assert fit["loss"] < fit["held_out_loss"] < fit["guessing_loss"]
    assert f"{fit['held_out_loss']:.4f}" in str(Run("run"))
    assert ck.json("tune", "study.toml", "--out", "run") == found
    refined = study_run(study.replace(optimizer="auto", confirmation_games=0), "auto")
    assert (refined.fit, refined.games) == (fit, 100)
    Path("games.txt").write_text(f"{Position('6x5k4', '1 2 1 2 1 2 1').moves}\t1-0\n")
    assert "its data changed" in ck.refuses("tune", "study.toml", "--out", "run")


@pytest.mark.slow
def test_a_race_gives_equal_games_and_an_interval_across_seeds(ck, caplog):
    Path("study.toml").write_text(QUICK.replace(step=0.3, confirmation_games=20).to_toml())
    command = "race study.toml --optimizer spsa --optimizer regression --seeds 2 --pairs 20"
    found = ck.json(*command.split(), "--out", "race")
    assert [result["optimizer"] for result in found["results"]] == ["spsa", "regression"]
    for result in found["results"]:
        one, other = result["seeds"]
        assert result["elo"] == pytest.approx((one + other) / 2)
        assert result["elo_error"] > 12.706 * abs(one - other) / 2
    runs = [Run(path) for paths in found["runs"].values() for path in paths]
    assert [(run.games, run.study.settings.get("step")) for run in runs] == [(100, 0.3)] * 2 + [
        (100, None)
    ] * 2
    assert Path("race/race.png").stat().st_size > 10_000
    again = race("study.toml", ["spsa"], seeds=2, pairs=20, out="race")
    assert again.table.seeds[0] == pytest.approx(found["results"][0]["seeds"])
    assert "Played no games" in caplog.text


@pytest.mark.slow
def test_a_race_has_the_optimizers_that_can_run_its_study():
    assert list(_entrants(Study(families=["paths", "tuples"]), None)) == ["td"]
    two_games = Study(game=["7x6k4", "6x6k4"])
    assert set(OPTIMIZERS) - set(_entrants(two_games, None)) == {"td"}
    with pytest.raises(InputError, match="one game at a time"):
        race(two_games, ["spsa", "td"], out="race")
    assert not Path("race").exists()


@pytest.mark.slow
def test_a_race_shows_each_optimizers_own_result_even_if_it_is_worse_than_its_start():
    study = Study(start="tuned", optimizer="regression", games=100, depth=2, confirmation_games=0)
    assert study_run(study, "race/regression-0").weights == weights_for("tuned")
    result = race(study, ["regression"], seeds=1, opponent="tuned", pairs=100, out="race")
    assert result.table.elo[0] < -50


def test_data_that_is_refused_leaves_no_run():
    play_match("untuned", "winpaths", "6x5k4", pairs=5, depth=1).save_games("games.txt")
    with pytest.raises(InputError, match="kept for checks"):
        study_run(QUICK.replace(optimizer="regression", data="games.txt"))
    assert not Path("run").exists()
