"""Running outside engines: starting them, keeping them between games, and ending them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ck_engine import InputError, Position
from ck_engine.players import Mover, Reply
from tuning.players.clock import Allowance, TimeControl
from tuning.players.drivers import Driver
from tuning.players.process import Process
from tuning.players.referee import CrashError, FloodError, Supervised
from tuning.players.watchdog import Watchdog

# An engine that takes longer than this to begin another game is replaced.
_RESTART_SECONDS = 3.0


@dataclass(frozen=True)
class Launch:
    """How to run an engine. Processes with equal launches can stand in for one another."""

    driver: type[Driver]
    command: tuple[str, ...]
    folder: str | None
    variables: tuple[tuple[str, str], ...]
    options: tuple[tuple[str, str], ...]
    control: TimeControl


class Engines:
    """The engines of some games. At most `spare` wait between games, and none outlives `close`."""

    def __init__(self, spare: int = 0) -> None:
        self._spare = spare
        self._waiting: list[tuple[Launch, Driver]] = []  # oldest first
        self._single_use: set[Launch] = set()
        self._lock = threading.Lock()
        self._watchdog = Watchdog()

    @contextmanager
    def seat(self, launch: Launch, seed: int) -> Iterator[Mover]:
        """Sit an engine down for one game."""
        rival = _EngineRival(self, launch, seed)
        try:
            yield Supervised(rival, launch.control)
        finally:
            rival.leave()

    def close(self) -> None:
        _end([driver for _, driver in self._waiting])
        self._waiting.clear()
        self._watchdog.close()

    def start(self, launch: Launch) -> Driver:
        process = Process(launch.command, launch.folder, dict(launch.variables), self._watchdog)
        return launch.driver(process, launch.control, dict(launch.options))

    def take(self, launch: Launch) -> Driver | None:
        with self._lock:
            for place, (kept, _) in enumerate(self._waiting):
                if kept == launch:
                    return self._waiting.pop(place)[1]
        return None

    def put_back(self, launch: Launch, driver: Driver) -> None:
        surplus = [driver]
        if launch.driver.lasts == "match" and launch not in self._single_use:
            with self._lock:
                self._waiting.append((launch, driver))
                surplus = [self._waiting.pop(0)[1]] if len(self._waiting) > self._spare else []
        _end(surplus)

    def stop_keeping(self, launch: Launch) -> None:
        self._single_use.add(launch)


class _EngineRival:
    """One seat in one game, and the process that fills it just now."""

    def __init__(self, engines: Engines, launch: Launch, seed: int) -> None:
        self._engines, self._launch, self._seed = engines, launch, seed
        self._driver: Driver | None = None

    def prepare(self, position: Position, stop: threading.Event) -> float:
        startup = self._launch.control.startup
        if self._driver and self._driver.lasts == "move":
            self.leave()
        if self._driver and self._driver.can_follow(position):
            return 0.0
        self._driver = self._driver or self._engines.take(self._launch)
        if self._driver:
            try:
                self._new_game(self._driver, position, min(startup, _RESTART_SECONDS), stop)
                return 0.0
            except (TimeoutError, InputError, CrashError, FloodError):
                self._engines.stop_keeping(self._launch)
                self.dismiss()
        self._driver = self._engines.start(self._launch)
        self._new_game(self._driver, position, startup, stop)
        return 0.0 if self._driver.greets else startup

    def ask(
        self, position: Position, allowance: Allowance, deadline: float, stop: threading.Event
    ) -> Reply:
        assert self._driver
        self._driver.process.expect(deadline, stop)
        reply = self._driver.ask(position, allowance)
        is_fallback = self._driver.process.end_exchange()
        return reply._replace(is_fallback=is_fallback)

    def dismiss(self) -> str:
        driver, self._driver = self._driver, None
        if driver is None:
            return ""
        driver.process.close()
        return driver.process.last_words()

    def leave(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            self._engines.put_back(self._launch, driver)

    def _new_game(
        self, driver: Driver, position: Position, seconds: float, stop: threading.Event
    ) -> None:
        driver.process.expect(time.monotonic() + seconds, stop)
        driver.new_game(position.game, self._seed)


def _end(drivers: list[Driver]) -> None:
    started = time.monotonic()
    for driver in drivers:
        driver.process.note_family()
        driver.say_goodbye()
    for driver in drivers:
        driver.process.close(max(started + driver.exit_seconds - time.monotonic(), 0))
