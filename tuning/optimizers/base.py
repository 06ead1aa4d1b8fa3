"""The ask/tell interface between optimizers and the study loop."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ck_engine import InputError
from ck_engine.evaluation import Floats
from ck_engine.players import Player
from tuning.arena.openings import TUNING, Moves
from tuning.arena.pools import Job
from tuning.data.examples import Examples
from tuning.optimizers.settings import Settings
from tuning.optimizers.tunable import Tunable, Values

# Opponents that are not fixed players: the optimizer's current mean, and one of its past means.
SELF, EARLIER = "self", "earlier"


class Request(NamedTuple):
    """Games to play, on that many `openings` of one set, counted from `first`.

    Opening n belongs to the study's game n modulo the number of games. The result is an `Outcome`.
    """

    candidate: Any  # values of the tunable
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
    def score(self) -> float:
        return float(self.points.mean()) / 2

    @property
    def margin(self) -> int:
        """Wins minus losses."""
        return int(self.points.sum()) - len(self.points)


# Games, or any other jobs for the workers. The results of those are not recorded, so an optimizer
# that asks for them must keep a snapshot.
Work = Sequence[Request] | Sequence[Job]
Result = TypeVar("Result")
Steps = Generator[Work, list[Any], Result]
Snapshot = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Task:
    """What a study gives every optimizer."""

    budget: int  # in games
    seed: int
    opponents: tuple[str | Player, ...] = ()  # SELF, EARLIER or a fixed player
    examples: Examples | None = None  # the study's data
    snapshot: Snapshot | None = None  # to go on from
    openings: int | str | None = None  # the study's, for jobs that play games of their own


class Optimizer(ABC, Generic[Values]):
    """Asks for work until its budget is spent. `best` is what it has found so far.

    Subclasses write `steps` as a generator that yields work and receives its results, in order.
    What it asks must follow from its settings and what it was told, and nothing else: a study
    resumes by telling a new optimizer the recorded outcomes, or by giving it the last snapshot.
    """

    name: ClassVar[str]
    settings_class: ClassVar[type[Settings]] = Settings
    needs_features: ClassVar[bool] = False  # so it tunes weights only
    tunes_tuples: ClassVar[bool] = False  # which have no coordinates
    meets_opponents: ClassVar[bool] = True
    mixes_games: ClassVar[bool] = True
    fits_data: ClassVar[bool] = False
    keeps_snapshot: ClassVar[bool] = False

    def __init__(self, tunable: Tunable[Values], task: Task, settings: Any = None) -> None:
        if not (tunable.size or self.tunes_tuples):
            raise InputError(f"everything that {self.name} can move is frozen: nothing to tune")
        self.tunable, self.task = tunable, task
        self.settings: Any = settings or self.settings_class()
        self.best = tunable.origin
        self.stage = self.name
        self.notes: dict[str, Any] = {}  # for the record, which takes them after each step
        self.random = np.random.default_rng([task.seed, *self.name.encode()])
        self._next_opening = int(self.random.integers(1 << 20))
        self._earlier: list[Values] = []
        self._steps = self.steps()
        self._work: Work | None = None

    @abstractmethod
    def steps(self) -> Steps[None]: ...

    def snapshot(self) -> Snapshot:
        """With `keeps_snapshot`: arrays from which `steps` would ask for what it now asks for."""
        raise NotImplementedError

    def ask(self) -> Work:
        """The work of the next step; none when the budget is spent."""
        if self._work is None:
            self._work = next(self._steps, [])
        return self._work

    def tell(self, results: list[Any]) -> None:
        try:
            self._work = self._steps.send(results)
        except StopIteration:
            self._work = []

    def take_notes(self) -> dict[str, Any]:
        notes, self.notes = self.notes, {}
        return notes

    def fresh_openings(self, count: int) -> int:
        """The first of `count` openings that come next in the book."""
        self._next_opening += count
        return self._next_opening - count

    def judge(self, turn: int, mean: Values) -> Values | Player | None:
        """The opponent through which a step's candidates are compared; None for each other.

        The pool's opponents take turns.
        """
        pool = self.task.opponents or (SELF,)
        chosen: Any = pool[turn % len(pool)]
        if chosen == EARLIER:
            self._earlier.append(mean)
            chosen = self._earlier[self.random.integers(max(len(self._earlier) - 1, 1))]
        return None if chosen is mean or isinstance(chosen, str) else chosen

    def compare(
        self,
        ones: Sequence[Values],
        others: Sequence[Values],
        pairs: int,
        judge: Values | Player | None,
    ) -> Steps[NDArray[np.int64]]:
        """For each of `ones`, its net wins beyond those of its rival among `others`.

        They play each other; or, given a judge, each plays half the pairs against that.
        """
        requests = []
        for one, other in zip(ones, others, strict=True):
            first = self.fresh_openings(pairs)
            if judge is None:
                requests.append(Request(one, other, first, pairs))
            else:
                requests += [Request(side, judge, first, pairs // 2) for side in (one, other)]
        margins = np.array([outcome.margin for outcome in (yield requests)])
        return margins if judge is None else margins[0::2] - margins[1::2]


def shares(total: int, parts: int) -> list[int]:
    """`total` as a sum of that many parts, as equal as can be."""
    return [(total + part) // parts for part in range(parts)]


def slowing(games: int) -> float:
    """What a learning rate is divided by after so many games, so that any budget can settle."""
    return float((1 + games / 20_000) ** 0.602)  # Spall's exponent


def late_average(path: list[Floats]) -> Floats:
    """The mean of the last third of a noisy path, which is closer to the optimum than its end."""
    return np.mean(path[2 * len(path) // 3 :], axis=0)
