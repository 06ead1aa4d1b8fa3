"""What is lost without each technique of the search."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ck_engine import Game, InputError, Limit
from ck_engine.errors import unknown
from ck_engine.evaluation import SETTINGS, Settings, is_large, usual_settings
from tuning.analysis.measuring import Experiment, Workload, analysis_of
from tuning.analysis.source import GameChoice, SourceLike, Subject, open_each
from tuning.table import Table

_NODES = 3000  # for a source that has only a depth, at which the techniques do nothing


def ablate_searcher(
    source: SourceLike,
    techniques: Sequence[str] | None = None,
    *,
    game: GameChoice = None,
    depth: int | None = None,
    nodes: int | Iterable[int] | None = None,
    time: float | Iterable[float] | None = None,
    **options: Any,
) -> Table:
    """The Elo of the search without each technique, against the full search: negative if it helps.

    The limit is `nodes` or `time`; by default that of the source, or else 3,000 nodes. `options`
    are those of `ablate`.

    >>> list(ablate_searcher("tuned", ["reductions"], nodes=300, pairs=20).family)
    ['reductions']
    """
    if depth:
        raise InputError("search settings do nothing at a fixed depth; give nodes or a time")
    subjects = open_each(source, game, None, nodes, time)
    with analysis_of(subjects[0].name, subjects[0].run, **options) as analysis:
        jobs = []
        for subject in subjects:
            if subject.limit.depth:
                subject = replace(subject, limit=Limit(nodes=_NODES))
            every = _removals(usual_settings(subject.game) | subject.weights.searcher, subject.game)
            names = [name.strip().lower() for name in techniques or every]
            for name in set(names).difference(every):
                raise unknown("technique in use", name, every)
            chosen = {name: every[name] for name in names}
            table = partial(_ablated, analysis, subject, chosen)
            jobs.append(Workload(subject, 2 * analysis.pairs * len(chosen), 0, table))
        return analysis.do(jobs)[0]


def _ablated(analysis: Experiment, source: Subject, removals: dict[str, Settings]) -> list[Table]:
    full = source.player(source.weights, "reference")
    players = (source.player(source.weights.with_searcher(off)) for off in removals.values())
    batches = (analysis.batch(source.game, player, full) for player in players)
    rows = analysis.rows("Ablating", [{"family": name} for name in removals], batches)
    notes = ["Intervals are 95%."]
    if not source.limit.time:
        notes.append("A count of nodes leaves out what a technique adds to the time of each.")
    table = analysis.table(rows, "technique removed", "", notes)
    analysis.save(table, merge=True)
    return [table]


def _removals(settings: Settings, game: Game) -> dict[str, Settings]:
    """For each technique in use, the settings that turn it off."""
    removals: dict[str, Settings] = {}
    for name, setting in SETTINGS.items():
        off = False if name == "quiescence" else setting.plain
        if settings[name] != off and (is_large(game) or not setting.large_only):
            removals.setdefault(setting.technique, {})[name] = off
    return removals
