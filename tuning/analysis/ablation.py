"""What is lost without each family or feature."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

from ck_engine import InputError, Weights, weights_for
from ck_engine.errors import quoted, unknown
from ck_engine.evaluation import TUPLES, is_defensive, select
from tuning.analysis.additions import Addition, adding
from tuning.analysis.groups import (
    Names,
    as_prefixes,
    families_of,
    keeping,
    named_groups,
    tunable_names,
    weighted_names,
)
from tuning.analysis.measuring import (
    Experiment,
    Workload,
    analysis_of,
    seeds_note,
    seeds_row,
)
from tuning.analysis.own_numbers import ablate_numbers
from tuning.analysis.source import GameChoice, SourceLike, Subject, open_each, run_of
from tuning.arena.match import Match
from tuning.study.prepare import ALL
from tuning.study.settings import Study
from tuning.table import Table

PATHS = "paths"
MAX_GROUPS = 3000


def ablate(
    source: SourceLike,
    groups: Sequence[str] | None = None,
    *,
    add: Addition | Sequence[Addition] | None = None,
    by: str = "family",
    alone: bool = False,
    retune: bool = False,
    repeats: int | None = None,
    games: int | None = None,
    game: GameChoice = None,
    depth: int | Iterable[int] | None = None,
    nodes: int | Iterable[int] | None = None,
    time: float | Iterable[float] | None = None,
    **options: Any,
) -> Table:
    """Measure how much Elo the weights gain or lose when each group of features is removed.

    The full weights are the opponent, so a negative Elo means that the group helps. A group is a
    family, a feature or a dotted prefix, or several joined by `+`. With `alone`, the `paths` family
    plus the group plays against `paths` alone. With `retune`, both sides are first tuned afresh for
    `games` games, with each of `repeats` seeds (5 by default). One seed gives no interval.

    `add` measures families that the weights lack instead, so a positive Elo means that one helps.
    It takes names, "all", feature files and `Family`s. Both sides are refitted, with each seed.

    `game` and the limit may be lists, and the table then has rows for each board at each limit.
    `options` are `pairs` (1,000), `openings`, `seed`, `workers`, `scheduler` and `progress`, as in
    `play_match`.

    >>> table = ablate("untuned", ["odd_even", "gap+blocking"], pairs=100)
    >>> list(table.family), list(table.columns[1:3])
    (['odd_even', 'gap+blocking'], ['elo', 'elo_error'])
    """
    if (run := run_of(source)) and run.study.heuristic:
        if add or alone or retune or repeats or games:
            raise InputError("a heuristic's numbers can only be removed, and not added or retuned")
        return ablate_numbers(run, groups, game, depth, nodes, time, **options)
    subjects = open_each(source, game, depth, nodes, time)
    if add and (groups or alone or by != "family"):
        raise InputError("--add cannot be combined with --family, --alone or --by feature")
    retune = retune or bool(add)
    if not retune and (repeats not in (None, 1) or games is not None):
        raise InputError("repeats and games apply only when retuning; add --retune")
    with analysis_of(subjects[0].name, subjects[0].run, **options) as analysis:
        seeds, budget = analysis.seeds(repeats) if retune else [], analysis.budget(games)
        jobs = []
        for subject in subjects:
            if add:
                added = list(add) if isinstance(add, list | tuple) else [add]
                jobs.append(adding(analysis, subject, added, budget, seeds))  # type: ignore[arg-type]
                continue
            every = tunable_names(subject) if retune else weighted_names(subject)
            chosen = _groups(subject, every, groups, by, alone)
            tuning = len(seeds) * (len(chosen) + 1) * budget
            playing = 2 * analysis.pairs * len(chosen) * max(len(seeds), 1)
            table = partial(_ablated, analysis, subject, every, chosen, alone, seeds, budget)
            jobs.append(Workload(subject, tuning + playing, tuning, table))
        return analysis.do(jobs)[0]


def _ablated(
    analysis: Experiment,
    source: Subject,
    every: list[str],
    chosen: dict[str, Names],
    alone: bool,
    seeds: list[int],
    budget: int,
) -> list[Table]:
    """The table of one board and limit. With no `seeds`, nothing is retuned."""
    reference = frozenset(select(source.weights, [PATHS]) if alone else every)
    variants = (reference | group if alone else reference - group for group in chosen.values())
    measure, notes, more = "alone" if alone else "removed", [], {}
    if seeds:
        study = _study(source, budget)
        fulls, *models = (
            _retuned(analysis, study, kept, seeds) for kept in chain([reference], variants)
        )
        figures = list(map(_across_seeds, _measure(analysis, source, models, fulls, len(chosen))))
        measure, notes = f"{measure} and retuned", [seeds_note(seeds)]
        more = {"games_to_retune": study.games, "seeds": seeds}
    else:
        zeroed = ([keeping(source.weights, kept)] for kept in variants)
        fulls = [keeping(source.weights, reference)]
        figures = [
            match.row() for (match,) in _measure(analysis, source, zeroed, fulls, len(chosen))
        ]
    rows = [{"family": name, **figure} for name, figure in zip(chosen, figures, strict=True)]
    table = analysis.table(rows, measure, "", notes, **more)
    analysis.save(table, merge=True)
    return [table]


def _measure(
    analysis: Experiment,
    source: Subject,
    models: Iterable[list[Weights]],
    fulls: list[Weights],
    count: int,
) -> list[list[Match]]:
    """For each of `count` models: each seed's weights against that seed's full weights."""
    batches = (
        analysis.batch(source.game, source.player(weights), source.player(full, "reference"))
        for model in models
        for weights, full in zip(model, fulls, strict=True)
    )
    matches = analysis.measure("Ablating", batches, count * len(fulls))
    return [matches[start : start + len(fulls)] for start in range(0, len(matches), len(fulls))]


def _groups(
    source: Subject, every: list[str], groups: Sequence[str] | None, by: str, alone: bool
) -> dict[str, Names]:
    if by not in ("family", "feature"):
        raise unknown("way to ablate", by, ("family", "feature"))
    if not groups:
        groups = [family for family in families_of(every) if not (alone and family == PATHS)]
        if by == "feature":
            groups = [family for family in groups if family != TUPLES]  # too many, unless named
    chosen = named_groups(source.weights, groups)
    for group in chosen:
        for part in [group] if group in source.weights else group.split("+"):
            if frozenset(every).isdisjoint(select(source.weights, [part])):
                raise InputError(
                    f"{source.name} does not use {quoted(part)} on {source.game}; to see what a "
                    "family would gain, give it to --add"
                )
    if by == "feature":
        wanted = frozenset().union(*chosen.values())
        names = (name for name in source.weights.nonzero() if name in wanted)
        chosen = {name: frozenset([name]) for name in names if not is_defensive(name)}
    if not chosen:
        raise InputError(f"{source.name} has no weights to ablate")
    if len(chosen) > MAX_GROUPS:
        raise InputError(
            f"{len(chosen):,} groups are over the limit of {MAX_GROUPS:,}; name a longer prefix"
        )
    return chosen


def _study(source: Subject, games: int) -> Study:
    weights, game = source.weights, source.game
    if source.run and game in source.games:
        study = source.run.study.replace(start=source.run.journal.origin, custom=())
    else:
        start = Weights(game, weights_for("winpaths", game), weights.custom, tuples=weights.tuples)
        study = Study(game=game, start=start, optimizer="td" if weights.tuples else "auto")
    return study.replace(games=games, confirmation_games=0, **vars(source.limit))


def _retuned(analysis: Experiment, study: Study, kept: Names, seeds: list[int]) -> list[Weights]:
    """The model that has only the weights in `kept`, tuned with each seed."""
    assert isinstance(study.start, Weights)
    start, frozen = keeping(study.start, kept), frozenset(select(study.start, study.frozen))
    if study.families and ALL not in study.families:  # the study left the others as they started
        frozen |= frozenset(start.nonzero()).difference(select(start, study.families))
    if all(map(is_defensive, kept - frozen)):
        return [start] * len(seeds)
    study = study.replace(
        start=start, families=as_prefixes(start, kept), frozen=as_prefixes(start, kept & frozen)
    )
    return [analysis.retuned(study.replace(seed=seed)) for seed in seeds]


def _across_seeds(matches: list[Match]) -> dict[str, Any]:
    row = seeds_row([match.estimate for match in matches], same_openings=True)
    return row | {"games": sum(match.games for match in matches)}
