# What `tuning` may use. These names are not public API.
from .benchmark import run_benchmark as run_benchmark
from .compiler.builds import hash_of as hash_of
from .engine_state import compile_for as compile_for, search_numbers as search_numbers
from .games import (
    Games as Games,
    Side as Side,
    finish_games as finish_games,
    screen_openings as screen_openings,
)
from .learning import (
    LARGEST as LARGEST,
    RATE as RATE,
    SQUARES as SQUARES,
    WEIGHT as WEIGHT,
    descend as descend,
)
from .limits import MAX_DEPTH as MAX_DEPTH
from .self_play import (
    Rows as Rows,
    SelfPlayed as SelfPlayed,
    play_itself as play_itself,
    quiet_rows as quiet_rows,
)
from .stopping import Stop as Stop
