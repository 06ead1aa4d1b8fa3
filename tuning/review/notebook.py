"""Widgets for notebooks."""

from typing import Any

from ck_engine import InputError, Position


def step_through(position: Position) -> Any:
    """A slider that steps through the moves that led to `position`.

    >>> step_through(Position("connect4", "4453")).children[0].max
    4
    """
    try:
        import ipywidgets
    except ImportError:
        raise InputError(
            "a slider needs the notebooks extra: pip install 'ck-tuning[notebooks]'"
        ) from None
    history = position.history
    slider = ipywidgets.IntSlider(len(history) - 1, min=0, max=len(history) - 1, description="Move")
    board = ipywidgets.HTML(position._repr_svg_())
    slider.observe(
        lambda change: setattr(board, "value", history[change.new]._repr_svg_()), "value"
    )
    return ipywidgets.VBox([slider, board])
