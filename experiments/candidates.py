"""Knowledge that the built-in families might lack, each put to a sequential test.

A candidate is tuned beside the built-in families, and plays an equally tuned model without it.
It must pass with three seeds. Only `prospects` does, which is why that family is built in: a
player's last prospect matters far more than the third, and a sum over lines cannot express that.
"""

import itertools

import numpy as np
from tables import show

import tuning
from ck_engine import FeatureSet, family


@family
def towers(view):
    """Every arrangement of both players' hot squares in the lowest three rows of a column."""
    columns = view.columns
    own, other = columns.own[:, :3] @ [1, 2, 4], columns.other[:, :3] @ [1, 2, 4]
    for mine, theirs, odd in itertools.product((1, 3, 5, 7), range(8), (False, True)):
        found = (own == mine) & (other == theirs) & (columns.odd == odd)
        yield columns.feature(f"{view.closer}.{mine}.{theirs}.{odd}", found)


@family
def phases(view):
    """Counts of hot columns, by the phase of the game."""
    board = view.board
    for phase, count in itertools.product((1, 2, 3), (1, 2)):
        for name in ("odd_opener", "odd_closer", "odd_shared", "even_opener", "even_closer"):
            found = (board.phase == phase) & (getattr(board, name) == count)
            yield board.feature(f"{phase}.{name}.{count}", found & view.closer)


@family
def places(view):
    """A weight for each player on each square, which can also stand for the piles' heights."""
    squares = view.squares
    for ring, row in np.ndindex(4, view.game.height):
        found = squares.own & (squares.ring == ring) & (squares.row == row)
        yield squares.feature(f"{view.closer}.{ring}.{row}", found)


def studies(candidate):
    """With the candidate, and without. A name stands for a family that is now built in."""
    study = tuning.Study(optimizer="regression", games=40_000, confirmation_games=0)
    if not isinstance(candidate, str):
        return study.replace(custom=[candidate]), study
    others = [name for name in FeatureSet("connect4").families if name != candidate]
    return study, study.replace(families=others)


def verdict(candidate, seed):
    runs = [tuning.tune(study.replace(seed=seed), progress=False) for study in studies(candidate)]
    match = tuning.play_match(*runs, sprt=tuning.Sprt(0, 10), progress=False).to_dict()
    return f"{match['decision']} after {match['games']:,} games"


def row(candidate):
    """Tuning has luck of its own, which one test cannot see, so a pass has to repeat."""
    verdicts = [verdict(candidate, 0)]
    while verdicts[-1].startswith("H1") and len(verdicts) < 3:
        verdicts.append(verdict(candidate, len(verdicts)))
    return getattr(candidate, "name", candidate), ", then ".join(verdicts)


show(
    "H0: no gain; H1: 10 normalized Elo",
    ["Candidate", "Seed by seed"],
    map(row, ("prospects", towers, phases, places)),
)
