"""Many games at once in compiled code, as arrays of move numbers."""

from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ck_engine.errors import InputError, quoted
from ck_engine.evaluation.presets import preset
from ck_engine.evaluation.weights import Weights
from ck_engine.game.position import Position
from ck_engine.game.rules import Game
from ck_engine.search.compiler.jit import SEARCH, build_if_earned
from ck_engine.search.engine_state import borrowed
from ck_engine.search.limits import MAX_DEPTH, Limit, Switches, whole_number
from ck_engine.search.loops import count_sequences, play_games, screen
from ck_engine.search.stopping import Stop, run_until

Side = tuple[Weights, Limit | None, Switches]


@dataclass(frozen=True)
class Games:
    """Games between two sides, a and b. Before play, `moves` holds the openings."""

    moves: NDArray[np.uint16]  # [game, ply], padded with NO_MOVE
    a_seats: NDArray[np.int8]
    seeds: NDArray[np.uint64]
    points: NDArray[np.int8]  # a's half points
    work: NDArray[np.int64]  # [side, (nodes, sum of depths, searches)]


def finish_games(game: Game, a: Side, b: Side, games: Games, stop: Stop) -> None:
    """Play `games` out in place, without the GIL. The openings must be legal and unfinished."""
    arrays = games.moves, games.a_seats, games.seeds, games.points, games.work
    with suppress(CancelledError), ExitStack() as stack:
        SEARCH.build(stop=stop)
        first, second = stack.enter_context(borrowed(game)), stack.enter_context(borrowed(game))
        build_if_earned(first.struct, stop)
        first.set_player(*a, stop)
        second.set_player(*b, stop)
        play_games(first.struct, second.struct, *arrays)


def screen_openings(
    game: Game, moves: NDArray[np.uint16]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which openings are quiet, and which a search of one move plus forced replies sees decided.

    Each must be legal, leave the board unfilled, and be quiet before its last move.
    """
    stop, (quiet, decided) = Stop(), np.zeros((2, len(moves)), bool)
    with borrowed(game) as engine:
        engine.set_player(preset("minimax", game), Limit(depth=1), Switches(selective=False), stop)
        screen(engine.struct, moves, quiet, decided)
    return quiet, decided


def perft(position: Position, depth: int) -> list[int]:
    """The numbers of move sequences of length 1 to `depth`. Finished games are not extended.

    >>> perft(Position("tictactoe"), 3)
    [9, 72, 504]
    """
    if not isinstance(position, Position):
        raise InputError(f"expected a Position, not {quoted(position)}")
    counts = np.zeros(whole_number("depth", depth, 1, MAX_DEPTH), np.int64)
    with borrowed(position.game) as engine:
        engine.load(position, 0)
        if not position.is_over:
            run_until(engine.struct, lambda: count_sequences(engine.struct, 0, counts))
    return [int(count) for count in counts]
