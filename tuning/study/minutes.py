"""Choosing a study's stages so that they fill some minutes on this machine.

The clock decides only how many games each stage gets. Those counts go into the journal, and a run
that is resumed or repeated follows them without a clock.
"""

import logging
import math
import time
from dataclasses import replace

from ck_engine import InputError, Limit, Weights
from ck_engine.evaluation import default_shapes, tuples_of
from ck_engine.search import compile_for
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.openings import TUNING, book
from tuning.journal.events import Planned, Stage
from tuning.journal.run import RunJournal
from tuning.optimizers.td import batch_games
from tuning.study.confirm import deeper
from tuning.study.folder import write_plan
from tuning.study.plan import MIN_GAMES, Plan

# Shares of the time. Regression refits the hand-written weights. A short look-ahead then teaches
# the tuples quickly, and a deeper one teaches them what matters inside a search.
_REGRESSION_SHARE, _SHALLOW_SHARE, _CONFIRMATION_SHARE = 0.08, 0.3, 0.04
# A look-ahead of 1 is cheaper still, but on large boards it makes the weights worse.
_SHALLOW = {"lookahead": 2, "trace": 0.4, "rate": 0.035}
_DEEP = {"lookahead": 4, "trace": 0.4, "rate": 0.03}
_FEWEST_DEEP_GAMES = 100_000  # with fewer, the time is better spent on shallow ones
_REGRESSION_DEPTH = 2
_FEWEST_GAMES = 100  # of the confirmation
_PROBE_SHARE = 0.003  # for each measurement of speed
# What a game costs in each use, over a plain game of the start.
_REGRESSION_COST, _TD_COST, _TUPLES_COST = 2.0, 2.0, 1.4
_CLOSING_SECONDS = 3.0  # for starting Python, and for writing the weights and the report

_OVERRUN_SECONDS = 5.0  # which are not worth a refusal
_MARGIN = 1.5  # on the time that a study lacks, so that the time which we name will do
_SMALL_AREA = 50
_BLOCK, _LARGER_BLOCKS = (3, 3), ((4, 3), (2, 6))

log = logging.getLogger(__name__)


def shapes_for(start: Weights) -> tuple[str, ...]:
    """A small board with gravity plays so many games that it can learn more than the usual shapes.

    A start that has learned its shapes gains little from more games, unless it gets larger ones.
    """
    game = start.game
    shapes = start.tuples or default_shapes(game)
    if not game.gravity or game.neutral or game.area > _SMALL_AREA:
        return shapes
    blocks = (_BLOCK, *_LARGER_BLOCKS) if tuples_of(start).any() else (_BLOCK,)
    fitting = (f"{x}x{y}" for x, y in blocks if x <= game.width and y <= game.height)
    return tuple(dict.fromkeys([*shapes, *fitting]))


