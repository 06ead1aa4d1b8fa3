"""Random moves that vary a casual game without handing anyone a win."""

import random

from ck_engine import InputError, Limit, Position, Searcher, weights_for

_ATTEMPTS = 50


def safe_opening(start: Position, length: int, generator: random.Random) -> Position:
    """`length` random moves, after each of which the search sees no win for anyone."""
    if not length:
        return start
    game = start.game
    searcher = Searcher(game, weights_for("minimax", game))
    limit = Limit(depth=game.area, nodes=100_000)

    def is_safe(position: Position) -> bool:
        if position.is_over:
            return False
        if position.players > 2:  # beyond the search, so allow no line that is one piece short
            return not any(position.hot_squares(seat) for seat in range(position.players))
        return searcher.search(position, limit).score.outcome is None

    for _ in range(_ATTEMPTS if length < game.area - start.count else 0):
        position: Position | None = start
        while position is not None and position.count < start.count + length:
            moves = position.legal_moves()
            generator.shuffle(moves)
            position = next(filter(is_safe, map(position.play, moves)), None)
        if position is not None:
            return position
    raise InputError(
        f"found no opening of {length} moves in {game} that gives neither player an easy win; try "
        "fewer moves"
    )
