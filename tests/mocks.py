"""Player strings for mock_engine.py, and what its processes did."""

import shlex
import sys
import time
from pathlib import Path

import psutil

from ck_engine.players import Reply
from ck_engine.protocols.timed_player import quick_move


def mock(protocol, quirks="", options=""):
    command = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("mock_engine.py"))])
    return f"{protocol}:{command} {protocol} {quirks}@dir=.,{options}"


def lines_of(name):
    return Path(name).read_text().splitlines() if Path(name).exists() else []


def living_mocks():
    return [pid for line in lines_of("pids") for pid in line.split() if _is_alive(int(pid))]


def wait_until(condition):
    """The limit is only there so that a failure ends. Left alone, mocks would sleep for longer."""
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def _is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Stopwatch:
    """A player that notes the time that it is given."""

    def prepare(self, game, seconds):
        self.seconds = []

    def move(self, position, seconds, asked, cap=None):
        self.seconds.append(seconds)
        return Reply(quick_move(position))