class Timer:
    """Chooses the stages that fill a study's minutes, and corrects their games as they run."""

    def __init__(self, plan: Plan, arena: Arena, journal: RunJournal) -> None:
        self._plan, self._arena, self._journal = plan, arena, journal
        self._deadlines: dict[int, float] = {}  # for the `td` stages that this command planned
        self._began: tuple[int, float, int] | None = None  # a stage's number, time and games

    def filled(self, planned: Planned) -> Planned:
        """The plan with more stages, for the minutes that the run has not had yet."""
        plan, game, origin = self._plan, self._plan.games[0], self._plan.tunable.origin
        assert plan.minutes
        seconds = 60 * (plan.minutes - planned.minutes)
        with self._arena.progress("Measuring this machine") as bar:
            before = time.monotonic()
            bar.wait_for(lambda: compile_for(game))
            started = plan.started + time.monotonic() - before  # compiling happens only once
            limits = Limit(depth=_REGRESSION_DEPTH), plan.limit, deeper(plan.limit)
            cheap, at_limit, deep = (self._cost(limit, _PROBE_SHARE * seconds) for limit in limits)
        # For each game against the start: one against winpaths, half a one against a stranger, as
        # much for each check and for the checkpoints, and a fifth of a deeper one.
        per_game = _TUPLES_COST * (4 * at_limit + deep / 5)
        confirmation_games = planned.confirmation_games
        if not planned.stages:
            affordable = int(_CONFIRMATION_SHARE * seconds / per_game) // 20 * 20
            confirmation_games = min(plan.confirmation_games, max(affordable, _FEWEST_GAMES))
        closing = per_game * confirmation_games + _CLOSING_SECONDS
        is_fresh = not (planned.stages or tuples_of(origin).any())
        stages, deadline = list(planned.stages), time.monotonic()
        if is_fresh:
            games = int(_REGRESSION_SHARE * seconds / (_REGRESSION_COST * cheap)) // 100 * 100
            stages.append(Stage("regression", max(games, MIN_GAMES), depth=_REGRESSION_DEPTH))
            deadline += stages[-1].games * _REGRESSION_COST * cheap
        left, batch = started + seconds - closing - deadline, batch_games(game)
        if (lacking := 2 * batch * _TD_COST * cheap - left) > _OVERRUN_SECONDS:
            least = math.ceil(10 * (plan.minutes + _MARGIN * lacking / 60)) / 10
            raise InputError(f"minutes: this study needs at least {least:g} on this machine")
        shares = [(_SHALLOW, _TD_COST * cheap, 1.0)]
        deep_cost = at_limit + _TD_COST * cheap  # which holds only at that depth
        deep_games = (1 - _SHALLOW_SHARE) * seconds / deep_cost
        if plan.limit.depth == _DEEP["lookahead"] and deep_games >= _FEWEST_DEEP_GAMES:
            shares = [(_SHALLOW, _TD_COST * cheap, _SHALLOW_SHARE)] if is_fresh else []
            shares.append((_DEEP, deep_cost, 1 - _SHALLOW_SHARE * is_fresh))
        for settings, cost, share in shares:
            deadline = self._deadlines[len(stages)] = deadline + share * left
            batches = max(round(share * left / cost / batch), 2)
            stages.append(Stage("td", batches * batch, settings | self._shapes()))
        log.warning("The plan is about %s.", ", then ".join(map(str, stages)))
        return Planned(stages, confirmation_games, minutes=plan.minutes)

    def pace(self, played: int) -> None:
        """Correct the games of the current stage, now that it has played so many."""
        journal, now = self._journal, time.monotonic()
        number = sum(bool(state.check) for state in journal.stages)
        if number not in self._deadlines:
            return
        if not self._began or self._began[0] != number:
            self._began = number, now, played
        _, began, first = self._began
        batch, stages = batch_games(self._plan.games[0]), list(journal.plan.stages)
        if played > first:
            rate = (played - first) / (now - began)
            games = played + batch * max(round((self._deadlines[number] - now) * rate / batch), 0)
            # A count that is nearly right is not worth an entry in the journal.
            if abs(games - stages[number].games) > 0.1 * (stages[number].games - played):
                stages[number] = replace(stages[number], games=games)
                write_plan(self._plan, journal, replace(journal.plan, stages=stages))
                self._arena.bar.total = journal.plan.games

    def _shapes(self) -> dict[str, list[str]]:
        """The run's study file must name the shapes of new tuples, to repeat the run."""
        shapes, start = self._plan.tunable.origin.tuples, self._plan.distinct_starts[0]
        return {} if set(shapes) <= set(start.tuples) else {"tuple_shapes": list(shapes)}  # type: ignore[union-attr]

    def _cost(self, limit: Limit, seconds: float) -> float:
        """The wall time of one game at that limit, with every worker busy."""
        plan, arena, game = self._plan, self._arena, self._plan.games[0]
        player = replace(plan.tunable.player(plan.tunable.origin), limit=limit)
        openings = book(game, TUNING, 1000, plan.seed, plan.conditions.openings, progress=False)
        count, timings = arena.workers, list[tuple[float, int]]()
        # The lowest of several, since a first batch also pays for setting the engines up.
        while len(timings) < 3 or sum(took for took, _ in timings[1:]) < seconds:
            started = time.perf_counter()
            arena.play([Batch(game, player, player, openings.repeated(count), plan.seed, False)])
            timings.append((time.perf_counter() - started, count))
            count *= 2 if timings[-1][0] < seconds / 3 else 1
        return min(took / count for took, count in timings[-3:])
