"""The command that takes weights elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

import tuning
from tuning.cli.options import (
    Depth,
    GameName,
    Json,
    Nodes,
    Source,
    Time,
    show,
)


def export(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The folder or file to write.")],
    format: Annotated[
        str, typer.Option(metavar="engine|kaggle|csv", help="What to write.")
    ] = "engine",
    game: GameName = None,
    depth: Depth = None,
    nodes: Nodes = None,
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Export weights as a tournament engine, a Kaggle agent or a table."""
    from ck_engine import Limit

    path = tuning.export_weights(source, format, out, game=game, limit=Limit(depth, nodes, time))
    listing = [f"  {file.name}" for file in sorted(path.iterdir())] if path.is_dir() else []
    show(as_json, {"path": str(path)}, "\n".join([f"Wrote {path}", *listing]))


COMMANDS = (export,)
