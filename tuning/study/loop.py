"""The one study loop: each stage is tuned and then checked, and the result is confirmed."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from ck_engine import InputError
from tuning.arena.arena import Arena
from tuning.journal import migrate
from tuning.journal.events import FORMAT, Event, Restarted, Tuned
from tuning.journal.run import RunJournal, StageState
from tuning.optimizers import only_for, optimizer_module
from tuning.players.sameness import newer
from tuning.study import folder, own_optimizer
from tuning.study.confirm import Examiner
from tuning.study.minutes import Timer
from tuning.study.optuna_log import OptunaLog
from tuning.study.plan import Plan
from tuning.study.resuming import Diverged, RecordedBudget
from tuning.study.schedule import schedule
from tuning.study.trial import try_players, without_idle
from tuning.study.watching import Halted

Watch = Callable[[RunJournal, Event], None]

_RESULT_SECONDS = 10.0  # between writes of the values so far
_FEWEST_GAMES = 12  # that an optimizer can work with

log = logging.getLogger(__name__)


def run_plan(
    plan: Plan, out: Path | None, arena: Arena, confirm: bool = True, watch: Watch | None = None
) -> RunJournal:
    """Without `confirm`, the run is left unfinished after its last check.

    `watch` is called with each step, checkpoint and check. It may raise `Halted`.
    """
    # One BLAS thread: sums then never depend on the machine's cores, which the games need anyway.
    with threadpool_limits(1):
        with arena.progress("Preparing") as bar:
            with bar.kept_alive():
                journal = folder.opened(plan, out)
            timer = Timer(plan, arena, journal)
            planned = schedule(plan, journal, timer)
            if plan.conditions.data and planned.stages != journal.plan.stages:
                bar.wait_for(plan.conditions.data)  # so that bad data changes nothing
            examiner = bar.wait_for(lambda: Examiner(plan, planned, arena, journal))
        _check_optimizer(plan, arena, journal, examiner, timer)
        with suppress(Halted), _writing(plan, journal):
            folder.write_plan(plan, journal, planned)
            record = _Recorder(plan, journal, watch)
            if journal.current:
                try_players(plan, arena, journal)
                plan = without_idle(plan, journal)
            with arena.progress("Tuning", planned.games):
                arena.skip(journal.games)
                while state := journal.current:
                    if state.tuned:
                        record(examiner.check(state))
                    else:
                        budget = RecordedBudget(plan, arena, journal, record, examiner, timer)
                        record(_tune(plan, journal, state, budget))
            if confirm:
                examiner.confirm()
    return journal


def _check_optimizer(
    plan: Plan, arena: Arena, journal: RunJournal, examiner: Examiner, timer: Timer
) -> None:
    """A user's optimizer may be edited, if the recorded games still lead it to the same result."""
    results = [state.tuned for state in journal.stages if state.tuned and state.tuned.optimizer]
    if not (plan.function and results) or results[-1].optimizer == plan.function_identity:
        return
    if journal.header.format < FORMAT:  # whose steps do not replay
        is_same = not newer(plan.function.files, migrate.dated(journal.path)["dated"])
    else:
        plan, rewound, is_same = without_idle(plan, journal), journal.rewound(), False
        budget = RecordedBudget(plan, arena, rewound, lambda _: None, examiner, timer)
        with suppress(Diverged):
            again = _tune(plan, rewound, rewound.stages[0], budget)
            is_same = isinstance(again, Tuned) and again.weights == results[0].weights
    if not is_same:
        raise journal.differs("its optimizer's code changed")


def _tune(plan: Plan, journal: RunJournal, state: StageState, budget: RecordedBudget) -> Event:
    """Run a stage's optimizer, which first replays the stage's recorded steps."""
    name = state.stage.optimizer
    if budget.size < _FEWEST_GAMES:
        return Tuned(None)
    if not budget.can_replay:
        return _restart()
    try:
        if plan.function:
            own_optimizer.optimize(budget, plan.optimizer_settings, plan.function)
        else:
            module = optimizer_module(name)
            settings = state.stage.settings | only_for(name, plan.optimizer_settings)
            module.optimize(budget, module.SETTINGS(**settings))
        return Tuned(budget.finish(), plan.function_identity)
    except (InputError, KeyboardInterrupt) as error:
        # A built-in optimizer's step is recorded only with what it has made of the games.
        if plan.function:
            budget.end_step()
        if not isinstance(error, Diverged) or plan.function:
            raise
    return _restart()


def _restart() -> Restarted:
    log.warning(
        "The recorded steps do not replay, as on another release or machine or after calls from "
        "several threads, so tuning goes on from the last recorded values."
    )
    return Restarted()


class _Recorder:
    """Adds events to the journal, and keeps the files that derive from it up to date."""

    def __init__(self, plan: Plan, journal: RunJournal, watch: Watch | None) -> None:
        self._plan, self._journal, self._written = plan, journal, time.monotonic()
        self._optuna_log, self._watch = OptunaLog(journal), watch

    def __call__(self, event: Event) -> None:
        self._journal.append(event)
        self._optuna_log.update(event)
        if time.monotonic() - self._written >= _RESULT_SECONDS:
            folder.write_values(self._plan, self._journal)
            self._written = time.monotonic()
        if self._watch:
            self._watch(self._journal, event)


@contextmanager
def _writing(plan: Plan, journal: RunJournal) -> Iterator[None]:
    """Hold the run's folder, and leave the values so far in it whatever happens."""
    is_new, undo = journal.is_empty, partial(folder.remove, journal, folder.missing(journal))
    try:
        with journal.locked():
            folder.begin(plan, journal)
            try:
                yield
            except (KeyboardInterrupt, InputError):
                folder.write_values(plan, journal)
                raise
            folder.write_values(plan, journal)
    except InputError:
        if is_new and not (journal.is_empty or journal.games):
            undo()
        raise
    except KeyboardInterrupt:
        games = f"{journal.games:,}"
        log.warning("Stopped after %s games. The same command resumes %s.", games, journal.folder)
        raise
