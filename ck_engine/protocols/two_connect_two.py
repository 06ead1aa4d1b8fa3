"""The 2-Connect-2 controller: one process a move, and the mover is always red."""

import re
import sys
import time
from typing import TextIO

from ck_engine.errors import InputError, quoted
from ck_engine.game.notation import Move, from_rows, to_rows
from ck_engine.game.position import Position, set_up
from ck_engine.game.rules import EMPTY, NEUTRAL, PIECE_OF_SEAT, Game
from ck_engine.protocols.streams import MAX_MESSAGE, parse_integers
from ck_engine.protocols.timed_player import TimedPlayer, report

MOVE_SECONDS = 3 * 60.0
GAME_SECONDS = 20 * 60.0


def serve(
    player: TimedPlayer,
    source: TextIO,
    sink: TextIO,
    move_seconds: float = MOVE_SECONDS,
    game_seconds: float = GAME_SECONDS,
) -> int:
    # The message may have no line end, and the controller may keep the pipe open.
    message = ""
    while len(message) < MAX_MESSAGE and not message.endswith(")") and (letter := source.read(1)):
        message += letter
    asked = time.monotonic()
    position = parse_request(message)
    # No process knows what earlier ones spent, so each takes an equal share of the longest game.
    share = 0.95 * game_seconds / ((position.game.area + 1) // 2)
    reply = player.move(position, min(move_seconds, share), asked)
    move = reply.move
    if not reply.is_fallback:
        print(report(reply), file=sys.stderr, flush=True)
    print(f"({move.column + 1},{'g' if move.neutral else 'r'})", file=sink, flush=True)
    return 0


def parse_request(message: str) -> Position:
    found = re.fullmatch(r"\((.*)\)", "".join(message.lower().split()))
    fields = found[1].split(",") if found else []
    if len(fields) < 4:
        raise InputError(f"expected (width,height,last column,squares...), not {quoted(message)}")
    width, height, _ = parse_integers(fields[:3])
    game, squares = Game(width, height, neutral=True), fields[3:]
    if len(squares) != game.area or not set(squares) <= set("srbg"):
        raise InputError(f"a request for {game} needs {game.area} squares, each r, b, g or s")
    pieces = {
        letter: piece for piece, letter in _letters((game.area - squares.count("s")) % 2).items()
    }
    return set_up(game, from_rows(game, [pieces[letter] for letter in squares]))


def format_request(position: Position) -> str:
    game, letters = position.game, _letters(position.turn)
    last = position.last_move.column + 1 if position.last_move else 0
    squares = [letters[piece] for row in to_rows(game, position.cells) for piece in row]
    return f"({game.width},{game.height},{last},{','.join(squares)})"


def parse_reply(line: str, position: Position) -> Move:
    found = re.fullmatch(r"\(([0-9]{1,9}),([rg])\)", "".join(line.lower().split()))
    if not found:
        raise InputError(f"cannot read the reply {quoted(line.strip())}")
    return Move(int(found[1]) - 1, neutral=found[2] == "g")


def _letters(seat: int) -> dict[int, str]:
    return {EMPTY: "s", PIECE_OF_SEAT[seat]: "r", PIECE_OF_SEAT[1 - seat]: "b", NEUTRAL: "g"}
