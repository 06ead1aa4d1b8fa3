"""Matches between variants of some weights: the same openings throughout, and none played twice."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

from ck_engine import Game, Limit, Weights
from ck_engine.players import SearchPlayer
from tuning.analysis.subject import Subject
from tuning.arena.match import Match, match_book
from tuning.arena.workers import Workers
from tuning.progress import Progress
from tuning.study.measure import Measurement, measure, measurement
from tuning.study.record import Record, writing

ANALYSIS = "analysis"


class Comparison(NamedTuple):
    variant: Weights
    reference: Weights
    game: Game
    limit: Limit


@dataclass(frozen=True)
class Conditions:
    pairs: int = 1000
    openings: int | str | None = None
    seed: int = 0
    workers: int | None = None
    scheduler: str | None = None
    progress: bool = True

    def compare(
        self, subject: Subject, label: str, comparisons: Sequence[Comparison]
    ) -> list[Match]:
        """Each variant against its reference, from the variant's side."""
        items = [self._measurement(comparison) for comparison in comparisons]
        players = [item.duel.a for item in items]
        games = subject.run.games if subject.run else 0
        with (
            record_of(subject) as record,
            Workers(self.workers, self.scheduler, players) as pool,
            Progress(label, sum(len(item.duel) for item in items), show=self.progress) as bar,
        ):
            return [measure(item, record, games, pool, bar) for item in items]

    def check(self, game: Game) -> None:
        """Refuse bad settings now, rather than after retuning."""
        match_book(game, self.pairs, self.seed, self.openings)

    def _measurement(self, it: Comparison) -> Measurement:
        book = match_book(it.game, self.pairs, self.seed, self.openings)
        digest = hashlib.sha256(
            f"{it.game} {it.limit} {self.pairs}".encode() + book.moves.tobytes()
        )
        for weights in (it.variant, it.reference):
            digest.update(repr((weights.nonzero(), weights.custom.digest)).encode())
        players = (
            SearchPlayer("variant", it.limit, it.variant),
            SearchPlayer("reference", it.limit, it.reference),
        )
        return measurement(
            ANALYSIS, digest.hexdigest()[:16], it.game, *players, book, self.pairs, self.seed
        )


def record_of(subject: Subject) -> AbstractContextManager[Record | None]:
    return writing(subject.run.path) if subject.run else nullcontext()
