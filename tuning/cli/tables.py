"""The --table and --plot options, which every command that measures something can take."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ck_engine.errors import InputError, writing
from tuning.cli.files import check_writable

if TYPE_CHECKING:
    import pandas as pd


def is_plot(path: Path) -> bool:
    return path.suffix.lower() in (".png", ".svg", ".pdf")


def _checked_tables(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        from tuning.table import format_of

        format_of(path)
        check_writable(path)
    return paths


def _checked_plot(path: Path | None) -> Path | None:
    if path and not is_plot(path):
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    check_writable(path)
    return path


TableFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--table",
        metavar="FILE",
        callback=_checked_tables,
        help="Also write the table, as .csv, .md, .tex (LaTeX) or .txt. Repeatable.",
    ),
]
PlotFile = Annotated[
    Path | None,
    typer.Option(
        "--plot",
        metavar="FILE",
        callback=_checked_plot,
        help="Also draw it, as .png, .svg or .pdf.",
    ),
]


def write_tables(table: "pd.DataFrame", paths: list[Path] | None) -> None:
    from tuning.table import write_table

    for path in paths or ():
        write_table(table, path)


def write_plot(draw: Callable[[], Any], path: Path | None) -> None:
    """`draw` returns Matplotlib axes, and is called only if a file is wanted."""
    if path:
        from matplotlib import pyplot

        pyplot.switch_backend("agg")
        figure = draw().figure
        with writing(path):
            figure.savefig(path, dpi=200)
        pyplot.close(figure)
