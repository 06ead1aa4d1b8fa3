"""An Optuna study: TPE or any other sampler, with pruning and a play-off among the finalists."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import optuna
from optuna.distributions import FloatDistribution
from optuna.trial import TrialState

from ck_engine import InputError, Weights
from ck_engine.evaluation import DEFENSE, SEATS, Floats, base_of, family_of
from tuning.arena.openings import SELECTION, TUNING
from tuning.optimizers import START
from tuning.optimizers.base import Optimizer, Request, Steps, shares
from tuning.optimizers.space import Space

FINALISTS = 8
FINAL_SHARE = 0.2
BATCH = 4
RUNGS = 3
_MOST_TRIALS = 200
_FEWEST_PAIRS = 16
# A family with more features than this and no guesses has no direction worth a multiplier.
_SMALL_FAMILY = 8


@dataclass
class _Candidate:
    trial: optuna.Trial
    weights: Weights
    points: list[int] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(self.points) / (2 * len(self.points))


class Optuna(Optimizer):
    name = "optuna"

    def steps(self) -> Steps[None]:
        settings, pairs = self.settings, self.settings.budget // 2
        self._search = _PerWeight(self.space) if settings.per_weight else _PerFamily(self.space)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = copy.deepcopy(settings.sampler) or optuna.samplers.TPESampler(
            seed=int(self.random.integers(2**31))
        )
        pruner = optuna.pruners.MedianPruner(n_startup_trials=2 * BATCH)
        study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        # Every trial plays the same openings, so trials differ by their weights alone.
        self._first = self.fresh_openings(0)
        rung_pairs = min(
            max(pairs // (2 * _MOST_TRIALS), _FEWEST_PAIRS), max(pairs // (4 * BATCH * RUNGS), 1)
        )
        finished: list[_Candidate] = []
        left = pairs
        while left - BATCH * RUNGS * rung_pairs >= FINAL_SHARE * pairs:
            left -= yield from self._batch(study, rung_pairs, finished)
            self.best = max(finished, key=lambda candidate: candidate.score).weights
        yield from self._play_off(finished, left)

    def _batch(self, study: optuna.Study, pairs: int, finished: list[_Candidate]) -> Steps[int]:
        """Run a few trials side by side, and return the pairs that they used."""
        trials = [study.ask(dict(self._search.distributions)) for _ in range(BATCH)]
        running = [_Candidate(trial, self._search.weights(trial.params)) for trial in trials]
        used = 0
        for rung in range(RUNGS):
            requests = [
                request
                for it in running
                for request in self._against_pool(it.weights, self._first + rung * pairs, pairs)
            ]
            outcomes = yield requests
            used += pairs * len(running)
            points = np.concatenate([outcome.points for outcome in outcomes]).reshape(
                len(running), -1
            )
            for candidate, row in zip(list(running), points, strict=True):
                candidate.points += row.tolist()
                candidate.trial.report(candidate.score, rung)
                if rung == RUNGS - 1:
                    self._finish(study, candidate, TrialState.COMPLETE)
                    finished.append(candidate)
                elif candidate.trial.should_prune():
                    self._finish(study, candidate, TrialState.PRUNED)
                    running.remove(candidate)
            if not running:
                break
        return used

    def _finish(self, study: optuna.Study, candidate: _Candidate, state: TrialState) -> None:
        study.tell(
            candidate.trial, candidate.score if state == TrialState.COMPLETE else None, state
        )
        note = {
            "params": candidate.trial.params,
            "score": candidate.score,
            "games": len(candidate.points),
            "state": state.name,
        }
        self.notes.setdefault("trials", []).append(note)
        self.notes["ranges"] = {
            name: [it.low, it.high] for name, it in self._search.distributions.items()
        }

    def _against_pool(
        self, weights: Weights, first: int, pairs: int, part: str = TUNING
    ) -> list[Request]:
        """For scores to compare, all trials meet the same opponents; "self" is the start."""
        pool = [
            it if not isinstance(it, str) else self.space.start
            for it in self.settings.opponents or (START,)
        ]
        counts = shares(pairs, len(pool))
        return [
            Request(weights, opponent, first + sum(counts[:i]), counts[i], part)
            for i, opponent in enumerate(pool)
            if counts[i]
        ]

    def _play_off(self, finished: list[_Candidate], pairs: int) -> Steps[None]:
        """The best trial's score is partly luck, so the winner is named on other openings."""
        finalists = sorted(finished, key=lambda candidate: -candidate.score)[
            : min(FINALISTS, pairs)
        ]
        groups = [
            self._against_pool(it.weights, 0, count, SELECTION)
            for it, count in zip(finalists, shares(pairs, len(finalists)), strict=True)
        ]
        outcomes = iter((yield [request for group in groups for request in group]))
        scores = [np.concatenate([next(outcomes).points for _ in group]).mean() for group in groups]
        self.best = finalists[int(np.argmax(scores))].weights


class _PerFamily:
    """One multiplier per family, of its starting weights or else of its first guesses."""

    def __init__(self, space: Space) -> None:
        self.space, origin = space, space.origin
        size = len(base_of(origin))
        guess = {it.name: it.guess for game in origin.games for it in origin.feature_set(game).base}
        guesses = (
            np.array([guess[name] for name in origin.names[:size]]) * space.unit / space.path_unit
        )
        families = np.array([family_of(name) for name in origin.names[:size]])
        self.directions: dict[str, Floats] = {}
        self.distributions: dict[str, FloatDistribution] = {}
        for family in dict.fromkeys(families[space.free].tolist()):
            inside = (families == family) & np.isin(np.arange(size), space.free)
            known = next(
                (it * inside for it in (origin.array[:size], guesses) if it[inside].any()), None
            )
            if known is not None:
                self.directions[family], self.distributions[family] = known, FloatDistribution(0, 2)
            elif inside.sum() <= _SMALL_FAMILY:
                self.directions[family] = inside * space.unit / (space.spread(1.0 * inside) or 1)
                self.distributions[family] = FloatDistribution(-2, 2)
        if space.tunes_defense:
            self.distributions |= {
                f"{DEFENSE}.{seat}": FloatDistribution(-0.3, 0.3) for seat in SEATS
            }
        if not self.distributions:
            raise InputError('no family has weights or guesses to multiply; set search = "weights"')

    def weights(self, params: Mapping[str, float]) -> Weights:
        base = base_of(self.space.origin).copy()
        for family, direction in self.directions.items():
            base = np.where(direction, params[family] * direction, base)
        return self.space.with_base(
            base, np.array([params.get(f"{DEFENSE}.{seat}", 0) for seat in SEATS])
        )


class _PerWeight:
    """Every free weight, as steps from its starting value."""

    def __init__(self, space: Space) -> None:
        self.space = space
        names = [space.origin.names[index] for index in space.free]
        names += [f"{DEFENSE}.{seat}" for seat in SEATS] * space.tunes_defense
        self.distributions = dict.fromkeys(names, FloatDistribution(-3, 3))

    def weights(self, params: Mapping[str, float]) -> Weights:
        return self.space.weights(np.array([params[name] for name in self.distributions]))
