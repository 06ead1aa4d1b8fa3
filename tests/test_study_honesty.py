"""A study claims no more than it measured, and ignores nothing that it was told."""

import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import optuna
import pytest

from ck_engine import InputError, Position, Weights, family, weights_for
from ck_engine.players import SearchPlayer
from tuning import Run, Study, play_match, race
from tuning.analysis.races import _entrants
from tuning.arena.duel import Duel
from tuning.optimizers import OPTIMIZERS
from tuning.study.leg import Leg
from tuning.study.loop import run_study

FIXTURES = Path(__file__).with_name("fixtures")
MOCK = f"connectk:{sys.executable} -SE {Path(__file__).with_name('mock_engine.py')} connectk"
QUICK = Study(game="6x5k4", depth=1, games=100, confirmation_games=0)


def study_run(study, folder="run"):
    return run_study(study, Path(folder), None, None, False)


@pytest.fixture
def duels(monkeypatch):
    played, play = [], Duel.play
    monkeypatch.setattr(Duel, "play", lambda self, *rest: played.append(self) or play(self, *rest))
    return played


def test_optuna_starts_from_the_start_and_not_from_the_guesses():
    weights = study_run(QUICK.replace(optimizer="optuna")).weights
    guesses = {name: it for name, it in weights_for("untuned", "6x5k4").items() if "odd_e" in name}
    assert len({it for it in guesses.values() if it}) > 1
    assert len({weights[name] for name in guesses if name.startswith("odd_even")}) == 1


def test_a_released_optuna_run_says_that_it_began_from_the_guesses():
    shutil.copytree(FIXTURES / "run-stopped-optuna", "run")
    assert "guesses" not in str(Run("run"))  # no trial has finished, so it still has its start
    record = Path("run/record.jsonl")
    record.write_text(record.read_text().replace('"stage"', '"ranges":{"gap":[0,2]},"stage"'))
    assert "`untuned` guesses" in str(Run("run"))


def test_auto_and_the_confirmation_meet_the_opponents(duels):
    study = QUICK.replace(games=400, opponents=["in-a-row@depth=2"], confirmation_games=40)
    run = study_run(study)
    steps = [json.loads(line) for line in Path("run/record.jsonl").read_text().splitlines()]
    checks = [step for step in steps if "check" in step]
    assert [[len(it["points"]) for it in step["outcomes"]] for step in checks] == [[10, 10]] * 2
    assert not [it for it in duels if it.paired and it.b.name == "candidate"]
    after, before = (run.confirmations[it] for it in ("opponent 1", "before tuning, opponent 1"))
    assert after.b == before.b == "in-a-row (depth 2)"
    assert f"tuning made {after.elo - before.elo:+.0f}" in run.verdict


def test_no_match_is_played_or_printed_twice(duels):
    run = study_run(QUICK.replace(confirmation_games=60))
    assert sum(len(it) for it in duels if it.a.name == "tuned weights") == 60 + 12 + 30
    assert run.confirmations["start"].pentanomial == run.confirmation.pentanomial
    assert str(run).count(str(run.confirmation.stats)) == 1
    assert "against winpaths, both at depth 3" in str(run)


def test_coin_flips_are_seldom_called_a_gain(monkeypatch):
    """experiments/optimizers.py measures how seldom."""
    play, coins = Duel.play, np.random.default_rng(0)

    def flip(self, *rest):
        played = play(self, *rest)
        return replace(played, points=2 * coins.integers(2, size=len(self), dtype=np.int8))

    monkeypatch.setattr(Duel, "play", flip)
    study = QUICK.replace(game="4x4k3", families="paths", confirmation_games=40)
    runs = [
        run_study(study.replace(optimizer=name, seed=seed), None, 1, None, False)
        for name in OPTIMIZERS
        for seed in range(2)
    ]
    assert len({run.confirmation.elo for run in runs}) > 3
    assert sum(run.gain_confirmed for run in runs) <= 1


def test_an_empty_start_is_called_that():
    run = study_run(QUICK.replace(families=["odd_even"], confirmation_games=20))
    assert "the starting weights, which are empty" in run.verdict


def test_a_start_outside_its_bounds_is_noticed_and_the_gain_counts_from_inside(caplog, duels):
    study_run(QUICK.replace(bounds={"paths.missing1": (100, 200)}, confirmation_games=20))
    assert "outside their bounds, and start at the nearest: paths.missing1 = 100" in caplog.text
    start, *_ = (it.b for it in duels if it.b.name == "the starting weights")
    assert start.weights["paths.missing1"] == 100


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


