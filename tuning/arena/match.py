"""Matches: pairs of games with the colors swapped, and what they show."""

import html
import time as clock
from collections import Counter
from dataclasses import MISSING, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ck_engine import Game, InputError, Position
from ck_engine.game import replay
from ck_engine.text import write_text
from tuning.arena.contest import Contest, renamed, told_apart
from tuning.arena.duel import LONGEST, TOTAL, Duel, Played
from tuning.arena.meeting import Meeting, play_meetings
from tuning.arena.openings import Book, OpeningChoice, lengths_of, parse_openings
from tuning.arena.saved_games import game_lines
from tuning.arena.workers import Workers
from tuning.players.outside import OutsidePlayer
from tuning.players.parsing import PlayerLike, game_for, make_player, one_limit
from tuning.progress import Progress
from tuning.stats.elo import Pentanomial
from tuning.stats.sprt import Sprt

if TYPE_CHECKING:
    from tuning.table import Table

DEFAULT_PAIRS = 500
DEFAULT_SPRT_PAIRS = 10_000


@dataclass(frozen=True)
class Match:
    """The result of a match, from the side of `a`. Lists of two are a's figure and then b's.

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
    _played: Played | None = field(default=None, repr=False, compare=False)
    _opening_lengths: list[int] = field(default_factory=list, repr=False, compare=False)

    @property
    def stats(self) -> Pentanomial:
        return Pentanomial(self.pentanomial)

    @property
    def elo(self) -> float:
        return self.stats.elo

    @property
    def elo_error(self) -> float:
        return self.stats.elo_error

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    def positions(self) -> list[Position]:
        """The final position of each game. `a` moved first in the first game of each pair."""
        return [replay(Game.parse(self.game), moves) for moves in self._games().moves]

    def save_games(self, path: str | Path) -> None:
        """Write a line per game: its moves, the result, who had which seat, and why it ended."""
        write_text(Path(path), saved_games(self))

    def table(self) -> "Table":
        """The result as one row, for `format_table` and `write_table`."""
        from tuning.table import Table

        row = {"player": self.a, "opponent": self.b, **self.stats.estimate.row()}
        row |= {"wins": self.wins, "draws": self.draws, "losses": self.losses}
        conditions = {"game": self.game, "openings": self.openings, "games": self.games}
        return Table.of([row], self._title(), self.notes(), **conditions)

    def to_dict(self) -> dict[str, Any]:
        stored = {it.name: getattr(self, it.name) for it in _STORED}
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
        return notes + forfeit_notes(self.forfeit_reasons)

    def opening_notes(self) -> list[str]:
        notes = []
        if self.automatic_length:
            notes.append(
                "More pairs get longer openings, and Elo depends on their length; "
                f"--openings {self.automatic_length} fixes it."
            )
        is_decided = self.sprt and self.sprt.decision(self.sprt.llr(self.stats))
        pairs, asked = self.games // 2, self.asked_pairs
        if pairs < asked and not (is_decided or self.stopped):
            notes.append(f"There are only {pairs:,} openings, fewer than the {asked:,} asked for.")
        return notes

    def _title(self) -> str:
        title = f"{self.a} against {self.b} in {self.game}, from the first one's side"
        return title + caveats(self.games, len(self.forfeit_reasons), self.stopped)

    def _timing(self, side: int) -> str:
        text = (
            f"{(self.a, self.b)[side]}: {self.seconds_per_move[side]:.3f} s a move, at most "
            f"{self.longest_move[side]:.3f} s"
        )
        depth = self.depth_reached[side]
        return f"{text}, average depth {depth:.1f}" if depth else text

    def _repr_html_(self) -> str:
        title, result, *rest = map(html.escape, str(self).split("\n"))
        return f"<div>{title}<br><b>{result}</b><br><small>{'<br>'.join(rest)}</small></div>"

    def _games(self) -> Played:
        if self._played is None:
            raise InputError("a match read from a run keeps its result, not its games")
        return self._played


_STORED = [it for it in fields(Match) if it.name != "sprt" and not it.name.startswith("_")]
_REQUIRED = {it.name for it in _STORED if it.default is it.default_factory is MISSING}


def stored_match(document: dict[str, Any]) -> Match:
    if not (isinstance(document, dict) and document.keys() >= _REQUIRED):
        raise InputError("a match in the run's record is damaged")
    return Match(**{it.name: document[it.name] for it in _STORED if it.name in document})


def saved_games(match: Match) -> str:
    game = Game.parse(match.game)
    lines = game_lines(game, match.a, match.b, match._games(), match._opening_lengths)
    return "".join(line + "\n" for line in lines)


def caveats(games: int, forfeits: int, stopped: bool) -> str:
    """What belongs in a result's first line."""
    text = f"; STOPPED after {games:,} games" if stopped else ""
    if forfeits:
        text += f"; {forfeits:,} of {games:,} games were decided by FORFEIT"
    return text


