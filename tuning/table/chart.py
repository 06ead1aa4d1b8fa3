"""Line charts for pages and notebooks, as HTML.

They take a millisecond to draw, where Matplotlib takes hundreds, so a running study can afford
them. Only their lines stretch with the window, so their text is legible at any width.
"""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

# Okabe and Ito's, which color-blind readers can tell apart.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MOST_TICKS = 5


class Series(NamedTuple):
    """`low` and `high` are the ends of an interval around each `y`."""

    label: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike = ()
    high: ArrayLike = ()
    has_line: bool = True
    has_dots: bool = True


class Span(NamedTuple):
    """A named part of the x axis."""

    name: str
    start: float
    end: float


class _Axis(NamedTuple):
    low: float
    high: float

    @classmethod
    def around(cls, values: Sequence[ArrayLike], margin: float = 0) -> "_Axis":
        """It always includes zero."""
        every = np.concatenate([[0], *values], dtype=float)
        low, high = float(np.nanmin(every)), float(np.nanmax(every))
        room = margin * (high - low)
        return cls(low - room, high + room) if high > low else cls(0, 1)

    def percent(self, values: ArrayLike) -> Any:
        shares = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.round(100 * shares, 2).tolist()

    def ticks(self, least_step: float = 0) -> list[tuple[float, str]]:
        """The place and the text of some round numbers."""
        rough = max((self.high - self.low) / _MOST_TICKS, least_step)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self.percent(count * step), f"{count * step:,.10g}") for count in counts]


def line_chart(
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    spans: Sequence[Span] = (),
    x_end: float = 0,
    y_end: float = 0,
) -> Markup:
    """Both axes reach at least from zero to their given ends. x counts whole things."""
    across = _Axis.around([[x_end], *(one.x for one in series)])
    heights = [part for one in series for part in (one.y, one.low, one.high)]
    up = _Axis.around([[y_end], *heights], margin=0.06)
    chart = template(Path(__file__).with_name("chart.html.jinja")).render(
        series=series,
        spans=spans,
        across=across,
        up=up,
        x_label=x_label,
        y_label=y_label,
        colors=COLORS,
    )
    return Markup(chart)


@cache
def template(path: Path) -> jinja2.Template:
    """A template in which users' text stays text."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals["zip"] = zip
    return environment.from_string(path.read_text(encoding="utf-8"))
