"""Groups of weights, as users name them: a family, feature or prefix, or several joined by +."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from ck_engine import Weights
from ck_engine.evaluation import base_name, family_of, select
from tuning.analysis.source import Subject
from tuning.study.prepare import ALL
from tuning.study.run import Run

Names = frozenset[str]


def named_groups(weights: Weights, groups: Sequence[str] | str) -> dict[str, Names]:
    names = weights.names
    return {
        group: frozenset(select(names, [group] if group in weights else group.split("+")))
        for group in ([groups] if isinstance(groups, str) else groups)
    }


def weighted_names(source: Subject) -> list[str]:
    """Every weight of the families that the source uses."""
    return select(source.weights, source.weights.families)


def tunable_names(source: Subject) -> list[str]:
    """Every weight that the source may use if tuned afresh: a run's may have ended at zero."""
    if not source.run:
        return weighted_names(source)
    own = source.run.weights
    used = {*names_tuned_by(source.run), *source.weights.nonzero()}  # its start may bring more
    if source.game not in own.games:  # where its families may have more features
        whole = set(as_prefixes(own, frozenset(used)))
        used |= {name for name in source.weights if not whole.isdisjoint(_prefixes(name))}
    return [name for name in source.weights if name in used]


def names_tuned_by(run: Run) -> list[str]:
    families = run.study.families or [ALL]
    return list(run.weights) if ALL in families else select(run.weights, families)


def families_of(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(family_of, names)))


def keeping(weights: Weights, kept: Names) -> Weights:
    """Zero outside `kept`. A defensive weight also goes with the feature that it applies to."""
    is_kept = [name in kept and base_name(name) in kept for name in weights]
    return weights.with_array(np.where(is_kept, weights.array, 0.0))


def as_prefixes(weights: Weights, kept: Names) -> list[str]:
    """The names in `kept`, each cut to the shortest prefix that stands for kept ones only."""
    unusable = {prefix for name in weights if name not in kept for prefix in _prefixes(name)}
    unusable.update(weights)  # a feature's name stands for that feature alone
    shortest = (
        next((prefix for prefix in _prefixes(name) if prefix not in unusable), name)
        for name in weights
        if name in kept
    )
    return list(dict.fromkeys(shortest))


def _prefixes(name: str) -> Iterator[str]:
    return itertools.accumulate(name.split("."), "{}.{}".format)
