"""The squares that are worth trying, and how promising each is.

A node has dozens of candidates and mostly tries one or two. So it makes no list: it keeps a
priority for each square, 0 for one that is no candidate, and finds the best with vectors.
"""

from ck_engine.game.packed import NO_MOVE
from ck_engine.search.compiler.intrinsics import bit_count, greatest_lane, lanes_within, lowest_bit
from ck_engine.search.compiler.jit import ONE, TWO, helper, inlined, int64, uint16, uint32, uint64
from ck_engine.search.frames import LAST, of_seat, ranked, winning_move
from ck_engine.search.free.board import NEIGHBOR_LEVELS, crossing_slot, square_slot
from ck_engine.search.structs import CHUNK_LANES, FAINT_BITS, INVERSE_BITS, MERIT_BITS, Struct

# On a large board, a square that touches no piece is tried only if it is on one line that misses 2,
# or on this many of one player's that miss 3.
_DISTANT_LINES = 3
_LANES = uint64(CHUNK_LANES)
_ABOVE_ALL = 0xFFFF
_FAINT_MASK = (1 << FAINT_BITS) - 1
_LARGEST_CREDIT = 400


@inlined
def _added(engine: Struct, frame: Struct, slot: int) -> int:
    """What the pieces have added to a slot's state."""
    return uint16(frame.slots.states[slot] - engine.empty_board.slots.states[slot])


@inlined
def _lines(engine: Struct, frame: Struct, square: int, seat: int) -> tuple[int, int]:
    """How many of the seat's lines through an empty square miss 2, and how many miss 3."""
    lines = _added(engine, frame, crossing_slot(engine, square, seat))
    missing2 = uint16(uint32(lines * engine.missing2_inverse) >> INVERSE_BITS)
    return missing2, uint16(lines - missing2 * engine.missing2_step)


@inlined
def makes_three(engine: Struct, frame: Struct, move: int) -> bool:
    """Whether it leaves two of the mover's lines missing 2, as an open three in gomoku does."""
    return _lines(engine, frame, uint64(move) >> ONE, frame.turn)[1] >= 2


@inlined
def _chunks(engine: Struct) -> int:
    """How many it takes to hold a lane for each square."""
    return (engine.area + _LANES - ONE) // _LANES


@inlined
def _rate_squares(engine: Struct, frame: Struct, near_only: bool, threats_only: bool) -> None:
    """The tests are joined by & and |, not `and` and `or`, so that it runs on whole vectors."""
    turn, priorities = frame.turn, frame.priorities
    attack2, attack3 = uint16(engine.settings.attack2), uint16(engine.settings.attack3)
    block2, block3 = uint16(engine.settings.block2), uint16(engine.settings.block3)
    attack4, block4 = uint16(engine.settings.attack4), uint16(engine.settings.block4)
    first4, second4 = (block4, attack4) if turn else (attack4, block4)
    history = uint16(0 if threats_only else engine.settings.history)
    for square in range(_chunks(engine) * _LANES):
        neighbors = _added(engine, frame, square_slot(engine, square))
        own2, own3 = _lines(engine, frame, square, turn)
        other2, other3 = _lines(engine, frame, square, ONE - turn)
        least = engine.free.least_priorities[square]
        urgent = (own2 | other2) != 0
        near = (neighbors != 0) | (own3 >= _DISTANT_LINES) | (other3 >= _DISTANT_LINES)
        wanted = urgent | (near | (not near_only)) & (not threats_only)
        candidate = (least != 0) & (neighbors < NEIGHBOR_LEVELS) & wanted
        faint = frame.faint.counts[square]
        early = first4 * (faint & _FAINT_MASK) + second4 * (faint >> FAINT_BITS)
        late = attack2 * own2 + attack3 * own3 + block2 * other2 + block3 * other3
        merit = uint16(uint32(history * engine.merits[turn, square]) >> MERIT_BITS)
        priority = uint16(least + early + late + merit)
        priorities[square] = priority if candidate else uint16(0)


@inlined
def _offer_only(engine: Struct, frame: Struct, square: int) -> int:
    for other in range(_chunks(engine) * _LANES):
        frame.priorities[other] = 0
    frame.priorities[square] = 1
    return 1


@helper
def offer_moves(
    engine: Struct, frame: Struct, safe_only: bool, near_only: bool, threats_only: bool
) -> int:
    """Fill `frame.priorities`, and return the number of candidates.

    `threats_only` keeps just the squares where either player could make a threat.
    """
    other = ONE - frame.turn
    if safe_only and of_seat(frame.wins, other):
        return _offer_only(engine, frame, uint64(winning_move(engine, frame, other)) >> ONE)
    if near_only and frame.count == 0:
        center = (engine.width >> ONE) * engine.height + (engine.height >> ONE)
        return _offer_only(engine, frame, center)
    _rate_squares(engine, frame, near_only, threats_only)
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
def forget_cutoffs(engine: Struct) -> None:
    for square in range(engine.area):
        engine.merits[0, square] = engine.merits[1, square] = 1 << MERIT_BITS


@helper
def note_cutoff(engine: Struct, frame: Struct, depth: int, place: int) -> None:
    """The move at `place` in `frame.moves` gains merit, and those tried before it lose some."""
    credit = min(12 * depth * (depth + 2), _LARGEST_CREDIT)
    for at in range(place + 1):
        square = uint64(frame.moves[at]) >> ONE
        merit = int64(engine.merits[frame.turn, square])
        change = credit * ((2 << MERIT_BITS) - merit) if at == place else -credit * merit // 2
        engine.merits[frame.turn, square] = merit + (change >> MERIT_BITS)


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
    offer_moves(engine, frame, safe_only, near_only, False)
    count = 0
    for chunk in range(_chunks(engine)):
        candidates = lanes_within(frame.priorities, chunk * _LANES, 1, _ABOVE_ALL)
        while candidates:
            square = chunk * _LANES + lowest_bit(candidates)
            frame.moves[count] = ranked(2 * int64(square), int64(frame.priorities[square]))
            count, candidates = count + 1, candidates & (candidates - ONE)
    frame.moves[count] = LAST
    return count
