"""Options that several commands share, and the printing of results."""

import inspect
import json
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

from ck_engine.text import parse_count, parse_seconds

Command = TypeVar("Command", bound=Callable[..., None])


def count_option(name: str, help: str) -> Any:
    return typer.Option(
        f"--{name}", help=help, metavar="N", parser=lambda text: parse_count(text, f"--{name}")
    )


def time_option(name: str, help: str) -> Any:
    return typer.Option(f"--{name}", help=help, metavar="SECONDS", parser=parse_seconds)


def _openings(text: str) -> int | str | None:
    from tuning.arena.openings import parse_openings

    return parse_openings(text)


DEFAULT_PLAYER = "champion"  # of `ck play`, its hints, and `ck export`
GAME_HELP = "Like 7x6k4, 9x7k5-nogravity or 8x7-2c2; or connect4, tictactoe, gomoku or 2c2."
PLAYER_HELP = (
    "champion, tuned, untuned, winpaths, in-a-row, minimax, random, solver, grad-sp, a weights "
    "file, a run folder, connectk:COMMAND, 2c2:COMMAND, gomocup:COMMAND, codingame:COMMAND, "
    "kaggle:FILE.py or heuristic:FILE.py:FUNCTION; with options like @depth=6,quiescence=off or "
    "@name=mine,time=2."
)

GameName = Annotated[
    str | None,
    typer.Option(
        "--game", metavar="GAME", help=f"{GAME_HELP} Default: that of the weights, or connect4."
    ),
]
PlayerName = Annotated[str, typer.Option("--player", metavar="PLAYER", help=PLAYER_HELP)]
Source = Annotated[
    str,
    typer.Argument(metavar="RUN", help="A run folder, a weights file or a built-in such as tuned."),
]
Depth = Annotated[int | None, count_option("depth", "Search this many single moves ahead.")]
Nodes = Annotated[int | None, count_option("nodes", "Search this many nodes (positions) per move.")]
Time = Annotated[float | None, time_option("time", "Search this long per move, like 2 or 500ms.")]
Seed = Annotated[int, count_option("seed", "The seed of every random choice.")]
WorkerCount = Annotated[
    int | None, count_option("workers", "Threads that play games. Default: one per core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask cluster.")
]
Openings = Annotated[
    Any,
    typer.Option(
        metavar="LENGTH|FILE",
        parser=_openings,
        help="Where games start: the length of random openings in moves, or a file of positions.",
    ),
]
Moves = Annotated[str | None, typer.Option(help="The moves so far, like 4453, '4 4g' or 'h8 i9'.")]
Board = Annotated[str | None, typer.Option(help="Rows of . x o g, top row first, like .../.x./..o")]
InputFormat = Annotated[
    str | None,
    typer.Option(
        metavar="FORMAT",
        help="The file's format, needed only if it could be read two ways: positions, pons or csv "
        "(with 0 added if columns count from 0), boards, uci, kaggle, kaggle-lines, psq, sgf, "
        "offset, pos, samples or log.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


# Groups of options: each one's name, with its type and default.
LIMIT = {"depth": (Depth, None), "nodes": (Nodes, None), "time": (Time, None)}
ARENA = {"workers": (WorkerCount, None), "scheduler": (Scheduler, None)}
MEASURING = {"game": (GameName, None), **LIMIT, "seed": (Seed, 0), "openings": (Openings, None)}


def takes(*groups: dict[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options, which arrive in its `**options` under the library's names."""

    def add_options(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
            )
            for group in groups
            for name, (kind, default) in group.items()
        ]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ = {option.name: option.annotation for option in [*own, *added]}
        return command

    return add_options


def show(as_json: bool, document: object, text: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False) if as_json else text)
