"""What every analysis does: play variants, tune afresh, and keep the results in a run."""

import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from threadpoolctl import threadpool_limits

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.players import Player, short_hash
from ck_engine.search import Stop
from tuning.analysis.source import Subject
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.match import Match
from tuning.arena.openings import Book, book
from tuning.fit.positions import sample, self_play
from tuning.journal.events import Ablation
from tuning.journal.run import RunJournal
from tuning.optimizers.regression import POSITIONS_PER_GAME
from tuning.stats.estimate import Estimate
from tuning.study.confirm import measure
from tuning.study.folder import opened
from tuning.study.loop import run_plan
from tuning.study.prepare import prepare
from tuning.study.run import Run
from tuning.study.settings import Study
from tuning.table import Table

Row = dict[str, Any]

_RETUNE_GAMES = 10_000
_SEEDS, _MAX_SEEDS = 5, 100
_TIMED_SECONDS, _FEWEST_FORETOLD = 0.05, 2000
_FITTING_COST = 4  # a fit takes about this many times as long as counting its features

log = logging.getLogger(__name__)


class Workload(NamedTuple):
    """The work on one board at one limit. `games` counts all, and `fitted` those of the fits."""

    subject: Subject
    games: int
    fitted: int
    tables: Callable[[], list[Table]]


@dataclass
class Experiment:
    """Its matches share their openings, and a finished run keeps them, so none is played twice."""

    name: str
    run: Run | None
    journal: RunJournal | None  # the run's, if results may be kept there
    retunings: Path
    arena: Arena
    pairs: int
    openings: int | str | None
    seed: int
    _measured: list[tuple[Match, Limit]] = field(default_factory=list)

    def book(self, game: Game, seed: int | None = None) -> Book:
        seed = self.seed if seed is None else seed
        return book(game, None, self.pairs, seed, self.openings, self.arena.shows_progress)

    def batch(self, game: Game, variant: Player, reference: Player) -> Batch:
        return Batch(game, variant, reference, self.book(game), self.seed)

    def measure(self, label: str, batches: Iterable[Batch], count: int) -> list[Match]:
        """The `count` batches are taken one at a time, since weights can be large."""
        batches, matches = iter(batches), []
        if (first := next(batches, None)) is None:
            raise InputError("there is nothing to compare")
        with self.arena.progress(label, count * len(first)):
            for batch in chain([first], batches):
                matches.append(measure(batch, self.arena, self.journal))
                self._measured.append((matches[-1], batch.a.limit))
        return matches

    def rows(self, label: str, cases: Sequence[Row], batches: Iterable[Batch]) -> list[Row]:
        """Each case's own columns, and then the Elo and the conditions of its batch."""
        matches = self.measure(label, batches, len(cases))
        return [
            case
            | match.row()
            | {"limit": str(limit) if limit else None, "openings": match.openings}
            for case, (match, limit) in zip(cases, self._measured[-len(matches) :], strict=True)
        ]

    def do(self, jobs: Sequence[Workload]) -> list[Table]:
        """Each kind of table that the jobs give, with the rows of all of them."""
        for job in jobs:
            self.book(job.subject.game)  # refuses bad openings now, rather than after hours
        if (
            self.arena.shows_progress
            and (games := sum(job.games for job in jobs)) > _FEWEST_FORETOLD
        ):
            self._foretell(jobs, games)
        kinds = zip(*(job.tables() for job in jobs), strict=True)
        joined = [pd.concat(tables, ignore_index=True) for tables in kinds]
        carried = dict.fromkeys(
            f"On {one.game}, {one.name} has weights that were made for {one.carried_from}."
            for one in (job.subject for job in jobs)
            if one.carried_from
        )
        for table in joined:
            table.notes = [*table.notes, *carried]
        return joined

    def _foretell(self, jobs: Sequence[Workload], games: int) -> None:
        seconds = sum(map(self._seconds, jobs))
        amount = f"{seconds / 60:,.0f} minutes" if seconds > 100 else f"{seconds:.0f} s"
        saved = " What an earlier call has saved is not played again." if self.journal else ""
        log.warning("This plays about %s games, in about %s.%s", f"{games:,}", amount, saved)

    def _seconds(self, job: Workload) -> float:
        """The quickest of a few small batches stands for all, since a first one may compile."""
        weights, playing, fitting = job.subject.game_weights, list[float](), list[float]()
        count, long_enough = 1, 0
        while long_enough < 2 or len(playing) < 3:
            batch = self_play(weights, job.subject.limit, count, 0)
            started = time.perf_counter()
            played = batch.play(Stop())
            ended = time.perf_counter()
            sample(weights, played.moves, played.points, POSITIONS_PER_GAME, 0)
            playing.append((ended - started) / len(batch))
            fitting.append((time.perf_counter() - ended) / len(batch))
            is_long = min(playing) * count > _TIMED_SECONDS or count > job.games / 200
            long_enough, count = (long_enough + 1, count) if is_long else (0, 4 * count)
        workers = self.arena.workers
        return job.games * min(playing) / workers + _FITTING_COST * job.fitted * min(fitting)

    def seeds(self, repeats: int | None) -> list[int]:
        first = self.seed + (self.run.study.seed if self.run else 0)
        return seeds_from(first, _SEEDS if repeats is None else repeats, "repeats")

    def budget(self, games: int | None) -> int:
        """The games of each retuning."""
        if games is not None:
            return games
        return min(self.run.study.games, _RETUNE_GAMES) if self.run else _RETUNE_GAMES

    def retuned(self, study: Study) -> Weights:
        """The optimizer's own result. Its folder is only a cache, so a damaged one is remade."""
        plan = prepare(study)
        folder = self.retunings / short_hash(plan.identity, plan.stages or plan.budget)
        try:
            opened(plan, folder)
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
        return run_plan(plan, folder, self.arena, confirm=False).tuned

    def conditions(self, source: Subject, seeds: list[int]) -> Row:
        """Those of a table whose matches each seed played on openings of its own."""
        openings = self.book(source.game, seeds[0]).description
        where = {"game": source.game, "limit": source.limit, "depth": source.limit.depth}
        return where | {"openings": openings, "seeds": seeds}

    def table(
        self, rows: Any, measure: str, caption: str, notes: Sequence[str], **conditions: Any
    ) -> Table:
        """A table with the conditions of the matches since the last table, and those given.

        `measure` is one of `MEASURES`, which need no caption, or else a title.
        """
        matches, limits = [match for match, _ in self._measured], [at for _, at in self._measured]
        self._measured = []
        measured = {
            "measure": measure,
            "source": self.name,
            "game": _either(match.game for match in matches),
            "limit": _either(filter(None, limits)),
            "depth": limits[0].depth if len(set(limits)) == 1 else None,
            "openings": _either(match.openings for match in matches),
            "games_a_match": min((match.games for match in matches), default=None),
            "seed": None if conditions.get("seeds") else self.seed,
        }
        notes = [*notes, *forfeits_in(matches)]
        if self.run and not self.run.is_finished:
            notes.append("The run is unfinished, and unconfirmed.")
        table = Table.of(rows, "", notes, **measured | conditions)
        if "depth" not in table:
            table["depth"] = None  # so that every row has one, also at a limit of nodes or time
        table.caption = caption
        return table

    def save(self, table: Table, merge: bool = False) -> None:
        """Keep a table for the report. With `merge`, it joins one of the same conditions."""
        if not self.journal or table.empty:
            return
        title, about = full_title(table), table.about()
        earlier = self.journal.ablations.get(title)
        saved = earlier.rows if earlier and earlier.attrs == about else []
        rows = (saved if merge else []) + table.records()
        rows = list({row["family"]: row for row in rows}.values())
        if rows != saved:
            self.journal.append(Ablation(title, self.journal.games, rows, about))


