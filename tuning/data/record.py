"""The one kind of record that every file format is read into."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ck_engine import Game, Position, Solution
from ck_engine.game import encode_move, parse_moves

FIRST_WINS, SECOND_WINS, DRAW = "1-0", "0-1", "1/2-1/2"
WIN_OF_SEAT = (FIRST_WINS, SECOND_WINS)


@dataclass(slots=True)
class Record:
    """A position or a game, as a file holds it: either `moves` or a `board`.

    It holds text, since a million `Position`s with their histories would not fit in memory.
    """

    game: Game
    line: int = 0
    moves: str = ""
    board: str = ""
    result: str | None = None  # as the file gives it
    is_forfeit: bool = False  # a reader may set it for any game: a line on the board clears it
    score: int | None = None  # for the side to move, on Pons's scale
    move_scores: tuple[float, ...] = ()  # one for each column
    opening: int = 0  # how many of the moves came from a book, if the file says
    players: tuple[str, ...] = ()
    is_recorded: bool = False  # by another program, as a whole game that may lack a result
    ending: str | None = None  # the result that stands on the board, if the game is over

    @property
    def position(self) -> Position:
        """The position after the last move."""
        return Position(self.game, self.moves, board=self.board or None)

    @property
    def count(self) -> int:
        """The number of pieces on the board."""
        return self.game.area - self.board.count(".") if self.board else len(self.words())

    @property
    def is_game(self) -> bool:
        """Whether these are the moves of a game that was played out, or ended some other way."""
        return not self.board and bool(self.result or self.ending)

    def words(self) -> list[str]:
        """The moves, one by one, as Position writes them."""
        game = self.game
        if game.gravity and game.width < 10 and self.moves.isdecimal():
            return list(self.moves)
        words = self.moves.lower().replace(",", " ").split()
        if empty_board_numbers(game).keys() >= set(words):  # many times faster than parsing
            return words
        return [str(move) for move in parse_moves(game, self.moves)]

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(", ".join(f"{name}: {value}" for name, value in self.to_dict().items()))

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = (
            {"board": self.board.upper()} if self.board else {"moves": " ".join(self.words())}
        )
        if self.result:
            fields["result"] = self.result
        if self.score is not None:
            fields["score"] = self.score
        if self.move_scores:
            fields["move_scores"] = list(self.move_scores)
        return fields


@lru_cache(maxsize=16)
def empty_board_numbers(game: Game) -> dict[str, int]:
    """The text of every move, and the number that it would have as the first of a game."""
    start = Position(game)
    return {str(move): encode_move(start, move) for move in start.legal_moves()}


def result_of(position: Position) -> str | None:
    if not position.is_over:
        return None
    return DRAW if position.winner is None else WIN_OF_SEAT[position.winner]


def result_of_score(score: int, turn: int) -> str:
    """How the game ends, by a score for the side to move."""
    return WIN_OF_SEAT[turn if score > 0 else 1 - turn] if score else DRAW


def pons_score(position: Position, solution: Solution) -> int | None:
    """0 for a draw; else one more than the pieces that the winner has left, negative for a loss.

    >>> position = Position("connect4", "226744515337")
    >>> pons_score(position, Solver("connect4").solve(position))
    7
    """
    if solution.plies is None:
        return None
    if solution.outcome == "draw":
        return 0
    size = (position.game.area + 2 - position.count - solution.plies) // 2
    return size if solution.outcome == "win" else -size
