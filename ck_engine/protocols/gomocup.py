"""Gomocup (Piskvork), for freestyle gomoku: serving it, and the lines that a manager needs."""

import io
import itertools
import math
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

from ck_engine import __version__
from ck_engine.errors import InputError, quoted
from ck_engine.game.notation import Move
from ck_engine.game.position import Position, set_up
from ck_engine.game.rules import EMPTY, MAX_SIDE, PIECE_OF_SEAT, Game
from ck_engine.protocols.streams import parse_integers, read_lines
from ck_engine.protocols.timed_player import TimedPlayer, report
from ck_engine.search.limits import MAX_DEPTH, MAX_NODES, Limit

K = 5
LINE_END = "\r\n"
OWN, OTHER = 1, 2
# A move may take this share of the time left, so the clock never runs out.
_SHARE_OF_CLOCK = 1 / 20
# Half of what c-gomoku-cli allows for START.
_START_SECONDS = 1.5

_writing = threading.Lock()


class Messages(io.StringIO):
    """Stands in for standard error, which Piskvork would read as part of the protocol."""

    def __init__(self, sink: TextIO) -> None:
        super().__init__()
        self._sink, self._pending = sink, ""

    def write(self, text: str) -> int:
        *lines, self._pending = (self._pending + text).split("\n")
        _say(self._sink, [f"MESSAGE {line}" for line in lines])
        return len(text)


def _say(sink: TextIO, lines: list[str]) -> None:
    with _writing:
        sink.write("".join(line + LINE_END for line in lines))
        sink.flush()


def serve(player: TimedPlayer, source: TextIO, sink: TextIO) -> int:
    lines = read_lines(source)
    match = _Match(player)
    for line in lines:
        command, *rest = line.split(maxsplit=1)
        if command.upper() == "END":
            break
        try:
            reply = match.answer(command.upper(), "".join(rest), lines)
        except InputError as error:
            reply = f"ERROR {error}"
        if reply:
            _say(sink, reply.splitlines())
    return 0


class _Match:
    def __init__(self, player: TimedPlayer) -> None:
        self.player = player
        self.game: Game | None = None
        self.stones: dict[int, int] = {}
        # The manager's INFO values. A limit of 0 is none, except for `timeout_turn`.
        self.info = dict.fromkeys(["timeout_match", "max_depth", "max_node", "rule"], 0)
        self.info["timeout_turn"] = 5000

    def answer(self, command: str, argument: str, lines: Iterator[str]) -> str | None:
        match command:
            case "START" | "RECTSTART":  # Yixin's board gives both sides after START too
                sides = _numbers(argument, 1, 2)
                return self._start(sides[0], sides[-1])
            case "RESTART":
                return self._start(self._started().width, self._started().height)
            case "BEGIN":
                return self._move(self.stones)
            case "TURN":
                x, y = _numbers(argument, 2)
                return self._move(self._with_stone(self.stones, x, y, OTHER))
            case "BOARD":
                return self._move(self._read_board(lines))
            case "TAKEBACK":
                if self.stones.pop(self._square(*_numbers(argument, 2)), None) is None:
                    raise InputError(f"there is no stone on {argument}")
                return "OK"
            case "INFO":
                self._note(*argument.lower().split())
                return None
            case "ABOUT":
                return f'name="ck-engine", version="{__version__}"'
        return f"UNKNOWN command {quoted(command)}"

    def _start(self, width: int, height: int) -> str:
        game = Game(width, height, K, gravity=False)
        self.player.prepare(game, _START_SECONDS)
        self.game, self.stones = game, {}
        self.info.pop("time_left", None)
        return "OK"

    def _started(self) -> Game:
        if self.game is None:
            raise InputError("no game has been started")
        return self.game

    def _note(self, key: str = "", value: str = "", *_: str) -> None:
        """The protocol allows no answer to INFO, so a value that is no number is passed over."""
        with suppress(ValueError, OverflowError):
            if key in ("time_left", *self.info):
                self.info[key] = int(float(value))

    def _square(self, x: int, y: int) -> int:
        game = self._started()
        if not (0 <= x < game.width and 0 <= y < game.height):
            raise InputError(f"{x},{y} is off the board")
        return x * game.height + y

    def _with_stone(self, stones: dict[int, int], x: int, y: int, owner: int) -> dict[int, int]:
        if owner not in (OWN, OTHER):
            raise InputError(f"a stone is 1 (own) or 2 (the opponent's), not {owner}")
        if self._square(x, y) in stones:
            raise InputError(f"{x},{y} is taken")
        return {**stones, self._square(x, y): owner}

    def _read_board(self, lines: Iterator[str]) -> dict[int, int]:
        """Reads on to DONE even after a bad line, so that the rest is not taken for commands."""
        stones: dict[int, int] = {}
        problem = None
        for line in lines:
            if line.upper() == "DONE":
                if problem:
                    raise problem
                return stones
            try:
                stones = self._with_stone(stones, *_numbers(line, 3))
            except InputError as error:
                problem = problem or error
        raise InputError("BOARD has no DONE")

    def _move(self, stones: dict[int, int]) -> str:
        asked, game = time.monotonic(), self._started()
        if rule := self.info["rule"]:
            raise InputError(f"only freestyle gomoku (rule 0) is played, not rule {rule}")
        seat = int(2 * list(stones.values()).count(OWN) < len(stones))
        pieces = {None: EMPTY, OWN: PIECE_OF_SEAT[seat], OTHER: PIECE_OF_SEAT[1 - seat]}
        cells = bytes(pieces[stones.get(square)] for square in range(game.area))
        position = set_up(game, cells, seat)
        left = self.info.get("time_left", self.info["timeout_match"] or math.inf)
        seconds = max(min(self.info["timeout_turn"], left * _SHARE_OF_CLOCK), 0) / 1000
        reply = self.player.move(position, seconds, asked, self._cap())
        self.stones = {**stones, position.square_of(reply.move): OWN}
        if left < math.inf:  # managers send the time left before each move, but need not
            self.info["time_left"] = round(left - (time.monotonic() - asked) * 1000)
        return f"MESSAGE {report(reply)}\n{_format_move(reply.move)}"

    def _cap(self) -> Limit:
        depth, nodes = min(self.info["max_depth"], MAX_DEPTH), min(self.info["max_node"], MAX_NODES)
        return Limit(depth if depth > 0 else None, nodes if nodes > 0 else None)


