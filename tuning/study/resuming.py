"""The budget of a stage: it answers from the run's journal first, and records the rest.

An optimizer is deterministic given the answers. So a stage resumes by running it again.
"""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ck_engine import InputError, Limit
from ck_engine.errors import located
from tuning.arena.arena import Arena
from tuning.arena.pools import Job
from tuning.journal.events import Event, Step
from tuning.journal.run import RunJournal, Snapshot
from tuning.journal.values import Numbers
from tuning.optimizers.budget import Budget, Fixed, Outcome, Question
from tuning.study.confirm import Examiner
from tuning.study.minutes import Timer
from tuning.study.outcomes import decode_outcome, encode_outcome
from tuning.study.plan import Plan

_CHECKPOINTS, _SNAPSHOTS = 8, 40
# An optimizer can ask thousands of small questions, so not every step holds the values.
_STORED_VALUES = 100
_FAILURES_KEPT = 3  # of each step


class Diverged(InputError):
    """The optimizer asks other questions than those that the journal answers."""


class RecordedBudget(Budget):
    """The games that are left of the run's current stage. `record` adds an event to the journal."""

    def __init__(
        self,
        plan: Plan,
        arena: Arena,
        journal: RunJournal,
        record: Callable[[Event], None],
        examiner: Examiner,
        timer: Timer,
    ) -> None:
        state = journal.current
        assert state
        stage, steps = state.stage, state.steps[state.restarted_at :]
        earlier = journal.steps[: len(journal.steps) - len(steps)]
        self._first = self._changed_at = self._stored_at = earlier[-1].games if earlier else 0
        origin = journal.values_of(state, state.restarted_at)
        tunable = plan.tunable.around(origin, Limit(depth=stage.depth) or None)
        size, seed = journal.end_of(state) - self._first, plan.seed + self._first
        super().__init__(tunable, arena, plan.conditions, size, seed, stage.optimizer)
        self._journal, self._state, self._record = journal, state, record
        self._examiner, self._timer = examiner, timer
        self._share = stage.share if any(other.is_kept for other in journal.stages) else 1
        self._recorded = deque(step for step in steps if step.outcomes)
        self.can_replay = all(step.question for step in self._recorded)
        self._step: Step | None = None  # games that are played, but not yet on disk
        if steps and steps[-1].snapshot and journal.has_snapshot(steps[-1]):
            self.snapshot = journal.read_snapshot(steps[-1].games)
            self.played = steps[-1].games - self._first
        arena.bar.label = f"Tuning ({stage.optimizer})"

    def recommend(self, values: Any, **notes: Any) -> None:
        if notes and not (self._step or self.played):  # a fit to data has no games
            self._begin_step()
        if self._step:  # or else this is a replay, and the journal has the notes
            vars(self._step).update(notes)
        if values is not self.best:
            self.best, self._changed_at = values, self._total

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        step, started = self._step or self._begin_step(), time.perf_counter()
        results = super().run(jobs)
        step.playing_seconds += time.perf_counter() - started
        return results

    def keep(self, snapshot: Callable[[], Snapshot]) -> None:
        self._timer.pace(self.played)
        self.size = self._journal.end_of(self._state) - self._first
        is_due = self._total - self._stored_at >= self.size / _SNAPSHOTS
        if self._step and (is_due or self.played == self.size):
            obsolete = self._journal.games
            self._step.snapshot = self._journal.write_snapshot(
                self._total, snapshot(), self._values
            )
            try:
                self.end_step()
            finally:
                if self._first < obsolete < self._journal.games:
                    self._journal.snapshot_path(obsolete).unlink(missing_ok=True)

    def end_step(self) -> None:
        """Put the latest games on disk, with what the optimizer has made of them."""
        if not (step := self._step):
            return
        self._step, step.games, step.seconds = None, self._total, time.perf_counter() - self._began
        is_due = self._total - self._stored_at >= self.size / _STORED_VALUES
        if is_due or step.snapshot or step.trials or step.fit or self._is_checkpoint_due():
            self._journal.storage.put(self._values, self._journal.header.names, step)
            self._stored_at = self._total
        self._record(step)

    def finish(self) -> Numbers:
        """The exact values that the stage ends with."""
        if self._recorded:
            raise self._diverged()
        self.end_step()
        if self._changed_at > self._measured_at:
            self._add_checkpoint()
        return self._journal.storage.exact(self._values)

    @property
    def _total(self) -> int:
        """The run's tuning games so far."""
        return self._first + self.played

    @property
    def _values(self) -> Any:
        return self.best if self._share == 1 else self.tunable.toward(self.best, self._share)

    @property
    def _measured_at(self) -> int:
        return max((match.games for match in self._journal.checkpoints), default=-1)

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        digest = self._digest(questions)
        if self._recorded:
            if self._recorded[0].question != digest:
                raise self._diverged()
            with located(self._journal.path):
                stored = zip(self._recorded.popleft().outcomes, questions, strict=True)
                return [decode_outcome(*pair, self.games) for pair in stored]
        step, self._step = self._begin_step(), None  # so that games which do not end leave no step
        outcomes, played = self._play(questions)
        step.question = digest if self.is_repeatable else None
        step.outcomes = list(map(encode_outcome, outcomes, questions))
        step.playing_seconds = sum(part.seconds for part in played) / self.arena.workers
        forfeits = [(one.player, one.reason) for part in played for one in part.forfeits]
        step.forfeits, step.failures = len(forfeits), [*dict.fromkeys(forfeits)][:_FAILURES_KEPT]
        self._step = step
        return outcomes

    def _begin_step(self) -> Step:
        self.end_step()
        if self._is_checkpoint_due():
            self._add_checkpoint()
        self._step, self._began = Step(self._state.stage.optimizer), time.perf_counter()
        return self._step

    def _add_checkpoint(self) -> None:
        if match := self._examiner.checkpoint(self._values, self._total):
            self._record(match)

    def _is_checkpoint_due(self) -> bool:
        """At the start, and once in each share of the run in which the values changed."""
        share, last = self._journal.plan.games / _CHECKPOINTS, self._measured_at
        is_due = last < 0 or (self._total // share > last // share and self._changed_at > last)
        return is_due and self._journal.plan.confirmation_games > 0

    def _digest(self, questions: Sequence[Question]) -> str:
        """Single precision hides most of the rounding by which machines differ."""
        digest = hashlib.sha256()
        for question in questions:
            for side in question[:2]:
                if isinstance(side, Fixed):  # the run's identity guards what it is
                    digest.update(str(self.conditions.opponents.index(side)).encode())
                else:
                    digest.update(self.tunable.vector(side).astype(np.float32).tobytes())
            digest.update(repr(tuple(map(int, question[2:]))).encode())
        return digest.hexdigest()[:16]

    def _diverged(self) -> Diverged:
        return Diverged(
            f"the optimizer asks different questions than {self._journal.folder} holds answers to, "
            f"from game {self._total + 1:,} on; seed its random numbers, and choose another folder"
        )
