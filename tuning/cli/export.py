"""The command that takes weights elsewhere."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tuning.cli.files import Force, check_places
from tuning.cli.options import DEFAULT_PLAYER, GAME_HELP, LIMIT, Json, count_option, show, takes
from tuning.export import FORMATS, SAMPLE_POSITIONS, VENUES


@takes(LIMIT)
def export(
    out: Annotated[Path, typer.Option(metavar="PATH", help="The folder or file to write.")],
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN]...",
            help="A run folder, a weights file or a built-in such as tuned. With several, each "
            "board takes the one that fits it best. Default: champion.",
        ),
    ] = None,
    venue: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(VENUES),
            help="Where the entry will play. This picks its format, boards and limits.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(FORMATS),
            help="What to write. Default: what the suffix of --out says, or else engine.",
        ),
    ] = None,
    games: Annotated[
        list[str] | None,
        typer.Option(
            "--game",
            metavar="GAME",
            help=f"{GAME_HELP} Repeat it for several. Default: the venue's, else the weights' "
            "own, else connect4.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The entry's name. Default: TeamAI."),
    ] = None,
    check: Annotated[
        int,
        count_option(
            "check",
            "How many positions to compare the export and the engine on. 0 skips every check.",
        ),
    ] = SAMPLE_POSITIONS,
    force: Force = False,
    as_json: Json = False,
    **limit: Any,
) -> None:
    """Export weights as a tournament engine, a Kaggle agent or a table."""
    from ck_engine import Limit
    from tuning.export import targets

    sources = sources or [DEFAULT_PLAYER]
    if out.is_file():
        check_places([out], sources)
    result = targets.export(
        sources, games or [], format, venue, out, Limit(**limit), name, check, force
    )
    lines = [f"Wrote {result.path}"]
    if result.path.is_dir():
        lines += [f"  {file.name}" for file in sorted(result.path.glob("[!.]*"))]
    lines += [f"Plays {board.game} with weights from {board.name}." for board in result.boards]
    lines += filter(None, [result.note, result.usage])
    document = {
        "path": str(result.path),
        "games": [str(board.game) for board in result.boards],
        "checked": result.checked,
        "note": result.note,
    }
    show(as_json, document, "\n".join(lines))


COMMANDS = (export,)
