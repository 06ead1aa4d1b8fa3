"""What matches and tournaments share: names, openings, workers, the folder, and Ctrl-C."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from ck_engine import Game, InputError
from ck_engine.players import Player
from ck_engine.text import write_text
from tuning.arena.duel import Duel, Played
from tuning.arena.folder import GAMES_NAME, RESULT_NAME, Folder, Pairing, opened
from tuning.arena.meeting import Meeting, play_meetings
from tuning.arena.openings import MAX_OPENINGS, Book, OpeningChoice, check_pairs_and_seed
from tuning.arena.workers import Workers
from tuning.players.function import FunctionPlayer
from tuning.players.outside import OutsidePlayer
from tuning.players.parsing import fingerprint
from tuning.progress import Progress
from tuning.stats.sprt import Sprt

log = logging.getLogger(__name__)


class Stopped(KeyboardInterrupt):
    """Ctrl-C in a match or tournament. `result` has the pairs that were finished.

    >>> try:
    ...     match = play_match("winpaths", "random", pairs=10)
    ... except Stopped as stop:
    ...     match = stop.result
    """

    def __init__(self, result: Any) -> None:
        super().__init__("the pairs that were finished are in this exception's `result`")
        self.result = result


class _Summary(Protocol):
    def to_dict(self) -> dict[str, Any]: ...

    def save_games(self, path: str | Path) -> None: ...


Summary = TypeVar("Summary", bound=_Summary)


@dataclass(frozen=True)
class Contest:
    """Each of `pairings` plays the same `pairs` openings from both sides."""

    game: Game
    players: Sequence[Player]
    pairings: Sequence[Pairing]
    openings: OpeningChoice
    pairs: int | None  # None for all the openings of a file
    seed: int
    sprt: Sprt | None = None
    is_tournament: bool = False

    def play(
        self,
        summarize: Callable[[list[Meeting], Book, float], Summary],
        out: str | Path | None,
        workers: int | None,
        scheduler: str | None,
        progress: bool,
    ) -> Summary:
        """`summarize` is given the meetings, their openings and the seconds that they took."""
        count = MAX_OPENINGS if self.pairs is None else self.pairs
        check_pairs_and_seed(count, self.seed)
        book = self.openings.book(self.game, count, self.seed, progress)
        with ExitStack() as stack:
            pool = stack.enter_context(Workers(workers, scheduler, self.players))
            folder = stack.enter_context(opened(Path(out).expanduser(), self.game)) if out else None
            if folder:
                players = [fingerprint(player) for player in self.players]
                book = folder.resume(self._settings(), players, self.pairings, book)
            meetings = [self._meeting(pairing, book) for pairing in self.pairings]
            earlier = self._restore(meetings, folder) if folder else 0.0
            started, is_stopped = time.perf_counter(), False
            try:
                self._play(meetings, pool, folder, progress)
            except KeyboardInterrupt:
                if not any(meeting.pairs for meeting in meetings):
                    raise
                is_stopped = True
            result = summarize(meetings, book, earlier / pool.count + time.perf_counter() - started)
            if folder:
                result.save_games(folder.path / GAMES_NAME)
                write_text(folder.path / RESULT_NAME, json.dumps(result.to_dict(), indent=2) + "\n")
        if is_stopped:
            if out:
                log.warning("Stopped. The same command resumes from %s.", out)
            raise Stopped(result)
        return result

    def _play(
        self, meetings: list[Meeting], pool: Workers, folder: Folder | None, progress: bool
    ) -> None:
        def store(number: int, start: int, played: Played) -> None:
            if folder:
                folder.store(self.pairings[number], start, played)

        title = "Tournament" if self.is_tournament else "Match"
        with Progress(title, sum(len(it.duel) for it in meetings), show=progress) as bar:
            bar.skip(sum(2 * meeting.pairs for meeting in meetings))
            bar.describe = lambda: self._describe(meetings)
            play_meetings(meetings, pool, bar, store, must_move=True)

    def _describe(self, meetings: list[Meeting]) -> str:
        """The score of a match, or the leader of a tournament."""
        if len(meetings) == 1:
            return meetings[0].describe()
        points, pairs = np.zeros((2, len(self.players)))
        for (a, b), meeting in zip(self.pairings, meetings, strict=True):
            taken, count = meeting.counts @ np.arange(5) / 4, meeting.counts.sum()
            points[[a, b]] += taken, count - taken
            pairs[[a, b]] += count
        shares = points / np.maximum(pairs, 1)
        leader = self.players[int(shares.argmax())]
        return f"{leader} leads with {shares.max():.1%}" if pairs.any() else ""

    def _meeting(self, pairing: Pairing, book: Book) -> Meeting:
        a, b = (self.players[place] for place in pairing)
        count = min(self.pairs or len(book), len(book))
        # Only a match of seeded players reuses openings. Others would repeat games and fake
        # precision, and a tournament's errors take each opening for one sample.
        if self.pairs and (a.is_seeded or b.is_seeded) and not self.is_tournament:
            count = self.pairs
        rows = book.moves[np.arange(count) % len(book)]
        return Meeting(Duel(self.game, a, b, rows, int(self.seed) * MAX_OPENINGS), self.sprt)

    def _settings(self) -> dict[str, Any]:
        """What must stay the same, besides the players, for a folder to resume."""
        source = self.openings.source
        if isinstance(source, str):
            source = (
                f"a file with hash {hashlib.sha256(Path(source).read_bytes()).hexdigest()[:16]}"
            )
        return {
            "game": str(self.game),
            "seed": int(self.seed),
            "choice of openings": "automatic" if source is None else source,
            "opening set": self.openings.part,
            "input format": self.openings.input_format,
            "sequential test": self.sprt and vars(self.sprt),
        }

    def _restore(self, meetings: list[Meeting], folder: Folder) -> float:
        """Give the meetings their stored pairs. Returns the seconds that workers spent on them."""
        by_pairing = dict(zip(self.pairings, meetings, strict=True))
        most = max((it.start + len(it.played.points) // 2 for it in folder.stored), default=0)
        if most > len(meetings[0].duel.openings):
            raise InputError(f"{folder.path} has reached pair {most:,}; ask for at least that many")
        for pairing, start, played in folder.stored:
            by_pairing[pairing].add(start, played)
        return sum(it.played.seconds for it in folder.stored)


def told_apart(names: Sequence[str]) -> list[str]:
    """Names that occur more than once get a number."""
    return [
        f"{name} #{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]


def renamed(player: Player, name: str) -> Player:
    """Only rivals are renamed: a built-in's name says what it is."""
    is_rival = isinstance(player, OutsidePlayer | FunctionPlayer)
    return replace(player, name=name) if is_rival else player
