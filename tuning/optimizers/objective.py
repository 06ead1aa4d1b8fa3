"""What an optimizer works with: games between points, on a budget."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine import Game
from ck_engine.game import NO_MOVE
from ck_engine.players import Player
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch, Played
from tuning.arena.openings import MAX_OPENINGS, SELECTION, TUNING, Book, Moves, book
from tuning.arena.pools import Job
from tuning.data.examples import Examples
from tuning.optimizers.schedules import equal_parts
from tuning.optimizers.tunable import Tunable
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
        data: Callable[[], Examples] | None = None,
    ) -> None:
        self.tunable, self.arena, self.games, self.seed = tunable, arena, tuple(games), seed
        self.opponents, self.openings, self.data = tuple(opponents), openings, data
        self.best = tunable.origin
        self.snapshot: Snapshot | None = None  # that `keep` was given before the study stopped
        self.notes: dict[str, Any] = {}  # for the journal, which stores them with the latest games
        self.budget, self.played, self._end = budget, 0, budget
        self._books: dict[str, list[Book]] = {}
        self._earlier: list[Any] = []
        self._begin("")

    @property
    def remaining(self) -> int:
        """The games that are left, in whole pairs."""
        return (self._end - self.played) // 2 * 2

    def recommend(self, x: ArrayLike | Any) -> None:
        """Note the best guess so far: for the learning curve, and in case the budget runs out."""
        self.best = x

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
            chosen = self._earlier[self.random.integers(max(len(self._earlier) - 1, 1))]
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
        outcomes = self._answer(questions)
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

    def _begin(self, name: str) -> None:
        self.stage_name, self._earlier = name, []
        self.random = np.random.default_rng([self.seed, *name.encode()])
        self._next_opening = int(self.random.integers(1 << 20))

    def _afford(self, games: int) -> int:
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
