"""Where duels are played: threads on this machine, or a Dask cluster."""

import logging
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import ck_engine
from ck_engine import InputError
from ck_engine.players import Player
from ck_engine.search import Stop, hash_of
from tuning.arena.duel import Duel, Played
from tuning.progress import Progress

MAX_WORKERS = 1024
# About a tenth of a second: short enough to share out evenly, long enough to hide the overhead.
_NODES_PER_TASK = 600_000
_CONNECT_SECONDS = 10

log = logging.getLogger(__name__)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def code_version() -> str:
    """A hash of all the code that workers run."""
    engine = Path(ck_engine.__file__).parent
    return hash_of(engine.rglob("*.py"), hash_of(Path(__file__).parent.glob("*.py")))


class Workers:
    """A context in which duels can be played. Leaving it stops any that are still running."""

    def __init__(
        self, count: int | None = None, scheduler: str | None = None, players: Iterable[Player] = ()
    ) -> None:
        if count is not None and not 1 <= count <= MAX_WORKERS:
            raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {count}")
        self.count = count or cores()
        self._timed = any(player.limit.time for player in players)
        if self._timed and self.count > cores() and not scheduler:
            log.warning(
                "Timed games need a core each, so %d workers play, not %d.", cores(), self.count
            )
            self.count = cores()
        self._scheduler = scheduler
        self._stop = Stop()
        self._cleanup = ExitStack()
        self._executor: Executor

    def __enter__(self) -> "Workers":
        if self._scheduler:
            self._executor = self._connect(self._scheduler)
        else:
            self._executor = self._cleanup.enter_context(ThreadPoolExecutor(self.count))
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._cleanup.close()

    def play(self, duels: Sequence[Duel], progress: Progress | None = None) -> list[Played]:
        """The results, in the order of `duels`, however the work was shared out."""
        tasks = iter(enumerate(plan := self._plan(duels)))
        running: dict[Future[list[Played]], int] = {}
        results: list[list[Played]] = [[] for _ in plan]
        while True:
            # A short queue keeps memory flat and lets Ctrl-C take effect at once.
            while len(running) < 4 * self.count and (task := next(tasks, None)):
                pieces = [piece for _, piece in task[1]]
                running[self._executor.submit(_play, pieces, self._stop, code_version())] = task[0]
            if not running:
                break
            for future in wait(running, 0.25, FIRST_COMPLETED).done:
                results[running.pop(future)] = played = future.result()
                if progress:
                    progress.advance(sum(len(piece.points) for piece in played))
        parts: list[list[Played]] = [[] for _ in duels]
        for pieces_of_task, played in zip(plan, results, strict=True):
            for (number, _), piece in zip(pieces_of_task, played, strict=True):
                parts[number].append(piece)
        return [Played.join(pieces) for pieces in parts]

    def _plan(self, duels: Sequence[Duel]) -> list[list[tuple[int, Duel]]]:
        """Split large duels and group small ones. Tasks shrink, so that workers end together."""
        tasks: list[list[tuple[int, Duel]]] = []
        left, room = sum(map(len, duels)), 0
        for number, duel in enumerate(duels):
            most = _games_per_task(duel)
            for piece in duel.split(min(most, max(left // (4 * self.count), 8))):
                if len(piece) > room:
                    tasks.append([])
                    room = min(most, left // (2 * self.count))
                tasks[-1].append((number, piece))
                left, room = left - len(piece), room - len(piece)
        return tasks

    def _connect(self, address: str) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                "a scheduler needs the cluster extra: pip install 'ck-tuning[cluster]'"
            ) from None
        try:
            client: Any = self._cleanup.enter_context(
                Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {address}: {str(error).splitlines()[0]}"
            ) from None
        threads = client.nthreads()
        if not threads:
            log.warning("The scheduler at %s has no workers yet; waiting for one.", address)
            client.wait_for_workers(1)
            threads = client.nthreads()
        self._check_cluster(client, threads)
        self.count = sum(threads.values())
        # Without pure=False, Dask would answer tasks that look alike with one result.
        return client.get_executor(pure=False)

    def _check_cluster(self, client: Any, threads: dict[str, int]) -> None:
        def describe() -> tuple[str, int]:
            # Sent by value, so that a worker without the project can still be told apart.
            from tuning.arena import workers

            return workers.code_version(), workers.cores()

        per_host: dict[str, int] = {}
        for worker, answer in client.run(describe, on_error="return").items():
            if isinstance(answer, Exception) or answer[0] != code_version():
                raise InputError(
                    f"worker {worker} runs different code; install this version of ck-tuning there"
                )
            host = worker.rpartition(":")[0]
            per_host[host] = per_host.get(host, 0) + threads.get(worker, 0)
            if self._timed and per_host[host] > answer[1]:
                raise InputError(
                    f"timed games need a core each, but {host} has more threads than its "
                    f"{answer[1]} cores"
                )


def _play(duels: list[Duel], stop: Stop, version: str) -> list[Played]:
    if version != code_version():  # workers can join a cluster at any time
        raise InputError("a worker runs different code; install this version of ck-tuning there")
    return [duel.play(stop) for duel in duels]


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
