"""Optuna's own log, derived from a run's journal, so that optuna-dashboard opens any run."""

import tempfile
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, create_trial

from ck_engine.errors import writing
from tuning.journal import Entry
from tuning.optimizers.optuna_trials import searched_trials
from tuning.run_journal import RunJournal
from tuning.study.folder import OPTUNA_LOG_NAME
from tuning.study.run import Run

# The dashboard draws an axis for every parameter, so only the largest weights go in.
_SHOWN_WEIGHTS = 30


class OptunaLog:
    """Optuna's trials go in as they finish. Other runs show their checkpoints, at the end."""

    def __init__(self, journal: RunJournal) -> None:
        self._journal, self._path = journal, journal.folder / OPTUNA_LOG_NAME
        self._live: optuna.Study | None = None

    def add(self, step: Entry) -> None:
        if self._live:
            with writing(self._path):
                self._live.add_trials(searched_trials([step]))
        elif "trials" in step:
            self.complete()
            self._live = optuna.load_study(study_name=None, storage=_storage(self._path))

    def complete(self) -> None:
        """Write it afresh, since a kill may have torn its last line."""
        if self._live:
            return
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        run, searched = Run.of(self._journal), searched_trials(self._journal.of_kind("step"))
        with (
            writing(self._path),
            tempfile.TemporaryDirectory(prefix=".journal", dir=run.path) as scratch,
        ):
            draft = Path(scratch, OPTUNA_LOG_NAME)
            study = optuna.create_study(
                storage=_storage(draft), study_name=run.name, direction="maximize"
            )
            meaning = "points per game" if searched else f"Elo over {run.baseline} at a checkpoint"
            study.set_user_attr("value", meaning)
            study.add_trials(searched or _checkpoint_trials(run))
            draft.replace(self._path)


class _NoLock:
    """The run's own lock is held. Optuna's would outlive a kill, and stall the next start."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def _storage(path: Path) -> JournalStorage:
    return JournalStorage(JournalFileBackend(str(path), _NoLock()))  # type: ignore[arg-type]


def _checkpoint_trials(run: Run) -> list[FrozenTrial]:
    curve, history = run.learning_curve(), run.weight_history().astype(float)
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
