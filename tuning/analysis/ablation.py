"""What each family or feature is worth."""

import hashlib
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ck_engine import Game, InputError, Weights, weights_for
from ck_engine.errors import unknown
from ck_engine.evaluation import DEFENSE, base_name, family_of, select
from tuning.analysis.comparisons import Comparison, Conditions, record_of
from tuning.analysis.subject import Source, Subject, subject_of
from tuning.arena.match import Match
from tuning.arena.players import one_limit
from tuning.study.config import Study
from tuning.study.loop import run_study
from tuning.study.run import Run, match_row

PATHS = "paths"
RETUNE_GAMES = 10_000
MAX_REPEATS = 100


def ablate(
    source: Source,
    groups: Sequence[str] | None = None,
    *,
    by: str = "family",
    alone: bool = False,
    retune: bool = False,
    repeats: int = 1,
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
) -> pd.DataFrame:
    """The Elo of the weights without each group, against the full weights: negative if it helps.

    A group is a family, a feature or a dotted prefix, or several joined by `+`. With `alone`, it
    is instead the Elo of win paths plus the group, against win paths. With `retune`, both sides
    are first tuned afresh for `games` games, `repeats` times over.

    >>> table = ablate("untuned", ["odd_even", "gap+blocking"], pairs=100)
    >>> list(table.family), list(table.columns[1:3])
    (['odd_even', 'gap+blocking'], ['elo', 'elo_error'])
    """
    subject = subject_of(source, game)
    limit = (
        subject.search_limit
        if (depth, nodes, time) == (None,) * 3
        else one_limit(subject.game, depth, nodes, time)
    )
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"repeats must be from 1 to {MAX_REPEATS}, not {repeats}")
    if not retune and (repeats > 1 or games is not None):
        raise InputError("repeats and games apply only when retuning")
    conditions = Conditions(pairs, openings, seed, workers, scheduler, progress)
    conditions.check(subject.game)
    every = _models_names(subject, retune)
    chosen = _groups(subject, every, groups, by, alone)
    reference = frozenset(select(subject.weights, [PATHS]) if alone else every)
    variants = [reference | names if alone else reference - names for names in chosen.values()]

    if retune:
        study = _retuning_study(subject, games).replace(**vars(limit))
        models = _retune(subject, study, {reference, *variants}, repeats, conditions)
    else:
        models = {kept: [_keeping(subject.weights, kept)] for kept in (reference, *variants)}
    comparisons = [
        Comparison(variant, full, subject.game, limit)
        for kept in variants
        for variant, full in zip(models[kept], models[reference], strict=True)
    ]
    matches = conditions.compare(subject, "Ablating", comparisons)
    rows = [
        {"family": name, **_pooled(matches[i * repeats : (i + 1) * repeats])}
        for i, name in enumerate(chosen)
    ]

    title = (
        "Added alone to win paths, against win paths"
        if alone
        else "Removed, against the full weights"
    )
    title += (
        f"; both retuned for {study.games:,} games, {repeats} seed{'s' * (repeats > 1)}"
        if retune
        else ""
    )
    title += f" ({subject.game}, {limit}; openings: {matches[0].openings})"
    _save(subject, title, rows)
    table = pd.DataFrame(rows)
    table.attrs["title"] = title
    return table


def _models_names(subject: Subject, retune: bool) -> list[str]:
    """Every weight that the full model may use."""
    weights = subject.weights
    if retune and subject.run:
        return select(weights, subject.run.study.families or dict.fromkeys(map(family_of, weights)))
    return select(weights, weights.families)


