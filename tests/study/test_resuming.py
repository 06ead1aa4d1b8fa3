"""A study that stops anywhere goes on to the same end, and never with another player's games."""

import errno
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from simulated import SimulatedArena, kite, kite_study, simulate, study_run

from ck_engine import InputError, Weights, weights_for
from tuning import Run, Study, export_weights, play_match
from tuning.journal.events import Checked
from tuning.journal.run import RunJournal
from tuning.study.confirm import Examiner

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = Study(game="6x5k4", depth=1, games=400, confirmation_games=20)
POOL = ["self", "earlier", "start", "minimax@depth=1"]


def tuning_games(arena):
    return sum(len(batch) for batch in arena.batches if batch.openings.description[:6] == "tuning")


@pytest.mark.parametrize("optimizer", ["auto", "spsa", "cma", "optuna"])
def test_a_run_cut_off_anywhere_resumes_identically(optimizer):
    study = kite_study(optimizer=optimizer, games=400, opponents=POOL)
    whole_arena = SimulatedArena()
    whole = study_run(study, "whole", whole_arena)
    record = (whole.path / "record.jsonl").read_bytes()
    for length in range(0, len(record), len(record) // 7):
        folder, arena = Path(f"cut{length}"), SimulatedArena()
        folder.mkdir()
        (folder / "record.jsonl").write_bytes(record[:length])
        kept = RunJournal(folder).steps
        resumed = study_run(study, folder, arena)
        assert (resumed.parameters, resumed.verdict) == (whole.parameters, whole.verdict)
        assert resumed.learning_curve().equals(whole.learning_curve())
        assert resumed.trials().equals(whole.trials())
        reused = kept[-1].games if kept else 0
        assert tuning_games(arena) == tuning_games(whole_arena) - reused


@pytest.mark.parametrize("optimizer", ["auto", "regression"])
@pytest.mark.slow
def test_a_fit_to_real_games_resumes_identically(optimizer):
    whole = study_run(QUICK.replace(optimizer=optimizer), "whole")
    Path("run").mkdir()
    lines = Path("whole/record.jsonl").read_text().splitlines(keepends=True)
    Path("run/record.jsonl").write_text("".join(lines[:7]))
    assert 0 < Run("run").games < 400
    assert study_run(QUICK.replace(optimizer=optimizer)).weights == whole.weights


def test_a_finished_run_says_that_it_played_nothing(caplog):
    simulate(kite_study(games=200))
    assert "Played no games" not in caplog.text
    arena = SimulatedArena()
    study_run(kite_study(games=200), arena=arena)
    assert (arena.games(), "Played no games" in caplog.text) == (0, True)


def test_a_full_disk_loses_only_the_step_in_flight(monkeypatch):
    study, calls = kite_study(games=400), iter(range(8))

    def fsync(_):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match=r"record\.jsonl|optuna\.log"):
            simulate(study)
    assert 0 < Run("run").games < 400
    assert simulate(study).parameters == simulate(study, "whole").parameters


def test_steps_that_no_longer_replay_lose_no_games_and_answer_no_other_question(caplog):
    study = kite_study(optimizer="spsa", games=400, confirmation_games=0)
    path = simulate(study).path / "record.jsonl"
    entries = [json.loads(line) for line in path.read_text().splitlines()[:8]]
    entries[4]["question"] = "another"
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    kept, arena = Run("run").games, SimulatedArena()
    assert study_run(study, arena=arena).games == 400
    assert (tuning_games(arena), "do not replay" in caplog.text) == (400 - kept, True)


def test_a_finished_run_takes_more_games():
    before = simulate(kite_study(games=400)).history()
    run = simulate(kite_study(games=800))
    assert (run.games, run.budgets, run.is_finished) == (800, [400, 800], True)
    assert run.history().head(len(before)).equals(before)


@pytest.mark.slow
def test_a_few_more_games_do_not_undo_a_run():
    study = kite_study(optimizer="cma", games=4000)
    before = simulate(study).parameters
    journal = simulate(study.replace(games=4100)).journal
    after = journal.values_of(journal.stages[-1])
    assert after != before
    assert abs(kite(after).elo - kite(before).elo) < 3


@pytest.mark.slow
def test_a_run_never_overwrites_anything_else():
    study_run(QUICK)
    for change, reason in (
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"games": 200}, "budget of 400"),
        ({"start": "untuned"}, "starting weights"),
    ):
        with pytest.raises(InputError, match=reason):
            study_run(QUICK.replace(**change))
    with RunJournal(Path("run")).locked(), pytest.raises(InputError, match="another process"):
        study_run(QUICK)
    weights_for("untuned").save("weights.json")
    with pytest.raises(InputError, match="already has a weights"):
        study_run(QUICK, ".")
    play_match("winpaths", "random", pairs=2, out="match")
    with pytest.raises(InputError, match=r"already has a match\.json"):
        study_run(QUICK, "match")


@pytest.mark.slow
def test_a_run_means_one_set_of_weights():
    tuned = study_run(QUICK).weights
    tuned.replace({"paths.missing1": -50}).save("run/weights.json")
    for use in (
        lambda: play_match("run", "winpaths", pairs=2),
        lambda: Run("run").weights,
        lambda: export_weights("run", "csv", "weights.csv"),
        lambda: study_run(QUICK),
        lambda: study_run(QUICK.replace(start="run"), "next"),
    ):
        with pytest.raises(InputError, match=r"weights\.json was edited"):
            use()
    shutil.move("run/weights.json", "edited.json")
    assert Weights.load("edited.json")["paths.missing1"] == -50
    by_name, by_weights = (play_match(one, "winpaths", pairs=9, depth=1) for one in ("run", tuned))
    assert by_name.positions() == by_weights.positions()


