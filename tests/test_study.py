import errno
import json
import os
import shutil
import subprocess
from pathlib import Path

import optuna
import pytest
from support import CK_ENGINE

from ck_engine import InputError, Position, Weights, family, weights_for
from ck_engine.protocols.connectk import format_request
from tuning import Run, Study, play_match, tune
from tuning.arena.workers import Workers
from tuning.optimizers import OPTIMIZERS
from tuning.study.loop import run_study
from tuning.study.record import writing

FIXTURES = Path(__file__).with_name("fixtures")
QUICK = Study(game="6x5k4", depth=2, games=1200, confirmation_games=0)
# tests/test_td.py covers the one that plays its own kind of games.
BY_MATCHES = [name for name in OPTIMIZERS if name != "td"]


def study_run(study, folder="run"):
    return run_study(study, Path(folder), None, None, False)


def test_the_command_learns_and_confirms(ck):
    found = ck.json("tune", "--games", "2_000")
    assert found["games"] == 2000
    assert found["confirmation"]["games"] == 2000
    assert found["confirmation"]["elo_low"] > 150
    assert "depth 6" in found["confirmations"]["deeper"]["b"]
    assert found["confirmations"]["new opponent"]["b"].startswith("untuned")
    assert {"weights.json", "study.toml", "record.jsonl", "report.html"} <= set(
        os.listdir(found["run"])
    )
    assert ck.json("tune", "--games", "2000") == found


@pytest.mark.parametrize("optimizer", BY_MATCHES)
def test_every_optimizer_learns_within_its_budget_and_leaves_a_journal(optimizer):
    run = study_run(Study(optimizer=optimizer, depth=2, games=6000, confirmation_games=1000))
    assert (run.games, run.gain_confirmed) == (6000, True)
    backend = optuna.storages.journal.JournalFileBackend(str(run.path / "optuna.log"))
    trials = optuna.load_study(
        study_name=None, storage=optuna.storages.JournalStorage(backend)
    ).trials
    assert len(trials) > 1
    assert any(trial.state.name == "PRUNED" for trial in trials) == (optimizer == "optuna")


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_frozen_weights_bounds_and_families_hold(optimizer):
    study = QUICK.replace(
        optimizer=optimizer,
        families=["paths", "gap"],
        frozen=["paths.missing3"],
        bounds={"gap": [0, 0.5]},
    )
    weights = study_run(study).weights
    assert (weights.families, weights["paths.missing3"]) == (["paths", "gap"], 1)
    assert all(0 <= value <= 0.5 for name, value in weights.items() if name.startswith("gap."))


@pytest.mark.parametrize("optimizer", BY_MATCHES)
@pytest.mark.parametrize("games", [100, 333])
def test_tiny_studies_of_several_games(optimizer, games):
    pool = [] if optimizer == "regression" else ["self", "earlier", "in-a-row@depth=1"]
    run = study_run(
        Study(
            game=["5x4k3", "6x6k5"],
            optimizer=optimizer,
            games=games,
            depth=1,
            opponents=pool,
            confirmation_games=20,
        )
    )
    assert games - 3 <= run.games <= games
    assert {match.game for match in run.confirmations.values()} == {"5x4k3", "6x6k5"}


def test_weights_that_cannot_matter_report_no_gain():
    @family
    def never(view):
        yield view.lines.feature("complete", view.lines.missing == 0)

    run = study_run(
        QUICK.replace(
            custom=[never], families=["paths", "never"], frozen=["paths"], confirmation_games=400
        )
    )
    assert run.verdict.startswith("No significant gain")


def test_any_sampler_and_single_weights():
    study = QUICK.replace(
        optimizer="optuna",
        families=["paths"],
        search="weights",
        sampler=optuna.samplers.RandomSampler(1),
    )
    assert "paths.missing2" in study_run(study).trials()


@pytest.mark.parametrize("optimizer", BY_MATCHES)
def test_a_run_cut_off_anywhere_resumes_identically(optimizer, monkeypatch):
    study = QUICK.replace(optimizer=optimizer)
    whole = study_run(study, "whole")
    record, played, play = (whole.path / "record.jsonl").read_bytes(), [], Workers.play
    monkeypatch.setattr(
        Workers,
        "play",
        lambda self, duels, bar: played.extend(map(len, duels)) or play(self, duels, bar),
    )
    for length in (len(record) // 3, len(record) * 4 // 5):
        folder = Path(f"cut{length}")
        folder.mkdir()
        (folder / "record.jsonl").write_bytes(record[:length])
        kept = Run(folder).games if b"\n" in record[:length] else 0
        played.clear()
        resumed = run_study(study, folder, 1, None, False)
        assert (resumed.weights, resumed.games) == (whole.weights, whole.games)
        assert sum(played) == whole.games - kept


def test_a_full_disk_loses_only_the_step_in_flight(ck, monkeypatch):
    Path("study.toml").write_text(QUICK.to_toml())
    calls = iter(range(7))

    def fsync(_):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        result = ck("tune", "study.toml", "--out", "run")
    assert (result.status, result.err) == (
        1,
        f"error: {Path('run', 'record.jsonl')}: No space left on device\n",
    )
    assert 0 < Run("run").games < QUICK.games
    assert study_run(QUICK).weights == study_run(QUICK, "whole").weights


def test_steps_that_no_longer_replay_lose_no_games(caplog):
    path = study_run(QUICK.replace(optimizer="spsa")).path / "record.jsonl"
    events = [json.loads(line) for line in path.read_text().splitlines()[:5]]
    events[3]["weights"][0] += 1
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    assert study_run(QUICK.replace(optimizer="spsa")).games == QUICK.games
    assert "do not replay" in caplog.text


def test_a_finished_run_takes_more_games():
    before = study_run(QUICK).history()
    run = study_run(QUICK.replace(games=2000))
    assert (run.games, run.budgets) == (2000, [1200, 2000])
    assert run.history().head(len(before)).equals(before)


@pytest.mark.parametrize("optimizer", ["regression", "cma"])
def test_a_few_more_games_do_not_undo_a_run(optimizer):
    study = QUICK.replace(optimizer=optimizer, games=4000)
    before = study_run(study).weights
    after = study_run(study.replace(games=4100)).weights
    assert after != before
    assert play_match(after, before, depth=2, pairs=500).elo > -25


def test_a_run_never_overwrites_anything_else():
    study_run(QUICK)
    for change, reason in (
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"games": 500}, "budget of 1,200"),
        ({"start": "untuned"}, "starting weights"),
    ):
        with pytest.raises(InputError, match=reason):
            study_run(QUICK.replace(**change))
    with writing(Path("run")), pytest.raises(InputError, match="another process"):
        study_run(QUICK)
    weights_for("untuned").save("weights.json")
    with pytest.raises(InputError, match="already has a weights"):
        study_run(QUICK, ".")


