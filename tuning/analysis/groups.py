"""Groups of weights, as users name them: a family, feature or prefix, or several joined by +."""

from collections.abc import Sequence

import numpy as np

from ck_engine import Weights
from ck_engine.evaluation import base_name, family_of, select
from tuning.analysis.subject import Subject

Names = frozenset[str]


def named_groups(weights: Weights, groups: Sequence[str] | str) -> dict[str, Names]:
    names = weights.names
    return {
        group: frozenset(select(names, [group] if group in weights else group.split("+")))
        for group in ([groups] if isinstance(groups, str) else groups)
    }


def weighted_names(subject: Subject) -> list[str]:
    """Every weight of the families that the subject uses."""
    return select(subject.weights, subject.weights.families)


def tunable_names(subject: Subject) -> list[str]:
    """Every weight that tuning the subject afresh may use: a run's may have ended at zero."""
    if not subject.run:
        return weighted_names(subject)
    weights = subject.weights
    return select(weights, subject.run.study.families or families_of(weights.names))


def families_of(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(family_of, names)))


def keeping(weights: Weights, kept: Names) -> Weights:
    """Zero outside `kept`. A defensive weight also goes with the feature that it applies to."""
    is_kept = [name in kept and base_name(name) in kept for name in weights]
    return weights.with_array(np.where(is_kept, weights.array, 0.0))


def as_prefixes(weights: Weights, kept: Names) -> list[str]:
    """The names in `kept`, with whole families shortened to their name."""
    partial = {family_of(name) for name in weights if name not in kept}
    names = (name for name in weights if name in kept)
    return list(dict.fromkeys(it if family_of(it) in partial else family_of(it) for it in names))
