"""Openings: distinct, undecided, as short as gives enough of them, and split three ways."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, InputError
from ck_engine.search import screen_openings
from tuning.data.reading import read_openings
from tuning.data.replay import position_keys

Moves = NDArray[np.uint16]
Keys = NDArray[np.uint64]

TUNING, SELECTION, HELD_OUT = "tuning", "selection", "held-out"
# An opening's hash, modulo 100, puts it in one set for good, whatever the seed. The held-out set
# is the largest so that measurements can use the shortest openings.
SETS = {HELD_OUT: (0, 55), SELECTION: (55, 70), TUNING: (70, 100)}
MAX_OPENINGS = 100_000
MAX_LENGTH = 40
# Without gravity, openings stay this close to the center: a stone in a far corner is a pass.
_RADIUS = 3.5


@dataclass(frozen=True, eq=False)
class Book:
    """Openings as rows of the kernel's move numbers, padded with NO_MOVE."""

    moves: Moves
    description: str

    def __len__(self) -> int:
        return len(self.moves)


def book(
    game: Game, part: str, count: int, seed: int, source: int | str | Path | None = None
) -> Book:
    """Up to `count` openings from one set: automatic, of a given length, or from a file."""
    if source is None:
        return _automatic(game, part, count, seed)
    moves, keys, name = _listed(game, source, count / _share(part), seed)
    moves = moves[_in_set(keys, part)][:count]
    if not len(moves):
        raise InputError(f"too few openings ({name}) to set any aside for {part}")
    return Book(moves, f"{part}, {name}")


def whole_book(game: Game, count: int, seed: int, source: int | str | Path) -> Book:
    """Up to `count` openings of a length or from a file, whichever sets they are in."""
    moves, keys, name = _listed(game, source, count / _share(HELD_OUT), seed)
    if isinstance(source, int):
        held_out = _in_set(keys, HELD_OUT)
        moves = moves[np.argsort(~held_out, kind="stable")]
        name = f"{HELD_OUT}, {name}" if held_out.sum() >= count else f"from all sets, {name}"
    return Book(moves[:count], name)


@lru_cache(maxsize=32)
def _automatic(game: Game, part: str, count: int, seed: int) -> Book:
    generator = np.random.default_rng(seed)
    moves = best = np.zeros((1, 0), np.uint16)
    for length in range(1, min(game.area // 2, MAX_LENGTH) + 1):
        moves, keys, decided = _extend(game, moves, count / _share(part), generator)
        usable = moves[_in_set(keys, part) & ~decided]
        if len(usable) > len(best) * bool(best.size):
            best = usable
        if length > 1 and (len(best) >= count or not len(moves)):
            break
    if not best.size:
        raise InputError(f"{game} is too small to have any {part} openings; give --openings")
    return Book(best[:count], f"{part}, {_moves(best.shape[1])} long")


def _listed(
    game: Game, source: int | str | Path, enough: float, seed: int
) -> tuple[Moves, Keys, str]:
    if not isinstance(source, int):
        moves = read_openings(source, game)
        keys = position_keys(game, moves)
        first = np.sort(np.unique(keys, return_index=True)[1])
        repeats = f", less {len(moves) - len(first):,} repeats" * (len(first) < len(moves))
        return moves[first], keys[first], f"from {Path(source).name}{repeats}"
    if not 0 <= source <= (longest := min(game.area - 1, MAX_LENGTH)):
        raise InputError(f"openings in {game} are 0 to {longest} moves long, not {source}")
    generator, moves = np.random.default_rng(seed), np.zeros((1, 0), np.uint16)
    for _ in range(source):
        moves, _, _ = _extend(game, moves, enough, generator)
    if not len(moves):
        raise InputError(f"found no quiet openings of {_moves(source)} in {game}")
    return moves, position_keys(game, moves), f"{_moves(source)} long"


def _extend(
    game: Game, moves: Moves, enough: float, generator: np.random.Generator
) -> tuple[Moves, Keys, NDArray[np.bool_]]:
    """Distinct quiet openings one move longer, shuffled: all of them, or well over `enough`."""
    choices = _choices(game)
    total = len(moves) * len(choices)
    picked = generator.choice(total, min(total, int(5 * enough) + 10_000), replace=False)
    moves, move = moves[picked // len(choices)], choices[picked % len(choices)]
    if game.gravity:
        pile = (moves // 2 // game.height == (move // 2 // game.height)[:, None]).sum(axis=1)
        move, legal = move + 2 * pile, pile < game.height
    else:
        legal = (moves != move[:, None]).all(axis=1)
    moves = np.column_stack([moves, move])[legal].astype(np.uint16)
    keys = position_keys(game, moves)
    first = np.sort(np.unique(keys, return_index=True)[1])[: int(2.5 * enough) + 2500]
    quiet, decided = screen_openings(game, moves[first])
    return moves[first][quiet], keys[first][quiet], decided[quiet]


def _choices(game: Game) -> NDArray[np.int64]:
    """The moves to choose from, as they would be numbered on an empty board."""
    column, row = np.divmod(np.arange(game.area), game.height)
    if game.gravity:
        return (2 * np.flatnonzero(row == 0)[:, None] + np.arange(1 + game.neutral)).ravel()
    distance = np.maximum(abs(column - (game.width - 1) / 2), abs(row - (game.height - 1) / 2))
    return 2 * np.flatnonzero(distance <= _RADIUS)


def _in_set(keys: Keys, part: str) -> NDArray[np.bool_]:
    low, high = SETS[part]
    return (low <= keys % 100) & (keys % 100 < high)


def _share(part: str) -> float:
    low, high = SETS[part]
    return (high - low) / 100


def _moves(count: int) -> str:
    return f"{count} move{'s' * (count != 1)}"
