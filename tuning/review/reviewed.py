"""One reviewed game: its judged moves, and the one that decided it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ck_engine import Position
from ck_engine.game import describe_result
from tuning.review.judging import JudgedMove, Value
from tuning.table import Table


@dataclass(frozen=True)
class ReviewedGame:
    """`position` is the last one. `players` holds their names, if the file gave them."""

    position: Position
    moves: tuple[JudgedMove, ...]
    result: str | None
    players: tuple[str, ...] = ()

    @property
    def decisive(self) -> JudgedMove | None:
        """The last move that worsened its player's outcome, unless it only missed a win."""
        last = self._last_error
        if not (last and last.value.outcome):
            return None
        return None if last.best_value.outcome == "win" and not self.result else last

    @property
    def _last_error(self) -> JudgedMove | None:
        return next((move for move in reversed(self.moves) if move.worsens), None)

    @property
    def title(self) -> str:
        names = " against ".join(map("{} ({})".format, self.players, "xo"))
        return ", ".join(filter(None, [names, f"{len(self.moves)} moves", self.result]))

    @property
    def verdict(self) -> str:
        return self.verdict_in(lambda value, move: str(value))

    def verdict_in(self, words: Callable[[Value, JudgedMove], str]) -> str:
        """`words` writes a value that belongs to a move."""
        sentences = [describe_result(self.position)] if self.position.is_over else []
        searched = sum(not move.is_exact for move in self.moves)
        if move := self._last_error:
            proof = "by perfect play" if move.is_exact else "as far as the search sees"
            what = "decided the game" if self.decisive else "missed a win"
            sentences.append(
                f"Move {move.number} {what}, {proof}: {'xo'[move.position.turn]} played "
                f"{move.move} ({words(move.value, move)}) instead of {move.best} "
                f"({words(move.best_value, move)})."
            )
        elif searched:
            sentences.append("No move was shown to change the outcome.")
        else:
            sentences.append("No move changed the outcome.")
        if searched == len(self.moves) > 0:
            sentences.append("The solver was too slow, so all moves were judged by search.")
        elif searched:
            sentences.append(f"The scores are exact from move {searched + 1} on.")
        return " ".join(sentences)

    def table(self) -> Table:
        """A row for each move, with scores for the player who made it."""
        columns = ["no", "side", "move", "score", "better", "difference"]
        table = pd.DataFrame(map(self._row, self.moves), columns=columns)
        return Table.of(table, self.title, [self.verdict], game=self.position.game)

    def marked(self, move: JudgedMove) -> str:
        """The move, with ? if it worsens the outcome, and ?? if it decided the game."""
        if not move.worsens:
            return str(move.move)
        return f"{move.move} ??" if move is self.decisive else f"{move.move} ?"

    def _row(self, move: JudgedMove) -> tuple[int, str, str, str, str, str]:
        better = "" if move.best == move.move else f"{move.best} ({move.best_value})"
        side = "xo"[move.position.turn]
        return move.number, side, self.marked(move), str(move.value), better, move.reason

    def _repr_html_(self) -> str | None:
        return self.table()._repr_html_()

    def to_dict(self) -> dict[str, Any]:
        return {
            "moves": [move.to_dict() for move in self.moves],
            "decisive": self.decisive.number if self.decisive else None,
            "result": self.result,
            "players": list(self.players),
        }
