"""What a built-in optimizer works with: games between values, up to a number of games."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game
from ck_engine.game import NO_MOVE
from ck_engine.players import Player
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch, Played
from tuning.arena.openings import MAX_OPENINGS, TUNING, Book, Moves, book
from tuning.arena.pools import Job
from tuning.data.sample import Sample
from tuning.journal.run import Snapshot
from tuning.optimizers.tunable import Tunable

# Opponents that are not fixed players: the optimizer's current mean, and one of its past means.
SELF, EARLIER = "self", "earlier"
# At least this many, so that even a small study leaves the shortest openings unseen.
_FEWEST_OPENINGS = 1000


class BudgetSpent(Exception):
    """An `Objective` was asked for more games than it has left.

    >>> raise BudgetSpent("20 games were asked for, and 4 are left")
    Traceback (most recent call last):
    tuning.optimizers.budget.BudgetSpent: 20 games were asked for, and 4 are left
    """


@dataclass(frozen=True, eq=False)
class Fixed:
    """An opponent that tuning does not change, as it plays each of the study's games."""

    players: Mapping[Game, Player]


@dataclass(frozen=True)
class Conditions:
    """What all of a study's tuning games have in common."""

    games: tuple[Game, ...]
    opponents: tuple[str | Fixed, ...] = ()  # SELF, EARLIER or a fixed player
    openings: int | str | None = None
    data: Callable[[], Sample] | None = None  # to fit to, in place of self-play


class Question(NamedTuple):
    """Games to play, on that many tuning `openings`, counted from `first`.

    Opening n belongs to the study's game n modulo the number of games.
    """

    player: Any  # values of the tunable
    opponent: Any  # other values, or a fixed player
    first: int
    openings: int
    paired: bool = True

    @property
    def games(self) -> int:
        return self.openings * (2 if self.paired else 1)


class Outcome(NamedTuple):
    """Half points in each game, in the order of the openings. Unpaired games keep their moves."""

    points: NDArray[np.int8]
    moves: Moves | None = None
    opening_lengths: NDArray[np.int64] | None = None

    @property
    def margin(self) -> int:
        """Wins minus losses."""
        return int(self.points.sum()) - len(self.points)


class Budget:
    """Plays a tunable's values against each other, or against fixed opponents.

    Each optimizer's `name` gives it random numbers of its own.
    """

    def __init__(
        self,
        tunable: Tunable,
        arena: Arena,
        conditions: Conditions,
        size: int,
        seed: int,
        name: str,
    ) -> None:
        self.tunable, self.arena, self.conditions = tunable, arena, conditions
        self.games, self.size, self.seed, self.played = conditions.games, size, seed, 0
        self.best = tunable.origin
        self.is_repeatable = True  # unless threads have asked, in an order that luck decides
        self.random = np.random.default_rng([seed, *name.encode()])
        self.snapshot: Snapshot | None = None  # that `keep` was given before the study stopped
        self._next_opening = int(self.random.integers(1 << 20))
        self._books: list[Book] = []
        self._earlier: list[Any] = []

    @property
    def remaining(self) -> int:
        """The games that are left, in whole pairs."""
        return (self.size - self.played) // 2 * 2

    def recommend(self, values: Any, **notes: Any) -> None:
        """Note the best values so far. `notes` are further fields for the journal's step."""
        self.best = values

    def keep(self, snapshot: Callable[[], Snapshot]) -> None:
        """Offer the arrays from which the optimizer could go on, since jobs are not recorded."""

    def fresh_openings(self, count: int) -> int:
        """The first of `count` openings that come next in the book."""
        self._next_opening += count
        return self._next_opening - count

    def opponent(self, named: str | Fixed, mean: Any) -> Any:
        """The values or the fixed player that one of the study's opponents now stands for."""
        if named != EARLIER:
            return mean if named == SELF else named
        if not self._earlier or self._earlier[-1] is not mean:
            self._earlier.append(mean)
        # Not the latest, unless it is the only one.
        return self._earlier[self.random.integers(max(len(self._earlier) - 1, 1))]

    def judge(self, turn: int, mean: Any) -> Any:
        """The opponent through which a step's candidates are compared; None for each other.

        The study's opponents take turns.
        """
        pool = self.conditions.opponents or (SELF,)
        chosen = self.opponent(pool[turn % len(pool)], mean)
        return None if chosen is mean else chosen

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

    def play(self, questions: Sequence[Question]) -> list[Outcome]:
        """The outcome of each question. They are played in parallel."""
        games = self.afford(sum(question.games for question in questions))
        outcomes = self._answer(questions)
        self.played += games
        return outcomes

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        """The results of jobs that play games in their own way. To resume, use `keep`."""
        games = self.afford(sum(job.games for job in jobs))
        results = self.arena.run(jobs)
        self.played += games
        return results

    def afford(self, games: int) -> int:
        if games > self.size - self.played:
            raise BudgetSpent(f"{games:,} games were asked for, and {self.remaining:,} are left")
        return games

    def _answer(self, questions: Sequence[Question]) -> list[Outcome]:
        return self._play(questions)[0]

    def _play(self, questions: Sequence[Question]) -> tuple[list[Outcome], list[Played]]:
        self._books = self._books or self.arena.bar.wait_for(self._make_books)
        groups = [self._batches(question) for question in questions]
        # Game by game, since a thread keeps the tables of only a few.
        queue = sorted((batch for group in groups for batch in group), key=lambda b: str(b.game))
        played = self.arena.play(queue)
        results = dict(zip(map(id, queue), played, strict=True))
        outcomes = [
            self._outcome(question, [(batch, results[id(batch)]) for batch in group])
            for question, group in zip(questions, groups, strict=True)
        ]
        return outcomes, played

    def _make_books(self) -> list[Book]:
        count = min(max(self.size // 2 // len(self.games), _FEWEST_OPENINGS), MAX_OPENINGS)
        source = self.conditions.openings
        return [book(game, TUNING, count, self.seed, source, progress=False) for game in self.games]

    def _batches(self, question: Question) -> list[Batch]:
        """A batch for each of the study's games, which take the question's openings in turns."""
        turns, end, batches = len(self.games), question.first + question.openings, []
        for first in range(question.first, min(question.first + turns, end)):
            game, openings = self.games[first % turns], self._books[first % turns]
            openings = openings[np.arange(first, end, turns) // turns % len(openings)]
            a, b = (
                side.players[game] if isinstance(side, Fixed) else self.tunable.player(side)
                for side in question[:2]
            )
            batches.append(Batch(game, a, b, openings, self.seed, question.paired, first))
        return batches

    def _outcome(self, question: Question, parts: list[tuple[Batch, Played]]) -> Outcome:
        """The games of a question's batches, put back in the order of its openings."""
        turns = len(self.games)
        points = np.zeros((question.openings, 1 + question.paired), np.int8)
        for offset, (_, part) in enumerate(parts):
            points[offset::turns] = part.points.reshape(-1, points.shape[1])
        if question.paired:
            return Outcome(points.ravel())
        width = max(game.area for game in self.games)
        moves = np.full((question.openings, width), NO_MOVE, np.uint16)
        lengths = np.zeros(question.openings, np.int64)
        for offset, (batch, part) in enumerate(parts):
            moves[offset::turns, : part.moves.shape[1]] = part.moves
            lengths[offset::turns] = batch.openings.lengths
        return Outcome(points.ravel(), moves, lengths)
