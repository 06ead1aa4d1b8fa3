"""Optimizers side by side: one start, equal games, several seeds and one opponent."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ck_engine import Game, InputError
from ck_engine.evaluation import Floats
from tuning.analysis.measuring import (
    forfeits_in,
    seeds_from,
    seeds_note,
    seeds_row,
)
from tuning.arena import trial
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.match import Match
from tuning.arena.openings import book
from tuning.arena.playing import told_apart
from tuning.journal.events import ANALYSIS, Measured
from tuning.journal.run import RunJournal
from tuning.optimizers import OPTIMIZERS, only_for
from tuning.players import PlayerLike, make_player
from tuning.players.user_code import FUNCTION_FORM, name_of
from tuning.stats.elo import Z
from tuning.stats.estimate import Estimate, seed_error
from tuning.study import ranges
from tuning.study.loop import run_plan
from tuning.study.prepare import prepare, with_game
from tuning.study.run import Run
from tuning.study.settings import Study, optimizer_keys
from tuning.study.verdict import BASELINE
from tuning.study.watching import Callback, Watcher
from tuning.table import Table

_ELO_PER_LOG_ODDS = 400 / np.log(10)


@dataclass(frozen=True)
class Race:
    """A race's `table`, with a row for each optimizer and budget, and each row's `runs`.

    `plots.race` draws the table, and `plots.learning_curve` draws the runs.

    >>> result = race(Study(games=100, depth=1), ["spsa", "cma"], seeds=2, pairs=20)
    >>> result.table.optimizer.tolist(), len(result.runs["cma"])
    (['spsa', 'cma'], 2)
    """

    table: Table
    runs: dict[str, list[Run]]

    def __str__(self) -> str:
        return self.table.text()

    def _repr_html_(self) -> str | None:
        return self.table._repr_html_()


class _Result(NamedTuple):
    match: Match
    scores: Floats  # on each opening


@contextmanager
def _saying_once() -> Iterator[None]:
    """Every run of a race has the same to say about a user's heuristic."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_said = record.getMessage() in said
        said.add(record.getMessage())
        return not was_said

    with ExitStack() as stack:
        for logger in (ranges.log, trial.log):
            logger.addFilter(is_new)
            stack.callback(logger.removeFilter, is_new)
        yield


@_saying_once()
def race(
    study: Study | str | Path | None = None,
    optimizers: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    games: int | Iterable[int] | None = None,
    seeds: int = 5,
    opponent: PlayerLike | None = None,
    pairs: int = 500,
    openings: int | str | Path | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    callback: Callback | None = None,
) -> Race:
    """Run a study with each optimizer and seed, and match every result against one opponent.

    An optimizer is a name, perhaps with settings like `optuna@sampler=tpe`, or a function of an
    `Objective`, or an Optuna sampler. A mapping gives them labels. A study's setting goes to every
    optimizer that has it. `games` is one budget or several, in place of the study's. Each budget
    has runs of its own. A row's `difference` is its Elo minus the first optimizer's at that budget.

    The opponent is `winpaths`, or an engine's starting values, unless given. `pairs` and `openings`
    are those of these matches. The same call resumes. If `callback` stops a run, as in `tune`, the
    table has the seeds that every optimizer finished.

    >>> len(race(Study(games=100, depth=1), ["spsa"], seeds=2, pairs=20).table.seeds[0])
    2
    """
    study = with_game(Study.of(study).resolved(Path()))
    game, numbers = Game.parse(study.game[0]), seeds_from(study.seed, seeds, "seeds")
    budgets = games if isinstance(games, Iterable) and not isinstance(games, str) else [games]
    asked = [study.replace(games=budget) for budget in budgets if budget is not None] or [study]
    studies = sorted({one.games: one for one in asked}.values(), key=lambda one: one.games)
    entrants = {
        (name, one.games): entrant
        for one in studies
        for name, entrant in _entrants(one, optimizers).items()
    }
    study, has_budgets = studies[-1], len(studies) > 1
    held_out = book(game, None, pairs, study.seed, openings, progress)
    if opponent is None and study.own_player:
        start = prepare(next(iter(entrants.values()))).players["engine"]
        rival = replace(start, name="the starting values")
    else:
        rival = make_player(BASELINE if opponent is None else opponent, game, study.limit)

    runs: dict[tuple[str, int], list[Run]] = {key: [] for key in entrants}
    results: dict[tuple[str, int], list[_Result]] = {key: [] for key in entrants}
    watcher = Watcher(callback, study.own_player, progress)
    with Arena(workers, scheduler, progress) as arena:
        for seed, (key, entrant) in itertools.product(numbers, entrants.items()):
            name = re.sub(r"[^\w.=]+", "-", key[0]) + (f"-{key[1]}" if has_budgets else "")
            folder = None if out is None else Path(out, f"{name}-{seed}")
            plan = prepare(entrant.replace(seed=seed), folder)
            journal = run_plan(plan, folder, arena, confirm=False, watch=watcher)
            runs[key].append(Run.of(journal, study.own_player))
            if watcher.has_halted:
                numbers = numbers[: numbers.index(seed)]
                results = {key: own[: len(numbers)] for key, own in results.items() if numbers}
                break
            player = replace(plan.tunable.player(journal.tuned), name=journal.folder.name)
            results[key].append(_measure(Batch(game, player, rival, held_out, 0), arena, journal))

    rows, first = [], next(iter(entrants))[0]
    for (name, budget), own in results.items():
        row: dict[str, Any] = {"optimizer": name} | ({"budget": budget} if has_budgets else {})
        row |= seeds_row([result.match.estimate for result in own], same_openings=True)
        if len(entrants) > len(studies):
            row |= _difference(own, results[first, budget]).row("difference")
        rows.append(row)
    matches = (result.match for own in results.values() for result in own)
    measured = f"Each run's result played {2 * len(held_out):,} games against {rival.name}."
    notes = [measured, seeds_note(numbers), *forfeits_in(matches)]
    if len(entrants) > len(studies):
        notes.append(f"A difference is from {first}, paired by seed and by opening.")
    named = {
        f"{name} at {budget:,}" if has_budgets else name: own
        for (name, budget), own in runs.items()
    }
    for name, seeded in named.items():
        if checks := [state.check for run in seeded for state in run.journal.stages[:-1]]:
            more = sum(check.games for check in checks if check) // len(seeded)
            notes.append(f"To check its stages, {name} played about {more:,} more games a run.")
    sizes = " or ".join(f"{one.games:,}" for one in studies)
    spent = f"{study.minutes:g} minutes" if study.minutes else f"{sizes} tuning games"
    table = Table.of(
        rows,
        f"Elo against {rival.name}, with a budget of {spent}",
        notes,
        game=game,
        limit=rival.limit,
        openings=held_out.description,
        games=2 * len(held_out),
        seeds=numbers,
    )
    return Race(table, named)


