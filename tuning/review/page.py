"""Reviewed games as a page that steps through them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from ck_engine.game import as_svg
from tuning.review.chances import Chances
from tuning.review.judging import JudgedMove, Value
from tuning.table.chart import Series, line_chart, template

if TYPE_CHECKING:
    from tuning.review.games import Review, ReviewedGame


def review_html(review: "Review", games: Sequence["ReviewedGame"], is_page: bool) -> str:
    return template(Path(__file__).with_name("review.html.jinja")).render(
        review=review, shown=[_shown(game, review.chances) for game in games], is_page=is_page
    )


def _shown(game: "ReviewedGame", chances: Chances) -> dict[str, Any]:
    rows = [_row(game, move, chances) for move in game.moves]
    stars = {row["better_square"]: "★" for row in rows if row["better"]}
    board = Markup(as_svg(game.position, labels=stars))
    return {"game": game, "rows": rows, "board": board, "chart": _chart(game, chances)}


def _row(game: "ReviewedGame", move: JudgedMove, chances: Chances) -> dict[str, Any]:
    position, has_better = move.position, move.best != move.move

    def chance(value: Value) -> str:
        return chances.describe(value, position.turn)

    return {
        "move": move,
        "side": "xo"[position.turn],
        "played": game.marked(move),
        "chance": chance(move.value),
        "better": f"{move.best} ({chance(move.best_value)})" if has_better else "",
        "square": position.square_of(move.move),
        "better_square": position.square_of(move.best) if has_better else "",
    }


def _chart(game: "ReviewedGame", chances: Chances) -> Markup:
    def series(label: str, moves: Sequence[JudgedMove], has_line: bool) -> Series:
        own = [chances.of(move.value, move.position.turn) for move in moves]
        for_x = [abs(move.position.turn - chance) for move, chance in zip(moves, own, strict=True)]
        percents = [100 * chance for chance in for_x]
        return Series(label, [move.number for move in moves], percents, has_line=has_line)

    every = [series("", game.moves, True)]
    if errors := [move for move in game.moves if move.worsens]:
        every.append(series("A move that worsens the outcome", errors, False))
    return line_chart(every, "Move", "The chance that x wins (%)", y_end=100)
