"""Samples from self-play."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import TUPLES, Floats, base_of, preset, tuples_of
from ck_engine.game import NO_MOVE, cells_after
from ck_engine.players import SearchPlayer
from ck_engine.search import Stop
from tuning.arena.batch import Batch
from tuning.arena.openings import TUNING, Moves, book
from tuning.data.sample import Sample, from_games, join

Flags = NDArray[np.bool_]

# A sample stands for at most about this many feature values, whatever the game and the budget.
_MAX_VALUES = 36_000_000
_CHUNK_GAMES, _CHUNK_POSITIONS = 100, 2000
_TYPICAL_GAMES, _TYPICAL_POSITIONS = 1000, 15_000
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

    A position's group is its row of `moves`. Tuples are too many for a column each, so the last
    column is their summed score.
    """
    per_game = room_per_game(weights, len(moves), per_game)
    wanted, parts = sample_plies(moves, per_game, np.random.default_rng(seed)), []
    for start in range(0, len(moves), _CHUNK_GAMES):
        rows = np.arange(start, min(start + _CHUNK_GAMES, len(moves)))
        labels, groups = points[rows].astype(np.int8) - 1, rows.astype(np.uint64)
        parts.append(
            from_games(weights, weights.game, moves[rows], wanted[rows], labels, groups=groups)
        )
    examples = join(parts)
    return with_column(examples, TUPLES, _tuple_scores(weights, moves, examples))


def column_weights(weights: Weights) -> Floats:
    """What each column of a sample is multiplied by to give the score."""
    return np.append(base_of(weights), 1.0)


def with_column(examples: Sample, name: str, values: Floats) -> Sample:
    features = sparse.hstack([examples.features, sparse.csr_array(values[:, None])], format="csr")
    return replace(examples, names=(*examples.names, name), features=features)


def typical_sample(weights: Weights) -> Sample:
    """From quick games of `untuned`, which are the same whatever the weights."""
    return sample(weights, *typical_games(weights.game), seed=0)


def tuple_frequencies(weights: Weights) -> Floats:
    """For each weight of a tuple: how often a typical position uses it, on average."""
    examples, moves = typical_sample(weights), typical_games(weights.game)[0]
    counts = np.zeros(len(tuples_of(weights)))
    for _, found in _tuples(weights, moves, examples):
        counts += np.bincount(found.ravel(), minlength=len(counts))
    return counts / max(len(examples), 1)


@lru_cache(maxsize=2)
def typical_games(game: Game) -> tuple[Moves, NDArray[np.int8], float]:
    """Their moves and points, and how many positions to take from each."""
    count = min(_TYPICAL_GAMES, _TYPICAL_SQUARES // game.area)
    played = self_play(preset("untuned", game), Limit(depth=1), count, 0).play(Stop())
    return played.moves, played.points, _TYPICAL_POSITIONS / len(played.moves)


def _tuple_scores(weights: Weights, moves: Moves, examples: Sample) -> Floats:
    table, for_mover = tuples_of(weights), np.zeros(len(examples))
    for chunk, found in _tuples(weights, moves, examples):
        for_mover[chunk] = table[found].sum(axis=1)
    return np.where(examples.plies % 2, -for_mover, for_mover)


def _tuples(
    weights: Weights, moves: Moves, examples: Sample
) -> Iterator[tuple[slice, NDArray[np.int64]]]:
    """Chunks of the positions, with the tuple weights that each position uses."""
    family = weights.feature_set().tuple_family
    for start in range(0, len(examples) if family.size else 0, _CHUNK_POSITIONS):
        chunk = slice(start, start + _CHUNK_POSITIONS)
        plies = examples.plies[chunk]
        cells = cells_after(weights.game, moves[examples.groups[chunk]], plies)
        yield chunk, family.find(cells, plies % 2)
