"""Win paths plus any subset of some groups of weights, refitted from one set of games."""

from collections.abc import Sequence

import numpy as np

from ck_engine import Weights
from ck_engine.evaluation import (
    DEFENSE,
    base_names,
    base_of,
    is_defensive,
    is_tuple,
    preset,
    tuples_of,
)
from tuning.analysis.groups import Names, as_prefixes
from tuning.analysis.measuring import (
    Experiment,
)
from tuning.analysis.source import Subject
from tuning.arena.batch import Played
from tuning.fit.least_squares import LeastSquares
from tuning.fit.logistic import fit_columns
from tuning.fit.positions import Flags, room_per_game, sample, self_play, with_column
from tuning.optimizers.regression import POSITIONS_PER_GAME, REGULARIZATION
from tuning.optimizers.space import magnitudes
from tuning.study.settings import MIN_GAMES, Study

# Shares of the budget: for tuning the player whose games are fitted, and for the defense.
_PILOT_SHARE, _DEFENSE_SHARE = 0.25, 0.15
_DEFENSE_STEP = 2.0  # tries factors 0.2 to either side


class Submodels:
    """The columns are the groups' base features, then the scores of the tuples and of win paths."""

    def __init__(
        self, analysis: Experiment, source: Subject, groups: Sequence[Names], budget: int, seed: int
    ) -> None:
        weights, game, limit = source.game_weights, source.game, source.limit
        self._weights, names = weights, base_names(weights)
        self._start = Weights(game, preset("winpaths", game), weights.custom)
        self._tuples, self._paths = len(names), len(names) + 1
        self._columns = [[at for at, name in enumerate(names) if name in group] for group in groups]
        for columns, members in zip(self._columns, groups, strict=True):
            if any(map(is_tuple, members)):
                columns.append(self._tuples)
        self._has_defense = np.array([any(map(is_defensive, members)) for members in groups])
        self._defense = 1.0, 1.0
        study = Study(game=game, games=budget, seed=seed, confirmation_games=0, **vars(limit))

        def tuned(start: Weights, share: float, **settings: object) -> Weights:
            games = max(round(share * budget), MIN_GAMES)
            return analysis.retuned(study.replace(start=start, games=games, **settings))

        used = frozenset(names).intersection(frozenset(self._start.nonzero()).union(*groups))
        families = as_prefixes(self._start, used)
        pilot = tuned(self._start, _PILOT_SHARE, optimizer="regression", families=families)
        shares = _PILOT_SHARE + (_DEFENSE_SHARE if self._has_defense.any() else 0)
        batch = self_play(pilot, limit, round((1 - shares) * budget), seed)
        with analysis.arena.progress(f"Self-play (seed {seed})", len(batch)):
            (played,) = analysis.arena.play([batch])
        self._problem = self._fit(played, seed)
        if self._has_defense.any():
            whole = self.of(np.ones(len(groups), bool)).with_tuples(False)
            held = as_prefixes(whole, used)
            settings = {"families": [*held, DEFENSE], "frozen": held, "step": _DEFENSE_STEP}
            self._defense = tuned(whole, _DEFENSE_SHARE, optimizer="spsa", **settings).defense

    def of(self, subset: Flags) -> Weights:
        """The model with the groups that `subset` flags."""
        columns = [at for group in np.flatnonzero(subset) for at in self._columns[group]]
        if columns:
            fitted = self._problem.solve([*columns, self._paths])
        else:
            fitted = np.eye(self._paths + 1)[self._paths]
        base = fitted[: self._tuples] + fitted[self._paths] * base_of(self._start)
        tuples = fitted[self._tuples] * tuples_of(self._weights)
        model = self._weights.with_array(np.concatenate([base, 0 * base, 0 * base, tuples]))
        return model.with_defense(*self._defense) if (subset & self._has_defense).any() else model

    def _fit(self, played: Played, seed: int) -> LeastSquares:
        examples = sample(self._weights, played.moves, played.points, POSITIONS_PER_GAME, seed)
        path_scores = examples.features[:, :-1] @ base_of(self._start)
        examples = with_column(examples, "winpaths", path_scores)
        # The ridge is that of the regression optimizer. The two scores need next to none.
        per_game = room_per_game(self._start, len(played.moves), POSITIONS_PER_GAME)
        penalty = REGULARIZATION * per_game / POSITIONS_PER_GAME
        squares = (examples.features[:, -2:] ** 2).sum(axis=0) / max(len(examples), 1)
        ridge = np.append(penalty * magnitudes(self._start) ** 2, squares + 1e-300)
        every = [*(at for columns in self._columns for at in columns), self._paths]
        logits = examples.features @ fit_columns(examples, ridge, every)
        return LeastSquares.near(examples, logits).with_ridge(ridge)
