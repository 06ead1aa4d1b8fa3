from .analysis.examples import Examples as Examples, examples as examples
from .analysis.races import Race as Race, race as race
from .analysis.shapley import Shares as Shares
from .analysis.simplification import simplify as simplify
from .analysis.sweeps import sweep as sweep, transfer as transfer
from .analysis.weight_tables import correlations as correlations, weight_table as weight_table
from .arena.arena import Stopped as Stopped
from .arena.match import Match as Match
from .arena.playing import play_match as play_match
from .arena.tournament import Tournament as Tournament, play_tournament as play_tournament
from .data.reading import read_positions as read_positions
from .export.targets import export_weights as export_weights
from .optimizers.budget import BudgetSpent as BudgetSpent
from .players.heuristic import Heuristic as Heuristic
from .report import plots as plots
from .report.page import write_report as write_report
from .review.accuracy import Accuracy as Accuracy, accuracy as accuracy
from .review.explain import Analysis as Analysis, analyze as analyze
from .review.games import Review as Review, review_games as review_games
from .review.mistakes import Mistakes as Mistakes, find_mistakes as find_mistakes
from .review.notebook import play as play, step_through as step_through
from .stats.elo import Pentanomial as Pentanomial, Trinomial as Trinomial
from .stats.estimate import Estimate as Estimate
from .stats.sprt import Sprt as Sprt
from .study.objective import Objective as Objective
from .study.run import Run as Run
from .study.settings import Study as Study
from .table import format_table as format_table, write_table as write_table
from .workflow import (
    ablate as ablate,
    ablate_searcher as ablate_searcher,
    shapley as shapley,
    tune as tune,
)
