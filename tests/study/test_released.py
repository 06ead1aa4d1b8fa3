"""What earlier releases stored opens, scores the same and resumes. Never regenerate the files."""

import json
import os
import runpy
import shutil
from pathlib import Path

import pytest
from simulated import study_run

from ck_engine import InputError, Position, Searcher, Weights
from ck_engine.evaluation import states, to_document
from tuning import Run, Study, play_match, play_tournament

FIXTURES = Path(__file__).parents[1] / "fixtures"
GAMES = ["5x4k4", "5x4-2c2", "5x4k3-nogravity"]


@pytest.mark.parametrize("game", GAMES)
def test_a_custom_family_over_every_kind_of_state_scores_the_same(game):
    searcher = Searcher(game, Weights.load(FIXTURES / f"every-kind-{game}.json"))
    cases = json.loads((FIXTURES / "every-kind-scores.json").read_text())
    expected = {moves: score for name, moves, score in cases if name == game}
    assert len(expected) > 5
    assert {moves: searcher.evaluate(Position(game, moves)) for moves in expected} == expected


@pytest.mark.parametrize("game", GAMES)
def test_the_same_family_is_stored_the_same(game):
    path = FIXTURES / f"every-kind-{game}.json"
    # The family was written when phases counted from 0. This is the changelog's upgrade step.
    source = (FIXTURES / "every_kind.py").read_text().replace("board.phase", "(board.phase - 1)")
    Path("upgraded.py").write_text(source)
    probe = runpy.run_path("upgraded.py")["probe"]
    again = Weights(game, Weights.load(path).nonzero(), [probe])
    assert to_document(again) == json.loads(path.read_text()) | {"format": 2}


def test_storage_does_not_depend_on_the_order_or_number_of_kinds(monkeypatch):
    class Extra(states.squares.Squares):
        name = "extra"

    game = Position("5x4k4").game
    before = states.States(game)
    monkeypatch.setattr(states, "KINDS", (Extra, *reversed(states.KINDS)))
    after = states.States(game)
    assert after.offsets["prospects"] != before.offsets["prospects"]
    for kind in before.kinds:
        (section, numbers), (old_section, old_numbers) = after.stored(kind), before.stored(kind)
        assert (section, numbers.tolist()) == (old_section, old_numbers.tolist())
    assert after.stored("extra")[0] == "extra"


def test_a_finished_run_opens_whole():
    shutil.copytree(FIXTURES / "run-finished", "run")
    run = Run("run")
    assert (run.games, run.is_finished, run.confirmation.games) == (600, True, 40)
    assert run.weights == Weights.load(FIXTURES / "run-finished")
    assert study_run(Study.load("run/study.toml"), "run").weights == run.weights


@pytest.mark.parametrize("optimizer", ["auto", "spsa", "cma", "optuna"])
def test_a_stopped_run_keeps_its_games_and_resumes(optimizer):
    shutil.copytree(FIXTURES / f"run-stopped-{optimizer}", "run")
    before = Path("run/record.jsonl").read_text()
    assert 0 < Run("run").games < 600
    assert "unconfirmed" in play_match("run", "winpaths", pairs=2).a
    run = study_run(Study.load("run/study.toml"), "run")
    assert (run.is_finished, 550 < run.games <= 600) == (True, True)
    assert Path("run/record.jsonl").read_text().startswith(before)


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
    assert study_run(Study.load("run/study.toml"), "run").weights == weights
    assert study_run(Study.load("run/study.toml").replace(games=400), "run").games == 400


def test_a_run_of_every_family_goes_on_without_the_families_added_since():
    shutil.copytree(FIXTURES / "run-before-prospects", "run")
    study, before = Study.load("run/study.toml"), Run("run").weights
    assert "prospects" not in Run("run").study.families
    assert study_run(study, "run").weights == before
    longer = study_run(study.replace(games=300), "run")
    latest = longer.journal.values_of(longer.journal.stages[-1])
    assert (longer.games, latest != before) == (300, True)
    assert not [name for name in latest.nonzero() if "prospects" in name]


def test_format_1_weights_still_score_the_same():
    for game, moves, score in json.loads((FIXTURES / "scores-format-1.json").read_text()):
        weights = Weights.load(FIXTURES / f"weights-format-1-{game}.json")
        assert Searcher(game, weights).evaluate(Position(game, moves)) == pytest.approx(
            score, abs=0.05
        )


