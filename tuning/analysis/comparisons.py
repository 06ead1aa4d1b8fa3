"""Matches between variants of some weights: the same openings throughout, and none played twice."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.players import Player, SearchPlayer
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.match import Match
from tuning.arena.openings import book
from tuning.run_journal import RunJournal
from tuning.study.confirm import measure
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
        batches = map(self._batch, comparisons)  # one at a time, since weights can be large
        if (first := next(batches, None)) is None:
            raise InputError("there is nothing to compare")
        with (
            record_of(run) as journal,
            self.arena() as arena,
            arena.progress(label, count * len(first)),
        ):
            return [measure(batch, arena, journal, ANALYSIS) for batch in chain([first], batches)]

    def arena(self) -> Arena:
        return Arena(self.workers, self.scheduler, self.progress)

    def facts(self, matches: Sequence[Match], seeds: list[int] | None = None) -> dict[str, Any]:
        """What a table of these matches was measured under."""
        return {
            "openings": " or ".join(dict.fromkeys(match.openings for match in matches)),
            "games_a_match": min(match.games for match in matches),
            **({"seeds": seeds} if seeds else {"seed": self.seed}),
        }

    def check(self, game: Game) -> None:
        """Refuse bad settings now, rather than after retuning."""
        book(game, None, self.pairs, self.seed, self.openings, self.progress)

    def _batch(self, comparison: Comparison) -> Batch:
        variant, reference, game = comparison
        openings = book(game, None, self.pairs, self.seed, self.openings, self.progress)
        return Batch(game, variant, reference, openings, self.seed)


@contextmanager
def record_of(run: Run | None) -> Iterator[RunJournal | None]:
    """Where results are kept. An unfinished run keeps none: its tuning may still be going on."""
    if not (run and run.is_finished):
        yield None
        return
    journal = RunJournal(run.path)
    with journal.locked():
        yield journal
