"""The one way in to every export format."""

import importlib
import logging
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from ck_engine import Game, InputError, Limit
from ck_engine.errors import quoted, unknown
from ck_engine.players import built_in_name, parse_spec
from ck_engine.protocols import distance
from tuning.analysis.source import SourceLike, Subject, open_source
from tuning.export import FORMATS, SAMPLE_POSITIONS, SUFFIXES, VENUES, Venue, tuned_heuristic
from tuning.export.entry import Entry, EntryBoard, Exported

MAX_BOARDS = 16
MAX_POSITIONS = 10_000

log = logging.getLogger(__name__)


def export_weights(
    source: SourceLike | Sequence[SourceLike] = "champion",
    format: str | None = None,
    out: str | Path | None = None,
    *,
    venue: str | None = None,
    game: Game | str | Sequence[Game | str] | None = None,
    limit: Limit = Limit(),
    name: str | None = None,
    check: int = SAMPLE_POSITIONS,
    force: bool = False,
) -> Path:
    """Write an `engine` folder, a `cpp`, `java` or `kaggle` source file or a `csv` table.

    A `venue`, which is where the entry will play (connectk, gomocup, kaggle, codingame or 2c2),
    picks the format, boards and limits. Otherwise a `format` of None is taken from the suffix of
    `out`. A source file holds the games that are named and those of its tournaments, each from the
    source that fits it best.

    `limit` caps the search; without one the entry thinks as long as the clock allows. The file is
    first built, compared with the engine on `check` positions of each board, and played; `check=0`
    skips all that. An existing file is replaced only if it is an unedited export, or if `force` is
    set. Returns the written path.

    >>> export_weights("tuned", "csv", "weights.csv").read_text().splitlines()[0]
    'feature,family,weight,meaning'
    """
    if out is None:
        raise InputError("give `out`, the file or folder to write")
    is_one = isinstance(source, str) or not isinstance(source, Sequence)
    sources = cast("list[SourceLike]", [source] if is_one else source)
    games = [game] if isinstance(game, Game | str) else game or []
    exported = export(sources, games, format, venue, Path(out), limit, name, check, force)
    if check and exported.note and not exported.checked:
        log.warning("%s", exported.note)
    return exported.path


def export(
    sources: Sequence[SourceLike],
    games: Sequence[Game | str],
    format: str | None,
    venue_name: str | None,
    out: Path,
    limit: Limit,
    name: str | None,
    check: int,
    force: bool,
) -> Exported:
    format = format and format.strip().lower()
    if venue_name is None and format == "codingame":
        venue_name = format
    if name is None:
        name = out.stem if out.suffix.lower() == ".java" else "TeamAI"
    if format is not None and format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise InputError(
            f"the name {quoted(name)} must be a letter and then up to 63 letters, digits or _"
        )
    if not 0 <= check <= MAX_POSITIONS:
        raise InputError(f"check must be from 0 to {MAX_POSITIONS:,} positions, not {check}")
    is_entry = format or venue_name or games or limit or _format_of(out) not in ("engine", "kaggle")
    if not is_entry and (tuned := tuned_heuristic.run_among(sources)):
        return tuned_heuristic.export(tuned, out, force)
    is_table = (format or SUFFIXES.get(out.suffix.lower())) == "csv"
    if is_table and any(map(tuned_heuristic.is_heuristic, sources)):
        raise InputError("csv lists features; a heuristic's numbers are in its parameters.json")
    venue = None
    if venue_name is not None:
        venue, format, out = _at_venue(venue_name.strip().lower(), format, out, name)
    limits = {_limit_in(text) for text in sources if isinstance(text, str)} - {Limit()}
    sources = [one for given in sources for one in tuned_heuristic.as_weights(given, games, venue)]
    if venue:
        games = [*_venue_games(venue, sources, games), *games]
    format = format or _format_of(out)
    boards = _boards(sources, games)
    for doubt in dict.fromkeys(filter(None, map(_doubt, boards))):
        log.warning("Warning: %s", doubt)
    if len(limits) > 1 and not limit:
        raise InputError(
            "an export has one search limit, but its sources name several; give them all the same "
            "limit"
        )
    built_in = next(filter(None, map(_built_in, sources)), "champion")
    entry = Entry(boards, built_in, name, limit or next(iter(limits), limit), check, force, venue)
    if venue is VENUES["connectk"]:
        entry.check_tournament_name()
    return importlib.import_module(f"tuning.export.{FORMATS[format]}").export(entry, out)


