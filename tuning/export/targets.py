"""The one way in to every export format."""

import importlib
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.errors import quoted, unknown
from ck_engine.players import built_in_name, own_game, parse_spec
from tuning.analysis.subject import Source, run_of, subject_of
from tuning.export import FORMATS, SAMPLE_POSITIONS, SUFFIXES
from tuning.export.entry import Board, Entry, Exported

MAX_BOARDS = 16
MAX_POSITIONS = 10_000

Games = Game | str | Sequence[Game | str] | None

log = logging.getLogger(__name__)


def export_weights(
    source: Source | Sequence[Source],
    format: str | None,
    out: str | Path,
    *,
    game: Games = None,
    limit: Limit = Limit(),
    name: str | None = None,
    check: int = SAMPLE_POSITIONS,
    force: bool = False,
) -> Path:
    """Write an `engine` folder, a `cpp`, `java` or `kaggle` source file or a `csv` table.

    A `format` of None is taken from the suffix of `out`. A source file holds the games that are
    named and those of its tournaments, each from the source that fits it best. `limit` caps the
    search; without one it thinks as long as the clock allows. The file is first built, compared
    with the engine on `check` positions of each board, and played; `check=0` skips all that.
    Only an unedited export is replaced, unless `force` is set. Returns the path that was written.

    >>> export_weights("tuned", "csv", "weights.csv").read_text().splitlines()[0]
    'feature,family,weight,meaning'
    """
    exported = export(
        source, format, out, game=game, limit=limit, name=name, check=check, force=force
    )
    if check and exported.note and not exported.checked:
        log.warning("%s", exported.note)
    return exported.path


def export(
    source: Source | Sequence[Source],
    format: str | None,
    out: str | Path,
    *,
    game: Games,
    limit: Limit,
    name: str | None,
    check: int,
    force: bool,
) -> Exported:
    out = Path(out)
    format = _format_of(out) if format is None else format.strip().lower()
    if name is None:
        name = out.stem if out.suffix.lower() == ".java" else "TeamAI"
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise InputError(
            f"the name {quoted(name)} must be a letter and then up to 63 letters, digits or _"
        )
    if not 0 <= check <= MAX_POSITIONS:
        raise InputError(f"check must be from 0 to {MAX_POSITIONS:,} positions, not {check}")
    is_one = isinstance(source, str) or not isinstance(source, Sequence)
    sources = cast("list[Source]", [source] if is_one else source)
    boards = _boards(sources, game)
    for doubt in dict.fromkeys(filter(None, map(_doubt, boards))):
        log.warning("Warning: %s", doubt)
    names = [built_in_name(parse_spec(text).name) for text in sources if isinstance(text, str)]
    built_in = next(filter(None, names), "champion")
    entry = Entry(boards, built_in, name, limit or _named_limit(sources), check, force)
    return importlib.import_module(f"tuning.export.{FORMATS[format]}").export(entry, out)


def _format_of(out: Path) -> str:
    """A name that looks like a file's never becomes a folder unasked."""
    suffix = out.suffix.lower()
    if suffix not in SUFFIXES and suffix[1:].isalpha() and not out.is_dir():
        raise InputError(
            f"{out}: no format ends in {suffix}; use {', '.join(SUFFIXES)} or --format"
        )
    return SUFFIXES.get(suffix, "engine")


def _boards(sources: list[Source], game: Games) -> tuple[Board, ...]:
    if not sources:
        raise InputError("there are no weights to export")
    named = [game] if isinstance(game, Game | str) else game or []
    games = list(dict.fromkeys(map(Game.parse, named)))
    if max(len(games), len(sources)) > MAX_BOARDS:
        raise InputError(f"an export holds at most {MAX_BOARDS} boards")
    if games:
        chosen = [min(sources, key=lambda it: _misfit(it, board)) for board in games]
        boards = list(map(subject_of, chosen, games))
    else:
        boards = list(map(subject_of, sources))
        chosen = list({board.game: it for board, it in zip(boards, sources, strict=True)}.values())
    for source in sources:
        if not any(source is it for it in chosen):
            raise InputError(f"{source} would play no board; give each source its own --game")
    return tuple(Board(board.game, board.weights, board.name) for board in boards)


def _misfit(source: Source, game: Game) -> int:
    """Weights made for the board come first, then a built-in, then any for the same rules."""
    if run := run_of(source):
        source = run.weights
    own = source.game if isinstance(source, Weights) else own_game(parse_spec(str(source)))
    if own is None:
        return 1
    if own == game:
        return 0
    return 2 if own.rules == game.rules else 3


def _named_limit(sources: list[Source]) -> Limit:
    """The limit in a source like `tuned@depth=6`."""
    limits = {parse_spec(it).limit for it in sources if isinstance(it, str)} - {Limit()}
    if len(limits) > 1:
        raise InputError("an export has one search limit, but its sources name several")
    return limits.pop() if limits else Limit()


def _doubt(board: Board) -> str | None:
    origin = board.weights.source
    if origin.get("unconfirmed"):
        return "the run is unfinished, so no match has confirmed its weights."
    if origin.get("gain_confirmed") is False:
        return f"the run's confirmation found no gain. {origin.get('verdict', '')}"
    return None
