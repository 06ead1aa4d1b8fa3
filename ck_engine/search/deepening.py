"""The root of the search: iterative deepening, and the choice of a move."""

from ck_engine.game.packed import NO_MOVE
from ck_engine.search.board import list_moves, score_of
from ck_engine.search.compiler.jit import (
    ENGINE_TYPE,
    ONE,
    helper,
    inlined,
    int64,
    kernel,
    uint64,
    void,
)
from ck_engine.search.frames import (
    TOP_PRIORITY,
    UNSETTLED,
    count_node,
    final_score,
    move_of,
    of_seat,
    pick_move,
    ranked,
    winning_move,
)
from ck_engine.search.free.moves import forget_cutoffs
from ck_engine.search.negamax import (
    enter,
    extend_line,
    heed_stop,
    negamax,
    null_window_depth,
)
from ck_engine.search.selection import full_depth
from ck_engine.search.structs import INFINITE, MAX_EVALUATION, SALT_STEP, WIN, Struct

_DEEPEST_ITERATION = 250  # of an open-ended search, so that every depth fits a memo
_ASPIRATION_DEPTH = 4


@inlined
def _scramble(bits: int) -> int:
    """The SplitMix64 finalizer: seeded choices are hashes, so they need no generator state."""
    bits = (bits ^ bits >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> uint64(27)) * uint64(0x94D049BB133111EB)
    return bits ^ bits >> uint64(31)


@inlined
def _lot(engine: Struct, move: int) -> int:
    """A move's ticket in a draw that depends only on the seed and the position."""
    return _scramble(_scramble(engine.seed ^ engine.frames[0].key) + uint64(move))


@helper
def _list_root_moves(engine: Struct) -> None:
    """Wins and blocks come first, so that even a search stopped at once plays sensibly."""
    root = engine.frames[0]
    count = list_moves(engine, root, False, engine.near_only)
    other = ONE - root.turn
    block = winning_move(engine, root, other) & ~1 if of_seat(root.wins, other) else NO_MOVE
    for index in range(count):
        move = move_of(root.moves[index])
        score = final_score(engine, root, move)
        if move == block:
            root.moves[index] = ranked(move, TOP_PRIORITY // 2)
        if score != UNSETTLED and score != 0:
            root.moves[index] = ranked(move, TOP_PRIORITY if score > 0 else 0)
    for index in range(count):
        engine.root_moves[index] = pick_move(root, index)
    engine.root_count = count


@inlined
def _aspire(engine: Struct, move: int, depth: int) -> int:
    """The first move's score if it is near the last iteration's, and otherwise UNSETTLED."""
    if not engine.settings.window or depth < _ASPIRATION_DEPTH:
        return UNSETTLED
    last = engine.iterations[engine.iteration_count - 1].score
    if abs(last) > MAX_EVALUATION:
        return UNSETTLED
    alpha, beta = last - engine.settings.window, last + engine.settings.window
    score = _enter_root(engine, move, depth, alpha, beta, int64(0))
    if score == UNSETTLED:
        score = -negamax(engine, ONE, depth - 1, -beta, -alpha)
    return score if alpha < score < beta or engine.aborted else UNSETTLED


@helper
def _enter_root(engine: Struct, move: int, depth: int, alpha: int, beta: int, place: int) -> int:
    return enter(engine, uint64(0), move, depth, alpha, beta, place)


@helper
def _search_root(engine: Struct, depth: int) -> int:
    """One iteration. Leaves each move's value or upper bound in the root's `moves`."""
    root, child = engine.frames[0], engine.frames[1]
    best = -INFINITE
    for index in range(engine.root_count):
        heed_stop(engine)
        if not count_node(engine):
            break
        move = int64(engine.root_moves[index])
        alpha = -INFINITE
        if engine.pruning and not engine.every_move and index > 0:
            # To choose among equals, the window must open just below the best score.
            alpha = best - 1 if engine.vary else best
        score = _aspire(engine, move, depth) if index == 0 else UNSETTLED
        if score == UNSETTLED:
            score = _enter_root(engine, move, depth, alpha, int64(INFINITE), index)
        if score == UNSETTLED and child.reduction:
            score = -negamax(engine, ONE, depth - 1 - int64(child.reduction), -alpha - 1, -alpha)
            if score > alpha:
                score = UNSETTLED
        if score == UNSETTLED:
            narrow = alpha > -INFINITE and depth >= null_window_depth(engine)
            if narrow:
                score = -negamax(engine, ONE, depth - 1, -alpha - 1, -alpha)
            if not narrow or score > alpha:
                score = -negamax(engine, ONE, depth - 1, int64(-INFINITE), -alpha)
        if engine.aborted:
            break
        root.moves[index] = score
        lucky = engine.vary and score == best and _lot(engine, move) > _lot(engine, root.line[0])
        if score > best or lucky:
            best = score
            extend_line(root, child, move)
    return best


@helper
def _finish_iteration(engine: Struct, depth: int, score: int) -> None:
    root, iteration = engine.frames[0], engine.iterations[engine.iteration_count]
    engine.iteration_count += 1
    iteration.depth = depth
    engine.depth, engine.best_move = depth, root.line[0]
    iteration.score, iteration.nodes, iteration.line_length = score, engine.nodes, root.line_length
    for index in range(root.line_length):
        iteration.line[index] = root.line[index]
    # An insertion sort, because it is stable: equal moves keep their order.
    for index in range(engine.root_count):
        move, value, at = engine.root_moves[index], root.moves[index], index
        while engine.sorting and at > 0 and engine.root_values[at - 1] < value:
            engine.root_moves[at] = engine.root_moves[at - 1]
            engine.root_values[at] = engine.root_values[at - 1]
            at -= 1
        engine.root_moves[at], engine.root_values[at] = move, value


@inlined
def _begin(engine: Struct) -> None:
    """Forget earlier searches, so that a result depends only on the position and the player."""
    engine.nodes = engine.depth = engine.iteration_count = 0
    engine.aborted, engine.node_limit = False, engine.max_nodes
    engine.salt += SALT_STEP
    for count in range(engine.area):
        engine.killers[count] = NO_MOVE
    if not engine.gravity:
        forget_cutoffs(engine)


@kernel(void(ENGINE_TYPE))
def think(engine: Struct) -> None:
    """Choose `engine.best_move` for the unfinished root."""
    root = engine.frames[0]
    _begin(engine)
    if engine.max_depth == 0:
        count = list_moves(engine, root, False, False)
        engine.best_move = move_of(root.moves[_lot(engine, int64(0)) % uint64(count)])
        return
    _list_root_moves(engine)
    engine.best_move = engine.root_moves[0]
    pieces = int64(root.count)
    last = min(engine.max_depth, int64(engine.area) - pieces)
    if engine.open_ended:
        last = min(full_depth(engine, root), _DEEPEST_ITERATION)
    for depth in range(1, last + 1):
        # Under a depth limit alone, the iterations in between cost more than their ordering saves.
        if engine.depth_only and (last - depth) % 2:
            continue
        score = _search_root(engine, depth)
        if engine.aborted:
            # The best move so far was searched first, so one that has beaten it is better.
            if engine.open_ended and engine.sorting and score > -INFINITE and not engine.every_move:
                engine.best_move, engine.best_score = root.line[0], score
            break
        _finish_iteration(engine, depth, score)
        # A game that ends within the depth searched cannot look any different deeper down.
        if abs(score) >= WIN - pieces - depth and not engine.every_move:
            break


@kernel(int64(ENGINE_TYPE))
def root_score(engine: Struct) -> int:
    """The root's static score for the side to move."""
    return score_of(engine, engine.frames[0])