def test_a_released_run_with_an_idle_setting_still_resumes():
    shutil.copytree(FIXTURES / "run-stopped-spsa", "run")
    header, rest = Path("run/record.jsonl").read_text().split("\n", 1)
    header = json.loads(header)
    header["study"]["regularization"] = header["identity"]["regularization"] = 5.0
    Path("run/record.jsonl").write_text(f"{json.dumps(header)}\n{rest}\n\r\n")
    toml = Path("run/study.toml")
    toml.write_text(f"regularization = 5.0\n{toml.read_text()}")
    assert Run("run").study.regularization is None
    assert study_run(Study.load(toml)).is_finished
    assert Run("run").games == 600


def test_an_opponent_that_never_moves_stops_the_study():
    with pytest.raises(InputError, match="never made a move"):
        study_run(QUICK.replace(opponents=[f"{MOCK} crash at-once"]))
    assert not Path("run").exists()


def test_a_changed_option_of_an_opponent_is_refused():
    study_run(QUICK.replace(opponents=[f"{MOCK}@clock=60"]))
    with pytest.raises(InputError, match="its opponents changed"):
        study_run(QUICK.replace(opponents=[f"{MOCK}@clock=30"]))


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


def test_a_stopped_run_has_a_live_journal_and_unconfirmed_weights_that_play(monkeypatch):
    step = Leg.step

    def step_for_a_while(self, *arguments):
        if self.games >= 100:
            raise KeyboardInterrupt
        return step(self, *arguments)

    monkeypatch.setattr(Leg, "step", step_for_a_while)
    with pytest.raises(KeyboardInterrupt):
        study_run(QUICK.replace(optimizer="optuna", games=400))
    run, backend = Run("run"), optuna.storages.journal.JournalFileBackend("run/optuna.log")
    journal = optuna.load_study(study_name=None, storage=optuna.storages.JournalStorage(backend))
    assert len(journal.trials) == len(run.trials()) >= 20
    assert "unconfirmed" in run.verdict
    saved = Weights.load("run")
    assert (saved == run.weights != run.start, saved.source["unconfirmed"]) == (True, True)
    assert isinstance(run.player(), SearchPlayer)
    for source in (run, run.path, saved):
        assert "unconfirmed" in play_match(source, "winpaths", pairs=5, depth=1).a


def test_a_fit_to_data_reports_its_held_out_loss_and_plays_only_to_confirm(ck):
    match = play_match("untuned", "untuned@vary=on", "6x5k4", pairs=400, depth=2)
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


def test_a_race_gives_equal_games_and_an_interval_across_seeds(ck, duels):
    Path("study.toml").write_text(QUICK.replace(step=0.3, confirmation_games=20).to_toml())
    command = "race study.toml --optimizer spsa --optimizer regression --seeds 2 --pairs 20"
    found = ck.json(*command.split(), "--out", "race")
    assert [it["optimizer"] for it in found["results"]] == ["spsa", "regression"]
    for it in found["results"]:
        one, other = it["seeds"]
        assert it["elo"] == pytest.approx((one + other) / 2)
        assert it["elo_error"] == pytest.approx(12.706 * abs(one - other) / 2, rel=1e-3)
    runs = [Run(path) for paths in found["runs"].values() for path in paths]
    assert [(it.games, it.study.step) for it in runs] == [(100, 0.3)] * 2 + [(100, None)] * 2
    assert Path("race/race.png").stat().st_size > 10_000
    duels.clear()
    again = race("study.toml", ["spsa"], seeds=2, pairs=20, out="race")
    assert again.table.seeds[0] == pytest.approx(found["results"][0]["seeds"])
    # Only the quick games that measure the features' spread are played again.
    assert {(it.a.name, it.b.name) for it in duels} <= {("winpaths", "winpaths")}


def test_a_race_has_the_optimizers_that_can_run_its_study():
    assert list(_entrants(Study(families=["paths", "tuples"]), None)) == ["td"]
    two_games = Study(game=["7x6k4", "6x6k4"])
    assert set(OPTIMIZERS) - set(_entrants(two_games, None)) == {"td"}
    with pytest.raises(InputError, match="one game at a time"):
        race(two_games, ["spsa", "td"], out="race")
    assert not Path("race").exists()
