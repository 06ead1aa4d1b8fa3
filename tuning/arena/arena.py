"""The one way to play games: batches go to threads or processes here, or to a Dask cluster."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any, cast

from ck_engine import InputError
from ck_engine.background import wait
from ck_engine.search import Stop
from tuning.arena.batch import Batch, Forfeit, Played
from tuning.arena.folder import MatchJournal
from tuning.arena.match import Match
from tuning.arena.pools import Cluster, Job, Processes, Threads, cores
from tuning.arena.progress import Progress
from tuning.arena.tally import Tally, score_so_far
from tuning.players import Engines
from tuning.players.referee import TIME
from tuning.players.rival import PythonPlayer
from tuning.stats.sprt import Sprt

MAX_WORKERS = 1024
# About a tenth of a second: short enough to share out evenly, long enough to hide the overhead.
_NODES_PER_TASK = 600_000
_QUICK_SHARE = 0.01  # of a task
# A player that forfeits this many pairs without a single move is broken, not weak.
_TRIAL_PAIRS = 3

Pool = Threads | Processes | Cluster

log = logging.getLogger(__name__)


class Stopped(KeyboardInterrupt):
    """Raised by Ctrl-C in a match or tournament. `result` has the pairs that were finished.

    >>> try:
    ...     match = play_match("winpaths", "random", pairs=10)
    ... except Stopped as stop:
    ...     match = stop.result
    """

    def __init__(self, result: Any) -> None:
        super().__init__("the pairs that were finished are in this exception's `result`")
        self.result = result


@dataclass(frozen=True)
class _Task:
    parts: list[tuple[int, Batch]]  # each with the number of the batch that it was cut from
    engines: Engines | None

    @property
    def games(self) -> int:
        return sum(len(part) for _, part in self.parts)

    @property
    def runs_python(self) -> bool:
        players = (player for _, part in self.parts for player in (part.a, part.b))
        return any(isinstance(player, PythonPlayer) for player in players)

    def run(self, stop: Stop) -> list[tuple[int, Played]]:
        return [(number, part.play(stop, self.engines)) for number, part in self.parts]


class Arena:
    """Where one command plays all its games. Closing it ends them, and their outside engines."""

    def __init__(
        self, workers: int | None = None, scheduler: str | None = None, progress: bool = True
    ) -> None:
        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}")
        self.shows_progress, self._asked = progress, workers
        self._pool = Cluster(scheduler) if scheduler else Threads(workers or cores())
        self.workers = self._pool.threads  # how many played the latest batches
        self._engines = None if scheduler else Engines(spare=2 * self.workers)
        self._processes: Processes | None = None
        self._obstacles: set[str] = set()  # to pickling, which the user has been told of
        self.bar = Progress("", show=False)
        self._has_played = self._has_skipped = False
        self._never = Stop()

    def __enter__(self) -> "Arena":
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        self.close()
        if self._has_skipped and not (self._has_played or error_type):
            log.warning(
                "Played no games: all of them were played earlier, so their saved results were "
                "used."
            )

    def close(self) -> None:
        with ExitStack() as stack:
            for part in filter(None, (self._engines, self._processes, self._pool)):
                stack.callback(part.close)

    @contextmanager
    def progress(self, label: str, games: int | None = None) -> Iterator[Progress]:
        """The games played inside count on a progress line with this label."""
        outer, self.bar = self.bar, Progress(label, games, show=self.shows_progress)
        try:
            with self.bar:
                yield self.bar
        finally:
            self.bar = outer

    def skip(self, games: int) -> None:
        """Count games whose results were found on disk."""
        self.bar.skip(games)
        self._has_skipped |= games > 0

    def play(
        self,
        batches: Sequence[Batch],
        journal: MatchJournal | None = None,
        sprt: Sprt | None = None,
        as_match: bool = False,
    ) -> list[Played]:
        """Each batch's games, however they were shared out. Those in `journal` are not replayed.

        A batch ends early when `sprt` decides. With `as_match` the progress line shows the score,
        a player that never moves is an error, and Ctrl-C raises `Stopped` with the games so far.
        """
        batches = [batch.as_played() for batch in batches]
        if not (journal or sprt or as_match) and self._are_quick(batches):
            self._has_played, self.workers = True, 1
            results = [batch.play(self._never) for batch in batches]
            self.bar.advance(sum(map(len, batches)))
            return results
        tallies = [Tally(batch, sprt) for batch in batches]
        for number, played in journal.parts() if journal else ():
            tallies[number].add(played)
            self.skip(len(played.points))
        if as_match:
            self.bar.describe = lambda: score_so_far(tallies)
        try:
            self._fill(tallies, journal, as_match)
        except KeyboardInterrupt:
            so_far = [tally.played() for tally in tallies]
            if as_match and any(so_far):
                raise Stopped(so_far) from None
            raise
        return [cast(Played, tally.played()) for tally in tallies]

    def match(self, batch: Batch) -> Match:
        """One batch's result, in which a player that never moves merely loses."""
        started = time.perf_counter()
        (played,) = self.play([batch])
        return Match.of(batch, played, time.perf_counter() - started)

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        """The results of jobs that play games in their own way, in the order of the jobs."""
        self.workers = self._pool.threads
        results = dict(self._finish(jobs, self._pool))
        return [results[number] for number in range(len(jobs))]

    def _are_quick(self, batches: Sequence[Batch]) -> bool:
        """Whether to play them in this thread, since handing them over would gain nothing."""
        if not isinstance(self._pool, Threads):
            return False
        tasks = sum(len(batch) / _games_per_task(batch) for batch in batches)
        return tasks < (_QUICK_SHARE if self._pool.threads > 1 else 1)

    def _fill(self, tallies: list[Tally], journal: MatchJournal | None, must_move: bool) -> None:
        pool = self._choose_workers([tally.batch for tally in tallies])
        parts = [(number, part) for number, tally in enumerate(tallies) for part in tally.missing()]
        parts.sort(key=lambda item: item[1].first - tallies[item[0]].batch.first)
        unstored: list[list[Played]] = [[] for _ in tallies]
        tasks = self._tasks(parts, self._engines if pool is self._pool else None)
        with closing(self._finish(tasks, pool)) as finished:
            for number, played in (item for _, results in finished for item in results):
                tally = tallies[number]
                tally.add(played)
                unstored[number].append(played)
                if must_move and (failure := tally.failure()):
                    if tally.finished >= min(_TRIAL_PAIRS, len(tally.batch.openings)):
                        raise never_moved(tally.batch, failure)
                    continue
                while journal and unstored[number]:
                    journal.store(number, unstored[number].pop())
                if all(tally.is_decided for tally in tallies):
                    break

    def _choose_workers(self, batches: Sequence[Batch]) -> Pool:
        players = [player for batch in batches for player in (batch.a, batch.b)]
        if any(player.limit.time for player in players):
            self._pool.keep_to_cores()
        self.workers = self._pool.threads
        in_python = [one for one in players if isinstance(one, PythonPlayer)]
        if not in_python or (self.workers == 1 and not isinstance(self._pool, Cluster)):
            return self._pool
        obstacles = filter(None, (player.code.obstacle for player in in_python))
        if isinstance(self._pool, Cluster):
            for obstacle in obstacles:
                raise InputError(f"a Python player cannot be sent to a cluster: {obstacle}")
        elif not self._asked and any(one.keeps_state for one in in_python):
            self.workers = 1
        elif found := next(obstacles, None):
            if found not in self._obstacles:
                log.warning("A Python player cannot be pickled, so it plays on one core: %s", found)
            self._obstacles.add(found)
            self.workers = 1
        else:
            if self._processes and self._processes.threads != self.workers:
                self._processes.close()
                self._processes = None
            self._processes = self._processes or Processes(self.workers)
            return self._processes
        return self._pool

    def _finish(self, jobs: Sequence[Job], pool: Pool) -> Generator[tuple[int, Any], None, None]:
        """Each job's number and result, as they come. Closing the generator stops the rest."""
        waiting = deque(enumerate(jobs))
        running: dict[Future[Any], int] = {}
        # A short queue keeps memory flat and lets Ctrl-C take effect at once.
        room = 4 * self.workers if self.workers == pool.threads else self.workers
        try:
            while waiting or running:
                while waiting and len(running) < room:
                    number, job = waiting.popleft()
                    self._has_played = True
                    if isinstance(pool, Threads) and isinstance(job, _Task) and job.runs_python:
                        yield number, job.run(Stop())  # here, Ctrl-C and a debugger reach it
                        self.bar.advance(job.games)
                    else:
                        running[pool.submit(job)] = number
                for future in wait(running, tick=self._show_life) if running else ():
                    number = running.pop(future)
                    yield number, pool.result(future)
                    self.bar.advance(jobs[number].games)
        finally:
            if running:
                pool.halt(list(running))

    def _show_life(self) -> None:
        self._pool.check()
        self.bar.advance(0)

    def _tasks(self, parts: Sequence[tuple[int, Batch]], engines: Engines | None) -> list[_Task]:
        """Split large parts and group small ones. Tasks shrink, so that workers end together."""
        tasks: list[_Task] = []
        left, room = sum(len(batch) for _, batch in parts), 0
        for number, batch in parts:
            most = _games_per_task(batch)
            size = max(min(most, max(left // (4 * self.workers), 8)) // (1 + batch.paired), 1)
            for start in range(0, len(batch.openings), size):
                part = batch.part(start, start + size)
                if len(part) > room:
                    tasks.append(_Task([], engines))
                    room = min(most, left // (2 * self.workers))
                tasks[-1].parts.append((number, part))
                left, room = left - len(part), room - len(part)
        return tasks


def never_moved(batch: Batch, forfeit: Forfeit) -> InputError:
    advice = advice_on(batch, forfeit)
    return InputError(f"{forfeit.player} never made a move: it {forfeit.reason}{advice}")


def advice_on(batch: Batch, forfeit: Forfeit) -> str:
    return (batch.a, batch.b)[forfeit.side].advice if forfeit.kind == TIME else ""


def _games_per_task(batch: Batch) -> int:
    if not batch.is_compiled:
        return 1
    game = batch.game
    moves = game.width * (1 + game.neutral) if game.gravity else min(game.area, 50)
    nodes = sum(
        min(player.limit.nodes or 1e15, 2 * moves ** (min(player.limit.depth or 40, 40) / 2))
        if player.limit
        else 1
        for player in (batch.a, batch.b)
    )
    return max(int(_NODES_PER_TASK / (nodes * min(game.area, 80) / 3)), 1)
