"""What is lost without each family or feature."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from ck_engine import Game, InputError, Weights, weights_for
from ck_engine.errors import unknown
from ck_engine.evaluation import TUPLES, is_defensive, select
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
    Analysis,
    analysis_of,
    seeds_note,
    seeds_row,
)
from tuning.analysis.source import Source, SourceLike, open_source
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
    by: str = "family",
    alone: bool = False,
    retune: bool = False,
    repeats: int | None = None,
    games: int | None = None,
    game: Game | str | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    **options: Any,
) -> Table:
    """Measure how much Elo the weights gain or lose when each group of features is removed.

    The full weights are the opponent, so a negative Elo means that the group helps. A group is a
    family, a feature or a dotted prefix, or several joined by `+`. With `alone`, the `paths` family
    plus the group plays against `paths` alone. With `retune`, both sides are first tuned afresh for
    `games` games, with each of `repeats` seeds (5 by default). One seed gives no interval.
    `options` are `pairs` (1,000), `openings`, `seed`, `workers`, `scheduler` and `progress`, as in
    `play_match`.

    >>> table = ablate("untuned", ["odd_even", "gap+blocking"], pairs=100)
    >>> list(table.family), list(table.columns[1:3])
    (['odd_even', 'gap+blocking'], ['elo', 'elo_error'])
    """
    opened = open_source(source, game, depth, nodes, time)
    if not retune and (repeats not in (None, 1) or games is not None):
        raise InputError("repeats and games apply only when retuning; add --retune")
    every = tunable_names(opened) if retune else weighted_names(opened)
    chosen = _groups(opened, every, groups, by, alone)
    reference = frozenset(select(opened.weights, [PATHS]) if alone else every)
    variants = (reference | group if alone else reference - group for group in chosen.values())
    title = "Removed, against the full weights"
    caption = "Each row compares the weights without one group of features with the full weights."
    if alone:
        title = "Added alone to win paths, against win paths"
        caption = "Each row compares win paths plus one group of features with win paths alone."

    with analysis_of(opened.name, opened.run, **options) as analysis:
        analysis.book(opened.game)  # refuses bad openings now, rather than after retuning
        seeds = None
        if retune:
            seeds, study = analysis.seeds(repeats), _study(opened, analysis.budget(games))
            fulls, *models = (
                _retuned(analysis, study, kept, seeds) for kept in chain([reference], variants)
            )
            matches = _measure(analysis, opened, models, fulls, len(chosen))
            figures = [_across_seeds(seeded) for seeded in matches]
            title += f"; both retuned for {study.games:,} games, {len(seeds)} seed"
            title += "s" if len(seeds) > 1 else ""
            caption += f" Both sides were first tuned afresh for {study.games:,} games."
            note = seeds_note(seeds)
        else:
            zeroed = ([keeping(opened.weights, kept)] for kept in variants)
            fulls = [keeping(opened.weights, reference)]
            matches = _measure(analysis, opened, zeroed, fulls, len(chosen))
            figures = [match.row() for (match,) in matches]
            note = "Nothing was retuned, so intervals (95%) are for these very weights."
        rows = [{"family": name, **figure} for name, figure in zip(chosen, figures, strict=True)]
        note = f"Logistic Elo of the changed weights: negative if they are weaker. {note}"
        table = analysis.table(rows, title, caption, [note], seeds=seeds)
        table.rising = True
        analysis.save(table, merge=True)
    return table


def _measure(
    analysis: Analysis,
    source: Source,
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
    source: Source, every: list[str], groups: Sequence[str] | None, by: str, alone: bool
) -> dict[str, Names]:
    if by not in ("family", "feature"):
        raise unknown("way to ablate", by, ("family", "feature"))
    if not groups:
        groups = [family for family in families_of(every) if not (alone and family == PATHS)]
        if by == "feature":
            groups = [family for family in groups if family != TUPLES]  # too many, unless named
    chosen = named_groups(source.weights, groups)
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


def _study(source: Source, games: int) -> Study:
    weights, game = source.weights, source.game
    if source.run and game in weights.games:
        study = source.run.study.replace(start=source.run.journal.origin, custom=())
    else:
        start = Weights(game, weights_for("winpaths", game), weights.custom, tuples=weights.tuples)
        study = Study(game=game, start=start, optimizer="td" if weights.tuples else "auto")
    return study.replace(games=games, confirmation_games=0, **vars(source.limit))


def _retuned(analysis: Analysis, study: Study, kept: Names, seeds: list[int]) -> list[Weights]:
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
