"""Reviews of whole games: a table, a page, and the move that decided each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from textwrap import fill
from typing import Any

from ck_engine import Game, InputError, Position
from ck_engine.players import SearchPlayer
from tuning.arena.progress import Progress
from tuning.data.reading import read_positions
from tuning.data.record import Record, result_of
from tuning.ownership import write_files
from tuning.players.parsing import PlayerLike, game_for, make_player
from tuning.review.chances import Chances, fit_chances
from tuning.review.explain import analysis_limit
from tuning.review.judging import Judge
from tuning.review.page import as_shown
from tuning.review.reviewed import ReviewedGame
from tuning.review.solving import Oracle
from tuning.table import format_table
from tuning.table.chart import template

MAX_GAMES = 10_000
_GAMES_IN_A_NOTEBOOK = 5


@dataclass(frozen=True, repr=False)
class Review:
    """Reviewed `games`, each with `moves`, `decisive`, `verdict` and `table()`. Notebooks draw it.

    >>> review = review_games(Position("tictactoe", "b2 a2 a1 c3 c1 b1 a3"))
    >>> review.games[0].decisive.number
    2
    """

    player: str
    games: tuple[ReviewedGame, ...]
    _judge: SearchPlayer = field(compare=False)

    @cached_property
    def chances(self) -> Chances:
        """The fitted curve that turns scores into chances of winning on the page."""
        moves = (move for game in self.games for move in game.moves)
        if all(move.value.outcome and move.best_value.outcome for move in moves):
            return Chances((), (), "Every chance here is proven, and a draw counts half.")
        return fit_chances(self._judge, self.games[0].position.game)

    @property
    def legend(self) -> str:
        return (
            f"Scores are for the side that moves. Numbers are from {self.player}, and wins count "
            "single moves. ? worsens the outcome, and ?? decides the game. The difference "
            "is what each feature gains by the better move."
        )

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write one self-contained HTML page. `force` is as in `write_table`."""
        write_files({Path(path): self._html(len(self.games), is_page=True)}, force)

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": str(self.games[0].position.game),
            "player": self.player,
            "games": [game.to_dict() for game in self.games],
        }

    def __str__(self) -> str:
        parts = []
        for number, game in enumerate(self.games, start=1):
            table = game.table()
            table.title = f"Game {number}: {game.title}"
            parts.append(format_table(table).rstrip())
        return "\n\n".join([fill(self.legend, 100), *parts])

    def __repr__(self) -> str:
        return f"<Review by {self.player}; games: {len(self.games):,}>"

    def _repr_html_(self) -> str:
        return self._html(_GAMES_IN_A_NOTEBOOK, is_page=False)

    def _html(self, most: int, is_page: bool) -> str:
        return template(Path(__file__).with_name("review.html.jinja")).render(
            games=self.games,
            shown=[as_shown(game, self.chances) for game in self.games[:most]],
            notes=f"{self.legend} {self.chances.description}",
            is_page=is_page,
        )


def review_games(
    games: str | Path | Position | Iterable[Position],
    player: PlayerLike = "tuned",
    game: Game | str | None = None,
    *,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    solve_time: float | None = None,
    input_format: str | None = None,
    progress: bool = True,
) -> Review:
    """Judge every move of the games in a file, or of those that led to some positions.

    >>> print(review_games(Position("tictactoe", "b2 a2 a1")).games[0].verdict)
    Move 2 decided the game, by perfect play: o played a2 (loss in 6) instead of a1 (draw).
    """
    if isinstance(games, str | Path):
        records = _games_in(games, game, input_format, game_for(game, player))
        ends = [record.position for record in records]
    else:
        ends = [games] if isinstance(games, Position) else list(games)
        if not ends or not all(isinstance(end, Position) for end in ends):
            raise InputError("a review takes a file, a Position or a list of Positions")
        records = [Record(end.game) for end in ends]
    rules = ends[0].game
    made = make_player(player, rules, analysis_limit(rules, depth, nodes, time))
    if not isinstance(made, SearchPlayer):
        raise InputError(f"{made.name} has no weights to explain a game with")
    oracle = Oracle(rules, solve_time)
    judge, reviewed = Judge(made, rules, oracle), []
    with Progress("Reviewing", len(ends), show=progress) as bar:
        for record, end in zip(records, ends, strict=True):
            result = record.result or result_of(end)
            reviewed.append(ReviewedGame(end, tuple(judge.moves(end)), result, record.players))
            if record.score is not None:
                oracle.compare(record, end, oracle.solve_in_game(end, is_patient=True))
            bar.advance()
    oracle.warn(games)
    return Review(str(made), tuple(reviewed), made)


def _games_in(
    file: str | Path, game: Game | str | None, input_format: str | None, default: Game
) -> list[Record]:
    records = read_positions(file, game, input_format, default_game=default)
    if len(records) > MAX_GAMES:
        raise InputError(f"{file}: holds more than the {MAX_GAMES:,} games that a review takes")
    if board := next((record for record in records if record.board), None):
        raise InputError(f"{file}, line {board.line}: is a board, which has no moves to review")
    return records
