"""Playing one game between any two players, and asking a player for its moves outside a game."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import NamedTuple

from ck_engine import Game, InputError, Position
from ck_engine.game import decode_move, encode_move, replay
from ck_engine.players import Mover, Player, Reply
from tuning.players.compiled import as_played
from tuning.players.engines import Engines
from tuning.players.outside import EngineSeat, OutsidePlayer
from tuning.players.referee import TIME, ForfeitError, Refereed, referee

Ask = Callable[[Position], Reply]

_TIMED_SHARE = 0.3  # a move that takes this much of its limit may depend on the machine's speed


class RecordedGame(NamedTuple):
    moves: Sequence[int]  # packed codes, without a forfeiting move
    opening_length: int
    seat: int  # of the player in question
    seed: int


def play_game(
    opening: Position, players: Sequence[Player], seed: int, engines: Engines, stop: threading.Event
) -> Refereed:
    """Play `opening` out, or until `stop` is set. `players` are in the order of their seats."""
    with (
        _seat(players[0], opening.game, seed, engines) as first,
        _seat(players[1], opening.game, seed, engines) as second,
    ):
        return referee(opening, (first, second), stop)


@contextmanager
def asking(player: Player, game: Game, seed: int) -> Iterator[Ask]:
    """A function that gives the player's reply. Outside a game, a forfeit is the user's error."""
    with as_played(player, game).start(game, seed) as mover:
        try:
            yield lambda position: mover(position, None, threading.Event())
        except ForfeitError as error:
            raise InputError(f"{player.name} {error}") from None


def moves_in(
    player: Player, game: Game, games: Sequence[RecordedGame]
) -> Iterator[tuple[float, float]]:
    """The code of each of its recorded moves, and that of the move that it makes there now.

    The new code is NaN if the move depended on the clock, and -1 for a forfeit, which is the last.
    """
    timed_seconds = _TIMED_SHARE * (player.limit.time or math.inf)
    with closing(Engines(spare=1)) as engines:
        for record in games:
            position = replay(game, record.moves[: record.opening_length])
            with _seat(player, game, record.seed, engines) as mover:
                for recorded in map(int, record.moves[record.opening_length :]):
                    if position.turn == record.seat:
                        started = time.monotonic()
                        try:
                            reply = mover(position, None, threading.Event())
                        except ForfeitError as forfeit:
                            yield recorded, math.nan if forfeit.kind == TIME else -1
                            return
                        is_timed = reply.is_fallback or time.monotonic() - started > timed_seconds
                        yield recorded, math.nan if is_timed else encode_move(position, reply.move)
                    position = position.play(decode_move(game, recorded))


def _seat(player: Player, game: Game, seed: int, engines: Engines) -> AbstractContextManager[Mover]:
    if isinstance(player, OutsidePlayer):
        return closing(EngineSeat(player, engines, seed))
    return player.start(game, seed)
