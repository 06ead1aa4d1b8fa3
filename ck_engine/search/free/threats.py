"""Wins by threats alone, which a selective search looks for at its leaves.

A threat is a move that makes a hot square, which the opponent has to block. Only a square on a
line that misses 2 can make one, and only a square on two such lines can make two at once.
"""

from ck_engine.search.compiler.intrinsics import lanes_within, lowest_bit
from ck_engine.search.compiler.jit import (
    ENGINE_TYPE,
    ONE,
    TWO,
    helper,
    inlined,
    int64,
    kernel,
    uint64,
)
from ck_engine.search.frames import count_node, winning_move
from ck_engine.search.free.board import crossing_slot, place
from ck_engine.search.structs import CHUNK_LANES, END, WIN, Struct

NO_SQUARE = -1


@inlined
def _next_square(engine: Struct, frame: Struct, seat: int, lines: int, start: int) -> int:
    """The first empty square from `start` on where `lines` or more of the seat's lines miss 2.

    If there is none, the result is no square. Slots beyond the seat's are never in the range.
    """
    none = engine.empty_board.slots.states[crossing_slot(engine, uint64(0), seat)]
    least, filled = none + lines * engine.missing2_step, none + engine.filled_step
    while start < engine.area:
        found = lanes_within(frame.slots.states, crossing_slot(engine, start, seat), least, filled)
        if found:
            return start + lowest_bit(found)
        start += uint64(CHUNK_LANES)
    return start


@inlined
def _try(engine: Struct, ply: int, square: int, seat: int) -> bool:
    """Make `frames[ply + 1]` the board with the seat's piece added, unless the search must stop."""
    if not count_node(engine):
        return False
    frame, child = engine.frames[ply], engine.frames[ply + ONE]
    place(engine, frame, child, square, seat + ONE)
    child.count, child.turn = frame.count + ONE, ONE - seat
    return True


@inlined
def _makes_threat(engine: Struct, frame: Struct, square: int, seat: int) -> bool:
    slot = crossing_slot(engine, square, seat)
    return frame.slots.states[slot] >= engine.empty_board.slots.states[slot] + engine.missing2_step


@inlined
def _makes_two(engine: Struct, frame: Struct, square: int, seat: int) -> bool:
    """Whether the seat's piece would make two hot squares. Two lines may need the same one."""
    board, first = engine.free, END
    of_piece, at = seat * engine.pattern_count, uint64(board.link_starts[square])
    while board.links[at].slot != END:
        link = board.links[at]
        transition = board.transitions[link.transitions + of_piece + frame.slots.states[link.slot]]
        if transition.hot:
            made = int64(board.line_squares[link.squares + transition.hot_index])
            if first != END and made != first:
                return True
            first = made
        at += ONE
    return False


@inlined
def _leads_on(engine: Struct, frame: Struct, square: int, seat: int) -> bool:
    """Whether the seat's threat makes a line that still misses 2 after the block."""
    board, block = engine.free, int64(END)
    of_piece, at = seat * engine.pattern_count, uint64(board.link_starts[square])
    while block == END:
        link = board.links[at]
        transition = board.transitions[link.transitions + of_piece + frame.slots.states[link.slot]]
        if transition.hot:
            block = int64(board.line_squares[link.squares + transition.hot_index])
        at += ONE
    at = uint64(board.link_starts[square])
    while board.links[at].slot != END:
        link = board.links[at]
        transition = board.transitions[link.transitions + of_piece + frame.slots.states[link.slot]]
        if 1 < transition.crossing_step <= engine.missing2_step:  # the line comes to miss 2
            along = uint64(link.squares)
            while board.line_squares[along] != END and board.line_squares[along] != block:
                along += ONE
            if board.line_squares[along] == END:
                return True
        at += ONE
    return False


@helper
def has_double_threat(engine: Struct, frame: Struct, seat: int) -> bool:
    """Whether one piece gives `seat` two new hot squares."""
    square = _next_square(engine, frame, seat, TWO, uint64(0))
    while square < engine.area and not _makes_two(engine, frame, square, seat):
        square = _next_square(engine, frame, seat, TWO, square + ONE)
    return square < engine.area


@inlined
def _in_line(engine: Struct, one: int, other: int) -> bool:
    across = abs(int64(engine.column_of[one]) - int64(engine.column_of[other]))
    up = abs(int64(engine.row_of[one]) - int64(engine.row_of[other]))
    return across == 0 or up == 0 or across == up


@kernel(int64(ENGINE_TYPE, uint64, int64, int64))
def forced_win(engine: Struct, ply: int, threats: int, last: int) -> int:
    """The score of a win for the mover in the quiet position at `frames[ply]`, or 0.

    The win is a double threat, after up to that many single threats whose blocks make no hot
    square. Each prepares another, and is in line with the one before it, whose square is `last`.
    """
    frame, threatened = engine.frames[ply], engine.frames[ply + ONE]
    seat = frame.turn
    if has_double_threat(engine, frame, seat):
        return WIN - int64(frame.count) - 3
    square = _next_square(engine, frame, seat, ONE, uint64(0)) if threats else engine.area
    while square < engine.area:
        follows = last == NO_SQUARE or _in_line(engine, square, uint64(last))
        if follows and _leads_on(engine, frame, square, seat) and _try(engine, ply, square, seat):
            block = uint64(winning_move(engine, threatened, seat)) >> ONE
            # A block only takes lines away, so most last threats can be dismissed before it.
            goes_on = threats > 1 or has_double_threat(engine, threatened, seat)
            is_quiet = not _makes_threat(engine, threatened, block, ONE - seat)
            if goes_on and is_quiet and _try(engine, ply + ONE, block, ONE - seat):
                win = forced_win(engine, ply + TWO, threats - 1, int64(square))
                if win:
                    return win
        square = _next_square(engine, frame, seat, ONE, square + ONE)
    return 0
