"""Fit the ordering of moves on large boards to the moves that searches chose.

    ordering.py [--game GAME] [--games N] [--nodes N]

A square's priority is a dot product of six counts of lines. `champion` plays itself from tuning
openings, and a softmax over those priorities is fitted to its moves. The result is printed as the
options of a player, and search_settings.py has the one for gomoku.
"""

import argparse

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import tuning
from ck_engine import Game, Position
from ck_engine.evaluation.search_settings import PLAIN
from ck_engine.evaluation.states import states_of
from ck_engine.game import EMPTY, PIECE_OF_SEAT

NAMES = "attack2", "attack3", "attack4", "block2", "block3", "block4"
SCALE = 20  # the priority that makes a move e times as likely
OPENING = 4


def line_counts(position: Position) -> np.ndarray:
    """[missing - 1, the mover or the opponent, square]: the live lines that hold a piece."""
    game, lines = position.game, states_of(position.game).lines
    held = np.array(list(position.cells))[lines]
    missing = (held == EMPTY).sum(axis=1)
    counts = np.zeros((4, 2, game.area))
    for side, blocker in enumerate((1 - position.turn, position.turn)):
        is_live = (held != PIECE_OF_SEAT[blocker]).all(axis=1) & (missing < game.k)
        for count in range(4):
            squares = lines[is_live & (missing == count + 1)].ravel()
            counts[count, side] = np.bincount(squares, minlength=game.area)
    return counts * (np.array(list(position.cells)) == EMPTY)


def choices(position: Position):
    """The features of every square, and the square played, wherever the move was not forced."""
    while position.count > OPENING:
        after, position = position, position.previous
        counts = line_counts(position)
        if not counts[0].any() and counts[1].max() < 2:
            square = np.flatnonzero(np.array(list(after.cells)) != list(position.cells))[0]
            yield counts[1:].transpose(2, 1, 0).reshape(-1, len(NAMES)), square


def loss(weights, features, played):
    chances = log_softmax(features @ weights, axis=1)
    expected = np.einsum("ps,psf->f", np.exp(chances), features)
    rows = np.arange(len(played))
    return -chances[rows, played].sum(), expected - features[rows, played].sum(axis=0)


def among_first(count: int, weights, features, played) -> float:
    priorities = features @ weights
    chosen = priorities[np.arange(len(played)), played]
    return ((priorities >= chosen[:, None]).sum(axis=1) <= count).mean()


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("--game", type=Game.parse, default="gomoku")
parser.add_argument("--games", type=int, default=200)
parser.add_argument("--nodes", type=int, default=10_000)
options = parser.parse_args()
# The two sides differ a little, so that the games of a pair do too.
players = (f"champion@nodes={nodes}" for nodes in (options.nodes, options.nodes * 3 // 2))
match = tuning.play_match(
    *players, options.game, pairs=options.games // 2, openings=OPENING, opening_set="tuning"
)
found = [choice for position in match.positions() for choice in choices(position)]
features, played = map(np.array, zip(*found, strict=True))
split = len(played) * 4 // 5
fit = minimize(loss, np.zeros(len(NAMES)), (features[:split], played[:split]), "L-BFGS-B", jac=True)
print(",".join(f"{name}={SCALE * value:.0f}" for name, value in zip(NAMES, fit.x, strict=True)))
for label, weights in (("plain", [PLAIN[name] for name in NAMES]), ("fitted", fit.x)):
    share = among_first(9, weights, features[split:], played[split:])
    print(f"{label}: {share:.0%} of {len(played) - split:,} other moves are among the first 9")
