"""The memory that kernels work on.

Everything a search needs is one `ENGINE` struct, passed by pointer. Its arrays have room for the
largest game; a small game only touches their beginnings. Indices are unsigned, which spares Numba
its check for negative ones.
"""

from typing import Any, TypeAlias

import numpy as np

from ck_engine.evaluation import search_settings, tables
from ck_engine.evaluation.states import tuples
from ck_engine.evaluation.states.board import COUNTERS
from ck_engine.evaluation.states.columns import DROPS, WINDOWS
from ck_engine.game.rules import MAX_K, MAX_SIDE

# Type checkers cannot see into these.
Struct: TypeAlias = Any  # one item of a structured NumPy array, passed by pointer
Array: TypeAlias = Any  # an array inside a kernel, or a tuple of arrays

CHUNK_BYTES = 64  # vectors are handled a cache line at a time
CHUNK_LANES = CHUNK_BYTES // 2
MAX_AREA = MAX_SIDE * MAX_SIDE
_SQUARE_LANES = MAX_AREA + -MAX_AREA % (2 * CHUNK_LANES)  # whole pairs of chunks
_MAX_LINES = 4 * MAX_AREA
WORD_BITS = 64
_MAX_WORDS = _MAX_LINES // WORD_BITS
_MAX_PATTERNS = 2 << MAX_K
_MAX_SLOTS = 2 * _MAX_LINES + 3 * MAX_AREA
_MAX_ENTRIES = 1 << 19
_MAX_CROSSINGS = 256  # with gravity
MAX_STATES = _MAX_SLOTS + MAX_SIDE + 2  # in one position

# Scores are from the side to move's view. A won game scores WIN minus the pieces on the final
# board, so the shortest win is best and a stored score is right wherever the position recurs.
MAX_EVALUATION = tables.MAX_EVALUATION
WIN = 1 << 30
INFINITE = WIN + 1
OWN, NEUTRAL_PIECE = 0, 1  # a move is 2 * its square, plus one of these
MOVE_BITS = 10
MOVE_MASK = (1 << MOVE_BITS) - 1

LOWER_BOUND, UPPER_BOUND = 1, 2  # what a score in the transposition table is
LEAVES = 1 << 13  # the most evaluations that are remembered
SALT_STEP = np.uint64(0x9E3779B97F4A7C15)

# Closes a list of slots or squares.
END = 0xFFFF


def _struct(alignment: int = 1, /, **fields: Any) -> np.dtype[np.void]:
    specs = [
        (name, *spec) if isinstance(spec, tuple) else (name, spec) for name, spec in fields.items()
    ]
    bare = np.dtype(specs, align=True)
    end = max(offset + kind.itemsize for kind, offset, *_ in (bare.fields or {}).values())
    # Padding is a field: left implicit, NumPy spells out each byte of it on every call of a kernel.
    if padding := -end % max(alignment, bare.alignment):
        specs.append(("padding", "u1", padding))
    return np.dtype(specs, align=True)


CHUNK = _struct(lanes=("u2", CHUNK_LANES))

# ---- With gravity. The docstring of gravity/ draws these.

MISSING_DIGITS = 4  # enough for MAX_K
# One word of each set of lines: a bit for each of 64 lines.
LINE_SETS = _struct(
    live=("u8", 2),  # by seat
    started="u8",  # the lines that hold a piece
    missing2="u8",
    missing=("u8", MISSING_DIGITS),  # the binary digits of each line's number of empty squares
)

# Numbers to which a move just adds. The codes of a line that is not live mean nothing.
LANES = _struct(
    CHUNK_BYTES,
    tops=("u2", MAX_SIDE),  # by column: the playable square
    codes=("u2", (_MAX_LINES, 2)),  # [line, PATTERN or GAP]
)
PATTERN, GAP = 0, 1

SHAPE = _struct(  # what a pattern code says
    hot="u8",  # the seats, as the lowest bit of each half, whose line misses one piece
    needs="u1",  # which piece that is: OWN or NEUTRAL_PIECE
    empty=("u1", 2),  # the line's first two empty squares
)

# For each square and seat, the state of its crossing lines.
CROSSINGS = _struct(CHUNK_BYTES, states=("u1", (MAX_AREA, 2)))

# The score table as one searching seat sees it with one seat to move, and score.py's shortcuts.
VIEW = _struct(
    CHUNK_BYTES,
    blank_score="i8",  # of a line with no piece
    counted_blanks="u8",  # all ones if such lines all score that, and else 0
    crossing_gains=("i4", _MAX_CROSSINGS),  # by crossing state: what one more line adds
    scores=("i4", _MAX_ENTRIES),
)

