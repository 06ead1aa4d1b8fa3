"""The default: regression, then self-play, each stage kept only if it measures no worse."""

from dataclasses import replace

from tuning.arena.openings import SELECTION
from tuning.optimizers.base import Optimizer, Request, Steps
from tuning.optimizers.regression import Regression
from tuning.optimizers.spsa import Spsa

REGRESSION_SHARE = 0.6
CHECK_SHARE = 0.05
# Regression ends near the optimum, where the wide steps that suit a cold start only add noise.
REFINING_STEP = 0.2


class Auto(Optimizer):
    name = "auto"

    def steps(self) -> Steps[None]:
        settings = self.settings
        pairs = max(round(CHECK_SHARE * settings.budget / 2), 1)
        first = 2 * round(REGRESSION_SHARE * settings.budget / 2)
        second = (settings.budget - first - 4 * pairs) // 4 * 4
        last_pairs = (settings.budget - first - second) // 2 - pairs
        yield from self._stage(Regression(self.space, replace(settings, budget=first)), pairs)
        refining = replace(settings, budget=second, step=settings.step or REFINING_STEP)
        yield from self._stage(Spsa(self.space.around(self.best), refining), last_pairs)

    def _stage(self, inner: Optimizer, pairs: int) -> Steps[None]:
        kept = self.best
        while requests := inner.ask():
            self.stage = inner.name
            inner.tell((yield requests))
            self.best = inner.best
        self.stage = f"{inner.name} check"
        (outcome,) = yield [Request(self.best, kept, 0, pairs, SELECTION)]
        self.notes["check"] = {
            "stage": inner.name,
            "score": outcome.score,
            "kept": outcome.score >= 0.5,
        }
        if outcome.score < 0.5:
            self.best = kept
