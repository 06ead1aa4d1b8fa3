"""How far one run's weights would move with another seed, judged from the games that it fitted."""

from dataclasses import replace

import numpy as np

from ck_engine.errors import located
from ck_engine.evaluation import Floats, base_names, base_of
from tuning.analysis.groups import names_tuned_by
from tuning.fit.logistic import log_odds_per_unit, sampling_variances
from tuning.fit.positions import sample
from tuning.optimizers.regression import KEEP, POSITIONS_PER_GAME, REGULARIZATION
from tuning.optimizers.space import magnitudes
from tuning.stats.elo import Z
from tuning.study.outcomes import self_played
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
    kept = [state for state in run.journal.stages if state.is_kept]
    fits = [
        [step for step in state.steps if step.outcomes and step.outcomes[0].moves] for state in kept
    ]
    if not (len(weights.games) == len(run.budgets) == 1 and any(fits)):
        return None
    last = next(filter(None, fits))[-1]
    (stored,) = last.outcomes
    with located(run.path):
        points, moves = self_played(stored, weights.game)
    points, moves = points[:_MOST_GAMES], moves[:_MOST_GAMES]
    times_more = KEEP * last.games / len(moves)

    names, history = base_names(weights), run.weight_history()
    fitted = history.loc[last.games].reindex(names, fill_value=0.0).to_numpy()
    free = np.flatnonzero(np.isin(names, names_tuned_by(run)))
    examples = sample(weights, moves, points, POSITIONS_PER_GAME, 0)
    scores = examples.features[:, :-1] @ fitted
    if not (worth := log_odds_per_unit(examples, scores)):
        return None
    examples = replace(examples, features=examples.features[:, free])
    penalty = study.settings.get("regularization") or REGULARIZATION
    ridge = penalty * magnitudes(weights)[free] ** 2
    # More games under the same ridge are these games under a weaker one, with less variance.
    in_log_odds = sampling_variances(examples, worth * scores, ridge / times_more) / times_more
    variances = (base_of(weights) - fitted) ** 2
    variances[free] += in_log_odds / worth**2
    return Z * np.sqrt(variances)
