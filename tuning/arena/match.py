"""A match: pairs of games with the colors swapped, and what they show."""

import html
from collections import Counter
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ck_engine import Game, InputError, Position
from ck_engine.game import replay
from tuning.arena.batch import LONGEST, TOTAL, Batch, Played
from tuning.arena.saved_games import game_lines
from tuning.ownership import write_files
from tuning.stats.elo import Pentanomial
from tuning.stats.estimate import Estimate
from tuning.stats.sprt import Sprt

if TYPE_CHECKING:
    from tuning.table import Table


@dataclass(frozen=True)
class Match:
    """The result of a match, from the side of `a`. A list of two has a's figure, then b's.

    >>> match = play_match("winpaths", "random", pairs=50, depth=2)
    >>> match.games, match.elo > 0
    (100, True)
    """

    a: str
    b: str
    game: str
    openings: str
    asked_pairs: int
    wins: int
    draws: int
    losses: int
    pentanomial: list[int]
    distinct_games: int
    forfeit_reasons: list[list[str]]  # the player and the reason, for each
    seconds: float
    nodes_by_side: list[int]
    moves_by_side: list[int]
    depth_reached: list[float]
    seconds_per_move: list[float]
    longest_move: list[float]
    sprt: Sprt | None = None
    stopped: bool = False  # by Ctrl-C, with pairs left to play
    engines: dict[str, str] = field(default_factory=dict)  # what the short names stand for
    automatic_length: int | None = None  # of the openings, if the number of pairs chose it
    fallback_moves: list[int] = field(default_factory=lambda: [0, 0])  # made without a search
    forfeit_kinds: list[str] = field(default_factory=list)  # one for each reason, since 0.3.0
    _played: Played | None = field(default=None, repr=False, compare=False)
    _opening_lengths: list[int] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def of(cls, batch: Batch, played: Played, seconds: float, sprt: Sprt | None = None) -> "Match":
        losses, draws, wins = np.bincount(played.points, minlength=3).tolist()
        nodes, depths, moves = played.work.T
        book, counts = batch.openings, played.pair_counts()
        is_decided = sprt and sprt.decides(Pentanomial(counts))
        outside = [player for player in (batch.a, batch.b) if player.is_program]
        return cls(
            a=str(batch.a),
            b=str(batch.b),
            game=str(batch.game),
            openings=book.description,
            asked_pairs=int(book.asked),
            wins=wins,
            draws=draws,
            losses=losses,
            pentanomial=counts,
            distinct_games=len({row.tobytes() for row in played.moves}),
            forfeit_reasons=[[forfeit.player, forfeit.reason] for forfeit in played.forfeits],
            seconds=seconds,
            nodes_by_side=nodes.tolist(),
            moves_by_side=moves.tolist(),
            depth_reached=(depths / np.maximum(moves, 1)).tolist(),
            seconds_per_move=(played.clock[:, TOTAL] / np.maximum(moves, 1)).tolist(),
            longest_move=played.clock[:, LONGEST].tolist(),
            sprt=sprt,
            stopped=len(played.places) < len(book) and not is_decided,
            engines={player.name: player.description for player in outside},
            automatic_length=book.moves.shape[1] if book.is_automatic else None,
            fallback_moves=played.fallbacks.tolist(),
            forfeit_kinds=[forfeit.kind for forfeit in played.forfeits],
            _played=played,
            _opening_lengths=book.lengths[played.places - batch.first].tolist(),
        )

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> "Match":
        if not document.keys() >= _REQUIRED:
            raise InputError("a match in the run's journal is damaged")
        return cls(**{name: document[name] for name in _STORED if name in document})

    @property
    def stats(self) -> Pentanomial:
        return Pentanomial(self.pentanomial)

    @property
    def estimate(self) -> Estimate:
        """The Elo of `a` over `b`, with its 95% interval."""
        return self.stats.estimate

    @property
    def elo(self) -> float:
        return self.stats.elo

    @property
    def elo_error(self) -> float:
        """Half the width of the 95% interval of `elo`."""
        return self.stats.elo_error

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    def positions(self) -> list[Position]:
        """The final position of each game. `a` moved first in the first game of each pair."""
        return [replay(Game.parse(self.game), moves) for moves in self.played.moves]

    def save_games(self, path: str | Path, *, force: bool = False) -> None:
        """Write a line per game: its moves, the result, who had which seat, and why it ended.

        `force` is as in `write_table`.
        """
        write_files({Path(path): self.games_as_text()}, force)

    def games_as_text(self) -> str:
        game = Game.parse(self.game)
        lines = game_lines(game, self.a, self.b, self.played, self._opening_lengths)
        return "".join(line + "\n" for line in lines)

    def row(self) -> dict[str, Any]:
        """The Elo with its interval, and the games, as columns of a table."""
        return {**self.estimate.row(), "games": self.games}

    def table(self) -> "Table":
        """The result as one row, for `format_table` and `write_table`."""
        from tuning.table import Table

        row = {"player": self.a, "opponent": self.b, **self.estimate.row()}
        row |= {"wins": self.wins, "draws": self.draws, "losses": self.losses}
        conditions = {"game": self.game, "openings": self.openings, "games": self.games}
        return Table.of([row], self._title(), self.notes(), **conditions)

    def to_dict(self) -> dict[str, Any]:
        stored = {name: getattr(self, name) for name in _STORED}
        totals = {"forfeits": len(self.forfeit_reasons), "nodes": sum(self.nodes_by_side)}
        test = self.sprt.to_dict(self.stats) if self.sprt else {}
        return stored | totals | self.stats.to_dict() | test

    def __str__(self) -> str:
        lines = [
            self._title(),
            *self.stats.describe(),
            f"{self.wins:,} wins, {self.draws:,} draws, {self.losses:,} losses; pairs by points "
            f"{self.pentanomial}; {self.distinct_games:,} of {self.games:,} games are distinct",
            f"Openings: {self.openings}",
        ]
        return "\n".join(lines + self.notes())

    def notes(self) -> list[str]:
        """What a reader must know before quoting the result."""
        notes = self.opening_notes()
        if self.sprt:
            notes.append(self.sprt.describe(self.stats))
            notes.append("Stopping early biases the Elo; to quote one, play a fixed-length match.")
        notes += [f"{name} is {description}" for name, description in self.engines.items()]
        if any(self.longest_move):
            notes += [self._timing(side) for side in (0, 1)]
        return notes + self.fallback_notes() + forfeit_notes([self])

    def fallback_notes(self) -> list[str]:
        """A warning for each player that had to move before its search was loaded."""
        sides = zip((self.a, self.b), self.fallback_moves, self.moves_by_side, strict=True)
        return [
            f"{name} made {count:,} of its {moves:,} moves as fallbacks, before its search was "
            "loaded. Give it more time or a startup, and run `ck bench` once to compile it."
            for name, count, moves in sides
            if count
        ]

    def opening_notes(self) -> list[str]:
        notes = []
        if self.automatic_length:
            notes.append(
                "Elo depends on the length of the openings, which grows with the number of pairs. "
                f"To compare matches, give each --openings {self.automatic_length}."
            )
        is_decided = self.sprt and self.sprt.decides(self.stats)
        pairs, asked = self.games // 2, self.asked_pairs
        if pairs < asked and not (is_decided or self.stopped):
            notes.append(f"There are only {pairs:,} openings, fewer than the {asked:,} asked for.")
        return notes

    def _title(self) -> str:
        title = f"{self.a} against {self.b} in {self.game}, from the first one's side"
        return title + caveats([self], self.stopped)

    def _timing(self, side: int) -> str:
        text = (
            f"{(self.a, self.b)[side]}: {_seconds(self.seconds_per_move[side])} a move, at most "
            f"{_seconds(self.longest_move[side])}"
        )
        depth, nodes = self.depth_reached[side], self.nodes_by_side[side]
        text += f", average depth {depth:.1f}" if depth else ""
        return f"{text}, {nodes / self.moves_by_side[side]:,.0f} nodes a move" if nodes else text

    def _repr_html_(self) -> str:
        title, result, *rest = map(html.escape, str(self).split("\n"))
        return f"<div>{title}<br><b>{result}</b><br><small>{'<br>'.join(rest)}</small></div>"

    @property
    def played(self) -> Played:
        """The moves and results of the games. A match read from a run does not have them."""
        if self._played is None:
            raise InputError("a match read from a run keeps its result, not its games")
        return self._played


