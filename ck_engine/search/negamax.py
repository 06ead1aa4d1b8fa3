"""The one search: negamax alpha-beta for every game, for play and for the solver."""

from ck_engine.game.packed import NO_MOVE
from ck_engine.search.board import favor, key_after, offer_moves, play, score_of, take_move
from ck_engine.search.compiler.intrinsics import flag_at, memo_at, prefetch
from ck_engine.search.compiler.jit import (
    ENGINE_TYPE,
    ONE,
    helper,
    inlined,
    int64,
    kernel,
    uint64,
)
from ck_engine.search.frames import (
    TOP_PRIORITY,
    UNSETTLED,
    count_node,
    final_score,
    move_of,
    of_seat,
    winning_move,
)
from ck_engine.search.free.board import count_faint_lines
from ck_engine.search.free.moves import makes_three, note_cutoff
from ck_engine.search.free.threats import NO_SQUARE, forced_win, has_double_threat
from ck_engine.search.gravity.zugzwang import ceiling
from ck_engine.search.selection import full_depth, moves_to_try, reduction_of
from ck_engine.search.structs import (
    INFINITE,
    LEAVES,
    LOWER_BOUND,
    MAX_EVALUATION,
    PERCENT,
    UPPER_BOUND,
    WIN,
    Struct,
)

# At a fixed depth: nearer the leaves, a look in the table, or a search with a null window, costs
# more than it saves.
_TABLE_DEPTH = 2
_SOLVING_TABLE_DEPTH = 7  # with gravity, whose last squares leave few moves
_NULL_WINDOW_DEPTH = 5
_DEEPEST = 255  # that a memo can hold
# At a fixed depth, ordering by score or by history, and aspiration, save too few nodes to pay.
# Among this many moves, it pays to nudge the killer: the one that last refuted a sibling.
_KILLER_MOVES, _KILLER_PRIORITY, _KILLER_FIRST = 10, 20, 1000


@inlined
def heed_stop(engine: Struct) -> None:
    if flag_at(engine.stop_address):
        engine.node_limit = 0


@inlined
def _is_selective(engine: Struct) -> bool:
    # The second test lets the builds for boards with gravity drop all that depends on this.
    return engine.selective and not engine.gravity


@inlined
def _memo(engine: Struct, key: int) -> Struct:
    return memo_at(engine.table_address, key & engine.table_mask)


@inlined
def _expect_children(engine: Struct, frame: Struct, count: int) -> None:
    """A drop is too quick to hide the wait for its memo, so ask for every child's at once."""
    for at in range(count):
        prefetch(_memo(engine, key_after(engine, frame, move_of(frame.moves[uint64(at)]))))


@inlined
def null_window_depth(engine: Struct) -> int:
    return 2 if engine.open_ended else _NULL_WINDOW_DEPTH


@inlined
def _table_depth(engine: Struct) -> int:
    if engine.open_ended:
        return 1
    return _SOLVING_TABLE_DEPTH if engine.solving and engine.gravity else _TABLE_DEPTH


@inlined
def _killer_priority(engine: Struct, count: int) -> int:
    """In 2-Connect-2 it pays to try the killer first. Only a fixed depth's last iteration does so,
    since the bounds from earlier ones decide which of two equal root moves is played.
    """
    if count < _KILLER_MOVES:
        return 0
    is_last = engine.depth_only and engine.depth + 2 >= engine.max_depth
    return _KILLER_FIRST if engine.neutral and is_last else _KILLER_PRIORITY


@inlined
def _recalled(engine: Struct, key: int, score: int) -> int:
    """The table's bound on a move to this position, if that is tighter than its static `score`."""
    memo = _memo(engine, key)
    known = -int64(memo.score)
    is_tighter = memo.bounds & (LOWER_BOUND if known < score else UPPER_BOUND)
    return known if memo.check == key + engine.salt and is_tighter else score


