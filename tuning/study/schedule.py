"""Choosing a study's stages so that they fill some minutes on this machine.

The clock decides only how many games each stage gets. Those counts go into the journal, and a run
that is resumed or repeated follows them without a clock.
"""

import logging
import time
from dataclasses import replace
from typing import Any

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import default_shapes, tuples_of
from ck_engine.search import compile_for
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.openings import TUNING, book
from tuning.optimizers.td import batch_games
from tuning.run_journal import RunJournal
from tuning.study.confirm import deeper
from tuning.study.folder import write_study
from tuning.study.plan import MIN_GAMES, Plan, Stage, describe_stages

# Shares of the time. Regression refits the hand-written weights. A short look-ahead then teaches
# the tuples quickly, and a deeper one teaches them what matters inside a search.
_REGRESSION_SHARE, _SHALLOW_SHARE, _CONFIRMATION_SHARE = 0.08, 0.3, 0.04
# A look-ahead of 1 is cheaper still, but on large boards it makes the weights worse.
_SHALLOW = {"lookahead": 2, "trace": 0.4, "rate": 0.035}
_DEEP = {"lookahead": 4, "trace": 0.4, "rate": 0.03}
_FEWEST_DEEP_GAMES = 100_000  # with fewer, the time is better spent on shallow ones
_REGRESSION_DEPTH = 2
_FEWEST_CONFIRMATION_GAMES = 100
_PROBE_SHARE = 0.003  # for each measurement of speed
# What a game costs in each use, over a plain game of the start.
_REGRESSION_COST, _TD_COST, _TUPLES_COST = 2.0, 2.0, 1.4
_CLOSING_SECONDS = 3.0  # for starting Python, and for writing the weights and the report

_SMALL_AREA = 50

log = logging.getLogger(__name__)


def shapes_for(game: Game) -> tuple[str, ...]:
    """A small board with gravity plays so many games that it can learn one more shape."""
    is_small = game.gravity and not game.neutral and game.area <= _SMALL_AREA
    has_room = min(game.width, game.height) >= 3
    return (*default_shapes(game), *(["3x3"] if is_small and has_room else []))


