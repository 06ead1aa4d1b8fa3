# What `tuning` may use. These names are not public API.
from .drawing import SVG_CELL as SVG_CELL
from .notation import PIECE_LETTERS as PIECE_LETTERS, parse_moves as parse_moves, to_rows as to_rows
from .opening_table import (
    look_up as look_up,
    opening_scores_and_columns as opening_scores_and_columns,
)
from .packed import (
    NO_MOVE as NO_MOVE,
    cells_after as cells_after,
    check_games as check_games,
    decode_move as decode_move,
    encode_move as encode_move,
    encode_moves as encode_moves,
    padded as padded,
    replay as replay,
    unpadded as unpadded,
)
from .position import (
    as_svg as as_svg,
    as_text as as_text,
    describe_result as describe_result,
    set_up as set_up,
)
from .rules import (
    EMPTY as EMPTY,
    MAX_SIDE as MAX_SIDE,
    NEUTRAL as NEUTRAL,
    PIECE_OF_SEAT as PIECE_OF_SEAT,
    completed_by as completed_by,
    lines as lines,
    lines_through as lines_through,
)
