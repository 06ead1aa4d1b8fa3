"""Which of several sets of weights suits a board best. ck-engine and the exports choose alike."""

import math

from ck_engine.evaluation.weights import Weights
from ck_engine.game.rules import Game

# These shipped weights count as made for the board that they were trained from. Otherwise they
# would take Gomocup's larger board from a user's weights for gomoku.
_TRAINED_FROM = {"experiments/studies/champion/20x20k5-nogravity.toml": (Game.parse("gomoku"),)}


def distance(weights: Weights, game: Game) -> tuple[bool, int, bool, float]:
    """How far `weights` must carry over to play `game`, which has their rules. Less is better.

    K matters most. Next, weights that lose their tuples or custom families are worse than whole
    ones, since the rest were fitted beside those. Last comes the size of the board.
    """
    games = _TRAINED_FROM.get(str(weights.source.get("study")), weights.games)
    is_foreign = game not in games
    loses_tuples = bool(weights.tuples) and not weights.tuples_fit(game)
    return (
        is_foreign,
        min(abs(own.k - game.k) for own in games),
        loses_tuples or (is_foreign and bool(weights.custom)),
        min(abs(math.log(own.area / game.area)) for own in games),
    )
