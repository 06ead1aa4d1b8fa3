"""Weights as a table, for people who port the evaluation to another language."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from ck_engine import Game, Weights
from ck_engine.text import write_text


def export_csv(weights: Weights, game: Game, path: Path) -> None:
    """Features that weigh zero are left out: a port need not compute them."""
    features = zip(weights.feature_set(game).describe(), weights.vector(game).tolist(), strict=True)
    rows = [(it.name, it.family, weight, it.meaning) for it, weight in features if weight]
    write_csv(path, ("feature", "family", "weight", "meaning"), rows)


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [header, *([_inert(cell) for cell in row] for row in rows)]
    )
    write_text(path, text.getvalue())


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    text = " ".join(cell.split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
