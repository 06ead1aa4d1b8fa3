"""A study with everything that it names opened and checked. All that follows reads only this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ck_engine import Game, Limit
from ck_engine.players import Player
from tuning.data.sample import Sample
from tuning.optimizers.objective import Objective
from tuning.optimizers.tunable import Tunable
from tuning.run_journal import Values

MIN_GAMES = 100  # of a budget

Stage = dict[str, Any]  # an `optimizer`, its `games`, perhaps a `depth`, and its own settings


@dataclass(frozen=True)
class Plan:
    tunable: Tunable[Any]
    start: Values  # as given; `tunable.origin` is the start within the families and bounds
    optimizer_name: str
    optimizer: Callable[[Objective], object]
    own_optimizer: str | None  # the identity of its code, if it is a user's function
    games: tuple[Game, ...]
    limit: Limit
    budget: int
    stages: tuple[Stage, ...]  # if any, they take the place of the optimizer and its budget
    minutes: float | None  # if given, the stages are chosen to fill them
    started: float  # the `time.monotonic()` from which the minutes count
    seed: int
    opponents: tuple[str | Player, ...]  # SELF, EARLIER or a fixed player
    openings: int | str | None
    data: Callable[[], Sample] | None
    confirmation_pairs: int
    # The players that the study names: "engine", and opponents by their place in its list.
    players: dict[str, Player]
    identity: dict[str, Any]  # what must stay the same for a run to resume
    settings: dict[str, Any]  # for the journal
    study_file: dict[str, Any]  # for the run's folder

    @property
    def fixed_opponents(self) -> list[Player]:
        return [player for key, player in self.players.items() if key != "engine"]


def describe_stages(stages: Sequence[Stage]) -> str:
    texts = [
        f"{stage['games']:,} games of {stage['optimizer']}"
        + (f" at depth {stage['depth']}" if "depth" in stage else "")
        + (f" with a look-ahead of {stage['lookahead']}" if "lookahead" in stage else "")
        for stage in stages
    ]
    return ", then ".join(texts)
