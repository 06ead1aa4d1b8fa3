"""The referee: legality, clocks and forfeits. It knows no protocol."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ck_engine import InputError, Position
from ck_engine.players import Mover, Reply
from tuning.players.clock import Allowance, Clock, TimeControl

FORFEIT_KINDS = TIME, ILLEGAL, CRASH, FLOOD = "time", "illegal move", "crash", "flood"


class ForfeitError(Exception):
    """A player has lost the game by a fault. The message reads on from its name."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


class Seat(ABC):
    """An engine's or a function's place in one game: a `Mover` that moves in time, or forfeits.

    The abstract methods raise TimeoutError when time is up or `stop` is set, InputError for an
    answer that is not a move, and ForfeitError for any other fault.
    """

    def __init__(self, control: TimeControl) -> None:
        self.control, self._clock = control, Clock(control)

    def __call__(self, position: Position, seconds: float | None, stop: threading.Event) -> Reply:
        try:
            return self._move(position, stop)
        except TimeoutError:
            kind, reason = TIME, f"did not move within {self._clock.nearest_limit()}"
        except InputError as error:
            kind, reason = ILLEGAL, f"made an illegal move ({error})"
        except ForfeitError as error:
            kind, reason = error.kind, str(error)
        words = self.dismiss()
        raise ForfeitError(kind, f"{reason}; its last words: {words}" if words else reason)

    @abstractmethod
    def prepare(self, position: Position, stop: threading.Event) -> float:
        """Get ready to be asked. Returns the seconds of start-up that the answer may still use."""

    @abstractmethod
    def ask(
        self, position: Position, allowance: Allowance, deadline: float, stop: threading.Event
    ) -> Reply:
        """The player's answer, by that `time.monotonic()`."""

    @abstractmethod
    def dismiss(self) -> str:
        """End the player after a fault. Returns its last words."""

    def _move(self, position: Position, stop: threading.Event) -> Reply:
        called = time.monotonic()
        head_start = self.prepare(position, stop)
        self._clock.charge(time.monotonic() - called)
        allowance, started = self._clock.allowance(), time.monotonic() + head_start
        reply = self.ask(position, allowance, started + allowance.seconds + allowance.grace, stop)
        self._clock.charge_move(max(time.monotonic() - started, 0))
        position.square_of(reply.move)  # raises if it is illegal
        return reply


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
