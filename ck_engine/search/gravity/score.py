"""The score of a position with gravity: the sum of the table entries of its states."""

from ck_engine.game.rules import EMPTY, NEUTRAL
from ck_engine.search.gravity.board import WORD, near_lines
from ck_engine.search.gravity.columns import column_state, prospects_entry, sum_columns
from ck_engine.search.intrinsics import bit_count, copy_chunks, lowest_bit
from ck_engine.search.jit import ONE, helper, inlined, uint64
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
    copy_chunks(frame.crossings, board.no_crossings, engine.crossing_chunks)
    states, gains = frame.crossings.states, board.crossing_gains[engine.seat]
    for word in range(board.words):
        for seat in range(2):
            lines = near_lines(frame, seat, word)
            while lines:
                line = WORD * word + lowest_bit(lines)
                empty = board.shapes[frame.lanes.codes[line, PATTERN]].empty
                squares = board.line_squares[line]
                one, other = squares[empty[0]], squares[empty[1]]
                first, second = states[one, seat], states[other, seat]
                total += gains[first] + gains[second]
                states[one, seat], states[other, seat] = first + 1, second + 1
                lines &= lines - ONE
    return total


@helper
def scores(engine: Record, frame: Record) -> int:
    table = engine.scores[engine.seat]
    total, counters = sum_columns(engine, frame, table)
    total += frame.scores + table[engine.board_entries[frame.count] + counters]
    if engine.weighs_prospects:
        total += table[prospects_entry(engine, frame, counters)]
    if engine.weighs_crossings:
        total += _sum_crossings(engine, frame, table)
    return total + _sum_lines(engine, frame, table)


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
    crossings = table[engine.first_crossing : engine.first_column]
    for state in range(len(crossings) - 1):
        board.crossing_gains[seat, state] = crossings[state + 1] - crossings[state]
    # Lines with no piece are only counted, unless a custom family tells them apart.
    blank = board.blank_score[seat] = table[board.first_entries[0] + board.blank_pattern]
    alike = True
    for line in range(engine.line_count):
        alike &= table[board.first_entries[line] + board.blank_pattern] == blank
    for gap in range(board.blank_gaps[0], board.blank_gaps[1]):
        alike &= table[gap] == 0
    board.skipped_blanks[seat] = ~uint64(0) if alike else uint64(0)
    return total


@helper
def list_entries(engine: Record) -> int:
    """Put the entries of the root's states in `engine.listed`, and return their number."""
    board, root, listed = engine.with_gravity, engine.frames[0], engine.listed
    counters, count = sum_columns(engine, root, engine.scores[0])[1], 2
    listed[0] = engine.board_entries[root.count] + counters
    listed[1] = prospects_entry(engine, root, counters)
    for column in range(engine.width):
        listed[count] = engine.first_column + column_state(engine, root, column)
        count += 1
    for line in range(engine.line_count):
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
