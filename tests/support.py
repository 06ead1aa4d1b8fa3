"""Random positions and weights, and the installed commands."""

import random
import re
import shutil
import sysconfig
from pathlib import Path

import numpy as np

from ck_engine import Game, Position, Weights, family

KINDS = [
    "7x6k4",
    "5x5k3",
    "9x7k5",
    "4x9k4",
    "8x7-2c2",
    "5x5-2c2",
    "tictactoe",
    "5x4k4-nogravity",
    "9x7k5-nogravity",
]
CK, CK_ENGINE = (
    shutil.which(name, path=sysconfig.get_path("scripts")) for name in ("ck", "ck-engine")
)


def random_game(game, seed):
    """The unfinished positions of a random game that avoids ending for as long as it can."""
    generator, position = random.Random(f"{game} {seed}"), Position(game)
    while True:
        moves = position.legal_moves()
        generator.shuffle(moves)
        after = next((child for child in map(position.play, moves) if not child.is_over), None)
        if after is None:
            return position.history
        position = after


def random_positions(game, count, games=8):
    positions = [position for seed in range(games) for position in random_game(game, seed)]
    return random.Random(0).sample(positions, min(count, len(positions)))


@family
def noise(view):
    """A value for every state, also those that the built-in families leave at zero."""
    generator = np.random.default_rng([view.first, view.to_move])
    only_some = ["gaps", "columns", "prospects"] if view.game.gravity else ["windows"]
    for name in ["lines", "squares", "crossings", "board", *only_some]:
        group = getattr(view, name)
        yield group.feature(name, generator.normal(size=len(group)))


def random_weights(game, seed=0, custom=()):
    blank = Weights(game, custom=custom)
    return blank.with_array(np.random.default_rng(seed).normal(size=len(blank)))


def mirrored(position):
    game = Game.parse(position.game)
    moves = [step.last_move for step in position.history[1:]]
    return Position(game, [move._replace(column=game.width - 1 - move.column) for move in moves])


TUPLE_CASES = [
    ("7x6k4", True),
    ("6x4k4", ["2x3", "x-x/-xx/x--", "line3", "stairs2"]),
    ("5x4-2c2", True),
    ("6x5k4-nogravity", ["lines", "2x2", "3x2", "xx-/-xx"]),
]


def random_tuples(game, shapes, custom=()):
    blank = Weights(game, custom=custom, tuples=shapes)
    return blank.with_array(np.random.default_rng(0).normal(size=len(blank)))


@family
def traps(view):
    seven = view.tuples("...x/xxxx/.x../x...")
    pieces = seven.own[:, [0, 1, 2, 1, 0], [2, 2, 2, 1, 0]].all(axis=1)
    yield seven.feature("seven", pieces & seven.empty[:, 3, 2:].all(axis=1))
    block = view.tuples("2x2")
    yield block.feature("step", block.own[:, 0, 0] * block.playable[:, 1, 1] * (1 + view.to_move))


def sources_of(path):
    """An export's source for each board, as its header gives them."""
    return dict(re.findall(r"(?m)^(?://|#) (\S+): weights from (\w+)", Path(path).read_text()))
