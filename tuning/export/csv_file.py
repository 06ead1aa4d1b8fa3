"""Weights as a table, for people who port the evaluation to another language."""

from pathlib import Path

from ck_engine import InputError
from ck_engine.text import write_text
from tuning.export.entry import Entry, Exported, check_file_name
from tuning.table import csv_text


def export(entry: Entry, out: Path) -> Exported:
    """Features that weigh zero are left out: a port need not compute them."""
    board = entry.only_board("csv")
    if entry.limit:
        raise InputError("the csv format takes no search limit")
    check_file_name(out, ".csv")
    weights, game = board.weights, board.game
    features = zip(weights.feature_set(game).describe(), weights.vector(game).tolist(), strict=True)
    rows = [(it.name, it.family, weight, it.meaning) for it, weight in features if weight]
    out.parent.mkdir(parents=True, exist_ok=True)
    write_text(out, csv_text(("feature", "family", "weight", "meaning"), rows))
    return Exported(out)
