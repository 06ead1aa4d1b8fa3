"""How an open-ended search shares out its depth. The package's docstring gives the rules.

Only forced blocks are extended. A defense against a double threat measures worse both when it costs
no depth and when it costs two plies.
"""

from ck_engine.search.compiler.jit import inlined, int64
from ck_engine.search.structs import GROWTH_PLIES, PERCENT, Struct

# Lateness counts a move's place from this number, and no places beyond the last.
_FIRST_PLACE, _LAST_PLACE = 3, 16


@inlined
def full_depth(engine: Struct, frame: Struct) -> int:
    """From this depth on nothing is reduced, so that a search with time to spare ends up exact."""
    return 2 * int64(engine.area - frame.count)


@inlined
def reduction_of(
    engine: Struct, score: int, depth: int, alpha: int, beta: int, place: int, is_three: bool
) -> int:
    """By how many plies to shorten the search of a move to a quiet position with this score.

    `place` is the move's in its list. The result is negative if the move should reach beta.
    """
    settings = engine.settings
    if score <= alpha and place > 0 and settings.reduction:
        lack = alpha - score + settings.lateness * (_FIRST_PLACE + min(place, _LAST_PLACE))
        lack += lack * settings.steepness * depth // PERCENT
        if is_three:
            lack = max(lack - settings.threes, 0)
        return min(lack // settings.reduction, depth - 1)
    if score >= beta and alpha + 1 == beta and settings.razoring:
        return -min((score - beta) // settings.razoring, depth - 1)
    return 0


@inlined
def moves_to_try(engine: Struct, depth: int) -> int:
    """In a quiet position of a large board without gravity."""
    return engine.settings.moves + engine.settings.growth * (depth - 1) // GROWTH_PLIES
