"""Playing a match, or the list of matches that makes a tournament."""

import json
import logging
import time as clock
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ck_engine import Game, InputError
from ck_engine.errors import quoted
from ck_engine.players import Player
from ck_engine.text import write_text
from tuning.arena.arena import Arena, Stopped
from tuning.arena.batch import Batch
from tuning.arena.folder import GAMES_NAME, RESULT_NAME, MatchJournal, Pairing
from tuning.arena.match import Match
from tuning.arena.openings import MAX_OPENINGS, OpeningChoice, check_pairs_and_seed
from tuning.arena.screening import screen
from tuning.arena.trial import note_ignored_limit
from tuning.players import (
    PlayerLike,
    game_for,
    make_player,
    one_limit,
)
from tuning.stats.sprt import Sprt

DEFAULT_PAIRS = 500
DEFAULT_SPRT_PAIRS = 10_000

log = logging.getLogger(__name__)


class _Saveable(Protocol):
    def to_dict(self) -> dict[str, Any]: ...

    def games_as_text(self) -> str: ...


Result = TypeVar("Result", bound=_Saveable)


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
    if not isinstance(sprt, Sprt | None):
        raise InputError(f"sprt must be a test like tuning.Sprt(0, 5), not {quoted(sprt)}")
    game = game_for(game, a, b)
    limit = one_limit(game, depth, nodes, time, a, b)
    made = [make_player(player, game, limit) for player in (a, b)]
    players = list(map(renamed, made, told_apart([player.name for player in made])))
    note_ignored_limit(players, depth, nodes)
    choice = OpeningChoice.of(openings, opening_set, input_format, decides=bool(sprt))
    if pairs is None and not isinstance(choice.source, str):
        pairs = DEFAULT_SPRT_PAIRS if sprt else DEFAULT_PAIRS
    with Arena(workers, scheduler, progress) as arena:
        return play_pairings(
            arena, game, players, None, choice, pairs, seed, sprt, out, lambda found: found[0, 1]
        )


def play_pairings(
    arena: Arena,
    game: Game,
    players: Sequence[Player],
    pairings: Sequence[Pairing] | None,
    openings: OpeningChoice,
    pairs: int | None,
    seed: int,
    sprt: Sprt | None,
    out: str | Path | None,
    summarize: Callable[[dict[Pairing, Match]], Result],
) -> Result:
    """Each pairing plays the same openings: `pairs` of them, or all of a file's.

    Without `pairings` it is a single match between the two players.
    """
    count = MAX_OPENINGS if pairs is None else pairs
    check_pairs_and_seed(count, seed)
    for player in players:
        screen(player, game)
    book = openings.book(game, count, seed, arena.shows_progress)
    title, journal = "Tournament" if pairings else "Match", None
    # Only a match of seeded players reuses openings. Others would repeat games and fake precision,
    # and a tournament's errors take each opening for one sample.
    reuses = pairs and not pairings and any(player.is_seeded for player in players)
    pairings = pairings or [(0, 1)]
    if out:
        settings = {"game": str(game), "seed": int(seed), **openings.settings()}
        settings["sequential test"] = sprt and vars(sprt)
        journal = MatchJournal(Path(out).expanduser(), game, settings, players, pairings)
        book = journal.book.extended(game, book) if journal.book else book
        players = journal.players
    asked = book.repeated(count) if reuses else book.first(pairs or len(book))
    batches = [Batch(game, players[a], players[b], asked, seed) for a, b in pairings]
    with journal.locked() if journal else nullcontext():
        if journal:
            journal.begin(book, batches)
        started, is_stopped = clock.perf_counter(), False
        try:
            with arena.progress(title, sum(map(len, batches))):
                results = arena.play(batches, journal, sprt, as_match=True)
        except Stopped as stop:
            results, is_stopped = stop.result, True
        seconds = (
            clock.perf_counter() - started + (journal.seconds / arena.workers if journal else 0)
        )
        found = zip(pairings, batches, results, strict=True)
        begun = [(pairing, batch, played) for pairing, batch, played in found if played]
        share = seconds / (sum(played.seconds for *_, played in begun) or 1)
        result = summarize(
            {
                pairing: Match.of(batch, played, share * played.seconds, sprt)
                for pairing, batch, played in begun
            }
        )
        if journal:
            write_text(journal.folder / GAMES_NAME, result.games_as_text())
            write_text(journal.folder / RESULT_NAME, json.dumps(result.to_dict(), indent=2) + "\n")
    if is_stopped:
        if out:
            log.warning("Stopped. The same command resumes from %s.", out)
        raise Stopped(result)
    return result


def told_apart(names: Sequence[str]) -> list[str]:
    """Names that occur more than once get a number."""
    return [
        f"{name} #{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def renamed(player: Player, name: str) -> Player:
    """Only rivals are renamed: a built-in's name says what it is."""
    return replace(player, name=name) if player.is_rival else player
