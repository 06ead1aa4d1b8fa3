"""The states that follow from the columns' hot squares."""

from ck_engine.evaluation.states.board import ZUGZWANG_COUNTERS
from ck_engine.evaluation.states.columns import DROPS, WINDOWS
from ck_engine.search.frames import HALF, of_seat
from ck_engine.search.intrinsics import bit_count, lowest_bit
from ck_engine.search.jit import ONE, TWO, inlined, uint32, uint64
from ck_engine.search.records import Record

_ZUGZWANGS = uint64(3 ** len(ZUGZWANG_COUNTERS))  # these are the last digits of a board state


@inlined
def _height(engine: Record, frame: Record, column: int) -> int:
    return frame.lanes.tops[column] - column * engine.height


@inlined
def column_state(engine: Record, frame: Record, column: int) -> int:
    height, rows = _height(engine, frame, column), engine.window_rows
    own, neutral = frame.hot[0].rows[column], frame.hot[1].rows[column]
    either = own | neutral
    empty = uint64(uint32(either | either >> HALF)) >> height
    if not empty:
        return uint64(0)
    drops = lowest_bit(empty)
    row, shown = height + drops, (ONE << rows) - ONE
    window = own >> row & shown | (own >> HALF >> row & shown) << rows
    if engine.neutral:
        window |= (neutral >> row & shown | (neutral >> HALF >> row & shown) << rows) << TWO * rows
    return (row * uint64(DROPS) + min(drops, uint64(DROPS - 1))) * uint64(WINDOWS) + window


@inlined
def sum_columns(engine: Record, frame: Record, table: Record) -> tuple[int, int]:
    """The score of the columns with a hot square, and their counters as digits of a state."""
    board, columns = engine.with_gravity, uint64(frame.hot_columns)
    total, once, twice = 0, uint64(0), uint64(0)
    while columns:
        state = column_state(engine, frame, lowest_bit(columns))
        total += table[engine.first_column + state]
        twice |= once & board.column_counters[state]
        once |= board.column_counters[state]
        columns &= columns - ONE
    return total, board.counter_states[once] + board.counter_states[twice]


@inlined
def _lid(engine: Record, frame: Record, column: int, seat: int) -> int:
    """The column's lowest hot square of `seat` that suits it, or else one past the last square."""
    hot = frame.hot[0].rows[column] | frame.hot[1].rows[column]
    rows = of_seat(hot & engine.with_gravity.suited_rows, seat) >> _height(engine, frame, column)
    return frame.lanes.tops[column] + lowest_bit(rows) if rows else engine.area


@inlined
def prospects_entry(engine: Record, frame: Record, counters: int) -> int:
    """See evaluation.views.Prospects."""
    first_count = second_count = 0
    for word in range(engine.with_gravity.words):
        suited_from, live = engine.with_gravity.suited_from[word], frame.sets[word].live
        first = second = uint64(0)  # the lines with an empty square that suits each seat
        columns = uint64(frame.open_columns)
        while columns:
            suited = suited_from[frame.lanes.tops[lowest_bit(columns)]]
            first, second = first | suited[0], second | suited[1]
            columns &= columns - ONE
        first, second = live[0] & first & ~second, live[1] & second & ~first
        columns = uint64(frame.hot_columns)
        while columns:
            first &= ~suited_from[_lid(engine, frame, lowest_bit(columns), 1), 0]
            second &= ~suited_from[_lid(engine, frame, lowest_bit(columns), 0), 1]
            columns &= columns - ONE
        first_count, second_count = first_count + bit_count(first), second_count + bit_count(second)
        if min(first_count, second_count) >= 2:
            break
    counts = uint64(3 * min(first_count, 2) + min(second_count, 2))
    return engine.first_prospect + counts * _ZUGZWANGS + counters % _ZUGZWANGS
