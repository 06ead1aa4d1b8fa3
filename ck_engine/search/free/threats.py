"""Wins by threats alone, which a selective search looks for at its leaves.

A threat is a move that makes a hot square, which the opponent has to block. Only a square on a
line that misses 2 can make one, and only a square on two such lines can make two at once.
"""

from ck_engine.search.compiler.intrinsics import lanes_within, lowest_bit
from ck_engine.search.compiler.jit import ONE, TWO, helper, inlined, int64, uint64
from ck_engine.search.frames import count_node, of_seat, winning_move
from ck_engine.search.free.board import crossing_slot, place
from ck_engine.search.structs import CHUNK_LANES, OWN, WIN, Struct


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
    place(engine, engine.frames[ply], engine.frames[ply + ONE], square, seat + ONE)
    return True


@helper
def _has_double_threat(engine: Struct, ply: int, seat: int) -> bool:
    """Whether one piece gives `seat` two hot squares. Two lines may need the same one."""
    frame, after = engine.frames[ply], engine.frames[ply + ONE]
    square = _next_square(engine, frame, seat, TWO, uint64(0))
    while square < engine.area and _try(engine, ply, square, seat):
        columns = of_seat(after.wins, seat)
        rows = of_seat(after.hot[OWN].rows[lowest_bit(columns)], seat)
        if columns & (columns - ONE) or rows & (rows - ONE):
            return True
        square = _next_square(engine, frame, seat, TWO, square + ONE)
    return False


@helper
def forced_win(engine: Struct, ply: int) -> int:
    """The score of a win for the mover in the quiet position at `frames[ply]`, or 0.

    The win is a double threat, now or after one threat whose block makes no hot square.
    """
    frame, threatened = engine.frames[ply], engine.frames[ply + ONE]
    seat, count = frame.turn, int64(frame.count)
    if _has_double_threat(engine, ply, seat):
        return WIN - count - 3
    square = _next_square(engine, frame, seat, ONE, uint64(0))
    while square < engine.area and _try(engine, ply, square, seat):
        # A block only takes lines away, so most threats can be dismissed before it.
        if _next_square(engine, threatened, seat, TWO, uint64(0)) < engine.area:
            block = uint64(winning_move(engine, threatened, seat)) >> ONE
            quiet = _try(engine, ply + ONE, block, ONE - seat) and not engine.frames[ply + TWO].wins
            if quiet and _has_double_threat(engine, ply + TWO, seat):
                return WIN - count - 5
        square = _next_square(engine, frame, seat, ONE, square + ONE)
    return 0
