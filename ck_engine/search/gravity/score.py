"""The score of a position with gravity: the sum of the table entries of its states."""

from ck_engine.evaluation.states import DROPS, WINDOWS
from ck_engine.game.rules import EMPTY, NEUTRAL
from ck_engine.search.frames import HALF
from ck_engine.search.gravity.board import WORD, near_lines
from ck_engine.search.intrinsics import bit_count, copy_chunks, lowest_bit
from ck_engine.search.jit import ONE, TWO, helper, inlined, uint32, uint64
from ck_engine.search.records import GAP, PATTERN, Record

_CONTENTS = uint64(NEUTRAL + 1)


@inlined
def _line_entries(board: Record, frame: Record, line: int) -> tuple[int, int]:
    codes = frame.lanes.codes
    return board.first_entries[line] + codes[line, PATTERN], uint64(codes[line, GAP])


@inlined
def _sum_lines(engine: Record, frame: Record, table: Record) -> int:
    board, total = engine.with_gravity, 0
    for word in range(board.words):
        sets = frame.sets[word]
        blank = sets.live[0] & ~sets.started & board.skipped_blanks[engine.seat]
        total += bit_count(blank) * board.blank_score[engine.seat]
        lines = (sets.live[0] | sets.live[1]) ^ blank
        while lines:
            pattern, gap = _line_entries(board, frame, WORD * word + lowest_bit(lines))
            total += table[pattern] + table[gap]
            lines &= lines - ONE
    return total


@inlined
def _sum_crossings(engine: Record, frame: Record, table: Record) -> int:
    """Count the lines that miss 2 into `frame.crossings`. Returns what that adds to the score."""
    board, total = engine.with_gravity, 0
    copy_chunks(frame.crossings, board.no_crossings, board.crossing_chunks)
    states, gains = frame.crossings.states, board.crossing_gains[engine.seat]
    for word in range(board.words):
        for seat in range(2):
            lines = near_lines(frame, seat, word)
            while lines:
                line = WORD * word + lowest_bit(lines)
                shape = board.shapes[frame.lanes.codes[line, PATTERN]]
                one, other = (
                    board.line_squares[line, shape.empty[0]],
                    board.line_squares[line, shape.empty[1]],
                )
                first, second = states[one, seat], states[other, seat]
                total += gains[first] + gains[second]
                states[one, seat], states[other, seat] = first + 1, second + 1
                lines &= lines - ONE
    return total


@inlined
def _column_state(engine: Record, frame: Record, column: int) -> int:
    height, rows = (
        frame.lanes.tops[column] - column * engine.height,
        engine.with_gravity.window_rows,
    )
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
def _sum_columns(engine: Record, frame: Record, table: Record) -> tuple[int, int]:
    """The score of the columns with a hot square, and the entry of the board that they make."""
    board, columns = engine.with_gravity, uint64(frame.hot_columns)
    total, once, twice = 0, uint64(0), uint64(0)
    while columns:
        state = _column_state(engine, frame, lowest_bit(columns))
        total += table[engine.first_column + state]
        twice |= once & board.column_counters[state]
        once |= board.column_counters[state]
        columns &= columns - ONE
    counted = board.counter_states[once] + board.counter_states[twice]
    return total, engine.board_entries[frame.count] + counted


@helper
def scores(engine: Record, frame: Record) -> int:
    table = engine.scores[engine.seat]
    total, whole_board = _sum_columns(engine, frame, table)
    total += frame.scores + table[whole_board] + _sum_lines(engine, frame, table)
    if engine.crossings_count:
        total += _sum_crossings(engine, frame, table)
    return total


@inlined
def _square_entry(engine: Record, square: int, piece: int) -> int:
    return engine.first_square + _CONTENTS * square + uint64(piece)


@helper
def prepare(engine: Record, seat: int) -> int:
    """Derive the shortcuts that `scores` takes from a new table. Returns the empty board's part."""
    board, table, total = engine.with_gravity, engine.scores[seat], 0
    # A move keeps the score of the squares, as if no lines crossed on the empty ones.
    for square in range(engine.area):
        states = board.no_crossings.states[square]
        empty = table[_square_entry(engine, square, EMPTY)]
        empty += table[engine.first_crossing + states[0]] + table[engine.first_crossing + states[1]]
        total += empty
        for piece in range(_CONTENTS):
            gain = table[_square_entry(engine, square, piece)] - empty
            board.piece_scores[seat, square, piece] = gain
    for entry in range(engine.first_crossing, engine.first_column):
        board.crossing_gains[seat, entry - engine.first_crossing] = (
            table[entry + ONE] - table[entry]
        )
    # Lines with no piece are only counted, unless a custom family tells them apart.
    blank = board.blank_score[seat] = table[board.first_entries[0] + board.blank_pattern]
    alike = True
    for line in range(board.line_count):
        alike &= table[board.first_entries[line] + board.blank_pattern] == blank
    for gap in range(board.blank_gaps[0], board.blank_gaps[1]):
        alike &= table[gap] == 0
    board.skipped_blanks[seat] = ~uint64(0) if alike else uint64(0)
    return total


@helper
def list_entries(engine: Record) -> int:
    """Put the entries of the root's states in `engine.listed`, and return their number."""
    board, root, listed = engine.with_gravity, engine.frames[0], engine.listed
    listed[0], count = _sum_columns(engine, root, engine.scores[0])[1], 1
    for column in range(engine.width):
        listed[count] = engine.first_column + _column_state(engine, root, column)
        count += 1
    for line in range(board.line_count):
        live = root.sets[line // WORD].live
        if (live[0] | live[1]) >> line % WORD & ONE:
            listed[count], listed[count + 1] = _line_entries(board, root, line)
            count += 2
    _sum_crossings(engine, root, engine.scores[0])
    for square in range(engine.area):
        filled = square < root.lanes.tops[engine.column_of[square]]
        listed[count] = _square_entry(engine, square, board.root_pieces[square] * filled)
        count += 1
        for seat in range(0 if filled else 2):
            listed[count] = engine.first_crossing + root.crossings.states[square, seat]
            count += 1
    return count
