"""Logistic regression of results on the features of quiet positions, from self-play or data."""

from collections import deque

import numpy as np
from pydantic import Field

from ck_engine import Game, Weights
from tuning.data.examples import POSITIONS_PER_GAME, Examples, from_games
from tuning.fit.logistic import fit, log_loss
from tuning.fit.positions import sample_plies
from tuning.optimizers.base import Optimizer, Outcome, Request, Steps
from tuning.optimizers.settings import Settings
from tuning.optimizers.space import Space

REGULARIZATION = 60.0
# The first rounds are short, since their players are weak; the fit forgets them as it goes.
ROUNDS = (0.1, 0.2, 0.3, 0.4)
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
    """Given data, it plays no games."""

    name = "regression"
    settings_class = Fitting
    needs_features = True
    meets_opponents = False
    fits_data = True
    tunable: Space

    def steps(self) -> Steps[None]:
        penalty = self.settings.regularization or REGULARIZATION
        if self.task.examples is None:
            yield from self._fit_to_self_play(penalty)
        else:
            self._fit_to_data(self.task.examples, penalty)

    def _fit_to_self_play(self, penalty: float) -> Steps[None]:
        budget = self.task.budget
        per_game = min(POSITIONS_PER_GAME, most_positions(self.tunable) / (KEEP * budget))
        parts: deque[tuple[int, Examples]] = deque()
        played = 0
        for end in np.rint(np.cumsum(ROUNDS) * budget / 2).astype(int) * 2:
            while played < end:
                count = int(min(end - played, _STEP_GAMES))
                first = self.fresh_openings(count)
                (outcome,) = yield [Request(self.best, self.best, first, count, paired=False)]
                played += count
                for number, game in enumerate(self.best.games):
                    own = np.s_[(number - first) % len(self.best.games) :: len(self.best.games)]
                    parts += [(played, it) for it in self._sample(game, outcome, own, per_game)]
            while parts[0][0] <= (1 - KEEP) * played:
                parts.popleft()
            examples = [part for _, part in parts]
            self.best = fit(self.tunable, examples, penalty * per_game / POSITIONS_PER_GAME).weights

    def _sample(self, game: Game, outcome: Outcome, own: slice, per_game: float) -> list[Examples]:
        """Positions from those games of an outcome that were played on one board."""
        assert outcome.moves is not None
        moves, labels = outcome.moves[own, : game.area], outcome.points[own] - 1
        parts = []
        for start in range(0, len(moves), _CHUNK_GAMES):
            rows = slice(start, start + _CHUNK_GAMES)
            chunk = np.ascontiguousarray(moves[rows])
            wanted = sample_plies(chunk, per_game, self.random)
            parts.append(from_games(self.best, game, chunk, wanted, labels[rows]))
        return parts

    def _fit_to_data(self, examples: Examples, penalty: float) -> None:
        fitted, held_out = examples.split()
        if not len(fitted):
            fitted, held_out = held_out, fitted
        self.best, log_odds = fit(self.tunable, [fitted], penalty)
        figures = {
            "positions": len(fitted),
            "loss": log_loss(fitted, fitted.features @ log_odds),
            "held_out_positions": len(held_out),
        }
        if len(held_out):
            mean = np.clip(np.average(fitted.points, weights=fitted.evidence), 1e-6, 1 - 1e-6)
            figures["held_out_loss"] = log_loss(held_out, held_out.features @ log_odds)
            figures["guessing_loss"] = log_loss(held_out, np.log(mean / (1 - mean)))
        self.notes["fit"] = figures


def most_positions(space: Space) -> float:
    return min(MAX_POSITIONS, MAX_VALUES / max(space.density, 1))