def forfeit_notes(reasons: list[list[str]]) -> list[str]:
    """The commonest reasons. Last words vary, so one example stands for those that are alike."""
    examples = {(player, reason.partition("; its last")[0]): reason for player, reason in reasons}
    counts = Counter((player, reason.partition("; its last")[0]) for player, reason in reasons)
    lines = [f"  {count} x {key[0]} {examples[key]}" for key, count in counts.most_common(5)]
    return [f"{len(reasons)} of the games were forfeited:", *lines] if reasons else []


def play_match(
    a: PlayerLike,
    b: PlayerLike,
    game: Game | str | None = None,
    *,
    pairs: int | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    sprt: Sprt | None = None,
    openings: int | str | Path | None = None,
    opening_set: str | None = None,
    input_format: str | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Match:
    """Play `pairs` openings from both sides, or until the sequential test `sprt` decides.

    A player is a player string, a `Weights`, a `Run`, or a function from a `Position` to a move.
    `openings` is a length in moves or a file. `opening_set` is held-out (the default), selection
    (that of a sequential test), tuning or all. With a folder as `out`, the same call resumes.

    >>> play_match("winpaths@depth=4", "winpaths@depth=1", "connect4", pairs=100).elo > 100
    True
    >>> play_match(lambda position: position.legal_moves()[0], "winpaths", pairs=5).losses
    10
    """
    game = game_for(game, a, b)
    limit = one_limit(game, depth, nodes, time)
    made = [make_player(player, game, limit) for player in (a, b)]
    players = list(map(renamed, made, told_apart([player.name for player in made])))
    choice = OpeningChoice(parse_openings(openings), opening_set, input_format, bool(sprt))
    if pairs is None and not isinstance(choice.source, str):
        pairs = DEFAULT_SPRT_PAIRS if sprt else DEFAULT_PAIRS

    def summary(meetings: list[Meeting], book: Book, seconds: float) -> Match:
        return summarize(meetings[0], book, pairs or len(book), seconds)

    contest = Contest(game, players, [(0, 1)], choice, pairs, seed, sprt)
    return contest.play(summary, out, workers, scheduler, progress)


def run_match(
    duel: Duel,
    openings: Book,
    pairs: int,
    workers: Workers,
    bar: Progress | None,
    sprt: Sprt | None = None,
) -> Match:
    """A match within a study or an analysis, where a player that never moves merely loses."""
    started, meeting = clock.perf_counter(), Meeting(duel, sprt)
    play_meetings([meeting], workers, bar)
    # Here the length of the openings is not the reader's to choose.
    book = replace(openings, is_automatic=False)
    return summarize(meeting, book, pairs, clock.perf_counter() - started)


def summarize(meeting: Meeting, book: Book, asked_pairs: int, seconds: float) -> Match:
    duel, played = meeting.duel, meeting.played()
    losses, draws, wins = np.bincount(played.points, minlength=3).tolist()
    nodes, depths, moves = played.work.T
    openings = book.description
    if len(duel.openings) > len(book):
        openings += f"; only {len(book):,} exist, so seeds vary the games"
    outside = [player for player in (duel.a, duel.b) if isinstance(player, OutsidePlayer)]
    return Match(
        a=str(duel.a),
        b=str(duel.b),
        game=str(duel.game),
        openings=openings,
        asked_pairs=int(asked_pairs),
        wins=wins,
        draws=draws,
        losses=losses,
        pentanomial=played.pair_counts(),
        distinct_games=len({row.tobytes() for row in played.moves}),
        forfeit_reasons=[[it.player, it.reason] for it in played.forfeits],
        seconds=seconds,
        nodes_by_side=nodes.tolist(),
        moves_by_side=moves.tolist(),
        depth_reached=(depths / np.maximum(moves, 1)).tolist(),
        seconds_per_move=(played.clock[:, TOTAL] / np.maximum(moves, 1)).tolist(),
        longest_move=played.clock[:, LONGEST].tolist(),
        sprt=meeting.sprt,
        stopped=not meeting.is_finished,
        engines={player.name: player.description for player in outside},
        automatic_length=book.moves.shape[1] if book.is_automatic else None,
        _played=played,
        _opening_lengths=lengths_of(meeting.openings()).tolist(),
    )
