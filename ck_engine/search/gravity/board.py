"""Dropping a piece."""

from ck_engine.game.rules import FIRST, SECOND
from ck_engine.search.frames import BOTH_SEATS, HALF
from ck_engine.search.intrinsics import add_chunks, copy_chunks, lowest_bit
from ck_engine.search.jit import ONE, inlined, uint32, uint64
from ck_engine.search.records import PATTERN, Record

WORD = uint64(64)  # a set of lines is held in words of this many


@inlined
def near_lines(frame: Record, seat: int, word: int) -> int:
    """A seat's live lines that miss 2."""
    return frame.sets[word].missing2 & frame.sets[word].live[seat]


@inlined
def _fill_lines(before: Record, after: Record, lines: int, piece: int) -> int:
    """Put `piece` in each of a set of lines. Returns those that are live and now miss only one."""
    first = before.live[0] & ~(lines if piece == SECOND else uint64(0))
    second = before.live[1] & ~(lines if piece == FIRST else uint64(0))
    hot = lines & before.missing2 & (first | second)
    after.live[0], after.live[1], after.started = first, second, before.started | lines
    borrow = lines
    for digit in range(4):
        bits = before.missing[digit]
        after.missing[digit], borrow = bits ^ borrow, borrow & ~bits
    missing = after.missing
    after.missing2 = missing[1] & ~(missing[0] | missing[2] | missing[3])
    return hot


@inlined
def _with_column(mask: int, every: int, column: int, bits: int) -> int:
    """`mask` with a column's bits replaced. `every` says where those of column 0 are."""
    return mask & ~(every << column) | (bits & every) << column


@inlined
def _read_column(engine: Record, frame: Record, column: int, height: int) -> None:
    """Bring the frame's masks of columns up to date with one column's hot squares."""
    hot = wins = frame.hot[0].rows[column]
    frame.cold = _with_column(frame.cold, BOTH_SEATS, column, wins >> height >> ONE)
    if engine.neutral:
        neutral = frame.hot[1].rows[column]
        ties = neutral & neutral >> HALF
        frame.ties = _with_column(frame.ties, ONE, column, ties >> height)
        hot, wins = hot | neutral, wins | neutral & ~(ties * BOTH_SEATS)
    frame.wins = _with_column(frame.wins, BOTH_SEATS, column, wins >> height)
    any_empty = uint64(uint32(hot | hot >> HALF) >> height != 0)
    frame.hot_columns = _with_column(frame.hot_columns, ONE, column, any_empty)


@inlined
def _mark_hot_square(engine: Record, frame: Record, line: int) -> None:
    board = engine.with_gravity
    shape = board.shapes[frame.lanes.codes[line, PATTERN]]
    # In 2-Connect-2 a third piece of one kind kills a line. If that is its last piece, it stays in
    # the sets, and does no harm: it has no empty square, and its codes score nothing.
    if not shape.hot:
        for seat in range(2):
            frame.sets[line // WORD].live[seat] &= ~(ONE << line % WORD)
        return
    square = board.line_squares[line, shape.empty[0]]
    column = uint64(engine.column_of[square])
    frame.hot[shape.hot_kind].rows[column] |= shape.hot << engine.row_of[square]
    _read_column(engine, frame, column, frame.lanes.tops[column] - column * engine.height)


@inlined
def place(engine: Record, frame: Record, child: Record, square: int, piece: int) -> None:
    """Make `child`, which may be `frame`, the board with `piece` on a playable square."""
    board, column = engine.with_gravity, uint64(engine.column_of[square])
    step = board.steps[(square * engine.pieces + piece - ONE) * engine.lane_chunks]
    add_chunks(child.lanes, frame.lanes, step, engine.lane_chunks)
    copy_chunks(child.hot[0], frame.hot[0], engine.hot_chunks)
    if engine.neutral:
        copy_chunks(child.hot[1], frame.hot[1], engine.hot_chunks)
    child.scores = frame.scores + board.piece_scores[engine.seat, square, piece]
    child.wins, child.cold, child.ties = frame.wins, frame.cold, frame.ties
    child.hot_columns = frame.hot_columns
    height = engine.row_of[square] + ONE
    child.open_columns = frame.open_columns ^ uint64(height == engine.height) << column
    _read_column(engine, child, column, height)
    for word in range(board.words):
        lines = board.through[word, square]
        if not lines & (frame.sets[word].live[0] | frame.sets[word].live[1]):
            copy_chunks(child.sets[word], frame.sets[word], ONE)
            continue
        hot = _fill_lines(frame.sets[word], child.sets[word], lines, piece)
        while hot:
            _mark_hot_square(engine, child, WORD * word + lowest_bit(hot))
            hot &= hot - ONE


@inlined
def drop_dead_words(engine: Record) -> None:
    """Spare the search the last words of sets, if no line in them is live at the root."""
    board, sets = engine.with_gravity, engine.frames[0].sets
    board.words = (engine.line_count + WORD - ONE) // WORD
    while board.words > 1 and not sets[board.words - ONE].live[0] | sets[board.words - ONE].live[1]:
        board.words -= ONE
