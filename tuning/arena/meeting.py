"""The one match loop. A match is one meeting of two players, and a tournament is several."""

from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from ck_engine import InputError
from tuning.arena.duel import MOVES, Duel, Forfeit, Played
from tuning.arena.openings import Moves
from tuning.arena.workers import Piece, Workers
from tuning.progress import Progress
from tuning.stats.elo import Pentanomial
from tuning.stats.sprt import Sprt

# The test is checked after every few pairs, whatever the number of workers.
SPRT_PAIRS = 10
# Meetings take turns at this many pairs, so that a stopped tournament is about even.
_COMPILED_PAIRS = 100
# A player that forfeits this many pairs without a single move is broken, not weak.
_TRIAL_PAIRS = 3


class Meeting:
    """A duel, and the pieces of it that have been played. They may arrive in any order."""

    def __init__(self, duel: Duel, sprt: Sprt | None = None) -> None:
        self.duel, self.sprt = duel, sprt
        self.is_decided = False
        self.counts = np.zeros(5, int)  # of the pairs before the first that is missing
        self._pieces: dict[int, Played] = {}  # by the place of the first opening
        self._has_moved = np.zeros(2, bool)
        self._first_forfeits: dict[int, Forfeit] = {}

    @property
    def is_finished(self) -> bool:
        return self.is_decided or int(self.counts.sum()) == len(self.duel.openings)

    @property
    def pairs(self) -> int:
        return sum(len(piece.points) // 2 for piece in self._counted().values())

    @property
    def failure(self) -> Forfeit | None:
        """The first forfeit of a player that has not made a move yet."""
        return next(
            (it for it in self._first_forfeits.values() if not self._has_moved[it.side]), None
        )

    def add(self, start: int, played: Played) -> None:
        self._pieces[start] = played
        self._has_moved |= played.work[:, MOVES] > 0
        for forfeit in played.forfeits:
            self._first_forfeits.setdefault(forfeit.side, forfeit)
        while not self.is_decided and (piece := self._pieces.get(self.counts.sum())):
            self.counts += piece.pair_counts()
            if self.sprt and self.counts.sum() % SPRT_PAIRS == 0:
                llr = self.sprt.llr(Pentanomial(self.counts))
                self.is_decided = self.sprt.decision(llr) is not None

    def missing(self, number: int) -> list[Piece]:
        """What is left to play, in pieces that never span a check of the test."""
        if self.is_decided:
            return []
        size = _COMPILED_PAIRS if self.duel.is_compiled and not self.sprt else SPRT_PAIRS
        places = np.flatnonzero(~self._is_played(self._pieces))
        cuts = np.flatnonzero((np.diff(places) > 1) | (places[1:] % size == 0)) + 1
        runs = [run.tolist() for run in np.split(places, cuts) if len(run)]
        return [Piece(number, run[0], self.duel.part(run[0], run[-1] + 1)) for run in runs]

    def places(self) -> np.ndarray:
        """The places among the duel's openings of the pairs that count."""
        return np.flatnonzero(self._is_played(self._counted()))

    def openings(self) -> Moves:
        return self.duel.openings[self.places()]

    def played(self) -> Played:
        return Played.join([piece for _, piece in sorted(self._counted().items())])

    def describe(self) -> str:
        """The score so far, for the progress bar."""
        if not self.counts.any():
            return ""
        result = Pentanomial(self.counts)
        text = f"score {result.score:.1%}, {result.elo:+.0f} +- {result.elo_error:.0f} Elo"
        if self.sprt:
            low, high = self.sprt.bounds
            text += f", LLR {self.sprt.llr(result):.2f} ({low:.2f}, {high:.2f})"
        return text

    def _counted(self) -> dict[int, Played]:
        """Pairs that other workers played past a decision are left out."""
        end = self.counts.sum() if self.is_decided else len(self.duel.openings)
        return {start: piece for start, piece in self._pieces.items() if start < end}

    def _is_played(self, pieces: dict[int, Played]) -> np.ndarray:
        is_played = np.zeros(len(self.duel.openings), bool)
        for start, piece in pieces.items():
            is_played[start : start + len(piece.points) // 2] = True
        return is_played


def play_meetings(
    meetings: Sequence[Meeting],
    workers: Workers,
    bar: Progress | None,
    store: Callable[[int, int, Played], None] | None = None,
    must_move: bool = False,
) -> None:
    """Play what is missing, and hand each piece to `store` with its meeting's number and start.

    With `must_move`, a player that never moves is an error, and its games are not stored.
    """
    pieces = [piece for number, it in enumerate(meetings) for piece in it.missing(number)]
    pieces.sort(key=lambda piece: piece.start)
    unstored: list[list[tuple[int, Played]]] = [[] for _ in meetings]
    with closing(workers.stream(pieces, bar)) as stream:
        for (number, start, _), played in stream:
            meeting = meetings[number]
            meeting.add(start, played)
            unstored[number].append((start, played))
            if must_move and (failure := meeting.failure):
                if meeting.is_finished or meeting.counts.sum() >= _TRIAL_PAIRS:
                    raise InputError(f"{failure.player} never made a move: it {failure.reason}")
                continue
            while store and unstored[number]:
                store(number, *unstored[number].pop())
            if all(it.is_decided for it in meetings):
                break