def _limit_in(source: str) -> Limit:
    limit = tuned_heuristic.limit_in(source)
    return parse_spec(source).limit if limit is None else limit


def _at_venue(venue_name: str, format: str | None, out: Path, name: str) -> tuple[Venue, str, Path]:
    """The venue, the format and the file. A name with no suffix is a folder for the file."""
    if venue_name not in VENUES:
        raise unknown("venue", venue_name, VENUES)
    venue = VENUES[venue_name]
    # To its users, CodinGame's entry is C++ too.
    suffixes = [end for end, own in venue.formats.items() if format in (None, own, SUFFIXES[end])]
    if not suffixes:
        raise InputError(f"{venue_name} does not take the {format} format; leave --format out")
    if out.is_dir() or not out.suffix[1:].isalpha():
        out /= venue.stem.format(name=name) + suffixes[0]
    if out.suffix.lower() not in suffixes:
        raise InputError(f"{out}: this entry for {venue_name} must end in {' or '.join(suffixes)}")
    return venue, venue.formats[out.suffix.lower()], out


def _venue_games(
    venue: Venue, sources: Sequence[SourceLike], named: Sequence[Game | str]
) -> list[Game]:
    """All of its boards for a built-in. For other weights, the nearest, so that they do play."""
    games, wanted = list(map(Game.parse, venue.games)), set()
    for source in sources[:MAX_BOARDS]:
        if _built_in(source):
            return games
        opened = open_source(source)
        fitting = [game for game in games if game.rules == opened.game.rules]
        if not (fitting or named):
            boards = ", ".join(venue.games)
            raise InputError(f"weights for {opened.game} cannot play the venue's boards: {boards}")
        if fitting and opened.game not in map(Game.parse, named):
            wanted.add(min(fitting, key=partial(distance, opened.weights)))
    return [game for game in games if game in wanted]


def _format_of(out: Path) -> str:
    """A name that looks like a file's never becomes a folder unasked."""
    suffix = out.suffix.lower()
    if suffix not in SUFFIXES and suffix[1:].isalpha() and not out.is_dir():
        raise InputError(
            f"{out}: no format ends in {suffix}; use {', '.join(SUFFIXES)} or --format"
        )
    return SUFFIXES.get(suffix, "engine")


def _boards(sources: Sequence[SourceLike], games: Sequence[Game | str]) -> tuple[EntryBoard, ...]:
    if not sources:
        raise InputError("there are no weights to export")
    owns = [None if _built_in(source) else open_source(source) for source in sources[:MAX_BOARDS]]
    games = games or [game for own in owns for game in (own.games if own else ["connect4"])]
    if max(len(set(games)), len(sources)) > MAX_BOARDS:
        raise InputError(f"an export holds at most {MAX_BOARDS} boards")
    boards, unused = [], set(range(len(sources)))
    for game in dict.fromkeys(map(Game.parse, games)):
        ranks = [_rank(own, game) for own in owns]
        best = ranks.index(min(ranks))
        opened = open_source(sources[best], game)
        name = opened.weights.source.get("heuristic", opened.name)
        boards.append(EntryBoard(game, opened.weights, name))
        unused.discard(best)
    if unused:
        raise InputError(
            f"{sources[min(unused)]} would play no board in this export; give it its own --game"
        )
    return tuple(boards)


def _rank(own: Subject | None, game: Game) -> tuple[float, ...]:
    """Weights made for the board come first, then a built-in (None), then the nearest."""
    if own is None:
        return (1,)
    if game in own.games:
        return (0, own.games.index(game))
    return (2, own.game.rules != game.rules, *distance(own.weights, game))


def _built_in(source: SourceLike) -> str | None:
    return built_in_name(parse_spec(str(source)).name) if isinstance(source, str | Path) else None


def _doubt(board: EntryBoard) -> str | None:
    origin = board.weights.source
    if origin.get("unconfirmed"):
        return "the run is unfinished, so no match has confirmed its weights."
    if origin.get("gain_confirmed") is False:
        return f"the run's confirmation found no gain. {origin.get('verdict', '')}"
    return None
