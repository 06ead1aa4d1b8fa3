"""What every player is, and the one that searches."""

import hashlib
import random
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from itertools import takewhile
from typing import ClassVar, NamedTuple

from ck_engine.evaluation.feature_set import base_name, family_of, with_defense_names
from ck_engine.evaluation.search_settings import Settings, usual_settings
from ck_engine.evaluation.tuple_family import tuple_family
from ck_engine.evaluation.weights import Weights, base_names, tuples_of
from ck_engine.game.notation import Move
from ck_engine.game.position import Position
from ck_engine.game.rules import Game
from ck_engine.search.limits import Limit, Switches, is_open_ended
from ck_engine.search.results import Score, SearchResult
from ck_engine.text import checksum


class Reply(NamedTuple):
    move: Move
    nodes: int = 0
    depth: int = 0
    score: Score | None = None
    is_fallback: bool = False  # ck-engine had to move before its search was loaded

    @classmethod
    def of(cls, result: SearchResult) -> "Reply":
        return cls(result.move, result.nodes, result.depth, result.score)


# Asked for a move in a position, within the seconds given if any, or at once when the event is set.
Mover = Callable[[Position, float | None, threading.Event], Reply]


@dataclass(frozen=True)
class Player(ABC):
    """A description of a player. It holds no state, so any number of games can share it."""

    name: str
    limit: Limit
    is_rival: ClassVar[bool] = False  # whether the user brought it
    is_program: ClassVar[bool] = False  # whether it is an outside engine

    @abstractmethod
    def start(self, game: Game, seed: int) -> AbstractContextManager[Mover]:
        """Sit down for one game."""

    @property
    def is_seeded(self) -> bool:
        """Whether another seed gives other games from the same opening."""
        return False

    @property
    def is_compiled(self) -> bool:
        """Whether the compiled loop can play its games."""
        return False

    @property
    def description(self) -> str:
        return str(self)

    @property
    def edition(self) -> str:
        """What tells rivals of one `identity` apart. It holds only within one command."""
        return ""

    @property
    def advice(self) -> str:
        """What to add to the message that it never made a move."""
        return ""

    @cached_property
    def identity(self) -> str:
        """A short hash of all that decides its moves, apart from a rival's code.

        Matches and runs store it, so a later release must give the same player the same hash.
        """
        limit = self.limit.depth, self.limit.nodes, float(self.limit.time or 0)
        return short_hash(type(self).__name__, limit, self._definition())

    def __str__(self) -> str:
        return f"{self.name} ({self.limit})"

    def _definition(self) -> object:
        """What decides its moves besides its limit, as plain data."""
        own_fields = fields(self)[len(fields(Player)) :]
        return [getattr(self, field.name) for field in own_fields]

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

    @property
    def is_compiled(self) -> bool:
        return not self.limit.time

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        from ck_engine.search.searcher import Searcher

        searcher = Searcher(game, self.weights, self.switches)

        def move(position: Position, seconds: float | None, stop: threading.Event) -> Reply:
            limit = self._limit_within(seconds)
            return Reply.of(searcher.search(position, limit, seed=seed, stop=stop))

        yield move

    def __str__(self) -> str:
        settings = [
            f"{key} {('on' if value else 'off') if isinstance(value, bool) else f'{value:.3g}'}"
            for key, value in self._settings().items()
        ]
        changes = [*self._changed_switches(), *settings]
        return f"{self.name} ({', '.join([str(self.limit), *changes])})"

    def _definition(self) -> object:
        definition = weights_identity(self.weights), self._changed_switches()
        usual = usual_settings(self.weights.game)
        if self.weights.game.gravity:  # such players are older than the rest, and unchanged
            usual = dict(takewhile(lambda item: item[0] != "attack4", usual.items()))
        if is_open_ended(self.limit, self.switches):
            return *definition, usual, self._settings()
        # Without gravity, leaves have come to cost fewer nodes, so a limit on those goes further.
        if self.limit.nodes and self.switches.selective and not self.weights.game.gravity:
            return *definition, "cheap fours"
        return definition

    def _settings(self) -> Settings:
        """The search settings that were given and that apply. `quiescence` counts as a switch.

        Even a usual value counts, since the weights may play a board that has other usual ones.
        """
        if not is_open_ended(self.limit, self.switches):
            return {}
        return {key: value for key, value in self.weights.searcher.items() if key != "quiescence"}

    def _changed_switches(self) -> list[str]:
        usual, own = asdict(Switches()), asdict(self.switches)
        own["quiescence"] &= self.weights.searcher.get("quiescence", True)
        return [f"{key} {'on' if on else 'off'}" for key, on in own.items() if on != usual[key]]


@dataclass(frozen=True)
class RandomPlayer(Player):
    """Any legal move, with equal chances."""

    @property
    def is_seeded(self) -> bool:
        return True

    @property
    def is_compiled(self) -> bool:
        return not self.limit.time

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
            return Reply.of(choose(position, self._limit_within(seconds), stop=stop))

        yield move


def short_hash(*facts: object) -> str:
    """The facts must be plain data, whose `repr` is the same in every process."""
    return checksum(repr(facts).encode())


def weights_identity(weights: Weights) -> str:
    """Only features that carry weight count, so adding a family to the engine changes nothing."""
    names = with_defense_names(base_names(weights))
    named = sorted(
        pair for pair in zip(names, weights.array[: len(names)].tolist(), strict=True) if pair[1]
    )
    custom = {table.name for table in weights.custom}
    uses_custom = custom and any(family_of(base_name(name)) in custom for name, _ in named)
    tuples = tuples_of(weights) + 0.0  # turns -0.0 into 0.0
    shapes = sorted(
        (str(weights.game), shape, hashlib.sha256(tuples[span].data).hexdigest())
        for shape, span in tuple_family(weights.game, weights.tuples).spans.items()
        if tuples[span].any()
    )
    return short_hash(named, weights.custom.digest if uses_custom else "", shapes)
