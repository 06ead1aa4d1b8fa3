"""Positions from random games, on which to try a player."""

import random

from ck_engine import Game, Position

_SMALLEST_POOL = 1000  # so that even a few positions come from several games


def random_positions(game: Game, count: int) -> list[Position]:
    """Unfinished positions from all stages of the game. Each call gives the same ones."""
    chance, positions = random.Random(0), list[Position]()
    while len(positions) < max(5 * count, _SMALLEST_POOL):
        position = Position(game)
        while not (position := position.play(chance.choice(position.legal_moves()))).is_over:
            positions.append(position)
    return chance.sample(positions, count)
