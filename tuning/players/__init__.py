"""Players of every kind, built-in, outside or a function, and the referee of their games."""

from tuning.players.callables import identity_of
from tuning.players.engines import Engines
from tuning.players.function import FunctionPlayer
from tuning.players.games import RecordedGame, play_game, plays_differently
from tuning.players.outside import FORM, OutsidePlayer, outside_player, variable_for
from tuning.players.parsing import (
    PARAMETERS_NAME,
    PlayerLike,
    default_limit,
    game_for,
    make_player,
    one_limit,
)
from tuning.players.referee import FORFEIT_KINDS, ForfeitError, Refereed

__all__ = [
    "FORFEIT_KINDS",
    "FORM",
    "PARAMETERS_NAME",
    "Engines",
    "ForfeitError",
    "FunctionPlayer",
    "OutsidePlayer",
    "PlayerLike",
    "RecordedGame",
    "Refereed",
    "default_limit",
    "game_for",
    "identity_of",
    "make_player",
    "one_limit",
    "outside_player",
    "play_game",
    "plays_differently",
    "variable_for",
]
