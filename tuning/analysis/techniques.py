"""What is lost without each technique of the search."""

from collections.abc import Sequence
from typing import Any

from ck_engine import Game, InputError, Limit
from ck_engine.errors import unknown
from ck_engine.evaluation import SETTINGS, Settings, is_large, usual_settings
from ck_engine.players import SearchPlayer
from tuning.analysis.measuring import analysis_of
from tuning.analysis.source import SourceLike, open_source
from tuning.table import Table

_NODES = 3000  # for a source that has only a depth, at which the techniques do nothing


def ablate_searcher(
    source: SourceLike,
    techniques: Sequence[str] | None = None,
    *,
    game: Game | str | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    **options: Any,
) -> Table:
    """The Elo of the search without each technique, against the full search: negative if it helps.

    The limit is `nodes` or `time`; by default that of the source, or else 3,000 nodes. `options`
    are those of `ablate`.

    >>> list(ablate_searcher("tuned", ["reductions"], nodes=300, pairs=20).family)
    ['reductions']
    """
    if depth is not None:
        raise InputError("search settings do nothing at a fixed depth; give nodes or a time")
    opened = open_source(source, game, None, nodes, time)
    limit = Limit(nodes=_NODES) if opened.limit.depth else opened.limit
    weights = opened.weights
    removals = _removals(usual_settings(opened.game) | weights.searcher, opened.game)
    chosen = list(dict.fromkeys(name.strip().lower() for name in techniques or removals))
    for name in chosen:
        if name not in removals:
            raise unknown("technique in use", name, removals)

    with analysis_of(opened.name, opened.run, **options) as analysis:
        full = SearchPlayer("reference", limit, weights)
        players = (
            SearchPlayer("variant", limit, weights.with_searcher(removals[name])) for name in chosen
        )
        batches = (analysis.batch(opened.game, player, full) for player in players)
        rows = analysis.rows("Ablating", [{"family": name} for name in chosen], batches)
        note = "Logistic Elo of the changed search: negative if it is weaker. Intervals are 95%."
        if not limit.time:
            note += " A count of nodes leaves out what a technique adds to the time of each."
        caption = "Each row compares the search without one technique with the full search."
        table = analysis.table(rows, "Technique removed, against the full search", caption, [note])
        table.rising = True
        analysis.save(table, merge=True)
    return table


def _removals(settings: Settings, game: Game) -> dict[str, Settings]:
    """For each technique in use, the settings that turn it off."""
    removals: dict[str, Settings] = {}
    for name, setting in SETTINGS.items():
        off = False if name == "quiescence" else setting.plain
        if settings[name] != off and (is_large(game) or not setting.large_only):
            removals.setdefault(setting.technique, {})[name] = off
    return removals
