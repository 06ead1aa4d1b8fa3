"""Studies in stages, and studies that choose their stages to fill some minutes."""

import itertools
import shlex
from pathlib import Path

import numpy as np
import pytest
from simulated import study_run

from ck_engine import InputError, weights_for
from ck_engine.text import command_line
from tuning import Run, Study, race
from tuning.arena.arena import Arena
from tuning.journal.run import RunJournal
from tuning.study import minutes
from tuning.study.prepare import prepare

STAGES = [{"optimizer": "regression", "games": 200, "depth": 2}, {"optimizer": "td", "games": 2048}]
SMALL = Study(game="5x4k4", depth=1, confirmation_games=40)
STAGED = SMALL.replace(stages=STAGES, families=["paths", "tuples"])


@pytest.fixture
def clock(monkeypatch):
    """Every look at the clock takes a second, and every game a millisecond."""

    class Clock:
        monotonic = itertools.count(0.0).__next__

    monkeypatch.setattr(minutes, "time", Clock)
    monkeypatch.setattr("tuning.study.prepare.time", Clock)
    monkeypatch.setattr(minutes.Timer, "_cost", lambda *_: 0.001)
    return Clock


@pytest.mark.slow
def test_stages_run_in_turn_and_only_new_ones_may_follow():
    run = study_run(STAGED)
    assert list(dict.fromkeys(run.history().stage)) == ["regression", "td"]
    assert "200 games of regression at depth 2" in str(run)
    assert (run.games, sum(bool(state.check) for state in run.journal.stages)) == (2248, 2)
    assert study_run(STAGED.replace(stages=[*STAGES, STAGES[1]])).games == 4296
    with pytest.raises(InputError, match="its stages changed"):
        study_run(STAGED.replace(stages=STAGES[::-1]))


@pytest.mark.slow
def test_minutes_fill_their_time_and_leave_a_study_that_repeats_and_extends(clock):
    run = study_run(SMALL.replace(minutes=0.2))
    assert 8 <= clock.monotonic() <= 12
    assert [stage["optimizer"] for stage in run.study.stages] == ["regression", "td"]
    assert run.start.for_game("5x4k4") == weights_for("champion", "5x4k4")
    assert f"{run.study.stages[1]['games']:,} games of td" in str(run)
    assert run.weights.source["optimizer"] == "regression + td"
    again = study_run(Study.load("run/study.toml"), "again")
    assert np.array_equal(again.journal.tuned.array, run.journal.tuned.array)
    assert again.verdict == run.verdict
    assert study_run(SMALL.replace(minutes=0.2)).games == run.games
    longer = study_run(Study.load("run/study.toml").replace(minutes=0.3))
    assert (longer.study.stages[:2], len(longer.study.stages)) == (run.study.stages, 3)


@pytest.mark.slow
def test_minutes_give_larger_shapes_only_to_a_start_that_has_learned_its_own():
    def shapes(**settings):
        return prepare(Study(minutes=1, **settings)).tunable.origin.tuples

    assert shapes(game="5x5k4") == ("4x2", "stairs4", "3x3")
    learned = weights_for("winpaths", "5x4k4").with_tuples(["2x2"])
    learned = learned.replace({learned.names[-1]: 1})
    assert shapes(start=learned) == ("2x2", "3x3", "4x3")  # 2x6 does not fit
    assert shapes(game="gomoku") == weights_for("champion", "gomoku").tuples


def test_a_run_of_minutes_keeps_its_shapes(clock, monkeypatch):
    study = SMALL.replace(minutes=0.1)
    shapes = study_run(study).journal.origin.tuples
    monkeypatch.setattr("tuning.study.prepare.shapes_for", lambda _: ("2x2",))
    assert prepare(study, Path("run")).tunable.origin.tuples == shapes


