"""Sharing work out: to threads on this machine, or to a Dask cluster."""

import itertools
import logging
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from ck_engine import InputError
from ck_engine.players import Player
from ck_engine.search import Stop
from tuning.arena.duel import Duel, Played
from tuning.arena.pools import Cluster, Job, Threads, cores
from tuning.players.engines import Engines
from tuning.players.function import FunctionPlayer
from tuning.progress import Progress

MAX_WORKERS = 1024
# About a tenth of a second: short enough to share out evenly, long enough to hide the overhead.
_NODES_PER_TASK = 600_000
_POLL_SECONDS = 0.25

log = logging.getLogger(__name__)


class Piece(NamedTuple):
    """A part of one of several duels."""

    number: int  # of the whole duel
    start: int  # the place of its first opening there
    duel: Duel


@dataclass(frozen=True)
class _Task:
    pieces: list[Piece]
    engines: Engines | None

    @property
    def games(self) -> int:
        return sum(len(piece.duel) for piece in self.pieces)

    def run(self, stop: Stop) -> list[Played]:
        return [piece.duel.play(stop, self.engines) for piece in self.pieces]


class Workers:
    """A context in which games can be played. Leaving it ends them, and their outside engines."""

    def __init__(
        self, count: int | None = None, scheduler: str | None = None, players: Iterable[Player] = ()
    ) -> None:
        if count is not None and not 1 <= count <= MAX_WORKERS:
            raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {count}")
        players = list(players)
        # A function may keep state, and threads would not make Python faster anyway.
        has_function = any(isinstance(player, FunctionPlayer) for player in players)
        self.count = count or (1 if has_function else cores())
        self._timed = any(player.limit.time for player in players)
        if self._timed and self.count > cores() and not scheduler:
            log.warning(
                "Timed games need a core each, so %d workers play, not %d.", cores(), self.count
            )
            self.count = cores()
        self._scheduler = scheduler
        self._engines = None if scheduler else Engines(spare=2 * self.count)
        self._pool: Threads | Cluster

    def __enter__(self) -> "Workers":
        if self._scheduler:
            self._pool = Cluster(self._scheduler, self._timed)
            self.count = self._pool.threads
        else:
            self._pool = Threads(self.count)
        return self

    def __exit__(self, *error: object) -> None:
        try:
            self._pool.close()
        finally:
            if self._engines:
                self._engines.close()

    def run(self, jobs: Sequence[Job], progress: Progress | None = None) -> list[Any]:
        """The jobs' results, in their order."""
        results = dict(self._finish(jobs, progress))
        return [results[number] for number in range(len(jobs))]

    def play(self, duels: Sequence[Duel], progress: Progress | None = None) -> list[Played]:
        """The results, in the order of `duels`, however the work was shared out."""
        parts: list[dict[int, Played]] = [{} for _ in duels]
        whole = [Piece(number, 0, duel) for number, duel in enumerate(duels)]
        for piece, played in self.stream(whole, progress):
            parts[piece.number][piece.start] = played
        return [Played.join([part[start] for start in sorted(part)]) for part in parts]

    def stream(
        self, pieces: Sequence[Piece], progress: Progress | None = None
    ) -> Generator[tuple[Piece, Played], None, None]:
        """Results as they come, for pieces that may be cut smaller. Closing it stops the rest."""
        tasks = self._plan(pieces)
        with closing(self._finish(tasks, progress)) as finished:
            for number, results in finished:
                yield from zip(tasks[number].pieces, results, strict=True)

    def _finish(
        self, jobs: Sequence[Job], progress: Progress | None
    ) -> Generator[tuple[int, Any], None, None]:
        waiting = enumerate(jobs)
        running: dict[Future[Any], int] = {}
        try:
            while True:
                # A short queue keeps memory flat and lets Ctrl-C take effect at once.
                for number, job in itertools.islice(waiting, 4 * self.count - len(running)):
                    running[self._pool.submit(job)] = number
                if not running:
                    return
                done = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
                if not done:
                    self._pool.check()
                games = 0
                for future in done:
                    number = running.pop(future)
                    games += jobs[number].games
                    yield number, self._pool.result(future)
                if progress:
                    progress.advance(games)
        finally:
            if running:
                self._pool.halt(list(running))

    def _plan(self, pieces: Sequence[Piece]) -> list[_Task]:
        """Split large pieces and group small ones. Tasks shrink, so that workers end together."""
        tasks: list[_Task] = []
        left, room = sum(len(piece.duel) for piece in pieces), 0
        for number, start, duel in pieces:
            most = _games_per_task(duel)
            for part in duel.split(min(most, max(left // (4 * self.count), 8))):
                if len(part) > room:
                    tasks.append(_Task([], self._engines))
                    room = min(most, left // (2 * self.count))
                tasks[-1].pieces.append(Piece(number, start, part))
                start += len(part.openings)
                left, room = left - len(part), room - len(part)
        return tasks


def _games_per_task(duel: Duel) -> int:
    if not duel.is_compiled:
        return 1
    game = duel.game
    moves = game.width * (1 + game.neutral) if game.gravity else min(game.area, 50)
    nodes = sum(
        min(player.limit.nodes or 1e15, 2 * moves ** (min(player.limit.depth or 40, 40) / 2))
        if player.limit
        else 1
        for player in (duel.a, duel.b)
    )
    return max(int(_NODES_PER_TASK / (nodes * min(game.area, 80) / 3)), 1)
