"""What both boards keep alike: masks by seat, the end of a game, and lists of ranked moves."""

import numpy as np

from ck_engine.search.compiler.intrinsics import lowest_bit
from ck_engine.search.compiler.jit import ONE, inlined, int64, uint32, uint64
from ck_engine.search.structs import MOVE_BITS, MOVE_MASK, NEUTRAL_PIECE, OWN, WIN, Struct

UNSETTLED = -(1 << 40)  # in place of a score: the position has to be searched
HALF = uint64(32)
BOTH_SEATS = uint64(1 | 1 << 32)  # the lowest bit of each half of a mask by seat
LAST = 0  # closes a list of moves
TOP_PRIORITY = 1 << 15  # a priority above all that a board gives


@inlined
def of_seat(mask: int, seat: int) -> int:
    """One half of a mask by seat."""
    return uint64(uint32(mask >> HALF * uint64(seat)))


@inlined
def of_either_seat(mask: int) -> int:
    return uint64(uint32(mask | mask >> HALF))


@inlined
def for_turn(scores: int, turn: int) -> int:
    """One of two scores that were added up as one number, which lets a running sum depend on the
    turn at no cost. The low half applies when the first player is to move."""
    low = int64(np.int32(scores))
    return (scores - low) >> 32 if turn else low


@inlined
def winning_move(engine: Struct, frame: Struct, seat: int) -> int:
    """A move with which `seat` would win, if it were that seat's turn. There must be one."""
    column = lowest_bit(of_seat(frame.wins, seat))
    rows = of_seat(frame.hot[OWN].rows[column], seat)
    if not engine.gravity:
        return 2 * int64(column * engine.height + lowest_bit(rows))
    square = uint64(frame.lanes.tops[column])
    if engine.neutral and not rows >> engine.row_of[square] & ONE:
        return 2 * int64(square) + NEUTRAL_PIECE
    return 2 * int64(square)


@inlined
def is_neutral(engine: Struct, move: int) -> bool:
    # The first test lets the builds for other games drop all that depends on this.
    return engine.neutral and move & NEUTRAL_PIECE != 0


@inlined
def final_score(engine: Struct, frame: Struct, move: int) -> int:
    """The mover's score if `move` ends the game, or else UNSETTLED."""
    square, neutral = uint64(move) >> ONE, uint64(is_neutral(engine, move))
    if neutral | of_seat(frame.wins, frame.turn):
        hot = frame.hot[neutral].rows[engine.column_of[square]] >> engine.row_of[square]
        # A neutral piece may complete the opponent's line, or one of each player's: a draw.
        mine, theirs = of_seat(hot, frame.turn) & ONE, of_seat(hot, ONE - frame.turn) & neutral
        if mine | theirs:
            return (WIN - 1 - int64(frame.count)) * (int64(mine) - int64(theirs))
    return 0 if frame.count + ONE == engine.area else UNSETTLED


@inlined
def count_node(engine: Struct) -> bool:
    """Count one more node, unless the search has to stop."""
    if engine.nodes >= engine.node_limit:
        engine.aborted = True
        return False
    engine.nodes += 1
    return True


@inlined
def ranked(move: int, priority: int) -> int:
    """An item of `frame.moves`. Among equal priorities, the lowest move is the greatest."""
    return priority << MOVE_BITS | MOVE_MASK - move


@inlined
def move_of(item: int) -> int:
    return MOVE_MASK - (item & MOVE_MASK)


@inlined
def pick_move(frame: Struct, done: int) -> int:
    """Take the best of the untried moves. A cutoff usually comes before a sort would pay."""
    at, best = uint64(done) + ONE, frame.moves[uint64(done)]
    while frame.moves[at] != LAST:
        item = frame.moves[at]
        frame.moves[at], best = min(item, best), max(item, best)
        at += ONE
    return move_of(best)
