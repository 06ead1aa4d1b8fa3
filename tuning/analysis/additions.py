"""What a family that the weights lack would gain.

Each seed plays games of its own, and refits the weights to them with and without each family. The
log loss on held-out games screens the families, and matches between the refits then confirm.
"""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ck_engine import Family, InputError, Weights, __version__
from ck_engine.errors import quoted, unknown
from ck_engine.evaluation import TUPLES, family_of, is_defensive
from ck_engine.players import short_hash
from ck_engine.text import write_text
from tuning.analysis.groups import Names, families_of, named_groups, tunable_names, weighted_names
from tuning.analysis.measuring import Experiment, Workload, seeds_note, seeds_row
from tuning.analysis.source import Subject
from tuning.analysis.submodels import Submodels
from tuning.arena.batch import Batch
from tuning.stats.elo import Pentanomial
from tuning.stats.estimate import seed_error
from tuning.study.prepare import ALL, load_families
from tuning.table import Table

Addition: TypeAlias = str | Path | Family

_FINALISTS = 3  # the others play shorter matches
_SHORTER = 4
_FEWEST_PAIRS = 40  # the Elo of a shorter match is biased away from zero
_HELD_OUT_SHARE = 0.25  # of the budget, on top of it

log = logging.getLogger(__name__)


def adding(
    analysis: Experiment, source: Subject, add: Sequence[Addition], budget: int, seeds: list[int]
) -> Workload:
    source, chosen = _candidates(source, add)
    pairs = sum(_lengths(np.zeros(len(chosen)), analysis.pairs))
    fitted = len(seeds) * round((1 + _HELD_OUT_SHARE) * budget)
    table = partial(_added, analysis, source, chosen, budget, seeds)
    return Workload(source, fitted + 2 * len(seeds) * pairs, fitted, table)


def _candidates(source: Subject, add: Sequence[Addition]) -> tuple[Subject, dict[str, Names]]:
    """The source with room for the user's own families, and the weights of each candidate."""
    weights, names = source.game_weights, []
    for one in add:
        if isinstance(one, Family) or str(one).lower().endswith(".py"):
            own = [one] if isinstance(one, Family) else load_families(Path(one), [source.game])
            names += [family.name for family in own]
            kept = [table for table in weights.custom if table.name not in names]
            if used := set(weights.families).intersection(family.name for family in own):
                raise InputError(f"{source.name} already has a family named {quoted(min(used))}")
            values, shapes = weights.nonzero(), weights.tuples
            weights = Weights(source.game, values, [*kept, *own], None, shapes, weights.searcher)
        elif str(one).strip().lower() == ALL:
            every = families_of([name for name in weights if family_of(name) != TUPLES])
            tried = {*weights.families, *families_of(tunable_names(source))}
            names += [family for family in every if family not in tried]
        else:
            names.append(str(one).strip().lower())
    if not names:
        raise InputError(f"{source.name} already uses every family on {source.game}")
    for part in {part.strip() for name in names for part in name.split("+")}:
        if part == TUPLES:
            raise InputError("a refit cannot learn tuples; tune them with the optimizer td")
        if part not in (every := families_of(weights.names)):
            raise unknown("family", part, every)
        if part in weights.families:
            raise InputError(
                f"{source.name} already uses {part}; to remove it, give it to --family"
            )
    return replace(source, weights=weights), named_groups(weights, names)


def _added(
    analysis: Experiment, source: Subject, chosen: dict[str, Names], budget: int, seeds: list[int]
) -> list[Table]:
    first = _one_seed(analysis, source, chosen, budget, seeds[0], None)
    lengths = _lengths(first["saved"], analysis.pairs)
    results = [first, *(_one_seed(analysis, source, chosen, budget, n, lengths) for n in seeds[1:])]
    rows = []
    for at, name in enumerate(chosen):
        counts, saved = ([result[part][at] for result in results] for part in ("counts", "saved"))
        rows.append(
            {"family": name, **seeds_row([Pentanomial(match).estimate for match in counts])}
            | {"log_loss_saved": np.mean(saved), "log_loss_saved_error": float(seed_error(saved))}
            | {"games": 2 * int(np.sum(counts))}
        )
    notes = [seeds_note(seeds), "Rows are ranked by the log loss saved on held-out games, in nats."]
    if len(set(lengths)) > 1:
        notes.append(f"The {_FINALISTS} families that saved most in one seed had longer matches.")
    table = analysis.table(
        sorted(rows, key=lambda row: -row["log_loss_saved"]),
        "added",
        "",
        notes,
        **analysis.conditions(source, seeds),
        games_to_fit_each_seed=budget,
    )
    analysis.save(table, merge=True)
    return [table]


def _lengths(saved: Any, pairs: int) -> list[int]:
    """The pairs of each candidate's match, given the log loss that each saves."""
    ranks = np.argsort(np.argsort(np.negative(saved)))
    short = min(max(pairs // _SHORTER, _FEWEST_PAIRS), pairs)
    return [pairs if rank < _FINALISTS else short for rank in ranks]


def _one_seed(
    analysis: Experiment,
    source: Subject,
    chosen: dict[str, Names],
    budget: int,
    seed: int,
    lengths: list[int] | None,
) -> dict[str, Any]:
    """The log loss that each candidate has `saved`, and the pentanomial `counts` of its match."""
    weights, openings = source.game_weights, analysis.book(source.game, seed)
    groups = [sorted(group) for group in chosen.values()]
    settings = __version__, str(source.game), budget, seed, lengths, openings.moves.tobytes()
    label = short_hash(settings, groups, weights.custom.digest, source.player(weights).identity)
    cache = analysis.retunings / f"added-{label}.json"
    with suppress(OSError, ValueError):
        result = json.loads(cache.read_bytes())
        analysis.arena.skip(2 * int(np.sum(result["counts"])))
        return result
    own = frozenset(name for name in weighted_names(source) if not is_defensive(name))
    held_out = round(_HELD_OUT_SHARE * budget)
    models = Submodels(analysis, source, [own, *chosen.values()], budget, seed, weights, held_out)
    subsets = np.eye(1 + len(chosen), dtype=bool)
    subsets[:, 0] = True
    without, *losses = models.log_losses(subsets)
    saved = [without - loss for loss in losses]
    if not lengths and len(chosen) > 1 and analysis.arena.shows_progress:
        ranked = sorted(chosen, key=dict(zip(chosen, losses, strict=True)).__getitem__)
        log.warning("By log loss the best on %s are %s.", source.game, ", then ".join(ranked[:3]))
    base, *players = (source.player(models.of(subset)) for subset in subsets)
    batches = [
        Batch(source.game, player, base, openings.first(pairs), seed)
        for player, pairs in zip(players, lengths or _lengths(saved, analysis.pairs), strict=True)
    ]
    with analysis.arena.progress(f"Confirming (seed {seed})", sum(map(len, batches))):
        counts = [played.pair_counts() for played in analysis.arena.play(batches)]
    result = {"saved": saved, "counts": counts}
    cache.parent.mkdir(exist_ok=True)
    write_text(cache, json.dumps(result))
    return result
