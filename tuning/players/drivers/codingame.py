"""Bots for CodinGame's Connect 4. STEAL is not offered, since pairs even out the seats."""

from ck_engine import Game, InputError, Move, Position
from ck_engine.errors import quoted
from ck_engine.players import Reply
from tuning.players.clock import Allowance, TimeControl
from tuning.players.drivers.base import Driver


class CodinGame(Driver):
    usual_control = TimeControl(time=0.1, margin=0.25, startup=0.9)
    usual_game = "9x7k4"
    lasts = "game"

    _knows_seat = False

    @staticmethod
    def plays(game: Game) -> bool:
        return str(game) == CodinGame.usual_game

    def ask(self, position: Position, allowance: Allowance) -> Reply:
        seats = [] if self._knows_seat else [f"{position.turn} {1 - position.turn}"]
        rows = position.board.replace("x", "0").replace("o", "1").split("/")
        legal = sorted(move.column for move in position.legal_moves())
        last = position.last_move.column if position.last_move else -1
        lines = [*seats, position.count, *rows, len(legal), *legal, last]
        self._knows_seat = True
        self.process.send("".join(f"{line}\n" for line in lines))
        action = self.process.read_line().split()[0]  # a message may follow
        if action not in map(str, legal):
            raise InputError(f"{quoted(action)} is not among the actions that it was offered")
        return Reply(Move(int(action)))
