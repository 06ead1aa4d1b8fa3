"""Openings: distinct, undecided, as short as gives enough of them, and split three ways."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, InputError
from ck_engine.errors import quoted, unknown
from ck_engine.game import NO_MOVE, padded
from ck_engine.search import screen_openings
from ck_engine.text import checksum, parse_count
from tuning.arena.progress import Progress
from tuning.data.opening_sets import ALL, HELD_OUT, SELECTION, SETS, TUNING, in_set, share_of
from tuning.data.reading import read_openings
from tuning.data.replay import Keys, Moves, position_keys

MAX_OPENINGS = 100_000
MAX_LENGTH = 40
# Without gravity, an opening's first piece may be anywhere. The others are in a block of so many
# columns and rows around it, since a piece far from all others is a pass.
_BLOCK = 7
# Compiled code cannot hear Ctrl-C, so it gets this many openings at a time.
_CHUNK = 4000
_KEPT_BOOKS = 32

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Book:
    """Openings as rows of the kernel's move numbers, padded with NO_MOVE."""

    moves: Moves
    description: str
    is_automatic: bool = False  # its length follows from how many were asked for
    asked: int = 0  # how many were wanted, which can be more than there are
    part: str = ALL  # the set that automatic openings come from

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, places: slice | NDArray[np.int64]) -> "Book":
        return Book(self.moves[places], self.description)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return (self.moves != NO_MOVE).sum(axis=1)

    def first(self, count: int) -> "Book":
        return replace(self, moves=self.moves[:count], asked=count)

    def repeated(self, count: int) -> "Book":
        """That many openings, going round again if there are too few."""
        description = self.description
        if count > len(self):
            description += f"; only {len(self):,} exist, so seeds vary the games"
        return Book(self.moves[np.arange(count) % len(self)], description, self.is_automatic, count)

    def extended(self, game: Game, other: "Book") -> "Book":
        """These openings, and then as many new ones from `other` as make it as large."""
        is_new = ~np.isin(position_keys(game, other.moves), position_keys(game, self.moves))
        added = other.moves[is_new][: max(len(other) - len(self), 0)]
        if not len(added):
            return self
        moves = np.vstack([padded(self.moves, game.area), padded(added, game.area)])
        lengths = Book(moves, "").lengths
        shortest, longest = lengths.min(), lengths.max()
        description = other.description
        if self.is_automatic and shortest < longest:
            description = f"{other.part}, {shortest} to {_moves(longest)} long"
            log.warning("The shorter openings ran out, so they are now %s.", description)
        return Book(np.ascontiguousarray(moves[:, :longest]), description, self.is_automatic)


@dataclass(frozen=True)
class OpeningChoice:
    """What a match or tournament was asked to open with."""

    source: int | str | None = None  # a length, a file, or None for automatic ones
    part: str | None = None  # by default, what suits a measurement or a decision
    input_format: str | None = None
    decides: bool = False

    @classmethod
    def of(
        cls,
        openings: object,
        part: str | None = None,
        input_format: str | None = None,
        decides: bool = False,
    ) -> "OpeningChoice":
        return cls(parse_openings(openings), part, input_format, decides)

    def __post_init__(self) -> None:
        if self.part not in (None, ALL, *SETS):
            raise unknown("opening set", str(self.part), (*SETS, ALL))
        if self.decides and self.part in (HELD_OUT, ALL):
            raise InputError(
                "a sequential test may not play held-out openings, which are kept for final "
                "measurements; use the selection set"
            )
        if self.input_format and not isinstance(self.source, str):
            raise InputError("an input format is for a file of openings, and none was given")

    def settings(self) -> dict[str, object]:
        """What a match's folder remembers of the choice."""
        source = "automatic" if self.source is None else self.source
        if isinstance(self.source, str):
            source = f"a file with hash {checksum(Path(self.source).read_bytes())}"
        return {
            "choice of openings": source,
            "opening set": self.part,
            "input format": self.input_format,
        }

    def book(self, game: Game, count: int, seed: int, progress: bool = True) -> Book:
        """Up to `count` openings."""
        part = self.part or (SELECTION if self.decides else HELD_OUT)
        if self.source is None:
            return _automatic(game, part, count, seed, progress)
        enough = count / share_of(part)
        moves, keys, name = _given(game, self.source, self.input_format, enough, seed, progress)
        if self.part is None and self.source == 0:  # nothing to choose, so nothing to hold out
            return Book(moves, f"from all sets, {name}")
        if self.part is None and not self.decides and isinstance(self.source, str):
            return Book(moves[:count], name)
        chosen, label = np.flatnonzero(in_set(keys, part)), part
        if self.part is None and len(chosen) < count:
            rest = in_set(keys, TUNING) if self.decides else ~in_set(keys, HELD_OUT)
            chosen = np.concatenate([chosen, np.flatnonzero(rest)])
            label = "selection and tuning (none held-out)" if self.decides else "from all sets"
        if not len(chosen):
            raise InputError(
                f"too few openings ({name}) to set any aside for {part}; give more openings, or "
                "longer ones"
            )
        return Book(moves[chosen[:count]], f"{label}, {name}")


