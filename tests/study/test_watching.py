import optuna
import pytest

import tuning
from tuning import Study

STUDY = Study(optimizer="spsa", games=400, depth=1, confirmation_games=40)


def logged(run):
    backend = optuna.storages.journal.JournalFileBackend(str(run.path / "optuna.log"))
    storage = optuna.storages.JournalStorage(backend)
    return [trial.value for trial in optuna.load_study(study_name=None, storage=storage).trials]


@pytest.mark.slow
def test_a_callback_stops_a_run_that_resumes_as_if_it_had_not():
    def stop_at_the_third_checkpoint(run):
        curve = run.learning_curve()
        if run.games:
            assert logged(run) == pytest.approx(curve.elo.tolist())
        return len(curve) == 3

    stopped = tuning.tune(STUDY, "run", callback=stop_at_the_third_checkpoint)
    assert (len(logged(stopped)), stopped.is_finished) == (3, False)
    resumed, straight = tuning.tune(STUDY, "run"), tuning.tune(STUDY, "straight")
    assert resumed.weights == straight.weights != stopped.weights
    assert logged(resumed) == logged(straight)


@pytest.mark.parametrize(("last", "seeds"), [("cma-0", []), ("cma-1", [0])])
@pytest.mark.slow
def test_a_stopped_race_compares_the_seeds_that_all_finished(last, seeds):
    study = Study(games=100, depth=1, confirmation_games=0)
    result = tuning.race(
        study, ["spsa", "cma"], seeds=3, pairs=5, out="race", callback=lambda run: run.name == last
    )
    assert result.table.conditions["seeds"] == seeds
    assert [len(row["seeds"]) for row in result.table.records()] == 2 * [1] * len(seeds)
    assert result.runs["cma"][-1].name == last
    assert "Elo against" in str(result)


def test_only_true_stops_a_run():
    study = STUDY.replace(games=100, confirmation_games=0)
    assert tuning.tune(study, "run", callback=lambda run: 17).is_finished
