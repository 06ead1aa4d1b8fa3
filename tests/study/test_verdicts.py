"""A study claims no more than it measured, and never hands over something worse than its start."""

import json
from pathlib import Path

import pytest
from simulated import Rated, SimulatedArena, kite_study, simulate, study_run

from ck_engine import Limit, Weights, weights_for
from tuning import Run, Study, play_match

QUICK = Study(game="6x5k4", depth=1, games=100, confirmation_games=40)


@pytest.mark.parametrize("optimizer", ["spsa", "cma", "optuna", "auto"])
def test_after_a_loss_the_result_is_the_start_and_the_candidate_is_kept_apart(optimizer):
    def engine(values):
        return Rated("trap", Limit(), 0.0 if values["span"] == 7 else 60 * values["span"] - 1000)

    arena = SimulatedArena()
    run = study_run(kite_study(optimizer=optimizer, games=400, engine=engine), arena=arena)
    assert run.parameters == run.start != run.candidate
    assert json.loads(Path("run/parameters.json").read_text())["parameters"] == run.start
    assert json.loads(Path("run/candidate.json").read_text())["parameters"] == run.candidate
    assert run.verdict.startswith("Unchanged")
    assert ("Try more games" in str(run), "Try" in run.verdict) == (True, False)  # entries quote it
    assert ("Starting values: " in str(run), "Tuned values" in str(run)) == (True, False)
    assert (run.confirmations, run.gain_confirmed, arena.games("tuned values")) == ({}, False, 0)


@pytest.mark.slow
def test_a_regression_that_is_worse_than_its_start_is_not_the_result(ck):
    Path("study.toml").write_text('start = "tuned"\noptimizer = "regression"\ngames = 200')
    found = ck.json("tune", "study.toml", "--out", "run")
    assert (found["confirmation"], found["verdict"][:9]) == (None, "Unchanged")
    assert Weights.load("run") == weights_for("tuned") != Weights.load("run/candidate.json")


def test_more_games_that_do_worse_leave_the_earlier_result():
    earlier = simulate(kite_study(optimizer="spsa", games=400))
    kept, arena = earlier.player().elo, SimulatedArena()
    arena.elo_of = lambda player: 0 if player.elo == kept else -200
    run = study_run(kite_study(optimizer="spsa", games=800), arena=arena)
    assert (run.parameters, run.games) == (earlier.parameters, 800)
    assert (run.confirmation, arena.games("tuned values")) == (earlier.confirmation, 0)


def test_a_given_start_keeps_its_other_families_and_is_what_the_verdict_is_against():
    start = weights_for("tuned")
    run = study_run(QUICK.replace(game="7x6k4", start="tuned", families=["gap"], optimizer="spsa"))
    tuned = run.journal.tuned
    assert tuned != start == run.start
    assert tuned.without("gap") == start.without("gap")


@pytest.mark.slow
def test_the_verdict_is_against_the_start_as_given():
    run = study_run(QUICK.replace(bounds={"paths.missing1": (100, 200)}))
    assert run.journal.origin != run.start == weights_for("winpaths", "6x5k4")
    against_winpaths = play_match(run, "winpaths", pairs=20, depth=1)
    assert f"{against_winpaths.stats} against the starting weights" in run.verdict
    again = study_run(Study.load("run/study.toml"), "again")
    assert (again.weights, again.verdict) == (run.weights, run.verdict)


def test_families_that_cannot_beat_the_start_leave_it_as_the_result():
    run = study_run(QUICK.replace(families=["blocking"], confirmation_games=1000))
    assert (run.weights, run.candidate.families) == (run.start, ["blocking"])


def test_a_gain_from_the_bounds_alone_is_not_credited_to_tuning():
    settings = {"families": ["paths.missing1"], "bounds": {"paths.missing1": (100, 100.001)}}
    run = study_run(QUICK.replace(**settings))
    assert "Tuning gained nothing: the result is just the start within" in run.verdict


@pytest.mark.slow
def test_an_empty_start_is_called_that():
    run = study_run(QUICK.replace(start="minimax", games=1000, confirmation_games=200))
    assert "the starting weights, which are empty" in run.verdict


@pytest.mark.parametrize(("change", "is_gain"), [(150, True), (-250, False)])
def test_a_loss_against_an_opponent_cancels_a_gain_against_the_start(change, is_gain):
    class RockPaperScissors(SimulatedArena):
        def _simulate(self, batch):
            is_final = (batch.a.name, batch.b.name) == ("tuned values", "minimax")
            is_start = batch.a.name == "the starting values"
            if batch.openings.description.startswith("held-out") and (is_final or is_start):
                self.elo_of = lambda player: change * (player.name == "tuned values")
            return super()._simulate(batch)

    study = kite_study(opponents=["self", "minimax"], confirmation_games=2000)
    run = study_run(study, arena=RockPaperScissors())
    made = float(run.verdict.partition("tuning made ")[2].split()[0])
    assert (made == pytest.approx(change, abs=50), run.gain_confirmed) == (True, is_gain)
    assert run.confirmation.estimate.low > 0


def test_the_checks_of_auto_are_played_against_the_opponents():
    arena = SimulatedArena()
    study_run(kite_study(games=400, opponents=["minimax"], confirmation_games=0), arena=arena)
    checks = [batch for batch in arena.batches if batch.openings.description[:9] == "selection"]
    assert {batch.b.name for batch in checks} == {"minimax"}
    assert checks[0].a.elo > checks[1].a.elo  # the result, and then the start
    assert checks[0].openings.moves.tolist() == checks[1].openings.moves.tolist()


def test_no_decision_reads_a_held_out_opening():
    arena = SimulatedArena()
    study_run(kite_study(games=400), arena=arena)
    for batch in arena.batches:
        assert batch.openings.description.startswith("held-out") == (batch.a.name == "tuned values")


def test_no_match_is_played_stored_or_printed_twice():
    run = study_run(QUICK.replace(games=400, confirmation_games=60))
    assert list(Run("run").confirmations) == ["start", "deeper", "new opponent"]
    assert run.confirmation.b == "winpaths (depth 1)"
    assert str(run).count(str(run.confirmation.stats)) == 1
    assert "against winpaths, both at depth 3" in str(run)


def test_coin_flips_are_seldom_called_a_gain():
    """experiments/optimizers.py measures how seldom."""
    study = kite_study(optimizer="spsa", games=100, confirmation_games=100)
    runs = [simulate(study.replace(seed=seed), None, elo_of=lambda _: 0) for seed in range(12)]
    assert len({run.confirmation.elo for run in runs if run.confirmations}) > 2
    assert sum(run.gain_confirmed for run in runs) <= 1
