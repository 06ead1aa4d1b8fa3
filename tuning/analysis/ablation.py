"""What is lost without each family or feature."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ck_engine import Game, InputError, Weights, weights_for
from ck_engine.errors import unknown
from ck_engine.evaluation import TUPLES, is_defensive, select
from tuning.analysis.comparisons import Comparison, Conditions
from tuning.analysis.groups import (
    Names,
    as_prefixes,
    families_of,
    keeping,
    named_groups,
    tunable_names,
    weighted_names,
)
from tuning.analysis.retuning import (
    EVERY_NOISE,
    ONE_SEED,
    budget_of,
    home_of,
    over_seeds,
    retuned,
    seeds_of,
)
from tuning.analysis.saved import save_table
from tuning.analysis.subject import Source, Subject, subject_of
from tuning.arena.match import Match
from tuning.study.settings import Study
from tuning.table import Table

PATHS = "paths"
MAX_GROUPS = 3000


def ablate(
    source: Source,
    groups: Sequence[str] | None = None,
    *,
    by: str = "family",
    alone: bool = False,
    retune: bool = False,
    repeats: int | None = None,
    games: int | None = None,
    game: Game | str | None = None,
    pairs: int = 1000,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    openings: int | str | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Table:
    """The Elo of the weights without each group, against the full weights: negative if it helps.

    A group is a family, a feature or a dotted prefix, or several joined by `+`. With `alone`, it
    is instead the Elo of win paths plus the group, against win paths. With `retune`, both sides
    are first tuned afresh for `games` games, with each of `repeats` seeds (5 by default). One seed
    gives no interval.

    >>> table = ablate("untuned", ["odd_even", "gap+blocking"], pairs=100)
    >>> list(table.family), list(table.columns[1:3])
    (['odd_even', 'gap+blocking'], ['elo', 'elo_error'])
    """
    subject = subject_of(source, game, depth, nodes, time)
    if not retune and (repeats not in (None, 1) or games is not None):
        raise InputError("repeats and games apply only when retuning")
    conditions = Conditions(pairs, openings, seed, workers, scheduler, progress)
    conditions.check(subject.game)
    every = tunable_names(subject) if retune else weighted_names(subject)
    chosen = _groups(subject, every, groups, by, alone)
    reference = frozenset(select(subject.weights, [PATHS]) if alone else every)
    title = "Removed, against the full weights"
    if alone:
        title = "Added alone to win paths, against win paths"

    variants = (reference | it if alone else reference - it for it in chosen.values())
    seeds = None
    if retune:
        seeds, study = seeds_of(subject, conditions, repeats), _retuning_study(subject, games)
        fulls = _retune(subject, study, reference, seeds, conditions)
        models = [_retune(subject, study, kept, seeds, conditions) for kept in variants]
        opposed = (pair for tuned in models for pair in zip(tuned, fulls, strict=True))
        matches = _compare(subject, conditions, opposed, len(chosen) * len(seeds))
        figures = [
            _pooled(matches[at : at + len(seeds)]) for at in range(0, len(matches), len(seeds))
        ]
        title += f"; both retuned for {study.games:,} games, {len(seeds)} seed"
        title += "s" if len(seeds) > 1 else ""
        note = EVERY_NOISE if len(seeds) > 1 else ONE_SEED
    else:
        full = keeping(subject.weights, reference)
        opposed = ((keeping(subject.weights, kept), full) for kept in variants)
        matches = _compare(subject, conditions, opposed, len(chosen))
        figures = [match.row() for match in matches]
        note = "Nothing was retuned, so intervals (95%) are for these very weights."
    rows = [{"family": name, **figure} for name, figure in zip(chosen, figures, strict=True)]
    table = Table.of(
        rows,
        title,
        [
            f"Logistic Elo of the changed weights: negative if they are weaker. {note}",
            *subject.notes,
        ],
        **subject.conditions,
        **conditions.facts(matches, seeds),
    )
    save_table(subject, table)
    return table


def _compare(
    subject: Subject, conditions: Conditions, opposed: Iterable[tuple[Weights, Weights]], count: int
) -> list[Match]:
    comparisons = (Comparison.of(*pair, subject.game, subject.search_limit) for pair in opposed)
    return conditions.compare(subject.run, "Ablating", comparisons, count)


def _groups(
    subject: Subject, every: list[str], groups: Sequence[str] | None, by: str, alone: bool
) -> dict[str, Names]:
    if by not in ("family", "feature"):
        raise unknown("way to ablate", by, ("family", "feature"))
    if not groups:
        groups = [it for it in families_of(every) if not (alone and it == PATHS)]
        if by == "feature":
            groups = [it for it in groups if it != TUPLES]  # far too many, unless asked for
    chosen = named_groups(subject.weights, groups)
    if by == "feature":
        wanted = frozenset().union(*chosen.values())
        names = (it for it in subject.weights.nonzero() if it in wanted and not is_defensive(it))
        chosen = {name: frozenset([name]) for name in names}
    if not chosen:
        raise InputError(f"{subject.name} has no weights to ablate")
    if len(chosen) > MAX_GROUPS:
        raise InputError(
            f"{len(chosen):,} groups are over the limit of {MAX_GROUPS:,}; name a longer prefix"
        )
    return chosen


def _retuning_study(subject: Subject, games: int | None) -> Study:
    weights, game = subject.weights, subject.game
    if subject.run and game in weights.games:
        study = subject.run.study.replace(start=subject.run.journal.origin, custom=())
    else:
        start = Weights(game, weights_for("winpaths", game), weights.custom, tuples=weights.tuples)
        study = Study(game=game, start=start, optimizer="td" if weights.tuples else "auto")
    limit = subject.search_limit
    return study.replace(games=budget_of(subject, games), confirmation_games=0, **vars(limit))


def _retune(
    subject: Subject, study: Study, kept: Names, seeds: list[int], conditions: Conditions
) -> list[Weights]:
    """The model that has only the weights in `kept`, tuned with each seed."""
    assert isinstance(study.start, Weights)
    start, frozen = keeping(study.start, kept), frozenset(select(study.start, study.frozen))
    if all(map(is_defensive, kept - frozen)):
        return [start] * len(seeds)
    study = study.replace(
        families=as_prefixes(start, kept), frozen=as_prefixes(start, kept & frozen)
    )
    with home_of(subject) as home:
        return [retuned(study.replace(seed=seed), home, conditions) for seed in seeds]


def _pooled(matches: list[Match]) -> dict[str, Any]:
    """Seeds share their openings, so the spread between seeds adds to one match's own error."""
    error = float(np.mean([match.elo_error for match in matches]))
    figures = over_seeds([match.elo for match in matches], error)
    return figures | {"games": sum(match.games for match in matches)}