def copier(release):
    """Copies one of a release's folders to ./run, with the files of its project beside it."""

    def copy(name):
        shutil.copytree(FIXTURES / release / name, "run")
        for path in (FIXTURES / release).glob("*.py"):
            shutil.copy(path, ".")
        for path in Path("run").glob("*"):
            if path.name in ("study.toml", "parameters.json"):
                path.write_text(path.read_text().replace("/project", Path.cwd().as_posix()))

    return copy


format_2, format_3 = copier("format-2"), copier("format-3")


@pytest.mark.parametrize("name", ["weights", "custom", "tuples", "optuna", "extended", "loss"])
def test_a_finished_run_of_format_2_opens_whole_and_takes_more_games(name):
    format_2(name)
    run, saved, study = Run("run"), Weights.load("run/weights.json"), Study.load("run/study.toml")
    assert (run.weights, run.gain_confirmed) == (saved, saved.source["gain_confirmed"])
    assert str(run.confirmations["start"].stats) in saved.source["verdict"]
    assert (run.is_finished, len(run.learning_curve()) > 1) == (True, True)
    assert len(run.ablations()) == 4 * (name == "weights")
    assert study_run(study).weights == saved
    assert study_run(study.replace(games=run.games + 100)).games >= run.games + 98


@pytest.mark.parametrize(
    "name",
    ["weights", "custom", "tuples", "optuna", pytest.param("engine", marks=pytest.mark.slow)],
)
def test_a_stopped_run_of_format_2_keeps_its_games_and_resumes(name):
    format_2(f"{name}-stopped")
    before, study = Path("run/record.jsonl").read_text(), Study.load("run/study.toml")
    assert 0 < Run("run").games < study.games
    run = study_run(study)
    assert (run.is_finished, study.games - 50 < run.games <= study.games) == (True, True)
    assert Path("run/record.jsonl").read_text().startswith(before)


def test_an_engine_of_format_2_plays_and_must_not_change():
    format_2("engine")
    assert study_run(Study.load("run/study.toml")).parameters == {"pull": -1.0, "reach": 3}
    assert play_match("run", "random", pairs=1).forfeit_reasons == []
    Path("engine.py").write_text(Path("engine.py").read_text() + "\n")
    with pytest.raises(InputError, match="its engine changed"):
        study_run(Study.load("run/study.toml"))


def test_a_run_of_format_2_is_found_in_its_default_folder():
    format_2("engine")
    study, folder = Study.load("run/study.toml"), Path("runs", "5x4k4-auto-123abc")
    shutil.copytree("run", folder)
    assert study_run(study, None).name == folder.name
    assert list(Path("runs").iterdir()) == [folder]


@pytest.mark.parametrize(
    ("copy", "name", "file"),
    [(format_2, "engine-stopped", "engine.py"), (format_3, "optimizer", "mine.py")],
)
def test_an_old_run_with_nothing_to_replay_goes_by_the_dates_of_files(copy, name, file):
    copy(name)
    later = Path(file).stat().st_mtime + 60
    os.utime(file, (later, later))
    with pytest.raises(InputError, match="changed"):
        study_run(Study.load("run/study.toml"))


def test_an_old_verdict_against_a_start_that_was_cut_says_so():
    format_2("zeroed")
    assert "set its start's weights outside `families` to zero" in str(Run("run"))


def test_a_released_optuna_run_says_that_it_began_from_the_guesses():
    shutil.copytree(FIXTURES / "run-stopped-optuna", "run")
    assert "guesses" not in str(Run("run"))  # no trial has finished, so it still has its start
    record = Path("run/record.jsonl")
    record.write_text(record.read_text().replace('"stage"', '"ranges":{"gap":[0,2]},"stage"'))
    assert "`untuned` guesses" in str(Run("run"))


def test_a_released_run_with_an_idle_setting_still_resumes():
    shutil.copytree(FIXTURES / "run-stopped-spsa", "run")
    header, rest = Path("run/record.jsonl").read_text().split("\n", 1)
    header = json.loads(header)
    header["study"]["regularization"] = header["identity"]["regularization"] = 5.0
    Path("run/record.jsonl").write_text(f"{json.dumps(header)}\n{rest}\n\r\n")
    toml = Path("run/study.toml")
    toml.write_text(f"regularization = 5.0\n{toml.read_text()}")
    assert Run("run").study.settings == {}
    assert study_run(Study.load(toml)).is_finished


