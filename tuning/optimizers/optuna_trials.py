"""An Optuna study whose trials play each other in couples, and are rated by a model of them all.

A trial has too few games to be judged by itself. So its value is the `Surface`'s estimate, and the
result is the surface's peak, never the luckiest trial.
"""

import copy
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial
from pydantic import BeforeValidator, field_validator

from ck_engine import InputError
from ck_engine.errors import unknown
from ck_engine.evaluation import Floats
from tuning.journal.events import Step
from tuning.optimizers.budget import Budget
from tuning.optimizers.directions import Directions, coordinates_of
from tuning.optimizers.multipliers import Multipliers
from tuning.optimizers.settings import OwnSettings, as_word
from tuning.optimizers.space import Space
from tuning.optimizers.surface import Surface
from tuning.optimizers.tunable import Coordinates, Parameter

SAMPLERS = {"tpe": optuna.samplers.TPESampler, "random": optuna.samplers.RandomSampler}
# The spread of trials around the peak, in usual steps, at the start and at the end.
FIRST_STEP, LAST_STEP = 1.4, 0.7
COUPLES = 5  # in a batch
_MOST_COUPLES = 300  # a fit takes their number cubed
_GAME_ERROR = 0.45  # the standard deviation of one game's points
_REACH = 3.0  # of a parameter without bounds, in coordinates
# All the directions together matter as much as this many parameters.
_DIRECTIONS_WORTH = 12
_DIRECTIONS_REACH = 1.2  # fewer than for the other optimizers, since each is slow to record


class OptunaSettings(OwnSettings):
    search: Annotated[Literal["families", "weights"], BeforeValidator(as_word)] = "weights"
    sampler: Annotated[Any, BeforeValidator(as_word)] = None

    @field_validator("sampler")
    @classmethod
    def _check_sampler(cls, sampler: Any) -> Any:
        if not isinstance(sampler, optuna.samplers.BaseSampler) and str(sampler) not in SAMPLERS:
            raise unknown("sampler", str(sampler), SAMPLERS)
        return sampler


SETTINGS = OptunaSettings


def optimize(budget: Budget, settings: OptunaSettings) -> None:
    _Trials(budget, settings).run()


