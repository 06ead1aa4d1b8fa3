"""Matches: pairs of games with the colors swapped, and what they show."""

import html
import time as clock
from collections import Counter
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ck_engine import Game, InputError, Position
from ck_engine.game import replay
from ck_engine.players import Player
from ck_engine.text import write_text
from tuning.arena.duel import Duel, Played
from tuning.arena.openings import HELD_OUT, MAX_OPENINGS, SELECTION, Book, book, whole_book
from tuning.arena.players import PlayerLike, game_for, make_player, one_limit
from tuning.arena.workers import Workers
from tuning.progress import Progress
from tuning.stats.elo import Pentanomial
from tuning.stats.sprt import Sprt

DEFAULT_PAIRS = 500
DEFAULT_SPRT_PAIRS = 10_000
# The test is checked after every few pairs, whatever the number of workers.
_SPRT_BATCH = 10


@dataclass(frozen=True)
class Match:
    """A finished match, from the side of `a`. Lists of two are a's figure and then b's.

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
    _played: Played | None = field(default=None, repr=False, compare=False)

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
        """Write a line per game: its moves, then after tabs the result and who moved first."""
        lines = []
        for number, position in enumerate(self.positions()):
            points = self._games().points[number]
            result = ("0-1", "1/2-1/2", "1-0")[2 - points if number % 2 else points]
            lines.append(f"{position.moves}\t{result}\t{'AB'[number % 2]} moved first\n")
        header = " ".join(f"# {self.game}: A is {self.a}, B is {self.b}".split())
        write_text(Path(path), f"{header}\n{''.join(lines)}")

    def to_dict(self) -> dict[str, Any]:
        stored = {name: getattr(self, name) for name in _STORED}
        totals = {"forfeits": len(self.forfeit_reasons), "nodes": sum(self.nodes_by_side)}
        return (
            stored
            | totals
            | self.stats.to_dict()
            | (self.sprt.to_dict(self.stats) if self.sprt else {})
        )

    def __str__(self) -> str:
        lines = [
            f"{self.a} against {self.b} in {self.game}, from the first one's side",
            *self.stats.describe(),
            f"{self.wins:,} wins, {self.draws:,} draws, {self.losses:,} losses; pairs by points "
            f"{self.pentanomial}; {self.distinct_games:,} of {self.games:,} games are distinct",
            f"Openings: {self.openings}",
        ]
        return "\n".join(lines + self.notes())

    def notes(self) -> list[str]:
        """What a reader must know before quoting the result."""
        notes = []
        if self.sprt:
            notes += [
                self.sprt.describe(self.stats),
                "Stopping early biases the Elo; to quote one, play a fixed-length match.",
            ]
        if not (self.sprt and self.sprt.decision(self.sprt.llr(self.stats))):
            notes += self._shortage()
        for side, name in enumerate((self.a, self.b) if any(self.longest_move) else ()):
            depth = f", average depth {self.depth_reached[side]:.1f}" * bool(
                self.depth_reached[side]
            )
            notes.append(
                f"{name}: {self.seconds_per_move[side]:.3f} s a move, at most "
                f"{self.longest_move[side]:.3f} s{depth}"
            )
        reasons = Counter(map(tuple, self.forfeit_reasons))
        if reasons:
            notes.append(f"{reasons.total()} of the games were forfeited:")
        return notes + [
            f"  {count} x {player} {reason}" for (player, reason), count in reasons.most_common(5)
        ]

    def _shortage(self) -> list[str]:
        pairs, asked = self.games // 2, self.asked_pairs
        return [f"There are only {pairs:,} openings, fewer than the {asked:,} asked for."] * (
            pairs < asked
        )

    def _repr_html_(self) -> str:
        title, result, *rest = map(html.escape, str(self).split("\n"))
        return f"<div>{title}<br><b>{result}</b><br><small>{'<br>'.join(rest)}</small></div>"

    def _games(self) -> Played:
        if self._played is None:
            raise InputError("a match read from a run keeps its result, not its games")
        return self._played


_STORED = tuple(it.name for it in fields(Match) if it.name not in ("sprt", "_played"))


def stored_match(document: dict[str, Any]) -> Match:
    if not (isinstance(document, dict) and set(_STORED) <= document.keys()):
        raise InputError("a match in the run's record is damaged")
    return Match(**{name: document[name] for name in _STORED})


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
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Match:
    """Play `pairs` openings from both sides, or until the sequential test `sprt` decides.

    A player is a player string, a `Weights` or a `Run`. `openings` is a length in moves or a
    positions file; by default they are held-out ones, or selection ones for a sequential test.

    >>> play_match("winpaths@depth=4", "winpaths@depth=1", "connect4", pairs=100).elo > 100
    True
    """
    game = game_for(game, a, b)
    limit = one_limit(game, depth, nodes, time)
    players = [make_player(player, game, limit) for player in (a, b)]
    if pairs is None and isinstance(openings, str | Path):
        pairs = len(whole_book(game, MAX_OPENINGS, seed, openings))
    elif pairs is None:
        pairs = DEFAULT_SPRT_PAIRS if sprt else DEFAULT_PAIRS
    chosen = match_book(game, pairs, seed, openings, SELECTION if sprt else HELD_OUT)
    duel = duel_over(game, players[0], players[1], chosen, pairs, seed)
    with (
        Workers(workers, scheduler, players) as pool,
        Progress("Match", len(duel), show=progress) as bar,
    ):
        return run_match(duel, chosen, pairs, pool, bar, sprt)


def match_book(
    game: Game, pairs: int, seed: int, source: int | str | Path | None, part: str = HELD_OUT
) -> Book:
    if not 1 <= pairs <= MAX_OPENINGS:
        raise InputError(f"pairs must be from 1 to {MAX_OPENINGS:,}, not {pairs}")
    if not 0 <= seed < 2**63:
        raise InputError(f"a seed is a whole number from 0 to 2**63, not {seed}")
    return (
        book(game, part, pairs, seed) if source is None else whole_book(game, pairs, seed, source)
    )


def duel_over(game: Game, a: Player, b: Player, openings: Book, pairs: int, seed: int) -> Duel:
    """Only seeded players may reuse an opening: others would repeat a game and fake precision."""
    count = pairs if a.is_seeded or b.is_seeded else min(pairs, len(openings))
    return Duel(game, a, b, openings.moves[np.arange(count) % len(openings)], seed * MAX_OPENINGS)


def run_match(
    duel: Duel,
    openings: Book,
    pairs: int,
    workers: Workers,
    bar: Progress | None,
    sprt: Sprt | None = None,
) -> Match:
    started = clock.perf_counter()
    played = _until_decided(duel, sprt, workers, bar) if sprt else workers.play([duel], bar)[0]
    reused = f"; only {len(openings):,} exist, so seeds vary the games" * (
        len(duel) > 2 * len(openings)
    )
    match = summarize(duel, played, openings.description + reused, pairs)
    return replace(match, seconds=clock.perf_counter() - started, sprt=sprt)


def _until_decided(duel: Duel, sprt: Sprt, workers: Workers, bar: Progress | None) -> Played:
    batches = duel.split(2 * _SPRT_BATCH)
    parts: list[Played] = []
    counts = np.zeros(5, int)
    for start in range(0, len(batches), workers.count):
        for part in workers.play(batches[start : start + workers.count], bar):
            parts.append(part)
            counts += pair_counts(part.points)
            if sprt.decision(sprt.llr(Pentanomial(counts))):
                return Played.join(parts)
    return Played.join(parts)


def pair_counts(points: np.ndarray) -> list[int]:
    return np.bincount(points.reshape(-1, 2).sum(axis=1), minlength=5).tolist()


def summarize(duel: Duel, played: Played, openings: str, asked_pairs: int) -> Match:
    losses, draws, wins = np.bincount(played.points, minlength=3).tolist()
    nodes, depths, moves = played.work.T
    return Match(
        a=str(duel.a),
        b=str(duel.b),
        game=str(duel.game),
        openings=openings,
        asked_pairs=asked_pairs,
        wins=wins,
        draws=draws,
        losses=losses,
        pentanomial=pair_counts(played.points),
        distinct_games=len({row.tobytes() for row in played.moves}),
        forfeit_reasons=[[it.player, it.reason] for it in played.forfeits],
        seconds=played.seconds,
        nodes_by_side=nodes.tolist(),
        moves_by_side=moves.tolist(),
        depth_reached=(depths / np.maximum(moves, 1)).tolist(),
        seconds_per_move=(played.clock[:, 0] / np.maximum(moves, 1)).tolist(),
        longest_move=played.clock[:, 1].tolist(),
        _played=played,
    )
