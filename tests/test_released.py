"""What commit cf6ade2 stored opens, scores the same and resumes. Never regenerate the files."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from ck_engine import Position, Searcher, Weights
from ck_engine.evaluation import states, to_document
from tuning import Run, Study, tune

FIXTURES = Path(__file__).with_name("fixtures")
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
    assert tune("run/study.toml", "run").weights == run.weights


def test_a_stopped_run_ends_as_the_release_would_have_ended_it():
    shutil.copytree(FIXTURES / "run-stopped-auto", "run")
    assert not Run("run").is_finished
    finished = tune("run/study.toml", "run").weights
    assert finished.nonzero() == pytest.approx(Weights.load(FIXTURES / "run-finished").nonzero())


@pytest.mark.parametrize("optimizer", ["spsa", "cma", "optuna"])
def test_a_stopped_run_keeps_its_games_and_resumes(optimizer):
    shutil.copytree(FIXTURES / f"run-stopped-{optimizer}", "run")
    before = Path("run/record.jsonl").read_text()
    assert 0 < Run("run").games < 600
    run = tune(Study.load("run/study.toml"), "run")
    assert (run.is_finished, run.games) == (True, 600)
    assert Path("run/record.jsonl").read_text().startswith(before)
