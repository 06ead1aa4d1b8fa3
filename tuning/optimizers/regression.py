"""Logistic regression of game outcomes on the features of quiet self-play positions, in rounds."""

from collections import deque

import numpy as np
from pydantic import Field
from scipy import sparse

from ck_engine import Weights
from ck_engine.evaluation import Floats
from tuning.arena.openings import Moves
from tuning.optimizers.base import Optimizer, Outcome, Request, Steps
from tuning.optimizers.logistic import Sample, fit
from tuning.optimizers.settings import Settings
from tuning.optimizers.space import Space, features_of_games, sample_plies

REGULARIZATION = 60.0
# The first rounds are short, since their players are weak; the fit forgets them as it goes.
ROUNDS = (0.1, 0.2, 0.3, 0.4)
POSITIONS_PER_GAME = 8
# These bound the memory of a fit, whatever the budget.
MAX_POSITIONS = 300_000
MAX_VALUES = 30_000_000
KEEP = 0.75  # the latest share of the games
# A step of the study is at most this many games, whatever the size of a round.
_STEP_GAMES = 4000
_CHUNK_GAMES = 500


class Fitting(Settings):
    regularization: float | None = Field(None, ge=1e-3, le=1e9)


class Regression(Optimizer[Weights]):
    name = "regression"
    settings_class = Fitting
    needs_features = True
    meets_opponents = False
    tunable: Space

    def steps(self) -> Steps[None]:
        budget = self.task.budget
        positions = min(MAX_POSITIONS, MAX_VALUES / max(self.tunable.density, 1))
        per_game = min(POSITIONS_PER_GAME, positions / (KEEP * budget))
        samples: deque[tuple[int, Sample]] = deque()
        played = 0
        for end in np.rint(np.cumsum(ROUNDS) * budget / 2).astype(int) * 2:
            while played < end:
                count = int(min(end - played, _STEP_GAMES))
                request = Request(
                    self.best, self.best, self.fresh_openings(count), count, paired=False
                )
                (outcome,) = yield [request]
                played += count
                samples += [(played, sample) for sample in self._sample(request, outcome, per_game)]
            while samples[0][0] <= (1 - KEEP) * played:
                samples.popleft()
            penalty = (
                (self.settings.regularization or REGULARIZATION) * per_game / POSITIONS_PER_GAME
            )
            self.best = fit(self.tunable, [sample for _, sample in samples], penalty)

    def _sample(self, request: Request, outcome: Outcome, per_game: float) -> list[Sample]:
        assert outcome.moves is not None
        weights, samples = request.candidate, []
        for number, game in enumerate(weights.games):
            own = np.s_[(number - request.first) % len(weights.games) :: len(weights.games)]
            moves: Moves = outcome.moves[own, : game.area]
            for start in range(0, len(moves), _CHUNK_GAMES):
                chunk = np.ascontiguousarray(moves[start : start + _CHUNK_GAMES])
                rows, taken = features_of_games(
                    weights, game, chunk, sample_plies(chunk, per_game, self.random)
                )
                results = outcome.points[own][start : start + _CHUNK_GAMES] / 2
                samples.append((_compressed(rows), np.repeat(results, taken.sum(axis=1))))
        return samples


def _compressed(rows: Floats) -> sparse.csr_array:
    """Several times faster than SciPy's own conversion."""
    used = rows != 0
    places = np.flatnonzero(used)
    starts = np.append(0, np.cumsum(used.sum(axis=1))).astype(np.int32)
    return sparse.csr_array(
        (rows.ravel()[places], (places % rows.shape[1]).astype(np.int32), starts), rows.shape
    )
