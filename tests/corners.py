"""Plays the largest and smallest games. test_search.py runs it with Numba's bounds checks on."""

import numpy as np
import pytest
from support import random_weights

from ck_engine import Game, Limit, Position, Searcher, Solver, Weights, features, perft
from ck_engine.search.board import load
from ck_engine.search.compiler import jit
from ck_engine.search.engine_state import Engine
from tuning import play_match

jit._SECONDS_TO_EARN_A_BUILD = np.inf  # a board's own build has the same indices
with pytest.raises(IndexError):  # the checks really are on
    load(Engine(Game(3, 3, 3)).struct, np.pad(np.ones(1, np.uint16), (500, 0)), 0)

SIZES = ["3x3k3", "3x20k3", "20x3k3", "3x20k10", "20x3k10", "20x20k3", "20x20k10"]
for game in [*SIZES, *(f"{size}-nogravity" for size in SIZES), "4x4-2c2", "4x20-2c2", "20x20-2c2"]:
    weights = random_weights(game)
    ends = play_match(weights, "minimax@vary=on", pairs=1, depth=1, openings=0).positions()
    ends += play_match("random", "random", game, pairs=1, openings=0).positions()
    searcher = Searcher(game, weights)
    for end in ends:
        assert searcher.evaluate(end, 0) == pytest.approx(weights @ features(end, 0), abs=2)
        assert Solver(game, 1).solve(end.previous, time=0.2).move in [
            *end.previous.legal_moves(),
            None,
        ]
        for position in end.history[:-1:40]:
            assert searcher.search(position, Limit(nodes=3000)).move in position.legal_moves()
    assert perft(Position(game), 2)[0] == len(Position(game).legal_moves())
for game in ("20x20k5", "20x20k5-nogravity", "8x7-2c2"):
    blank = Weights(game, tuples=["lines"])
    weights = blank.with_array(np.random.default_rng(0).normal(size=len(blank)))
    assert play_match(weights, "random", pairs=1, depth=2, openings=0).games == 2
print("in bounds")
