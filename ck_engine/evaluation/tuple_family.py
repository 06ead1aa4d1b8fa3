"""The `tuples` family: a weight for each arrangement on a tuple, with each side to move.

A feature counts for the side to move, and against the other. There are too many to list unasked,
so everything here works on arrays, and names are made only when someone wants them.
"""

from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ck_engine.evaluation.states.shapes import default_shapes, plain_shape, to_corner
from ck_engine.evaluation.states.tuples import TupleTable, tiling_of
from ck_engine.game.rules import Game

TUPLES = "tuples"
SEATS = ("first", "second")
# By content: empty, the three pieces, playable now, and not part of the tuple.
_LETTERS = np.frombuffer(b"-xog_?", np.uint8)


class TupleFamily:
    """The features of some shapes, in the order of [shape, arrangement, side to move]."""

    def __init__(self, game: Game, shapes: tuple[str, ...]) -> None:
        self.game, self.shapes = game, shapes
        self.tilings = [tiling_of(game, shape) for shape in shapes]
        self.spans: dict[str, slice] = {}
        self.size = 0
        for tiling in self.tilings:
            count = len(SEATS) * tiling.arrangements
            self.spans[tiling.shape] = slice(self.size, self.size + count)
            self.size += count

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Like `tuples.2x2.c1._-/x_.first`: shape, lower left corner, picture and side to move."""
        names = []
        for tiling in self.tilings:
            kept = np.zeros(tiling.size, bool)
            kept[np.unique(tiling.arrangement_of, return_index=True)[1]] = True
            for table, start in zip(tiling.tables, tiling.starts, strict=True):
                prefix = f"{TUPLES}.{tiling.shape}.{_corner(table)}"
                pictures = _pictures(table)[kept[start : start + table.size]].tolist()
                names += [f"{prefix}.{picture}.{seat}" for picture in pictures for seat in SEATS]
        return tuple(names)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def find(self, cells: NDArray[np.integer], turns: NDArray[np.integer]) -> NDArray[np.int64]:
        """[position, tuple]: the feature that each tuple adds 1 to, for the side to move."""
        found = [np.zeros((len(cells), 0), np.int64)]
        for tiling in self.tilings:
            arrangements = tiling.arrangement_of[tiling.find(cells)]
            found.append(self.spans[tiling.shape].start + 2 * arrangements + turns[:, None])
        return np.hstack(found)


def tuple_family(game: Game, shapes: Iterable[str] | bool) -> TupleFamily:
    """`True` stands for the game's default shapes."""
    if isinstance(shapes, bool):
        shapes = default_shapes(game) if shapes else ()
    given = [shapes] if isinstance(shapes, str) else shapes
    return _tuple_family(game, tuple(dict.fromkeys(map(plain_shape, given))))


@lru_cache(maxsize=16)
def _tuple_family(game: Game, shapes: tuple[str, ...]) -> TupleFamily:
    return TupleFamily(game, shapes)


def tuples_carry_over(own: Game, other: Game) -> bool:
    """With gravity, tuple weights are for one board. Without, they are for one K."""
    return own == other if own.gravity else own.k == other.k


def is_tuple(name: str) -> bool:
    return name.startswith(f"{TUPLES}.")


def tuple_board(name: str) -> str:
    """The little board in a tuple feature's name. `_` can be played now, and `.` not yet.

    >>> print(tuple_board("tuples.2x2.c1._-/x_.first"))
    _ .
    x _
    """
    rows = name.split(".")[3].replace("-", ".").replace("?", " ").split("/")
    return "\n".join(" ".join(row).rstrip() for row in rows)


def tuple_meaning(name: str) -> str:
    _, _, corner, picture, seat = name.split(".")
    place = "anywhere" if corner == "any" else f"from {corner}"
    return f"{picture} {place}, or an image of it, with the {seat} player to move"


def _corner(table: TupleTable) -> str:
    if not table.game.gravity:
        return "any"
    column, row = np.min(table.squares, axis=0)
    return f"{chr(ord('a') + column)}{row + 1}"


def _pictures(table: TupleTable) -> NDArray[np.str_]:
    """Each arrangement as rows of letters, top row first, with a slash between them."""
    squares = to_corner(table.squares)
    width, height = np.max(squares, axis=0) + 1
    rows = _LETTERS[table.pictures(squares, (width, height))].transpose(0, 2, 1)[:, ::-1]
    slashed = np.pad(rows, ((0, 0), (0, 0), (0, 1)), constant_values=ord("/"))
    letters = np.ascontiguousarray(slashed.reshape(table.size, -1)[:, :-1])
    return letters.view(f"S{letters.shape[1]}").ravel().astype(str)
