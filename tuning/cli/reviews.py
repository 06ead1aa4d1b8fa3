"""Commands about files of games and positions."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import ck_engine
import tuning
from ck_engine.errors import InputError, located
from tuning.cli.files import Force, check_outputs, check_places
from tuning.cli.options import (
    LIMIT,
    PLAYER_HELP,
    Board,
    GameName,
    InputFormat,
    Json,
    Moves,
    PlayerName,
    Seed,
    count_option,
    show,
    takes,
    time_option,
)
from tuning.cli.tables import TableFiles, write_tables
from tuning.ownership import write_files

File = Annotated[Path, typer.Argument(metavar="FILE", help="Positions or games.")]
SolveTime = Annotated[
    float | None, time_option("solve-time", "Give up on solving a position after this long.")
]
# Of the commands that hold a player's moves against the solver's.
JUDGING = {
    "solve_time": (SolveTime, None),
    "game": (GameName, None),
    **LIMIT,
    "input_format": (InputFormat, None),
}


def convert(
    file: File,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .psq, a .sgf, or else a positions file to write."),
    ] = None,
    game: GameName = None,
    input_format: InputFormat = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Turn a file of any format into a positions file, a .psq or SGF."""
    from tuning.data.formats import positions
    from tuning.data.writing import texts_for

    check_places([out], [file])
    records = tuning.read_positions(file, game, input_format)
    if out:
        with located(file):
            texts = texts_for(records, out)
        check_places(list(texts), [file])
        write_files(texts, force)
    if as_json:
        # A record a line, since indenting a million of them would take gigabytes.
        lines = ",\n".join(json.dumps(record.to_dict()) for record in records)
        print(f'{{"game": "{records[0].game}", "records": [', lines, "]}", sep="\n")
    elif out:
        first, *others = texts
        print(f"Wrote {first}" + (f" to {others[-1]}" if others else ""))
    else:
        print(positions.write(records), end="")


@takes(JUDGING)
def review(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Games to review.")] = None,
    moves: Moves = None,
    board: Board = None,
    player: PlayerName = "tuned",
    out: Annotated[
        Path | None, typer.Option(metavar="PAGE", help="Also write this HTML page.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Judge the moves that were played in a game, and find the one that lost."""
    from tuning.players.parsing import game_for

    if (file is None) == (moves is None) or (file and board):
        raise InputError("give either a file of games, or --moves")
    if options["input_format"] and not file:
        raise InputError("--input-format is for a file, and not for --moves")
    check_outputs([out], [file, player], force)
    games = file or ck_engine.Position(game_for(options["game"], player), moves or "", board=board)
    result = tuning.review_games(games, player, **options)
    if out:
        result.save(out, force=force)
    show(as_json, result.to_dict(), result)


@takes(JUDGING)
def mistakes(
    player: Annotated[str, typer.Argument(metavar="PLAYER", help=PLAYER_HELP)],
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            help="A file of positions or games. Default: the player plays against itself.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the mistakes to this positions file."),
    ] = None,
    games: Annotated[
        int | None,
        count_option("games", "Games that the player plays against itself. Default: 20."),
    ] = None,
    seed: Seed = 0,
    tables: TableFiles = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """List the positions in which a player would give away a win or a draw."""
    check_outputs([*(tables or ()), out], [file, player], force)
    result = tuning.find_mistakes(player, file, games=games, seed=seed, **options)
    if out:
        result.save(out, force=force)
    if tables:
        write_tables(result.table(), tables, force)
    show(as_json, result.to_dict(), result)


@takes(JUDGING)
def accuracy(
    file: File,
    player: PlayerName = "tuned",
    seed: Seed = 0,
    tables: TableFiles = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Count how often a player finds the right move in solved positions."""
    check_outputs(tables or (), [file, player], force)
    result = tuning.accuracy(file, player, seed=seed, **options)
    if tables:
        write_tables(result.table(), tables, force)
    show(as_json, {key: value for key, value in vars(result).items() if key != "mistakes"}, result)


COMMANDS = (convert, review, mistakes, accuracy)
