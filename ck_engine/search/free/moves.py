"""The squares that are worth trying, and how promising each is."""

from ck_engine.search.frames import LAST, of_seat, ranked, winning_move
from ck_engine.search.free.board import NEIGHBOR_LEVELS, square_slot
from ck_engine.search.jit import ONE, TWO, helper, inlined, int64, uint64
from ck_engine.search.records import MOVE_BITS, Record

# How much a square gains from a line through it that misses 2, or 3.
URGENCY = (16, 3)
# On a large board, a square that touches no piece is tried only if it is this urgent for one
# player: on one line that misses 2, or on three that miss 3.
DISTANT_URGENCY = 9
_OWN_URGENCY, _OTHER_URGENCY = 5, 4


@inlined
def _urgencies(engine: Record, frame: Record, square: int) -> tuple[int, int]:
    own = engine.free.urgency[frame.slots.states[TWO * square + frame.turn]]
    other = engine.free.urgency[frame.slots.states[TWO * square + ONE - frame.turn]]
    return int64(own), int64(other)


@inlined
def _entry(engine: Record, frame: Record, square: int) -> int:
    """Threats and blocks come first."""
    own, other = _urgencies(engine, frame, square)
    urgency = _OWN_URGENCY * own + _OTHER_URGENCY * other
    return engine.square_moves[square] + (urgency << MOVE_BITS)


@helper
def list_moves(engine: Record, frame: Record, safe_only: bool, near_only: bool) -> int:
    other = ONE - frame.turn
    if safe_only and of_seat(frame.wins, other):
        frame.moves[0], frame.moves[1] = ranked(winning_move(engine, frame, other), 0), LAST
        return 1
    if near_only and frame.count == 0:
        center = (engine.width >> ONE) * engine.height + (engine.height >> ONE)
        frame.moves[0], frame.moves[1] = _entry(engine, frame, center), LAST
        return 1
    count = uint64(0)
    for square in range(engine.area):
        # An empty square's state is its state on the empty board, plus its occupied neighbors.
        slot = square_slot(engine, square)
        neighbors = frame.slots.states[slot] - engine.empty_board.slots.states[slot]
        own, theirs = _urgencies(engine, frame, square)
        near = (neighbors != 0) | (max(own, theirs) >= DISTANT_URGENCY)
        if (neighbors < NEIGHBOR_LEVELS) & (near | (not near_only)):
            frame.moves[count] = _entry(engine, frame, square)
            count += ONE
    frame.moves[count] = LAST
    return int64(count)
