"""The one way in to every export format."""

import logging
from pathlib import Path

from ck_engine import Game, InputError, Limit
from ck_engine.errors import unknown
from ck_engine.players import parse_spec
from tuning.analysis.subject import Source, subject_of
from tuning.export.csv_file import export_csv
from tuning.export.engine import export_engine
from tuning.export.kaggle import export_kaggle

FORMATS = ("engine", "kaggle", "csv")

log = logging.getLogger(__name__)


def export_weights(
    source: Source,
    format: str,
    out: str | Path,
    *,
    game: Game | str | None = None,
    limit: Limit = Limit(),
) -> Path:
    """Write a tournament `engine` folder, a `kaggle` agent or a `csv` table, and return its path.

    `limit` caps the exported engine's search; without one it thinks as long as the clock allows.

    >>> export_weights("tuned", "csv", "weights.csv").read_text().splitlines()[0]
    'feature,family,weight,meaning'
    """
    format, out = format.strip().lower(), Path(out)
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    subject = subject_of(source, game)
    limit = limit or (parse_spec(source).limit if isinstance(source, str) else limit)
    if limit and format != "engine":
        raise InputError("only the engine format takes a search limit")
    if format != "engine" and (out.is_dir() or out.suffix.lower() in (".json", ".jsonl", ".toml")):
        raise InputError(
            f"{out}: expected the name of a {'.py' if format == 'kaggle' else '.csv'} file to write"
        )
    if subject.weights.source.get("gain_confirmed") is False:
        log.warning(
            "Warning: the run's confirmation found no gain. %s",
            subject.weights.source.get("verdict", ""),
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    if format == "engine":
        export_engine(subject.weights, subject.game, out, limit)
    elif format == "kaggle":
        export_kaggle(subject.weights, subject.game, out)
    else:
        export_csv(subject.weights, subject.game, out)
    return out
