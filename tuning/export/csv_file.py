"""Weights as a table, for people who port the evaluation to another language."""

from pathlib import Path

from ck_engine import InputError
from tuning.export.entry import Entry, Exported
from tuning.ownership import write_files
from tuning.table.formats import csv_text


def export(entry: Entry, out: Path) -> Exported:
    """Features that weigh zero are left out: a port need not compute them."""
    weights = entry.only_weights("csv")
    if entry.limit:
        raise InputError("the csv format takes no search limit")
    rows = {}  # by name, since several boards share most of their features
    for game, _, _ in entry.boards:
        features = weights.feature_set(game).describe()
        for feature, weight in zip(features, weights.vector(game).tolist(), strict=True):
            if weight and feature.name not in rows:
                rows[feature.name] = feature.name, feature.family, weight, feature.meaning
    text = csv_text(("feature", "family", "weight", "meaning"), list(rows.values()))
    write_files({out: text}, entry.force)
    return Exported(out, entry.boards)
