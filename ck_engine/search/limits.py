"""How far a search may go, and which of its techniques it uses."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

from ck_engine.errors import InputError

MAX_DEPTH = 400
MAX_NODES = 10**15
MAX_TABLE_MEGABYTES = 4096


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value}")
    return int(value)


@dataclass(frozen=True)
class Limit:
    """A search ends at whichever comes first: a depth in single moves, nodes, or seconds.

    >>> str(Limit(depth=4)), str(Limit(nodes=5000, time=0.5))
    ('depth 4', '5,000 nodes, 0.5 s')
    """

    depth: int | None = None
    nodes: int | None = None
    time: float | None = None

    def __post_init__(self) -> None:
        # NumPy's numbers become Python's, which never overflow and can be written as JSON.
        if self.depth is not None:
            object.__setattr__(self, "depth", whole_number("depth", self.depth, 1, MAX_DEPTH))
        if self.nodes is not None:
            object.__setattr__(self, "nodes", whole_number("nodes", self.nodes, 1, MAX_NODES))
        if isinstance(self.time, Real) and type(self.time) is not int:
            object.__setattr__(self, "time", float(self.time))
        if self.time is not None and not (isinstance(self.time, Real) and 0 < self.time < 1e9):
            raise InputError(f"time must be a positive number of seconds, not {self.time}")

    def __bool__(self) -> bool:
        return (self.depth, self.nodes, self.time) != (None, None, None)

    def __str__(self) -> str:
        parts = [
            self.depth and f"depth {self.depth}",
            self.nodes and f"{self.nodes:,} nodes",
            self.time and f"{self.time:g} s",
        ]
        return ", ".join(str(part) for part in parts if part) or "no limit"


@dataclass(frozen=True)
class Switches:
    """The search's techniques. `vary` makes a seeded choice among equally good moves.

    Pruning, sorting and the table change the work, never the score at a fixed depth. `selective`
    applies to large boards without gravity: fewer moves are tried, and leaves are searched for
    wins by threats. On any board, it lets a search with no depth limit follow the search settings.

    >>> Switches(pruning=False).sorting
    True
    """

    pruning: bool = True
    quiescence: bool = True
    sorting: bool = True
    table: bool = True
    vary: bool = False
    selective: bool = True
    tries_every_square: ClassVar[bool] = False  # even on a large board; only a subclass does


def is_open_ended(limit: Limit, switches: Switches) -> bool:
    """Whether the search settings apply. They trade exact scores for depth."""
    return limit.depth is None and switches.selective and switches.pruning