def parse_openings(value: object) -> int | str | None:
    """What users give as `openings`: a length in moves, or the path of a file."""
    if value is None:
        return None
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, str) and value.strip().lstrip("-").isdecimal():
        return parse_count(value, "the length of openings")
    if isinstance(value, str | os.PathLike):
        return os.path.expanduser(value)
    raise InputError(f"openings must be a length in moves or a file, not {quoted(value)}")


def book(
    game: Game,
    part: str | None,
    count: int,
    seed: int,
    source: int | str | Path | None = None,
    progress: bool = True,
) -> Book:
    """Up to `count` openings from one set: automatic, of a given length, or from a file.

    Without a `part` they are for a measurement: held-out ones first, or all of a file's.
    """
    if part is None:
        check_pairs_and_seed(count, seed)
    found = OpeningChoice.of(source, part).book(game, count, seed, progress)
    # Within a study or an analysis, the length of the openings is not the reader's to choose.
    return replace(found, is_automatic=False, asked=count)


def check_pairs_and_seed(pairs: int, seed: int) -> None:
    if not (isinstance(pairs, Integral) and 1 <= pairs <= MAX_OPENINGS):
        raise InputError(f"pairs must be from 1 to {MAX_OPENINGS:,}, not {pairs}")
    if not (isinstance(seed, Integral) and 0 <= seed < 2**63):
        raise InputError(f"a seed must be a whole number from 0 to 2**63, not {seed}")


_books: dict[tuple[Game, str, int, int], Book] = {}


def _automatic(game: Game, part: str, count: int, seed: int, progress: bool) -> Book:
    key = game, part, count, seed
    if (found := _books.get(key)) is None:
        with Progress(f"Making {part} openings", show=progress) as bar:
            found = _shortest(game, part, count, np.random.default_rng(seed), bar)
        if len(_books) >= _KEPT_BOOKS:
            _books.clear()
        _books[key] = found
    return found


