"""Weights for an entry that is short of room: rounded, with only the best of their tuples."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from ck_engine import Game, InputError, Weights
from ck_engine.evaluation import MAX_EVALUATION, Floats, Tables, tuples_of
from tuning.fit.positions import column_weights, tuple_frequencies, typical_sample

# Units of the tables to one standard deviation of the score. Small numbers compress well. Beyond
# 100, room is better spent on more tuples than on finer units.
_FINE_UNITS, _COARSE_UNITS = (1600, 400), (100, 50, 25)
_TUPLE_STEP = 5  # a tuple's weight is a multiple of so many units
_RAREST = 2e-4  # added to each frequency, since a search meets positions that the sample lacks
_WEIGHTS_AT_A_TIME = 50


def best_that_fit(weights: Weights, game: Game, fits: Callable[[Weights], bool]) -> Weights:
    """The nearest thing to `weights` that `fits`. The engine plays the result as an entry does."""
    if "heuristic" in weights.source:  # its scores must stay exact
        if not fits(weights):
            raise InputError("this heuristic's tables are too large for the venue")
        return weights
    on_board = weights.for_game(game)
    scores = typical_sample(on_board).features @ column_weights(on_board)
    spread = float(np.std(scores))
    for units in _FINE_UNITS:
        if fits(rounded := _rounded(weights, game, spread / units)):
            return rounded
    for units in _COARSE_UNITS:
        rounded = _rounded(weights, game, spread / units)
        if fits(_without_tuples(rounded, slice(None))):
            return _with_best_tuples(rounded, on_board, fits) if on_board.tuples else rounded
    raise InputError("these weights are too large for the venue, even without their tuples")


def _rounded(weights: Weights, game: Game, unit: float) -> Weights:
    coarse = _with_tuples(weights, tuples_of(weights))
    coarse.headroom = MAX_EVALUATION * unit
    step = _TUPLE_STEP / Tables(coarse, game).scale
    return _with_tuples(coarse, step * np.rint(tuples_of(weights) / step))


def _with_best_tuples(rounded: Weights, exact: Weights, fits: Callable[[Weights], bool]) -> Weights:
    """A weight is worth the squared error that it takes out of a typical position's score."""
    wanted, stored = tuples_of(exact), tuples_of(rounded)
    worth = (tuple_frequencies(exact) + _RAREST) * (wanted**2 - (wanted - stored) ** 2)
    best_first = np.argsort(-worth, kind="stable")

    def keeping(count: int) -> Weights:
        return _without_tuples(rounded, best_first[count:])

    counts = range(0, np.count_nonzero(stored) + _WEIGHTS_AT_A_TIME, _WEIGHTS_AT_A_TIME)
    too_many = bisect_left(counts, True, lo=1, key=lambda count: not fits(keeping(count)))
    return keeping(counts[too_many - 1])


def _without_tuples(weights: Weights, places: slice | np.ndarray) -> Weights:
    values = tuples_of(weights).copy()
    values[places] = 0
    return _with_tuples(weights, values)


def _with_tuples(weights: Weights, values: Floats) -> Weights:
    others = weights.array[: len(weights) - len(values)]
    return weights.with_array(np.append(others, values)).with_source(weights.source)