def format_start(game: Game) -> str:
    if game.width == game.height:
        return f"START {game.width}"
    return f"RECTSTART {game.width},{game.height}"


def format_request(position: Position, is_first: bool) -> list[str]:
    """The lines that ask for a move. Only a game's first request gives the whole board."""
    if position.last_move and not is_first:
        return [f"TURN {_format_move(position.last_move)}"]
    if not position.count:
        return ["BEGIN"]
    # Stones that were set up have no order, so they come first and take turns.
    start, *later = position.history
    by_seat = [
        [square for square, piece in enumerate(start.cells) if piece == own]
        for own in PIECE_OF_SEAT[:2]
    ]
    squares = [square for turn in itertools.zip_longest(*by_seat) for square in turn]
    squares += [start.square_of(after.last_move) for after in later if after.last_move]
    stones = []
    for square in (square for square in squares if square is not None):
        x, y = divmod(square, position.game.height)
        owner = OWN if position.cells[square] == PIECE_OF_SEAT[position.turn] else OTHER
        stones.append(f"{x},{y},{owner}")
    return ["BOARD", *stones, "DONE"]


def parse_move(line: str) -> Move | None:
    """The move in a line of an engine's output, or None if the line is something else."""
    found = re.fullmatch(r"(-?[0-9]{1,9})\s*,\s*(-?[0-9]{1,9})", line.strip())
    if found and not all(0 <= int(number) < MAX_SIDE for number in found.groups()):
        raise InputError(f"{found[0]} is off the board")
    return Move(int(found[1]), int(found[2])) if found else None


def parse_effort(line: str) -> dict[str, int]:
    """The `depth` and `nodes` that a MESSAGE line reports, if any."""
    found = re.findall(r"\b(depth|nodes)[ :=]+([0-9]{1,12})\b", line.lower())
    return {name: int(number) for name, number in found}


def _format_move(move: Move) -> str:
    return f"{move.column},{move.row}"


def _numbers(text: str, *counts: int) -> list[int]:
    numbers = parse_integers(text.replace(",", " ").split())
    if len(numbers) not in counts:
        raise InputError(f"expected {' or '.join(map(str, counts))} numbers, not {quoted(text)}")
    return numbers
