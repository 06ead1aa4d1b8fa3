"""Weights as a table, for people who port the evaluation to another language."""

from pathlib import Path

from ck_engine import InputError
from tuning.export.entry import Entry, Exported, check_file_name
from tuning.export.ownership import check_replaceable, write_files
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
    files = {out: csv_text(("feature", "family", "weight", "meaning"), rows)}
    if not entry.force:
        check_replaceable(files)
    write_files(files)
    return Exported(out, entry.boards)
