"""The memory that kernels work on.

Everything a search needs is one `ENGINE` record, passed by pointer. Its arrays have room for the
largest game; a small game only touches their beginnings. Indices are unsigned, which spares Numba
its check for negative ones.
"""

from typing import Any, TypeAlias

import numpy as np
from numba import from_dtype

from ck_engine.game.rules import MAX_K, MAX_SIDE

Record: TypeAlias = Any  # a NumPy structured record, which type checkers cannot see into

MAX_AREA = MAX_SIDE * MAX_SIDE
_MAX_CROSSINGS = 6 * (4 * MAX_K + 1) ** 2
_MAX_COLUMNS = MAX_SIDE * 3 * 256
_MAX_SLOTS = 4 * MAX_AREA * 2 + 3 * MAX_AREA
_MAX_LINKS = 1 << 17

# Scores are from the side to move's view. A won game scores WIN minus the pieces on the final
# board, so the shortest win is best and a stored score is right wherever the position recurs.
MAX_EVALUATION = 1 << 29
WIN = 1 << 30
INFINITE = WIN + 1
# A move is 2 * square, plus 1 for a neutral piece.
NO_MOVE = 2 * MAX_AREA
MOVE_BITS = 10
EVENT_BITS = 12
LOWER_BOUND, UPPER_BOUND = 1, 2


# Lists that kernels walk end with this slot. A counted loop would be unrolled, and these are so
# short that the extra branches cost more than they save.
END = 0xFFFF
CACHE_LINE = 64


def _record(alignment: int = 1, /, **fields: Any) -> np.dtype[np.void]:
    specs = [
        (name, *spec) if isinstance(spec, tuple) else (name, spec) for name, spec in fields.items()
    ]
    padding = -np.dtype(specs, align=True).itemsize % alignment
    return np.dtype(specs + [("padding", "u1", padding)] * bool(padding), align=True)


# A position in the search. A move copies the used part of a frame to the next and updates that,
# so nothing is ever undone.
FRAME = _record(
    CACHE_LINE,
    scores="i8",  # the searching player's score with each seat to move, packed; see `score_of`
    key="u8",
    counters="u8",  # a byte for each of states.COUNTERS
    ready=("u4", 4),  # by kind of hot square: the columns where one is playable now
    cold=("u4", 2),  # by seat: the columns where a drop lets that seat win with its own piece
    open_columns="u4",
    count="u2",
    turn="u2",
    board_state="u2",
    clipped_counters="u2",
    heights=("u1", MAX_SIDE),
    column_states=("u2", MAX_SIDE),
    hot=("u4", (MAX_SIDE, 4)),  # [column, kind]: a bit per row
    # Each square's two crossing states, then each square's own state, then the lines (with
    # gravity, each followed by its gap state), then the windows.
    states=("u2", _MAX_SLOTS),
    # Scratch space of the node that stands at this frame. It is not copied.
    line=("u2", MAX_AREA),
    line_length="u4",
    events=("u4", 8 * MAX_K),
    moves=("i8", MAX_AREA + 1),  # priority << MOVE_BITS | move
)

# A line or window through a square.
LINK = _record(
    slot="u2",  # in `states`
    gap_step="u2",  # what any piece on this square adds to the line's gap state, modulo 2**16
    transitions="u4",  # where the transitions for this square of the line begin
    table="u4",  # where the line's class begins in the line table
    squares="u4",  # where the line begins in `line_squares`, shifted to pack with an event
)

# A line above a square, whose gap shrinks when the square fills.
LIFT = _record(slot="u2", gap_step="u2")

# What a piece does to a line. `event` is what the line's squares need to hear, or 0.
TRANSITION = _record(after="u2", gap_step="u2", event="u2", eventful="u1", hot="u1")

EVENT = _record(
    seat="u2",
    crossing_step="u2",  # for `seat`, on every square of the line
    other_step="u2",  # for the other seat: a line of neutral pieces is live for both
    hot_kinds="u1",  # a bit per kind, if the line now has a hot square
    hot_index="u1",  # which square of the line that is
)

# The score of every state, packed like FRAME.scores.
TABLES = _record(
    empty_board="i8",  # the sum over its states
    squares=("i8", MAX_AREA * 4 * 9),
    crossings=("i8", _MAX_CROSSINGS),
    board=("i8", 3**8),
    columns=("i8", _MAX_COLUMNS),
    gaps=("i8", 1 << 16),
    lines=("i8", 1 << 19),  # and windows
)

ITERATION = _record(depth="i8", score="i8", nodes="i8", line_length="u2", line=("u2", MAX_AREA))

ENTRY = _record(check="u8", score="i4", move="u2", depth="u1", bounds="u1")

ENGINE = _record(
    frames=(FRAME, MAX_AREA + 2),  # first, to start on a cache line
    empty_board=FRAME,
    # The game. geometry.py fills these in.
    width="u4",
    height="u4",
    area="u4",
    gravity="?",
    neutral="?",
    square_slots="u4",
    slot_count="u4",
    frame_bytes="i8",
    counter_count="u4",
    neighbor_levels="u4",
    window_rows="u4",
    pattern_count="u4",
    # Where each kind of state begins in the numbering of evaluation/states.py.
    first_gap="u4",
    first_square="u4",
    first_crossing="u4",
    first_column="u4",
    first_board="u4",
    # The player.
    seat="u4",
    track_gaps="?",
    track_crossings="?",
    near_only="?",
    pruning="?",
    quiescence="?",
    sorting="?",
    use_table="?",
    vary="?",
    every_move="?",  # give every root move its exact value
    depth_only="?",
    max_depth="i8",  # 0 plays at random
    max_nodes="i8",
    stop_address="i8",
    seed="u8",
    # The search in progress, and its result.
    salt="u8",  # added to table keys and changed for every search, in place of clearing the table
    nodes="i8",
    aborted="?",
    depth="i8",
    iteration_count="i8",
    best_move="u2",
    root_count="i8",
    root_moves=("u2", MAX_AREA),
    root_values=("i4", MAX_AREA),
    killers=("u2", MAX_AREA + 1),  # by ply: the move that last caused a cutoff
    # Lookup tables of the game.
    column_of=("u1", MAX_AREA),
    row_of=("u1", MAX_AREA),
    lines_through=("u2", MAX_AREA),
    phase_states=("u2", MAX_AREA + 1),
    filled_steps=("u2", MAX_AREA),
    zobrist=("u8", 4 * MAX_AREA),
    link_starts=("u4", MAX_AREA),
    lift_starts=("u4", MAX_AREA),
    neighbor_starts=("u4", MAX_AREA),
    neighbors=("u2", 9 * MAX_AREA),  # the slots of each square's neighbors
    line_squares=("u2", 4 * MAX_AREA * (MAX_K + 1)),  # the crossing slots along each line
    first_states=("u4", _MAX_SLOTS),  # by slot: the number of its state 0
    line_missing=("u1", (2 << MAX_K, 2)),  # [pattern, seat]; 0 if dead for that seat
    urgency=("u2", _MAX_CROSSINGS),
    column_counters=("u8", _MAX_COLUMNS),
    events=(EVENT, 1 << EVENT_BITS),
    links=(LINK, _MAX_LINKS),
    lifts=(LIFT, _MAX_LINKS),
    transitions=(TRANSITION, 1 << 17),
    iterations=(ITERATION, MAX_AREA + 1),
    tables=(TABLES, 2),  # by the searching player's seat
)

ENGINE_TYPE = from_dtype(ENGINE)
TABLE_TYPE = from_dtype(ENTRY)[::1]
