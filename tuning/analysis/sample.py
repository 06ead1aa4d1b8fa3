"""Quiet positions from games, as the numbers that analyses fit and correlate."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import Floats, base_of, preset, tuples_of
from ck_engine.game import NO_MOVE, cells_after
from ck_engine.players import SearchPlayer
from ck_engine.search import Stop, quiet_features
from tuning.arena.duel import Duel
from tuning.arena.openings import TUNING, Moves, book

Flags = NDArray[np.bool_]

# A sample holds at most about this many feature values, whatever the game and the budget.
MAX_VALUES = 36_000_000
_CHUNK_GAMES = 100
_TYPICAL_GAMES, _TYPICAL_POSITIONS = 1000, 15_000


@dataclass(frozen=True)
class Sample:
    """Positions from the first player's side. Tuples are too many for columns, and come summed."""

    weights: Weights
    features: NDArray[np.float32]  # [position, base feature]
    tuple_scores: Floats
    games: NDArray[np.int64]  # the row of the moves that each position came from
    plies: NDArray[np.int64]

    @property
    def scores(self) -> Floats:
        return self.features @ base_of(self.weights).astype(np.float32) + self.tuple_scores


def for_game(weights: Weights, game: Game) -> Weights:
    """The weights as they play one game, so that their array lines up with its features."""
    shapes = weights.feature_set(game).tuple_family.shapes
    custom = [table for table in weights.custom if table.game == game]
    return Weights(game, custom=custom, tuples=shapes).with_array(weights.vector(game))


def self_play(weights: Weights, limit: Limit, count: int, seed: int) -> Duel:
    """Single games on tuning openings. A small board may have fewer than `count`."""
    player, game = SearchPlayer("self", limit, weights), weights.game
    return Duel(game, player, player, book(game, TUNING, count, seed).moves, seed, paired=False)


def some_plies(weights: Weights, moves: Moves, per_game: float, seed: int) -> Flags:
    """About `per_game` positions of each game, or as many as a sample has room for."""
    count = min(per_game * len(moves), MAX_VALUES / len(base_of(weights)))
    played = moves != NO_MOVE
    return played & (np.random.default_rng(seed).random(moves.shape) < count / played.sum())


def sample_of(weights: Weights, moves: Moves, wanted: Flags) -> Sample:
    """The quiet ones among the positions that `wanted[game, n]` asks for: those after n moves."""
    features, table = weights.feature_set(), tuples_of(weights)
    rows, flags, tuple_scores = [], [], []
    for start in range(0, len(moves), _CHUNK_GAMES):
        chunk = slice(start, start + _CHUNK_GAMES)
        values, taken = quiet_features(features, moves[chunk], wanted[chunk])
        games, plies = np.nonzero(taken)
        for_mover = table[_tuples_in(weights, moves[chunk][games], plies)].sum(axis=1)
        rows.append(values.astype(np.float32))
        flags.append(taken)
        tuple_scores.append(np.where(plies % 2, -for_mover, for_mover))
    games, plies = np.nonzero(np.concatenate(flags))
    return Sample(weights, np.concatenate(rows), np.concatenate(tuple_scores), games, plies)


def typical_positions(weights: Weights) -> Sample:
    """From quick games of `untuned`, which are the same whatever the weights."""
    moves = _typical_games(weights.game)
    return sample_of(weights, moves, some_plies(weights, moves, _TYPICAL_POSITIONS / len(moves), 0))


def tuple_frequencies(weights: Weights) -> Floats:
    """For each weight of a tuple: how often it is used, on average, in a typical position."""
    moves = _typical_games(weights.game)
    games, plies = np.nonzero(some_plies(weights, moves, _TYPICAL_POSITIONS / len(moves), 0))
    found = _tuples_in(weights, moves[games], plies)
    return np.bincount(found.ravel(), minlength=len(tuples_of(weights))) / len(found)


def _tuples_in(weights: Weights, moves: Moves, plies: NDArray[np.int64]) -> NDArray[np.int64]:
    cells = cells_after(weights.game, moves, plies)
    return weights.feature_set().tuple_family.find(cells, plies % 2)


@lru_cache(maxsize=4)
def _typical_games(game: Game) -> Moves:
    count = min(_TYPICAL_GAMES, _TYPICAL_GAMES * 42**2 // game.area**2 + 100)  # large is slow
    return self_play(preset("untuned", game), Limit(depth=1), count, 0).play(Stop()).moves
