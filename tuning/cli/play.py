"""The `ck play` command."""

from typing import Annotated

import typer

from ck_engine.errors import InputError
from tuning.cli.options import PLAYER_HELP, Board, Depth, GameName, Moves, Nodes, Time, count_option

HUMAN = "human"


def play(
    players: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PLAYERS]...",
            help=(
                f"In order of play: human, or {PLAYER_HELP} Three humans can play Connect-K. "
                "Default: human tuned."
            ),
        ),
    ] = None,
    level: Annotated[
        int | None,
        count_option(
            "level", "Strength from 1 to 10: the moves looked ahead. Default: think for a second."
        ),
    ] = None,
    opening: Annotated[
        int, count_option("opening", "Start with this many random moves that hand over no win.")
    ] = 0,
    moves: Moves = None,
    board: Board = None,
    game: GameName = None,
    depth: Depth = None,
    nodes: Nodes = None,
    time: Time = None,
    seed: Annotated[
        int | None, count_option("seed", "Repeat the same choices. Default: vary them.")
    ] = None,
) -> None:
    """Play in the terminal."""
    import random

    from ck_engine import Position
    from tuning.arena.players import game_for, one_limit
    from tuning.cli.table import Table, level_limit

    names = list(players or [HUMAN])
    seats = [None if name.strip().lower() == HUMAN else name for name in names]
    seats += [] if len(seats) > 1 else [None] if seats[0] else ["tuned"]
    if len(seats) > 3 or (len(seats) == 3 and any(seats)):
        raise InputError("a game has two players, or three humans")
    rules = game_for(game, *filter(None, seats))
    if level is not None and (depth, nodes, time) != (None,) * 3:
        raise InputError("give only one of level, depth, nodes and time")
    limit = (
        level_limit(level)
        if level is not None
        else one_limit(rules, depth, nodes, time)
        if (depth, nodes, time) != (None,) * 3
        else None
    )
    position = Position(rules, moves or "", board=board, players=len(seats))
    table = Table(position, seats, limit, random.randrange(2**31) if seed is None else seed)
    table.play(opening)


COMMANDS = (play,)
