"""Quiet positions from games, as the numbers that analyses fit and correlate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import FamilyTable, Floats, base_of, preset, tuples_of
from ck_engine.game import NO_MOVE, cells_after
from ck_engine.players import SearchPlayer
from ck_engine.search import Stop, quiet_features
from tuning.arena.duel import Duel
from tuning.arena.openings import TUNING, Moves, book

Flags = NDArray[np.bool_]

# A sample holds at most about this many feature values, whatever the game and the budget.
MAX_VALUES = 36_000_000
_CHUNK_GAMES, _CHUNK_POSITIONS = 100, 2000
_TYPICAL_GAMES, _TYPICAL_POSITIONS = 1000, 15_000
_TYPICAL_SQUARES = 60_000  # so a large board, whose games are slow, has fewer


@dataclass(frozen=True)
class Sample:
    """Positions from the first player's side."""

    weights: Weights
    moves: Moves
    features: NDArray[np.float32]  # [position, base feature]
    games: NDArray[np.int64]  # the row of `moves` that each position came from
    plies: NDArray[np.int64]

    @property
    def scores(self) -> Floats:
        return self.features @ base_of(self.weights).astype(np.float32) + self.tuple_scores

    @cached_property
    def tuple_scores(self) -> Floats:
        """Tuples are too many for a column each, and come summed."""
        table, for_mover = tuples_of(self.weights), np.zeros(len(self.plies))
        for chunk, found in self._tuples():
            for_mover[chunk] = table[found].sum(axis=1)
        return np.where(self.plies % 2, -for_mover, for_mover)

    def tuple_frequencies(self) -> Floats:
        """For each weight of a tuple: how often a position uses it, on average."""
        counts = np.zeros(len(tuples_of(self.weights)))
        for _, found in self._tuples():
            counts += np.bincount(found.ravel(), minlength=len(counts))
        return counts / max(len(self.plies), 1)

    def _tuples(self) -> Iterator[tuple[slice, NDArray[np.int64]]]:
        family = self.weights.feature_set().tuple_family
        for start in range(0, len(self.plies) if family.size else 0, _CHUNK_POSITIONS):
            chunk = slice(start, start + _CHUNK_POSITIONS)
            plies = self.plies[chunk]
            cells = cells_after(self.weights.game, self.moves[self.games[chunk]], plies)
            yield chunk, family.find(cells, plies % 2)


def for_game(weights: Weights, game: Game) -> Weights:
    """The weights as they play one game, so that their array lines up with its features."""
    shapes = weights.feature_set(game).tuple_family.shapes
    custom = [table for table in weights.custom if table.game == game]
    return Weights(game, custom=custom, tuples=shapes).with_array(weights.vector(game))


def self_play(weights: Weights, limit: Limit, count: int, seed: int) -> Duel:
    """Single games on tuning openings. A small board may have fewer than `count`."""
    player, game = SearchPlayer("self", limit, weights), weights.game
    return Duel(
        game,
        player,
        player,
        book(game, TUNING, count, seed, progress=False).moves,
        seed,
        paired=False,
    )


def some_plies(weights: Weights, moves: Moves, per_game: float, seed: int) -> Flags:
    """About `per_game` positions of each game, or as many as a sample has room for."""
    count = min(per_game * len(moves), MAX_VALUES / len(base_of(weights)))
    played = moves != NO_MOVE
    return played & (np.random.default_rng(seed).random(moves.shape) < count / played.sum())


def sample_of(weights: Weights, moves: Moves, wanted: Flags) -> Sample:
    """The quiet ones among the positions that `wanted[game, n]` asks for: those after n moves."""
    rows, flags = [], []
    for start in range(0, len(moves), _CHUNK_GAMES):
        chunk = slice(start, start + _CHUNK_GAMES)
        values, taken = quiet_features(weights.feature_set(), moves[chunk], wanted[chunk])
        rows.append(values.astype(np.float32))
        flags.append(taken)
    games, plies = np.nonzero(np.concatenate(flags))
    return Sample(weights, moves, np.concatenate(rows), games, plies)


def typical_positions(weights: Weights) -> Sample:
    """From quick games of `untuned`, which are the same whatever the weights."""
    return replace(_typical_positions(weights.game, weights.custom), weights=weights)


@lru_cache(maxsize=2)
def _typical_positions(game: Game, custom: tuple[FamilyTable, ...]) -> Sample:
    count = min(_TYPICAL_GAMES, _TYPICAL_SQUARES // game.area)
    moves = self_play(preset("untuned", game), Limit(depth=1), count, 0).play(Stop()).moves
    blank = Weights(game, custom=custom)
    return sample_of(blank, moves, some_plies(blank, moves, _TYPICAL_POSITIONS / len(moves), 0))
