"""A study with everything that it names opened and checked. All that follows reads only this."""

from dataclasses import dataclass
from typing import Any

from ck_engine import Game, Limit
from ck_engine.players import Player
from tuning.journal.events import Stage
from tuning.journal.values import Values
from tuning.optimizers.budget import Conditions
from tuning.optimizers.tunable import Tunable
from tuning.players.code import Code

MIN_GAMES = 100  # of a budget


@dataclass(frozen=True)
class Plan:
    tunable: Tunable
    starts: dict[Game, Values]  # what the study's `start` stands for in a match on each board
    conditions: Conditions
    limit: Limit
    seed: int
    method: str  # the optimizer's name, or those of the stages
    optimizer_settings: dict[str, Any]
    function: Code | None  # the optimizer, if it is a user's
    budget: int
    stages: tuple[Stage, ...]  # if any, they take the place of the optimizer and its budget
    minutes: float | None  # if given, the stages are chosen to fill them
    started: float  # the `time.monotonic()` from which the minutes count
    confirmation_games: int
    # The players that the study names: "engine", and opponents by their place in its list.
    players: dict[str, Player]
    identity: dict[str, Any]  # what must stay the same for a run to resume
    settings: dict[str, Any]  # for the journal
    study_file: dict[str, Any]  # for the run's folder

    @property
    def games(self) -> tuple[Game, ...]:
        return self.conditions.games

    @property
    def function_identity(self) -> str | None:
        return self.function.digest if self.function else None

    @property
    def has_own_code(self) -> bool:
        return bool(self.players or self.function)

    @property
    def distinct_starts(self) -> list[Values]:
        """One start for each game, or just one if they are all the same."""
        starts = list(self.starts.values())
        return starts[:1] if all(start is starts[0] for start in starts) else starts
