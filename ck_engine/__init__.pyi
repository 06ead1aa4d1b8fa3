from .errors import InputError as InputError
from .evaluation.family import Family as Family, family as family
from .evaluation.feature_array import FeatureArray as FeatureArray
from .evaluation.feature_set import FeatureSet as FeatureSet
from .evaluation.states.view import View as View
from .evaluation.weights import Weights as Weights
from .game.notation import Move as Move
from .game.position import Position as Position
from .game.rules import Game as Game
from .players.parsing import weights_for as weights_for
from .search.features import features as features
from .search.games import perft as perft
from .search.limits import Limit as Limit, Switches as Switches
from .search.results import Score as Score, SearchResult as SearchResult, Solution as Solution
from .search.searcher import Searcher as Searcher
from .search.solver import Solver as Solver

__version__: str
