"""Optuna's own log, derived from a run's journal, so that optuna-dashboard opens any run."""

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, create_trial

from ck_engine.errors import writing
from tuning.optimizers.optuna_trials import searched_trials
from tuning.run_journal import RunJournal
from tuning.study.folder import OPTUNA_LOG_NAME
from tuning.study.run import Run
from tuning.study.verdict import CHECKPOINT

# The dashboard draws an axis for every parameter, so only the largest weights go in.
_SHOWN_WEIGHTS = 30


class OptunaLog:
    """Optuna's trials, or else the run's checkpoints, go in as they finish.

    An open dashboard reads on from where it stopped, so the log only grows while a run goes on.
    """

    def __init__(self, journal: RunJournal) -> None:
        self._journal, self._path = journal, journal.folder / OPTUNA_LOG_NAME
        self._study: optuna.Study | None = None
        self._has_trials = False
        self._read = self._checkpoints = 0  # of the journal's entries, and of those in the log

    def update(self) -> None:
        if not self._journal.last("step", "tuned"):  # what the log will hold is not known yet
            return
        news, self._read = self._journal.entries[self._read :], len(self._journal.entries)
        trials = searched_trials(entry for entry in news if entry["event"] == "step")
        with writing(self._path):
            if self._study is None or (trials and not self._has_trials):
                self._has_trials = bool(trials)
                self._study = self._begin()
            if not self._has_trials and any(entry.get("purpose") == CHECKPOINT for entry in news):
                trials = _checkpoint_trials(Run.of(self._journal), self._checkpoints)
                self._checkpoints += len(trials)
            self._study.add_trials(trials)

    def _begin(self) -> optuna.Study:
        """Afresh, since a kill may have torn the last line."""
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        run = Run.of(self._journal)
        self._path.unlink(missing_ok=True)
        backend = JournalFileBackend(str(self._path), _NoLock())  # type: ignore[arg-type]
        study = optuna.create_study(
            storage=JournalStorage(backend), study_name=run.name, direction="maximize"
        )
        at_checkpoints = f"Elo over {run.baseline} at a checkpoint"
        study.set_user_attr("value", "points per game" if self._has_trials else at_checkpoints)
        return study


class _NoLock:
    """The run's own lock is held. Optuna's would outlive a kill, and stall the next start."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def _checkpoint_trials(run: Run, skipped: int) -> list[FrozenTrial]:
    curve, history = run.learning_curve()[skipped:], run.weight_history().astype(float)
    trials = []
    for games, elo in zip(curve.tuning_games.tolist(), curve.elo.tolist(), strict=True):
        so_far = history.loc[:games]
        shown = so_far[so_far.abs().max().nlargest(_SHOWN_WEIGHTS).index]
        ranges: dict[str, BaseDistribution] = {
            name: FloatDistribution(column.min(), column.max()) for name, column in shown.items()
        }
        values = shown.iloc[-1].to_dict()
        trials.append(
            create_trial(
                value=elo, params=values, distributions=ranges, user_attrs={"games": games}
            )
        )
    return trials
