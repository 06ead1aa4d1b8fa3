"""A made-up thing to tune, whose games are drawn from the Elo that a formula gives it."""

from dataclasses import dataclass

import numpy as np

from ck_engine import Limit
from ck_engine.players import Player
from tuning.optimizers.base import Outcome
from tuning.optimizers.tunable import Parameter, Tunable


@dataclass(frozen=True)
class Rated(Player):
    elo: float

    def start(self, game, seed):
        raise AssertionError("its games are simulated")


class Kite(Tunable):
    """At its best with a span of 3, a tail of 40 and 7 ribbons."""

    def __init__(self, span=7.0, tail=2.0, ribbons=15):
        super().__init__(
            [
                Parameter("span", span, 0, 10),
                Parameter("tail", tail, 1, 500, log=True),
                Parameter("ribbons", ribbons, 0, 20, integer=True),
            ]
        )
        self.origin = self.at(np.zeros(3))

    def at(self, point):
        return tuple(self.numbers(point).values())

    def player(self, values):
        span, tail, ribbons = values
        assert (0 <= span <= 10, 1 <= tail <= 500, ribbons in range(21)) == (True, True, True)
        lost = 6 * (span - 3) ** 2 + 10 * np.log(tail / 40) ** 2 + (ribbons - 7) ** 2
        return Rated("kite", Limit(), -lost)


def simulate(optimizer, seed=0):
    """Answer everything that it asks. Returns the games played."""
    random, games = np.random.default_rng(seed), 0
    while requests := optimizer.ask():
        outcomes = []
        for request in requests:
            a, b = (
                side if isinstance(side, Player) else optimizer.tunable.player(side)
                for side in (request.candidate, request.opponent)
            )
            wins = random.random(request.games) < 1 / (1 + 10 ** ((b.elo - a.elo) / 400))
            outcomes.append(Outcome((2 * wins).astype(np.int8)))
            games += request.games
        optimizer.tell(outcomes)
    return games
