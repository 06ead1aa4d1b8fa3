"""Temporal-difference learning from self-play, over tuples and every other family together.

A position's value, from -1 to 1, is tanh(score / temperature). Workers play a batch of games on
frozen weights, and give each quiet position a target. The updates are then made in the order of
the games, so the number of workers changes nothing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy import sparse

from ck_engine import Limit, Weights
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
from tuning.optimizers.base import Optimizer, Snapshot, Steps, shares
from tuning.optimizers.settings import Count, Settings
from tuning.optimizers.space import Space

_OPENINGS = 5000
_JOBS = 8  # in a batch
# Adagrad's sums start here, so that a feature's first few errors do not throw it about.
_FIRST_SQUARES = 10.0
# The latest weights lean toward the last few games, so the result is an average, mostly over this
# share of the games so far.
_AVERAGED = 0.2


class Learning(Settings):
    tuple_shapes: tuple[str, ...] | None = Field(None, min_length=1, max_length=32)
    lookahead: Count = Field(1, ge=1, le=8)
    trace: float = Field(0.5, ge=0, le=1)
    exploration: float = Field(0.1, ge=0, le=1)
    rate: float = Field(0.05, gt=0, le=10)


class Lesson(NamedTuple):
    rows: Rows
    targets: Floats


@dataclass(frozen=True)
class Practice:
    """A worker's job: games from these openings, and what they teach."""

    weights: Weights
    temperature: float
    settings: Learning
    openings: Moves
    seed: int

    @property
    def games(self) -> int:
        return len(self.openings)

    def run(self, stop: Stop) -> Lesson:
        limit, exploration = Limit(depth=self.settings.lookahead), self.settings.exploration
        played = play_itself(self.weights, limit, self.openings, exploration, self.seed, stop)
        features = self.weights.feature_set()
        rows, taken = quiet_rows(features, played.moves, ~np.isnan(played.scores))
        if features.over_tuples:
            games, plies = taken.nonzero()
            cells = cells_after(features.game, played.moves[games], plies)
            terms = tuple_terms(features, cells, plies % 2)
            columns = [it.feature for it in features.over_tuples]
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


class Td(Optimizer[Weights]):
    name = "td"
    settings_class = Learning
    needs_features = True
    tunes_tuples = True
    meets_opponents = False
    mixes_games = False
    keeps_snapshot = True
    tunable: Space

    def steps(self) -> Steps[None]:
        origin, task = self.tunable.origin, self.task
        self._book = book(
            origin.game, TUNING, _OPENINGS, task.seed, task.openings, progress=False
        ).moves
        batch = _JOBS * (128 if origin.game.gravity else 16)  # the latter cost far more
        if task.snapshot:
            self._state, self._played = task.snapshot["state"], int(task.snapshot["played"])
            self._temperature = float(task.snapshot["temperature"])
            self._average = task.snapshot["average"]
            self.best = self._weights()
        else:
            self._played, self._temperature = 0, 1.0
            yield from self._calibrate(min(batch, task.budget // 2))
        while self._played < task.budget:
            games = min(batch, task.budget - self._played)
            self._learn((yield self._jobs(games, self.settings)), games)

    def snapshot(self) -> Snapshot:
        return {
            "state": self._state,
            "average": self._average,
            "played": np.array(self._played),
            "temperature": np.array(self._temperature),
        }

    def _calibrate(self, games: int) -> Steps[None]:
        """Find the temperature at which the starting weights best foretell their games' results."""
        to_the_end = self.settings.model_copy(update={"trace": 1, "exploration": 0})
        lessons: list[Lesson] = yield self._jobs(games, to_the_end)
        start = np.append(base_of(self.best), tuples_of(self.best))
        scores = np.concatenate([_matrix(it.rows, len(start)) @ start for it in lessons])
        results = np.concatenate([it.targets for it in lessons])
        spread = float(np.sqrt(scores @ scores / max(len(scores), 1))) or self.tunable.unit
        candidates = spread * np.geomspace(0.25, 8, 60)
        errors = [np.square(np.tanh(scores / it) - results).sum() for it in candidates]
        self._temperature = float(candidates[np.argmin(errors)])
        self._state = np.zeros((len(start), 4), np.float32)
        self._state[:, WEIGHT] = self._average = start / self._temperature
        self._state[:, SQUARES], self._state[:, LARGEST] = _FIRST_SQUARES, 1e-20
        self._state[self.tunable.free, RATE] = self.settings.rate
        self._state[len(base_of(self.best)) :, RATE][self.tunable.free_tuples] = self.settings.rate
        self._played += games

    def _jobs(self, games: int, settings: Learning) -> list[Practice]:
        # Values are zero-sum, so defensive weights sit out.
        player = self.best.with_defense(1, 1)
        jobs, first = [], self._played
        for count in filter(None, shares(games, _JOBS)):
            openings = self._book[np.arange(first, first + count) % len(self._book)]
            seed = (self.task.seed << 32) + first
            jobs.append(Practice(player, self._temperature, settings, openings, seed))
            first += count
        return jobs

    def _learn(self, lessons: list[Lesson], games: int) -> None:
        loss = sum(descend(tuple(it.rows), it.targets, self._state) for it in lessons)
        self.notes["loss"] = loss / max(sum(len(it.targets) for it in lessons), 1)
        self._played += games
        size, latest = len(base_of(self.best)), self._state[:, WEIGHT]
        bounds = self.tunable.least[:size], self.tunable.most[:size]
        latest[:size] = np.clip(latest[:size], *np.divide(bounds, self._temperature))
        self._average += min(games / (_AVERAGED * self._played), 1) * (latest - self._average)
        self.best = self._weights()

    def _weights(self) -> Weights:
        origin, size = self.tunable.origin, len(base_of(self.best))
        learned = self._average * self._temperature
        written = self.tunable.with_base(learned[:size]).array[: 3 * size]
        # Three or four digits are all that a tuple weight means, and they keep its file small.
        digits = 3 - math.floor(math.log10(self._temperature))
        tuples = np.where(self.tunable.free_tuples, learned[size:].round(digits), tuples_of(origin))
        return origin.with_array(np.append(written, tuples))


def _matrix(rows: Rows, width: int) -> sparse.csr_array:
    return sparse.csr_array((rows.values, rows.columns, rows.starts), (len(rows.starts) - 1, width))


def _with_columns(rows: Rows, columns: list[int], values: Floats, width: int) -> Rows:
    spread = sparse.eye_array(width, format="csr")[columns]
    both = _matrix(rows, width) + sparse.csr_array(values) @ spread
    return Rows(both.indptr.astype(np.int64), both.indices.astype(np.int32), both.data.astype("f4"))
