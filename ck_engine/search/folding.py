"""Between features and states: weights fold into score tables, and states add up to features."""

from numba import float64, int32, types, void

from ck_engine.search.board import advance, clear, state_at, state_count
from ck_engine.search.jit import helper, inlined, int64, kernel, uint16, uint32, uint64
from ck_engine.search.moves import winning_columns
from ck_engine.search.records import ENGINE_TYPE, MAX_EVALUATION, Record

# The fields of evaluation.feature_set.Matrix.
_MATRIX = types.Tuple((int32[:, ::1], int32[::1], int32[::1], float64[::1]))


@inlined
def _view(seat: int, turn: int) -> int:
    return 2 * seat + (seat == turn)


@inlined
def _entry(state: int, row_of: Record, terms: Record, seat: int) -> int:
    """A state's score for a searcher in `seat`, with each side to move, packed."""
    packed = 0
    for turn in range(2):
        own = terms[0, uint32(row_of[_view(seat, turn), state])]
        other = terms[1 + seat, uint32(row_of[_view(1 - seat, turn), state])]
        packed += int64(own - other) << 32 * turn
    return packed


@inlined
def _fill(table: Record, start: int, end: int, row_of: Record, terms: Record, seat: int) -> None:
    for state in range(uint64(start), uint64(end)):
        table[state - uint64(start)] = _entry(state, row_of, terms, seat)


@kernel(float64(ENGINE_TYPE, _MATRIX, float64[:, ::1], float64[:, ::1]))
def fold(engine: Record, matrix: Record, weights: Record, terms: Record) -> float:
    """Fill `engine.tables`, and return how many table units make one unit of score.

    `weights` has three rows: for the player's own terms, and for the opponent's when the player
    is first and second. `terms` is scratch space with a column for each row of the matrix. The
    scale is the largest that keeps every position below MAX_EVALUATION, whatever size the weights.
    """
    row_of, starts, features, values = matrix
    largest = 0.0
    for row in range(len(starts) - 1):
        own = first = second = 0.0
        for at in range(starts[row], starts[row + 1]):
            feature, value = uint16(features[at]), values[at]
            own += weights[0, feature] * value
            first += weights[1, feature] * value
            second += weights[2, feature] * value
        terms[0, row], terms[1, row], terms[2, row] = own, first, second
        largest = max(largest, abs(own), abs(first), abs(second))
    scale = (
        MAX_EVALUATION / (2 * state_count(engine) * (largest + 1e-300)) if largest > 1e-290 else 1.0
    )
    for side in range(3):
        for row in range(len(starts) - 1):
            terms[side, row] = int64(terms[side, row] * scale)
    for seat in range(2):
        tables = engine.tables[seat]
        _fill(tables.lines, 0, engine.first_gap, row_of, terms, seat)
        _fill(tables.gaps, engine.first_gap, engine.first_square, row_of, terms, seat)
        _fill(tables.squares, engine.first_square, engine.first_crossing, row_of, terms, seat)
        _fill(tables.crossings, engine.first_crossing, engine.first_column, row_of, terms, seat)
        _fill(tables.columns, engine.first_column, engine.first_board, row_of, terms, seat)
        _fill(tables.board, engine.first_board, row_of.shape[1], row_of, terms, seat)
        tables.empty_board = 0
        for slot in range(state_count(engine)):
            tables.empty_board += _entry(
                state_at(engine, engine.empty_board, slot), row_of, terms, seat
            )
    return scale


@helper
def _add_terms(engine: Record, matrix: Record, seat: int, sign: float, total: Record) -> None:
    row_of, starts, features, values = matrix
    root = engine.frames[0]
    rows = row_of[_view(seat, int64(root.turn))]
    for slot in range(state_count(engine)):
        row = rows[state_at(engine, root, slot)]
        for at in range(starts[row], starts[row + 1]):
            total[features[at]] += sign * values[at]


@kernel(void(ENGINE_TYPE, _MATRIX, float64[:, ::1]))
def read_terms(engine: Record, matrix: Record, terms: Record) -> None:
    """Add each seat's terms in the root position to `terms[seat]`."""
    for seat in range(2):
        _add_terms(engine, matrix, seat, 1.0, terms[seat])


@kernel(int64(ENGINE_TYPE, _MATRIX, uint16[:, ::1], types.boolean[:, ::1], float64[:, ::1]))
def read_games(engine: Record, matrix: Record, moves: Record, wanted: Record, rows: Record) -> int:
    """Write the first player's base features of chosen quiet positions into `rows`.

    `wanted[game, n]` asks for the position after n moves. It is cleared where a player has a win
    in one. Returns the number of rows written.
    """
    root, count = engine.frames[0], 0
    for game in range(len(moves)):
        clear(engine)
        for played in range(wanted.shape[1]):
            if not wanted[game, played]:
                continue
            while root.count < played:
                advance(engine, root, int64(moves[game, root.count]))
            if winning_columns(root, uint16(0)) or winning_columns(root, uint16(1)):
                wanted[game, played] = False
                continue
            for seat in range(2):
                _add_terms(engine, matrix, seat, 1.0 - 2 * seat, rows[count])
            count += 1
    return count
