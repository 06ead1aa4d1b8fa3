"""Readable summaries of weights that are spread over many features."""

import numpy as np
import pandas as pd

from ck_engine import InputError, Weights
from ck_engine.evaluation import (
    DROPS,
    GAP_BUCKETS,
    PHASES,
    SEATS,
    VIEWS,
    ZUGZWANG_COUNTERS,
    column_counters,
    matrix_of,
    states_of,
    window_rows,
)


def gap_values(weights: Weights) -> pd.DataFrame:
    """A row's or diagonal's `paths` plus `gap` weights: gaps down, pieces missing across."""
    if not weights.game.gravity:
        raise InputError("there is no space gap without gravity")
    table = {
        missing: {
            gap: weights[f"paths.missing{missing}"]
            + weights.get(f"paths.moving.missing{missing}", 0) / 2
            + weights[name]
            for gap, _ in GAP_BUCKETS[1:]
            if (name := f"gap.missing{missing}.gap{gap}") in weights
        }
        for missing in range(1, min(weights.game.k, 4))
    }
    return pd.DataFrame(table).sort_index()


def hot_square_values(weights: Weights) -> pd.DataFrame:
    """For each row and seat: what the only hot square on the board adds, in the middle game.

    That is its column and board terms, plus those of a row that misses only that square, averaged
    over such rows and over whose turn it is. The square is as far from playable as it can be, and
    both players have several prospects.
    """
    game, features = weights.game, weights.feature_set()
    states, matrix = states_of(game), matrix_of(features)
    rows = np.repeat(np.arange(len(matrix.starts) - 1), np.diff(matrix.starts))
    by_row = np.bincount(
        rows, matrix.values * weights.vector()[matrix.features], len(matrix.starts)
    )
    terms = by_row[matrix.row_of].reshape(2, len(VIEWS) // 2, -1).mean(axis=1)  # [seat, state]

    def number(kind: str, *place: int) -> int:
        return states.offsets[kind] + int(np.ravel_multi_index(place, states.shapes[kind]))

    counters = column_counters(states)

    def whole_board(column_state: int) -> list[int]:
        counts = counters[column_state]
        zugzwang = counts[-len(ZUGZWANG_COUNTERS) :]
        return [number("board", PHASES // 2, *counts), number("prospects", 2, 2, *zugzwang)]

    line_class, pattern = states.grid("lines")
    direction, line_row, _ = states.line_classes[line_class].T
    patterns, quiet = states.line_patterns, whole_board(0)
    table: dict[str, dict[int, float]] = {name: {} for name in SEATS}
    for seat, row in np.ndindex(2, game.height):
        if row:
            column = number(
                "columns", row, min(row, DROPS - 1), 1 << seat * window_rows(states.game)
            )
            board = whole_board(column - states.offsets["columns"])
            margin = terms[seat] - terms[1 - seat]
            lines = (
                (direction == 0)
                & (line_row == row)
                & (patterns.missing[pattern] == 1)
                & patterns.live[seat, pattern]
            )
            line = margin[np.flatnonzero(lines)].mean() if lines.any() else 0.0
            table[SEATS[seat]][row + 1] = margin[column] + sum(margin[board] - margin[quiet]) + line
    return pd.DataFrame(table)
