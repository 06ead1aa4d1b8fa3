"""The one search: negamax alpha-beta for every game, for play and for the solver."""

from ck_engine.search.board import key_after, play, score_of
from ck_engine.search.jit import flag_at, helper, inlined, int64, kernel, prefetch, uint64
from ck_engine.search.moves import (
    UNSETTLED,
    final_score,
    list_moves,
    move_of,
    pick_move,
    winning_columns,
    winning_move,
)
from ck_engine.search.records import (
    ENGINE_TYPE,
    INFINITE,
    LOWER_BOUND,
    MOVE_BITS,
    NO_MOVE,
    TABLE_TYPE,
    UPPER_BOUND,
    WIN,
    Record,
)

# Nearer the leaves, a look in the table costs more than it saves.
TABLE_DEPTH = 2
_KILLER_BONUS = 20


@inlined
def count_node(engine: Record) -> bool:
    """Count one more node, unless the search has to stop."""
    if engine.nodes >= engine.max_nodes or flag_at(engine.stop_address):
        engine.aborted = True
        return False
    engine.nodes += 1
    return True


@inlined
def enter(engine: Record, frame: Record, child: Record, move: int, depth: int) -> int:
    """Play `move` into `child`. Returns the mover's score, or UNSETTLED if it needs a search."""
    child.line_length = 0
    score = final_score(engine, frame, move)
    if score != UNSETTLED:
        return score
    play(engine, frame, child, move)
    if depth > 1 or (
        engine.quiescence and winning_columns(child, uint64(0)) | winning_columns(child, uint64(1))
    ):
        return UNSETTLED
    return -score_of(engine, child)


@helper
def extend_line(frame: Record, child: Record, move: int) -> None:
    frame.line[0] = move
    for index in range(child.line_length):
        frame.line[index + 1] = child.line[index]
    frame.line_length = child.line_length + 1


@inlined
def _favor(frame: Record, count: int, table_move: int, killer: int) -> None:
    index = uint64(0)
    while index < count:
        move = move_of(frame.moves[index])
        bonus = (move == table_move) * INFINITE + (move == killer) * _KILLER_BONUS
        frame.moves[index] += bonus << MOVE_BITS
        index += uint64(1)


@kernel(int64(ENGINE_TYPE, TABLE_TYPE, int64, int64, int64, int64))
def negamax(engine: Record, table: Record, ply: int, depth: int, alpha: int, beta: int) -> int:
    """The score of the unfinished position at `frames[ply]`, for the side to move.

    The result is exact between alpha and beta; at or beyond either it is a bound. At depth 0 and
    below the position is not quiet: someone has a win in one. After an abort it means nothing.
    """
    frame, child = engine.frames[uint64(ply)], engine.frames[uint64(ply + 1)]
    me, pieces = uint64(frame.turn), int64(frame.count)
    depth = min(depth, int64(engine.area) - pieces)
    pruning, principal = engine.pruning, beta - alpha > 1

    # 1. Take a win in one. Failing that, no win comes sooner than in three moves.
    if (pruning or depth <= 0) and winning_columns(frame, me):
        frame.line[0], frame.line_length = winning_move(engine, frame, me), 1
        return WIN - 1 - pieces
    if pruning and alpha >= WIN - 3 - pieces:
        return WIN - 3 - pieces

    # 2. Ask the table. Only the same depth may settle a node, so it never changes a score.
    stored = engine.use_table and depth >= TABLE_DEPTH
    entry, check = table[frame.key & uint64(len(table) - 1)], frame.key + engine.salt
    table_move = NO_MOVE
    if stored and entry.check == check:
        table_move = int64(entry.move)
        if entry.depth == min(depth, 255) and not (pruning and principal):
            above = entry.bounds & LOWER_BOUND and entry.score >= beta
            below = entry.bounds & UPPER_BOUND and entry.score <= alpha
            if above or below or entry.bounds == LOWER_BOUND + UPPER_BOUND:
                return int64(entry.score)

    # 3. List the moves. Those that allow a win in one need no search, if the search would see it.
    safe_only = depth <= 0 or (pruning and (depth > 1 or engine.quiescence))
    count = list_moves(engine, frame, safe_only, engine.near_only)
    best, best_move = -(WIN - 2 - pieces) if safe_only else -INFINITE, NO_MOVE

    # 4. Order them: the table's move first, and a nudge for what last refuted a sibling.
    if engine.sorting and count > 1:
        _favor(frame, count, table_move, int64(engine.killers[uint64(ply)]))

    # 5. Search them. After the first, a null window only asks whether a move is any better.
    floor = alpha
    for index in range(count):
        if engine.aborted or not count_node(engine):
            return 0
        move = pick_move(frame, index, count)
        if depth > TABLE_DEPTH:
            prefetch(table[key_after(engine, frame, move) & uint64(len(table) - 1)])
        score = enter(engine, frame, child, move, depth)
        if score == UNSETTLED:
            narrow = pruning and principal and index > 0 and depth > 2
            if narrow:
                score = -negamax(engine, table, ply + 1, depth - 1, -alpha - 1, -alpha)
            if not narrow or alpha < score < beta:
                score = -negamax(engine, table, ply + 1, depth - 1, -beta, -alpha)
        if score > best:
            best, best_move = score, move
            if score >= beta:
                engine.killers[uint64(ply)] = move
                break
            if score > alpha:
                extend_line(frame, child, move)
                alpha = score if pruning else alpha

    # 6. Remember the result.
    if stored and not engine.aborted:
        entry.check, entry.score, entry.depth = check, best, min(depth, 255)
        entry.move = best_move if best > floor else table_move
        entry.bounds = (LOWER_BOUND if best > floor else 0) + (UPPER_BOUND if best < beta else 0)
    return best
