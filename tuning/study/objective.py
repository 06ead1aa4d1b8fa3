"""What a user's optimizer works with: games between points, on a budget."""

import math
import os
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine import InputError
from ck_engine.errors import quoted
from ck_engine.evaluation import Floats
from tuning.arena.arena import Arena
from tuning.optimizers.budget import Budget, BudgetSpent, Question
from tuning.optimizers.directions import Directions, coordinates_of
from tuning.optimizers.tunable import Choice, Coordinates, Parameter
from tuning.players.timeout import Timeout
from tuning.study.prepare import prepare
from tuning.study.settings import Study


class Objective:
    """A study's games as a function of a point, which has one number for each parameter.

    A study gives one to a user's optimizer. To call one in a loop of your own, make it from the
    study; nothing is then saved. docs/tuning-optimizers.md explains the members. Any thread may
    call it, and no call ever plays a held-out opening.

    >>> with Objective(Study(games=100, families=["paths"], depth=1)) as objective:
    ...     score = objective.compare(objective.start, objective.start, games=10)
    >>> score, objective.remaining
    (0.5, 90)
    """

    def __init__(
        self,
        study: Study | str | Path | Budget | None = None,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        if isinstance(study, Budget):
            budget = study
        else:
            plan, arena = prepare(Study.of(study)), Arena(workers, scheduler, progress=False)
            budget = Budget(plan.tunable, arena, plan.conditions, plan.budget, plan.seed, "")
            self._close = weakref.finalize(self, arena.close)
        self.tunable, self.seed, self.random = budget.tunable, budget.seed, budget.random
        self._budget, self._parameters = budget, budget.tunable.parameters
        rows = [(p.min, p.max, p.usual_step, p.number(p.start)) for p in self._parameters]
        self._table = np.array(rows, float, order="F")
        self._lock, self._process = threading.RLock(), os.getpid()
        self._thread = threading.current_thread()
        self._recommended: Any = None
        self._highest = -math.inf  # of the scores so far
        self._turn = 0  # among the opponents
        self._idle = Timeout()  # which runs between the calls
        self._failure: BaseException | None = None  # which ends all calls, whoever catches it

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self._parameters]

    @property
    def start(self) -> Floats:
        return self._table[:, 3].copy()

    @property
    def scales(self) -> Floats:
        """For each coordinate, a step that is worth trying."""
        return self._table[:, 2].copy()

    @property
    def bounds(self) -> Floats:
        """A row for each coordinate, with its two limits. Points outside are clipped."""
        return self._table[:, :2].copy()

    def directions(self, games: int | None = None) -> Floats:
        """Rows that, times standard normal numbers, add up to a step that is worth trying.

        For weights, the first rows move the score most, and more rows count as `games` grows. By
        default that is the games played so far. An engine's parameters get their `scales`.
        """
        if not isinstance(search := self._search, Directions):
            return np.diag(self.scales)
        widths = search.widths(self._budget.played if games is None else games)
        return 2 * search.step * widths[:, None] * search.basis * self.scales

    @cached_property
    def _search(self) -> Coordinates:
        return coordinates_of(self.tunable, self._budget.size)

    @property
    def remaining(self) -> int:
        """The games that are left, in whole pairs."""
        return self._budget.remaining

    def __call__(self, x: Any, games: int = 20) -> Any:
        """The share of the points that x takes against the study's opponents, or else its start.

        `x` may also be an array of points, which gives an array, or an Optuna trial.
        """
        if hasattr(x, "suggest_float"):
            return self._of_trial(x, games)
        values, pairs = list(map(self.tunable.with_numbers, self._points(x))), _pairs(games)
        with self._playing(2 * pairs * len(values)) as budget:
            mean = self.tunable.origin if self._recommended is None else self._recommended
            named = budget.conditions.opponents
            pool = [budget.opponent(name, mean) for name in named] or [self.tunable.origin]
            counts = np.bincount((self._turn + np.arange(pairs)) % len(pool)).tolist()
            self._turn += pairs
            shared = [
                (opponent, budget.fresh_openings(count), count)
                for opponent, count in zip(pool, counts, strict=False)
                if count
            ]
            scores = self._scores(
                [Question(one, *rest) for one in values for rest in shared], pairs
            )
            if self._recommended is None and scores.max() >= self._highest:
                self._highest = scores.max()
                budget.recommend(values[scores.argmax()])
        return scores if not isinstance(x, Mapping) and np.ndim(x) == 2 else float(scores[0])

    def compare(self, x: ArrayLike, y: ArrayLike, games: int = 20) -> Any:
        """The share of the points that x takes against y. Either may be an array of points."""
        ones, others, pairs = self._points(x), self._points(y), _pairs(games)
        if len(ones) != len(others) and 1 not in (len(ones), len(others)):
            raise InputError(f"cannot compare {len(ones)} points with {len(others)}")
        with self._playing(2 * pairs * max(len(ones), len(others))) as budget:
            first, read = budget.fresh_openings(pairs), self.tunable.with_numbers
            couples = zip(*np.broadcast_arrays(ones, others), strict=True)
            questions = [Question(read(a), read(b), first, pairs) for a, b in couples]
            scores = self._scores(questions, pairs)
        return scores if 2 in (np.ndim(x), np.ndim(y)) else float(scores[0])

    def net_wins(self, ones: Sequence[Any], others: Sequence[Any], pairs: int) -> NDArray[np.int64]:
        """For each of the values in `ones`, its wins minus losses against its rival in `others`."""
        with self._playing(2 * pairs * len(ones)) as budget:
            return budget.net_wins(ones, others, pairs)

    def recommend(self, x: Any) -> None:
        """Note the best guess so far: for the learning curve, and in case the budget runs out."""
        with self._playing(0) as budget:
            self._recommended = self.values(x)
            budget.recommend(self._recommended)

    def values(self, x: Any) -> Any:
        """The `Weights`, or the parameters by name, that a point stands for."""
        if not isinstance(x, Mapping) and np.shape(self._points(x)) != (1, np.size(x)):
            raise InputError(f"expected one point, not an array of shape {np.shape(x)}")
        return self.tunable.with_numbers(self._points(x)[0])

    def close(self) -> None:
        """End the workers. Any later call raises `BudgetSpent`."""
        with self._lock:
            self._failure = self._failure or BudgetSpent("the objective is closed")
            if hasattr(self, "_close"):
                self._close()

    def __enter__(self) -> "Objective":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "an objective cannot be called from another process; pass it an array of points, "
            "which it plays on all cores, or use threads"
        )

    @contextmanager
    def _playing(self, games: int) -> Iterator[Budget]:
        """One call at a time has the budget, and with it the journal."""
        if os.getpid() != self._process:
            self.__reduce__()
        with self._lock:
            if self._failure:
                raise self._failure
            self._budget.afford(games)
            if not games:
                yield self._budget
                return
            self._idle.since = math.inf
            self._budget.is_repeatable &= threading.current_thread() is self._thread
            try:
                yield self._budget
            except BaseException as error:
                self._failure = error
                raise
            finally:
                self._idle.since = time.monotonic()

    def _points(self, x: Any) -> Floats:
        """[point, coordinate], within the bounds. One point may be a mapping from the names."""
        size = len(self._parameters)
        try:
            if isinstance(x, Mapping):
                x = [parameter.number(x[parameter.name]) for parameter in self._parameters]
            points = np.array(x, float, ndmin=2)
        except (TypeError, ValueError, KeyError):
            raise InputError(f"expected a point of {size} numbers, not {quoted(x)}") from None
        if points.ndim != 2 or points.shape[1] != size or not len(points):
            raise InputError(f"expected a point of {size} numbers, not the shape {np.shape(x)}")
        if np.isnan(points).any():
            name = self.names[np.isnan(points).any(axis=0).argmax()]
            raise InputError(f"expected a point of numbers, but its {name} is NaN")
        return points.clip(self._table[:, 0], self._table[:, 1])

    def _scores(self, questions: list[Question], pairs: int) -> Floats:
        points = np.concatenate([outcome.points for outcome in self._budget.play(questions)])
        return points.reshape(-1, 2 * pairs).mean(axis=1) / 2

    def _of_trial(self, trial: Any, games: int) -> float:
        """An Optuna study stops with the budget. One that minimizes gets the share lost."""
        import optuna

        values = {parameter.name: _suggested(trial, parameter) for parameter in self._parameters}
        with self._lock:
            if self._budget.played and self.remaining < games and _stop(trial.study):
                raise optuna.TrialPruned  # another thread's trial had the last games
            score = self(values, games)
            if self.remaining < games:
                _stop(trial.study)
        return 1 - score if trial.study.direction.name == "MINIMIZE" else score


def _stop(study: Any) -> bool:
    try:
        study.stop()
    except RuntimeError:  # outside `study.optimize` there is nothing to stop
        return False
    return True


def _pairs(games: int) -> int:
    if not (isinstance(games, Integral) and games >= 2 and games % 2 == 0):
        raise InputError(f"games are played in pairs, so they must be even, not {quoted(games)}")
    return int(games) // 2


def _suggested(trial: Any, parameter: Parameter | Choice) -> Any:
    name, low, high = parameter.name, parameter.min, parameter.max
    if isinstance(parameter, Choice):
        return trial.suggest_categorical(name, parameter.choices)
    if parameter.integer:
        return trial.suggest_int(name, int(low), int(high), log=parameter.log)
    return trial.suggest_float(name, low, high, log=parameter.log)
