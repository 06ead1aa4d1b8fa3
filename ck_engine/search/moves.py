"""Which moves end the game, which are worth trying, and in what order."""

from ck_engine.search.board import ONE, TWO
from ck_engine.search.jit import inlined, int64, lowest_bit, uint64
from ck_engine.search.records import END, MOVE_BITS, WIN, Record

UNSETTLED = -(1 << 40)
_MOVE_MASK = (1 << MOVE_BITS) - 1
_LAST = -(1 << 62)
# On a large board without gravity, a square that touches no piece is tried only if it is this
# urgent for one player: on one line that misses 2, or on three that miss 3.
DISTANT_URGENCY = 9
_OWN_URGENCY, _OTHER_URGENCY = 5, 4


@inlined
def winning_columns(frame: Record, seat: int) -> int:
    """The columns in which `seat` could win with one piece, if it were that seat's turn."""
    ready = frame.ready
    return ready[seat] | ready[uint64(2) + seat] & ~ready[uint64(3) - seat]


@inlined
def winning_move(engine: Record, frame: Record, seat: int) -> int:
    """One such move. There must be one."""
    column = lowest_bit(winning_columns(frame, seat))
    row = uint64(frame.heights[column]) if engine.gravity else lowest_bit(frame.hot[column, seat])
    needs_neutral = frame.ready[seat] >> column & ONE == 0
    return 2 * int64(column * engine.height + row) + needs_neutral


@inlined
def final_score(engine: Record, frame: Record, move: int) -> int:
    """The mover's score if `move` ends the game, or else UNSETTLED."""
    square, me = uint64(move) >> ONE, uint64(frame.turn)
    hot, row = frame.hot[engine.column_of[square]], engine.row_of[square]
    win = WIN - 1 - int64(frame.count)
    if move & 1:
        mine, theirs = (
            int64(hot[uint64(2) + me] >> row & ONE),
            int64(hot[uint64(3) - me] >> row & ONE),
        )
        if mine or theirs:
            return win * (mine - theirs)
    elif hot[me] >> row & ONE:
        return win
    return 0 if frame.count + ONE == engine.area else UNSETTLED


@inlined
def _urgencies(engine: Record, frame: Record, square: int) -> tuple[int, int]:
    own = engine.urgency[frame.states[TWO * square + frame.turn]]
    other = engine.urgency[frame.states[TWO * square + ONE - frame.turn]]
    return int64(own), int64(other)


@inlined
def ranked(move: int, priority: int) -> int:
    """An entry of `frame.moves`. Among equal priorities, the lowest move is the greatest."""
    return priority << MOVE_BITS | _MOVE_MASK - move


@inlined
def move_of(entry: int) -> int:
    return _MOVE_MASK - (entry & _MOVE_MASK)


@inlined
def _entry(engine: Record, frame: Record, square: int) -> int:
    """Threats come first, then squares with more lines through them."""
    own, other = _urgencies(engine, frame, square)
    # With gravity, putting blocks early measured worse: the opponent often cannot use the square.
    urgency = _OWN_URGENCY * own + (0 if engine.gravity else _OTHER_URGENCY * other)
    return ranked(2 * int64(square), urgency + 2 * int64(engine.lines_through[square]))


@inlined
def _can_share(engine: Record, frame: Record, square: int) -> bool:
    """Whether one move might make `square` hot for the mover too, turning a loss there to a tie."""
    at = uint64(engine.link_starts[square])
    while engine.links[at].slot != END:
        if engine.line_missing[frame.states[engine.links[at].slot], frame.turn] == 2:
            return True
        at += ONE
    return False


@inlined
def _list_drops(engine: Record, frame: Record, safe_only: bool) -> int:
    other = ONE - frame.turn
    columns = open_columns = uint64(frame.open_columns)
    ties = uint64(frame.ready[2] & frame.ready[3])
    if safe_only:
        if winning_columns(frame, other):
            block = uint64(winning_move(engine, frame, other))
            if not (block & ONE and _can_share(engine, frame, block >> ONE)):
                columns = ONE << engine.column_of[block >> ONE]
        columns &= ~uint64(frame.cold[other])
    count, rest = uint64(0), (columns | ties) & open_columns
    while rest:
        column = lowest_bit(rest)
        rest &= rest - ONE
        entry = _entry(engine, frame, column * engine.height + frame.heights[column])
        frame.moves[count] = entry
        count += columns >> column & ONE
        if engine.neutral:
            frame.moves[count] = entry - 1  # the same square with a neutral piece, just after
            count += ONE
    return count


@inlined
def _list_squares(engine: Record, frame: Record, safe_only: bool, near_only: bool) -> int:
    other = ONE - frame.turn
    if safe_only and winning_columns(frame, other):
        frame.moves[0] = ranked(winning_move(engine, frame, other), 0)
        return ONE
    if near_only and frame.count == 0:
        frame.moves[0] = _entry(
            engine, frame, (engine.width >> ONE) * engine.height + (engine.height >> ONE)
        )
        return ONE
    count, slots, levels = uint64(0), engine.square_slots, engine.neighbor_levels
    for square in range(engine.area):
        # An empty square's state is its state on the empty board, plus its occupied neighbors.
        neighbors = frame.states[slots + square] - engine.empty_board.states[slots + square]
        own, theirs = _urgencies(engine, frame, square)
        near = (neighbors != 0) | (max(own, theirs) >= DISTANT_URGENCY)
        if (neighbors < levels) & (near | (not near_only)):
            frame.moves[count] = _entry(engine, frame, square)
            count += ONE
    return count


@inlined
def list_moves(engine: Record, frame: Record, safe_only: bool, near_only: bool) -> int:
    """Fill `frame.moves`, and return their number.

    `safe_only` is for a mover who cannot win at once. It may leave out any move after which the
    opponent certainly can, so the list may be empty.
    """
    if engine.gravity:
        return int64(_list_drops(engine, frame, safe_only))
    return int64(_list_squares(engine, frame, safe_only, near_only))


@inlined
def pick_move(frame: Record, done: int, count: int) -> int:
    """Take the best of the untried moves. A cutoff usually comes before a sort would pay."""
    frame.moves[count] = _LAST
    at, best = uint64(done) + ONE, frame.moves[uint64(done)]
    while frame.moves[at] != _LAST:
        entry = frame.moves[at]
        frame.moves[at], best = min(entry, best), max(entry, best)
        at += ONE
    return move_of(best)


@inlined
def scramble(bits: int) -> int:
    """The SplitMix64 finalizer: seeded choices are hashes, so they need no generator state."""
    bits = (bits ^ bits >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> uint64(27)) * uint64(0x94D049BB133111EB)
    return bits ^ bits >> uint64(31)
