"""What a run's journal records. docs/formats.md describes the file."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tuning.journal.log import Entry

FORMAT = 4
# The purposes of a run's matches.
CHECKPOINT, CONFIRMATION, ANALYSIS = "checkpoint", "confirmation", "analysis"

Value = bool | int | float | str


class Event:
    """In the file, an event is its fields and the name of its class."""

    __pydantic_config__ = {"allow_inf_nan": False}  # noqa: RUF012


@dataclass
class Stage:
    """An optimizer and its games. A study is a list of stages, each followed by the check."""

    optimizer: str
    games: int
    settings: dict[str, Any] = field(default_factory=dict)
    depth: int | None = None  # in place of the study's limit
    share: float = 1.0  # of the way from an earlier result to the optimizer's own

    @classmethod
    def of(cls, table: dict[str, Any]) -> "Stage":
        """The stage that a table in a study's `stages` describes."""
        settings = dict(table)
        optimizer, games, depth = (settings.pop(key, None) for key in _STAGE_KEYS)
        return cls(optimizer, games, settings, depth)

    def table(self) -> dict[str, Any]:
        own = {key: getattr(self, key) for key in _STAGE_KEYS if getattr(self, key)}
        return own | self.settings

    def __str__(self) -> str:
        text = f"{self.games:,} games of {self.optimizer}"
        if self.depth:
            text += f" at depth {self.depth}"
        if nodes := self.settings.get("lookahead_nodes"):
            text += f" with a look-ahead of {nodes:,} nodes"
        elif "lookahead" in self.settings:
            text += f" with a look-ahead of {self.settings['lookahead']}"
        return text


_STAGE_KEYS = ("optimizer", "games", "depth")


@dataclass
class Begun(Event):
    """The first event. `identity` is what a study must have in common with the run to resume it."""

    study: dict[str, Any]
    identity: dict[str, Any]
    starts: list[dict[str, Any]]  # one for each game, or one for all
    names: list[str]  # of the values that a step stores
    origin: dict[str, Any] | None = None  # where tuning began, if not at the first start
    version: str | None = None
    format: int = FORMAT
    notes: list[str] = field(default_factory=list)


@dataclass
class StartRestored(Event):
    """The start that was named, in place of one that an earlier release had changed."""

    starts: list[dict[str, Any]]


@dataclass
class Trial(Event):
    """What the study's own players did, for telling later whether they have changed."""

    players: dict[str, Any]


@dataclass
class Planned(Event):
    """The whole list of stages from now on, and the budgets or minutes that wrote the list."""

    stages: list[Stage]
    confirmation_games: int
    budgets: list[int] = field(default_factory=list)
    minutes: float = 0

    @property
    def games(self) -> int:
        return sum(stage.games for stage in self.stages)


@dataclass
class Answer:
    """The games of one question: a digit of half points for each."""

    points: str
    moves: list[str] | None = None  # of self-play
    openings: list[int] | None = None  # the length of each of those games' openings
    sides: list[list[Value] | None] | None = None  # the parameters of both players


@dataclass
class Step(Event):
    """Some games, and what the optimizer made of them."""

    stage: str
    games: int = 0  # of the whole run so far
    seconds: float = 0
    playing_seconds: float = 0
    question: str | None = None  # a hash of the games asked for, if a replay would ask the same
    outcomes: list[Answer] = field(default_factory=list)
    weights: list[Value] | None = None  # rounded, in the order of the run's `names`
    defense: tuple[float, float] = (1.0, 1.0)
    searcher: dict[str, Value] = field(default_factory=dict)
    snapshot: str | None = None
    forfeits: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)  # a player and a reason
    ranges: dict[str, tuple[Any, ...]] = field(default_factory=dict)  # of Optuna's trials
    trials: list[dict[str, Any]] = field(default_factory=list)
    fit: dict[str, Any] | None = None


@dataclass
class Restarted(Event):
    """The steps so far do not replay, so a new optimizer goes on from their last values."""


@dataclass
class Tuned(Event):
    """The stage's optimizer has ended. Without exact `weights`, those of its last step stand."""

    weights: dict[str, Value] | None
    optimizer: str | None = None  # the identity of a user's function


@dataclass
class Checked(Event):
    """A candidate that is the same player as the result has no `score`, since it needs no games."""

    kept: bool
    score: float | None = None
    games: int = 0


@dataclass
class Measured(Event):
    purpose: str
    games: int  # of the tuning before the match
    match: dict[str, Any]
    batch: str | None = None  # the identity of its games
    pairs: str = ""  # in a race: a digit for each pair, which is its half points
    # The rest is for a confirmation.
    label: str = ""
    text: str = ""
    is_against_start: bool = False
    compares_with: str | None = None  # the label of the result's match against the same opponent


@dataclass
class Confirmed(Event):
    confirmation_games: int


@dataclass
class Ablation(Event):
    title: str
    games: int
    rows: list[dict[str, Any]]
    attrs: dict[str, Any]


@dataclass
class SubsetsPlayed(Event):
    """One seed's matches for the fair shares."""

    label: str
    pentanomials: list[list[int]]


def entry_of(event: Event) -> Entry:
    """Every line has its format, since a run of an earlier release may go on under this one."""
    fields = _adapter(type(event).__name__).dump_python(event, exclude_defaults=True)
    return {"event": type(event).__name__, "format": FORMAT, **fields}


def event_of(entry: Entry) -> Event:
    return _adapter(entry["event"]).validate_python(entry)


@cache
def _adapter(name: str) -> Any:
    from pydantic import TypeAdapter  # which a match that names no run need not import

    return TypeAdapter({kind.__name__: kind for kind in Event.__subclasses__()}[name])
