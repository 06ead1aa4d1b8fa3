"""Writing records as our positions file, or for other programs' viewers."""

from collections.abc import Sequence
from pathlib import Path

from ck_engine import InputError
from tuning.data.formats import gomocup, positions, sgf
from tuning.data.listed import Listed

MAX_PSQ_FILES = 1000


def texts_for(records: Sequence[Listed], path: Path) -> dict[Path, str]:
    """What to write where, by the ending of `path`. A .psq holds one game, so many get numbers."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".json", ".jsonl"):
        raise InputError(f"{path}: cannot write {suffix}; end the name in .txt, .psq or .sgf")
    if suffix not in (".psq", ".sgf"):
        return {path: positions.write(records)}
    if records[0].game.neutral:
        raise InputError(f"{path}: {suffix} has no neutral pieces")
    if suffix == ".sgf":
        return {path: sgf.write(records)}
    if len(records) == 1:
        return {path: gomocup.write_psq(records[0])}
    if len(records) > MAX_PSQ_FILES:
        raise InputError(f"{path}: would be {len(records):,} files of one game each; write .sgf")
    return {
        path.with_stem(f"{path.stem}-{number}"): gomocup.write_psq(listed)
        for number, listed in enumerate(records, start=1)
    }
