"""The `ck play` command."""

from typing import Annotated, Any

import typer

from ck_engine.errors import InputError
from tuning.cli.options import (
    DEFAULT_PLAYER,
    LIMIT,
    PLAYER_HELP,
    Board,
    GameName,
    Moves,
    count_option,
    takes,
)

HUMAN = "human"


@takes(LIMIT)
def play(
    players: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PLAYERS]...",
            help=(
                f"In order of play: human, or {PLAYER_HELP} Three humans can play Connect-K. "
                f"Default: human {DEFAULT_PLAYER}."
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
        int,
        count_option(
            "opening", "Start with this many random moves that give neither player an easy win."
        ),
    ] = 0,
    moves: Moves = None,
    board: Board = None,
    game: GameName = None,
    seed: Annotated[
        int | None, count_option("seed", "Repeat the same choices. Default: vary them.")
    ] = None,
    **limits: Any,
) -> None:
    """Play in the terminal."""
    import random

    from ck_engine import Position
    from tuning.cli.terminal import TerminalGame, level_limit
    from tuning.players.parsing import game_for, one_limit

    seats = [None if name.strip().lower() == HUMAN else name for name in players or [HUMAN]]
    if len(seats) == 1:  # a human gets the computer, and the computer a human
        seats.append(None if seats[0] else DEFAULT_PLAYER)
    if len(seats) > 3 or (len(seats) == 3 and any(seats)):
        raise InputError("a game has two players, or three humans")
    rules = game_for(game, *filter(None, seats))
    limit = None
    if any(value is not None for value in limits.values()):
        if level is not None:
            raise InputError("give only one of level, depth, nodes and time")
        limit = one_limit(rules, **limits)
    elif level is not None:
        limit = level_limit(level)
    position = Position(rules, moves or "", board=board, players=len(seats))
    seed = random.randrange(2**31) if seed is None else seed
    TerminalGame(position, seats, limit, seed).play(opening)


COMMANDS = (play,)
