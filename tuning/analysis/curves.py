"""Total effects: what one thing on the board adds to the score, through every family at once.

Families overlap, so one weight can be offset by another and mean nothing alone. Here the whole
score is regressed, over typical positions, on counts of the thing. Weights that score positions
alike then have the same curve, however they split the score between their features.
"""

import numpy as np
import pandas as pd

from ck_engine import InputError, Weights
from ck_engine.evaluation import GAP_BUCKETS, SEATS, states_of
from tuning.fit.positions import column_weights, typical_sample

# The share of the positions that a thing must be seen in for its effect to be shown.
_RAREST_GAP, _RAREST_HOT_SQUARE = 0.03, 0.003


def gap_values(weights: Weights) -> pd.DataFrame:
    """What one more row or diagonal adds: gaps down, and pieces missing across."""
    if not weights.game.gravity:
        raise InputError("a line has a gap only in a game with gravity")
    lines = [f"paths.missing{missing}" for missing in range(5, weights.game.k)]  # too far for gaps
    effects = _total_effects(weights, ("gap.", *lines), _RAREST_GAP)
    gaps = GAP_BUCKETS[1:-1]  # the search sees a gap of 1, and the last bucket has no end
    table = {
        missing: {gap: effects.get(f"gap.missing{missing}.gap{gap}") for gap, _ in gaps}
        for missing in range(1, min(weights.game.k, 4))
    }
    return pd.DataFrame(table, dtype=float).dropna(how="all").rename_axis("gap")


def hot_square_values(weights: Weights) -> pd.DataFrame:
    """What a column's lowest hot square adds for its owner: rows down, and seats across."""
    game = weights.game
    if not game.gravity:
        raise InputError("the row of a hot square matters only in a game with gravity")
    prefixes = ["odd_even.opener.hot.row", "odd_even.closer.hot.row"]
    if states_of(game).closer == 0:
        prefixes.reverse()
    lines = [f"paths.missing{missing}" for missing in range(2, game.k)]
    effects = _total_effects(weights, (*prefixes, *lines), _RAREST_HOT_SQUARE)
    table = {
        seat: {row: effects.get(f"{prefix}{row}") for row in range(2, game.height + 1)}
        for seat, prefix in zip(SEATS, prefixes, strict=True)
    }
    return pd.DataFrame(table, dtype=float).dropna(how="all").rename_axis("row")


def _total_effects(weights: Weights, prefixes: tuple[str, ...], rarest: float) -> dict[str, float]:
    """The slope of the score on each feature that starts with a prefix, the others held fixed."""
    weights = weights.for_game(weights.game)
    sample = typical_sample(weights)
    names, scores = sample.names, sample.features @ column_weights(weights)
    chosen = [at for at, name in enumerate(names) if name.startswith(prefixes)]
    counts, turns = sample.features[:, chosen].toarray(), np.eye(2)[sample.plies % 2]
    slopes = np.linalg.lstsq(np.hstack([counts, turns]), scores)[0]
    is_seen = (counts != 0).mean(axis=0) >= rarest
    return {names[chosen[at]]: float(slopes[at]) for at in np.flatnonzero(is_seen)}
