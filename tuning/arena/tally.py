"""Keeping count of a batch while its parts come back from the workers, in any order."""

from collections.abc import Iterator, Sequence

import numpy as np

from tuning.arena.batch import MOVES, Batch, Forfeit, Played
from tuning.stats.elo import Pentanomial
from tuning.stats.sprt import Sprt

# The test is checked after every few pairs, whatever the number of workers.
SPRT_PAIRS = 10
# Batches take turns at this many openings, so that a stopped tournament is about even.
_COMPILED_OPENINGS = 100


class Tally:
    def __init__(self, batch: Batch, sprt: Sprt | None) -> None:
        self.batch, self.sprt = batch, sprt
        self.is_decided = False
        # These two cover the openings before the first one that is missing.
        self.finished, self.pair_counts = 0, np.zeros(5, int)
        self._parts: dict[int, Played] = {}  # by the place of the first opening

    def add(self, played: Played) -> None:
        self._parts[int(played.places[0]) - self.batch.first] = played
        while not self.is_decided and (part := self._parts.get(self.finished)):
            self.finished += len(part.places)
            if self.batch.paired:
                self.pair_counts += part.pair_counts()
            if self.sprt and self.finished % SPRT_PAIRS == 0:
                self.is_decided = self.sprt.decides(Pentanomial(self.pair_counts))

    def missing(self) -> Iterator[Batch]:
        """What is left to play, in parts that never span a check of the test."""
        size = _COMPILED_OPENINGS if self.batch.is_compiled and not self.sprt else SPRT_PAIRS
        taken = [(start, len(part.places)) for start, part in sorted(self._parts.items())]
        place = 0
        for start, length in [] if self.is_decided else [*taken, (len(self.batch.openings), 0)]:
            while place < start:
                end = min((place // size + 1) * size, start)
                yield self.batch.part(place, end)
                place = end
            place = start + length

    def played(self) -> Played | None:
        """The games so far, without any that other workers played past a decision."""
        end = self.finished if self.is_decided else len(self.batch.openings)
        parts = [part for start, part in sorted(self._parts.items()) if start < end]
        return Played.join(parts) if parts else None

    def failure(self) -> Forfeit | None:
        """The first forfeit of a player that has not made a move yet."""
        has_moved, forfeits = np.zeros(2, bool), list[Forfeit]()
        for part in self._parts.values():
            has_moved |= part.work[:, MOVES] > 0
            forfeits += part.forfeits
            if has_moved.all():
                break
        return next((forfeit for forfeit in forfeits if not has_moved[forfeit.side]), None)


def score_so_far(tallies: Sequence[Tally]) -> str:
    """For the progress line: the score of a match, or the leader of a tournament."""
    begun = [(tally, Pentanomial(tally.pair_counts)) for tally in tallies if tally.finished]
    if not begun:
        return ""
    if len(tallies) == 1:
        tally, result = begun[0]
        text = f"score {result.score:.1%}, {result.elo:+.0f} +- {result.elo_error:.0f} Elo"
        if tally.sprt:
            low, high = tally.sprt.bounds
            text += f", LLR {tally.sprt.llr(result):.2f} ({low:.2f}, {high:.2f})"
        return text
    scores: dict[str, list[float]] = {}
    for tally, result in begun:
        scores.setdefault(str(tally.batch.a), []).append(result.score)
        scores.setdefault(str(tally.batch.b), []).append(1 - result.score)
    share, leader = max((np.mean(shares), name) for name, shares in scores.items())
    return f"{leader} leads with {share:.1%}"
