"""Search settings as the whole numbers that the kernel and the exported engines read."""

from ck_engine.evaluation.search_settings import Settings
from ck_engine.search.board import advance, clear, offer_moves, play, score_of, take_move
from ck_engine.search.compiler.jit import ENGINE_TYPE, inlined, int64, kernel
from ck_engine.search.frames import UNSETTLED, final_score, of_seat
from ck_engine.search.structs import GROWTH_PLIES, MAX_EVALUATION, PERCENT, SETTINGS, Struct

# The swing is measured in so many games of this length, among so many first moves of each list.
_GAMES, _LENGTH, _SENSIBLE = 64, 24, 4


@inlined
def _add_differences(engine: Struct, count: int, chosen: int) -> tuple[int, int, int]:
    """The sum and the number of differences between the root's first quiet moves, and one move."""
    root, child = engine.frames[0], engine.frames[1]
    total, scored, last, chosen_move = 0, 0, 0, 0
    for place in range(count):
        move = take_move(engine, root, place)
        chosen_move = move if place == chosen else chosen_move
        if final_score(engine, root, move) == UNSETTLED:
            play(engine, root, child, move)
            if not child.wins:
                score = score_of(engine, child)
                total += abs(score - last) if scored else 0
                scored, last = scored + 1, score
    return total, max(scored - 1, 0), chosen_move


@kernel(int64(ENGINE_TYPE))
def measure_swing(engine: Struct) -> int:
    """The mean difference between the scores of two sensible moves, in games that never change."""
    root, total, differences, lot = engine.frames[0], 0, 0, 1
    for _ in range(_GAMES):
        clear(engine)
        while root.count < _LENGTH and not of_seat(root.wins, root.turn):
            count = min(offer_moves(engine, root, True, False), _SENSIBLE)
            if count == 0:
                break
            lot = lot * 48271 % 2147483647  # Lehmer's generator
            added, more, move = _add_differences(engine, count, lot % count)
            total, differences = total + added, differences + more
            if final_score(engine, root, move) != UNSETTLED:
                break
            advance(engine, move)
    return total // max(differences, 1)


def as_numbers(settings: Settings, swing: int) -> tuple[int, ...]:
    """In the order of `SETTINGS`, with scores in the units of the tables that have this swing.

    `reduction` and `razoring` become the distance from the window that costs one ply, or 0 for
    never. `lateness` becomes what each place in the list of moves adds to that distance, and
    `threes` what it takes away.
    """

    def step(plies: float) -> int:
        return max(round(min(swing / plies, MAX_EVALUATION)), 1) if plies and swing else 0

    numbers = settings | {
        "reduction": step(settings["reduction"]),
        "lateness": min(settings["lateness"] * step(settings["reduction"]), MAX_EVALUATION),
        "threes": min(settings["threes"] * step(settings["reduction"]), MAX_EVALUATION),
        "window": min(settings["window"] * swing, MAX_EVALUATION),
        "steepness": PERCENT * settings["steepness"],
        "doubt": PERCENT * settings["doubt"],
        "razoring": step(settings["razoring"]),
        "growth": GROWTH_PLIES * settings["growth"],
    }
    return tuple(round(numbers[name]) for name in SETTINGS.names or ())
