"""Fixed boards on which to try a heuristic. Folders store its scores, so they must never change."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ck_engine import Game, Position
from tuning.data.random_positions import random_positions
from tuning.players.alpha_beta import Board, board_of


class Probe(NamedTuple):
    seat: int  # of the searching player
    board: Board
    position: Position | None = None


def seed_generators(seed: int) -> None:
    """Noise from Python's and NumPy's own generators then hides no difference between scores."""
    random.seed(seed)
    np.random.seed(seed)


@contextmanager
def keeping_generators() -> Iterator[None]:
    states = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


@lru_cache(maxsize=8)
def probes(game: Game, count: int = 200) -> list[Probe]:
    """`count` positions from random games, each for the side to move and then for the other."""
    seated = ((one.turn ^ other, one) for one in random_positions(game, count) for other in (0, 1))
    return [Probe(seat, board_of(one, seat), one) for seat, one in seated]
