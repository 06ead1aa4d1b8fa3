"""An Optuna study: TPE or any other sampler, with pruning and a play-off among the finalists."""

import copy
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState
from pydantic import BeforeValidator, field_validator

from ck_engine import InputError
from ck_engine.players import Player
from tuning.arena.openings import SELECTION, TUNING
from tuning.optimizers.base import Optimizer, Request, Steps, shares
from tuning.optimizers.settings import Settings, as_word
from tuning.optimizers.tunable import Parameter, Values

FINALISTS = 8
FINAL_SHARE = 0.2
BATCH = 4
RUNGS = 3
_MOST_TRIALS = 200
_FEWEST_PAIRS = 16
_REACH = 3.0  # of a parameter without bounds, in coordinates


class _Settings(Settings):
    search: Annotated[Literal["families", "weights"], BeforeValidator(as_word)] = "families"
    sampler: Any = None

    @field_validator("sampler")
    @classmethod
    def _check_sampler(cls, sampler: Any) -> Any:
        if not isinstance(sampler, optuna.samplers.BaseSampler):
            raise InputError("must be an Optuna sampler, passed from Python")
        return sampler


@dataclass
class _Candidate:
    trial: optuna.Trial
    values: Any
    points: list[int] = field(default_factory=list)

    @property
    def score(self) -> float:
        return sum(self.points) / (2 * len(self.points))


class Optuna(Optimizer[Values]):
    name = "optuna"
    settings_class = _Settings

    def steps(self) -> Steps[None]:
        settings, pairs = self.settings, self.task.budget // 2
        self._search = self.tunable if settings.search == "weights" else self.tunable.coarse()
        self._ranges = {it.name: _range_of(it) for it in self._search.parameters}
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = copy.deepcopy(settings.sampler) or optuna.samplers.TPESampler(
            seed=int(self.random.integers(2**31))
        )
        pruner = optuna.pruners.MedianPruner(n_startup_trials=2 * BATCH)
        study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        # Every trial plays the same openings, so trials differ by their values alone.
        self._first = self.fresh_openings(0)
        rung_pairs = min(
            max(pairs // (2 * _MOST_TRIALS), _FEWEST_PAIRS), max(pairs // (4 * BATCH * RUNGS), 1)
        )
        finished: list[_Candidate] = []
        left = pairs
        while left - BATCH * RUNGS * rung_pairs >= FINAL_SHARE * pairs:
            left -= yield from self._batch(study, rung_pairs, finished)
            self.best = max(finished, key=lambda candidate: candidate.score).values
        yield from self._play_off(finished, left)

    def _batch(self, study: optuna.Study, pairs: int, finished: list[_Candidate]) -> Steps[int]:
        """Run a few trials side by side, and return the pairs that they used."""
        ranges = {name: distribution(*it) for name, it in self._ranges.items()}
        trials = [study.ask(ranges) for _ in range(BATCH)]
        running = [_Candidate(it, self._search.at(self._search.point(it.params))) for it in trials]
        used = 0
        for rung in range(RUNGS):
            requests = [
                request
                for it in running
                for request in self._against_pool(it.values, self._first + rung * pairs, pairs)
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
        self.notes["ranges"] = self._ranges

    def _against_pool(
        self, values: Values, first: int, pairs: int, part: str = TUNING
    ) -> list[Request]:
        """For scores to compare, all trials meet the same opponents; "self" is the start."""
        pool = [
            it if isinstance(it, Player) else self.tunable.origin
            for it in self.task.opponents or (None,)
        ]
        counts = shares(pairs, len(pool))
        return [
            Request(values, opponent, first + sum(counts[:i]), counts[i], part)
            for i, opponent in enumerate(pool)
            if counts[i]
        ]

    def _play_off(self, finished: list[_Candidate], pairs: int) -> Steps[None]:
        """The best trial's score is partly luck, so the winner is named on other openings."""
        finalists = sorted(finished, key=lambda candidate: -candidate.score)[
            : min(FINALISTS, pairs)
        ]
        groups = [
            self._against_pool(it.values, 0, count, SELECTION)
            for it, count in zip(finalists, shares(pairs, len(finalists)), strict=True)
        ]
        outcomes = iter((yield [request for group in groups for request in group]))
        scores = [np.concatenate([next(outcomes).points for _ in group]).mean() for group in groups]
        self.best = finalists[int(np.argmax(scores))].values


def distribution(
    low: float, high: float, integer: bool = False, log: bool = False
) -> BaseDistribution:
    """From a range as the record stores it."""
    if integer:
        return IntDistribution(int(low), int(high), log=log)
    return FloatDistribution(low, high, log=log)


def _range_of(it: Parameter) -> tuple[float, float, bool, bool]:
    low = it.min if np.isfinite(it.min) else it.value(-_REACH)
    high = it.max if np.isfinite(it.max) else it.value(_REACH)
    return low, high, it.integer, it.log
