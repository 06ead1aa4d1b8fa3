"""The shapes of tuples, as users write them, and the places where they fit on a board."""

import re
from collections.abc import Iterable

from ck_engine.errors import InputError, quoted
from ck_engine.game.rules import Game

Squares = tuple[tuple[int, int], ...]  # (column, row), with rows from the bottom

MAX_SQUARES = 15


def default_shapes(game: Game) -> tuple[str, ...]:
    if game.neutral:  # a third kind of piece makes tables grow faster
        wanted = "lines", "3x2"
    elif game.gravity:
        wanted = "4x2", "stairs4"
    else:
        wanted = f"line{min(game.k + 1, 8)}", "3x3"
    fitting = [
        shape for shape in wanted if any(places(game, figure) for figure in figures(game, shape))
    ]
    return tuple(fitting or ["lines"])


def plain_shape(text: str) -> str:
    """A shape's one spelling. It holds no dot, since it is part of weights' names."""
    return re.sub(r"\s", "", str(text).lower()).replace(".", "-").replace("×", "x")  # noqa: RUF001


def figures(game: Game, shape: str) -> list[Squares]:
    """The sets of squares that a shape stands for, each from (0, 0). Their images count too.

    A shape is `lines` (the winning ones), `line6` (straight runs of 6), `4x2` (a block 4 wide and
    2 high), `stairs4` (two diagonal runs of 4, one on the other), or a picture, top row first,
    like `xx-/-xx`.
    """
    if found := re.fullmatch("lines|line([1-9][0-9]?)", shape):
        steps = range(int(found[1] or game.k))
        directions = [(1, 0), (1, 1), (0, 1)] if game.gravity else [(1, 0), (1, 1)]
        made = [[(step * across, step * up) for step in steps] for across, up in directions]
    elif found := re.fullmatch("([1-9][0-9]?)x([1-9][0-9]?)", shape):
        made = [[(column, row) for column in range(int(found[1])) for row in range(int(found[2]))]]
    elif found := re.fullmatch("stairs([1-9][0-9]?)", shape):
        made = [[(column, column + up) for column in range(int(found[1])) for up in range(2)]]
    elif re.fullmatch("[x/-]{1,420}", shape) and "x" in shape:
        rows = enumerate(reversed(shape.split("/")))
        made = [
            [(column, row) for row, text in rows for column, mark in enumerate(text) if mark == "x"]
        ]
    else:
        raise InputError(
            f"a tuple's shape is like lines, line6, 4x2, stairs4 or xx-/-xx, not {quoted(shape)}"
        )
    if len(made[0]) > MAX_SQUARES:
        raise InputError(f"tuple {quoted(shape)} has more than the limit of {MAX_SQUARES} squares")
    return list(dict.fromkeys(tuple(sorted(to_corner(squares))) for squares in made))


def to_corner(squares: Iterable[tuple[int, int]]) -> Squares:
    squares = list(squares)
    left, bottom = map(min, zip(*squares, strict=True))
    return tuple((column - left, row - bottom) for column, row in squares)


def images(game: Game, squares: Squares) -> list[Squares]:
    """A figure and its mirror image, square for square; without gravity, its rotations too."""
    flips = [(1, 1), (-1, 1)] if game.gravity else [(1, 1), (-1, 1), (1, -1), (-1, -1)]
    made = [to_corner((across * x, up * y) for x, y in squares) for across, up in flips]
    if not game.gravity:
        made += [tuple((y, x) for x, y in image) for image in made]
    return list(dict.fromkeys(made))


def places(game: Game, squares: Squares) -> list[Squares]:
    """A figure, moved to everywhere that it fits."""
    right, top = map(max, zip(*squares, strict=True))
    return [
        tuple((column + across, row + up) for column, row in squares)
        for across in range(game.width - right)
        for up in range(game.height - top)
    ]
