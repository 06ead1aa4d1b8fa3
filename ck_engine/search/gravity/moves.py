"""The drops that are worth trying, and how promising each is."""

from ck_engine.search.compiler.intrinsics import bit_count, lowest_bit
from ck_engine.search.compiler.jit import ONE, TWO, helper, inlined, int64, uint64
from ck_engine.search.frames import LAST, move_of, of_seat, winning_move
from ck_engine.search.gravity.board import near_lines, words_in_use
from ck_engine.search.structs import MOVE_BITS, NEUTRAL_PIECE, OWN, Struct

# Making a hot square comes before any number of lines through the square. Putting blocks early too
# measured worse: the opponent often cannot use the square. A move is 2 * square + its kind, and a
# ranked one has its priority above MOVE_BITS: twice the lines through it, which is at most 80.
_THREAT = 80 << MOVE_BITS


@helper
def _can_tie(engine: Struct, frame: Struct) -> bool:
    """Whether the mover might turn the opponent's win in one into a tie, by sharing its square."""
    win, board = uint64(winning_move(engine, frame, ONE - frame.turn)), engine.with_gravity
    lines = uint64(0)
    for word in range(board.words):
        lines |= near_lines(frame, frame.turn, word) & board.through[word, win >> ONE]
    return bool(win & NEUTRAL_PIECE and lines)


@inlined
def _add_moves(engine: Struct, frame: Struct, count: int, columns: int, kind: int) -> int:
    """List a drop of one kind of piece in each of `columns`, after the first `count` moves.

    Returns the new count. Only the threats in the first word of lines are in the priorities.
    """
    near = near_lines(frame, frame.turn, uint64(0))
    while columns:
        square = uint64(frame.lanes.tops[lowest_bit(columns)])
        threats = bit_count(near & engine.with_gravity.through[0, square])
        # A ranked move holds its move negated, so the neutral one is 1 less.
        frame.moves[count] = engine.square_moves[square] - kind + _THREAT * threats
        count, columns = count + ONE, columns & (columns - ONE)
    return count


@inlined
def _add_later_threats(engine: Struct, frame: Struct) -> None:
    """Add the threats in the other words to `frame.moves`. There are often no such words."""
    board = engine.with_gravity
    for word in range(ONE, words_in_use(engine)):
        near, at = near_lines(frame, frame.turn, word), uint64(0)
        while near and frame.moves[at] != LAST:
            square = uint64(move_of(frame.moves[at])) // TWO
            frame.moves[at] += _THREAT * bit_count(near & board.through[word, square])
            at += ONE


@inlined
def list_moves(engine: Struct, frame: Struct, safe_only: bool) -> int:
    """Fill `frame.moves`, and return their number.

    With `safe_only`, a mover who has to block lists only that column, and no piece goes under a
    square where the opponent's own piece would win, but for a neutral one that draws at once.
    That is for a mover with no win in one, and an empty list means that every drop loses.
    """
    other, columns = ONE - frame.turn, uint64(frame.open_columns)
    if safe_only:
        threatened = of_seat(frame.wins, other)
        if threatened and not (engine.neutral and _can_tie(engine, frame)):
            columns = ONE << lowest_bit(threatened)  # with two, the game is lost anyway
        columns &= ~of_seat(frame.cold, other)
    count = _add_moves(engine, frame, uint64(0), columns, OWN)
    if engine.neutral:
        count = _add_moves(engine, frame, count, columns | frame.ties, NEUTRAL_PIECE)
    frame.moves[count] = LAST
    _add_later_threats(engine, frame)
    return int64(count)


@inlined
def favor(frame: Struct, move: int, priority: int) -> None:
    at = uint64(0)
    while frame.moves[at] != LAST:
        frame.moves[at] += priority << MOVE_BITS if move_of(frame.moves[at]) == move else 0
        at += ONE
