"""What every player is, and the one that searches."""

import random
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from ck_engine.evaluation.weights import Weights
from ck_engine.game.notation import Move
from ck_engine.game.position import Position
from ck_engine.game.rules import Game
from ck_engine.search.limits import Limit, Switches
from ck_engine.search.results import Score


class Reply(NamedTuple):
    move: Move
    nodes: int = 0
    depth: int = 0
    score: Score | None = None


# Asked for a move in a position, within the seconds given if any, or at once when the event is set.
Mover = Callable[[Position, float | None, threading.Event], Reply]


@dataclass(frozen=True)
class Player(ABC):
    """A description of a player. It holds no state, so any number of games can share it."""

    name: str
    limit: Limit

    @abstractmethod
    def start(self, game: Game, seed: int) -> AbstractContextManager[Mover]:
        """Sit down for one game."""

    @property
    def is_seeded(self) -> bool:
        """Whether another seed gives other games from the same opening."""
        return False

    def __str__(self) -> str:
        return f"{self.name} ({self.limit})"

    def _limit_within(self, seconds: float | None) -> Limit:
        times = [time for time in (seconds, self.limit.time) if time is not None]
        return replace(self.limit, time=min(times, default=None))


@dataclass(frozen=True)
class SearchPlayer(Player):
    """The engine's search with some weights."""

    weights: Weights
    switches: Switches = Switches()

    @property
    def is_seeded(self) -> bool:
        return self.switches.vary

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        from ck_engine.search.searcher import Searcher

        searcher = Searcher(game, self.weights, self.switches)

        def move(position: Position, seconds: float | None, stop: threading.Event) -> Reply:
            result = searcher.search(position, self._limit_within(seconds), seed=seed, stop=stop)
            return Reply(result.move, result.nodes, result.depth, result.score)

        yield move

    def __str__(self) -> str:
        usual = asdict(Switches())
        changed = [
            f"{key} {'on' if on else 'off'}"
            for key, on in asdict(self.switches).items()
            if on != usual[key]
        ]
        return f"{self.name} ({', '.join([str(self.limit), *changed])})"


@dataclass(frozen=True)
class RandomPlayer(Player):
    """Any legal move, with equal chances."""

    @property
    def is_seeded(self) -> bool:
        return True

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        def move(position: Position, seconds: float | None, stop: threading.Event) -> Reply:
            return Reply(random.Random(f"{seed} {position.board}").choice(position.legal_moves()))

        yield move

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class GradSpPlayer(Player):
    """The 2003 2-Connect-2 engine."""

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        from ck_engine.players.grad_sp import choose, load

        load()

        def move(position: Position, seconds: float | None, stop: threading.Event) -> Reply:
            result = choose(position, self._limit_within(seconds), stop=stop)
            return Reply(result.move, result.nodes, result.depth, result.score)

        yield move
