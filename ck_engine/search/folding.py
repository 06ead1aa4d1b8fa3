"""Between features and states: weights fold into score tables, and states add up to features."""

from ck_engine.search.board import advance, clear, list_entries, prepare
from ck_engine.search.compiler.jit import (
    ENGINE_TYPE,
    boolean,
    float64,
    helper,
    inlined,
    int32,
    int64,
    kernel,
    tuple_of,
    uint16,
    uint32,
    void,
)
from ck_engine.search.structs import MAX_EVALUATION, Array, Struct

# The fields of evaluation.feature_set.Matrix.
MATRIX = tuple_of((int32[:, ::1], int32[::1], int32[::1], float64[::1]))


@inlined
def view_of(seat: int, turn: int) -> int:
    return 2 * seat + (seat == turn)


@inlined
def _entry(state: int, row_of: Array, terms: Array, seat: int) -> int:
    """A state's score for a searcher in `seat`, with each side to move, packed."""
    packed = 0
    for turn in range(2):
        own = terms[0, uint32(row_of[view_of(seat, turn), state])]
        other = terms[1 + seat, uint32(row_of[view_of(1 - seat, turn), state])]
        packed += int64(own - other) << 32 * turn
    return packed


@kernel(float64(ENGINE_TYPE, MATRIX, float64[:, ::1], float64, float64[:, ::1]))
def fold(engine: Struct, matrix: Array, weights: Array, tuple_bound: float, terms: Array) -> float:
    """Fill `engine.scores` as `Tables.scores` would, but faster, and return the scale.

    The arguments are those of a `Tables`. `terms` is scratch space with a column for each row of
    the matrix.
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
    scale = 1.0
    if max(largest, tuple_bound) > 1e-290:
        scale = MAX_EVALUATION / (2 * engine.state_count * largest + tuple_bound)
    for side in range(3):
        for row in range(len(starts) - 1):
            terms[side, row] = int64(terms[side, row] * scale)
    for seat in range(2):
        for entry in range(engine.entry_count):
            engine.scores[seat, entry] = _entry(uint32(engine.state_of[entry]), row_of, terms, seat)
    prepare(engine)
    return scale


@helper
def _add_terms(engine: Struct, matrix: Array, first: Array, second: Array, sign: float) -> None:
    """Add the root's terms: the first player's to `first`, the other's by `sign` to `second`."""
    row_of, starts, features, values = matrix
    count = list_entries(engine)
    for seat in range(2):
        rows = row_of[view_of(seat, int64(engine.frames[0].turn))]
        total, factor = (second, sign) if seat else (first, 1.0)
        for index in range(count):
            row = rows[engine.state_of[engine.root_entries[index]]]
            for at in range(starts[row], starts[row + 1]):
                total[features[at]] += factor * values[at]


@kernel(void(ENGINE_TYPE, MATRIX, float64[:, ::1]))
def read_terms(engine: Struct, matrix: Array, terms: Array) -> None:
    """Add each seat's terms in the root position to `terms[seat]`."""
    _add_terms(engine, matrix, terms[0], terms[1], 1.0)


@kernel(int64(ENGINE_TYPE, MATRIX, uint16[:, ::1], boolean[:, ::1], float64[:, ::1]))
def read_games(engine: Struct, matrix: Array, moves: Array, wanted: Array, rows: Array) -> int:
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
            while int64(root.count) < played:
                advance(engine, int64(moves[game, root.count]))
            if root.wins:
                wanted[game, played] = False
                continue
            _add_terms(engine, matrix, rows[count], rows[count], -1.0)
            count += 1
    return count
