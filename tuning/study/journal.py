"""An Optuna journal derived from a run's record, so that optuna-dashboard opens any run."""

import tempfile
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState, create_trial

from tuning.study.record import Record
from tuning.study.run import Run

JOURNAL_NAME = "optuna.log"
# The dashboard draws an axis for every parameter, so only the largest weights go in.
_SHOWN_WEIGHTS = 30


def write_journal(run: Run, record: Record) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with tempfile.TemporaryDirectory(prefix=".journal", dir=run.path) as scratch:
        draft = str(Path(scratch, JOURNAL_NAME))
        storage = JournalStorage(JournalFileBackend(draft, JournalFileOpenLock(draft)))
        study = optuna.create_study(storage=storage, study_name=run.name, direction="maximize")
        searched = searched_trials(record)
        study.set_user_attr(
            "value", "points per game" if searched else "Elo over winpaths at a checkpoint"
        )
        study.add_trials(searched or _checkpoint_trials(run))
        Path(draft).replace(run.path / JOURNAL_NAME)


def searched_trials(record: Record) -> list[FrozenTrial]:
    """The trials of the `optuna` optimizer."""
    return [
        create_trial(
            state=TrialState[trial["state"]],
            value=trial["score"],
            params=trial["params"],
            distributions={name: FloatDistribution(*pair) for name, pair in step["ranges"].items()},
            user_attrs={"games": trial["games"]},
        )
        for step in record.of_kind("step")
        for trial in step.get("trials", ())
    ]


def _checkpoint_trials(run: Run) -> list[FrozenTrial]:
    curve, history = run.learning_curve(), run.weight_history()
    shown = history[history.abs().max().nlargest(_SHOWN_WEIGHTS).index]
    ranges: dict[str, BaseDistribution] = {
        name: FloatDistribution(column.min(), column.max()) for name, column in shown.items()
    }
    return [
        create_trial(
            value=elo,
            params=shown.loc[games].to_dict(),
            distributions=ranges,
            user_attrs={"games": games},
        )
        for games, elo in zip(curve.tuning_games.tolist(), curve.elo.tolist(), strict=True)
    ]
