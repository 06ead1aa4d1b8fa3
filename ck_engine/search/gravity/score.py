"""The score of a position with gravity: the sum of the table entries of its states.

`list_entries` names every one of them. `score` gives their sum with three shortcuts, whose tables
`prepare` derives from the weights:

- Each drop adds its square's entry to `frame.scores`, as if no lines crossed on empty squares.
- Each line that misses 2 then adds what it changes on its two empty squares.
- Lines with no piece all score the same, so they are only counted.
"""

from ck_engine.game.rules import EMPTY, NEUTRAL
from ck_engine.search.compiler.intrinsics import bit_count, copy_chunks, lowest_bit
from ck_engine.search.compiler.jit import ONE, helper, inlined, uint64
from ck_engine.search.frames import for_turn
from ck_engine.search.gravity.board import NO_LINES, WORD, near_lines, words_in_use
from ck_engine.search.gravity.columns import column_state, prospects_entry, sum_columns
from ck_engine.search.structs import GAP, PATTERN, Array, Struct

_CONTENTS = uint64(NEUTRAL + 1)  # a square has this many states


@inlined
def _line_entries(board: Struct, frame: Struct, line: int) -> tuple[int, int]:
    """The entries of a live line's pattern and gap."""
    codes = frame.lanes.codes
    return board.first_entries[line] + codes[line, PATTERN], uint64(codes[line, GAP])


@inlined
def _square_entry(engine: Struct, square: int, piece: int) -> int:
    return engine.first_square + _CONTENTS * square + uint64(piece)


@inlined
def _sum_lines(engine: Struct, frame: Struct, view: Struct) -> int:
    """The score of the live lines' patterns and gaps."""
    board, total = engine.with_gravity, 0
    for word in range(words_in_use(engine)):
        sets = frame.sets[word]
        blank = sets.live[0] & ~sets.started & view.counted_blanks
        total += bit_count(blank) * view.blank_score
        lines = (sets.live[0] | sets.live[1]) ^ blank
        while lines:
            pattern, gap = _line_entries(board, frame, WORD * word + lowest_bit(lines))
            total += view.scores[pattern] + view.scores[gap]
            lines &= lines - ONE
    return total


@inlined
def _sum_crossings(engine: Struct, frame: Struct, view: Struct) -> int:
    """Count the lines that miss 2 into `board.crossings`. Returns what that adds to the score."""
    board, total = engine.with_gravity, 0
    copy_chunks(board.crossings, board.no_crossings, engine.crossing_chunks)
    states, gains = board.crossings.states, view.crossing_gains
    for word in range(words_in_use(engine)):
        for seat in range(2):
            lines = near_lines(frame, seat, word)
            while lines:
                line = WORD * word + lowest_bit(lines)
                empty = board.shapes[frame.lanes.codes[line, PATTERN]].empty
                one, other = board.line_squares[line, empty[0]], board.line_squares[line, empty[1]]
                first, second = states[one, seat], states[other, seat]
                total += gains[first] + gains[second]
                states[one, seat], states[other, seat] = first + 1, second + 1
                lines &= lines - ONE
    return total


@inlined
def score(engine: Struct, frame: Struct) -> int:
    """The evaluation for `engine.seat`, without tuples."""
    view = engine.with_gravity.views[engine.seat, frame.turn]
    total, counters = sum_columns(engine, frame, view.scores)
    total += for_turn(frame.scores, frame.turn)
    total += view.scores[engine.board_entries[frame.count] + counters]
    if engine.weighs_prospects:
        total += view.scores[prospects_entry(engine, frame, counters)]
    if engine.weighs_crossings:
        total += _sum_crossings(engine, frame, view)
    return total + _sum_lines(engine, frame, view)


@inlined
def _prepare_view(engine: Struct, view: Struct, table: Array, turn: int) -> None:
    board, scores = engine.with_gravity, view.scores
    for entry in range(engine.entry_count):
        scores[entry] = for_turn(table[entry], turn)
    for entry in range(engine.first_crossing, engine.first_column - ONE):
        view.crossing_gains[entry - engine.first_crossing] = scores[entry + ONE] - scores[entry]
    # A custom family may tell lines with no piece apart.
    view.blank_score, alike = scores[board.first_entries[0] + board.blank_pattern], True
    for line in range(engine.line_count):
        alike &= scores[board.first_entries[line] + board.blank_pattern] == view.blank_score
    for gap in range(board.blank_gaps[0], board.blank_gaps[1]):
        alike &= scores[gap] == 0
    view.counted_blanks = ~NO_LINES if alike else NO_LINES


@helper
def prepare(engine: Struct, seat: int) -> int:
    """Derive a seat's shortcuts from a new score table. Returns the empty board's `scores`."""
    board, table, total = engine.with_gravity, engine.scores[seat], 0
    for turn in range(2):
        _prepare_view(engine, board.views[seat, turn], table, uint64(turn))
    for square in range(engine.area):
        states = board.no_crossings.states[square]
        empty = table[_square_entry(engine, square, EMPTY)]
        empty += table[engine.first_crossing + states[0]] + table[engine.first_crossing + states[1]]
        total += empty
        for piece in range(_CONTENTS):
            gain = table[_square_entry(engine, square, piece)] - empty
            board.piece_scores[seat, square, piece] = gain
    return total


@helper
def list_entries(engine: Struct) -> int:
    """Put the entries of the root's states in `engine.root_entries`, and return their number."""
    board, root, entries = engine.with_gravity, engine.frames[0], engine.root_entries
    view = board.views[0, 0]  # any will do: the sums are thrown away
    counters, count = sum_columns(engine, root, view.scores)[1], 2
    entries[0] = engine.board_entries[root.count] + counters
    entries[1] = prospects_entry(engine, root, counters)
    for column in range(engine.width):
        entries[count] = engine.first_column
        if root.hot_columns >> column & 1:
            entries[count] += column_state(engine, root, column)
        count += 1
    for line in range(engine.line_count):
        live = root.sets[line // WORD].live
        if (live[0] | live[1]) >> line % WORD & ONE:
            entries[count], entries[count + 1] = _line_entries(board, root, line)
            count += 2
    _sum_crossings(engine, root, view)
    for square in range(engine.area):
        if square < root.lanes.tops[engine.column_of[square]]:
            entries[count] = _square_entry(engine, square, board.root_pieces[square])
            count += 1
        else:
            entries[count] = _square_entry(engine, square, EMPTY)
            entries[count + 1] = engine.first_crossing + board.crossings.states[square, 0]
            entries[count + 2] = engine.first_crossing + board.crossings.states[square, 1]
            count += 3
    return count
