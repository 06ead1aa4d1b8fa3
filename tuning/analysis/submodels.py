"""A start plus any subset of some groups of weights, refitted from one set of games."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ck_engine import Weights
from ck_engine.evaluation import (
    DEFENSE,
    Floats,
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
from tuning.data.sample import Sample
from tuning.fit.least_squares import LeastSquares
from tuning.fit.logistic import fit_columns, log_loss
from tuning.fit.positions import Flags, room_per_game, sample, self_play, with_column
from tuning.optimizers.regression import POSITIONS_PER_GAME, REGULARIZATION
from tuning.optimizers.space import magnitudes
from tuning.study.settings import MIN_GAMES, Study

# Shares of the budget: for tuning the player whose games are fitted, and for the defense.
_PILOT_SHARE, _DEFENSE_SHARE = 0.25, 0.15
_DEFENSE_STEP = 2.0  # tries factors 0.2 to either side


class Submodels:
    """The columns are the groups' base features, then the scores of the tuples and of the start.

    The start is `winpaths` unless it is given. Every model keeps its defensive factors.
    `held_out` games are played on top of the budget, and are not fitted.
    """

    def __init__(
        self,
        analysis: Experiment,
        source: Subject,
        groups: Sequence[Names],
        budget: int,
        seed: int,
        start: Weights | None = None,
        held_out: int = 0,
    ) -> None:
        weights, game, limit = source.game_weights, source.game, source.limit
        self._weights, names = weights, base_names(weights)
        given = start or preset("winpaths", game)
        self._start = Weights(game, given.without(DEFENSE).with_tuples(False), weights.custom)
        self._tuples, self._paths = len(names), len(names) + 1
        self._columns = [[at for at, name in enumerate(names) if name in group] for group in groups]
        for columns, members in zip(self._columns, groups, strict=True):
            if any(map(is_tuple, members)):
                columns.append(self._tuples)
        self._has_defense = np.array([any(map(is_defensive, members)) for members in groups])
        self._defense = self._own_defense = given.defense
        study = Study(game=game, games=budget, seed=seed, confirmation_games=0, **vars(limit))

        def tuned(start: Weights, share: float, **settings: object) -> Weights:
            games = max(round(share * budget), MIN_GAMES)
            return analysis.retuned(study.replace(start=start, games=games, **settings))

        used = frozenset(names).intersection(frozenset(self._start.nonzero()).union(*groups))
        families = as_prefixes(self._start, used)
        pilot = tuned(self._start, _PILOT_SHARE, optimizer="regression", families=families)
        shares = _PILOT_SHARE + (_DEFENSE_SHARE if self._has_defense.any() else 0)
        count = round((1 - shares) * budget)
        batch = self_play(pilot, limit, count + held_out, seed)
        with analysis.arena.progress(f"Self-play (seed {seed})", len(batch)):
            (played,) = analysis.arena.play([batch])
        count = len(batch) * count // (count + held_out)  # a small board has too few openings
        self._problem = self._fit(self._sample(played, np.s_[:count], seed), count)
        self._held_out = partial(self._sample, played, np.s_[count:], seed)
        if self._has_defense.any():
            whole = self.of(np.ones(len(groups), bool)).with_tuples(False)
            held = as_prefixes(whole, used)
            settings = {"families": [*held, DEFENSE], "frozen": held, "step": _DEFENSE_STEP}
            self._defense = tuned(whole, _DEFENSE_SHARE, optimizer="spsa", **settings).defense

    def of(self, subset: Flags) -> Weights:
        """The model with the groups that `subset` flags."""
        fitted = self._fitted(subset)
        base = fitted[: self._tuples] + fitted[self._paths] * base_of(self._start)
        tuples = fitted[self._tuples] * tuples_of(self._weights)
        model = self._weights.with_array(np.concatenate([base, 0 * base, 0 * base, tuples]))
        is_tuned = (subset & self._has_defense).any()
        return model.with_defense(*self._defense if is_tuned else self._own_defense)

    def log_losses(self, subsets: Flags) -> list[float]:
        """Of each subset's model, on the held-out games."""
        examples = self._held_out()
        return [log_loss(examples, examples.features @ self._fitted(one)) for one in subsets]

    def _fitted(self, subset: Flags) -> Floats:
        columns = {at for group in np.flatnonzero(subset) for at in self._columns[group]}
        if not columns:
            return np.eye(self._paths + 1)[self._paths]
        return self._problem.solve([*sorted(columns), self._paths])

    def _sample(self, played: Played, games: slice, seed: int) -> Sample:
        moves, points = played.moves[games], played.points[games]
        examples = sample(self._weights, moves, points, POSITIONS_PER_GAME, seed)
        return with_column(examples, "start", examples.features[:, :-1] @ base_of(self._start))

    def _fit(self, examples: Sample, games: int) -> LeastSquares:
        # The ridge is that of the regression optimizer. The two scores need next to none.
        per_game = room_per_game(self._start, games, POSITIONS_PER_GAME)
        penalty = REGULARIZATION * per_game / POSITIONS_PER_GAME
        squares = (examples.features[:, -2:] ** 2).sum(axis=0) / max(len(examples), 1)
        ridge = np.append(penalty * magnitudes(self._start) ** 2, squares + 1e-300)
        every = sorted({self._paths}.union(*self._columns))
        logits = examples.features @ fit_columns(examples, ridge, every)
        return LeastSquares.near(examples, logits).with_ridge(ridge)
