"""The default: regression, then self-play, each stage kept only if it measures no worse."""

from dataclasses import replace
from typing import Any, cast

from ck_engine import InputError, Weights
from ck_engine.players import Player
from tuning.arena.openings import SELECTION
from tuning.optimizers.base import Optimizer, Request, Steps, shares
from tuning.optimizers.regression import Fitting, Regression
from tuning.optimizers.settings import Perturbing
from tuning.optimizers.space import Space
from tuning.optimizers.spsa import Spsa
from tuning.optimizers.tunable import Values

REGRESSION_SHARE = 0.6
CHECK_SHARE = 0.05
# Regression ends near the optimum, where the wide steps that suit a cold start only add noise.
REFINING_STEP = 0.2


class _Settings(Perturbing, Fitting):
    pass


class Auto(Optimizer[Values]):
    """What has no features skips the regression."""

    name = "auto"
    settings_class = _Settings
    fits_data = True

    def steps(self) -> Steps[None]:
        tunable: Any = self.tunable
        settings, left = self.settings, self.task.budget
        pairs = max(round(CHECK_SHARE * left / 2), 1)
        if isinstance(tunable, Space):
            games = 2 * round(REGRESSION_SHARE * left / 2)
            left -= yield from self._stage(
                Regression(tunable, replace(self.task, budget=games), settings), pairs
            )
            tunable = tunable.around(cast(Weights, self.best))
            settings = settings.model_copy(update={"step": settings.step or REFINING_STEP})
        elif settings.regularization:
            raise InputError("regularization: applies to weights only")
        games = (left - 2 * pairs) // 4 * 4
        yield from self._stage(
            Spsa(tunable, replace(self.task, budget=games), settings), (left - games) // 2
        )

    def _stage(self, inner: Optimizer[Any], pairs: int) -> Steps[int]:
        """Run an optimizer and check its result. Returns the games that both took."""
        before, games = self.best, 2 * pairs
        self.stage = inner.name
        while requests := inner.ask():
            games += sum(request.games for request in requests)
            inner.tell((yield requests))
            self.best = inner.best
        self.best = inner.best
        self.notes |= inner.take_notes()
        self.stage = f"{inner.name} check"
        score = yield from self._score_against(before, pairs)
        self.notes["check"] = {"stage": inner.name, "score": score, "kept": score >= 0.5}
        if score < 0.5:
            self.best = before
        return games

    def _score_against(self, before: Values, pairs: int) -> Steps[float]:
        """Over a half if `best` does better than `before`, with the study's opponents as judges.

        Both play a fixed opponent on the same openings. For the others they play each other.
        """
        pool = self.task.opponents or (None,)
        fixed = [it for it in pool if isinstance(it, Player)]
        each = pairs * len(fixed) // (2 * len(pool))
        requests, signs, first = [], [], 0
        for opponent, count in zip(fixed, shares(each, len(fixed)), strict=True):
            if count:
                requests.append(Request(self.best, opponent, first, count, SELECTION))
                requests.append(Request(before, opponent, first, count, SELECTION))
                signs += [1, -1]
                first += count
        if pairs > 2 * each:
            requests.append(Request(self.best, before, first, pairs - 2 * each, SELECTION))
            signs.append(1)
        outcomes = yield requests
        margin = sum(sign * it.margin for sign, it in zip(signs, outcomes, strict=True))
        return 0.5 + margin / (4 * pairs)