@pytest.mark.parametrize(
    ("name", "player"),
    [("match", "untuned"), ("match-engine", "connectk:python3 engine.py@option.pull=1")],
)
@pytest.mark.slow
def test_a_match_folder_of_format_1_goes_on(name, player):
    format_2(name)
    before = Path("run/games.txt").read_text()
    options = {"game": "5x4k4", "depth": 2, "pairs": 14, "out": "run"}
    with pytest.raises(InputError, match="player 2 was winpaths"):
        play_match(player, "untuned@depth=1", **options)
    assert play_match(player, "winpaths", **options).games == 28
    assert Path("run/games.txt").read_text().startswith(before)


def test_a_tournament_folder_of_format_1_opens_whole():
    format_2("tournament")
    before = Path("run/games.txt").read_text(), Path("run/pairs.jsonl").read_text()
    play_tournament(["untuned", "winpaths", "random"], "5x4k4", pairs=6, depth=2, out="run")
    assert (Path("run/games.txt").read_text(), Path("run/pairs.jsonl").read_text()) == before


OWN_CODE = [pytest.param(name, marks=pytest.mark.slow) for name in ("heuristic", "rival")]


@pytest.mark.parametrize(
    "name", ["auto", "stages", "minutes", "searcher", "optimizer", "bounds", "dropped", *OWN_CODE]
)
def test_a_finished_run_of_format_3_opens_whole_and_takes_more_games(name):
    format_3(name)
    run, study = Run("run"), Study.load("run/study.toml")
    saved, source = run.journal.storage.load(run.journal.result_path)
    assert (run.parameters or run.weights, run.is_finished) == (saved, True)
    assert source["verdict"] in str(run).splitlines()
    assert (run.candidate is not None) == Path("run/candidate.json").exists()
    assert (len(run.learning_curve()) > 1, len(run.ablations())) == (True, name == "auto")
    assert study_run(study).games == run.games
    longer = study_run(study.replace(games=study.games + 100))
    assert (longer.is_finished, longer.games) == (True, pytest.approx(run.games + 100, abs=4))


@pytest.mark.parametrize("name", ["auto", "stages", "searcher", "optimizer", *OWN_CODE])
def test_a_stopped_run_of_format_3_keeps_its_games_and_resumes(name):
    format_3(f"{name}-stopped")
    before, study = Path("run/record.jsonl").read_text(), Study.load("run/study.toml")
    assert (Run("run").games > 0, Run("run").is_finished) == (True, False)
    run = study_run(study)
    assert (run.is_finished, run.games) == (True, pytest.approx(study.games, abs=4))
    assert Path("run/record.jsonl").read_text().startswith(before)


def test_a_stopped_extension_of_format_3_gets_its_confirmed_result_back():
    format_3("extension-stopped")
    unchecked, study = Weights.load("run"), Study.load("run/study.toml")
    run = study_run(study.replace(games=200))
    assert (run.is_finished, run.games, run.confirmation.games) == (True, 200, 40)
    assert Weights.load("run") == run.weights != unchecked
    assert study_run(study).games == 400


def test_a_start_that_format_3_changed_is_restored():
    format_3("searcher")
    assert (Run("run").start.searcher["razoring"], "changed start" in str(Run("run"))) == (
        0.5,
        True,
    )
    run = study_run(Study.load("run/study.toml"))
    assert (run.start.searcher, run.weights.searcher, "changed start" in str(run)) == (
        {},
        {},
        False,
    )


def test_a_match_without_gravity_of_format_2_goes_on():
    format_3("match-nogravity")
    before = Path("run/games.txt").read_text()
    play_match("untuned", "winpaths", "9x7k5-nogravity", pairs=6, depth=2, out="run")
    assert Path("run/games.txt").read_text().startswith(before)


def test_a_runs_own_start_file_does_not_settle_the_doubt_about_its_start():
    format_3("searcher")
    record = Path("run/record.jsonl")
    record.write_text(record.read_text().replace('"study":{', '"study":{"start":"tuned",', 1))
    assert "changed start" in str(
        study_run(Study.load("run/study.toml").replace(start="run/start.json"))
    )


def test_a_stopped_extension_of_auto_in_format_3_can_be_left_and_taken_up():
    format_3("auto")
    with Path("run/record.jsonl").open("a") as record:
        print('{"event":"budget","budget":600}', file=record)
    study = Study.load("run/study.toml")
    assert [study_run(study.replace(games=games)).games for games in (300, 600)] == [300, 600]
