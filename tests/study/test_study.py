import os
import shutil
import subprocess
from pathlib import Path

import optuna
import pytest
from simulated import study_run
from support import CK_ENGINE

from ck_engine import InputError, Position, family
from ck_engine.protocols.connectk import format_request
from tuning import Study
from tuning.optimizers import OPTIMIZERS
from tuning.study.settings import optimizer_keys

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = Study(game="6x5k4", depth=2, games=1200, confirmation_games=0)
# test_td.py covers the one that plays its own kind of games.
BY_MATCHES = [name for name in OPTIMIZERS if name != "td"]


@pytest.mark.slow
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
@pytest.mark.slow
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
    weights = study_run(study).journal.tuned
    assert (weights.families, weights["paths.missing3"]) == (["paths", "gap"], 1)
    assert all(0 <= value <= 0.5 for name, value in weights.items() if name.startswith("gap."))


@pytest.mark.parametrize("optimizer", BY_MATCHES)
@pytest.mark.parametrize("games", [333])
@pytest.mark.slow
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
    games = {match.game for match in run.confirmations.values()}
    assert games == (set() if run.journal.is_unchanged else {"5x4k3", "6x6k5"})


def test_weights_that_cannot_matter_report_no_gain():
    @family
    def never(view):
        yield view.lines.feature("complete", view.lines.missing == 0)

    run = study_run(
        QUICK.replace(
            custom=[never], families=["paths", "never"], frozen=["paths"], confirmation_games=400
        )
    )
    assert run.verdict.startswith("Unchanged")


@pytest.mark.slow
def test_any_sampler_and_single_weights():
    study = QUICK.replace(
        optimizer="optuna",
        families=["paths"],
        search="weights",
        sampler=optuna.samplers.RandomSampler(1),
    )
    assert study_run(study).trials()["direction.1"].nunique() > 100


@pytest.mark.slow
def test_a_feature_file_is_tuned_guarded_and_played_without_its_code():
    shutil.copy(FIXTURES / "edges.py", "edges.py")
    study = QUICK.replace(feature_files=["edges.py"])
    weights = study_run(study).weights
    assert weights["edges.pieces"] != 0
    Path("edges.py").write_text(Path("edges.py").read_text().replace("== 3", "== 2"))
    with pytest.raises(InputError, match="custom families changed"):
        study_run(study)
    Path("edges.py").unlink()
    assert study_run(Study.load("run/study.toml"), "again").weights == weights
    assert study_run(Study.load("run/study.toml")).weights == weights
    command = [CK_ENGINE, "--protocol", "connectk", "--player", "run@depth=2"]
    reply = subprocess.run(
        command, input=format_request(Position("6x5k4"), 60), capture_output=True, text=True
    )
    assert reply.stdout.splitlines()[-1].startswith("ReturningTheMoveMade")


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


def test_an_optimizers_setting_may_have_a_thousands_separator():
    keys = optimizer_keys("cma@population=1,000, step=0.5")
    assert Study(**keys).settings == {"population": 1000, "step": 0.5}
