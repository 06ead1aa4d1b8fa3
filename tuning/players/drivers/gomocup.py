"""Gomocup engines, managed as Piskvork and c-gomoku-cli do it."""

from ck_engine import Game, Position
from ck_engine.errors import quoted
from ck_engine.players import Reply
from ck_engine.protocols import gomocup
from tuning.players.clock import Allowance, TimeControl
from tuning.players.drivers.base import Driver
from tuning.players.referee import CRASH, ForfeitError

_UNLIMITED = 2**31 - 1


class Gomocup(Driver):
    usual_control = TimeControl(time=5.0, margin=1.0, startup=10.0)
    usual_game = "gomoku"
    lasts = "match"
    greets = True
    runs_in_own_folder = True
    exit_seconds = 1.0
    line_end = gomocup.LINE_END

    _game: Game | None = None
    _board: Position | None = None  # as the engine knows it; None until its first move of a game

    @staticmethod
    def plays(game: Game) -> bool:
        return game.k == gomocup.K and not game.gravity

    def new_game(self, game: Game, seed: int) -> None:
        self._send("RESTART" if game == self._game else gomocup.format_start(game))
        while self._read().split()[0].upper() != "OK":
            pass
        self._game, self._board = game, None
        limits = {
            "timeout_turn": _milliseconds(self.control.time),
            "timeout_match": _milliseconds(self.control.clock or 0),
            "rule": 0,
        }
        self._send(*(f"INFO {key} {value}" for key, value in {**limits, **self.options}.items()))

    def can_follow(self, position: Position) -> bool:
        return self._board is None or position.previous == self._board

    def ask(self, position: Position, allowance: Allowance) -> Reply:
        request = gomocup.format_request(position, is_first=self._board is None)
        self._send(f"INFO time_left {_milliseconds(allowance.clock)}", *request)
        effort: dict[str, int] = {}
        while (move := gomocup.parse_move(line := self._read())) is None:
            word, _, rest = line.partition(" ")
            if word.upper() == "SUGGEST":
                self._send(f"PLAY {rest.strip()}")
            effort |= gomocup.parse_effort(line)
        self._board = position.play(move)
        return Reply(move, effort.get("nodes", 0), effort.get("depth", 0))

    def say_goodbye(self) -> None:
        self._send("END")  # the pipe stays open: some engines spin at the end of their input

    def _send(self, *lines: str) -> None:
        self.process.send("".join(line + self.line_end for line in lines))

    def _read(self) -> str:
        line = self.process.read_line()
        if line.split()[0].upper().rstrip(":") in ("ERROR", "UNKNOWN"):
            raise ForfeitError(CRASH, f"answered {quoted(line)}")
        return line


def _milliseconds(seconds: float) -> int:
    return int(min(1000 * seconds, _UNLIMITED))
