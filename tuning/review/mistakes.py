"""The positions where a player gives away a win or a draw, and the families that misled it."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ck_engine import Game, InputError, Limit, Searcher
from ck_engine.game import replay
from ck_engine.players import Player, SearchPlayer
from tuning.arena.own_games import own_games
from tuning.data.reading import read_positions
from tuning.data.record import Record
from tuning.data.replay import move_numbers
from tuning.ownership import write_files
from tuning.players.parsing import PlayerLike, game_for, make_player, one_limit
from tuning.review.scoring import ScoredMove, score_moves
from tuning.review.shares import by_family, difference, line_end
from tuning.table import Table

OWN_GAMES = 20
MAX_OWN_GAMES = 100_000
_FAMILIES_SHOWN = 3


@dataclass(frozen=True)
class Mistakes:
    """A player's mistakes, worst first. As text it is a positions file.

    >>> found = find_mistakes("winpaths@depth=1", game="5x4k4", games=10)
    >>> list(found.blame())
    ['paths']
    """

    player: str
    game: Game
    positions: int
    unsolved: int
    mistakes: tuple[ScoredMove, ...]

    def __len__(self) -> int:
        return len(self.mistakes)

    def __getitem__(self, index: Any) -> Any:
        return self.mistakes[index]

    def blame(self) -> dict[str, int]:
        """For each family, the number of mistakes in which it favored the wrong move the most."""
        culprits = Counter(next(iter(move.families)) for move in self.mistakes if move.families)
        return dict(culprits.most_common())

    def table(self) -> Table:
        rows = map(_cells, self.mistakes)
        table = pd.DataFrame(rows, columns=["position", "played", "best", "pulled_the_wrong_way"])
        heading, *notes = self._summary()
        return Table.of(table, heading, notes, game=self.game)

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the mistakes as a positions file. `force` is as in `write_table`."""
        write_files({Path(path): f"{self}\n"}, force)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "game": str(self.game),
            "families": self.blame(),
            "mistakes": [mistake.to_dict() for mistake in self.mistakes],
        }

    def __str__(self) -> str:
        heading, *notes = self._summary()
        comments = [f"# {self.game}: {heading}", *(f"# {note}" for note in notes)]
        return "\n".join([*comments, *map(_as_line, self.mistakes)])

    def __repr__(self) -> str:
        return f"<Mistakes: {self._summary()[0]}>"

    def _repr_html_(self) -> str | None:
        return self.table()._repr_html_()

    def _summary(self) -> list[str]:
        player = " ".join(self.player.split())
        share = f"{len(self):,} of {self.positions:,}"
        lines = [f"{player} gives away a win or a draw in {share} positions"]
        if self.unsolved:
            lines.append(f"{self.unsolved:,} more could not be solved in time.")
        if blame := self.blame():
            counts = ", ".join(f"{family} {count:,}" for family, count in blame.items())
            lines.append(f"Times that a family pulled hardest the wrong way: {counts}.")
        return lines


def find_mistakes(
    player: PlayerLike = "tuned",
    file: str | Path | None = None,
    game: Game | str | None = None,
    *,
    games: int | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    solve_time: float | None = None,
    seed: int = 0,
    input_format: str | None = None,
    progress: bool = True,
) -> Mistakes:
    """Find where a player gives away a win or a draw, in a file or in `games` against itself.

    >>> worst = find_mistakes("winpaths@depth=1", game="5x4k4", games=10)[0]
    >>> worst.outcome != worst.outcome_after
    True
    """
    if file is None and input_format is not None:
        raise InputError("an input format needs a file")
    if file is not None and games is not None:
        raise InputError("give either a file, or a number of games to play")
    rules = game_for(game, player)
    if file is not None:
        records = read_positions(file, game, input_format, default_game=rules, trust_scores=False)
        rules = records[0].game
    made = make_player(player, rules, one_limit(rules, depth, nodes, time, player))
    if file is None:
        records = _own_games(made, rules, OWN_GAMES if games is None else games, seed, progress)
    scores = score_moves(made, records, file or made.name, solve_time, seed, progress)
    distinct = {mistake.position: mistake for mistake in scores.mistakes}
    mistakes = sorted(distinct.values(), key=lambda mistake: mistake.cost, reverse=True)
    if isinstance(made, SearchPlayer):
        searcher = Searcher(rules, made.weights, made.switches)
        mistakes = [_with_families(mistake, made, searcher) for mistake in mistakes]
    with_moves = tuple(map(_with_history, mistakes))
    return Mistakes(str(made), rules, scores.positions, scores.unsolved, with_moves)


def _own_games(player: Player, game: Game, count: int, seed: int, progress: bool) -> list[Record]:
    if not 1 <= count <= MAX_OWN_GAMES:
        raise InputError(f"games must be from 1 to {MAX_OWN_GAMES:,}, not {count}")
    records, forfeits = own_games(player, game, count, seed, progress)
    if forfeits:
        raise InputError(f"{player.name} {forfeits[0].reason}")
    return records


def _with_history(mistake: ScoredMove) -> ScoredMove:
    """A board gets some order of moves that leads to it, if there is one."""
    position = mistake.position
    if position.history[0].count:
        with suppress(InputError):
            (moves,) = move_numbers([Record(position.game, board=position.board)])
            return replace(mistake, position=replay(position.game, moves))
    return mistake


def _with_families(mistake: ScoredMove, player: SearchPlayer, searcher: Searcher) -> ScoredMove:
    position, ends = mistake.position, []
    depth = searcher.search(position, player.limit).depth
    for move in (mistake.played, mistake.best):
        after = position.play(move)
        if depth > 1 and not after.is_over:
            after = line_end(after, searcher.search(after, Limit(depth - 1), seat=position.turn))
        ends.append(after)
    if any(end.is_over for end in ends):
        return mistake
    pulls = by_family(difference(player.weights, ends[0], ends[1], position.turn).items())
    return replace(mistake, families={name: pull for name, pull in pulls.items() if pull > 0})


def _cells(mistake: ScoredMove) -> tuple[str, str, str, str]:
    """The position, the move played, the best one, and the families that pulled the wrong way."""
    pulls = list(mistake.families.items())[:_FAMILIES_SHOWN]
    return (
        mistake.position.moves or mistake.position.board,
        f"{mistake.played} ({mistake.outcome_after})",
        f"{mistake.best} ({mistake.outcome})",
        ", ".join(f"{family} {pull:+.3g}" for family, pull in pulls),
    )


def _as_line(mistake: ScoredMove) -> str:
    position, played, best, families = _cells(mistake)
    score = "" if mistake.score is None else f"\tscore {mistake.score}"
    return f"{position}{score}\tplayed {played}, best {best}\t{families}".rstrip()