def _shortest(
    game: Game, part: str, count: int, generator: np.random.Generator, bar: Progress
) -> Book:
    """The first length with `count` undecided openings, or else the length with the most."""
    moves, best = np.zeros((1, 0), np.uint16), np.zeros((0, 0), np.uint16)
    for length in range(1, min(game.area // 2, MAX_LENGTH) + 1):
        moves, keys, decided = _extend(game, moves, count / share_of(part), generator, bar)
        usable = moves[in_set(keys, part) & ~decided]
        if len(usable) > len(best):
            best = usable
        if length > 1 and (len(best) >= count or not len(moves)):
            break
    if not len(best):
        raise InputError(f"{game} is too small to have any {part} openings; give --openings")
    return Book(best[:count], f"{part}, {_moves(best.shape[1])} long", is_automatic=True, part=part)


def _given(
    game: Game,
    source: int | str,
    input_format: str | None,
    enough: float,
    seed: int,
    progress: bool,
) -> tuple[Moves, Keys, str]:
    """Distinct openings of every set, their keys, and words for where they come from."""
    if isinstance(source, str):
        moves = read_openings(source, game, input_format)
        keys = position_keys(game, moves)
        first = _first_of_each(keys)
        name = f"from {Path(source).name}"
        if repeats := len(moves) - len(first):
            name += f", less {repeats:,} repeats"
        return moves[first], keys[first], name
    if not 0 <= source <= (longest := min(game.area - 1, MAX_LENGTH)):
        raise InputError(f"openings in {game} are 0 to {longest} moves long, not {source}")
    generator, moves = np.random.default_rng(seed), np.zeros((1, 0), np.uint16)
    with Progress("Making openings", show=progress) as bar:
        for _ in range(source):
            moves, _, _ = _extend(game, moves, enough, generator, bar)
    if not len(moves):
        raise InputError(
            f"found no quiet openings of {_moves(source)} in {game}; try a shorter length"
        )
    return moves, position_keys(game, moves), f"{_moves(source)} long"


def _extend(
    game: Game, moves: Moves, enough: float, generator: np.random.Generator, bar: Progress
) -> tuple[Moves, Keys, NDArray[np.bool_]]:
    """Distinct quiet openings one move longer, shuffled: all of them, or well over `enough`.

    With them come their keys, and whether each is decided.
    """
    choices = _choices(game, is_first=not moves.shape[1])
    total = len(moves) * len(choices)
    picked = generator.choice(total, min(total, int(5 * enough) + 10_000), replace=False)
    moves, move = moves[picked // len(choices)], choices[picked % len(choices)]
    if game.gravity:
        pile = (moves // 2 // game.height == (move // 2 // game.height)[:, None]).sum(axis=1)
        move, legal = move + 2 * pile, pile < game.height
    else:
        move = move + _block_corners(game, moves[:, 0]) if moves.shape[1] else move
        legal = (moves != move[:, None]).all(axis=1)
    moves = np.column_stack([moves, move])[legal].astype(np.uint16)
    keys = np.zeros(len(moves), np.uint64)
    for rows in _chunks(len(moves), bar):
        keys[rows] = position_keys(game, moves[rows])
    first = _first_of_each(keys)[: int(2.5 * enough) + 2500]
    moves, keys = moves[first], keys[first]
    quiet, decided = np.zeros((2, len(moves)), bool)
    for rows in _chunks(len(moves), bar):
        quiet[rows], decided[rows] = screen_openings(game, moves[rows])
    return moves[quiet], keys[quiet], decided[quiet]


def _chunks(count: int, bar: Progress) -> Iterator[slice]:
    for start in range(0, count, _CHUNK):
        bar.advance(0)
        yield slice(start, start + _CHUNK)


def _first_of_each(keys: Keys) -> NDArray[np.int64]:
    return np.sort(np.unique(keys, return_index=True)[1])


def _choices(game: Game, is_first: bool) -> NDArray[np.int64]:
    """The moves to choose from, as numbered on an empty board and in the bottom left block."""
    column, row = np.divmod(np.arange(game.area), game.height)
    if game.gravity:
        return (2 * np.flatnonzero(row == 0)[:, None] + np.arange(1 + game.neutral)).ravel()
    return 2 * np.flatnonzero(is_first | (np.maximum(column, row) < _BLOCK))


def _block_corners(game: Game, first_moves: Moves) -> NDArray[np.int64]:
    """The bottom left move of the block around each first move, shifted to fit on the board."""
    column, row = np.divmod(first_moves.astype(np.int64) // 2, game.height)
    left = np.clip(column - _BLOCK // 2, 0, max(game.width - _BLOCK, 0))
    bottom = np.clip(row - _BLOCK // 2, 0, max(game.height - _BLOCK, 0))
    return 2 * (left * game.height + bottom)


def _moves(count: int) -> str:
    return "1 move" if count == 1 else f"{count} moves"
