"""Loops over whole games that stay in compiled code."""

import numpy as np

from ck_engine.game.packed import NO_MOVE
from ck_engine.search.board import advance, clear, list_moves, play
from ck_engine.search.compiler.intrinsics import flag_at
from ck_engine.search.compiler.jit import (
    ENGINE_TYPE,
    boolean,
    float64,
    int8,
    int64,
    kernel,
    uint16,
    uint64,
    void,
)
from ck_engine.search.deepening import think
from ck_engine.search.frames import UNSETTLED, final_score, move_of
from ck_engine.search.structs import MAX_EVALUATION, Array, Struct

NODES, DEPTHS, SEARCHES = range(3)


@kernel(
    void(ENGINE_TYPE, ENGINE_TYPE, uint16[:, ::1], int8[::1], uint64[::1], int8[::1], int64[:, ::1])
)
def play_games(
    a: Struct,
    b: Struct,
    moves: Array,
    a_seats: Array,
    seeds: Array,
    points: Array,
    work: Array,
) -> None:
    """Finish the games whose openings are the rows of `moves`, padded with NO_MOVE.

    Writes the rest of the moves, `a`'s half points, and each side's NODES, DEPTHS and SEARCHES.
    """
    for game in range(len(moves)):
        a.seat, b.seat = a_seats[game], 1 - a_seats[game]
        a.seed = b.seed = seeds[game]
        clear(a)
        clear(b)
        for ply in range(moves.shape[1]):
            side = ply & 1 ^ a_seats[game]
            mover = b if side else a
            if moves[game, ply] == NO_MOVE:
                think(mover)
                if flag_at(mover.stop_address):
                    return
                moves[game, ply] = mover.best_move
                work[side, NODES] += mover.nodes
                work[side, DEPTHS] += mover.depth
                work[side, SEARCHES] += 1
            move = int64(moves[game, ply])
            score = final_score(mover, mover.frames[0], move)
            if score != UNSETTLED:
                points[game] = 1 + np.sign(-score if side else score)
                break
            advance(a, move)
            advance(b, move)


@kernel(void(ENGINE_TYPE, uint16[:, ::1], float64[:, ::1], float64[:, ::1]))
def play_exploring(engine: Struct, moves: Array, lots: Array, scores: Array) -> None:
    """Finish the games whose openings are the rows of `moves`, and note each search's score.

    All three are [game, ply]. Where a lot is below 1 and the position is quiet, the lot picks a
    move that does not lose at once. Every other lot becomes 1.
    """
    root = engine.frames[0]
    for game in range(len(moves)):
        clear(engine)
        for ply in range(moves.shape[1]):
            if moves[game, ply] == NO_MOVE:
                think(engine)
                if flag_at(engine.stop_address):
                    return
                scores[game, ply] = engine.iterations[engine.iteration_count - 1].score
                count = 0
                if lots[game, ply] < 1 and not root.wins:
                    count = list_moves(engine, root, True, engine.near_only)
                moves[game, ply] = engine.best_move
                if count:
                    moves[game, ply] = move_of(root.moves[int64(lots[game, ply] * count)])
                if moves[game, ply] == engine.best_move:
                    lots[game, ply] = 1
            if final_score(engine, root, int64(moves[game, ply])) != UNSETTLED:
                break
            advance(engine, int64(moves[game, ply]))


@kernel(void(ENGINE_TYPE, uint16[:, ::1], boolean[::1], boolean[::1]))
def screen(engine: Struct, moves: Array, quiet: Array, decided: Array) -> None:
    """For each row of moves: can no single move end the game, and if so, is a result forced?"""
    root = engine.frames[0]
    for row in range(len(moves)):
        clear(engine)
        for ply in range(moves.shape[1]):
            advance(engine, int64(moves[row, ply]))
        quiet[row] = not (root.wins | root.ties)
        if quiet[row]:
            think(engine)
            decided[row] = abs(engine.iterations[0].score) > MAX_EVALUATION


@kernel(void(ENGINE_TYPE, int64, int64[::1]))
def count_sequences(engine: Struct, ply: int, counts: Array) -> None:
    """Add the move sequences that continue from `frames[ply]` to `counts[ply:]`."""
    frame = engine.frames[ply]
    count = list_moves(engine, frame, False, False)
    counts[ply] += count
    if ply + 1 == len(counts) or flag_at(engine.stop_address):
        return
    for index in range(count):
        move = move_of(frame.moves[index])
        if final_score(engine, frame, move) == UNSETTLED:
            play(engine, frame, engine.frames[ply + 1], move)
            count_sequences(engine, ply + 1, counts)
