"""Tables for the boards that an entry was not told about.

A built-in feature sees a line's direction, row and ring, and the parity of rows and of the board's
area, but never the board's size. So the largest board with the same rules, K and parities holds
every score that a smaller one needs. That board is the smaller one's *stand-in*.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from ck_engine import Game, Weights
from ck_engine.evaluation import MAX_EVALUATION, Tables, preset, tuples_of
from ck_engine.game import MAX_SIDE
from ck_engine.players import weights_identity
from tuning.export.entry import Entry
from tuning.export.packing import pack

CARRIED_K = range(3, 9)  # each further K would add a megabyte or more to an entry
_COARSER = 4  # leaves room for the scores of the engines' largest board, and saves letters
# Quiescence settles these positions before they are scored, and they would double the letters.
_UNSEEN = ("double_threats.fork", "double_threats.win_in_one")


def stand_in(game: Game) -> Game:
    """The engines find it in the same way. Without gravity, no feature sees a parity."""
    is_height_odd, is_area_odd = (game.gravity and size % 2 for size in (game.height, game.area))
    return replace(game, width=MAX_SIDE - is_area_odd, height=MAX_SIDE - is_height_odd)


def carried(entry: Entry) -> Iterator[tuple[Game, str]]:
    """The stand-ins for all the rules that the entry plays, and letters for each of its choices."""
    sides = (MAX_SIDE, MAX_SIDE - 1)
    games = (
        stand_in(Game(width, height, k, gravity, neutral))
        for gravity, neutral in _rules_of(entry)
        for k in CARRIED_K
        if k == 4 or not neutral
        for width, height in itertools.product(sides, sides)
    )
    for game in dict.fromkeys(games):
        for weights in _choices(entry, game):
            yield game, pack(Tables(_coarsened(weights, game), game), is_stand_in=True)


def samples(entry: Entry) -> list[Game]:
    """Boards that were not named, of each parity, on which to check the entry."""
    games = (
        Game(width, height, 4 if neutral else k, gravity, neutral)
        for gravity, neutral in _rules_of(entry)
        for (width, height), k in zip(((6, 7), (9, 5), (8, 6)), CARRIED_K[1:], strict=False)
    )
    return [game for game in games if all(game != board.game for board in entry.boards)]


def weights_on(entry: Entry, game: Game) -> Weights:
    """The weights with which the entry plays a board that was not named."""
    choices = _choices(entry, stand_in(game))
    nearest = min(choices, key=lambda weights: abs(math.log(weights.game.area / game.area)))
    return _coarsened(nearest, game)


def _rules_of(entry: Entry) -> list[tuple[bool, bool]]:
    return sorted({(board.game.gravity, board.game.neutral) for board in entry.boards})


def _coarsened(weights: Weights, game: Game) -> Weights:
    """A copy whose tables on `game` have the same units as those on its stand-in."""
    coarse = weights.without(*_UNSEEN)
    wanted = _COARSER * MAX_EVALUATION / Tables(coarse, stand_in(game)).scale
    coarse.headroom = wanted - MAX_EVALUATION / Tables(coarse, game).scale
    return coarse


def _choices(entry: Entry, game: Game) -> list[Weights]:
    """Of the weights that carry over whole, those of the nearest K. Yours come first."""
    built_in = "tuned" if entry.built_in == "champion" else entry.built_in
    sources = [board.weights for board in entry.boards if board.name != entry.built_in]
    sources += [preset(built_in, replace(game, width=game.k, height=game.k))]
    sources += [preset(built_in, game)]
    whole = [
        weights
        for weights in sources
        if weights.game.rules == game.rules and not (weights.custom or tuples_of(weights).any())
    ]
    gaps = [min(abs(own.k - game.k) for own in weights.games) for weights in whole]
    nearest = [weights for weights, gap in zip(whole, gaps, strict=True) if gap == min(gaps)]
    return list({weights_identity(weights): weights for weights in nearest}.values())
