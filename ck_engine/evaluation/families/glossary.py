"""The words that features' meanings use, defined for one game."""

import re
from collections.abc import Iterable

import numpy as np

from ck_engine.evaluation.states import states_of
from ck_engine.evaluation.states.board import PHASES
from ck_engine.evaluation.states.columns import window_rows
from ck_engine.evaluation.states.geometry import RINGS
from ck_engine.game.rules import Game

HOW_FEATURES_COUNT = (
    "A feature is its count for the player minus the same count for the opponent. One that names "
    "a side (the opener, the closer, the player to move, the waiting player) counts 0 for the "
    "other. The score is the sum of each feature times its weight."
)


def glossary(game: Game, meanings: Iterable[str]) -> dict[str, str]:
    """The words that these meanings use, and the words that those use in turn."""
    every = _line_words(game) | _place_words(game)
    if game.gravity:
        every |= _parity_words(game)
    text, used = " ".join(meanings), set[str]()
    while new := {word for word in every.keys() - used if re.search(rf"(?i)\b{word}", text)}:
        used |= new
        text = " ".join(every[word] for word in new)
    return {word: meaning for word, meaning in every.items() if word in used}


def _line_words(game: Game) -> dict[str, str]:
    live = "A line with none of the opponent's pieces"
    if game.neutral:
        live += ", at most two of the player's own, and at most two neutral ones"
    words = {
        "line": f"{game.k} squares in a row: horizontal, vertical or diagonal. Lines overlap.",
        "live line": f"{live}. The player can still win with it.",
        "miss": "A line that misses n has exactly n empty squares.",
        "hot square": "The empty square of a live line that misses 1.",
    }
    if not game.gravity:
        return words | {
            "playable": "Any empty square.",
            "window": f"{game.k + 1} squares in a row, with both ends empty and none of the "
            "opponent's pieces.",
        }
    return words | {
        "playable": "The lowest empty square of a column.",
        "gap": "The drops needed to fill a line: its empty squares, and all empty squares under "
        "them.",
        "lowest hot square": "Of a column: the lowest square that is hot for either player.",
    }


def _place_words(game: Game) -> dict[str, str]:
    starts = [-(-phase * game.area // PHASES) for phase in range(PHASES)]
    phases = ", ".join(f"{number} from {start}" for number, start in enumerate(starts, start=1))
    return {"ring": _rings(game), "phase": f"By the pieces on the board: phase {phases}."}


def _rings(game: Game) -> str:
    """Lines of even length have their middles between squares, so half columns count too."""
    if not game.gravity:
        return (
            f"Distance from the center, 0 to {RINGS - 1}: the larger of {2 * RINGS} * (columns "
            f"from the center) / {game.width} and {2 * RINGS} * (rows from the center) / "
            f"{game.height}, rounded down. A line is in the ring of its midpoint."
        )
    columns = np.arange(game.width)
    rings = " ".join(map(str, states_of(game).ring(columns, 0 * columns)))
    return (
        f"Distance from the center: {2 * RINGS} * (columns from the center) / {game.width}, "
        f"rounded down. From left to right, the columns are in rings {rings}. A line is in the "
        "ring of its midpoint."
    )


def _parity_words(game: Game) -> dict[str, str]:
    states, seats = states_of(game), ("first", "second")
    odd_rows = ", ".join(map(str, 1 + np.flatnonzero(states.is_odd(np.arange(game.height)))))
    return {
        "opener": f"The {seats[1 - states.closer]} player, on this board.",
        "closer": f"The {seats[states.closer]} player, on this board: who would fill the last "
        "square.",
        "odd": f"A square with an odd number of squares above it: rows {odd_rows}, counted from 1 "
        "at the bottom. The others are even.",
        "lower part": "Of a column with a hot square: its lowest hot square and the "
        f"{window_rows(game) - 1} above it.",
        "deciding square": "The first hot square, going up a column's lower part. Pass over even "
        "squares that are hot for the opener alone, and ignore the closer's claim to the square "
        "directly above one of those. A square that is hot for both is shared.",
        "zugzwang": "Who wins if the board just fills up. Count the columns whose deciding square "
        "is odd and the opener's alone (A), odd and the closer's alone (B), odd and shared (S), "
        "and even (E), each up to 2. It favors the opener if A>B, or if A=B and S=1. "
        "Otherwise it favors the closer if B=A+2, or S>0, or E>0. Otherwise neither.",
        "prospect": "A live line whose empty squares are all odd (for the opener) or all even "
        "(for the closer), with none of them above an opponent's hot square of the other parity.",
    }
