"""What every format is given, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.evaluation import preset
from ck_engine.protocols import distance
from tuning.export import VENUES, Venue

SHELL_GAMES = (*VENUES["connectk"].games, "9x7k5")  # and the default board with gravity


class EntryBoard(NamedTuple):
    """A game, the weights that play it, and the name of their source."""

    game: Game
    weights: Weights
    name: str


@dataclass(frozen=True)
class Entry:
    """Weights for each board, and the options of the export."""

    boards: tuple[EntryBoard, ...]
    built_in: str  # the weights for boards that the user's own do not suit
    name: str
    limit: Limit
    check: int  # how many positions to compare; 0 skips every check
    force: bool  # whether any file may be replaced
    venue: Venue | None = None

    def covering(self, games: Iterable[str]) -> "Entry":
        """The entry with its venue's boards too, or else these, each with the nearest weights."""
        boards = {board.game: board for board in self.boards}
        for game in map(Game.parse, self.venue.games if self.venue else games):
            sources = [board for board in self.boards if board.game.rules == game.rules]
            # A heuristic's tables, for one, are zero on any other board.
            sources = [board for board in sources if board.weights.vector(game).any()]
            sources.append(EntryBoard(game, preset(self.built_in, game), self.built_in))
            nearest = min(sources, key=lambda source: distance(source.weights, game))
            boards.setdefault(game, nearest._replace(game=game))
        return replace(self, boards=tuple(boards.values()))

    def only_weights(self, format: str) -> Weights:
        """For a format that holds one set of weights, which may be made for several boards."""
        weights = self.boards[0].weights
        if len(self.boards) > 1 and not all(
            board.game in weights.games and board.weights == weights for board in self.boards
        ):
            raise InputError(
                f"the {format} format holds one board, or boards with the same weights; give --game"
            )
        return weights

    def check_tournament_name(self) -> None:
        if not self.name.endswith("AI"):
            raise InputError(f"the tournament loads only names that end in AI, like {self.name}AI")


class Exported(NamedTuple):
    path: Path
    boards: tuple[EntryBoard, ...]
    checked: bool = False
    note: str = ""  # how the result was checked, or why it was not
    usage: str = ""  # what to do with the file
