"""The one study loop: the optimizer spends the budget, and its result is checked and confirmed."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from threadpoolctl import threadpool_limits

from ck_engine import InputError, Limit
from tuning.arena.arena import Arena
from tuning.optimizers import optimizer_with
from tuning.optimizers.space import Space
from tuning.run_journal import RunJournal, exact
from tuning.study import folder
from tuning.study.confirm import Confirmation
from tuning.study.optuna_log import OptunaLog
from tuning.study.plan import Plan
from tuning.study.resuming import Diverged, Resuming
from tuning.study.schedule import Schedule
from tuning.study.trial import check_players, try_players
from tuning.study.watching import Halted

Watch = Callable[[RunJournal], None]

_RESULT_SECONDS = 10.0  # between writes of the result so far
_FEWEST_GAMES = 50  # that are worth a new optimizer

log = logging.getLogger(__name__)


def run_plan(
    plan: Plan, out: Path | None, arena: Arena, confirm: bool = True, watch: Watch | None = None
) -> RunJournal:
    """Without `confirm`, the run is left unchecked and unfinished after its last tuning game.

    `watch` is called after each step and checkpoint, and when tuning ends. It may raise `Halted`.
    """
    # One BLAS thread: sums then never depend on the machine's cores, which the games need anyway.
    with threadpool_limits(1):
        with arena.progress("Preparing") as bar:
            journal = bar.wait_for(lambda: folder.opened(plan, out))
            bar.wait_for(lambda: check_players(plan, journal))
            schedule = Schedule(plan, arena, journal)
            plan = schedule.plan
            confirmation = bar.wait_for(lambda: Confirmation(plan, arena, journal))
        with suppress(Halted), _writing(plan, journal, watch) as files:
            schedule.store()
            spend = partial(_spend, arena, journal, files, confirmation)
            if _next_budget(plan, journal):
                try_players(plan, arena, journal)
            with arena.progress("Tuning", plan.budget):
                arena.skip(journal.games)
                for number in range(len(journal.of_kind("tuned")), len(plan.stages)):
                    confirmation.check()  # of the stage before
                    stage, pace = _of_stage(plan, number), partial(schedule.pace, number)
                    while len(journal.of_kind("tuned")) == number:
                        spend(stage, schedule.budget(number + 1), pace)
                while not plan.stages and (budget := _next_budget(plan, journal)):
                    spend(plan, budget)
            files.update()
            if confirm:
                confirmation.check()
                confirmation.confirm()
    return journal


def _next_budget(plan: Plan, journal: RunJournal) -> int | None:
    """The unfinished budget, or else the study's if that has grown."""
    last = journal.last("budget", "tuned")
    if last.get("event") == "budget":
        return last["budget"]
    return plan.budget if plan.budget != journal.last("budget").get("budget") else None


class _Files:
    """Keeps the files that derive from the journal up to date."""

    def __init__(self, plan: Plan, journal: RunJournal, watch: Watch | None) -> None:
        self._plan, self._journal, self._written = plan, journal, -_RESULT_SECONDS
        self._optuna_log, self._watch = OptunaLog(journal), watch

    def update(self) -> None:
        self._optuna_log.update()
        if time.monotonic() - self._written >= _RESULT_SECONDS:
            folder.write_result(self._plan, self._journal)
            self._written = time.monotonic()
        if self._watch:
            self._watch(self._journal)


def _of_stage(plan: Plan, number: int) -> Plan:
    settings = dict(plan.stages[number])
    name, _ = settings.pop("optimizer"), settings.pop("games")
    tunable = plan.tunable
    if depth := settings.pop("depth", None):
        tunable = cast(Space, tunable).at_limit(Limit(depth=depth))
    optimizer = optimizer_with(name, settings)
    return replace(plan, tunable=tunable, optimizer_name=name, optimizer=optimizer)


def _spend(
    arena: Arena,
    journal: RunJournal,
    files: _Files,
    confirmation: Confirmation,
    plan: Plan,
    budget: int,
    pace: Callable[[int], int] | None = None,
) -> None:
    if journal.last("budget", "tuned").get("event") != "budget":
        journal.append("budget", budget=budget)
    objective = Resuming(plan, arena, journal, files.update, confirmation.checkpoint, budget, pace)
    try:
        with objective.stage(plan.optimizer_name):
            plan.optimizer(objective)
        objective.finish(**({"optimizer": plan.own_optimizer} if plan.own_optimizer else {}))
    except (InputError, KeyboardInterrupt) as error:
        # A built-in optimizer's step is recorded only with what it has made of the games.
        if plan.own_optimizer:
            objective.end_step()
        if plan.own_optimizer or not isinstance(error, Diverged):
            raise
        log.warning(
            "The recorded steps do not replay exactly on this release or machine, so tuning goes "
            "on from the last recorded values."
        )
        if budget - journal.games >= _FEWEST_GAMES:
            journal.append("budget", budget=budget)
        else:
            journal.append("tuned", games=journal.games, weights=exact(journal.latest))


@contextmanager
def _writing(plan: Plan, journal: RunJournal, watch: Watch | None) -> Iterator[_Files]:
    """Hold the run's folder, and leave the result so far in it whatever happens."""
    is_new, undo = not journal.entries, partial(folder.remove, journal, folder.missing(journal))
    try:
        with journal.locked():
            folder.begin(plan, journal)
            files = _Files(plan, journal, watch)
            try:
                yield files
            except (KeyboardInterrupt, InputError):
                folder.write_result(plan, journal)
                raise
            folder.write_result(plan, journal)
    except InputError:
        if is_new and journal.entries and not journal.games:
            undo()
        raise
    except KeyboardInterrupt:
        games = f"{journal.games:,}"
        log.warning("Stopped after %s games. The same command resumes %s.", games, journal.folder)
        raise
