"""Writing records as our positions file, or for other programs' viewers."""

from collections.abc import Sequence
from pathlib import Path

from ck_engine import Game, InputError
from tuning.data.formats import positions, psq, sgf
from tuning.data.formats.stones import gomoku_on
from tuning.data.record import Record

MAX_PSQ_FILES = 1000


def texts_for(records: Sequence[Record], path: Path) -> dict[Path, str]:
    """What to write where, by the ending of `path`. A .psq holds one game, so many get numbers."""
    suffix, game = path.suffix.lower(), records[0].game
    if suffix in (".csv", ".json", ".jsonl"):
        raise InputError(f"{path}: cannot write {suffix}; end the name in .txt, .psq or .sgf")
    if suffix not in (".psq", ".sgf"):
        return {path: positions.write(records)}
    if game.neutral:
        raise InputError(f"{path}: {suffix} has no neutral pieces")
    if suffix == ".sgf":
        return {path: sgf.write(records)}
    if game.k != 5 or game != gomoku_on(game.width, game.height, Game.parse("connect4")):
        raise InputError(f"{path}: .psq is for Gomoku, and cannot hold {game}; write .sgf or .txt")
    if len(records) == 1:
        return {path: psq.write(records[0])}
    if len(records) > MAX_PSQ_FILES:
        raise InputError(f"{path}: would be {len(records):,} files of one game each; write .sgf")
    return {
        path.with_stem(f"{path.stem}-{number}"): psq.write(record)
        for number, record in enumerate(records, start=1)
    }
