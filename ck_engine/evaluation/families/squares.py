"""Families that look at one square at a time."""

import itertools
from collections.abc import Iterator

import numpy as np

from ck_engine.evaluation.families.labels import role, started, turn
from ck_engine.evaluation.family import family
from ck_engine.evaluation.states import RINGS
from ck_engine.evaluation.views import Term, View


@family
def intersections(view: View) -> Iterator[Term]:
    """Empty squares on several lines. The double threat counts those of lines that miss 2."""
    crossings, who = view.crossings, turn(view)
    near, far = crossings.missing2, crossings.missing3
    if view.game.gravity:
        for parity, lines in itertools.product(("odd", "even"), (2, 3)):
            found = (crossings.odd == (parity == "odd")) & (np.minimum(near, 3) == lines)
            what = f"{lines}{'+' * (lines == 3)} of the {role(view)}'s lines that miss 2"
            meaning = f"{parity.capitalize()} squares on {what}"
            yield crossings.feature(f"{role(view)}.{parity}.lines{lines}", found, meaning, 0.5)
        return
    for lines in (2, 3, 4, 5):
        meaning = f"{lines}{'+' * (lines == 5)} of the {who} player's lines that miss 3"
        found = np.minimum(far, 5) == lines
        yield crossings.feature(f"{who}.lines{lines}", found, f"Squares on {meaning}", lines / 10)
    for lines in (1, 2, 3):
        meaning = f"{lines}{'+' * (lines == 3)} of the {who} player's lines that miss 3"
        found = (near > 0) & (np.minimum(far, 3) == lines)
        yield crossings.feature(
            f"{who}.mixed{lines}", found, f"Squares on {meaning} and one that misses 2", lines / 4
        )


@family
def centrality(view: View) -> Iterator[Term]:
    """Pieces and lines near the center, and activity: pieces near other pieces."""
    squares, lines = view.squares, view.lines
    for ring in range(RINGS):
        found = squares.own & (squares.ring == ring)
        meaning = f"Pieces in ring {ring} from the center"
        yield squares.feature(f"pieces.ring{ring}", found, meaning, guess=(RINGS - 1 - ring) / 2)
    for missing in started(view, 3):
        closeness = (RINGS - 1 - lines.ring) * (lines.missing == missing)
        meaning = f"Lines that miss {missing}, counted 3 at the center down to 0 at the edge"
        yield lines.feature(f"lines.missing{missing}", closeness, meaning)
    touching = (lines.empty[:, 1:] != lines.empty[:, :-1]).sum(axis=1)
    yield lines.feature(
        "activity.lines", touching, "Places where a live line's pieces touch its empty squares"
    )
    for neighbors in range(1, 7):
        yield squares.feature(
            f"activity.neighbors{neighbors}",
            squares.own & (np.minimum(squares.neighbors, 6) == neighbors),
            f"Pieces with {neighbors}{'+' * (neighbors == 6)} occupied squares around them",
        )
