"""How optimizers divide a budget into turns, slow down and average."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ck_engine.evaluation import Floats

RATE_EXPONENT = 0.602  # Spall's
PAIRS = 2  # in a match between two candidates
_MOST_STEPS = 150
# Along directions: the first rate, the matches of a step, and how fast the matches get longer.
DIRECTED_RATE, _DIRECTED_MATCHES, _LENGTHENING = 0.02, 12, 0.06


class Round(NamedTuple):
    """One step of an optimizer. `slowing` divides the mean's move, and `narrowing` the shifts."""

    played: int  # the games before it
    matches: int
    pairs: int
    slowing: float
    narrowing: float = 1.0


def equal_parts(total: int, parts: int) -> list[int]:
    """`total` as a sum of that many parts, as equal as can be."""
    return [(total + part) // parts for part in range(parts)]


def even_turns(games: int, matches: int, may_grow: bool) -> Iterator[Round]:
    """Steps of about that many short matches, or if `may_grow` of more in a large budget."""
    total, played = games // (2 * PAIRS), 0
    steps = max(total // max(matches, total // _MOST_STEPS * may_grow, 1), 1)
    for count in equal_parts(total, steps):
        yield Round(played, count, PAIRS, (1 + played / 20_000) ** RATE_EXPONENT)
        played += 2 * PAIRS * count


def lengthening_turns(games: int, matches: int | None, head_start: int) -> Iterator[Round]:
    """Steps along directions, as if `head_start` games had come before.

    As the slope flattens, a longer match wastes no games, and it spares making new candidates.
    Wide shifts blur the peak, which matters more as the mean gets nearer to it.
    """
    played, matches = 0, matches or _DIRECTED_MATCHES
    while (left := (games - played) // 2) >= PAIRS:
        known = head_start + played
        pairs = PAIRS * min(1 + int(_LENGTHENING * known**0.5), max(left // PAIRS // matches, 1))
        count = min(matches, left // pairs)
        narrowing = ((1000 + known) / (1000 + head_start)) ** 0.17
        yield Round(played, count, pairs, (1 + known / 1000) ** 0.5, narrowing)
        played += 2 * pairs * count


class Path:
    """The mean of the last third of a noisy path is closer to the optimum than its end."""

    def __init__(self) -> None:
        self._points: list[Floats] = []
        self._games: list[int] = []

    def late_average(self, point: Floats, turn: Round) -> Floats:
        """Add the point that this turn ended at."""
        self._points.append(point)
        self._games.append(2 * turn.pairs * turn.matches)
        ends = np.cumsum(self._games)
        first = int(np.searchsorted(ends, 2 * ends[-1] / 3, side="right"))
        return np.average(self._points[first:], axis=0, weights=self._games[first:])
