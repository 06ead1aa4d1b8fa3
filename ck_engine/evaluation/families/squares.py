"""Families that look at one square at a time."""

import itertools
from collections.abc import Iterator

import numpy as np

from ck_engine.evaluation.families.labels import capped, mover, role, started, turn
from ck_engine.evaluation.family import family
from ck_engine.evaluation.states.geometry import RINGS
from ck_engine.evaluation.states.kind import Term
from ck_engine.evaluation.states.view import View


@family
def intersections(view: View) -> Iterator[Term]:
    """Empty squares on several lines. The double threat counts those of lines that miss 2."""
    crossings, who = view.crossings, turn(view)
    near, far = crossings.missing2, crossings.missing3
    if view.game.gravity:
        for parity, lines in itertools.product(("odd", "even"), (2, 3)):
            found = (crossings.odd == (parity == "odd")) & (np.minimum(near, 3) == lines)
            what = f"{capped(lines, 3)} of the {role(view)}'s live lines that miss 2"
            meaning = f"Empty {parity} squares on {what}"
            yield crossings.feature(f"{role(view)}.{parity}.lines{lines}", found, meaning, 0.5)
        return
    for lines in (2, 3, 4, 5):
        meaning = f"Empty squares on {capped(lines, 5)} live lines that miss 3, of {mover(view)}"
        found = np.minimum(far, 5) == lines
        yield crossings.feature(f"{who}.lines{lines}", found, meaning, lines / 10)
    for lines in (1, 2, 3):
        meaning = (
            f"Empty squares on {capped(lines, 3)} live lines that miss 3 and at least one that "
            f"misses 2, all of {mover(view)}"
        )
        found = (near > 0) & (np.minimum(far, 3) == lines)
        yield crossings.feature(f"{who}.mixed{lines}", found, meaning, lines / 4)


@family
def centrality(view: View) -> Iterator[Term]:
    """Pieces and lines near the center, and activity: pieces near other pieces."""
    squares, lines = view.squares, view.lines
    for ring in range(RINGS):
        found = squares.own & (squares.ring == ring)
        meaning = f"The player's own pieces in ring {ring}"
        yield squares.feature(f"pieces.ring{ring}", found, meaning, guess=(RINGS - 1 - ring) / 2)
    for missing in started(view, 3):
        closeness = (RINGS - 1 - lines.ring) * (lines.missing == missing)
        meaning = f"Live lines that miss {missing}, each counted {RINGS - 1} minus its ring"
        yield lines.feature(f"lines.missing{missing}", closeness, meaning)
    touching = (lines.empty[:, 1:] != lines.empty[:, :-1]).sum(axis=1)
    meaning = "Pairs of adjacent squares, one filled and one empty, summed over the live lines"
    yield lines.feature("activity.lines", touching, meaning)
    for neighbors in range(1, 7):
        yield squares.feature(
            f"activity.neighbors{neighbors}",
            squares.own & (np.minimum(squares.neighbors, 6) == neighbors),
            f"The player's pieces with {capped(neighbors, 6)} of the 8 squares around them filled",
        )
