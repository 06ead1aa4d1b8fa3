"""The --table and --plot options, which every command that measures something can take."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ck_engine import __version__
from ck_engine.errors import InputError
from ck_engine.text import replacing
from tuning.cli.files import check_ours, check_writable

if TYPE_CHECKING:
    import pandas as pd

_VERSION = r"\d+\.\d+\.\d+"
_CONDITIONS = rf"[^\n]*[Vv]ersion:\s{_VERSION}"
# Our own files, from their first line on: a paper or a note that only includes one is not ours.
_WRITTEN = {
    ".txt": rf"(.+\n)+{_CONDITIONS}.*(\n.+)*\n?\Z",
    ".csv": rf"(?=.*,(game|positions),).*,version\n(.*,{_VERSION}|\Z)",
    ".md": rf"\*\*.*\*\*\n\n(\|.*\n)+\n{_CONDITIONS}",
    ".tex": r"(?s)% Needs \\usepackage\{booktabs(?!.*\{document\}).*\\end\{(long)?table\}\n\Z",
    # The default plots of 0.1.0 are known by their size alone: 1280 by 760 pixels.
    ".png": r"(?s)\x89PNG.{,60}(Software\0ck-tuning |IHDR\0\0\x05\0\0\0\x02\xf8.{,30}Matplotlib)",
    ".svg": r"(?s)<\?xml[^>]*>\n<!DOCTYPE svg.{,2000}<dc:title>ck-tuning ",
    ".pdf": r"(?s)%PDF-1\.4\n%\xac\xdc \xab\xba.*/Creator \(ck-tuning ",
}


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


def check_results(paths: Iterable[Path | None], force: bool) -> None:
    """Refuse to replace anything but one of our own tables or plots."""
    for path in filter(None, paths):
        check_ours(path, _WRITTEN[path.suffix.lower()], force)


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
