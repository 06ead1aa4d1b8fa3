"""Random positions."""

from ck_engine import Position


def random_position(game, pieces, generator):
    """An unfinished one, after that many random moves."""
    position = Position(game)
    while position.count < pieces:
        position = position.play(generator.choice(position.legal_moves()))
        if position.is_over:
            position = Position(game)
    return position
