"""The places where jobs run, with the same methods: threads, processes, and a Dask cluster."""

import asyncio
import logging
import os
import signal
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakValueDictionary

import ck_engine
from ck_engine import InputError
from ck_engine.search import Stop, hash_of
from tuning.players.watchdog import Watchdog

_CONNECT_SECONDS = 10
_CHECK_SECONDS = 1.0
# Each worker has one core, so a model's library should not start a thread for every core.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}

log = logging.getLogger(__name__)


class Job(Protocol):
    """Work that can be pickled, and that returns soon after `stop` is set."""

    @property
    def games(self) -> int:
        """How far it moves the progress bar."""

    def run(self, stop: Stop) -> Any: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def code_version() -> str:
    """A hash of all the code that workers run."""
    engine, toolkit = Path(ck_engine.__file__).parent, Path(__file__).parents[1]
    return hash_of(engine.rglob("*.py"), hash_of(toolkit.rglob("*.py")))


class Threads:
    def __init__(self, count: int) -> None:
        self.threads, self._executor = count, ThreadPoolExecutor(count)
        self._stop = Stop()

    def keep_to_cores(self) -> None:
        """Called before timed games."""
        if self.threads > cores():
            log.warning(
                "Timed games need a core each, so %d workers play, not %d.", cores(), self.threads
            )
            self._executor.shutdown()
            self.threads, self._executor = cores(), ThreadPoolExecutor(cores())

    def submit(self, job: Job) -> Future[Any]:
        return self._executor.submit(job.run, self._stop)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def check(self) -> None:
        """Called while nothing finishes. Threads cannot get lost."""

    def halt(self, futures: list[Future[Any]]) -> None:
        """End all jobs so far. Later ones are not affected."""
        for future in futures:
            future.cancel()
        self._stop.set()
        self._stop = Stop()

    def close(self) -> None:
        self._stop.set()
        self._executor.shutdown(cancel_futures=True)


class Processes:
    """For players in Python, which threads would not speed up. They start with the first job."""

    def __init__(self, count: int) -> None:
        self.threads, self._watchdog = count, Watchdog()
        self._executor: Any = None

    def submit(self, job: Job) -> Future[Any]:
        if not self._executor:
            from loky import ProcessPoolExecutor

            self._watchdog.start()
            variables = _ONE_THREAD | {self._watchdog.tag: "1"}
            self._executor = ProcessPoolExecutor(
                self.threads, initializer=_begin_worker, env=variables
            )
        with _deaf_children(), _alive():
            return self._executor.submit(_run_in_worker, job)

    def result(self, future: Future[Any]) -> Any:
        with _alive():
            return future.result()

    def check(self) -> None:
        """A worker that dies fails its jobs."""

    def halt(self, futures: list[Future[Any]]) -> None:
        self.close()

    def close(self) -> None:
        executor, self._executor = self._executor, None
        try:
            if executor:
                executor.shutdown(kill_workers=True)
        finally:
            self._watchdog.close()


@contextmanager
def _alive() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise OSError(
            "a worker process died while it ran a Python player, which may have crashed or run "
            "out of memory; try one worker"
        ) from None


@contextmanager
def _deaf_children() -> Iterator[None]:
    """Processes started inside never hear the terminal's Ctrl-C, not even while they start."""
    if sys.platform == "win32":
        yield
        return
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _begin_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # what a player prints must not get into a command's JSON
    sys.stdout = sys.stderr


def _run_in_worker(job: Job) -> Any:
    return job.run(Stop())


class Cluster:
    def __init__(self, address: str) -> None:
        self._address, self._client = address, _connect(address)
        self._group = uuid.uuid4().hex  # names the jobs that are halted together
        self._checked, self._has_workers = time.monotonic(), True
        try:
            with self._connection():
                while not (threads := self._count_threads()):
                    time.sleep(_CHECK_SECONDS / 4)
                self._crowded = self._check_workers(threads)
        except BaseException:
            self.close()
            raise
        self.threads = sum(threads.values())
        # Without pure=False, Dask would answer tasks that look alike with one result.
        self._executor = self._client.get_executor(pure=False)

    def keep_to_cores(self) -> None:
        if self._crowded:
            raise InputError(
                f"timed games need a core each, but {self._crowded} has more threads than cores"
            )

    def submit(self, job: Job) -> Future[Any]:
        with self._connection():
            return self._executor.submit(_run_remotely, job, self._group, code_version())

    def result(self, future: Future[Any]) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except CancelledError:
            raise self._lost() from None
        except KilledWorker:
            raise OSError(
                "every Dask worker that took one of the tasks died; see their logs"
            ) from None

    def check(self) -> None:
        if time.monotonic() > self._checked + _CHECK_SECONDS:
            with self._connection():
                self._count_threads()
            self._checked = time.monotonic()

    def halt(self, futures: list[Future[Any]]) -> None:
        """Dask cannot stop a task that has begun, so the workers are told to set its flag."""
        group, self._group = self._group, uuid.uuid4().hex
        with suppress(OSError), self._connection():
            self._client.run(_halt_remotely, group, on_error="ignore", callback_timeout=2)
            for future in futures:
                future.cancel()

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=2)

    def _count_threads(self) -> dict[str, int]:
        threads = self._client.nthreads()
        if self._has_workers and not threads:
            log.warning("The scheduler at %s has no workers; waiting for one.", self._address)
        self._has_workers = bool(threads)
        return threads

    @contextmanager
    def _connection(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._lost()
        try:
            yield
        except Exception as error:
            # Dask has no one error for this, but its client knows.
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise self._lost() from None
            raise

    def _lost(self) -> ConnectionError:
        return ConnectionError(
            f"lost the Dask scheduler at {self._address}; when it is back, the same command "
            "resumes a study, or a match with --out"
        )

    def _check_workers(self, threads: dict[str, int]) -> str | None:
        """Refuses workers with other code. Returns a host with more threads than cores, if any."""

        def describe() -> tuple[str, int]:
            # Sent by value, so that a worker without the project can still be told apart.
            from tuning.arena import pools

            return pools.code_version(), pools.cores()

        per_host: dict[str, int] = {}
        crowded = None
        for worker, answer in self._client.run(describe, on_error="return").items():
            if isinstance(answer, Exception) or answer[0] != code_version():
                raise InputError(
                    f"worker {worker} runs different code; install this version of ck-tuning there"
                )
            host = worker.rpartition(":")[0]
            per_host[host] = per_host.get(host, 0) + threads.get(worker, 0)
            if per_host[host] > answer[1]:
                crowded = host
        return crowded


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "a scheduler needs the cluster extra: pip install 'ck-tuning[cluster]'"
        ) from None
    logging.getLogger("distributed.client").addFilter(_is_worth_logging)
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address}: {str(error).splitlines()[0]}"
        ) from None


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Closing a client that is trying to reconnect makes Dask log a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


# On a worker: each group's flag. A halted one is kept for jobs that were still on their way.
_flags: WeakValueDictionary[str, Stop] = WeakValueDictionary()
_halted: deque[Stop] = deque(maxlen=100)
_flags_lock = threading.Lock()


def _flag_of(group: str) -> Stop:
    with _flags_lock:
        return _flags.setdefault(group, Stop())


def _run_remotely(job: Job, group: str, version: str) -> Any:
    if version != code_version():  # workers can join a cluster at any time
        raise InputError("a worker runs different code; install this version of ck-tuning there")
    return job.run(_flag_of(group))


def _halt_remotely(group: str) -> None:
    flag = _flag_of(group)
    flag.set()
    _halted.append(flag)
