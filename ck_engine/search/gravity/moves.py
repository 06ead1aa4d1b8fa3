"""The drops that are worth trying, and how promising each is."""

from ck_engine.search.frames import LAST, move_of, of_seat, winning_move
from ck_engine.search.gravity.board import near_lines
from ck_engine.search.intrinsics import bit_count, lowest_bit
from ck_engine.search.jit import ONE, TWO, helper, inlined, int64, uint64
from ck_engine.search.records import MOVE_BITS, Record

# Making a hot square comes before any number of lines through the square. Putting blocks early too
# measured worse: the opponent often cannot use the square.
_THREAT = 80 << MOVE_BITS


@helper
def _can_tie(engine: Record, frame: Record) -> bool:
    """Whether the mover might turn the opponent's win in one into a tie, by sharing its square."""
    block, board = uint64(winning_move(engine, frame, ONE - frame.turn)), engine.with_gravity
    lines = uint64(0)
    for word in range(board.words):
        lines |= near_lines(frame, frame.turn, word) & board.through[word, block >> ONE]
    return bool(block & ONE and lines)


@inlined
def _add_moves(engine: Record, frame: Record, count: int, columns: int, neutral: int) -> int:
    near = near_lines(frame, frame.turn, uint64(0))
    while columns:
        square = uint64(frame.lanes.tops[lowest_bit(columns)])
        threats = bit_count(near & engine.with_gravity.through[0, square])
        # An entry holds its move negated, so the neutral one is 1 less.
        frame.moves[count] = engine.square_moves[square] - neutral + _THREAT * threats
        count, columns = count + ONE, columns & (columns - ONE)
    return count


@inlined
def _add_later_threats(engine: Record, frame: Record) -> None:
    """The first word is often the only one, so `_add_moves` takes it in passing."""
    board = engine.with_gravity
    for word in range(ONE, board.words):
        near, at = near_lines(frame, frame.turn, word), uint64(0)
        while near and frame.moves[at] != LAST:
            square = uint64(move_of(frame.moves[at])) // TWO
            frame.moves[at] += _THREAT * bit_count(near & board.through[word, square])
            at += ONE


@inlined
def list_moves(engine: Record, frame: Record, safe_only: bool) -> int:
    other, columns = ONE - frame.turn, uint64(frame.open_columns)
    if safe_only:
        threatened = of_seat(frame.wins, other)
        if threatened and not (engine.neutral and _can_tie(engine, frame)):
            columns = ONE << lowest_bit(threatened)
        columns &= ~of_seat(frame.cold, other)
    count = _add_moves(engine, frame, uint64(0), columns, 0)
    if engine.neutral:
        count = _add_moves(engine, frame, count, columns | frame.ties, 1)
    frame.moves[count] = LAST
    _add_later_threats(engine, frame)
    return int64(count)
