"""The referee: legality, clocks and forfeits. It knows no protocol."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ck_engine import InputError, Position
from ck_engine.players import Mover, Reply
from tuning.players.clock import Allowance, Clock, TimeControl

FORFEIT_KINDS = TIME, ILLEGAL, CRASH, FLOOD = "time", "illegal move", "crash", "flood"


class CrashError(Exception):
    """A rival has exited, or has reported an error. The message reads on from its name."""


class FloodError(Exception):
    """A rival has written more than any move needs."""


class ForfeitError(Exception):
    """A player has lost the game by a fault. The message reads on from its name."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class Rival(Protocol):
    """A player that is not trusted: an outside engine or a user's function.

    Its methods raise TimeoutError when time is up or `stop` is set, InputError for an answer that
    is not a move, CrashError or FloodError.
    """

    def prepare(self, position: Position, stop: threading.Event) -> float:
        """Get ready to be asked. Returns the seconds of start-up that the answer may still use."""

    def ask(
        self, position: Position, allowance: Allowance, deadline: float, stop: threading.Event
    ) -> Reply:
        """Its answer, by that `time.monotonic()`."""

    def dismiss(self) -> str:
        """End it after a fault. Returns its last words."""


class Supervised:
    """A rival's seat for one game: a `Mover` that gives a legal move in time, or forfeits."""

    def __init__(self, rival: Rival, control: TimeControl) -> None:
        self._rival, self._control = rival, control
        self._clock = Clock(control)

    def __call__(self, position: Position, seconds: float | None, stop: threading.Event) -> Reply:
        try:
            return self._move(position, self._prepare(position, stop), stop)
        except TimeoutError:
            raise self._forfeit(
                TIME, f"did not move within {self._clock.nearest_limit()}"
            ) from None
        except InputError as error:
            raise self._forfeit(ILLEGAL, f"made an illegal move ({error})") from None
        except CrashError as error:
            raise self._forfeit(CRASH, str(error)) from None
        except FloodError:
            raise self._forfeit(FLOOD, "flooded its output") from None

    def _prepare(self, position: Position, stop: threading.Event) -> float:
        started = time.monotonic()
        try:
            head_start = self._rival.prepare(position, stop)
        except TimeoutError:
            raise self._forfeit(TIME, f"did not start within {self._control.startup:g} s") from None
        self._clock.charge(time.monotonic() - started)
        return head_start

    def _move(self, position: Position, head_start: float, stop: threading.Event) -> Reply:
        allowance, started = self._clock.allowance(), time.monotonic() + head_start
        deadline = started + allowance.seconds + allowance.grace
        reply = self._rival.ask(position, allowance, deadline, stop)
        self._clock.charge_move(max(time.monotonic() - started, 0))
        position.square_of(reply.move)
        return reply

    def _forfeit(self, kind: str, reason: str) -> ForfeitError:
        if words := self._rival.dismiss():
            reason += f"; its last words: {words}"
        return ForfeitError(kind, reason)


class Turn(NamedTuple):
    seat: int
    reply: Reply
    seconds: float


class Refereed(NamedTuple):
    position: Position
    winner: int | None
    forfeit: ForfeitError | None  # by the side to move
    turns: list[Turn]


def referee(position: Position, movers: Sequence[Mover], stop: threading.Event) -> Refereed:
    """Play `position` out, or until `stop` is set. `movers` are in the order of their seats."""
    turns: list[Turn] = []
    while not (position.is_over or stop.is_set()):
        seat, started = position.turn, time.perf_counter()
        try:
            reply = movers[seat](position, None, stop)
        except ForfeitError as error:
            return Refereed(position, 1 - seat, error, turns)
        turns.append(Turn(seat, reply, time.perf_counter() - started))
        position = position.play(reply.move)
    return Refereed(position, position.winner, None, turns)
