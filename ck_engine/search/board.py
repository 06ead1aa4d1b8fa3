"""The compiled board, as the search sees it. gravity/ and free/ hold the two kinds.

No feature is known here. A board only keeps state numbers and adds up their entries in the score
table; evaluation/states/ defines the states.
"""

import ck_engine.search.tuples as tuples
from ck_engine.game.rules import NEUTRAL
from ck_engine.search.compiler.intrinsics import copy_bytes
from ck_engine.search.compiler.jit import (
    ENGINE_TYPE,
    ONE,
    helper,
    inlined,
    int64,
    kernel,
    uint16,
    uint64,
    void,
)
from ck_engine.search.frames import for_turn, is_neutral, pick_move
from ck_engine.search.free import board as free, moves as free_moves
from ck_engine.search.gravity import (
    board as gravity,
    moves as gravity_moves,
    score as gravity_score,
)
from ck_engine.search.structs import FRAME, SALT_STEP, Array, Struct

_FRAME_BYTES = FRAME.itemsize


@inlined
def score_of(engine: Struct, frame: Struct) -> int:
    """The evaluation for the side to move. Skipping tuples far from the window saves no time."""
    if engine.gravity:
        score = gravity_score.score(engine, frame)
        if engine.tuples.count:
            score += tuples.score_for_turn(engine, frame)
    else:
        score = for_turn(free.scores(engine, frame), frame.turn)
    return score if frame.turn == engine.seat else -score


@inlined
def list_moves(engine: Struct, frame: Struct, safe_only: bool, near_only: bool) -> int:
    """Fill `frame.moves`, and return their number.

    `safe_only` is for a mover who cannot win at once. It may leave out any move after which the
    opponent certainly can, so the list may be empty.
    """
    if engine.gravity:
        return gravity_moves.list_moves(engine, frame, safe_only)
    return free_moves.list_moves(engine, frame, safe_only, near_only)


@inlined
def offer_moves(engine: Struct, frame: Struct, safe_only: bool, threats_only: bool) -> int:
    """Like `list_moves`, in whichever form is quickest for `favor` and `take_move`."""
    if engine.gravity:
        return gravity_moves.list_moves(engine, frame, safe_only)
    return free_moves.offer_moves(engine, frame, safe_only, engine.near_only, threats_only)


@inlined
def favor(engine: Struct, frame: Struct, move: int, priority: int) -> None:
    """Add to the priority of `move`, if it is on offer."""
    if engine.gravity:
        gravity_moves.favor(frame, move, priority)
    else:
        free_moves.favor(frame, move, priority)


@inlined
def take_move(engine: Struct, frame: Struct, done: int) -> int:
    """The best move still on offer, after `done` have been taken."""
    return pick_move(frame, done) if engine.gravity else free_moves.take_move(engine, frame)


@inlined
def _place(engine: Struct, frame: Struct, child: Struct, square: int, piece: int) -> None:
    child.key = frame.key ^ engine.zobrist[square, piece]
    child.count, child.turn = frame.count + ONE, frame.turn ^ ONE
    if engine.gravity:
        gravity.place(engine, frame, child, square, piece)
        if engine.tuples.count:
            tuples.drop(engine, frame, child, square, piece)
    else:
        free.place(engine, frame, child, square, piece)
        if engine.tuples.count:
            tuples.place(engine, frame, child, square, piece)


@inlined
def _piece_of(engine: Struct, frame: Struct, move: int) -> int:
    return uint64(NEUTRAL) if is_neutral(engine, move) else frame.turn + ONE


@inlined
def key_after(engine: Struct, frame: Struct, move: int) -> int:
    return frame.key ^ engine.zobrist[uint64(move) >> ONE, _piece_of(engine, frame, move)]


@inlined
def play(engine: Struct, frame: Struct, child: Struct, move: int) -> None:
    """Make `child` the position after a legal move."""
    _place(engine, frame, child, uint64(move) >> ONE, _piece_of(engine, frame, move))


@helper
def _place_at_root(engine: Struct, square: int, piece: int) -> None:
    engine.with_gravity.root_pieces[square] = piece
    root = engine.frames[0]
    if not engine.gravity:
        free.count_faint_lines(engine, root, root, square, piece - ONE)
    _place(engine, root, root, square, piece)
    gravity.drop_dead_words(engine)


@inlined
def advance(engine: Struct, move: int) -> None:
    """Make a legal move at the root."""
    _place_at_root(engine, uint64(move) >> ONE, _piece_of(engine, engine.frames[0], move))


@inlined
def list_entries(engine: Struct) -> int:
    """Put the entries of the root's states in `engine.root_entries`, and return their number."""
    return gravity_score.list_entries(engine) if engine.gravity else free.list_entries(engine)


@inlined
def prepare(engine: Struct) -> None:
    """Call this when the score table has changed."""
    for seat in range(2):
        if engine.gravity:
            engine.empty_scores[seat] = gravity_score.prepare(engine, seat)
        else:
            engine.empty_scores[seat] = free.prepare(engine, seat)


@helper
def clear(engine: Struct) -> None:
    """Make the root an empty board, scored for `engine.seat`."""
    copy_bytes(engine.frames[0], engine.empty_board, _FRAME_BYTES)
    engine.leaf_salt += SALT_STEP
    engine.frames[0].scores = engine.empty_scores[engine.seat]
    gravity.drop_dead_words(engine)


@kernel(void(ENGINE_TYPE, uint16[::1], int64))
def load(engine: Struct, cells: Array, turn: int) -> None:
    """Make the root this position."""
    clear(engine)
    for square in range(len(cells)):
        if cells[square]:
            _place_at_root(engine, uint64(square), uint64(cells[square]))
    engine.frames[0].turn = turn