def _measure(batch: Batch, arena: Arena, journal: RunJournal) -> _Result:
    """The run's journal keeps the match, with the result of each pair."""
    with journal.locked(), arena.progress(f"Measuring {batch.a.name}", len(batch)):
        if (stored := journal.played.get(batch.identity)) and stored.pairs:
            arena.skip(len(batch))
        else:
            match = arena.match(batch)
            pairs = "".join(map(str, match.played.points.reshape(-1, 2).sum(axis=1)))
            stored = Measured(ANALYSIS, journal.games, match.to_dict(), batch.identity, pairs)
            journal.append(stored)
    return _Result(Match.from_dict(stored.match), np.array(list(stored.pairs), float) / 4)


def _difference(ones: list[_Result], others: list[_Result]) -> Estimate:
    """The seeds show the luck of the tuning, and the openings the luck that all seeds share."""
    gains = [one.match.elo - other.match.elo for one, other in zip(ones, others, strict=True)]
    by_opening = _in_elo(ones) - _in_elo(others)
    shared = Z * by_opening.std() / np.sqrt(max(len(by_opening) - 1, 1))
    return Estimate.around(float(np.mean(gains)), float(np.hypot(seed_error(gains), shared)))


def _in_elo(results: list[_Result]) -> Floats:
    """Each opening's mean score over the seeds, times the Elo that a unit of score is worth."""
    scores = np.array([result.scores for result in results])
    expected = 1 / (1 + 10 ** (-np.array([[result.match.elo] for result in results]) / 400))
    return (scores * _ELO_PER_LOG_ODDS / (expected * (1 - expected))).mean(axis=0)


def _entrants(study: Study, optimizers: Any) -> dict[str, Study]:
    if study.data:
        raise InputError(
            "data: a race compares optimizers at equal games, and fitting to data plays none; "
            "remove data from the study"
        )
    if not optimizers and (study.stages or study.minutes):
        return {study.method: study}
    given = [optimizers] if isinstance(optimizers, str) or callable(optimizers) else optimizers
    if isinstance(given, Mapping):
        labelled = list(given.items())
    else:
        named = list(given or dict.fromkeys([*OPTIMIZERS, study.optimizer]))
        labelled = list(zip(told_apart(list(map(_label, named))), named, strict=True))
    entrants: dict[str, Study] = {}
    refusals: list[InputError] = []
    for label, optimizer in labelled:
        try:
            entrants[str(label)] = _entrant(study, optimizer)
        except InputError as error:
            refusals.append(error)
    if refusals and (given or not entrants):  # by default, all that can run the study race
        raise refusals[0]
    for key in study.settings:
        if not any(key in entrant.settings for entrant in entrants.values()):
            raise InputError(f"{key}: no optimizer in the race has this setting")
    return entrants


def _label(optimizer: Any) -> str:
    if not isinstance(optimizer, str):
        return name_of(optimizer)
    found = FUNCTION_FORM.fullmatch(optimizer)
    return found[2] if found else optimizer.strip().lower()


def _entrant(study: Study, optimizer: Any) -> Study:
    """The study with that optimizer and its settings, checked before any game is played."""
    chosen = optimizer_keys(optimizer)
    budget = {"games": study.games} if study.stages else {}  # which the optimizer gets instead
    bare = study.replace(**dict.fromkeys(study.settings) | chosen | budget)
    own = only_for(bare.optimizer, study.settings)
    entrant = bare.replace(**own | chosen)
    prepare(entrant)
    return entrant