class Schedule:
    """A run's stages. While the clock is running, `pace` corrects the games of each `td` stage."""

    def __init__(self, plan: Plan, arena: Arena, journal: RunJournal) -> None:
        self._plan, self._arena, self._journal = plan, arena, journal
        stored = journal.last("plan")
        self.stages: list[Stage] = [
            dict(stage) for stage in plan.stages or stored.get("stages", ())
        ]
        self._minutes = stored.get("minutes", 0)
        self._confirmation_games = stored.get("confirmation_games", 2 * plan.confirmation_pairs)
        self._deadlines: dict[int, float] = {}  # for stages that this command planned
        self._began: tuple[int, float, int] | None = None  # a stage's number, time and games
        if plan.minutes and plan.minutes > self._minutes:
            with arena.progress("Measuring this machine"):
                self._choose(60 * (plan.minutes - self._minutes))
            self._minutes = plan.minutes
            log.warning("The plan is about %s.", describe_stages(self.stages))

    @property
    def plan(self) -> Plan:
        """The study's plan, with the counts that were chosen."""
        if not self.stages:
            return self._plan
        pairs = self._confirmation_games // 2
        return replace(
            self._plan, stages=tuple(self.stages), budget=self.budget(), confirmation_pairs=pairs
        )

    def budget(self, stages: int | None = None) -> int:
        """The games of all the stages, or of the first few."""
        return sum(stage["games"] for stage in self.stages[:stages])

    def store(self) -> None:
        entry: dict[str, Any] = {"stages": self.stages, "minutes": self._minutes}
        entry["confirmation_games"] = self._confirmation_games
        if self.stages and not entry.items() <= self._journal.last("plan").items():
            self._journal.append("plan", **entry)
            write_study(self._plan, self._journal)

    def pace(self, number: int, played: int) -> int:
        """The games that a `td` stage is to play in all, now that it has played so many."""
        stage, now = self.stages[number], time.monotonic()
        if number not in self._deadlines:
            return stage["games"]
        if not self._began or self._began[0] != number:
            self._began = number, now, played
        _, began, first = self._began
        batch, left = batch_games(self._plan.games[0]), self._deadlines[number] - now
        if played > first:
            batches = max(round(left * (played - first) / (now - began) / batch), 0)
            games = played + batches * batch
            # A count that is nearly right is not worth an entry in the journal.
            if abs(games - stage["games"]) > 0.1 * (stage["games"] - played):
                stage["games"] = games
                self._arena.bar.total = self.budget()
                self.store()
        return stage["games"]

    def _choose(self, seconds: float) -> None:
        plan, game = self._plan, self._plan.games[0]
        self._arena.bar.wait_for(lambda: compile_for(game))
        probe = _PROBE_SHARE * seconds
        at_limit, deep = self._cost(plan.limit, probe), self._cost(deeper(plan.limit), probe)
        # For each game against the start: one against winpaths, half a one against a stranger, as
        # much for the last check, and a fifth of a deeper one.
        per_game = _TUPLES_COST * (3 * at_limit + deep / 5)
        if not self.stages:
            affordable = int(_CONFIRMATION_SHARE * seconds / per_game) // 20 * 20
            affordable = max(affordable, _FEWEST_CONFIRMATION_GAMES)
            self._confirmation_games = min(self._confirmation_games, affordable)
        end = plan.started + seconds - per_game * self._confirmation_games - _CLOSING_SECONDS
        origin: Weights = plan.tunable.origin
        cheap = self._cost(Limit(depth=_REGRESSION_DEPTH), probe)
        is_fresh = not (self.stages or tuples_of(origin).any())
        costs = {_SHALLOW["lookahead"]: _TD_COST * cheap}
        costs[_DEEP["lookahead"]] = at_limit + _TD_COST * cheap  # used only at that depth
        deep_games = (1 - _SHALLOW_SHARE) * seconds / costs[_DEEP["lookahead"]]
        shares = [(_SHALLOW, 1.0)]
        if plan.limit.depth == _DEEP["lookahead"] and deep_games >= _FEWEST_DEEP_GAMES:
            shares = (
                [(_SHALLOW, _SHALLOW_SHARE), (_DEEP, 1 - _SHALLOW_SHARE)]
                if is_fresh
                else [(_DEEP, 1.0)]
            )
        deadline = time.monotonic()
        if is_fresh:
            games = int(_REGRESSION_SHARE * seconds / (_REGRESSION_COST * cheap)) // 100 * 100
            stage = {"optimizer": "regression", "games": max(games, MIN_GAMES)}
            self.stages.append(stage | {"depth": _REGRESSION_DEPTH})
            deadline += _REGRESSION_SHARE * seconds
        left, batch = end - deadline, batch_games(game)
        for settings, share in shares:
            deadline += share * left
            self._deadlines[len(self.stages)] = deadline
            batches = max(round(share * left / costs[settings["lookahead"]] / batch), 2)
            self.stages.append({"optimizer": "td", "games": batches * batch, **settings})

    def _cost(self, limit: Limit, seconds: float) -> float:
        """The wall time of one game at that limit, with every worker busy."""
        plan, arena, game = self._plan, self._arena, self._plan.games[0]
        player = replace(plan.tunable.first_player, limit=limit)
        openings = book(game, TUNING, 1000, plan.seed, plan.openings, progress=False)
        count, timings = arena.workers, list[tuple[float, int]]()
        # The lowest of several, since a first batch also pays for setting the engines up.
        while len(timings) < 3 or sum(took for took, _ in timings[1:]) < seconds:
            started = time.perf_counter()
            arena.play([Batch(game, player, player, openings.repeated(count), plan.seed, False)])
            timings.append((time.perf_counter() - started, count))
            count *= 2 if timings[-1][0] < seconds / 3 else 1
        return min(took / count for took, count in timings[-3:])
