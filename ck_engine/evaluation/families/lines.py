"""Families that look at one line at a time."""

from collections.abc import Iterator

import numpy as np

from ck_engine.evaluation.families.labels import mover, role, several, started, turn
from ck_engine.evaluation.family import family
from ck_engine.evaluation.states.geometry import RINGS, Ints
from ck_engine.evaluation.states.kind import Term
from ck_engine.evaluation.states.lines import Lines
from ck_engine.evaluation.states.view import View

GAP_BUCKETS = ((1, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (7, 8), (9, 11), (12, 15), (16, 999))
# Above these, a weight per shape would be too many to learn.
SHAPE_MAX_K = 5
SHAPE_MAX_ROWS = 8


def gap_value_2003(gap: float) -> float:
    """The 2003 engine's T / (1 + zoom * (gap - 1)), in units of its hot-square bonus."""
    return 100 / (1 + 10 * (gap - 1))


@family
def paths(view: View) -> Iterator[Term]:
    lines, k = view.lines, view.game.k
    for missing in started(view, k):
        yield lines.feature(
            f"missing{missing}",
            lines.missing == missing,
            f"Live lines that miss {missing}",
            guess=1 + 3.0 ** (3 - missing),
        )
    yield lines.feature("empty", lines.missing == k, "Lines with no piece", guess=1)
    if view.to_move:
        yield view.board.feature("moving.tempo", True, "1 for the player to move")
        for missing in started(view):
            meaning = f"Live lines that miss {missing}, of the player to move"
            yield lines.feature(f"moving.missing{missing}", lines.missing == missing, meaning)


@family
def gap(view: View) -> Iterator[Term]:
    if not view.game.gravity:
        return
    gaps = view.gaps
    for missing in started(view):
        lines = gaps.missing == missing
        for low, high in GAP_BUCKETS:
            yield gaps.feature(
                f"missing{missing}.gap{low}",
                lines & ~gaps.vertical & (low <= gaps.gap) & (gaps.gap <= high),
                f"Horizontal and diagonal live lines that miss {missing}, with a gap of "
                f"{_span(low, high)}",
                guess=gap_value_2003(low),
            )
        meaning = f"Vertical live lines that miss {missing}"
        yield gaps.feature(f"vertical.missing{missing}", lines & gaps.vertical, meaning)


@family
def blocking(view: View) -> Iterator[Term]:
    """The player's lines that the opponent can kill with the next move."""
    for missing in started(view, 3):
        name = f"{turn(view)}.missing{missing}"
        meaning = f"live lines that miss {missing}, of {mover(view)}"
        if view.game.gravity:
            gaps = view.gaps
            lines = (gaps.missing == missing) & ~gaps.vertical
            such = f"Horizontal and diagonal {meaning}, with"
            once, twice = lines & (gaps.playable > 0), lines & (gaps.playable > 1)
            yield gaps.feature(name, once, f"{such} a playable square", guess=-0.2)
            yield gaps.feature(f"{name}.twice", twice, f"{such} two or more playable squares")
        elif missing > 1:
            crossings = view.crossings
            count = crossings.missing2 if missing == 2 else crossings.missing3
            yield crossings.feature(name, count >= 3, f"Empty squares on 3 or more {meaning}")


@family
def runs(view: View) -> Iterator[Term]:
    lines = view.lines
    longest = _longest_run(lines)
    for length in range(2, view.game.k):
        meaning = f"Live lines whose longest unbroken run of filled squares is {length} long"
        yield lines.feature(f"length{length}", longest == length, meaning)
    if view.game.gravity:
        return
    windows = view.windows
    unbroken = _longest_run(windows) == windows.own.sum(axis=1)
    for missing in started(view):
        # A window is a square longer than a line.
        found = windows.missing - 1 == missing
        name = f"open.{turn(view)}.missing{missing}"
        meaning = f"Windows that hold {several(view.game.k - missing, 'piece')}, of {mover(view)}"
        guess = 5.0 ** (4 - missing) * (1 if view.to_move else 0.4)
        yield windows.feature(name, found, meaning, guess)
        split = f"{meaning}, with an empty square between two of the pieces"
        yield windows.feature(f"{name}.split", found & ~unbroken, split)


@family
def shapes(view: View) -> Iterator[Term]:
    """Fine detail: a weight for each arrangement of pieces in a line, by where the line lies."""
    game, lines = view.game, view.lines
    if game.k > SHAPE_MAX_K:
        return
    who = role(view) if game.gravity else turn(view)
    nearly = np.isin(lines.missing, started(view, 3))
    places = 1 << np.arange(game.k)[::-1]
    shape, backward = ~lines.empty @ places, ~lines.empty @ places[::-1]
    shape = np.where(lines.horizontal | (not game.gravity), np.maximum(shape, backward), shape)
    for direction, along in (
        ("row", lines.horizontal),
        ("diagonal", lines.diagonal),
        ("column", lines.vertical),
    ):
        for row in range(SHAPE_MAX_ROWS if game.gravity else 1):
            here = along & (lines.row == row) & nearly
            if not here.any():
                continue
            name = f"{who}.{direction}" + (f"{row + 1}" if game.gravity else "")
            such = _lines_in_words(view, direction, row)
            reading = "upward" if game.gravity and direction != "row" else "either way"
            # With gravity a column's pieces can only lie one way.
            for code in () if direction == "column" and game.gravity else np.unique(shape[here]):
                text = f"{code:0{game.k}b}".replace("1", "x").replace("0", "_")
                meaning = f"{such} that read {text} {reading} (x filled, _ empty)"
                yield lines.feature(f"{name}.{text}", here & (shape == code), meaning)
            for missing, ring in np.ndindex(4, RINGS):
                yield lines.feature(
                    f"{name}.ring{ring}.missing{missing}",
                    here & (lines.missing == missing) & (lines.ring == ring),
                    f"{such} that miss {missing} and are in ring {ring}",
                )


def _lines_in_words(view: View, direction: str, row: int) -> str:
    lying = {"row": "horizontal", "column": "vertical", "diagonal": "diagonal"}[direction]
    if not view.game.gravity:
        return f"For {mover(view)}: {lying} live lines"
    place = "in row" if direction == "row" else "going up from row"
    return f"The {role(view)}'s {lying} live lines {place} {row + 1}"


def _span(low: int, high: int) -> str:
    if high == GAP_BUCKETS[-1][1]:
        return f"{low} or more"
    return str(low) if low == high else f"{low} to {high}"


def _longest_run(lines: Lines) -> Ints:
    run = longest = np.zeros(len(lines), np.int64)
    for filled in ~lines.empty.T:
        run = (run + 1) * filled
        longest = np.maximum(longest, run)
    return longest
