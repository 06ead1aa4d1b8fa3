"""A review as HTML: the boards, the score's graph and the table. It needs no scripts."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import jinja2

if TYPE_CHECKING:
    from tuning.review.games import Review, ReviewedGame

# Evaluations fill at most this share of the graph's height, so that proven wins stand out.
_EVALUATION_SHARE = 0.7


class Bar(NamedTuple):
    """The score after a move, from -1 (the second player wins) to 1."""

    height: float
    is_proven: bool


def render(review: "Review", most: int, is_page: bool) -> str:
    source = Path(__file__).with_name("review.html.jinja").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(source).render(
        review=review, games=review.games[:most], bars=_bars, is_page=is_page
    )


def _bars(game: "ReviewedGame") -> list[Bar]:
    evaluations = [abs(move.value.score) for move in game.moves if not move.value.outcome]
    largest = max(evaluations, default=0.0) or 1.0
    bars = []
    for move in game.moves:
        value = move.value
        height = value.rank if value.outcome else _EVALUATION_SHARE * value.score / largest
        bars.append(Bar(-height if move.position.turn else height, value.outcome is not None))
    return bars
