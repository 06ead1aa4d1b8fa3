"""Optimizers side by side: one start, equal games, several seeds and one opponent."""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ck_engine import Game, InputError
from tuning.analysis.measuring import (
    forfeits_in,
    seeds_from,
    seeds_note,
    seeds_row,
)
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.match import Match
from tuning.arena.openings import book
from tuning.arena.playing import told_apart
from tuning.optimizers import OPTIMIZERS, only_for
from tuning.players import PlayerLike, make_player
from tuning.players.user_code import FUNCTION_FORM, name_of
from tuning.study.confirm import measure
from tuning.study.loop import run_plan
from tuning.study.prepare import prepare
from tuning.study.run import Run
from tuning.study.settings import Study, optimizer_keys
from tuning.study.verdict import BASELINE
from tuning.study.watching import Callback, Watcher
from tuning.table import Table


@dataclass(frozen=True)
class Race:
    """A race's `table`, with a row for each optimizer, and its `runs` for `plots.learning_curve`.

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


def race(
    study: Study | str | Path | None = None,
    optimizers: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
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
    optimizer that has it.

    The opponent is `winpaths`, or an engine's starting values, unless given. `pairs` and `openings`
    are those of these matches. The same call resumes. If `callback` stops a run, as in `tune`, the
    table has the seeds that every optimizer finished.

    >>> len(race(Study(games=100, depth=1), ["spsa"], seeds=2, pairs=20).table.seeds[0])
    2
    """
    study = Study.of(study).resolved(Path()).with_game()
    game, numbers = Game.parse(study.game[0]), seeds_from(study.seed, seeds, "seeds")
    entrants = _entrants(study, optimizers)
    held_out = book(game, None, pairs, study.seed, openings, progress)
    if opponent is None and study.own_player:
        start = prepare(next(iter(entrants.values()))).players["engine"]
        rival = replace(start, name="the starting values")
    else:
        rival = make_player(BASELINE if opponent is None else opponent, game, study.limit)

    runs: dict[str, list[Run]] = {name: [] for name in entrants}
    matches: dict[str, list[Match]] = {name: [] for name in entrants}
    watcher = Watcher(callback, study.own_player, progress)
    with Arena(workers, scheduler, progress) as arena:
        for seed, (name, entrant) in itertools.product(numbers, entrants.items()):
            plain_name = re.sub(r"[^\w.=]+", "-", name)
            folder = None if out is None else Path(out, f"{plain_name}-{seed}")
            plan = prepare(entrant.replace(seed=seed), folder)
            journal = run_plan(plan, folder, arena, confirm=False, watch=watcher)
            runs[name].append(Run.of(journal, study.own_player))
            if watcher.has_halted:
                numbers = numbers[: numbers.index(seed)]
                matches = {name: own[: len(numbers)] for name, own in matches.items() if numbers}
                break
            player = replace(plan.tunable.player(journal.tuned), name=journal.folder.name)
            batch = Batch(game, player, rival, held_out, 0)
            with journal.locked(), arena.progress(f"Measuring {player.name}", len(batch)):
                matches[name].append(measure(batch, arena, journal))

    rows = [
        {"optimizer": name, **seeds_row([match.estimate for match in own], same_openings=True)}
        for name, own in matches.items()
    ]
    notes = [seeds_note(numbers), *forfeits_in(itertools.chain(*matches.values()))]
    for name, own in runs.items():
        if checks := [state.check for run in own for state in run.journal.stages[:-1]]:
            games = sum(check.games for check in checks if check) // len(own)
            notes.append(f"To check its stages, {name} played about {games:,} more games a run.")
    budget = f"{study.minutes:g} minutes" if study.minutes else f"{study.games:,} tuning games"
    table = Table.of(
        rows,
        f"Elo against {rival.name}, with a budget of {budget}",
        notes,
        game=game,
        limit=rival.limit,
        openings=held_out.description,
        games=2 * len(held_out),
        seeds=numbers,
    )
    return Race(table, runs)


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