@inlined
def enter(
    engine: Struct, ply: int, move: int, depth: int, alpha: int, beta: int, place: int
) -> int:
    """The mover's score after `move`; or UNSETTLED, with the position to search in the next frame.

    A score at or below `alpha` is an upper bound. `place` is the move's in its list.
    """
    frame, child = engine.frames[ply], engine.frames[ply + ONE]
    child.line_length = child.reduction = 0
    score = final_score(engine, frame, move)
    if score != UNSETTLED:
        return score
    key = key_after(engine, frame, move)
    # A shallow search has a small table, and so keeps its leaves in the processor's cache too.
    leaf = engine.leaves[key & engine.table_mask & uint64(LEAVES - 1)]
    if depth > 1 and not engine.gravity:
        prefetch(_memo(engine, key))
    may_stop = depth <= 1 or (engine.open_ended and depth < full_depth(engine, frame))
    is_known = may_stop and engine.gravity and leaf.check == key + engine.leaf_salt
    if not is_known:
        play(engine, frame, child, move)
        if not may_stop or (engine.quiescence and child.wins):
            return UNSETTLED
    score = leaf.score if is_known else -score_of(engine, child)
    if engine.gravity:  # other boards keep a running score, which costs less than remembering it
        leaf.check, leaf.score = key + engine.leaf_salt, score
    if depth > 1:
        if _is_selective(engine) and engine.settings.recall:
            known = _recalled(engine, key, score)
            if abs(known) <= MAX_EVALUATION:
                score = (score + known) >> 1
            elif known <= alpha if known < 0 else known >= beta:
                return known
        is_three = _is_selective(engine) and makes_three(engine, frame, move)
        child.reduction = reduction_of(engine, score, depth, alpha, beta, place, is_three)
        if abs(child.reduction) < depth - 1:
            if is_known:
                play(engine, frame, child, move)
            return UNSETTLED
    # The opponent's threats can only lower the score of a leaf, so they matter only above alpha.
    if score <= alpha or not (_is_selective(engine) and engine.quiescence):
        return score
    win = forced_win(engine, ply + ONE, engine.settings.fours, int64(NO_SQUARE))
    return -win if win else score


@helper
def extend_line(frame: Struct, child: Struct, move: int) -> None:
    frame.line[0] = move
    for index in range(child.line_length):
        frame.line[index + 1] = child.line[index]
    frame.line_length = child.line_length + 1


@inlined
def _is_principal(engine: Struct, alpha: int, beta: int) -> bool:
    return beta - alpha > 1 and engine.pruning


@inlined
def _settles(memo: Struct, alpha: int, beta: int) -> bool:
    above = memo.bounds & LOWER_BOUND and memo.score >= beta
    below = memo.bounds & UPPER_BOUND and memo.score <= alpha
    return bool(above or below or memo.bounds == LOWER_BOUND + UPPER_BOUND)