def test_a_stopped_run_of_minutes_follows_its_counts(clock, monkeypatch):
    pace, calls = minutes.Timer.pace, itertools.count()

    def pace_or_stop(*arguments):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return pace(*arguments)

    monkeypatch.setattr(minutes.Timer, "pace", pace_or_stop)
    with pytest.raises(KeyboardInterrupt):
        study_run(SMALL.replace(minutes=0.2))
    planned, whole = Run("run").study.games, study_run(Study.load("run/study.toml"), "whole")
    resumed = study_run(SMALL.replace(minutes=0.2))
    assert (resumed.games, resumed.weights) == (planned, whole.weights)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('minutes = 1\noptimizer = "spsa"', "minutes: cannot be combined with optimizer"),
        ('minutes = 1\ngame = ["7x6", "6x5"]', "several games"),
        ("minutes = 3\ngames = 500", "minutes: cannot be combined with games"),
        ('games = 500\nstages = [{ optimizer = "td", games = 100 }]', "combined with games"),
        ("minutes = nan", "minutes: must be"),
        ('stages = [{ optimizer = "td" }]', "each needs its games"),
        ('stages = [{ optimizer = "td", games = 100, seed = 2 }]', "belongs to the whole study"),
        ('stages = [{ optimizer = "td", games = 100, step = 2 }]', "td has no such setting"),
    ],
)
def test_bad_stages_and_minutes(ck, text, cause):
    Path("study.toml").write_text(text)
    assert cause in ck.refuses("tune", "study.toml")


@pytest.mark.slow
def test_flags_give_the_start_and_families_and_the_end_gives_the_next_command(ck):
    flags = [
        "--start",
        "untuned",
        "--family",
        "gap",
        "--games",
        "100",
        "--depth",
        "1",
        "--game",
        "5x4k4",
        "--out",
        "run",
    ]
    found = ck.json("tune", *flags)
    assert (Run("run").start, Run("run").study.families) == (
        weights_for("untuned", "5x4k4"),
        ("gap",),
    )
    assert ck(*shlex.split(found["next"])[1:]).status == 0
    assert ("export" in found["next"]) == found["gain_confirmed"]


def test_minutes_that_cannot_do_are_refused_with_those_that_would(clock, monkeypatch):
    monkeypatch.setattr(minutes.Timer, "_cost", lambda *_: 0.02)
    monkeypatch.setattr(clock, "monotonic", lambda: 0.0)
    with pytest.raises(InputError, match="needs at least") as refusal:
        study_run(SMALL.replace(minutes=0.2))
    least = float(str(refusal.value).split()[6])
    assert not Path("run").exists()
    journal = RunJournal(Path("run"))
    with Arena(progress=False) as arena:
        timer = minutes.Timer(prepare(SMALL.replace(minutes=least)), arena, journal)
        assert timer.filled(journal.plan).stages[-1].optimizer == "td"


def test_another_budget_lengthens_or_shortens_the_stages():
    assert STAGED.replace(games=3248).stages == (*STAGED.stages, {"optimizer": "td", "games": 1000})
    assert [stage["games"] for stage in STAGED.replace(games=1124).stages] == [100, 1024]
    assert STAGED.replace(games=500, optimizer="td").stages == ()


def test_a_race_of_stages_says_what_it_ran():
    study = SMALL.replace(stages=[{"optimizer": "spsa", "games": 400}], confirmation_games=0)
    for optimizers, rows in ((None, ["spsa"]), (["cma"], ["cma"])):
        result = race(study, optimizers, seeds=1, pairs=5)
        assert (list(result.table.optimizer), result.runs[rows[0]][0].games) == (rows, 400)
        assert "a budget of 400 tuning games" in result.table.title


def test_the_next_command_after_a_gain_without_quiescence_works(ck):
    study = SMALL.replace(start="minimax", games=400, confirmation_games=400, nodes=60)
    Path("study.toml").write_text(study.replace(searcher={"quiescence": False}).to_toml())
    words = shlex.split(ck.json("tune", "study.toml")["next"])[1:]
    assert (words[0], ck(*words, "--check", 0).status) == ("export", 0)


def test_a_command_is_quoted_for_the_system():
    words = ["ck", "export", r"my runs\a&b", r"runs\plain"]
    assert command_line(words, windows=True) == r'ck export "my runs\a&b" runs\plain'
    assert shlex.split(command_line(words, windows=False)) == words
