"""Logistic regression of results on the features of quiet positions, from self-play or data."""

from collections import deque
from functools import partial
from typing import cast

import numpy as np
from pydantic import Field

from tuning.data.sample import POSITIONS_PER_GAME, Sample, from_games
from tuning.fit.logistic import fit, log_loss
from tuning.fit.positions import sample_plies
from tuning.optimizers.budget import Budget, Question
from tuning.optimizers.settings import OwnSettings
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


class RegressionSettings(OwnSettings):
    regularization: float | None = Field(None, ge=1e-3, le=1e9)


SETTINGS = RegressionSettings


def optimize(budget: Budget, settings: RegressionSettings) -> None:
    """Given data, it plays no games."""
    penalty, wait_for = settings.regularization or REGULARIZATION, budget.arena.bar.wait_for
    if data := budget.conditions.data:
        wait_for(lambda: _fit_to_data(budget, data(), penalty))
        return
    space, games, played = cast(Space, budget.tunable), budget.remaining, 0
    per_game = min(POSITIONS_PER_GAME, most_positions(space) / (KEEP * games))
    parts: deque[tuple[int, Sample]] = deque()
    for end in np.rint(np.cumsum(ROUNDS) * games / 2).astype(int) * 2:
        while played < end:
            count = int(min(end - played, _STEP_GAMES))
            played += count
            parts += [(played, part) for part in _self_play(budget, count, per_game)]
        while parts[0][0] <= (1 - KEEP) * played:
            parts.popleft()
        examples, ridge = [part for _, part in parts], penalty * per_game / POSITIONS_PER_GAME
        budget.recommend(wait_for(partial(fit, space, examples, ridge)).weights)


def _self_play(budget: Budget, count: int, per_game: float) -> list[Sample]:
    """Positions from that many games of the best weights against themselves."""
    weights, first = budget.best, budget.fresh_openings(count)
    (outcome,) = budget.play([Question(weights, weights, first, count, paired=False)])
    assert outcome.moves is not None
    parts, turns = [], len(budget.games)
    for number, game in enumerate(budget.games):
        own = np.s_[(number - first) % turns :: turns]
        moves, labels = outcome.moves[own, : game.area], outcome.points[own] - 1
        for start in range(0, len(moves), _CHUNK_GAMES):
            rows = slice(start, start + _CHUNK_GAMES)
            chunk = np.ascontiguousarray(moves[rows])
            wanted = sample_plies(chunk, per_game, budget.random)
            parts.append(from_games(weights, game, chunk, wanted, labels[rows]))
            budget.arena.bar.advance(0)
    return parts


def _fit_to_data(budget: Budget, examples: Sample, penalty: float) -> None:
    fitted, held_out = examples.split()
    if not len(fitted):
        fitted, held_out = held_out, fitted
    weights, log_odds = fit(cast(Space, budget.tunable), [fitted], penalty)
    figures = {
        "positions": len(fitted),
        "loss": log_loss(fitted, fitted.features @ log_odds),
        "held_out_positions": len(held_out),
    }
    if len(held_out):
        mean = np.clip(np.average(fitted.points, weights=fitted.evidence), 1e-6, 1 - 1e-6)
        figures["held_out_loss"] = log_loss(held_out, held_out.features @ log_odds)
        figures["guessing_loss"] = log_loss(held_out, np.log(mean / (1 - mean)))
    budget.recommend(weights, fit=figures)


def most_positions(space: Space) -> float:
    return min(MAX_POSITIONS, MAX_VALUES / max(space.density, 1))
