"""The --table and --plot options, which every command that measures something can take."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ck_engine import __version__
from ck_engine.errors import InputError
from ck_engine.text import replacing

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


def write_tables(table: "pd.DataFrame", paths: list[Path] | None, seeds: bool = False) -> None:
    from tuning.table import write_table

    for path in paths or ():
        write_table(table, path, seeds=seeds)


def write_plot(draw: Callable[[], Any], path: Path | None) -> None:
    """`draw` returns Matplotlib axes, and is called only if a file is wanted."""
    if path:
        from matplotlib import pyplot

        pyplot.switch_backend("agg")
        figure, format = draw().figure, path.suffix[1:].lower()
        signature = {"Software" if format == "png" else "Creator": f"ck-tuning {__version__}"}
        with replacing(path) as file:
            figure.savefig(file, format=format, dpi=300, metadata=signature)
        pyplot.close(figure)