@kernel(int64(ENGINE_TYPE, uint64, int64, int64, int64))
def negamax(engine: Struct, ply: int, depth: int, alpha: int, beta: int) -> int:
    """The score of the unfinished position at `frames[ply]`, for the side to move.

    The result is exact between alpha and beta; at or beyond either it is a bound. At depth 0 and
    below the position is not quiet: someone has a win in one. After an abort it means nothing.
    """
    frame, child = engine.frames[ply], engine.frames[ply + ONE]
    soonest_win = WIN - 1 - int64(frame.count)
    heed_stop(engine)

    # 1. Take a win in one. Failing that, no win comes sooner than in three moves.
    if of_seat(frame.wins, frame.turn) and (engine.pruning or depth <= 0):
        frame.line[0], frame.line_length = winning_move(engine, frame, frame.turn), 1
        return soonest_win
    if alpha >= soonest_win - 2 and engine.pruning:
        return soonest_win - 2
    # With gravity, the solver can often tell from zugzwang that the mover has no win at all.
    if engine.solving and engine.gravity and alpha >= int64(engine.area) - WIN:
        most = ceiling(engine, frame)
        if most <= alpha:
            return most

    # 2. Look at the threats. The mover's double threat wins, and the opponent's needs a defense.
    is_selective, must_defend = _is_selective(engine) and not frame.wins, False
    if is_selective and engine.settings.defenses:
        if has_double_threat(engine, frame, frame.turn):
            return soonest_win - 2
        must_defend = has_double_threat(engine, frame, ONE - frame.turn)
    if _is_selective(engine) and engine.settings.blocks and frame.wins and depth > 0:
        depth += 1
    if engine.open_ended:
        depth = min(depth, full_depth(engine, frame))

    # 3. Ask the table. At a fixed depth only the same depth counts, so no score changes.
    # Replies to the root's moves are always kept: the next iteration gains most from those.
    table_depth = _table_depth(engine)
    stored = depth >= (table_depth if ply > 1 else 1) and engine.use_table
    table_move = NO_MOVE
    if stored:
        memo = _memo(engine, frame.key)
        if memo.check == frame.key + engine.salt:
            table_move, spare = int64(memo.move), int64(memo.depth) - min(depth, _DEEPEST)
            is_deep_enough = spare == 0 or (spare > 0 and engine.open_ended)
            needs_line = _is_principal(engine, alpha, beta)
            if is_deep_enough and not needs_line and _settles(memo, alpha, beta):
                return int64(memo.score)
    if is_selective and table_move == NO_MOVE and depth < full_depth(engine, frame):
        depth -= depth * engine.settings.doubt // PERCENT

    # 4. List the moves. Those that allow a win in one need no search, if the search would see it.
    safe_only = depth <= 0 or (engine.pruning and (engine.quiescence or depth > 1))
    if _is_selective(engine) and engine.settings.attack4 | engine.settings.block4:
        parent = engine.frames[ply - ONE]
        count_faint_lines(engine, parent, frame, uint64(frame.square), parent.turn)
    count = offer_moves(engine, frame, safe_only, must_defend)
    if engine.gravity and depth > max(table_depth, _TABLE_DEPTH):
        _expect_children(engine, frame, count)
    best = -(soonest_win - 1) if safe_only else -INFINITE  # what the omitted moves score
    enough = moves_to_try(engine, depth) if is_selective and not must_defend else count
    if table_move != NO_MOVE and engine.sorting:
        favor(engine, frame, table_move, TOP_PRIORITY)
    nudge = engine.settings.killer if is_selective else _killer_priority(engine, count)
    if nudge and engine.sorting:
        favor(engine, frame, int64(engine.killers[frame.count]), nudge)

    # 5. Search them. A reduced search stands if it goes as expected. After the first move, a null
    # window only asks whether a move is any better.
    floor, best_move, place = alpha, table_move, 0
    learns = is_selective and not must_defend and engine.settings.history != 0
    while place < count:
        is_lost = engine.open_ended and best < -MAX_EVALUATION  # then any move might be a defense
        if (place >= enough and not is_lost) or not count_node(engine):
            break
        move = take_move(engine, frame, place)
        if learns:
            frame.moves[place] = move
        score = enter(engine, ply, move, depth, alpha, beta, place)
        if score == UNSETTLED and child.reduction:
            plies = int64(child.reduction)
            score = -negamax(engine, ply + ONE, depth - 1 - abs(plies), -alpha - 1, -alpha)
            if (score > alpha) == (plies > 0):
                score = UNSETTLED
        if score == UNSETTLED:
            narrow = depth >= null_window_depth(engine) and place > 0
            narrow = narrow and _is_principal(engine, alpha, beta)
            if narrow:
                score = -negamax(engine, ply + ONE, depth - 1, -alpha - 1, -alpha)
            if not narrow or alpha < score < beta:
                score = -negamax(engine, ply + ONE, depth - 1, -beta, -alpha)
        if score > alpha and score > best:
            best_move = move
            if score >= beta:
                best = score
                engine.killers[frame.count] = move
                if learns:
                    note_cutoff(engine, frame, depth, place)
                break
            extend_line(frame, child, move)
            if engine.pruning:
                alpha = score
        best, place = max(best, score), place + 1

    # 6. Remember the result.
    if stored and not engine.aborted:
        memo = _memo(engine, frame.key)
        memo.check, memo.depth = frame.key + engine.salt, min(depth, _DEEPEST)
        memo.score, memo.move = best, best_move
        memo.bounds = (LOWER_BOUND if best > floor else 0) + (UPPER_BOUND if best < beta else 0)
    return best
