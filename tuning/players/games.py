"""Playing one game between any two players, and replaying games to see if a player has changed."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice
from typing import NamedTuple

from ck_engine import Game, InputError, Move, Position
from ck_engine.game import decode_move, encode_move, replay
from ck_engine.players import Mover, Player
from tuning.players.engines import Engines
from tuning.players.function import FunctionPlayer
from tuning.players.hangs import watch
from tuning.players.heuristic import HeuristicPlayer
from tuning.players.outside import EngineSeat, OutsidePlayer
from tuning.players.referee import TIME, ForfeitError, Refereed, referee

Ask = Callable[[Position], Move]

_REPLAY_SECONDS = 10.0
_LEAST_REPEATS, _MOST_REPEATS = 3, 20
_TIMED_SHARE = 0.3  # a move that takes this much of its limit may depend on the machine's speed
_FORFEIT = -1  # in place of a move's code


class RecordedGame(NamedTuple):
    moves: Sequence[int]  # packed codes, without a forfeiting move
    opening_length: int
    seat: int  # of the player in question
    seed: int


class _Answer(NamedTuple):
    code: int
    is_mismatch: bool


def play_game(
    opening: Position, players: Sequence[Player], seed: int, engines: Engines, stop: threading.Event
) -> Refereed:
    """Play `opening` out, or until `stop` is set. `players` are in the order of their seats."""

    def play() -> Refereed:
        with (
            _seat(players[0], opening.game, seed, engines) as first,
            _seat(players[1], opening.game, seed, engines) as second,
        ):
            return referee(opening, (first, second), stop)

    if any(isinstance(player, HeuristicPlayer) for player in players):
        return watch(play, stop) or Refereed(opening, None, None, [])
    return play()


@contextmanager
def asking(player: Player, game: Game, seed: int) -> Iterator[Ask]:
    """A function that gives the player's move. Outside a game, a forfeit is the user's error."""
    with player.start(game, seed) as mover:
        try:
            yield lambda position: mover(position, None, threading.Event()).move
        except ForfeitError as error:
            raise InputError(f"{player.name} {error}") from None


def plays_differently(player: Player, game: Game, games: Sequence[RecordedGame]) -> bool:
    """Whether `player` now departs from its recorded games, and always in the same way."""
    if not isinstance(player, OutsidePlayer | FunctionPlayer):
        return False
    with closing(Engines(spare=1)) as engines:
        answers: list[_Answer] = []
        deadline = time.monotonic() + _REPLAY_SECONDS
        with closing(_replay(player, game, games, engines)) as replayed:
            for answer in replayed:
                answers.append(answer)
                is_suspect = any(answer.is_mismatch for answer in answers)
                if time.monotonic() > deadline + is_suspect * _REPLAY_SECONDS:
                    break
        mismatches = sum(answer.is_mismatch for answer in answers)
        if not mismatches:
            return False
        if isinstance(player, OutsidePlayer):
            time.sleep(1)  # srand(time(0)) gives the same moves throughout a second

        # The rarer the mismatches, the more repeats it takes to rule out a rare random move.
        deadline = time.monotonic() + _REPLAY_SECONDS
        crashes_always = answers[-1].code == _FORFEIT
        is_steady = True
        for repeat in range(max(math.ceil(_MOST_REPEATS / mismatches), _LEAST_REPEATS)):
            if repeat >= _LEAST_REPEATS and time.monotonic() > deadline:
                break
            with closing(_replay(player, game, games, engines)) as replayed:
                again = list(islice(replayed, len(answers)))
            crashes_always &= again[-1].code == _FORFEIT
            is_steady &= [answer.code for answer in again] == [answer.code for answer in answers]
            if not (is_steady or crashes_always):
                return False
        return True


def _replay(
    player: Player, game: Game, games: Sequence[RecordedGame], engines: Engines
) -> Generator[_Answer, None, None]:
    """The player's answer at each of its turns. A forfeit ends the replay."""
    timed_seconds = _TIMED_SHARE * (player.limit.time or math.inf)
    for record in games:
        position = replay(game, record.moves[: record.opening_length])
        with _seat(player, game, record.seed, engines) as mover:
            for recorded in map(int, record.moves[record.opening_length :]):
                if position.turn == record.seat:
                    started = time.monotonic()
                    try:
                        reply = mover(position, None, threading.Event())
                    except ForfeitError as forfeit:
                        if forfeit.kind != TIME:  # a busy machine is no change in the player
                            yield _Answer(_FORFEIT, True)
                        return
                    code = encode_move(position, reply.move)
                    if reply.is_fallback or time.monotonic() - started > timed_seconds:
                        code = recorded
                    yield _Answer(code, code != recorded)
                position = position.play(decode_move(game, recorded))


def _seat(player: Player, game: Game, seed: int, engines: Engines) -> AbstractContextManager[Mover]:
    if isinstance(player, OutsidePlayer):
        return closing(EngineSeat(player, engines, seed))
    return player.start(game, seed)
