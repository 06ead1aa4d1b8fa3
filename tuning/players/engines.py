"""Keeping outside engines running between games, and ending them."""

import threading
import time
from collections.abc import Hashable

from tuning.players.drivers import Driver
from tuning.players.watchdog import Watchdog


class Engines:
    """The engines of some games. At most `spare` wait between games, and none outlives `close`."""

    def __init__(self, spare: int = 0) -> None:
        self.watchdog = Watchdog()
        self.single_use: set[Hashable] = set()  # the players that have failed to restart
        self._spare = spare
        self._waiting: list[tuple[Hashable, Driver]] = []  # oldest first
        self._lock = threading.Lock()

    def take(self, player: Hashable) -> Driver | None:
        with self._lock:
            for place, (kept, _) in enumerate(self._waiting):
                if kept == player:
                    return self._waiting.pop(place)[1]
        return None

    def put_back(self, player: Hashable, driver: Driver) -> None:
        surplus = [driver]
        if driver.lasts == "match" and player not in self.single_use:
            with self._lock:
                self._waiting.append((player, driver))
                surplus = [self._waiting.pop(0)[1]] if len(self._waiting) > self._spare else []
        _end(surplus)

    def close(self) -> None:
        _end([driver for _, driver in self._waiting])
        self._waiting.clear()
        self.watchdog.close()


def _end(drivers: list[Driver]) -> None:
    started = time.monotonic()
    for driver in drivers:
        driver.process.ask_to_exit(driver.say_goodbye)
    for driver in drivers:
        driver.process.close(started + driver.exit_seconds)
