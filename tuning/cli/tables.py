"""The --table and --plot options, which every command that measures something can take."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ck_engine.errors import InputError
from tuning.ownership import write_files

if TYPE_CHECKING:
    import pandas as pd


def is_plot(path: Path) -> bool:
    return path.suffix.lower() in (".png", ".svg", ".pdf")


def _checked_tables(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        from tuning.table import format_of

        format_of(path)
    return paths


def _checked_plot(path: Path | None) -> Path | None:
    if path and not is_plot(path):
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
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
EachSeed = Annotated[
    bool, typer.Option("--each-seed", help="Add a table of each seed's Elo to .md and .tex files.")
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


def write_tables(
    table: "pd.DataFrame", paths: list[Path] | None, force: bool, seeds: bool = False
) -> None:
    from tuning.table import write_table

    for path in paths or ():
        write_table(table, path, seeds=seeds, force=force)


def write_plot(draw: Callable[[], Any], path: Path | None, force: bool) -> None:
    """`draw` returns Matplotlib axes, and is called only if a file is wanted."""
    if path:
        from matplotlib import pyplot

        pyplot.switch_backend("agg")
        figure, picture = draw().figure, io.BytesIO()
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=300)
        pyplot.close(figure)
        write_files({path: picture.getvalue()}, force)