GRAVITY = _struct(
    CHUNK_BYTES,
    crossings=CROSSINGS,  # scratch space
    no_crossings=CROSSINGS,  # what that starts from
    line_squares=("u2", (_MAX_LINES, 16)),  # a power of two above MAX_K indexes fastest
    first_entries=("u4", _MAX_LINES),  # by line: the entry of pattern code 0
    # [square, piece - 1, chunk], as close together as the chunks in use allow.
    steps=(CHUNK, 3 * MAX_AREA * LANES.itemsize // CHUNK_BYTES),
    views=(VIEW, (2, 2)),  # [seat, turn]
    words="u8",  # of sets, up to the last with a live line at the root
    blank_pattern="u8",  # the pattern code of a line with no piece
    blank_gaps=("u8", 2),  # the range of such lines' gap codes
    piece_scores=("i8", (2, MAX_AREA, 4)),  # [seat, square, piece]: what it adds to `scores`
    through=("u8", (_MAX_WORDS, MAX_AREA)),  # the set of lines through each square
    # [word, square + 2 * its column, seat]: see columns.suited_from.
    suited_from=("u8", (_MAX_WORDS, MAX_AREA + 2 * MAX_SIDE, 2)),
    # By seat. Rows with an even number above them suit the seat that fills the last square.
    suited_rows="u8",
    shapes=(SHAPE, _MAX_PATTERNS),  # by pattern code
    column_counters=("u1", MAX_SIDE * DROPS * WINDOWS),  # by column state: a bit for each counter
    counter_states=("u2", 1 << len(COUNTERS)),  # what those bits add to the board state
    root_pieces=("u1", MAX_AREA),  # of the filled squares only
)

# ---- Without gravity

# Each seat's crossing states by square, then the squares' own states, the lines and the windows.
SLOTS = _struct(CHUNK_BYTES, states=("u2", _MAX_SLOTS))

# A line or window through a square.
LINK = _struct(
    slot="u2",
    squares="u2",  # where the line begins in `line_squares`
    transitions="u4",  # where the transitions for this square of the line begin
    first_entry="u4",
)

# What a piece does to a line, and to the crossing states of `seat` on each of its squares.
TRANSITION = _struct(
    8, after="u2", crossing_step="u2", seat="u1", hot="u1", hot_index="u1", faint_step="i1"
)
# A faint line is live, holds a piece and misses 4. A square counts each seat's in so many bits.
FAINT_BITS = 6
FAINT = _struct(CHUNK_BYTES, counts=("u2", _SQUARE_LANES))

FREE = _struct(
    events=("u4", (8 * MAX_K + 8, 2)),  # scratch space: [the line's squares, transition]
    link_starts=("u4", MAX_AREA),
    neighbor_starts=("u4", MAX_AREA),
    neighbors=("u2", 9 * MAX_AREA),  # the slots of each square's neighbors
    line_squares=("u2", _MAX_LINES * (MAX_K + 1)),
    first_entries=("u4", _MAX_SLOTS),
    least_priorities=("u2", _SQUARE_LANES),  # of a candidate; 0 beyond the last square
    links=(LINK, (8 * MAX_K + 5) * MAX_AREA),
    transitions=(TRANSITION, 1 << 17),
)

# ---- Both

# Each tuple's arrangement, which is its entry in the table of tuples less its `firsts`.
ARRANGEMENTS = _struct(CHUNK_BYTES, numbers=("u2", tuples.MAX_TUPLES))
TUPLE_LINK = _struct(number="u2", steps=("u2", 3), first="u4")  # steps are by piece - 1
TUPLES = _struct(
    CHUNK_BYTES,
    # With gravity. [square, piece - 1, chunk], as close together as the chunks in use allow.
    steps=(CHUNK, 3 * MAX_AREA * tuples.MAX_TUPLES // CHUNK_LANES),
    firsts=("u4", tuples.MAX_TUPLES),
    count="u8",  # 0 if no tuple has any weight
    chunks="u8",
    unit="i8",
    # Without gravity: the tuples through each square.
    link_starts=("u4", MAX_AREA),
    links=(TUPLE_LINK, 16 * tuples.MAX_TUPLES + MAX_AREA),
    scores=("i2", (2, 2, tuples.MAX_ENTRIES)),  # [the searching player's seat, turn, entry]
)

# A 64-bit mask "by seat" has the first player's bits in its low half, and the second's above.
HOT = _struct(CHUNK_BYTES, rows=("u8", MAX_SIDE))  # for each column, by seat

# A position in the search. A move fills the next frame from this one, so nothing is ever undone.
FRAME = _struct(
    CHUNK_BYTES,
    scores="i8",  # the part of the evaluation that moves keep up to date
    key="u8",
    count="u8",
    turn="u8",
    wins="u8",  # by seat: the columns where one piece wins now
    cold="u8",  # by seat: the columns where a drop lets that seat win with its own piece
    open_columns="u4",  # those that are not full
    hot_columns="u4",  # those with an empty hot square
    ties="u4",  # the columns where a neutral piece completes a line for both
    line_length="u4",
    hot=(HOT, 2),  # [OWN or NEUTRAL_PIECE]: the squares where that piece completes a line
    sets=(LINE_SETS, _MAX_WORDS),
    lanes=LANES,
    slots=SLOTS,
    faint=FAINT,  # only at the root, and in nodes whose ordering weighs such lines
    arrangements=ARRANGEMENTS,
    # Scratch space of the node that stands at this frame.
    priorities=("u2", _SQUARE_LANES),  # without gravity: of the untried candidates, by square
    line=("u2", MAX_AREA),
    moves=("i4", MAX_AREA + 1),  # as frames.ranked makes them, closed by LAST
    square="u4",  # without gravity: of the move that leads here
    reduction="i4",  # of the move that leads here: see selection.reduction_of
    # A load waits for a store whose address has the same last 12 bits. This keeps the vectors of a
    # parent and its child from lining up so.
    stagger=("u1", 1024),
)

LEAF = _struct(check="u8", score="i4")

ITERATION = _struct(depth="i8", score="i8", nodes="i8", line_length="u2", line=("u2", MAX_AREA))

# What the transposition table remembers of a position.
MEMO = _struct(check="u8", score="i4", move="u2", depth="u1", bounds="u1")

# The search settings, as settings.as_numbers makes them. The exported engines read the same list.
SETTINGS = _struct(**{name: "i8" for name in search_settings.SETTINGS if name != "quiescence"})
GROWTH_PLIES = 16  # `growth` counts the moves that so many plies add
PERCENT = 100  # the unit of `steepness` and `doubt`
MERIT_BITS = 10  # a square's merit starts at 1 << MERIT_BITS, and stays between 0 and twice that

# The fields of an engine that depend on its game alone. In a board's own build they are constants.
FIXED = {
    "width": "u8",
    "height": "u8",
    "area": "u8",
    "gravity": "?",
    "neutral": "?",
    # Where some kinds of state begin in the score table.
    "first_square": "u8",
    "first_crossing": "u8",
    "first_column": "u8",
    "first_prospect": "u8",
    # With gravity.
    "line_count": "u8",
    "word_count": "u8",  # how many words make a set of lines
    "pieces": "u8",  # how many kinds there are
    "lane_chunks": "u8",  # how many chunks of a frame's lanes are in use
    "hot_chunks": "u8",
    "crossing_chunks": "u8",
    "window_rows": "u8",  # how many rows a column's state shows
    # Without gravity.
    "slot_count": "u8",
    "pattern_count": "u8",
    "filled_step": "u8",  # what a piece adds to its square's crossing states
    "missing2_step": "u8",  # what a line that misses 2 adds to them. One that misses 3 adds 1.
    "missing2_inverse": "u8",  # 2**INVERSE_BITS over that: vectors can multiply, but not divide
}
INVERSE_BITS = 16
NOT_FIXED = -1  # their value in the general build, which reads them from the struct

ENGINE = _struct(
    frames=(FRAME, MAX_AREA + 2),  # these first, to start on a cache line
    empty_board=FRAME,
    with_gravity=GRAVITY,
    tuples=TUPLES,
    free=FREE,
    name="S24",  # of the game
    **FIXED,
    state_count="i8",  # how many states make up a position
    entry_count="u8",  # the score table's size
    # The player.
    seat="u8",
    weighs_crossings="?",
    weighs_prospects="?",
    near_only="?",  # try only the squares near pieces
    selective="?",  # see the package's docstring
    open_ended="?",  # likewise
    settings=SETTINGS,
    pruning="?",
    quiescence="?",
    sorting="?",
    use_table="?",
    vary="?",
    every_move="?",  # give every root move its exact value
    depth_only="?",  # the search has no other limit
    solving="?",  # every line is followed to the end of the game
    max_depth="i8",  # 0 plays at random
    max_nodes="i8",
    stop_address="i8",
    seed="u8",
    table_address="u8",
    table_mask="u8",
    # The search in progress, and its result.
    salt="u8",  # added to table keys and changed for every search, in place of clearing the table
    leaf_salt="u8",  # the same for `leaves`, which stay right until the board is cleared
    nodes="i8",
    node_limit="i8",
    aborted="?",
    depth="i8",
    iteration_count="i8",
    best_move="u2",
    best_score="i8",
    root_count="i8",
    root_moves=("u2", MAX_AREA),
    root_values=("i4", MAX_AREA),
    killers=("u2", MAX_AREA),  # by piece count: the move that last caused a cutoff
    merits=("u2", (2, _SQUARE_LANES)),  # [seat, square]: see free.moves.note_cutoff
    leaves=(LEAF, LEAVES),  # recent evaluations, which other move orders reach again
    # Lookup tables of the game.
    column_of=("u1", MAX_AREA),
    row_of=("u1", MAX_AREA),
    square_moves=("i4", MAX_AREA),  # the drop on each square, ranked by the lines through it
    board_entries=("u4", MAX_AREA + 1),  # by piece count: where that phase's board states begin
    zobrist=("u8", (MAX_AREA, 4)),  # [square, piece]
    root_entries=("u4", MAX_STATES),  # scratch space for `list_entries`
    iterations=(ITERATION, MAX_AREA + 1),
    empty_scores=("i8", 2),  # by seat: `scores` of the empty board
    # [the searching player's seat, entry]: the score with each seat to move, packed.
    scores=("i8", (2, _MAX_ENTRIES)),
    state_of=("i4", _MAX_ENTRIES),  # by entry: the number that evaluation/states/ gives it
)
