"""The ask/tell interface between optimizers and the study loop."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ck_engine import Weights
from ck_engine.evaluation import Floats
from ck_engine.players import Player
from tuning.arena.openings import TUNING, Moves
from tuning.optimizers import EARLIER, SELF
from tuning.optimizers.space import Space


class Request(NamedTuple):
    """Games to play, on that many `openings` of one set, counted from `first`.

    Opening n belongs to the study's game n modulo the number of games.
    """

    weights: Weights
    opponent: Weights | Player
    first: int
    openings: int
    part: str = TUNING
    paired: bool = True

    @property
    def games(self) -> int:
        return self.openings * (1 + self.paired)


class Outcome(NamedTuple):
    """Half points in each game, in the order of the openings. Unpaired games keep their moves."""

    points: NDArray[np.int8]
    moves: Moves | None = None

    @property
    def score(self) -> float:
        return float(self.points.mean()) / 2


Result = TypeVar("Result")
Steps = Generator[list[Request], list[Outcome], Result]


@dataclass(frozen=True)
class Settings:
    budget: int
    seed: int
    opponents: tuple[str | Player, ...] = ()  # SELF, EARLIER, START or a fixed player
    step: float | None = None
    population: int | None = None
    regularization: float | None = None
    per_weight: bool = False
    sampler: Any = field(default=None, compare=False)
    earlier_games: int = 0  # that the origin was tuned on


class Optimizer(ABC):
    """Asks for games until its budget is spent. `best` is what it has found so far.

    What it asks must follow from its settings and what it was told, and nothing else: a study
    resumes by telling a new optimizer the recorded outcomes. Subclasses write `steps` as a
    generator that yields requests and receives outcomes.
    """

    name: str

    def __init__(self, space: Space, settings: Settings) -> None:
        self.space, self.settings = space, settings
        self.best = space.origin
        self.stage = self.name
        self.notes: dict[str, Any] = {}  # about the latest step, for the record
        self.random = np.random.default_rng([settings.seed, *self.name.encode()])
        self._next_opening = int(self.random.integers(1 << 20))
        self._earlier: list[Weights] = []
        self._steps = self.steps()
        self._requests: list[Request] | None = None

    @abstractmethod
    def steps(self) -> Steps[None]: ...

    @property
    def result(self) -> Weights:
        """`best`, averaged by games with the origin if that was tuned too.

        So a few more games cannot undo what many have learned.
        """
        earlier, origin = self.settings.earlier_games, self.space.origin
        if not earlier:
            return self.best
        share = self.settings.budget / (self.settings.budget + earlier)
        return origin.with_array(origin.array + share * (self.best.array - origin.array))

    def ask(self) -> list[Request]:
        """The games of the next step; none when the budget is spent."""
        if self._requests is None:
            self._requests = next(self._steps, [])
        return self._requests

    def tell(self, outcomes: list[Outcome]) -> None:
        self.notes = {}
        try:
            self._requests = self._steps.send(outcomes)
        except StopIteration:
            self._requests = []

    def fresh_openings(self, count: int) -> int:
        """The first of `count` openings that come next in the book."""
        self._next_opening += count
        return self._next_opening - count

    def opponent(self, turn: int, mean: Weights, default: str) -> Weights | Player:
        """The pool's opponents take turns, so that all candidates of a step meet the same one."""
        pool = self.settings.opponents or (default,)
        chosen = pool[turn % len(pool)]
        if chosen == EARLIER:
            self._earlier.append(mean)
            return self._earlier[self.random.integers(max(len(self._earlier) - 1, 1))]
        if isinstance(chosen, str):
            return mean if chosen == SELF else self.space.start
        return chosen


def shares(total: int, parts: int) -> list[int]:
    """`total` as a sum of that many parts, as equal as can be."""
    return [(total + part) // parts for part in range(parts)]


def late_average(path: list[Floats]) -> Floats:
    """The mean of the last third of a noisy path, which is closer to the optimum than its end."""
    return np.mean(path[2 * len(path) // 3 :], axis=0)
