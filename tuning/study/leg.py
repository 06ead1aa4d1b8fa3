"""A leg: one optimizer's way from the values so far to a budget.

An optimizer is deterministic given the outcomes of its games. So a leg resumes by starting again
and taking outcomes from the record until that runs out, or from the optimizer's last snapshot.
"""

import logging
import time
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from ck_engine.errors import located
from tuning.arena.duel import Played
from tuning.arena.pools import Job
from tuning.arena.workers import Workers
from tuning.optimizers import optimizer_class
from tuning.optimizers.base import Request, Task
from tuning.optimizers.space import Space
from tuning.optimizers.tunable import Knobs, Tunable
from tuning.progress import Progress
from tuning.study import values
from tuning.study.config import MIN_GAMES, START
from tuning.study.outcomes import decode_outcome, encode_outcome
from tuning.study.plan import Plan
from tuning.study.record import Event, RunRecord
from tuning.study.values import Tuned
from tuning.study.venue import Venue
from tuning.study.waiting import wait_for

# An optimizer's jobs are gathered into about this many steps, each of which writes a snapshot.
_SNAPSHOTS = 40
_FAILURES_KEPT = 3  # of each step

log = logging.getLogger(__name__)


class Leg:
    """Making one writes nothing. `since` are its own events, if it has begun."""

    def __init__(
        self,
        plan: Plan,
        tunable: Tunable[Any],
        before: RunRecord,
        budget: int,
        since: Sequence[Event] = (),
    ) -> None:
        self.plan, self.budget, self.has_begun = plan, budget, bool(since)
        self.first = self.games = self.changed_at = before.games
        self.origin: Any = values.latest(before, tunable.origin)
        self._tunable = tunable.around(self.origin)
        self._recorded = [event for event in since if event["event"] == "step"]
        kind, snapshot = optimizer_class(plan.study.optimizer), None
        if kind.keeps_snapshot and self._recorded:
            snapshot = values.read_snapshot(before, self._recorded[-1])
            self.games = self.changed_at = self._recorded[-1]["games"]
            self._recorded = []
        start = self._tunable.player(tunable.origin)
        opponents = tuple(start if it == START else it for it in plan.opponents)
        data = plan.examples(cast(Space, tunable)) if plan.study.data else None
        seed = plan.study.seed + self.first
        task = Task(budget - self.first, seed, opponents, data, snapshot, plan.study.openings)
        self.venue = Venue(plan, tunable, task.budget, task.seed)
        self.optimizer = kind(self._tunable, task, kind.settings_class(**plan.study.settings))
        self.optimizer.ask()

    @property
    def is_finished(self) -> bool:
        return not self.optimizer.ask()

    @property
    def result(self) -> Tuned:
        """The optimizer's best, averaged by games with the origin if that was tuned too.

        So a few more games cannot undo what many have learned.
        """
        if not self.first:
            return self.optimizer.best
        return self._tunable.toward(self.optimizer.best, (self.budget - self.first) / self.budget)

    def replay(self, record: RunRecord) -> bool:
        """Catch up with the record. Returns False if the optimizer departs from its steps."""
        for step in self._recorded:
            requests = cast(Sequence[Request], self.optimizer.ask())
            if [len(it["points"]) for it in step["outcomes"]] != [it.games for it in requests]:
                return False
            with located(record.path):
                pairs = zip(step["outcomes"], requests, strict=True)
                self._tell([decode_outcome(*pair, self.plan.games) for pair in pairs])
            self.optimizer.take_notes()
            now = np.array(values.step_fields(self.result, record.events[0]["names"])["weights"])
            if step["games"] != self.games or not _agree(now, step["weights"]):
                return False
        return True

    def step(self, record: RunRecord, workers: Workers, bar: Progress) -> Event:
        """Do the work that the optimizer asks for, and record it."""
        started, stage = time.perf_counter(), self.optimizer.stage
        bar.label = f"Tuning ({stage})"
        obsolete = values.snapshot_path(record, self.games) if self.games > self.first else None
        if self.optimizer.keeps_snapshot:
            fields = self._run_jobs(record, workers, bar)
        else:
            fields = self._play(workers, bar)
        event = record.append(
            "step",
            stage=stage,
            games=self.games,
            seconds=time.perf_counter() - started,
            **values.step_fields(self.result, record.events[0]["names"]),
            **self.optimizer.take_notes(),
            **fields,
        )
        if obsolete and self.optimizer.keeps_snapshot:
            obsolete.unlink(missing_ok=True)
        return event

    def _play(self, workers: Workers, bar: Progress) -> dict[str, Any]:
        requests = cast(Sequence[Request], self.optimizer.ask())
        outcomes, played = self.venue.play(requests, workers, bar)
        wait_for(lambda: self._tell(outcomes), bar)
        stored = [encode_outcome(outcome) for outcome in outcomes]
        if isinstance(self._tunable, Knobs):
            for it, request in zip(stored, requests, strict=True):
                sides = request.candidate, request.opponent
                it["sides"] = [
                    [*side.values()] if isinstance(side, dict) else None for side in sides
                ]
        seconds = sum(it.seconds for it in played) / workers.count
        return {"playing_seconds": seconds, **_forfeits(played), "outcomes": stored}

    def _run_jobs(self, record: RunRecord, workers: Workers, bar: Progress) -> dict[str, Any]:
        goal, seconds = self.games + (self.budget - self.first) / _SNAPSHOTS, 0.0
        while self.games < goal and (jobs := cast(Sequence[Job], self.optimizer.ask())):
            started = time.perf_counter()
            results = workers.run(jobs, bar)
            seconds += time.perf_counter() - started
            self._tell(results)
        path = values.snapshot_path(record, self.games)
        values.write_snapshot(path, self.optimizer.snapshot(), self.result)
        return {"playing_seconds": seconds, "snapshot": path.name, "outcomes": []}

    def _tell(self, results: list[Any]) -> None:
        best = self.optimizer.best
        self.games += sum(work.games for work in self.optimizer.ask())
        self.optimizer.tell(results)
        if self.optimizer.best is not best:
            self.changed_at = self.games


def next_leg(plan: Plan, tunable: Tunable[Any], record: RunRecord) -> Leg | None:
    """The unfinished leg, or else a new one if the study's budget has grown."""
    budget = plan.study.games
    begun = [number for number, event in enumerate(record.events) if event["event"] == "leg"]
    if begun:
        since = record.events[begun[-1] :]
        if all(event["event"] != "tuned" for event in since):
            leg = Leg(plan, tunable, record.until(begun[-1]), since[0]["budget"], since)
            if leg.replay(record):
                return leg
            log.warning(
                "The recorded steps do not replay here (another release or machine?), so tuning "
                "goes on from the last recorded values."
            )
        elif budget == since[0]["budget"]:
            return None
    if budget - record.games < MIN_GAMES // 2:
        return None
    return Leg(plan, tunable, record, budget)


def _agree(now: np.ndarray, recorded: list[float]) -> bool:
    tolerance = 1e-5 * np.abs(now).max()
    return len(now) == len(recorded) and np.allclose(now, recorded, rtol=0, atol=tolerance)


def _forfeits(played: list[Played]) -> dict[str, Any]:
    forfeits = [(it.player, it.reason) for duel in played for it in duel.forfeits]
    if not forfeits:
        return {"forfeits": 0}
    return {"forfeits": len(forfeits), "failures": list(dict.fromkeys(forfeits))[:_FAILURES_KEPT]}
