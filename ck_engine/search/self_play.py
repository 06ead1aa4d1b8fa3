"""Games of one player against itself, and their positions as sparse rows of features."""

from concurrent.futures import CancelledError
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ck_engine.evaluation.feature_set import FeatureSet, matrix_of
from ck_engine.evaluation.states.kind import VIEWS
from ck_engine.evaluation.states.tuples import end_to_end
from ck_engine.evaluation.weights import Floats, Weights
from ck_engine.game.packed import NO_MOVE
from ck_engine.search.compiler.jit import build_if_earned, program_of
from ck_engine.search.engine_state import borrowed
from ck_engine.search.folding import read_rows
from ck_engine.search.learning import descend
from ck_engine.search.limits import Limit, Switches
from ck_engine.search.loops import play_exploring
from ck_engine.search.stopping import Stop
from ck_engine.search.structs import MAX_EVALUATION, MAX_STATES


class SelfPlayed(NamedTuple):
    """All are [game, ply], about the position before that ply's move."""

    moves: NDArray[np.uint16]
    scores: Floats  # the search's, for the first player: infinite if decided, NaN if not searched
    explored: NDArray[np.bool_]  # the move was a random one, and not the search's


class Rows(NamedTuple):
    """Compressed sparse rows."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float32]


def play_itself(
    weights: Weights,
    limit: Limit,
    openings: NDArray[np.uint16],
    exploration: float,
    seed: int,
    stop: Stop,
) -> SelfPlayed:
    """Finish legal openings. In that share of quiet positions, the move is a random one."""
    game, random = weights.game, np.random.default_rng(seed)
    moves = np.full((len(openings), game.area), NO_MOVE, np.uint16)
    moves[:, : openings.shape[1]] = openings
    lots = np.where(random.random(moves.shape) < exploration, random.random(moves.shape), 1.0)
    scores = np.full(moves.shape, np.nan)
    with suppress(CancelledError), borrowed(game) as engine:
        # Compiling here lets `stop` end it.
        program_of(descend.__module__).build(stop=stop)
        build_if_earned(engine.struct, stop)
        engine.set_player(weights, limit, Switches(), stop)
        engine.struct["seat"], engine.struct["seed"] = 0, seed
        play_exploring(engine.struct, moves, lots, scores)
        scores[np.abs(scores) > MAX_EVALUATION] *= np.inf
        scores /= engine.scale
    scores[:, 1::2] *= -1
    return SelfPlayed(moves, scores, (lots < 1) & ~np.isnan(scores))


def quiet_rows(
    of: FeatureSet,
    moves: NDArray[np.uint16],
    wanted: NDArray[np.bool_],
    with_tuples: bool = True,
    defensive: bool = False,
) -> tuple[Rows, NDArray[np.bool_]]:
    """The first player's features in positions from games that the engine played.

    `wanted[game, n]` asks for the position after n moves. Returns a row for each one that is quiet
    and unfinished, and which those are. The columns are the base features, or if `defensive` their
    defensive copies, and then the tuples'. Custom features over tuples are left at zero.
    """
    taken, tuples = wanted & (moves != NO_MOVE), _tuples(of, with_tuples)
    count, base, tuple_count = int(taken.sum()), len(of.base), len(tuples[0])
    room = count * (base + tuple_count) + 1
    rows = Rows(np.zeros(count + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32))
    matrix = matrix_of(of)
    if defensive:  # the first player's states all get a new, empty row
        row_of = matrix.row_of.copy()
        row_of[[seat == 0 for seat, _ in VIEWS]] = len(matrix.starts) - 1
        matrix = matrix._replace(row_of=row_of, starts=np.append(matrix.starts, matrix.starts[-1]))
    scratch = (
        np.empty(tuple_count, np.uint32),
        np.zeros(base + of.tuple_family.size),
        np.zeros(len(matrix.starts), np.int32),
        np.empty(2 * MAX_STATES + 1, np.uint32),
    )
    with borrowed(of.game) as engine:
        read_rows(engine.struct, tuple(matrix), base, tuples, moves, taken, scratch, tuple(rows))
    starts = rows.starts[: taken.sum() + 1]
    return Rows(starts, rows.columns[: starts[-1]], rows.values[: starts[-1]]), taken


@lru_cache(maxsize=8)
def _tuples(
    of: FeatureSet, is_wanted: bool
) -> tuple[NDArray[np.int32], NDArray[np.uint16], NDArray[np.int32]]:
    family = of.tuple_family
    tilings = family.tilings if is_wanted else ()
    firsts, steps = end_to_end(of.game, tilings)
    column_of = [np.zeros(0, np.int64)]
    for tiling in tilings:
        first_column = len(of.base) + family.spans[tiling.shape].start
        column_of.append(first_column + 2 * tiling.arrangement_of)
    return firsts.astype(np.int32), steps, np.concatenate(column_of).astype(np.int32)
