"""Matches between variants of some weights: the same openings throughout, and none played twice."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.evaluation import tuples_of
from ck_engine.players import Player, SearchPlayer
from tuning.arena.match import Match
from tuning.arena.openings import match_book
from tuning.arena.workers import Workers
from tuning.players.parsing import fingerprint
from tuning.progress import Progress
from tuning.study.measure import Measurement, measure, measurement
from tuning.study.record import RunRecord, writing
from tuning.study.run import Run

ANALYSIS = "analysis"


class Comparison(NamedTuple):
    variant: Player
    reference: Player
    game: Game

    @classmethod
    def of(cls, variant: Weights, reference: Weights, game: Game, limit: Limit) -> "Comparison":
        players = (
            SearchPlayer("variant", limit, variant),
            SearchPlayer("reference", limit, reference),
        )
        return cls(*players, game)


@dataclass(frozen=True)
class Conditions:
    pairs: int = 1000
    openings: int | str | None = None
    seed: int = 0
    workers: int | None = None
    scheduler: str | None = None
    progress: bool = True

    def compare(
        self, run: Run | None, label: str, comparisons: Iterable[Comparison], count: int
    ) -> list[Match]:
        """Each of `count` variants against its reference, from the variant's side."""
        items = map(self._measurement, comparisons)  # one at a time, since weights can be large
        if (first := next(items, None)) is None:
            raise InputError("there is nothing to compare")
        games = run.games if run else 0
        with (
            record_of(run) as record,
            Workers(self.workers, self.scheduler, [first.duel.a]) as pool,
            Progress(label, count * len(first.duel), show=self.progress) as bar,
        ):
            return [measure(item, record, games, pool, bar) for item in chain([first], items)]

    def facts(self, matches: Sequence[Match], seeds: list[int] | None = None) -> dict[str, Any]:
        """What a table of these matches was measured under."""
        return {
            "openings": " or ".join(dict.fromkeys(match.openings for match in matches)),
            "games_a_match": min(match.games for match in matches),
            **({"seeds": seeds} if seeds else {"seed": self.seed}),
        }

    def check(self, game: Game) -> None:
        """Refuse bad settings now, rather than after retuning."""
        match_book(game, self.pairs, self.seed, self.openings, progress=self.progress)

    def _measurement(self, it: Comparison) -> Measurement:
        book = match_book(it.game, self.pairs, self.seed, self.openings)
        digest = hashlib.sha256(f"{it.game} {it.variant.limit} {self.pairs}".encode())
        digest.update(book.moves.tobytes())
        for player in (it.variant, it.reference):
            if isinstance(player, SearchPlayer):
                digest.update(content_of(player.weights))
            else:
                digest.update(f"{player.name} {fingerprint(player)}".encode())
        label, players = digest.hexdigest()[:16], (it.variant, it.reference)
        return measurement(ANALYSIS, label, it.game, *players, book, self.pairs, self.seed)


def content_of(weights: Weights) -> bytes:
    """All that decides how the weights play."""
    named = weights.with_tuples(()).nonzero(), weights.custom.digest
    return repr(named).encode() + "".join(weights.tuples).encode() + tuples_of(weights).tobytes()


def record_of(run: Run | None) -> AbstractContextManager[RunRecord | None]:
    """Where results are kept. An unfinished run keeps none: its tuning may still be going on."""
    return writing(run.path) if run and run.is_finished else nullcontext()
