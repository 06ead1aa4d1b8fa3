"""What an optimizer works with: games between points, on a budget."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine import Game, InputError
from ck_engine.errors import quoted
from ck_engine.evaluation import Floats
from ck_engine.game import NO_MOVE
from ck_engine.players import Player
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch, Played
from tuning.arena.openings import MAX_OPENINGS, SELECTION, TUNING, Book, Moves, book
from tuning.arena.pools import Job
from tuning.data.sample import Sample
from tuning.optimizers.schedules import equal_parts
from tuning.optimizers.tunable import Choice, Parameter, Tunable
from tuning.run_journal import Snapshot

# Opponents that are not fixed players: the optimizer's current mean, and one of its past means.
SELF, EARLIER = "self", "earlier"
# At least this many, so that even a small study leaves the shortest openings unseen.
_FEWEST_OPENINGS = 1000


class BudgetSpent(Exception):
    """An `Objective` was asked for more games than it has left.

    >>> raise BudgetSpent("20 games were asked for, and 4 are left")
    Traceback (most recent call last):
    tuning.optimizers.objective.BudgetSpent: 20 games were asked for, and 4 are left
    """


class Question(NamedTuple):
    """Games to play, on that many `openings` of one set, counted from `first`.

    Opening n belongs to the study's game n modulo the number of games.
    """

    player: Any  # values of the tunable
    opponent: Any  # other values, or a fixed player
    first: int
    openings: int
    part: str = TUNING
    paired: bool = True

    @property
    def games(self) -> int:
        return self.openings * (2 if self.paired else 1)


class Outcome(NamedTuple):
    """Half points in each game, in the order of the openings. Unpaired games keep their moves."""

    points: NDArray[np.int8]
    moves: Moves | None = None

    @property
    def margin(self) -> int:
        """Wins minus losses."""
        return int(self.points.sum()) - len(self.points)


class Objective:
    """Plays a tunable's values against each other, or against fixed opponents."""

    def __init__(
        self,
        tunable: Tunable[Any],
        arena: Arena,
        games: Sequence[Game],
        budget: int,
        seed: int = 0,
        opponents: Sequence[str | Player] = (),
        openings: int | str | None = None,
        data: Callable[[], Sample] | None = None,
    ) -> None:
        self.tunable, self.arena, self.games, self.seed = tunable, arena, tuple(games), seed
        self.opponents, self.openings, self.data = tuple(opponents), openings, data
        self.best = tunable.origin
        self.snapshot: Snapshot | None = None  # that `keep` was given before the study stopped
        self.notes: dict[str, Any] = {}  # for the journal, which stores them with the latest games
        self.budget, self.played, self._end = budget, 0, budget
        self._books: dict[str, list[Book]] = {}
        self._earlier: list[Any] = []
        self._turn = 0  # among the opponents
        self.has_recommended = False
        self.highest: tuple[float, Floats] | None = None  # the best score so far, and its point
        self.idle_since = math.inf  # the time at which the last games ended
        self.failure: Exception | None = None  # of the last games, whoever catches it
        self._begin("")

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self._natural]

    @property
    def start(self) -> Floats:
        return np.array([parameter.number(parameter.start) for parameter in self._natural], float)

    @property
    def scales(self) -> Floats:
        """For each coordinate, a step that is worth trying."""
        return self._table[:, 2].copy()

    @property
    def bounds(self) -> Floats:
        """A row for each coordinate, with its two limits. Points outside are clipped."""
        return self._table[:, :2].copy()

    def __call__(self, x: Any, games: int = 20) -> Any:
        """The share of the points that x takes against the study's opponents, or else its start.

        `x` may also be an array of points, which gives an array, or an Optuna trial.
        """
        if hasattr(x, "suggest_float"):
            return self._of_trial(x, games)
        points, pairs = self._points(x), _pairs(games)
        self._afford(len(points) * 2 * pairs)
        pool = [self._opponent(name) for name in self.opponents] or [self.tunable.origin]
        counts = np.bincount((self._turn + np.arange(pairs)) % len(pool)).tolist()
        self._turn += pairs
        shared = [
            (opponent, self.fresh_openings(count), count)
            for opponent, count in zip(pool, counts, strict=False)
            if count
        ]
        values = map(self.tunable.from_natural, points)
        scores = self._scores([Question(one, *rest) for one in values for rest in shared], pairs)
        if not self.highest or scores.max() >= self.highest[0]:
            self.highest = scores.max(), points[scores.argmax()]
        return scores if not isinstance(x, Mapping) and np.ndim(x) == 2 else float(scores[0])

    def compare(self, x: ArrayLike, y: ArrayLike, games: int = 20) -> Any:
        """The share of the points that x takes against y. Either may be an array of points."""
        ones, others, pairs = self._points(x), self._points(y), _pairs(games)
        if len(ones) != len(others) and 1 not in (len(ones), len(others)):
            raise InputError(f"cannot compare {len(ones)} points with {len(others)}")
        self._afford(max(len(ones), len(others)) * 2 * pairs)
        first, read = self.fresh_openings(pairs), self.tunable.from_natural
        couples = zip(*np.broadcast_arrays(ones, others), strict=True)
        scores = self._scores([Question(read(a), read(b), first, pairs) for a, b in couples], pairs)
        return scores if 2 in (np.ndim(x), np.ndim(y)) else float(scores[0])

    @property
    def remaining(self) -> int:
        """The games that are left, in whole pairs."""
        return (self._end - self.played) // 2 * 2

    def recommend(self, x: Any) -> None:
        """Note the best guess so far: for the learning curve, and in case the budget runs out."""
        self.recommend_values(self.values(x))

    def values(self, x: Any) -> Any:
        """The `Weights`, or the parameters by name, that a point stands for."""
        if not isinstance(x, Mapping) and np.shape(self._points(x)) != (1, np.size(x)):
            raise InputError(f"expected one point, not an array of shape {np.shape(x)}")
        return self.tunable.from_natural(self._points(x)[0])

    def recommend_values(self, values: Any) -> None:
        """The same for weights or parameters that the tunable has made."""
        self.best, self.has_recommended = values, True

    @contextmanager
    def stage(self, name: str, games: int | None = None) -> Iterator[None]:
        """A part of the work, with its own random numbers and at most that many games."""
        end = self._end
        self._end = end if games is None else self.played + games
        self._begin(name)
        try:
            yield
        finally:
            self._end = end

    def fresh_openings(self, count: int) -> int:
        """The first of `count` openings that come next in the book."""
        self._next_opening += count
        return self._next_opening - count

    def judge(self, turn: int, mean: Any) -> Any:
        """The opponent through which a step's candidates are compared; None for each other.

        The study's opponents take turns.
        """
        pool = self.opponents or (SELF,)
        chosen: Any = pool[turn % len(pool)]
        if chosen == EARLIER:
            self._earlier.append(mean)
            chosen = self._one_of_earlier()
        return None if chosen is mean or isinstance(chosen, str) else chosen

    def net_wins(
        self, ones: Sequence[Any], others: Sequence[Any], pairs: int, judge: Any = None
    ) -> NDArray[np.int64]:
        """For each of `ones`, its net wins beyond those of its rival among `others`.

        The two play each other on openings of their own. Given a judge, each plays half the pairs
        against the judge instead.
        """
        questions = []
        for one, other in zip(ones, others, strict=True):
            first = self.fresh_openings(pairs)
            if judge is None:
                questions.append(Question(one, other, first, pairs))
            else:
                questions += [Question(side, judge, first, pairs // 2) for side in (one, other)]
        margins = np.array([outcome.margin for outcome in self.play(questions)])
        return margins if judge is None else margins[0::2] - margins[1::2]

    def check(self, values: Any, before: Any, pairs: int, first: int = 0) -> int:
        """The net wins by which `values` do better than `before`, on selection openings.

        Both play each fixed opponent on the same openings. For the others they play each other.
        """
        pool = self.opponents or (SELF,)
        fixed = [opponent for opponent in pool if isinstance(opponent, Player)]
        each = pairs * len(fixed) // (2 * len(pool))
        questions, signs = [], []
        for opponent, count in zip(fixed, equal_parts(each, len(fixed)), strict=True):
            if count:
                questions.append(Question(values, opponent, first, count, SELECTION))
                questions.append(Question(before, opponent, first, count, SELECTION))
                signs += [1, -1]
                first += count
        if pairs > 2 * each:
            questions.append(Question(values, before, first, pairs - 2 * each, SELECTION))
            signs.append(1)
        return int(np.dot(signs, [outcome.margin for outcome in self.play(questions)]))

    def play(self, questions: Sequence[Question]) -> list[Outcome]:
        """The outcome of each question. They are played in parallel."""
        games = self._afford(sum(question.games for question in questions))
        self.idle_since = math.inf
        try:
            outcomes = self._answer(questions)
        except Exception as error:
            self.failure = error
            raise
        finally:
            self.idle_since = time.monotonic()
        self.played += games
        return outcomes

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        """The results of jobs that play games in their own way. To resume, use `keep`."""
        games = self._afford(sum(job.games for job in jobs))
        results = self.arena.run(jobs)
        self.played += games
        return results

    def keep(self, snapshot: Callable[[], Snapshot]) -> None:
        """Offer the arrays from which the optimizer could go on, since jobs are not recorded."""

    def book(self, part: str) -> list[Book]:
        """For each of the study's games, the openings of one set."""
        if part not in self._books:
            wanted = self.budget // (2 if part == TUNING else 50) // len(self.games)
            count = min(max(wanted, _FEWEST_OPENINGS), MAX_OPENINGS)
            self._books[part] = self.arena.bar.wait_for(
                lambda: [
                    book(game, part, count, self.seed, self.openings, progress=False)
                    for game in self.games
                ]
            )
        return self._books[part]

    def batches(self, question: Question) -> list[Batch]:
        """A batch for each of the study's games, which take the question's openings in turns."""
        a, b = (
            side if isinstance(side, Player) else self.tunable.player(side) for side in question[:2]
        )
        turns, end, batches = len(self.games), question.first + question.openings, []
        for first in range(question.first, min(question.first + turns, end)):
            openings = self.book(question.part)[first % turns]
            openings = openings[np.arange(first, end, turns) // turns % len(openings)]
            game = self.games[first % turns]
            batches.append(Batch(game, a, b, openings, self.seed, question.paired, first))
        return batches

    @cached_property
    def _natural(self) -> Sequence[Parameter | Choice]:
        return self.tunable.natural

    @cached_property
    def _table(self) -> Floats:
        return np.array([(one.min, one.max, one.usual_step) for one in self._natural], float)

    def _points(self, x: Any) -> Floats:
        """[point, coordinate], within the bounds. One point may be a mapping from the names."""
        size = len(self._natural)
        try:
            if isinstance(x, Mapping):
                x = [parameter.number(x[parameter.name]) for parameter in self._natural]
            points = np.array(x, float, ndmin=2)
        except (TypeError, ValueError, KeyError):
            raise InputError(f"expected a point of {size} numbers, not {quoted(x)}") from None
        if points.ndim != 2 or points.shape[1] != size or not len(points):
            raise InputError(f"expected a point of {size} numbers, not the shape {np.shape(x)}")
        if np.isnan(points).any():
            name = self.names[np.isnan(points).any(axis=0).argmax()]
            raise InputError(f"expected a point of numbers, but its {name} is NaN")
        return np.clip(points, self._table[:, 0], self._table[:, 1])

    def _scores(self, questions: list[Question], pairs: int) -> Floats:
        points = np.concatenate([outcome.points for outcome in self.play(questions)])
        return points.reshape(-1, 2 * pairs).mean(axis=1) / 2

    def _opponent(self, name: str | Player) -> Any:
        """The latest recommendation is the mean, and those of earlier calls are its past."""
        if name == EARLIER:
            if not self._earlier or self._earlier[-1] is not self.best:
                self._earlier.append(self.best)
            return self._one_of_earlier()
        return self.best if name == SELF else name

    def _one_of_earlier(self) -> Any:
        """Not the latest, unless it is the only one."""
        return self._earlier[self.random.integers(max(len(self._earlier) - 1, 1))]

    def _of_trial(self, trial: Any, games: int) -> float:
        """An Optuna study stops with the budget. One that minimizes gets the share lost."""
        values = {parameter.name: _suggested(trial, parameter) for parameter in self._natural}
        score = self(values, games)
        if self.remaining < games:
            with suppress(RuntimeError):  # outside `study.optimize` there is nothing to stop
                trial.study.stop()
        return 1 - score if trial.study.direction.name == "MINIMIZE" else score

    def _begin(self, name: str) -> None:
        self.stage_name, self._earlier = name, []
        self.random = np.random.default_rng([self.seed, *name.encode()])
        self._next_opening = int(self.random.integers(1 << 20))

    def _afford(self, games: int) -> int:
        if self.failure:
            raise self.failure
        if games > self._end - self.played:
            raise BudgetSpent(f"{games:,} games were asked for, and {self.remaining:,} are left")
        return games

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        return self._play(questions)[0]

    def _play(self, questions: Sequence[Question]) -> tuple[list[Outcome], list[Played]]:
        groups = [self.batches(question) for question in questions]
        # Game by game, since a thread keeps the tables of only a few.
        queue = sorted((batch for group in groups for batch in group), key=lambda b: str(b.game))
        played = self.arena.play(queue)
        results = dict(zip(map(id, queue), played, strict=True))
        outcomes = [
            self._outcome(question, [results[id(batch)] for batch in group])
            for question, group in zip(questions, groups, strict=True)
        ]
        return outcomes, played

    def _outcome(self, question: Question, parts: list[Played]) -> Outcome:
        """The games of a question's batches, put back in the order of its openings."""
        turns = len(self.games)
        points = np.zeros((question.openings, 1 + question.paired), np.int8)
        for offset, part in enumerate(parts):
            points[offset::turns] = part.points.reshape(-1, points.shape[1])
        if question.paired:
            return Outcome(points.ravel())
        width = max(game.area for game in self.games)
        moves = np.full((question.openings, width), NO_MOVE, np.uint16)
        for offset, part in enumerate(parts):
            moves[offset::turns, : part.moves.shape[1]] = part.moves
        return Outcome(points.ravel(), moves)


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
