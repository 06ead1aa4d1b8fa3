"""Engines for UC Irvine's Connect-K shell."""

from ck_engine import Game, Position
from ck_engine.players import Reply
from ck_engine.protocols import connectk, gomocup
from tuning.players.clock import Allowance, TimeControl
from tuning.players.drivers.base import Driver


class ConnectK(Driver):
    usual_control = TimeControl(time=5.0, margin=1.0)
    lasts = "game"

    @staticmethod
    def plays(game: Game) -> bool:
        return not game.neutral

    def ask(self, position: Position, allowance: Allowance) -> Reply:
        self.process.send(connectk.format_request(position, allowance.seconds) + "\n")
        effort: dict[str, int] = {}
        while (move := connectk.parse_reply(line := self.process.read_line(), position)) is None:
            effort |= gomocup.parse_effort(line)
        return Reply(move, effort.get("nodes", 0), effort.get("depth", 0))

    def say_goodbye(self) -> None:
        self.process.send(connectk.END + "\n", is_last=True)
