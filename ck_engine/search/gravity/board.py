"""Dropping a piece. The package's docstring draws the masks, sets and lanes."""

from ck_engine.game.rules import FIRST, SECOND
from ck_engine.search.compiler.intrinsics import add_chunks, copy_chunks, lowest_bit
from ck_engine.search.compiler.jit import ONE, inlined, uint64
from ck_engine.search.frames import BOTH_SEATS, HALF, of_either_seat
from ck_engine.search.structs import MISSING_DIGITS, NEUTRAL_PIECE, OWN, PATTERN, WORD_BITS, Struct

WORD = uint64(WORD_BITS)
NO_LINES = uint64(0)


@inlined
def words_in_use(engine: Struct) -> int:
    """How many words of each set a search must visit."""
    # The bounds change nothing, but let the compiler unroll the loops over words.
    return max(min(engine.with_gravity.words, engine.word_count), ONE)


@inlined
def height_of(engine: Struct, frame: Struct, column: int) -> int:
    """How many pieces the column holds."""
    return frame.lanes.tops[column] - column * engine.height


@inlined
def near_lines(frame: Struct, seat: int, word: int) -> int:
    """One word of the set of a seat's live lines that miss 2."""
    return frame.sets[word].missing2 & frame.sets[word].live[seat]


@inlined
def _fill_lines(before: Struct, after: Struct, lines: int, piece: int) -> int:
    """Make `after` one word of the sets, with `piece` put in each of `lines`.

    Returns those of them that are still live and now miss only one. `after` may be `before`.
    """
    first = before.live[0] & ~(lines if piece == SECOND else NO_LINES)
    second = before.live[1] & ~(lines if piece == FIRST else NO_LINES)
    hot = lines & before.missing2 & (first | second)
    after.live[0], after.live[1], after.started = first, second, before.started | lines
    borrow = lines
    for digit in range(MISSING_DIGITS):
        bits = before.missing[digit]
        after.missing[digit], borrow = bits ^ borrow, borrow & ~bits
    missing = after.missing
    after.missing2 = missing[1] & ~(missing[0] | missing[2] | missing[3])
    return hot


@inlined
def _with_column(mask: int, first_column: int, column: int, bits: int) -> int:
    """`mask`, with one column's bits replaced by `bits`.

    `first_column` is where the mask has column 0, and the only place where `bits` is read.
    """
    return mask & ~(first_column << column) | (bits & first_column) << column


@inlined
def _read_column(engine: Struct, frame: Struct, column: int, height: int) -> None:
    """Bring `wins`, `cold`, `ties` and `hot_columns` up to date with one column's hot squares.

    Shifting its rows down by `height` leaves the playable square in the lowest bit of each half.
    """
    hot = wins = frame.hot[OWN].rows[column]
    frame.cold = _with_column(frame.cold, BOTH_SEATS, column, wins >> height >> ONE)
    if engine.neutral:
        neutral = frame.hot[NEUTRAL_PIECE].rows[column]
        ties = neutral & neutral >> HALF  # a line for both players at once is a draw
        frame.ties = _with_column(frame.ties, ONE, column, ties >> height)
        hot, wins = hot | neutral, wins | neutral & ~(ties * BOTH_SEATS)
    frame.wins = _with_column(frame.wins, BOTH_SEATS, column, wins >> height)
    any_empty = uint64(of_either_seat(hot) >> height != 0)
    frame.hot_columns = _with_column(frame.hot_columns, ONE, column, any_empty)


@inlined
def _mark_hot_square(engine: Struct, frame: Struct, line: int) -> None:
    """Mark the last empty square of a line that has just come to miss one."""
    board = engine.with_gravity
    shape = board.shapes[frame.lanes.codes[line, PATTERN]]
    # In 2-Connect-2 a third piece of one kind kills a line. One that dies by its last piece never
    # gets here and stays live, which does no harm: it has no empty square, and scores nothing.
    if engine.neutral and not shape.hot:
        for seat in range(2):
            frame.sets[line // WORD].live[seat] &= ~(ONE << line % WORD)
        return
    square = board.line_squares[line, shape.empty[0]]
    column = uint64(engine.column_of[square])
    frame.hot[shape.needs].rows[column] |= shape.hot << engine.row_of[square]
    _read_column(engine, frame, column, height_of(engine, frame, column))


@inlined
def place(engine: Struct, frame: Struct, child: Struct, square: int, piece: int) -> None:
    """Make `child`, which may be `frame`, the board with `piece` on a playable square.

    The key, count and turn are left to the caller.
    """
    board, column = engine.with_gravity, uint64(engine.column_of[square])
    height = engine.row_of[square] + ONE

    # 1. The lanes, and the part of the score that depends on the square alone.
    step = board.steps[(square * engine.pieces + piece - ONE) * engine.lane_chunks]
    add_chunks(child.lanes, frame.lanes, step, engine.lane_chunks)
    child.scores = frame.scores + board.piece_scores[engine.seat, square, piece]

    # 2. The masks. The column is higher, so another of its squares is playable.
    copy_chunks(child.hot[OWN], frame.hot[OWN], engine.hot_chunks)
    if engine.neutral:
        copy_chunks(child.hot[NEUTRAL_PIECE], frame.hot[NEUTRAL_PIECE], engine.hot_chunks)
        child.ties = frame.ties
    child.wins, child.cold, child.hot_columns = frame.wins, frame.cold, frame.hot_columns
    child.open_columns = frame.open_columns ^ uint64(height == engine.height) << column
    _read_column(engine, child, column, height)

    # 3. The lines through the square, and the hot squares that they make.
    for word in range(words_in_use(engine)):
        lines = board.through[word, square]
        if word > 0 and not lines & (frame.sets[word].live[0] | frame.sets[word].live[1]):
            copy_chunks(child.sets[word], frame.sets[word], ONE)
            continue
        hot = _fill_lines(frame.sets[word], child.sets[word], lines, piece)
        while hot:
            _mark_hot_square(engine, child, WORD * word + lowest_bit(hot))
            hot &= hot - ONE


@inlined
def drop_dead_words(engine: Struct) -> None:
    """Spare the search the last words of sets, if no line in them is live at the root."""
    board, sets = engine.with_gravity, engine.frames[0].sets
    board.words = engine.word_count
    while board.words > 1 and not sets[board.words - ONE].live[0] | sets[board.words - ONE].live[1]:
        board.words -= ONE