def _groups(
    subject: Subject, every: list[str], groups: Sequence[str] | None, by: str, alone: bool
) -> dict[str, frozenset[str]]:
    if by not in ("family", "feature"):
        raise unknown("way to ablate", by, ("family", "feature"))
    groups = [groups] if isinstance(groups, str) else groups
    if not groups:
        groups = [
            name for name in dict.fromkeys(map(family_of, every)) if not (alone and name == PATHS)
        ]
    names = subject.weights.names
    chosen = {
        group: select(names, [group] if group in names else group.split("+")) for group in groups
    }
    if by == "feature":
        wanted = {name for members in chosen.values() for name in members}
        chosen = {
            name: [name]
            for name in subject.weights.nonzero()
            if name in wanted and family_of(name) != DEFENSE
        }
    if not chosen:
        raise InputError(f"{subject.name} has no weights to ablate")
    return {group: frozenset(members) for group, members in chosen.items()}


def _keeping(weights: Weights, kept: frozenset[str]) -> Weights:
    return weights.with_array(
        weights.array * [name in kept and base_name(name) in kept for name in weights]
    )


def _retuning_study(subject: Subject, games: int | None) -> Study:
    if subject.run and subject.game in subject.weights.games:
        study = subject.run.study
    else:
        custom = subject.weights.custom
        start = Weights(subject.game, weights_for("winpaths", subject.game), custom)
        study = Study(game=subject.game, start=start)
    return study.replace(
        games=min(study.games, RETUNE_GAMES) if games is None else games, confirmation_games=0
    )


def _retune(
    subject: Subject,
    study: Study,
    models: set[frozenset[str]],
    repeats: int,
    conditions: Conditions,
) -> dict[frozenset[str], list[Weights]]:
    """Each model is a run of its own, kept inside the subject's run so that it resumes."""
    assert isinstance(study.start, Weights)
    tuned: dict[frozenset[str], list[Weights]] = {}
    frozen = frozenset(select(study.start, study.frozen))
    with tempfile.TemporaryDirectory() as scratch:
        home = subject.run.path / "retuned" if subject.run else Path(scratch)
        for kept in sorted(models, key=sorted):
            start = _keeping(study.start, kept)
            if not any(family_of(name) != DEFENSE for name in kept - frozen):
                tuned[kept] = [start] * repeats
                continue
            for repeat in range(repeats):
                one = study.replace(
                    families=_as_prefixes(start, kept),
                    frozen=_as_prefixes(start, kept & frozen),
                    seed=(study.seed + conditions.seed + repeat) % 2**31,
                )
                folder = (
                    home
                    / hashlib.sha256(repr((one.to_toml(), start.nonzero())).encode()).hexdigest()[
                        :12
                    ]
                )
                run = run_study(
                    one, folder, conditions.workers, conditions.scheduler, conditions.progress
                )
                tuned.setdefault(kept, []).append(run.weights)
    return tuned


def _as_prefixes(weights: Weights, kept: frozenset[str]) -> list[str]:
    """The names in `kept`, with whole families shortened to their name."""
    partial = {family_of(name) for name in weights if name not in kept}
    return list(
        dict.fromkeys(
            name if family_of(name) in partial else family_of(name)
            for name in weights
            if name in kept
        )
    )


def _pooled(matches: list[Match]) -> dict[str, Any]:
    """Seeds share their openings, so the spread between seeds adds to one match's own error."""
    if len(matches) == 1:
        return match_row(matches[0])
    elos = np.array([match.elo for match in matches])
    between = stdtrit(len(elos) - 1, 0.975) * elos.std(ddof=1) / math.sqrt(len(elos))
    elo, error = (
        float(elos.mean()),
        math.hypot(between, float(np.mean([match.elo_error for match in matches]))),
    )
    return {
        "elo": elo,
        "elo_error": error,
        "elo_low": elo - error,
        "elo_high": elo + error,
        "games": sum(match.games for match in matches),
    }


def _save(subject: Subject, title: str, rows: list[dict[str, Any]]) -> None:
    with record_of(subject) as record:
        if record and subject.run:
            saved = Run(subject.run.path).ablations().get(title, pd.DataFrame()).to_dict("records")
            merged = list({row["family"]: row for row in [*saved, *rows]}.values())
            if merged != saved:
                record.append("ablation", title=title, games=subject.run.games, rows=merged)
