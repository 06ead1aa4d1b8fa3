"""Weights as a table, for people who port the evaluation to another language."""

from pathlib import Path

from ck_engine import InputError
from tuning.export.entry import Entry, Exported
from tuning.ownership import write_files
from tuning.table.formats import csv_text


def export(entry: Entry, out: Path) -> Exported:
    """Features that weigh zero are left out: a port need not compute them."""
    game, weights, _ = entry.only_board("csv")
    if entry.limit:
        raise InputError("the csv format takes no search limit")
    features = zip(weights.feature_set(game).describe(), weights.vector(game).tolist(), strict=True)
    rows = [(row.name, row.family, weight, row.meaning) for row, weight in features if weight]
    write_files({out: csv_text(("feature", "family", "weight", "meaning"), rows)}, entry.force)
    return Exported(out, entry.boards)
