"""The squares that are worth trying, and how promising each is."""

from ck_engine.search.frames import LAST, of_seat, ranked, winning_move
from ck_engine.search.free.board import NEIGHBOR_LEVELS, crossing_slot, square_slot
from ck_engine.search.intrinsics import lanes_within, lowest_bit
from ck_engine.search.jit import ONE, helper, inlined, int64, uint16, uint32, uint64
from ck_engine.search.records import CHUNK_LANES, INVERSE_BITS, MOVE_BITS, Record

# How much a square gains from a line through it that misses 2, or 3.
URGENCY = (16, 3)
# On a large board, a square that touches no piece is tried only if it is this urgent for one
# player: on one line that misses 2, or on three that miss 3.
DISTANT_URGENCY = 9
_OWN_URGENCY, _OTHER_URGENCY = 5, 4


@inlined
def _added(engine: Record, frame: Record, slot: int) -> int:
    """What the pieces have added to a slot's state."""
    return uint16(frame.slots.states[slot] - engine.empty_board.slots.states[slot])


@inlined
def _urgency(engine: Record, frame: Record, square: int, seat: int) -> int:
    """Of an empty square."""
    lines = _added(engine, frame, crossing_slot(engine, square, seat))
    missing2 = uint32(lines * engine.missing2_inverse) >> INVERSE_BITS
    missing3 = lines - missing2 * engine.missing2_step
    return uint16(URGENCY[0] * missing2 + URGENCY[1] * missing3)


@inlined
def _rate_squares(engine: Record, frame: Record, near_only: bool) -> None:
    """Set `priorities` to 0 for a square that is no candidate, and else to 1 more than its own.

    The tests are joined by & and |, not `and` and `or`, so that the loop runs on whole vectors.
    """
    turn, priorities = frame.turn, engine.free.priorities
    for square in range(engine.area):
        neighbors = _added(engine, frame, square_slot(engine, square))
        own = _urgency(engine, frame, square, turn)
        other = _urgency(engine, frame, square, ONE - turn)
        near = (neighbors != 0) | (own >= DISTANT_URGENCY) | (other >= DISTANT_URGENCY)
        candidate = (neighbors < NEIGHBOR_LEVELS) & (near | (not near_only))
        priority = _OWN_URGENCY * own + _OTHER_URGENCY * other
        priorities[square] = priority + 1 if candidate else 0


@helper
def list_moves(engine: Record, frame: Record, safe_only: bool, near_only: bool) -> int:
    other = ONE - frame.turn
    if safe_only and of_seat(frame.wins, other):
        frame.moves[0], frame.moves[1] = ranked(winning_move(engine, frame, other), 0), LAST
        return 1
    if near_only and frame.count == 0:
        center = (engine.width >> ONE) * engine.height + (engine.height >> ONE)
        frame.moves[0], frame.moves[1] = engine.square_moves[center], LAST
        return 1
    _rate_squares(engine, frame, near_only)
    count, priorities, start = uint64(0), engine.free.priorities, uint64(0)
    while start < engine.area:
        candidates = lanes_within(priorities, start, 1, 0xFFFF)
        while candidates:
            square = start + lowest_bit(candidates)
            frame.moves[count] = engine.square_moves[square] + (priorities[square] - 1 << MOVE_BITS)
            count, candidates = count + ONE, candidates & (candidates - ONE)
        start += uint64(CHUNK_LANES)
    frame.moves[count] = LAST
    return int64(count)