_STORED = [key.name for key in fields(Match) if key.name != "sprt" and key.name[0] != "_"]
_REQUIRED = {key.name for key in fields(Match) if key.default is key.default_factory is MISSING}


def caveats(matches: list[Match], stopped: bool) -> str:
    """What belongs in a result's first line."""
    games = sum(match.games for match in matches)
    text = f"; STOPPED after {games:,} games" if stopped else ""
    if forfeits := sum(len(match.forfeit_reasons) for match in matches):
        text += f"; {forfeits:,} of {games:,} games were decided by FORFEIT"
    if fallbacks := sum(sum(match.fallback_moves) for match in matches):
        text += f"; {fallbacks:,} moves were FALLBACKS"
    return text


def forfeit_notes(matches: Iterable[Match]) -> list[str]:
    """The commonest kinds of forfeit by each player, with one reason as an example."""
    counts, examples = Counter[tuple[str, str]](), {}
    for match in matches:
        for (player, reason), kind in zip_longest(match.forfeit_reasons, match.forfeit_kinds):
            key = player, kind or "forfeit"
            counts[key] += 1
            examples[key] = f"{key[1]}, for example: {player} {reason}"
    lines = [f"  {count} x {examples[key]}" for key, count in counts.most_common(5)]
    return [f"{counts.total()} of the games were forfeited:", *lines] if counts else []


def _seconds(seconds: float) -> str:
    return f"{seconds:.3f} s" if seconds >= 0.01 else f"{1000 * seconds:.2g} ms"
