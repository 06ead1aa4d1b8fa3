"""How far one run's weights would move with another seed, judged from the games that it fitted."""

import numpy as np
from scipy import linalg
from scipy.special import expit

from ck_engine.errors import located
from ck_engine.evaluation import Floats, base_names, base_of
from tuning.analysis.groups import names_tuned_by
from tuning.analysis.refit import LeastSquares, log_odds_per_unit
from tuning.analysis.sample import sample_of, some_plies
from tuning.optimizers.base import Request
from tuning.optimizers.regression import KEEP, POSITIONS_PER_GAME, REGULARIZATION
from tuning.optimizers.space import magnitudes
from tuning.stats.elo import Z
from tuning.study.outcomes import decode_outcome
from tuning.study.record import RunRecord
from tuning.study.run import Run

_MOST_GAMES = 1500  # the latest ones stand for all


def fit_errors(run: Run) -> Floats | None:
    """95% errors of the base weights: the sandwich estimate, with each game's positions as a unit.

    What a later stage moved a weight by counts as noise. None unless the weights come from one
    free fit to self-play on one board.
    """
    weights, study = run.weights, run.study
    if weights.tuples or study.frozen or study.bounds or study.data or not run.is_finished:
        return None
    steps = [it for it in RunRecord(run.path).of_kind("step") if "regression" in it["stage"]]
    fitting = [it for it in steps if "check" not in it]
    is_kept = all(it["check"]["kept"] for it in steps if "check" in it)
    if not (fitting and is_kept and len(weights.games) == len(run.budgets) == 1):
        return None
    (stored,) = fitting[-1]["outcomes"]
    with located(run.path):
        request = Request(None, None, 0, len(stored["points"]), paired=False)
        points, moves = decode_outcome(stored, request, weights.games)
    assert moves is not None
    results, moves = points[:_MOST_GAMES] / 2, moves[:_MOST_GAMES]
    times_more = KEEP * fitting[-1]["games"] / len(moves)

    names, history = base_names(weights), run.weight_history()
    fitted = history.loc[fitting[-1]["games"]].reindex(names, fill_value=0.0).to_numpy()
    free = np.isin(names, names_tuned_by(run))
    sample = sample_of(weights, moves, some_plies(weights, moves, POSITIONS_PER_GAME, 0))
    rows, scores = sample.features[:, free], sample.features @ fitted.astype(np.float32)
    worth = log_odds_per_unit(scores.astype(float), results[sample.games])
    if not worth:
        return None
    chances = expit(worth * scores.astype(float))
    curvature = times_more * LeastSquares.of(rows, chances, chances * (1 - chances)).gram
    ridge = (study.regularization or REGULARIZATION) * magnitudes(weights)[free] ** 2
    starts = np.flatnonzero(np.diff(sample.games, prepend=-1))
    pulls = np.add.reduceat(rows * (results[sample.games] - chances)[:, None], starts)
    moved = linalg.solve(curvature + np.diag(ridge), pulls.T, assume_a="pos") / worth
    variances = (base_of(weights) - fitted) ** 2
    variances[free] += times_more * (moved**2).sum(axis=1)
    return Z * np.sqrt(variances)
