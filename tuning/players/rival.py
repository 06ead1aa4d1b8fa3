"""What the players that users bring have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ck_engine import Game
from ck_engine.players import Player
from tuning.players.code import Code


@dataclass(frozen=True)
class Rival(Player):
    """Its `identity` covers only its settings. sameness.py tells whether its code has changed."""

    is_rival = True

    @property
    @abstractmethod
    def home(self) -> Path:
        """The folder from which its files are counted, so that they can be moved together."""

    @abstractmethod
    def files_read(self, game: Game) -> list[Path]:
        """The user's files that it reads and does not write."""

    @property
    def source(self) -> str:
        """A hash of any of its code that is in no file."""
        return ""

    def scores_in(self, game: Game) -> Iterator[float]:
        """Its scores of some fixed boards, if it scores boards."""
        return iter(())


@dataclass(frozen=True)
class PythonPlayer(Rival):
    code: Code
    keeps_state: ClassVar[bool] = False  # if so, it plays in other processes only on request

    @property
    def edition(self) -> str:
        return self.code.token

    @property
    def home(self) -> Path:
        return self.code.project.root if self.code.project else Path.cwd()

    @property
    def source(self) -> str:
        return "" if self.code.project else self.code.digest

    def files_read(self, game: Game) -> list[Path]:
        return self.code.files
