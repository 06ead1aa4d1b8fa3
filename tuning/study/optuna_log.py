"""Optuna's own log, derived from a run's journal, so that optuna-dashboard opens any run."""

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, create_trial

from ck_engine.errors import writing
from tuning.journal.events import Event, Step
from tuning.journal.run import RunJournal
from tuning.optimizers.optuna_trials import searched_trials
from tuning.study.folder import OPTUNA_LOG_NAME
from tuning.study.run import Run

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
        self._steps = self._checkpoints = 0  # how many of each have been read

    def update(self, event: Event) -> None:
        if self._study and isinstance(event, Step) and not event.trials:
            return
        steps, checkpoints = self._journal.steps, len(self._journal.checkpoints)
        if not steps:  # what the log will hold is not known yet
            return
        trials, self._steps = searched_trials(steps[self._steps :]), len(steps)
        with writing(self._path):
            if self._study is None or (trials and not self._has_trials):
                self._has_trials = bool(trials)
                self._study = self._begin()
            if not self._has_trials and checkpoints > self._checkpoints:
                trials = _checkpoint_trials(Run.of(self._journal), self._checkpoints)
                self._checkpoints = checkpoints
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
