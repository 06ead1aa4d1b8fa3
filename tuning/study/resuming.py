"""The objective of a study: it answers from the run's journal first, and records the rest.

An optimizer is deterministic given the answers. So a study resumes by running it again, and that
is all. Each budget, the first and every larger one, gets a new optimizer and a new objective.
"""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ck_engine import InputError
from ck_engine.errors import located
from ck_engine.players import Player
from tuning.arena.arena import Arena
from tuning.arena.batch import Played
from tuning.arena.pools import Job
from tuning.journal import Entry
from tuning.optimizers.objective import Objective, Outcome, Question
from tuning.run_journal import RunJournal, Snapshot, are_equal, exact, rounded
from tuning.study.outcomes import decode_outcome, encode_outcome
from tuning.study.plan import Plan

CHECKPOINTS = 8
_SNAPSHOTS = 40
# An optimizer can ask thousands of small questions, so not every step holds the values.
_STORED_VALUES = 400
_FAILURES_KEPT = 3  # of each step


class Diverged(InputError):
    """The optimizer asks other questions than those that the journal answers."""


class Resuming(Objective):
    """`checkpoint` is given values worth measuring. `on_record` follows it, and every step.

    `budget` is the run's total. `pace` may correct this optimizer's part, given the games played.
    """

    def __init__(
        self,
        plan: Plan,
        arena: Arena,
        journal: RunJournal,
        on_record: Callable[[], None],
        checkpoint: Callable[[Any], None],
        budget: int,
        pace: Callable[[int], int] | None = None,
    ) -> None:
        before = journal.before(journal.last("budget"))
        self._first = self._changed_at = self._stored_at = before.games
        origin = before.latest if self._first else plan.tunable.origin
        was_tuned = not are_equal(origin, plan.tunable.origin)
        origin = origin if was_tuned else plan.tunable.origin
        self._is_averaged, self._pace = was_tuned and not plan.stages, pace
        self._around_origin = plan.tunable.around(origin)  # a stage may move `tunable` on
        super().__init__(
            self._around_origin,
            arena,
            plan.games,
            budget - self._first,
            plan.seed + self._first,
            plan.opponents,
            plan.openings,
            plan.data,
        )
        self._journal, self._on_record, self._checkpoint = journal, on_record, checkpoint
        steps = journal.of_kind("step")[len(before.of_kind("step")) :]
        self._recorded = deque(step for step in steps if "snapshot" not in step)
        self._step: Entry = {}  # games that are played, but not yet on disk
        matches = journal.of_kind("match")
        measured = [match["games"] for match in matches if match["purpose"] == "checkpoint"]
        self._measured_at = max(measured, default=-1)
        self._load_snapshot()

    @property
    def total(self) -> int:
        """The run's tuning games so far."""
        return self._first + self.played

    @property
    def result(self) -> Any:
        """The optimizer's best, averaged by games with the origin if that is an earlier result.

        So a few more games cannot undo what many have learned.
        """
        if not self._is_averaged:
            return self.best
        return self._around_origin.toward(self.best, self.budget / (self._first + self.budget))

    def recommend_values(self, values: Any) -> None:
        if values is not self.best:
            self._changed_at = self.total
        super().recommend_values(values)

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        if not self._step:
            self._begin_step(outcomes=[])
        started = time.perf_counter()
        results = super().run(jobs)
        self._step["playing_seconds"] += time.perf_counter() - started
        return results

    def keep(self, snapshot: Callable[[], Snapshot]) -> None:
        if self._pace:
            self.budget = self._end = self._pace(self.played)
        if not self._step and self.total > self._journal.games:  # the journal was cut back
            self._begin_step(outcomes=[])
        is_due = self.total - self._journal.games >= self.budget / _SNAPSHOTS
        if self._step and (is_due or self.played == self.budget):
            obsolete = self._journal.games
            path = self._journal.write_snapshot(self.total, snapshot(), self.result)
            self._step["snapshot"] = path.name
            self.end_step()
            if obsolete > self._first:
                self._journal.snapshot_path(obsolete).unlink(missing_ok=True)

    def end_step(self) -> None:
        """Put the latest games on disk, with what the optimizer has made of them."""
        if not (step := self._step):
            return
        self._step, step["seconds"] = {}, time.perf_counter() - step["seconds"]
        is_due = self.total - self._stored_at >= self.budget / _STORED_VALUES
        if is_due or self.notes or "snapshot" in step or self._is_checkpoint_due():
            step |= rounded(self.result, self._journal.header["names"])
            self._stored_at = self.total
        notes, self.notes = self.notes, {}
        self._journal.append("step", games=self.total, **step, **notes)
        self._on_record()

    def finish(self, **fields: Any) -> None:
        """Record the optimizer's result."""
        if self._recorded:
            raise self._diverged()
        self.end_step()
        self._measure(is_last=True)
        weights = exact(self.result)
        self._journal.append("tuned", games=self.total, weights=weights, **self.notes, **fields)

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        digest = self._digest(questions)
        if self._recorded:
            if self._recorded[0].get("question") != digest:
                raise self._diverged()
            self.notes = {}  # the journal has them
            with located(self._journal.path):
                stored = zip(self._recorded.popleft()["outcomes"], questions, strict=True)
                return [decode_outcome(*pair, self.games) for pair in stored]
        self._begin_step(question=digest)
        step, self._step = self._step, {}  # so that games which do not end leave no step
        outcomes, played = self._play(questions)
        step["outcomes"] = list(map(encode_outcome, outcomes, questions))
        step["playing_seconds"] = sum(part.seconds for part in played) / self.arena.workers
        self._step = step | _forfeits(played)
        return outcomes

    def _begin_step(self, **fields: Any) -> None:
        if self.played and not self._step:  # the journal has the notes on the steps so far
            self.notes = {}
        self.end_step()
        self._measure()
        self.arena.bar.label = f"Tuning ({self.stage_name})"
        started = time.perf_counter()
        self._step = {"stage": self.stage_name, "seconds": started, "playing_seconds": 0, **fields}

    def _measure(self, is_last: bool = False) -> None:
        if self._is_checkpoint_due() or (is_last and self._changed_at > self._measured_at):
            self._checkpoint(self.result if self.played else self._around_origin.origin)
            self._measured_at = self.total
            self._on_record()

    def _is_checkpoint_due(self) -> bool:
        """At the start, and once in each share of the budget in which the values changed."""
        share, last = self.budget / CHECKPOINTS, self._measured_at - self._first
        is_next_share = self.played // share > last // share
        return last < 0 or (is_next_share and self._changed_at > self._measured_at)

    def _digest(self, questions: Sequence[Question]) -> str:
        """Single precision hides most of the rounding by which machines differ."""
        digest = hashlib.sha256()
        for question in questions:
            for side in question[:2]:
                if isinstance(side, Player):  # the run's identity guards what it is
                    digest.update(str(self.opponents.index(side)).encode())
                else:
                    digest.update(self.tunable.vector(side).astype(np.float32).tobytes())
            digest.update(repr(tuple(map(str, question[2:]))).encode())
        return digest.hexdigest()[:16]

    def _diverged(self) -> Diverged:
        return Diverged(
            f"the optimizer asks different questions than {self._journal.folder} holds answers to, "
            f"from game {self.total + 1:,} on; seed its random numbers, and choose another folder"
        )

    def _load_snapshot(self) -> None:
        """The latest one of this budget. It may be ahead of a journal that was cut back."""
        paths = self._journal.folder.glob("snapshot-*.npz")
        found = map(int, filter(str.isdecimal, (path.stem.partition("-")[2] for path in paths)))
        for games in sorted(found, reverse=True):
            if self._first < games <= self._first + self.budget and not self.snapshot:
                try:
                    self.snapshot = self._journal.read_snapshot(games)
                    self.played = games - self._first
                except InputError:
                    continue


def _forfeits(played: list[Played]) -> dict[str, Any]:
    forfeits = [(forfeit.player, forfeit.reason) for part in played for forfeit in part.forfeits]
    if not forfeits:
        return {}
    return {"forfeits": len(forfeits), "failures": list(dict.fromkeys(forfeits))[:_FAILURES_KEPT]}
