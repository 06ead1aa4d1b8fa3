"""UC Irvine's Connect-K shell: one process a game, and the whole state in each request."""

import sys
import time
from typing import TextIO

from ck_engine.errors import InputError, quoted
from ck_engine.game.notation import Move
from ck_engine.game.position import Position, set_up
from ck_engine.game.rules import EMPTY, PIECE_OF_SEAT, Game
from ck_engine.protocols.streams import parse_integers, read_lines
from ck_engine.protocols.timed_player import TimedPlayer, report

REQUEST = "makeMoveWithState:"
REPLY = "ReturningTheMoveMade"
END = "end"


def serve(player: TimedPlayer, source: TextIO, sink: TextIO) -> int:
    """Answer requests until `end`. Returns the exit status: 2 if any was malformed."""
    status = 0
    for line in read_lines(source):
        asked = time.monotonic()
        if line.lower() == END:
            break
        try:
            position, seconds = parse_request(line)
            reply = player.move(position, seconds, asked)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr, flush=True)
            status = 2
        else:
            square = position.square_of(reply.move)
            print(report(reply), file=sink)  # the shell logs the lines that are not moves
            print(REPLY, *divmod(square, position.game.height), file=sink, flush=True)
    return status


def parse_request(line: str) -> tuple[Position, float | None]:
    """The position, and the seconds allowed if there is a limit."""
    if not line.lower().startswith(REQUEST.lower()):
        raise InputError(f"expected {REQUEST!r} or {END!r}, not {quoted(line)}")
    numbers = parse_integers(line[len(REQUEST) :].split())
    if len(numbers) < 7 or numbers[0] not in (0, 1):
        raise InputError(
            "a request begins with gravity (0 or 1), width, height, the last move, the deadline "
            "and K"
        )
    gravity, width, height, last_column, last_row, deadline, k, *cells = numbers
    game = Game(width, height, k, bool(gravity))
    if len(cells) != game.area or not set(cells) <= {-1, 0, 1}:
        raise InputError(f"a request for {game} needs {game.area} cells, each 1, -1 or 0")
    if deadline < -1:
        raise InputError(f"the deadline must be milliseconds or -1, not {deadline}")
    # In a tournament's return game the shell can invert the signs. The last move tells.
    is_on_board = 0 <= last_column < width and 0 <= last_row < height
    if is_on_board and cells[last_column * height + last_row] == 1 and sum(cells) >= 0:
        cells = [-cell for cell in cells]
    seat = -sum(cells)
    if seat not in (0, 1):
        raise InputError(
            f"the engine cannot be to move with {cells.count(1)} pieces against {cells.count(-1)}"
        )
    pieces = {0: EMPTY, 1: PIECE_OF_SEAT[seat], -1: PIECE_OF_SEAT[1 - seat]}
    position = set_up(game, bytes(pieces[cell] for cell in cells))
    return position, None if deadline < 0 else deadline / 1000


def format_request(position: Position, seconds: float) -> str:
    game, before = position.game, position.previous
    last = (-1, -1)
    if before is not None and position.last_move is not None:
        last = divmod(before.square_of(position.last_move), game.height)
    own = PIECE_OF_SEAT[position.turn]
    cells = [0 if piece == EMPTY else 1 if piece == own else -1 for piece in position.cells]
    fields = [int(game.gravity), game.width, game.height, *last, int(seconds * 1000), game.k]
    return " ".join(map(str, [REQUEST, *fields, *cells]))


def parse_reply(line: str, position: Position) -> Move | None:
    """The move in a line of an engine's output, or None if the line is only chatter."""
    word, *fields = line.split() or [""]
    if word != REPLY:
        return None
    if len(fields) != 2:
        raise InputError(f"cannot read the reply {quoted(line)}")
    column, row = parse_integers(fields)
    game = position.game
    if not (0 <= column < game.width and 0 <= row < game.height):
        raise InputError(f"cell {column} {row} is off the board")
    if position.cells[column * game.height + row] != EMPTY:
        raise InputError(f"cell {column} {row} is taken")
    return Move(column, None if game.gravity else row)
