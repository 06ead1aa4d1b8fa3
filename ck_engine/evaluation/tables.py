"""Weights as whole-number scores by state: all that a search or an export needs to know of them.

An engine that sits in `seat` scores a position, with `turn` to move, as

    the sum over kinds of scores(kind)[seat, turn, state], for each of the position's states
    + tuples.unit * the sum of tuples.scores[seat, turn, entry], for each tuple's entry

Higher is better for `seat`, and dividing by `scale` gives the dot product of weights and features.
The files in states/ define each kind's states.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ck_engine.evaluation.feature_set import matrix_of
from ck_engine.evaluation.states import states_of
from ck_engine.evaluation.states.kind import VIEWS
from ck_engine.evaluation.states.tuples import Tiling, end_to_end
from ck_engine.evaluation.weights import Floats, Weights
from ck_engine.game.rules import Game

MAX_EVALUATION = 1 << 29  # no position scores more, whatever the size of the weights
_MAX_TUPLE_SCORE = (1 << 15) - 1


class TupleTables(NamedTuple):
    """A tuple's entry is its `firsts`, plus the `steps` of every piece on the board."""

    firsts: NDArray[np.int64]  # [tuple]
    steps: NDArray[np.uint16]  # [square, piece - 1, tuple]; a tuple's steps add up to under 2**16
    scores: NDArray[np.int16]  # [seat, turn, entry]
    unit: int


class Tables:
    def __init__(self, weights: Weights, game: Game) -> None:
        self.weights, self.game, self.states = weights, game, states_of(game)
        self.features = weights.feature_set(game)
        self.matrix = matrix_of(self.features)
        vector, size = weights.vector(game), len(self.features.base)
        # [side, feature]: weights on the player's own terms, then on the opponent's when the
        # player is first, and second.
        self.sides = vector[: 3 * size].reshape(3, size)
        self.sides[1:] += self.sides[0]
        self._tuple_values = self._values_by_tiling(vector[3 * size :])
        # The most that all the tuples can add to a score.
        self.tuple_bound = sum(
            len(tiling.firsts) * float(np.abs(values).max())
            for tiling, values in self._tuple_values.items()
        )
        self.tuple_bound = max(self.tuple_bound, weights.headroom)

    @cached_property
    def scale(self) -> float:
        """How many units of these tables make one unit of score."""
        largest = float(np.abs(self._terms).max())
        if max(largest, self.tuple_bound) <= 1e-290:
            return 1.0
        return MAX_EVALUATION / (2 * self.states.per_position * largest + self.tuple_bound)

    def scores(self, kind: str) -> NDArray[np.int32]:
        """[seat, turn, state], with a kind's states numbered as its file says."""
        terms = (self._terms * self.scale).astype(np.int32)
        return _own_minus_other(terms[:, self.matrix.row_of[:, self.states.span(kind)]])

    @cached_property
    def tuples(self) -> TupleTables | None:
        """None if no tuple has any weight."""
        if not self._tuple_values:
            return None
        values = np.concatenate(list(self._tuple_values.values()), axis=2) * self.scale
        unit = math.ceil(np.abs(values).max() / _MAX_TUPLE_SCORE)
        firsts, steps = end_to_end(self.game, self._tuple_values)
        return TupleTables(firsts, steps, np.rint(values / unit).astype(np.int16), unit)

    @cached_property
    def _terms(self) -> Floats:
        """[side, row of the matrix]"""
        _, starts, features, values = self.matrix
        count = len(starts) - 1
        rows = np.repeat(np.arange(count), np.diff(starts))
        return np.array([np.bincount(rows, side[features] * values, count) for side in self.sides])

    def _values_by_tiling(self, learned: Floats) -> dict[Tiling, Floats]:
        """[seat, turn, entry], from the `tuples` family and from custom features over tuples."""
        family, found = self.features.tuple_family, {}
        for tiling in family.tilings:
            by_turn = learned[family.spans[tiling.shape]].reshape(-1, 2).T
            first, second = by_turn[:, tiling.arrangement_of]
            found[tiling] = np.array([[first, -second], [-first, second]])
        for feature, tiling, values in self.features.over_tuples:
            terms = self.sides[:, feature, None, None] * values
            found[tiling] = found.get(tiling, 0.0) + _own_minus_other(terms)
        return {
            tiling: values
            for tiling, values in found.items()
            if len(tiling.firsts) and values.any()
        }


def _own_minus_other(terms: NDArray[np.number]) -> np.ndarray:
    """From [side, view, state] to [seat, turn, state]."""
    scores = np.empty((2, 2, terms.shape[2]), terms.dtype)
    for seat, turn in np.ndindex(2, 2):
        own = terms[0, VIEWS.index((seat, seat == turn))]
        other = terms[1 + seat, VIEWS.index((1 - seat, seat != turn))]
        scores[seat, turn] = own - other
    return scores
