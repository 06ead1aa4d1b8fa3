"""What a driver is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

from ck_engine import Game, Position
from ck_engine.players import Reply
from tuning.players.clock import Allowance, TimeControl
from tuning.players.commands import find_program
from tuning.players.process import Process


class Driver(ABC):
    """Translates between positions and one running engine. Judging is left to the referee.

    It raises InputError for an answer that is not a move, and ForfeitError for one that reports
    an error. Its methods may block, since `Process.run` keeps the deadline.
    """

    usual_control: ClassVar[TimeControl]  # that of the protocol's own controller
    usual_game: ClassVar[str | None] = None  # if it cannot play Connect Four
    lasts: ClassVar[Literal["move", "game", "match"]]  # what one process may serve
    greets: ClassVar[bool] = False  # whether it has a `new_game`
    runs_in_own_folder: ClassVar[bool] = False  # unless `dir` is given
    owns_output: ClassVar[bool] = True  # whether the engine writes it, and not a host of ours
    exit_seconds: ClassVar[float] = 0.2
    line_end = "\n"

    def __init__(self, process: Process, control: TimeControl, options: Mapping[str, str]) -> None:
        self.process, self.control, self.options = process, control, options

    @staticmethod
    @abstractmethod
    def plays(game: Game) -> bool: ...

    @staticmethod
    def command(words: Sequence[str], folder: str | None) -> tuple[str, ...]:
        """What to run in `folder`, given the words of the player string."""
        return find_program(words[0], folder), *words[1:]

    def new_game(self, game: Game, seed: int) -> None:  # noqa: B027
        """Begin a game, and wait until the engine is ready."""

    def can_follow(self, position: Position) -> bool:
        """Whether `position` can be asked next without a new game, as after a retraction."""
        return True

    @abstractmethod
    def ask(self, position: Position, allowance: Allowance) -> Reply: ...

    def say_goodbye(self) -> None:
        self.process.send("", is_last=True)
