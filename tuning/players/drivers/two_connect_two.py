"""Engines for the 2-Connect-2 controller."""

from ck_engine import Game, Position
from ck_engine.players import Reply
from ck_engine.protocols import two_connect_two
from tuning.players.clock import Allowance, TimeControl
from tuning.players.drivers.base import Driver


class TwoConnectTwo(Driver):
    # The controller's rules name no margin, so this one covers only the delay in the pipes.
    usual_control = TimeControl(
        time=two_connect_two.MOVE_SECONDS, clock=two_connect_two.GAME_SECONDS, margin=0.05
    )
    usual_game = "2c2"
    lasts = "move"

    @staticmethod
    def plays(game: Game) -> bool:
        return game.neutral

    def ask(self, position: Position, allowance: Allowance) -> Reply:
        self.process.send(two_connect_two.format_request(position) + "\n", is_last=True)
        return Reply(two_connect_two.parse_reply(self.process.read_line(), position))
