"""Temporal-difference learning from self-play, over tuples and every other family together.

A position's value, from -1 to 1, is tanh(score / temperature). Workers play a batch of games on
frozen weights, and give each quiet position a target. The updates are then made in the order of
the games, so the number of workers changes nothing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from pydantic import Field
from scipy import sparse

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import Floats, base_of, tuple_terms, tuples_of
from ck_engine.game import cells_after
from ck_engine.search import (
    LARGEST,
    RATE,
    SQUARES,
    WEIGHT,
    Rows,
    SelfPlayed,
    Stop,
    descend,
    play_itself,
    quiet_rows,
)
from tuning.arena.openings import TUNING, Moves, book
from tuning.journal.run import Snapshot
from tuning.optimizers.budget import Budget
from tuning.optimizers.schedules import equal_parts
from tuning.optimizers.settings import Count, OwnSettings
from tuning.optimizers.space import Space

_OPENINGS = 5000
_JOBS = 8  # in a batch
_SQUARED_AREA_OF_JOB = 128 * 100**2
# Adagrad's sums start here, so that a feature's first few errors do not throw it about.
_FIRST_SQUARES = 10.0
# The latest weights lean toward the last few games, so the result is an average, mostly over this
# share of the games so far.
_AVERAGED = 0.2


class TdSettings(OwnSettings):
    tuple_shapes: tuple[str, ...] | None = Field(None, min_length=1, max_length=32)
    lookahead: Count = Field(1, ge=1, le=8)
    lookahead_nodes: Count | None = Field(None, ge=100, le=1_000_000)  # in place of that depth
    trace: float = Field(0.5, ge=0, le=1)
    exploration: float = Field(0.1, ge=0, le=1)
    rate: float = Field(0.05, gt=0, le=10)

    @property
    def limit(self) -> Limit:
        nodes = self.lookahead_nodes
        return Limit(nodes=nodes) if nodes else Limit(depth=self.lookahead)


SETTINGS = TdSettings


class Lesson(NamedTuple):
    rows: Rows
    targets: Floats


@dataclass(frozen=True)
class Practice:
    """A worker's job: games from these openings, and what they teach."""

    weights: Weights
    temperature: float
    settings: TdSettings
    openings: Moves
    seed: int

    @property
    def games(self) -> int:
        return len(self.openings)

    def run(self, stop: Stop) -> Lesson:
        limit, exploration = self.settings.limit, self.settings.exploration
        played = play_itself(self.weights, limit, self.openings, exploration, self.seed, stop)
        features = self.weights.feature_set()
        rows, taken = quiet_rows(features, played.moves, ~np.isnan(played.scores))
        if features.over_tuples:
            games, plies = taken.nonzero()
            cells = cells_after(features.game, played.moves[games], plies)
            terms = tuple_terms(features, cells, plies % 2)
            columns = [term.feature for term in features.over_tuples]
            rows = _with_columns(rows, columns, terms[:, 0] - terms[:, 1], len(features))
        return Lesson(rows, returns(played, self.temperature, self.settings.trace)[taken])


def returns(played: SelfPlayed, temperature: float, trace: float) -> Floats:
    """[game, ply]: lambda-returns. Each blends the search's value with the next one's return.

    What follows a random move says nothing about the position before it, so the trace ends there.
    """
    values = np.tanh(played.scores / temperature)
    goes_on = ~played.explored[:, :-1] & ~np.isnan(values[:, 1:])
    for ply in np.flatnonzero(goes_on.any(axis=0))[::-1]:
        blend = (1 - trace) * values[:, ply] + trace * values[:, ply + 1]
        values[:, ply] = np.where(goes_on[:, ply], blend, values[:, ply])
    return values


