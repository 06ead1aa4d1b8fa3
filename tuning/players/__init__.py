"""Players of every kind, built-in, outside or a function, and the referee of their games."""

from .engines import Engines as Engines
from .games import (
    RecordedGame as RecordedGame,
    play_game as play_game,
)
from .heuristic import HEURISTIC_FORM as HEURISTIC_FORM, HeuristicPlayer as HeuristicPlayer
from .outside import (
    FORM as FORM,
    OutsidePlayer as OutsidePlayer,
    outside_player as outside_player,
)
from .parsing import (
    PlayerLike as PlayerLike,
    default_limit as default_limit,
    game_for as game_for,
    make_player as make_player,
    one_limit as one_limit,
    weights_of as weights_of,
)
from .referee import (
    FORFEIT_KINDS as FORFEIT_KINDS,
    ForfeitError as ForfeitError,
)
