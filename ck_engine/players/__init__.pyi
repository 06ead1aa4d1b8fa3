# What `tuning` may use. These names are not public API.
from .grad_sp import choose as choose
from .parsing import (
    built_in_name as built_in_name,
    built_in_player as built_in_player,
    carried_over as carried_over,
    marked as marked,
    own_game as own_game,
    parse_limit as parse_limit,
    parse_spec as parse_spec,
    stored_weights as stored_weights,
)
from .perfect import SolverPlayer as SolverPlayer
from .player import (
    GradSpPlayer as GradSpPlayer,
    Mover as Mover,
    Player as Player,
    RandomPlayer as RandomPlayer,
    Reply as Reply,
    SearchPlayer as SearchPlayer,
    short_hash as short_hash,
    weights_identity as weights_identity,
)
