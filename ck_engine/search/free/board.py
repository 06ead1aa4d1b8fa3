"""Placing a piece on any empty square."""

from ck_engine.search.compiler.intrinsics import copy_bytes, lowest_bit
from ck_engine.search.compiler.jit import ONE, TWO, helper, inlined, int64, uint16, uint64
from ck_engine.search.frames import BOTH_SEATS, HALF, of_seat
from ck_engine.search.structs import END, OWN, Array, Struct

NEIGHBOR_LEVELS = uint64(9)  # a square's state counts its occupied neighbors


@inlined
def crossing_slot(engine: Struct, square: int, seat: int) -> int:
    return uint64(seat) * engine.area + square


@inlined
def square_slot(engine: Struct, square: int) -> int:
    return TWO * engine.area + square


@inlined
def _step(frame: Struct, slot: int, step: int, table: Array) -> int:
    """Move one state by `step`, modulo 2**16, and return the change in score."""
    before = frame.slots.states[slot]
    after = frame.slots.states[slot] = uint16(before + step)
    return table[after] - table[before]


@inlined
def _update_squares(engine: Struct, frame: Struct, table: Array, square: int, piece: int) -> None:
    board = engine.free
    change = _step(frame, square_slot(engine, square), piece * NEIGHBOR_LEVELS, table)
    change += _step(frame, crossing_slot(engine, square, uint64(0)), engine.filled_step, table)
    change += _step(frame, crossing_slot(engine, square, ONE), engine.filled_step, table)
    at = uint64(board.neighbor_starts[square])
    while board.neighbors[at] != END:
        change += _step(frame, board.neighbors[at], ONE, table)
        at += ONE
    frame.scores += change


@inlined
def _update_lines(engine: Struct, frame: Struct, table: Array, square: int, piece: int) -> int:
    """Advance the lines through `square`. Returns how many events their squares must hear."""
    board, change, events = engine.free, 0, uint64(0)
    of_piece, at = (piece - ONE) * engine.pattern_count, uint64(board.link_starts[square])
    while board.links[at].slot != END:
        link = board.links[at]
        before = frame.slots.states[link.slot]
        number = link.transitions + of_piece + before
        after = board.transitions[number].after
        change += table[link.first_entry + after] - table[link.first_entry + before]
        frame.slots.states[link.slot] = after
        # Always written, sometimes kept: a branch here would be unpredictable.
        board.events[events, 0], board.events[events, 1] = link.squares, number
        events += uint64(board.transitions[number].crossing_step != 0)
        at += ONE
    frame.scores += change
    return events


@inlined
def _update_crossings(engine: Struct, frame: Struct, table: Array, events: int) -> int:
    """Returns the columns that have new hot squares."""
    board, change, columns = engine.free, 0, uint64(0)
    for event in range(events):
        at, transition = uint64(board.events[event, 0]), board.transitions[board.events[event, 1]]
        seat, step = transition.seat, transition.crossing_step
        if transition.hot:
            square = board.line_squares[at + transition.hot_index]
            column = engine.column_of[square]
            frame.hot[OWN].rows[column] |= ONE << HALF * seat + engine.row_of[square]
            columns |= ONE << column
        while board.line_squares[at] != END:
            slot = crossing_slot(engine, uint64(board.line_squares[at]), uint64(seat))
            change += _step(frame, slot, step, table)
            at += ONE
    frame.scores += change
    return columns


@inlined
def _up_to_two(bits: int) -> int:
    return uint64(bits != 0) + uint64(bits & (bits - ONE) != 0)


@inlined
def _column_entry(engine: Struct, frame: Struct, column: int) -> int:
    hot = frame.hot[OWN].rows[column]
    return (
        engine.first_column + uint64(3) * _up_to_two(of_seat(hot, 0)) + _up_to_two(of_seat(hot, 1))
    )


@helper
def _sum_columns(engine: Struct, frame: Struct) -> tuple[int, int]:
    """The score of the columns with a hot square, and the entry of the board that they make."""
    columns, total = of_seat(frame.wins, 0) | of_seat(frame.wins, 1), 0
    first = second = uint64(0)
    while columns:
        column = lowest_bit(columns)
        total += engine.scores[engine.seat, _column_entry(engine, frame, column)]
        first += _up_to_two(of_seat(frame.hot[OWN].rows[column], 0))
        second += _up_to_two(of_seat(frame.hot[OWN].rows[column], 1))
        columns &= columns - ONE
    return total, engine.board_entries[frame.count] + uint64(3) * min(first, TWO) + min(second, TWO)


@inlined
def scores(engine: Struct, frame: Struct) -> int:
    total, whole_board = _sum_columns(engine, frame)
    return frame.scores + total + engine.scores[engine.seat, whole_board]


@helper
def place(engine: Struct, frame: Struct, child: Struct, square: int, piece: int) -> None:
    """Make `child`, which may be `frame`, the board with `piece` on an empty square."""
    table, column = engine.scores[engine.seat], engine.column_of[square]
    copy_bytes(child.slots, frame.slots, int64(TWO * engine.slot_count))
    copy_bytes(child.hot[OWN], frame.hot[OWN], int64(uint64(8) * engine.width))
    child.scores, child.wins, child.square = frame.scores, frame.wins, square
    # Without gravity every hot square is playable, so filled ones have to go.
    child.hot[OWN].rows[column] &= ~(BOTH_SEATS << engine.row_of[square])
    _update_squares(engine, child, table, square, piece)
    events = _update_lines(engine, child, table, square, piece)
    changed = _update_crossings(engine, child, table, events) | ONE << column
    while changed:
        column = lowest_bit(changed)
        hot = child.hot[OWN].rows[column]
        seats = uint64(of_seat(hot, 0) != 0) | uint64(of_seat(hot, 1) != 0) << HALF
        child.wins = child.wins & ~(BOTH_SEATS << column) | seats << column
        changed &= changed - ONE


@helper
def count_faint_lines(engine: Struct, frame: Struct, child: Struct, square: int, seat: int) -> None:
    """Give `child` the counts after a piece on a square that is still empty in `frame`.

    A move changes many faint lines, and only the ordering needs them, so `place` leaves them out.
    """
    board, counts = engine.free, child.faint.counts
    copy_bytes(child.faint, frame.faint, int64(TWO * engine.area))
    of_piece, at = seat * engine.pattern_count, uint64(board.link_starts[square])
    while board.links[at].slot != END:
        link = board.links[at]
        transition = board.transitions[link.transitions + of_piece + frame.slots.states[link.slot]]
        along = uint64(link.squares)
        while transition.faint_step and board.line_squares[along] != END:
            counts[board.line_squares[along]] += transition.faint_step
            along += ONE
        at += ONE


@helper
def prepare(engine: Struct, seat: int) -> int:
    """The empty board's part of the score, under a new table."""
    total = 0
    for slot in range(engine.slot_count):
        entry = engine.free.first_entries[slot] + engine.empty_board.slots.states[slot]
        total += engine.scores[seat, entry]
    return total


@helper
def list_entries(engine: Struct) -> int:
    """Put the entries of the root's states in `engine.root_entries`, and return their number."""
    root, count = engine.frames[0], engine.slot_count
    for slot in range(count):
        engine.root_entries[slot] = engine.free.first_entries[slot] + root.slots.states[slot]
    for column in range(engine.width):
        engine.root_entries[count + column] = _column_entry(engine, root, column)
    engine.root_entries[count + engine.width] = _sum_columns(engine, root)[1]
    return int64(count + engine.width) + 1
