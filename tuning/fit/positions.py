"""Samples from self-play."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import CustomFamilies, Floats, base_of, preset, tuples_of
from ck_engine.game import NO_MOVE
from ck_engine.players import SearchPlayer
from ck_engine.search import Stop
from tuning.arena.batch import Batch
from tuning.arena.openings import TUNING, Moves, book
from tuning.data.sample import Sample, features_of_games, from_games, join, tuples_in

Flags = NDArray[np.bool_]

# A sample stands for at most about this many feature values, whatever the game and the budget.
_MAX_VALUES = 36_000_000
_CHUNK_GAMES = 100
_TYPICAL_GAMES, _TYPICAL_POSITIONS = 1000, 15_000
_DENSE_SHARE = 0.25
_TYPICAL_SQUARES = 60_000  # so a large board, whose games are slow, has fewer


def self_play(weights: Weights, limit: Limit, count: int, seed: int) -> Batch:
    """Single games on tuning openings. A small board may have fewer than `count`."""
    player, game = SearchPlayer("self", limit, weights), weights.game
    openings = book(game, TUNING, count, seed, progress=False)
    return Batch(game, player, player, openings, seed, paired=False)


def sample_plies(moves: Moves, per_game: float, random: np.random.Generator) -> Flags:
    """Choose about `per_game` positions a game, each with the same chance."""
    played = moves != NO_MOVE
    return played & (random.random(moves.shape) < per_game * len(moves) / played.sum())


def room_per_game(weights: Weights, games: int, wanted: float) -> float:
    """`wanted` positions of each game, or as many as a sample has room for."""
    return min(wanted, _MAX_VALUES / len(base_of(weights)) / games)


def sample(
    weights: Weights, moves: Moves, points: NDArray[np.int8], per_game: float, seed: int
) -> Sample:
    """Quiet positions of games in which the first player took `points`: 0, 1 or 2.

    A position's group is its row of `moves`.
    """
    per_game = room_per_game(weights, len(moves), per_game)
    wanted, parts = sample_plies(moves, per_game, np.random.default_rng(seed)), []
    for start in range(0, len(moves), _CHUNK_GAMES):
        rows = np.arange(start, min(start + _CHUNK_GAMES, len(moves)))
        labels, groups = points[rows].astype(np.int8) - 1, rows.astype(np.uint64)
        parts.append(
            from_games(weights, weights.game, moves[rows], wanted[rows], labels, groups=groups)
        )
    return join(parts)


def column_weights(weights: Weights) -> Floats:
    """What each column of a sample is multiplied by to give the score."""
    return np.append(base_of(weights), 1.0)


def with_column(examples: Sample, name: str, values: Floats) -> Sample:
    features = sparse.hstack([examples.features, sparse.csr_array(values[:, None])], format="csr")
    return replace(examples, names=(*examples.names, name), features=features)


def typical_sample(weights: Weights) -> Sample:
    """From quick games of `untuned`, which are the same whatever the weights."""
    return sample(weights, *typical_games(weights.game), seed=0)


@lru_cache(maxsize=2)
def typical_covariance(games: tuple[Game, ...], custom: CustomFamilies) -> tuple[Floats, float]:
    """That of the base features in fewer such positions, and how many are present in one."""
    weights, parts = Weights(games, custom=custom), []
    for game in games:
        moves, _, per_game = typical_games(game)
        wanted = sample_plies(moves, _DENSE_SHARE / len(games) * per_game, np.random.default_rng(0))
        parts.append(features_of_games(weights, game, moves, wanted)[0].toarray())
    rows = np.concatenate(parts)
    return np.cov(rows, rowvar=False), np.count_nonzero(rows) / len(rows)


def tuple_frequencies(weights: Weights) -> Floats:
    """For each weight of a tuple: how often a typical position uses it, on average."""
    examples, moves = typical_sample(weights), typical_games(weights.game)[0]
    counts = np.zeros(len(tuples_of(weights)))
    for found in tuples_in(weights, weights.game, moves[examples.groups], examples.plies):
        counts += np.bincount(found.ravel(), minlength=len(counts))
    return counts / max(len(examples), 1)


@lru_cache(maxsize=16)
def typical_games(game: Game) -> tuple[Moves, NDArray[np.int8], float]:
    """Their moves and points, and how many positions to take from each."""
    count = min(_TYPICAL_GAMES, _TYPICAL_SQUARES // game.area)
    played = self_play(preset("untuned", game), Limit(depth=1), count, 0).play(Stop())
    return played.moves, played.points, _TYPICAL_POSITIONS / len(played.moves)
