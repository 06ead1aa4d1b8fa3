"""The one study loop: the optimizer asks, workers play, the optimizer is told, the record grows.

A larger budget adds a leg: a new optimizer that starts from the values so far.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ck_engine import InputError
from tuning.arena.duel import MOVES
from tuning.arena.workers import Workers
from tuning.optimizers.base import Request
from tuning.optimizers.tunable import Tunable
from tuning.players.outside import OutsidePlayer
from tuning.progress import Progress
from tuning.study import values
from tuning.study.config import Study
from tuning.study.folder import begin, default_folder, fitted_to, write_result
from tuning.study.journal import Journal
from tuning.study.leg import Leg, next_leg
from tuning.study.measure import Yardstick
from tuning.study.plan import Plan, make_plan
from tuning.study.record import RunRecord
from tuning.study.run import Run
from tuning.study.waiting import wait_for

_RESULT_SECONDS = 10.0  # between writes of the result so far

log = logging.getLogger(__name__)


def run_study(
    study: Study,
    out: Path | None,
    workers: int | None,
    scheduler: str | None,
    progress: bool,
    confirm: bool = True,
) -> Run:
    """Without `confirm`, the run is left unfinished after its last tuning game."""
    # One BLAS thread: sums then never depend on the machine's cores, which the games need anyway.
    with threadpool_limits(1):
        with Progress("Preparing", show=progress) as bar:
            plan, record, tunable, yardstick, leg = wait_for(lambda: _prepare(study, out), bar)
        players = [tunable.player(tunable.origin), *plan.fixed_opponents]
        with Workers(workers, scheduler, players) as pool:
            if leg:
                _try_engines(plan, leg, pool, progress)
            with _writing(record, plan) as journal:
                with Progress("Tuning", plan.study.games, show=progress) as bar:
                    bar.skip(record.games)
                    while leg:
                        _finish(leg, record, yardstick, journal, pool, bar)
                        leg = wait_for(lambda: next_leg(plan, tunable, record), bar)
                if confirm:
                    yardstick.confirm(values.latest(record, tunable.origin), record, pool, progress)
    return Run.of(record, plan.study.engine)


def _prepare(
    study: Study, out: Path | None
) -> tuple[Plan, RunRecord, Tunable[Any], Yardstick, Leg | None]:
    """All that can refuse a study is here, before anything is written."""
    plan = make_plan(study)
    record = RunRecord(out or default_folder(plan))
    plan = fitted_to(record, plan)
    tunable = plan.tunable()
    return plan, record, tunable, Yardstick(plan, tunable), next_leg(plan, tunable, record)


@contextmanager
def _writing(record: RunRecord, plan: Plan) -> Iterator[Journal]:
    """Hold the run's folder, and leave the result so far in it even after Ctrl-C."""
    record.folder.mkdir(parents=True, exist_ok=True)
    with record.locked():
        begin(record, plan)
        journal = Journal(record)
        try:
            yield journal
        except KeyboardInterrupt:
            write_result(record, plan.study)
            log.warning(
                "Stopped after %s games. The same command resumes the run in %s.",
                f"{record.games:,}",
                record.folder,
            )
            raise
        write_result(record, plan.study)
        journal.complete()


def _finish(
    leg: Leg,
    record: RunRecord,
    yardstick: Yardstick,
    journal: Journal,
    workers: Workers,
    bar: Progress,
) -> None:
    if not leg.has_begun:
        record.append("leg", budget=leg.budget)
    written = -_RESULT_SECONDS
    yardstick.checkpoint(leg, record, workers, bar)
    while not leg.is_finished:
        journal.add(leg.step(record, workers, bar))
        yardstick.checkpoint(leg, record, workers, bar)
        if time.monotonic() - written >= _RESULT_SECONDS:
            write_result(record, leg.plan.study)
            written = time.monotonic()
    notes = leg.optimizer.take_notes()
    record.append("tuned", games=leg.games, weights=values.exact(leg.result), **notes)


def _try_engines(plan: Plan, leg: Leg, workers: Workers, progress: bool) -> None:
    """One game of each outside program, so that a broken one costs no budget."""
    opponents = [leg.origin] if plan.study.engine else []
    opponents += [it for it in plan.fixed_opponents if isinstance(it, OutsidePlayer)]
    with Progress("Trying the engines", len(opponents), show=progress) as bar:
        for opponent in opponents:
            request = Request(leg.origin, opponent, 0, 1, paired=False)
            _, (played,) = leg.venue.play([request], workers, bar)
            for forfeit in played.forfeits:
                if forfeit.side == 0 or opponent is leg.origin:
                    raise InputError(
                        f"engine: failed a trial game with {forfeit.player}: it {forfeit.reason}"
                    )
                if not played.work[1, MOVES]:
                    raise InputError(
                        f"opponents: {forfeit.player} never made a move: it {forfeit.reason}"
                    )
