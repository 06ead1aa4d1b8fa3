"""One game in Python, for players that have a clock or that are not the built-in search."""

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from ck_engine import Position
from ck_engine.players import Player, Reply


class ForfeitError(Exception):
    """A player has lost by crashing, hanging, flooding its output or moving illegally."""

    def __init__(self, reason: str, last_words: str = "") -> None:
        super().__init__(reason + f"; its last words: {last_words}" * bool(last_words))


class Forfeit(NamedTuple):
    player: str
    reason: str


class Refereed(NamedTuple):
    position: Position
    winner: int | None
    forfeit: Forfeit | None
    turns: list[tuple[int, Reply, float]]  # seat, reply, seconds


def referee(
    position: Position, players: Sequence[Player], seed: int, stop: threading.Event
) -> Refereed:
    """Play `position` out, or until `stop` is set."""
    turns: list[tuple[int, Reply, float]] = []
    with ExitStack() as seats:
        movers = [seats.enter_context(player.start(position.game, seed)) for player in players]
        while not (position.is_over or stop.is_set()):
            seat, started = position.turn, time.perf_counter()
            try:
                reply = movers[seat](position, None, stop)
            except ForfeitError as error:
                return Refereed(position, 1 - seat, Forfeit(players[seat].name, str(error)), turns)
            turns.append((seat, reply, time.perf_counter() - started))
            position = position.play(reply.move)
    return Refereed(position, position.winner, None, turns)