class _Trials:
    def __init__(self, budget: Budget, settings: OptunaSettings) -> None:
        self._budget, self.settings = budget, settings
        tunable, games = budget.tunable, budget.remaining
        if isinstance(tunable, Space) and settings.search == "families":
            self._search: Coordinates = Multipliers(tunable)
        else:
            self._search = coordinates_of(tunable, games, _DIRECTIONS_REACH)
        self._sizes = np.ones(self._search.size)
        if isinstance(self._search, Directions):
            variances = self._search.variances
            self._sizes[: len(variances)] = np.sqrt(_DIRECTIONS_WORTH * variances)
        self._study = self._new_study()
        self._ranges = {number.name: _range_of(number) for number in self._search.axes}

    def run(self) -> None:
        search, games = self._search, self._budget.remaining
        low, high = (
            search.point({name: ends[end] for name, ends in self._ranges.items()}) for end in (0, 1)
        )
        # A couple plays two rungs of this many pairs. The number is even, for a judge's sake.
        pairs = 2 * max(-(-games // (8 * _MOST_COUPLES)), 1)
        peak, left = np.zeros(search.size), games // 2
        batches: list[tuple[Floats, ...]] = []
        while left >= 2:
            pairs = min(pairs, left // 2 * 2)
            progress = 1 - 2 * left / games
            step = search.step * search.widths(self._budget.played)
            step *= FIRST_STEP * (LAST_STEP / FIRST_STEP) ** progress
            trials = self._ask(min(COUPLES, max(left // (2 * pairs), 1)), peak, step)
            points = np.array([search.point(trial.params) for trial in trials])
            rungs = min(left // pairs, 2)
            leads, errors, played = self._play(points, pairs, rungs, len(batches), peak)
            left -= int(played.sum())
            batches.append((points[0::2], points[1::2], leads, errors))
            surface = Surface(self._sizes, *map(np.concatenate, zip(*batches, strict=True)))
            peak = surface.peak(peak, low, high)
            scores = 0.5 + surface.score(points) - surface.score(np.zeros((1, search.size)))
            told = self._tell(trials, scores, leads, played, rungs * pairs)
            self._budget.recommend(search.at(peak), ranges=self._ranges, trials=told)

    def _new_study(self) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = self.settings.sampler or "random"
        if isinstance(sampler, str):
            sampler = SAMPLERS[sampler](seed=int(self._budget.random.integers(2**31)))
        study = optuna.create_study(direction="maximize", sampler=copy.deepcopy(sampler))
        # A sampler that has been everywhere calls this. Games are noisy, so it goes round again.
        study.stop = lambda: None  # type: ignore[method-assign]
        return study

    def _ask(self, couples: int, peak: Floats, step: Floats) -> list[optuna.Trial]:
        """Without a sampler, a couple is two mirror images around the peak."""
        for _ in range(0 if self.settings.sampler else couples):
            offset = step * self._budget.random.standard_normal(len(peak))
            for point in (peak + offset, peak - offset):
                self._study.enqueue_trial(_within(self._search.numbers(point), self._ranges))
        ranges = {name: distribution(*ends) for name, ends in self._ranges.items()}
        try:
            return [self._study.ask(ranges) for _ in range(2 * couples)]
        except (ValueError, ImportError) as error:
            name = type(self._study.sampler).__name__
            raise InputError(
                f"sampler: {name} cannot search {', '.join(ranges)[:200]}: {error}"
            ) from None

    def _play(
        self, points: Floats, pairs: int, rungs: int, turn: int, peak: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """For each couple: the first one's lead in score, its error, and the pairs played."""
        judge = self._budget.judge(turn, self._search.at(peak))
        values = [self._search.at(point) for point in points]
        margins, played = np.zeros((2, len(values) // 2))
        for _ in range(rungs):
            # A couple is pruned once one side leads by two standard deviations.
            going = np.flatnonzero((played == 0) | (margins**2 < 8 * played))
            if len(going):
                ones, others = ([values[2 * at + side] for at in going] for side in (0, 1))
                margins[going] += self._budget.net_wins(ones, others, pairs, judge)
                played[going] += pairs
        # Through a judge, a lead shows only half as much.
        dilution = 1 if judge is None else 2
        errors = _GAME_ERROR / np.sqrt(2 * played)
        return dilution * margins / (4 * played), dilution * errors, played

    def _tell(
        self, trials: list[optuna.Trial], scores: Floats, leads: Floats, played: Floats, most: int
    ) -> list[dict[str, Any]]:
        """Returns the trials as the journal stores them."""
        told = []
        for number, (trial, score) in enumerate(zip(trials, scores.tolist(), strict=True)):
            couple, is_second = divmod(number, 2)
            has_lost = leads[couple] > 0 if is_second else leads[couple] < 0
            state = TrialState.PRUNED if has_lost and played[couple] < most else TrialState.COMPLETE
            trial.report(score, 0)
            self._study.tell(trial, score if state == TrialState.COMPLETE else None, state)
            games = 2 * int(played[couple])
            told.append(
                {"params": trial.params, "score": score, "games": games, "state": state.name}
            )
        return told


def searched_trials(steps: Iterable[Step]) -> list[FrozenTrial]:
    """The trials in a run's steps, as Optuna has them."""
    return [
        create_trial(
            state=TrialState[trial["state"]],
            value=trial["score"],
            params=trial["params"],
            distributions={name: distribution(*ends) for name, ends in step.ranges.items()},
            user_attrs={"games": trial["games"]},
        )
        for step in steps
        for trial in step.trials
    ]


def distribution(
    low: float, high: float, integer: bool = False, log: bool = False
) -> BaseDistribution:
    """From a range as the record stores it."""
    if integer:
        return IntDistribution(int(low), int(high), log=log)
    return FloatDistribution(low, high, log=log)


def _range_of(number: Parameter) -> tuple[float, float, bool, bool]:
    low = number.min if np.isfinite(number.min) else number.value(-_REACH)
    high = number.max if np.isfinite(number.max) else number.value(_REACH)
    return low, high, number.integer, number.log


def _within(
    numbers: Mapping[str, float], ranges: Mapping[str, tuple[float, ...]]
) -> dict[str, float]:
    return {
        name: min(max(value, ranges[name][0]), ranges[name][1]) for name, value in numbers.items()
    }
