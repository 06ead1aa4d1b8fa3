"""A player's games against itself, as records."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ck_engine import Game
from ck_engine.game import decode_move, unpadded
from ck_engine.players import Player
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch, Forfeit
from tuning.arena.openings import TUNING, Moves, book
from tuning.data.record import DRAW, FIRST_WINS, SECOND_WINS, Record
from tuning.data.replay import check


def own_games(
    player: Player, game: Game, count: int, seed: int, progress: bool = True
) -> tuple[list[Record], tuple[Forfeit, ...]]:
    """Up to `count` games, and their forfeits.

    They start from tuning openings, since what is learned from them shapes later weights.
    """
    openings = book(game, TUNING, count, seed, progress=progress)
    batch = Batch(game, player, player, openings, seed, paired=False)
    title = f"Playing {player.name} against itself"
    with Arena(progress=progress) as arena, arena.progress(title, len(batch)):
        (played,) = arena.play([batch])
    records = records_of(game, played.moves, played.points, openings.moves.shape[1])
    for forfeit in played.forfeits:
        records[forfeit.game].is_forfeit = True
    return records, played.forfeits


def records_of(
    game: Game, moves: Moves, points: NDArray[np.int8], opening: ArrayLike
) -> list[Record]:
    """Games in which the first player took `points` (0, 1 or 2), after `opening` given moves."""
    words = [str(decode_move(game, code)) for code in range(2 * game.area)]
    results = SECOND_WINS, DRAW, FIRST_WINS
    texts = (" ".join(words[code] for code in row) for row in unpadded(moves))
    lengths = np.broadcast_to(opening, len(points)).tolist()
    records = [
        Record(game, moves=text, result=results[taken], opening=length)
        for text, taken, length in zip(texts, points.tolist(), lengths, strict=True)
    ]
    check(records)
    return records