def optimize(budget: Budget, settings: TdSettings) -> None:
    learner = _Learner(budget, settings)
    batch = batch_games(budget.games[0])
    if budget.snapshot:
        learner.restore(budget.snapshot)
    else:
        learner.calibrate(min(batch, budget.size // 2))
    budget.keep(learner.snapshot)
    while budget.played < budget.size:
        learner.learn(min(batch, budget.size - budget.played))
        budget.keep(learner.snapshot)


def batch_games(game: Game) -> int:
    """Games without gravity cost far more. A game's lesson grows as the square of the area."""
    return _JOBS * min(128 if game.gravity else 16, _SQUARED_AREA_OF_JOB // game.area**2)


class _Learner:
    def __init__(self, budget: Budget, settings: TdSettings) -> None:
        self._budget, self._space = budget, cast(Space, budget.tunable)
        self.settings, self._temperature = settings, 1.0
        source = budget.seed, budget.conditions.openings
        self._book = book(budget.games[0], TUNING, _OPENINGS, *source, progress=False).moves

    def snapshot(self) -> Snapshot:
        temperature = np.array(self._temperature)
        return {"state": self._state, "average": self._average, "temperature": temperature}

    def restore(self, snapshot: Snapshot) -> None:
        self._state, self._average = snapshot["state"], snapshot["average"]
        self._temperature = float(snapshot["temperature"])
        self._budget.recommend(self._weights())

    def calibrate(self, games: int) -> None:
        """Find the temperature at which the starting weights best foretell their games' results."""
        to_the_end = self.settings.model_copy(update={"trace": 1, "exploration": 0})
        lessons: list[Lesson] = self._practice(games, to_the_end)
        start = np.append(base_of(self._budget.best), tuples_of(self._budget.best))
        scores = np.concatenate([_matrix(rows, len(start)) @ start for rows, _ in lessons])
        results = np.concatenate([targets for _, targets in lessons])
        spread = float(np.sqrt(scores @ scores / max(len(scores), 1))) or self._space.unit
        candidates = spread * np.geomspace(0.25, 8, 60)
        errors = [np.square(np.tanh(scores / heat) - results).sum() for heat in candidates]
        self._temperature = float(candidates[np.argmin(errors)])
        self._state = np.zeros((len(start), 4), np.float32)
        self._state[:, WEIGHT] = self._average = start / self._temperature
        self._state[:, SQUARES], self._state[:, LARGEST] = _FIRST_SQUARES, 1e-20
        self._state[self._space.free, RATE] = self.settings.rate
        self._state[len(base_of(self._budget.best)) :, RATE][self._space.free_tuples] = (
            self.settings.rate
        )

    def _practice(self, games: int, settings: TdSettings) -> list[Lesson]:
        # Values are zero-sum, so defensive weights sit out.
        player = self._budget.best.with_defense(1, 1)
        jobs, first = [], self._budget.played
        for count in filter(None, equal_parts(games, _JOBS)):
            openings = self._book[np.arange(first, first + count) % len(self._book)]
            seed = (self._budget.seed << 32) + first
            jobs.append(Practice(player, self._temperature, settings, openings, seed))
            first += count
        return self._budget.run(jobs)

    def learn(self, games: int) -> None:
        lessons, budget = self._practice(games, self.settings), self._budget
        for rows, targets in lessons:
            descend(tuple(rows), targets, self._state)
        size, latest = len(base_of(self._budget.best)), self._state[:, WEIGHT]
        bounds = self._space.least[:size], self._space.most[:size]
        latest[:size] = np.clip(latest[:size], *np.divide(bounds, self._temperature))
        self._average += min(games / (_AVERAGED * budget.played), 1) * (latest - self._average)
        budget.recommend(self._weights())

    def _weights(self) -> Weights:
        origin, size = self._space.origin, len(base_of(self._budget.best))
        learned = self._average * self._temperature
        written = self._space.with_base(learned[:size]).array[: 3 * size]
        # Three or four digits are all that a tuple weight means, and they keep its file small.
        digits = 3 - math.floor(math.log10(self._temperature))
        tuples = np.where(self._space.free_tuples, learned[size:].round(digits), tuples_of(origin))
        return origin.with_array(np.append(written, tuples))


def _matrix(rows: Rows, width: int) -> sparse.csr_array:
    return sparse.csr_array((rows.values, rows.columns, rows.starts), (len(rows.starts) - 1, width))


def _with_columns(rows: Rows, columns: list[int], values: Floats, width: int) -> Rows:
    spread = sparse.eye_array(width, format="csr")[columns]
    both = _matrix(rows, width) + sparse.csr_array(values) @ spread
    return Rows(both.indptr.astype(np.int64), both.indices.astype(np.int32), both.data.astype("f4"))