def test_a_stopped_run_has_a_live_log_and_unconfirmed_weights_that_play():
    import optuna

    with pytest.raises(KeyboardInterrupt):
        simulate(QUICK.replace(optimizer="optuna", confirmation_games=0), stop_after=100)
    run, backend = Run("run"), optuna.storages.journal.JournalFileBackend("run/optuna.log")
    log = optuna.load_study(study_name=None, storage=optuna.storages.JournalStorage(backend))
    assert len(log.trials) == len(run.trials()) >= 20
    assert "unconfirmed" in run.verdict
    saved = Weights.load("run")
    assert (saved == run.weights != run.start, saved.source["unconfirmed"]) == (True, True)
    for source in (run, run.path, saved):
        assert "unconfirmed" in play_match(source, "winpaths", pairs=5, depth=1).a


@pytest.fixture
def hidden_pull(monkeypatch):
    """An engine with a number from the environment, which no hash of its files can see."""
    source = (FIXTURES / "reported" / "engine.py").read_text()
    factors = 'float(os.environ["PULL"]) * float(os.environ.get("CK_PARAM_TIMES", 1))'
    source = source.replace('float(os.environ["CK_PARAM_PULL"])', factors)
    Path("mine.py").write_text("import helper\n" + source)
    Path("helper.py").write_text("")
    monkeypatch.setenv("PULL", "1")
    return f"connectk:{sys.executable} -SE mine.py"


@pytest.mark.slow
@pytest.mark.parametrize("role", ["engine", "opponent"])
def test_a_changed_engine_or_opponent_never_gets_the_old_results(role, hidden_pull, monkeypatch):
    study = QUICK.replace(game="5x4k4", games=100, optimizer="spsa", confirmation_games=0)
    if role == "engine":
        parameters = {"times": {"start": 1, "min": 0, "max": 2}}
        study = study.replace(depth=None, engine=hidden_pull, parameters=parameters)
    else:
        study = study.replace(opponents=["self", hidden_pull])
    assert study_run(study).games == study_run(study).games == 100
    monkeypatch.setenv("PULL", "-1")
    with pytest.raises(InputError, match="now plays differently"):
        study_run(study)
    Path("helper.py").write_text("raise SystemExit")
    with pytest.raises(InputError, match=f"its {role}.* has changed"):
        study_run(study)


def test_a_few_more_games_of_auto_are_averaged_with_the_earlier_run(monkeypatch):
    study = QUICK.replace(games=2000, confirmation_games=0)
    before = study_run(study).weights.array
    monkeypatch.setattr(Examiner, "check", lambda *_: Checked(kept=True))
    after = study_run(study.replace(games=2100)).weights.array
    assert 0 < np.linalg.norm(after - before) < 0.15 * np.linalg.norm(before)


def test_a_folder_in_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home"))
    simulate(kite_study(games=100), "~/run")
    assert (Run("~/run").games, os.listdir()) == (100, ["home"])


def test_a_stopped_extension_leaves_the_confirmed_result_and_either_budget_goes_on():
    first = simulate(kite_study(games=400))
    saved = json.loads(Path("run/parameters.json").read_text())["parameters"]
    with pytest.raises(KeyboardInterrupt):
        simulate(kite_study(games=2000), stop_after=500)
    stopped = Run("run")
    assert (stopped.parameters, stopped.confirmation) == (saved, first.confirmation)
    assert json.loads(Path("run/parameters.json").read_text())["parameters"] == saved
    assert json.loads(Path("run/candidate.json").read_text())["parameters"] != saved

    arena = SimulatedArena()
    back = study_run(kite_study(games=400), arena=arena)
    assert (back.is_finished, back.games, back.verdict, arena.games()) == (
        True,
        400,
        first.verdict,
        0,
    )
    longer = study_run(kite_study(games=2000), arena=arena)
    assert tuning_games(arena) == 2000 - stopped.games
    simulate(kite_study(games=400), "whole")
    assert longer.parameters == simulate(kite_study(games=2000), "whole").parameters


def test_an_abandoned_extension_is_no_part_of_another():
    for folder in ("run", "whole"):
        simulate(kite_study(games=400), folder)
    with pytest.raises(KeyboardInterrupt):
        simulate(kite_study(games=2000), stop_after=500)
    simulate(kite_study(games=400))
    run, whole = (simulate(kite_study(games=800), folder) for folder in ("run", "whole"))
    assert (run.history().games.tolist(), run.parameters) == (
        whole.history().games.tolist(),
        whole.parameters,
    )


@pytest.mark.parametrize(
    "budget", [{"games": 2000}, {"stages": [{"optimizer": "regression", "games": 2000}]}]
)
def test_a_run_without_a_confirmation_can_get_one(budget):
    study = Study(game="6x5k4", start="minimax", depth=1, confirmation_games=0, **budget)
    unconfirmed = study_run(study)
    run = study_run(study.replace(confirmation_games=40))
    assert (unconfirmed.confirmations, run.confirmation.games) == ({}, 40)
    assert (run.weights, run.games) == (unconfirmed.weights, 2000)