def test_a_feature_file_is_tuned_guarded_and_played_without_its_code():
    shutil.copy(FIXTURES / "edges.py", "edges.py")
    study = QUICK.replace(feature_files=["edges.py"])
    weights = study_run(study).weights
    assert weights["edges.pieces"] != 0
    Path("edges.py").write_text(Path("edges.py").read_text().replace("== 3", "== 2"))
    with pytest.raises(InputError, match="feature files changed"):
        study_run(study)
    Path("edges.py").unlink()
    assert study_run(Study.load("run/study.toml"), "again").weights == weights
    assert study_run(Study.load("run/study.toml")).weights == weights
    command = [CK_ENGINE, "--protocol", "connectk", "--player", "run@depth=2"]
    reply = subprocess.run(
        command, input=format_request(Position("6x5k4"), 60), capture_output=True, text=True
    )
    assert reply.stdout.startswith("ReturningTheMoveMade")


def test_an_error_in_a_feature_file_names_its_line(ck):
    Path("mine.py").write_text(
        "from ck_engine import family\n@family\ndef mine(view):\n    yield view.nothing\n"
    )
    Path("study.toml").write_text('feature_files = "mine.py"')
    assert "mine.py, line 4: AttributeError" in ck.refuses("tune", "study.toml")


def test_a_study_file_as_people_write_it():
    text = (
        '# mine\r\n\r\nGame = "7 x 6"\r\nOPTIMIZER = " CMA "\r\ngames = "40,000"\r\nfrozen = '
        '"Paths"\r\n[bounds]\r\ngap.missing1 = [0, 5]\r\n'
    )
    Path("mon étude.toml").write_bytes(text.encode("utf-8-sig"))
    assert Study.load("mon étude.toml") == Study(
        optimizer="cma", games=40_000, frozen=["paths"], bounds={"gap.missing1": (0, 5)}
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            'seed = 1\noptimiser = "cma"',
            "line 2: unknown key 'optimiser'; did you mean 'optimizer'?",
        ),
        ('optimizer = "cmaes"', "did you mean 'cma'"),
        ('game = "2x2"', "line 1: game: game 2x2k4: sides"),
        ("games = 5", "games: must be greater"),
        ("depth = 4\nnodes = 100", "only one"),
        ("self = 1", "unknown key"),
        ('families = ["gap"]\nfrozen = ["paths"]', "not among the families"),
        ("depth = ", "not valid TOML"),
        (
            'families = ["gaps"]',
            "study.toml, line 1: families: unknown family or feature 'gaps'; did you mean 'gap'",
        ),
        ('game = ["connect4", "2c2"]', "same rules"),
        ("[bounds]\ngap = [nan, 1]", "[low, high]"),
        ('families = ["paths"]\nfrozen = ["paths"]', "nothing to tune"),
        ('start = "missing.json"', "No such file"),
        ("seed = " + "[" * 5000, "nested"),
    ],
    ids=range(14),
)
def test_bad_study_files_are_refused_before_anything_is_written(ck, text, cause):
    Path("study.toml").write_text(text)
    assert cause in ck.refuses("tune", "study.toml")
    assert os.listdir() == ["study.toml"]


def test_format_1_files_still_open():
    """The fixtures were written by the first release. Never regenerate them."""
    shutil.copytree(FIXTURES / "run-format-1", "run")
    run, weights = Run("run"), Weights.load("run/weights.json")
    assert (run.games, run.is_finished, run.confirmation.games, run.weights) == (
        200,
        True,
        40,
        weights,
    )
    assert tune("run/study.toml", "run").weights == weights
    assert tune(Study.load("run/study.toml").replace(games=400), "run").games == 400


def test_a_run_of_every_family_goes_on_without_the_families_added_since():
    shutil.copytree(FIXTURES / "run-before-prospects", "run")
    study, before = Study.load("run/study.toml"), Run("run").weights
    assert "prospects" not in Run("run").study.families
    assert tune(study, "run").weights == before
    longer = tune(study.replace(games=300), "run")
    assert (longer.games, longer.weights != before) == (300, True)
    assert not [name for name in longer.weights.nonzero() if "prospects" in name]


def test_format_1_weights_still_score_the_same():
    from ck_engine import Searcher

    for game, moves, score in json.loads((FIXTURES / "scores-format-1.json").read_text()):
        weights = Weights.load(FIXTURES / f"weights-format-1-{game}.json")
        assert Searcher(game, weights).evaluate(Position(game, moves)) == pytest.approx(
            score, abs=0.05
        )
