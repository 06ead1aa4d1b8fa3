"""Learn evaluation weights for Connect-K games, measure them, and take them to tournaments.

The names below, with those of `ck_engine`, are the whole public API. They load on first use.
"""

from typing import TYPE_CHECKING

from ck_engine.lazy import lazy_names

if TYPE_CHECKING:
    from tuning.analysis import plots
    from tuning.analysis.ablation import ablate
    from tuning.analysis.accuracy import Accuracy, accuracy
    from tuning.analysis.notebook import step_through
    from tuning.analysis.probes import correlations, importances, sweep, transfer
    from tuning.analysis.report import write_report
    from tuning.arena.match import Match, play_match
    from tuning.arena.tournament import Tournament, play_tournament
    from tuning.export.targets import export_weights
    from tuning.stats.elo import Pentanomial
    from tuning.stats.sprt import Sprt
    from tuning.study.config import Study
    from tuning.study.run import Run
    from tuning.workflow import tune

__all__ = [
    "Accuracy",
    "Match",
    "Pentanomial",
    "Run",
    "Sprt",
    "Study",
    "Tournament",
    "ablate",
    "accuracy",
    "correlations",
    "export_weights",
    "importances",
    "play_match",
    "play_tournament",
    "plots",
    "step_through",
    "sweep",
    "transfer",
    "tune",
    "write_report",
]

__getattr__, __dir__ = lazy_names(
    __name__,
    {
        "analysis": "plots",
        "analysis.ablation": "ablate",
        "analysis.accuracy": "Accuracy accuracy",
        "analysis.notebook": "step_through",
        "analysis.probes": "correlations importances sweep transfer",
        "analysis.report": "write_report",
        "arena.match": "Match play_match",
        "arena.tournament": "Tournament play_tournament",
        "export.targets": "export_weights",
        "stats.elo": "Pentanomial",
        "stats.sprt": "Sprt",
        "study.config": "Study",
        "study.run": "Run",
        "workflow": "tune",
    },
)
