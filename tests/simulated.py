"""An arena whose games are drawn from the Elo that a formula gives each player."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ck_engine import Limit
from ck_engine.players import Player
from tuning import Run, Study
from tuning.arena.arena import Arena
from tuning.arena.batch import Played
from tuning.study.loop import run_plan
from tuning.study.prepare import prepare


@dataclass(frozen=True)
class Rated(Player):
    elo: float

    def start(self, game, seed):
        raise AssertionError("its games are simulated")


def kite(values):
    """At its best with a span of 3, a tail of 40 and 7 ribbons."""
    span, tail, ribbons = values["span"], values["tail"], values["ribbons"]
    assert (0 <= span <= 10, 1 <= tail <= 500, ribbons in range(21)) == (True, True, True)
    lost = 6 * (span - 3) ** 2 + 10 * np.log(tail / 40) ** 2 + (ribbons - 7) ** 2
    return Rated("kite", Limit(), -float(lost))


def kite_study(span=7.0, tail=2.0, ribbons=15, **settings):
    parameters = {
        "span": {"start": span, "min": 0, "max": 10},
        "tail": {"start": tail, "min": 1, "max": 500, "log": True},
        "ribbons": {"start": ribbons, "min": 0, "max": 20, "integer": True},
    }
    study = Study(game="6x5k4", engine=kite, parameters=parameters, games=2000)
    return study.replace(**{"confirmation_games": 400} | settings)


class SimulatedArena(Arena):
    """As in a real one, a game's result depends only on its players, opening and seed."""

    def __init__(self, elo_of=lambda player: getattr(player, "elo", 0), stop_after=None):
        super().__init__(1, progress=False)
        self.elo_of, self.stop_after, self.batches = elo_of, stop_after, []

    def games(self, *names):
        """The games played, or those of a first player with one of these names."""
        return sum(len(batch) for batch in self.batches if not names or batch.a.name in names)

    def play(self, batches):
        if self.stop_after is not None and self.games() >= self.stop_after:
            raise KeyboardInterrupt
        self._has_played = True
        self.batches += batches
        return list(map(self._simulate, batches))

    def _simulate(self, batch):
        random = np.random.default_rng(
            [batch.seed, batch.first, len(batch), int(batch.openings.moves.sum())]
        )
        chance = 1 / (1 + 10 ** ((self.elo_of(batch.b) - self.elo_of(batch.a)) / 400))
        points = 2 * (random.random(len(batch)) < chance).astype(np.int8)
        moves = np.repeat(batch.openings.moves, 1 + batch.paired, axis=0)
        places, nothing = batch.first + np.arange(len(batch.openings)), np.zeros((2, 3), int)
        return Played(places, moves, points, nothing, nothing[:, :2], nothing[:, 0], (), 0.0)


def study_run(study, folder="run", arena=None):
    """Like `tune`, but without the report, and in any arena. By default the games are real."""
    folder = folder and Path(folder)
    with arena or Arena(progress=False) as arena:
        return Run.of(run_plan(prepare(study, folder), folder, arena), study.engine)


def simulate(study, folder="run", **options):
    return study_run(study, folder, SimulatedArena(**options))
