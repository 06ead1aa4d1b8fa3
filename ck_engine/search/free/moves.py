"""The squares that are worth trying, and how promising each is.

A node has dozens of candidates and mostly tries one or two. So it makes no list: it keeps a
priority for each square, 0 for one that is no candidate, and finds the best with vectors.
"""

from ck_engine.game.packed import NO_MOVE
from ck_engine.search.compiler.intrinsics import bit_count, greatest_lane, lanes_within, lowest_bit
from ck_engine.search.compiler.jit import ONE, TWO, helper, inlined, int64, uint16, uint32, uint64
from ck_engine.search.frames import LAST, of_seat, ranked, winning_move
from ck_engine.search.free.board import NEIGHBOR_LEVELS, crossing_slot, square_slot
from ck_engine.search.structs import CHUNK_LANES, INVERSE_BITS, Struct

# How much a square gains from a line through it that misses 2, or 3.
URGENCY = (16, 3)
# On a large board, a square that touches no piece is tried only if it is this urgent for one
# player: on one line that misses 2, or on three that miss 3.
DISTANT_URGENCY = 9
_OWN_URGENCY, _OTHER_URGENCY = 5, 4
_LANES = uint64(CHUNK_LANES)
_ABOVE_ALL = 0xFFFF


@inlined
def _added(engine: Struct, frame: Struct, slot: int) -> int:
    """What the pieces have added to a slot's state."""
    return uint16(frame.slots.states[slot] - engine.empty_board.slots.states[slot])


@inlined
def _urgency(engine: Struct, frame: Struct, square: int, seat: int) -> int:
    """Of an empty square."""
    lines = _added(engine, frame, crossing_slot(engine, square, seat))
    missing2 = uint16(uint32(lines * engine.missing2_inverse) >> INVERSE_BITS)
    missing3 = lines - missing2 * engine.missing2_step
    return uint16(URGENCY[0] * missing2 + URGENCY[1] * missing3)


@inlined
def _chunks(engine: Struct) -> int:
    """How many it takes to hold a lane for each square."""
    return (engine.area + _LANES - ONE) // _LANES


@inlined
def _rate_squares(engine: Struct, frame: Struct, near_only: bool) -> None:
    """The tests are joined by & and |, not `and` and `or`, so that it runs on whole vectors."""
    turn, priorities = frame.turn, frame.priorities
    for square in range(_chunks(engine) * _LANES):
        neighbors = _added(engine, frame, square_slot(engine, square))
        own = _urgency(engine, frame, square, turn)
        other = _urgency(engine, frame, square, ONE - turn)
        least = engine.free.least_priorities[square]
        near = (neighbors != 0) | (own >= DISTANT_URGENCY) | (other >= DISTANT_URGENCY)
        candidate = (least != 0) & (neighbors < NEIGHBOR_LEVELS) & (near | (not near_only))
        priority = uint16(least + _OWN_URGENCY * own + _OTHER_URGENCY * other)
        priorities[square] = priority if candidate else uint16(0)


@inlined
def _offer_only(engine: Struct, frame: Struct, square: int) -> int:
    for other in range(_chunks(engine) * _LANES):
        frame.priorities[other] = 0
    frame.priorities[square] = 1
    return 1


@helper
def offer_moves(engine: Struct, frame: Struct, safe_only: bool, near_only: bool) -> int:
    """Fill `frame.priorities`, and return the number of candidates."""
    other = ONE - frame.turn
    if safe_only and of_seat(frame.wins, other):
        return _offer_only(engine, frame, uint64(winning_move(engine, frame, other)) >> ONE)
    if near_only and frame.count == 0:
        center = (engine.width >> ONE) * engine.height + (engine.height >> ONE)
        return _offer_only(engine, frame, center)
    _rate_squares(engine, frame, near_only)
    count = 0
    for chunk in range(_chunks(engine)):
        count += bit_count(lanes_within(frame.priorities, chunk * _LANES, 1, _ABOVE_ALL))
    return count


@inlined
def favor(frame: Struct, move: int, priority: int) -> None:
    square = uint64(move) >> ONE
    if move != NO_MOVE and frame.priorities[square]:
        frame.priorities[square] += priority


@inlined
def take_move(engine: Struct, frame: Struct) -> int:
    """Remove the best candidate, of which there must be one. Among equals it is the lowest."""
    best = greatest_lane(frame.priorities, _chunks(engine))
    start = found = uint64(0)
    while not found:  # two chunks at a time, so that a board of 64 squares needs no second turn
        found = lanes_within(frame.priorities, start, best, _ABOVE_ALL)
        found |= lanes_within(frame.priorities, start + _LANES, best, _ABOVE_ALL) << _LANES
        start += TWO * _LANES
    square = start - TWO * _LANES + lowest_bit(found)
    frame.priorities[square] = 0
    return 2 * int64(square)


@helper
def list_moves(engine: Struct, frame: Struct, safe_only: bool, near_only: bool) -> int:
    offer_moves(engine, frame, safe_only, near_only)
    count = 0
    for chunk in range(_chunks(engine)):
        candidates = lanes_within(frame.priorities, chunk * _LANES, 1, _ABOVE_ALL)
        while candidates:
            square = chunk * _LANES + lowest_bit(candidates)
            frame.moves[count] = ranked(2 * int64(square), int64(frame.priorities[square]))
            count, candidates = count + 1, candidates & (candidates - ONE)
    frame.moves[count] = LAST
    return count
