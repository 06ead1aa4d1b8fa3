"""An embeddable engine for Connect-K games and 2-Connect-2.

The names below are the whole public API. They load on first use.
"""

from typing import TYPE_CHECKING

from ck_engine.lazy import lazy_names

if TYPE_CHECKING:
    from ck_engine.errors import InputError
    from ck_engine.evaluation.family import Family, family
    from ck_engine.evaluation.feature_set import FeatureSet
    from ck_engine.evaluation.views import View
    from ck_engine.evaluation.weights import FeatureArray, Weights
    from ck_engine.game.notation import Move
    from ck_engine.game.position import Position
    from ck_engine.game.rules import Game
    from ck_engine.players.parsing import weights_for
    from ck_engine.search.features import features
    from ck_engine.search.games import perft
    from ck_engine.search.limits import Limit, Switches
    from ck_engine.search.results import Score, SearchResult, Solution
    from ck_engine.search.searcher import Searcher
    from ck_engine.search.solver import Solver

__version__ = "0.1.0"
__all__ = [
    "Family",
    "FeatureArray",
    "FeatureSet",
    "Game",
    "InputError",
    "Limit",
    "Move",
    "Position",
    "Score",
    "SearchResult",
    "Searcher",
    "Solution",
    "Solver",
    "Switches",
    "View",
    "Weights",
    "family",
    "features",
    "perft",
    "weights_for",
]

__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "errors": "InputError",
        "evaluation.family": "Family family",
        "evaluation.feature_set": "FeatureSet",
        "evaluation.views": "View",
        "evaluation.weights": "FeatureArray Weights",
        "game.notation": "Move",
        "game.position": "Position",
        "game.rules": "Game",
        "players.parsing": "weights_for",
        "search.features": "features",
        "search.games": "perft",
        "search.limits": "Limit Switches",
        "search.results": "Score SearchResult Solution",
        "search.searcher": "Searcher",
        "search.solver": "Solver",
    },
)