@contextmanager
def analysis_of(
    name: str,
    run: Run | None,
    pairs: int = 1000,
    openings: int | str | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Iterator[Experiment]:
    with ExitStack() as stack:
        journal = _keeping(run, stack) if run else None
        folder = (
            journal.folder if journal else Path(stack.enter_context(tempfile.TemporaryDirectory()))
        )
        arena = stack.enter_context(Arena(workers, scheduler, progress))
        stack.enter_context(threadpool_limits(1))  # on small matrices, BLAS threads only wait
        yield Experiment(name, run, journal, folder / "retuned", arena, pairs, openings, seed)


def _keeping(run: Run, stack: ExitStack) -> RunJournal | None:
    """The run's journal, locked, if results may be kept there."""
    journal = RunJournal(run.path)
    if not (journal.is_finished and journal.games == run.games):
        return None  # the tuning may still be writing to it, or has moved on from these weights
    if not all(os.access(path, os.W_OK) for path in (journal.folder, journal.path)):
        return None
    stack.enter_context(journal.locked())
    return journal


def full_title(table: Table) -> str:
    """The title with the conditions that tell one table of a run from another."""
    title, facts = table.title, table.conditions
    if games := facts.get("games_to_retune"):
        title += (
            f" for {games:,} games, {len(facts['seeds'])} seed{'s' * (len(facts['seeds']) > 1)}"
        )
    if not {"game", "limit", "openings"} <= facts.keys():
        return title
    return title + " ({game}, {limit}; openings: {openings})".format_map(facts)


def seeds_from(first: int, count: int, option: str) -> list[int]:
    if not 1 <= count <= _MAX_SEEDS:
        raise InputError(f"{option} must be from 1 to {_MAX_SEEDS}, not {count}")
    return [(first + number) % 2**31 for number in range(count)]


def seeds_row(seeds: Sequence[Estimate], same_openings: bool = False) -> dict[str, Any]:
    """A table's columns for the mean Elo across seeds, and for each seed's."""
    mean = Estimate.across_seeds(seeds, same_openings)
    return mean.row() | {"seeds": [seed.value for seed in seeds]}


def seeds_note(seeds: Sequence[int]) -> str:
    if len(seeds) == 1:
        return "One seed cannot show the luck of the tuning, so there is no interval."
    return "Intervals (95%) cover the matches and the luck of the tuning."


def forfeits_in(matches: Iterable[Match]) -> list[str]:
    forfeits = sum(len(match.forfeit_reasons) for match in matches)
    return [f"{forfeits:,} of the games were forfeited."] if forfeits else []


def _either(values: Iterable[object]) -> str | None:
    return " or ".join(dict.fromkeys(map(str, values))) or None
