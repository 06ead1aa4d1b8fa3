"""The compiled board: placing a piece updates the states it touches and the running score.

No feature is known here. The board only moves state numbers and adds up differences of table
entries; evaluation/states.py defines the numbers.
"""

import numpy as np
from numba import void

from ck_engine.evaluation.states import DROPS, WINDOWS
from ck_engine.game.rules import NEUTRAL
from ck_engine.search.jit import (
    copy_bytes,
    helper,
    inlined,
    int64,
    kernel,
    lowest_bit,
    uint16,
    uint64,
)
from ck_engine.search.records import END, ENGINE_TYPE, EVENT_BITS, Record

ONE, TWO = uint64(1), uint64(2)


@inlined
def score_of(engine: Record, frame: Record) -> int:
    """The evaluation for the side to move.

    One 64-bit sum carries two scores, so the tables can depend on the turn at no cost: the low
    half applies when the first player is to move, and the high half when the second is.
    """
    low = int64(np.int32(frame.scores))
    score = (frame.scores - low) >> 32 if frame.turn else low
    return score if frame.turn == engine.seat else -score


@inlined
def _step(frame: Record, slot: int, step: int, table: Record) -> int:
    """Move one state by `step`, modulo 2**16, and return the change in score."""
    before = frame.states[slot]
    after = uint16(before + step)
    frame.states[slot] = after
    return table[after] - table[before]


@inlined
def _update_lines(
    engine: Record, frame: Record, tables: Record, square: int, piece: int, gaps: bool
) -> tuple[int, int]:
    """Advance the lines through `square`, and list in `frame.events` what their squares must hear.

    Returns the number of events, and whether any makes a square hot.
    """
    change, events, hot = 0, uint64(0), uint64(0)
    of_piece = (piece - ONE) * engine.pattern_count
    at = uint64(engine.link_starts[square])
    while engine.links[at].slot != END:
        link = engine.links[at]
        slot, start = link.slot, link.table
        before = frame.states[slot]
        transition = engine.transitions[link.transitions + of_piece + before]
        after = transition.after
        change += tables.lines[start + after] - tables.lines[start + before]
        if gaps:
            change += _step(frame, slot + ONE, link.gap_step + transition.gap_step, tables.gaps)
        frame.states[slot] = after
        # Always written, sometimes kept: a branch here would be unpredictable.
        frame.events[events] = link.squares | transition.event
        events += transition.eventful
        hot |= transition.hot
        at += ONE
    frame.scores += change
    return events, hot


@inlined
def _lift_lines(engine: Record, frame: Record, tables: Record, square: int) -> None:
    change, at = 0, uint64(engine.lift_starts[square])
    while engine.lifts[at].slot != END:
        change += _step(frame, engine.lifts[at].slot, engine.lifts[at].gap_step, tables.gaps)
        at += ONE
    frame.scores += change


@inlined
def _unpack(packed: int) -> tuple[int, int]:
    """A listed event's number, and where its line begins in `engine.line_squares`."""
    return packed & uint64((1 << EVENT_BITS) - 1), packed >> uint64(EVENT_BITS)


@inlined
def _step_along(
    engine: Record, frame: Record, tables: Record, at: int, seat: int, step: int
) -> int:
    change = 0
    while engine.line_squares[at] != END:
        change += _step(frame, engine.line_squares[at] + seat, step, tables.crossings)
        at += ONE
    return change


@inlined
def _update_crossings(
    engine: Record, frame: Record, tables: Record, square: int, events: int
) -> None:
    filled = engine.filled_steps[square]
    change = _step(frame, TWO * square, filled, tables.crossings)
    change += _step(frame, TWO * square + ONE, filled, tables.crossings)
    for index in range(events):
        number, line = _unpack(frame.events[index])
        event = engine.events[number]
        change += _step_along(engine, frame, tables, line, event.seat, event.crossing_step)
        if event.other_step:
            change += _step_along(engine, frame, tables, line, ONE - event.seat, event.other_step)
    frame.scores += change


@inlined
def _mark_hot_squares(engine: Record, frame: Record, events: int) -> int:
    """Returns the columns that have new hot squares."""
    columns = uint64(0)
    for index in range(events):
        number, line = _unpack(frame.events[index])
        event = engine.events[number]
        square = engine.line_squares[line + event.hot_index] >> ONE
        column, row = engine.column_of[square], engine.row_of[square]
        for kind in range(uint64(4)):
            frame.hot[column, kind] |= (event.hot_kinds >> kind & ONE) << row
        columns |= uint64(event.hot_kinds != 0) << column
    return columns


@inlined
def _update_squares(engine: Record, frame: Record, tables: Record, square: int, piece: int) -> None:
    change = _step(
        frame, engine.square_slots + square, piece * engine.neighbor_levels, tables.squares
    )
    if not engine.gravity:
        at = uint64(engine.neighbor_starts[square])
        while engine.neighbors[at] != END:
            change += _step(frame, engine.neighbors[at], ONE, tables.squares)
            at += ONE
    frame.scores += change


