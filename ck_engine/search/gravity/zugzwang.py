"""A bound for the solver, from a strategy that needs no search.

With an even number of empty squares, the opponent can follow the mover to the end of the game. It
answers a drop in the same column, or, where that drop made the column's empty squares even in
number, in another column where they are odd. So it is sure of each square that suits it, other than
those that are playable now:

    f f f        f: sure to be the follower's
    . . .        .: may become the mover's
    f . .
    . x o

If every live line of the mover needs one of those squares, the mover cannot win.
"""

from ck_engine.search.compiler.intrinsics import lowest_bit
from ck_engine.search.compiler.jit import ONE, inlined, int64, uint64
from ck_engine.search.gravity.board import NO_LINES, words_in_use
from ck_engine.search.gravity.columns import lid, suited_from
from ck_engine.search.structs import INFINITE, WIN, Struct


@inlined
def ceiling(engine: Struct, frame: Struct) -> int:
    """The most that the mover can score with perfect play: the latest loss, a draw or INFINITE."""
    if engine.neutral or (engine.area - frame.count) & ONE:
        return INFINITE
    mover, follower, follower_wins = frame.turn, ONE - frame.turn, False
    for word in range(words_in_use(engine)):
        hopes = frame.sets[word].live[mover]
        for column in range(engine.width):
            above = frame.lanes.tops[column] + ONE
            hopes &= ~suited_from(engine, word, uint64(column), above, follower)
        columns = uint64(frame.hot_columns)
        while columns:
            hot = lowest_bit(columns)
            hopes &= ~suited_from(engine, word, hot, lid(engine, frame, hot, follower, ONE), mover)
            columns &= columns - ONE
        if hopes:
            return INFINITE
        unsure = NO_LINES  # the lines with an empty square that the mover may get
        for column in range(engine.width):
            top = frame.lanes.tops[column]
            unsure |= suited_from(engine, word, uint64(column), top, mover)
            if frame.open_columns >> column & 1:
                unsure |= engine.with_gravity.through[word, top]
        follower_wins |= frame.sets[word].live[follower] & ~unsure != 0
    return int64(engine.area) - WIN if follower_wins else 0
