"""The states that follow from the columns' hot squares: columns, board and prospects.

The files of those names in evaluation/states/ define them. A column's state is

    (row of its lowest empty hot square * DROPS + drops below that) * WINDOWS + window

where the window shows the hot squares from that row upward:

    bit            7   6   5   4   3   2   1   0
    Connect-K    |    seat 1     |    seat 0     |
    2-Connect-2  | seat 1| seat 0| seat 1| seat 0|
                 | neutral piece |   own piece   |
"""

from ck_engine.evaluation.states.board import ZUGZWANG_COUNTERS
from ck_engine.evaluation.states.columns import DROPS, WINDOWS
from ck_engine.search.compiler.intrinsics import bit_count, lowest_bit
from ck_engine.search.compiler.jit import ONE, TWO, inlined, uint64
from ck_engine.search.frames import HALF, of_either_seat, of_seat
from ck_engine.search.gravity.board import NO_LINES, height_of, words_in_use
from ck_engine.search.structs import NEUTRAL_PIECE, OWN, Array, Struct

_MOST = 2  # counters and prospects are clipped to this, which makes them digits in base 3
_ZUGZWANGS = uint64((_MOST + 1) ** len(ZUGZWANG_COUNTERS))  # the last digits of a board state


@inlined
def _hot_rows(engine: Struct, frame: Struct, column: int) -> int:
    """By seat, the column's hot squares, whichever piece they need."""
    if engine.neutral:
        return frame.hot[OWN].rows[column] | frame.hot[NEUTRAL_PIECE].rows[column]
    return frame.hot[OWN].rows[column]


@inlined
def _window(hot: int, row: int, rows: int) -> int:
    """From a mask by seat, each seat's `rows` bits from `row` upward, side by side."""
    shown = (ONE << rows) - ONE
    return hot >> row & shown | (hot >> HALF >> row & shown) << rows


@inlined
def column_state(engine: Struct, frame: Struct, column: int) -> int:
    """The state of a column that is in `hot_columns`. Any other has state 0."""
    height, rows = height_of(engine, frame, column), engine.window_rows
    drops = lowest_bit(of_either_seat(_hot_rows(engine, frame, column)) >> height)
    row = height + drops
    window = _window(frame.hot[OWN].rows[column], row, rows)
    if engine.neutral:
        window |= _window(frame.hot[NEUTRAL_PIECE].rows[column], row, rows) << TWO * rows
    return (row * uint64(DROPS) + min(drops, uint64(DROPS - 1))) * uint64(WINDOWS) + window


@inlined
def sum_columns(engine: Struct, frame: Struct, table: Array) -> tuple[int, int]:
    """The score of the columns with a hot square, and the board's state without its phase."""
    board, columns, total = engine.with_gravity, uint64(frame.hot_columns), 0
    once = twice = uint64(0)  # a bit for each counter that so many columns add to
    while columns:
        state = column_state(engine, frame, lowest_bit(columns))
        total += table[engine.first_column + state]
        twice |= once & board.column_counters[state]
        once |= board.column_counters[state]
        columns &= columns - ONE
    return total, board.counter_states[once] + board.counter_states[twice]


@inlined
def suited_from(engine: Struct, word: int, column: int, square: int, seat: int) -> int:
    """The lines with a square that suits `seat`, in `column` from `square` upward.

    `square` may be one or two more than the column's highest, which gives no lines.
    """
    return engine.with_gravity.suited_from[word, square + TWO * column, seat]


@inlined
def lid(engine: Struct, frame: Struct, column: int, seat: int, skipped: int) -> int:
    """The column's lowest square that is hot for `seat` and suits it: zugzwang ends the game there.

    The lowest `skipped` empty squares do not count. If there is none, it is the column's end.
    """
    rows = of_seat(_hot_rows(engine, frame, column) & engine.with_gravity.suited_rows, seat)
    height = height_of(engine, frame, column) + skipped
    return column * engine.height + lowest_bit(rows >> height << height | ONE << engine.height)


@inlined
def prospects_entry(engine: Struct, frame: Struct, counters: int) -> int:
    """The entry of the prospects state. `counters` is what `sum_columns` gave."""
    first_count = second_count = 0
    for word in range(words_in_use(engine)):
        suits_first = suits_second = NO_LINES  # the lines with an empty square that suits each
        for column in range(engine.width):
            top = frame.lanes.tops[column]
            suits_first |= suited_from(engine, word, uint64(column), top, 0)
            suits_second |= suited_from(engine, word, uint64(column), top, 1)
        first = frame.sets[word].live[0] & suits_first & ~suits_second
        second = frame.sets[word].live[1] & suits_second & ~suits_first
        columns = uint64(frame.hot_columns)
        while columns:
            hot = lowest_bit(columns)
            first &= ~suited_from(engine, word, hot, lid(engine, frame, hot, 1, uint64(0)), 0)
            second &= ~suited_from(engine, word, hot, lid(engine, frame, hot, 0, uint64(0)), 1)
            columns &= columns - ONE
        first_count, second_count = first_count + bit_count(first), second_count + bit_count(second)
        if min(first_count, second_count) >= _MOST:
            break
    counts = uint64((_MOST + 1) * min(first_count, _MOST) + min(second_count, _MOST))
    return engine.first_prospect + counts * _ZUGZWANGS + counters % _ZUGZWANGS