@inlined
def _column_state(engine: Record, frame: Record, column: int) -> int:
    hot = frame.hot[column]
    if not engine.gravity:
        first = (hot[0] != 0) + (hot[0] & (hot[0] - ONE) != 0)
        second = (hot[1] != 0) + (hot[1] & (hot[1] - ONE) != 0)
        return uint64(3 * first + second)
    any_kind = hot[0] | hot[1] | hot[2] | hot[3]
    if not any_kind:
        return uint64(0)
    row, rows = lowest_bit(any_kind), engine.window_rows
    window = uint64(0)
    for kind in range(uint64(4)):
        window |= (hot[kind] >> row & ((ONE << rows) - ONE)) << kind * rows
    drops = min(row - frame.heights[column], uint64(DROPS - 1))
    return (row * uint64(DROPS) + drops) * uint64(WINDOWS) + window


@inlined
def _with_bit(bits: int, index: int, condition: int) -> int:
    return bits & ~(ONE << index) | uint64(condition != 0) << index


@helper
def _update_columns(engine: Record, frame: Record, columns: int) -> None:
    """Bring the given columns' states, and what the board counts of them, up to date."""
    table, counters = engine.tables[engine.seat].columns, frame.counters
    while columns:
        column = lowest_bit(columns)
        columns &= columns - ONE
        playable = ONE << frame.heights[column] if engine.gravity else ~uint64(0)
        for kind in range(4):
            frame.ready[kind] = _with_bit(
                frame.ready[kind], column, frame.hot[column, kind] & playable
            )
        for seat in range(2):
            frame.cold[seat] = _with_bit(
                frame.cold[seat], column, frame.hot[column, seat] & playable << ONE
            )
        before, after = frame.column_states[column], _column_state(engine, frame, column)
        frame.column_states[column] = after
        frame.scores += table[after] - table[before]
        counters += engine.column_counters[after] - engine.column_counters[before]
    if counters != frame.counters:
        frame.counters, clipped = counters, uint64(0)
        for _ in range(engine.counter_count):
            clipped = uint64(3) * clipped + min(counters & uint64(0xFF), uint64(2))
            counters >>= uint64(8)
        frame.clipped_counters = clipped


@helper
def place(engine: Record, frame: Record, square: int, piece: int) -> None:
    """Put `piece` on an empty square. With gravity, that must be the lowest of its column."""
    tables = engine.tables[engine.seat]
    column, row = engine.column_of[square], engine.row_of[square]
    frame.key ^= engine.zobrist[uint64(4) * square + piece]
    frame.count += 1
    frame.heights[column] += 1
    frame.open_columns ^= uint64(frame.heights[column] == engine.height) << column

    _update_squares(engine, frame, tables, square, piece)
    events, hot = _update_lines(engine, frame, tables, square, piece, engine.track_gaps)
    if engine.track_gaps:
        _lift_lines(engine, frame, tables, square)
    if engine.track_crossings:
        _update_crossings(engine, frame, tables, square, events)
    if hot | frame.column_states[column]:
        for kind in range(4):
            frame.hot[column, kind] &= ~(ONE << row)
        columns = _mark_hot_squares(engine, frame, events) if hot else uint64(0)
        _update_columns(engine, frame, columns | uint64(frame.column_states[column] != 0) << column)
    board = engine.phase_states[frame.count] + frame.clipped_counters
    frame.scores += tables.board[board] - tables.board[frame.board_state]
    frame.board_state = board


@inlined
def _piece_of(frame: Record, move: int) -> int:
    return uint64(NEUTRAL) if move & 1 else frame.turn + ONE


@inlined
def key_after(engine: Record, frame: Record, move: int) -> int:
    return frame.key ^ engine.zobrist[uint64(4) * (uint64(move) >> ONE) + _piece_of(frame, move)]


@inlined
def advance(engine: Record, frame: Record, move: int) -> None:
    """Make a legal move in place."""
    place(engine, frame, uint64(move) >> ONE, _piece_of(frame, move))
    frame.turn ^= 1


@inlined
def play(engine: Record, frame: Record, child: Record, move: int) -> None:
    """Make `child` the position after a legal move."""
    copy_bytes(child, frame, engine.frame_bytes)
    advance(engine, child, move)


@inlined
def state_count(engine: Record) -> int:
    """How many states make up a position."""
    return int64(engine.slot_count + engine.width) + 1


@inlined
def state_at(engine: Record, frame: Record, slot: int) -> int:
    """The number, as evaluation/states.py counts, of one of a position's `state_count` states."""
    column = slot - int64(engine.slot_count)
    if column < 0:
        return engine.first_states[slot] + frame.states[slot]
    if column < engine.width:
        return engine.first_column + frame.column_states[column]
    return engine.first_board + frame.board_state


@helper
def clear(engine: Record) -> None:
    """Make the root an empty board, scored for `engine.seat`."""
    copy_bytes(engine.frames[0], engine.empty_board, engine.frame_bytes)
    engine.frames[0].scores = engine.tables[engine.seat].empty_board


@kernel(void(ENGINE_TYPE, uint16[::1], int64))
def load(engine: Record, cells: Record, turn: int) -> None:
    """Make the root this position."""
    clear(engine)
    root = engine.frames[0]
    for square in range(len(cells)):
        if cells[square]:
            place(engine, root, uint64(square), uint64(cells[square]))
    root.turn = turn
