"""Positions as terminal text and as SVG. Pieces differ by shape as well as by color."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ck_engine.game.notation import PIECE_LETTERS
from ck_engine.game.rules import FIRST, NEUTRAL, PIECE_OF_SEAT, SECOND, THIRD, Game, Line

_ANSI = {FIRST: "1;31", SECOND: "1;34", NEUTRAL: "1;32", THIRD: "1;35"}
_FILL = {FIRST: "#D55E00", SECOND: "#0072B2", NEUTRAL: "#009E73", THIRD: "#CC79A7"}
_SHAPE = {
    FIRST: '<circle r="15"',
    SECOND: '<rect x="-14" y="-14" width="28" height="28" rx="3"',
    NEUTRAL: '<polygon points="0,-18 18,0 0,18 -18,0"',
    THIRD: '<polygon points="0,-18 17,13 -17,13"',
}
_HIGHLIGHT = "#F0E442"
SVG_CELL = 40


class Scene(NamedTuple):
    """What a drawing shows."""

    game: Game
    cells: bytes
    winning_lines: tuple[Line, ...]
    move_numbers: dict[int, int]  # by square, in the order of play


def draw_text(scene: Scene, color: bool) -> str:
    """The board, with (x) for the last move and [x] for the winning line."""
    game = scene.game
    winning = {square for line in scene.winning_lines for square in line}
    last = list(scene.move_numbers)[-1:]

    def cell(square: int) -> str:
        piece = scene.cells[square]
        letter = PIECE_LETTERS[piece]
        if color and piece:
            letter = f"\x1b[{_ANSI[piece]}m{letter}\x1b[0m"
        left, right = "[]" if square in winning else "()" if square in last else "  "
        return left + letter + right

    rows = [
        ("" if game.gravity else f"{row + 1:>2} ")
        + "".join(map(cell, range(row, game.area, game.height)))
        for row in reversed(range(game.height))
    ]
    labels = "".join(f"{label:>2} " for label in _column_labels(game))
    rows.append(labels if game.gravity else "   " + labels)
    return "\n".join(row.rstrip() for row in rows)


def draw_svg(
    scene: Scene,
    hot_squares: list[set[int]],
    title: str,
    marked: Collection[int],
    labels: Mapping[int, str],
) -> str:
    """The board with move numbers, each seat's hot squares outlined and winning lines struck.

    Its parts have classes and name their squares, so that a page's script can hide or mark them.
    """
    game = scene.game

    def center(square: int) -> tuple[int, int]:
        column, row = divmod(square, game.height)
        return SVG_CELL * (column + 1), SVG_CELL * (game.height - row) - SVG_CELL // 2 + 2

    def at(square: int, kind: str, drawing: str) -> str:
        place = "translate({} {})".format(*center(square))
        return f'<g class="{kind}" data-square="{square}" transform="{place}">{drawing}</g>'

    parts = []
    for square in range(game.area):
        fill = _HIGHLIGHT if square in marked else "#FAFAF7"
        tile = f'<rect x="-20" y="-20" width="40" height="40" fill="{fill}" stroke="#CCC"/>'
        if square in labels:
            tile += f'<text class="label" y="4.5" fill="#222">{labels[square]}</text>'
        parts.append(at(square, "tile", tile))
    for line in scene.winning_lines:
        ends = "M{} {}L{} {}".format(*center(line[0]), *center(line[-1]))
        parts.append(
            f'<path class="win" d="{ends}" stroke="{_HIGHLIGHT}" stroke-width="40" '
            'stroke-linecap="round"/>'
        )
    for square, piece in enumerate(scene.cells):
        if piece:
            number = f'<text y="4.5" fill="white">{scene.move_numbers.get(square, "")}</text>'
            parts.append(at(square, "piece", f'{_SHAPE[piece]} fill="{_FILL[piece]}"/>{number}'))
    for piece, squares in zip(PIECE_OF_SEAT, hot_squares, strict=False):
        outline = f'fill="none" stroke="{_FILL[piece]}" stroke-width="2" stroke-dasharray="4 3"'
        parts += [at(hot, "hot", f"{_SHAPE[piece]} {outline}/>") for hot in squares]
    for column, label in enumerate(_column_labels(game)):
        parts.append(at(column * game.height, "axis", f'<text y="36" fill="#777">{label}</text>'))
    for row in range(game.height):
        parts.append(at(row, "axis", f'<text x="-30" y="4.5" fill="#777">{row + 1}</text>'))
    width, height = SVG_CELL * game.width + 24, SVG_CELL * game.height + 24
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        f'viewBox="0 0 {width} {height}" style="max-width: 100%; height: auto" '
        f'font-family="sans-serif" font-size="13" text-anchor="middle">'
        f"<title>{title}</title>{''.join(parts)}</svg>"
    )


def _column_labels(game: Game) -> list[str]:
    return [str(x + 1) if game.gravity else chr(ord("a") + x) for x in range(game.width)]
