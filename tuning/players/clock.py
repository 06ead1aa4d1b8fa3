"""Time controls, and one player's clock in one game."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

_LEAST_MARGIN = 0.25  # a busy machine can keep a process waiting nearly this long


@dataclass(frozen=True)
class TimeControl:
    """All in seconds of wall time."""

    time: float  # for a move
    clock: float | None = None  # for a game
    increment: float = 0.0  # added to the clock after each move
    margin: float = 0.0  # lateness that is forgiven
    startup: float = 0.0  # for a new process
    banked: bool = False  # the margin must last the whole game, as on Kaggle

    def with_time(self, time: float) -> "TimeControl":
        """Less time cuts the margin to one move's time, or a bank in proportion.

        Starting takes as long as ever, so `startup` makes up for the cut.
        """
        moves = max(self.margin / self.time, 1)
        margin = min(self.margin, max(moves * time, _LEAST_MARGIN))
        startup = max(self.startup, self.margin - margin)
        return replace(self, time=time, margin=margin, startup=startup)


class Allowance(NamedTuple):
    """The time for one move. A player forfeits after `seconds + grace`."""

    seconds: float
    grace: float
    clock: float  # what is left for the game; infinite if there is no limit


class Clock:
    def __init__(self, control: TimeControl) -> None:
        self._control = control
        self._left = control.clock or math.inf
        self._margin = control.margin

    def allowance(self) -> Allowance:
        seconds = max(min(self._control.time, self._left), 0)
        # The margin forgives the game limit once, not at every move. A bank is only for moves.
        overdraft = 0 if self._control.banked else self._margin
        return Allowance(seconds, min(self._margin, self._left + overdraft - seconds), self._left)

    def charge(self, seconds: float) -> None:
        self._left -= seconds

    def charge_move(self, seconds: float) -> None:
        self.charge(seconds - self._control.increment)
        if self._control.banked:
            self._margin -= max(seconds - self._control.time, 0)

    def nearest_limit(self) -> str:
        """The limit that the next move would break first."""
        control, allowance = self._control, self.allowance()
        if allowance.seconds < control.time or allowance.grace < self._margin:
            return f"its game limit of {control.clock:g} s"
        if control.banked and control.margin:
            return f"its move limit of {control.time:g} s and its bank of {control.margin:g} s"
        return f"its move limit of {control.time:g} s"
