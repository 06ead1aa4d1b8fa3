"""What the page that steps through a reviewed game shows of it."""

from typing import Any

from markupsafe import Markup

from ck_engine.game import as_svg
from tuning.review.chances import Chances
from tuning.review.judging import JudgedMove, Value
from tuning.review.reviewed import ReviewedGame
from tuning.table.chart import Series, line_chart


def as_shown(game: ReviewedGame, chances: Chances) -> dict[str, Any]:
    shifts = chances.shifts(game.moves)

    def chance(value: Value, move: JudgedMove) -> str:
        return chances.describe(value, move.position.turn, shifts[move.number - 1])

    rows = []
    for move, shift in zip(game.moves, shifts, strict=True):
        position, has_better = move.position, move.best != move.move
        rows.append(
            {
                "move": move,
                "side": "xo"[position.turn],
                "played": game.marked(move),
                "chance": chance(move.value, move),
                "for_x": 100 * abs(position.turn - chances.of(move.value, position.turn, shift)),
                "better": f"{move.best} ({chance(move.best_value, move)})" if has_better else "",
                "square": position.square_of(move.move),
                "better_square": position.square_of(move.best) if has_better else "",
            }
        )
    board, verdict = Markup(as_svg(game.position)), game.verdict_in(chance)
    return {"game": game, "rows": rows, "board": board, "verdict": verdict, "chart": _chart(rows)}


def _chart(rows: list[dict[str, Any]]) -> Markup:
    def series(label: str, some: list[dict[str, Any]], has_line: bool) -> Series:
        numbers, percents = [row["move"].number for row in some], [row["for_x"] for row in some]
        return Series(label, numbers, percents, has_line=has_line)

    every = [series("", rows, True)]
    if errors := [row for row in rows if row["move"].worsens]:
        every.append(series("A move that worsens the outcome", errors, False))
    return line_chart(every, "Move", "The chance that x wins (%)", y_end=100)
